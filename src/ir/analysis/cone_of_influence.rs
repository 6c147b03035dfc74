//! The cone of influence: the variables that can affect a condition, an index, a peer, a message, a run-time error or
//! a property. It is backward reachability in a flow-insensitive data-dependence graph.
//!
//! The values of the variables outside the cone flow only into one another. Masking those values, though not whether
//! they are defined, therefore changes the steps of no execution, and lets `while (true) x++;` repeat a state.
//!
//! A value may stay outside the cone only if it is stored, passed, returned or printed, through operators that cannot
//! fail on it. Every other use is an edge to `DependenceNode::Behavior`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BinaryOp, ClauseKind, Expr, ExprKind, FunctionId, LocalId, Op, Program, REQUEST_LOCAL_COUNT, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum DependenceNode {
    /// The steps and violations of an execution. The cone is the set of nodes with a path to this one.
    Behavior,
    Local(FunctionId, LocalId),
    TopLevel(Var),
    Result(FunctionId),
    /// The output of `print`. It has no outgoing edge, because nothing reads it.
    Output,
}

#[derive(Clone, Debug)]
pub struct ConeOfInfluence {
    nodes: FxHashSet<DependenceNode>,
}

impl ConeOfInfluence {
    pub fn new(program: &Program) -> ConeOfInfluence {
        let mut graph = DependenceGraph::new(program);
        let mut nodes = FxHashSet::default();
        let mut worklist = vec![DependenceNode::Behavior];
        while let Some(node) = worklist.pop() {
            if nodes.insert(node) {
                worklist.extend(graph.predecessors.remove(&node).unwrap_or_default());
            }
        }
        ConeOfInfluence { nodes }
    }

    pub fn contains_local(&self, function: FunctionId, local: LocalId) -> bool {
        self.nodes.contains(&DependenceNode::Local(function, local))
    }

    pub fn contains_result(&self, function: FunctionId) -> bool {
        self.nodes.contains(&DependenceNode::Result(function))
    }

    pub fn contains_top_level(&self, var: Var) -> bool {
        self.nodes.contains(&DependenceNode::TopLevel(var))
    }
}

/// Which operands of a binary operator affect the behavior even if the result does not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ControllingOperand {
    Neither,
    /// The operator short-circuits: the left operand decides whether the right one is evaluated.
    Left,
    /// The right operand decides whether the operation is a run-time error.
    Right,
}

fn find_controlling_operand(operator: BinaryOp) -> ControllingOperand {
    use BinaryOp::*;
    match operator {
        And | Or | Implies => ControllingOperand::Left,
        Divide | Remainder | ShiftLeft | ShiftRight => ControllingOperand::Right,
        Add | Subtract | Multiply | BitAnd | BitOr | BitXor | Less | LessEqual | Greater | GreaterEqual | Equal
        | NotEqual | Max | Min => ControllingOperand::Neither,
    }
}

struct DependenceGraph<'a> {
    program: &'a Program,
    /// The function whose edges are being added.
    current_function: FunctionId,
    /// For each node, the nodes whose values flow into it.
    predecessors: FxHashMap<DependenceNode, Vec<DependenceNode>>,
}

impl<'a> DependenceGraph<'a> {
    fn new(program: &'a Program) -> Self {
        let mut graph = DependenceGraph { program, current_function: 0, predecessors: FxHashMap::default() };
        for (id, function) in program.functions.iter().enumerate() {
            graph.current_function = id;
            for instruction in &program.code[function.code.clone()] {
                graph.add_instruction(&instruction.op);
            }
            graph.add_contract();
        }
        graph.add_expressions(program.properties().map(|property| &property.condition), DependenceNode::Behavior);
        graph
    }

    fn add_edge(&mut self, source: DependenceNode, target: DependenceNode) {
        self.predecessors.entry(target).or_default().push(source);
    }

    fn local_node(&self, local: LocalId) -> DependenceNode {
        DependenceNode::Local(self.current_function, local)
    }

    fn variable_node(&self, var: Var) -> DependenceNode {
        match var {
            Var::Local(local) => self.local_node(local),
            Var::Parameter(index) => self.local_node(LocalId::new(index)),
            Var::Global(_) | Var::Shared(_) | Var::ReadOnly(_) | Var::Bound(_) => DependenceNode::TopLevel(var),
        }
    }

    fn add_expressions<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>, target: DependenceNode) {
        for expr in expressions {
            self.add_expression(expr, target);
        }
    }

    /// Adds the edges for evaluating `expr` and passing its value to `target`.
    fn add_expression(&mut self, expr: &Expr, target: DependenceNode) {
        use DependenceNode::Behavior;
        match &expr.kind {
            ExprKind::Integer(_) | ExprKind::Pid | ExprKind::Nprocs | ExprKind::At(_) => {}
            ExprKind::Var(var) => self.add_edge(self.variable_node(*var), target),
            ExprKind::Result => self.add_edge(DependenceNode::Result(self.current_function), target),
            ExprKind::Index(operands) => {
                let [array, index] = &**operands;
                self.add_expression(array, target);
                self.add_expression(index, Behavior);
            }
            ExprKind::Binary(operator, operands) => {
                let [left, right] = &**operands;
                let controlling = find_controlling_operand(*operator);
                self.add_expression(left, if controlling == ControllingOperand::Left { Behavior } else { target });
                self.add_expression(right, if controlling == ControllingOperand::Right { Behavior } else { target });
            }
            ExprKind::Conditional(operands) => {
                let [condition, branches @ ..] = &**operands;
                self.add_expression(condition, Behavior);
                self.add_expressions(branches, target);
            }
            ExprKind::Unary(..) | ExprKind::Array(_) | ExprKind::Length(_) => {
                self.add_expressions(expr.operands(), target);
            }
            ExprKind::Apply(definition, arguments) => {
                for &var in &self.program.definitions[*definition].reads {
                    self.add_edge(DependenceNode::TopLevel(var), Behavior);
                }
                self.add_expressions(arguments, Behavior);
            }
            ExprKind::Chain(..)
            | ExprKind::Choose(_)
            | ExprKind::Quantified { .. }
            | ExprKind::Remote(_)
            | ExprKind::Old(_)
            | ExprKind::Channel(..) => self.add_expressions(expr.operands(), Behavior),
        }
    }

    fn add_instruction(&mut self, op: &Op) {
        use DependenceNode::Behavior;
        match op {
            Op::Declare { local, lengths, initializer } => {
                self.add_expressions(lengths.iter().flatten(), Behavior);
                self.add_expressions(initializer, self.local_node(*local));
            }
            Op::Assign { place, operator, value } => {
                self.add_expressions(&place.indices, Behavior);
                let may_fail = operator.map(find_controlling_operand) == Some(ControllingOperand::Right);
                let target = if may_fail { Behavior } else { self.variable_node(place.var) };
                self.add_expression(value, target);
            }
            Op::Call { function, arguments, result } => {
                for (parameter, argument) in LocalId::enumerate(arguments) {
                    self.add_expression(argument, DependenceNode::Local(*function, parameter));
                }
                if let Some(result) = *result {
                    self.add_edge(DependenceNode::Result(*function), self.local_node(result));
                }
            }
            Op::Return(value) => self.add_expressions(value, DependenceNode::Result(self.current_function)),
            Op::Print(_) => self.add_expressions(op.expressions(), DependenceNode::Output),
            Op::WaitSend { request } => {
                for offset in 0..REQUEST_LOCAL_COUNT {
                    self.add_edge(self.local_node(request.offset(offset)), Behavior);
                }
            }
            Op::BeginIteration { counter, .. } => self.add_edge(self.local_node(*counter), Behavior),
            Op::Branch { .. }
            | Op::Send { .. }
            | Op::Receive { .. }
            | Op::Assert(_)
            | Op::Assume(_)
            | Op::Await(_)
            | Op::Emit { .. } => self.add_expressions(op.expressions(), Behavior),
            // These read no value, except that a stub reads its contract, which `add_contract` covers.
            Op::Skip | Op::Jump(_) | Op::EnterLoop { .. } | Op::ContractStub | Op::Exit => {}
        }
    }

    fn add_contract(&mut self) {
        let function = &self.program.functions[self.current_function];
        let Some(contract) = &function.contract else { return };
        let global_count = self.program.globals.len();
        self.add_expressions(contract.expressions(), DependenceNode::Behavior);

        // The value that is saved at entry is in the cone whenever its variable is.
        let parameters = LocalId::all(function.parameter_count).map(Var::Local);
        let globals = (0..global_count).map(Var::Global);
        for (offset, var) in parameters.chain(globals).enumerate() {
            self.add_edge(self.local_node(contract.first_snapshot_local.offset(offset)), self.variable_node(var));
        }

        // The frame condition compares the old and new values of each global that `assigns` does not list entirely.
        for clause in &contract.clauses {
            let ClauseKind::Assigns(targets) = &clause.kind else { continue };
            for global in 0..global_count {
                if !targets.iter().any(|target| target.global == global && target.elements.is_none()) {
                    self.add_edge(DependenceNode::TopLevel(Var::Global(global)), DependenceNode::Behavior);
                }
            }
        }
    }
}
