//! Formats instructions.

use itertools::Itertools;

use super::expression::{Formatter, binary_operator_symbol, escape_text};
use crate::ir::{Op, Place, PrintArgument};

pub fn format_op(formatter: &Formatter, op: &Op) -> String {
    match op {
        Op::Skip => "skip".to_owned(),
        Op::Declare { local, lengths, initializer } => {
            let ty = formatter.local_type(*local);
            let name = formatter.format_local(*local);
            format!("declare {}", formatter.format_declaration(ty, &name, lengths, initializer.as_ref()))
        }
        Op::Assign { place, operator, value } => {
            let operator = operator.map_or("", binary_operator_symbol);
            format!("{} {operator}= {}", format_place(formatter, place), formatter.format_expression(value))
        }
        Op::Branch { condition, else_pc } => {
            format!("unless {} goto {else_pc}", formatter.format_operand(condition))
        }
        Op::Jump(target) => format!("goto {target}"),
        Op::EnterLoop { counter } => format!("enter_loop {}", formatter.format_local(*counter)),
        Op::BeginIteration { counter, is_forever } => {
            let suffix = if *is_forever { ", forever" } else { "" };
            format!("begin_iteration {}{suffix}", formatter.format_local(*counter))
        }
        Op::Call { function, arguments, result } => {
            let name = escape_text(&formatter.program.functions[*function].name);
            let call = format!("call {name}({})", formatter.format_list(arguments));
            match result {
                Some(result) => format!("{} = {call}", formatter.format_local(*result)),
                None => call,
            }
        }
        Op::Return(None) => "return".to_owned(),
        Op::Return(Some(value)) => format!("return {}", formatter.format_expression(value)),
        Op::ContractStub => "contract_stub".to_owned(),
        Op::Send { value, ty, destination, tag, request } => {
            let [value, destination, tag] = [value, destination, tag].map(|operand| formatter.format_operand(operand));
            let mut text = format!("send {ty} {value} to {destination} tag {tag}");
            if let Some(request) = request {
                text += &format!(" request {}", formatter.format_local(*request));
            }
            text
        }
        Op::WaitSend { request } => format!("wait_send {}", formatter.format_local(*request)),
        Op::Receive { source, tag, ty, message, sender } => {
            let message = formatter.format_local(*message);
            let source = source.as_ref().map_or("any".to_owned(), |source| formatter.format_operand(source));
            let mut text = format!("recv {ty} {message} from {source} tag {}", formatter.format_operand(tag));
            if let Some(sender) = sender {
                text += &format!(" sender {}", formatter.format_local(*sender));
            }
            text
        }
        Op::Assert(condition) => format!("assert {}", formatter.format_expression(condition)),
        Op::Assume(condition) => format!("assume {}", formatter.format_expression(condition)),
        Op::Await(condition) => format!("await {}", formatter.format_expression(condition)),
        Op::Print(arguments) => {
            let mut arguments = arguments.iter().map(|argument| match argument {
                PrintArgument::Text(text) => format!("\"{}\"", escape_text(text)),
                PrintArgument::Value(value) => formatter.format_expression(value),
            });
            format!("print({})", arguments.join(", "))
        }
        Op::Emit { event, arguments } => {
            format!("emit {}({})", escape_text(&formatter.program.events[*event]), formatter.format_list(arguments))
        }
        Op::Exit => "exit".to_owned(),
    }
}

fn format_place(formatter: &Formatter, place: &Place) -> String {
    let mut text = formatter.format_variable(place.var);
    for index in &place.indices {
        text += &format!("[{}]", formatter.format_expression(index));
    }
    text
}
