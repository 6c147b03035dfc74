//! Evaluates invariants and goals.

use super::abort::StepAborts;
use super::environment::EvaluationEnvironment;
use super::evaluator::{EvaluationContext, Evaluator, ProcessView};
use crate::base::index::ProcessId;
use crate::base::source::Span;
use crate::base::verdict::Kind as ViolationKind;
use crate::ir::Property;
use crate::smt::term::Cond;

impl<'a> Evaluator<'a> {
    /// An evaluator for expressions that can read the globals of every process.
    pub fn for_all_processes(
        context: EvaluationContext<'a>,
        peers: &'a [ProcessView<'a>],
        environment: &'a mut dyn EvaluationEnvironment,
        aborts: &'a mut StepAborts,
    ) -> Self {
        Evaluator { peers, ..Evaluator::new(context, peers[0], environment, aborts, Span::default()) }
    }

    /// Checks each invariant on each process. Returns, for each goal, the condition that it holds on some process.
    pub fn check_invariants(&mut self) -> Vec<Cond> {
        let program = self.context.program;
        for invariant in &program.invariants {
            for pid in ProcessId::all(self.peers.len()) {
                let holds = self.evaluate_property(invariant, pid);
                self.report_violation_if(!holds, ViolationKind::Invariant, invariant.condition.span, |_| {
                    format!("the invariant `{}` is false", invariant.name)
                });
            }
        }
        program.goals.iter().map(|goal| self.evaluate_goal(goal)).collect()
    }

    fn evaluate_goal(&mut self, goal: &Property) -> Cond {
        // Collected first, so that a run-time error is found on every process even if the goal already holds.
        let by_process: Vec<Cond> =
            ProcessId::all(self.peers.len()).map(|pid| self.evaluate_property(goal, pid)).collect();
        Cond::any(by_process)
    }

    pub fn evaluate_property(&mut self, property: &Property, pid: ProcessId) -> Cond {
        self.view = self.peers[pid];
        self.begin_site(property.span);
        self.evaluate_condition(&property.condition)
    }
}
