//! The parts of the languages and their standard libraries that carry values, errors or time.

mod collections;
mod compiled;
mod errors;
mod functions;
mod numbers;
mod promises;
mod text;

pub(crate) use errors::names_class;
pub(super) use errors::python_error_classes;
pub(crate) use numbers::between;
pub(crate) use promises::Outcome;
pub(super) use promises::{call_back, events};

use super::{Answer, Method, Outside, Use, call_lost, support};
use crate::library::ask;
use crate::machine::{Arguments, At, BUILTIN, Flow, Machine, Marks, Value};

/// A standard function, as its dotted name: `int`, `time.sleep`, `Promise.all`.
struct Standard<'s> {
    path: &'s str,
    arguments: &'s Arguments,
    at: At,
}

const FUNCTIONS: [fn(&mut Machine<'_>, &Standard<'_>) -> Answer; 6] = [
    numbers::function,
    text::function,
    collections::function,
    promises::function,
    functions::function,
    compiled::function,
];

const METHODS: [fn(&mut Machine<'_>, &Method<'_>) -> Answer; 4] =
    [text::method, promises::method, collections::method, functions::method];

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (chain, arguments, at) = (call.chain, call.arguments, call.at);
    if let Some(error) = errors::construct(m, call) {
        return Ok(Some(error));
    }
    if chain.calls().count() == 1 {
        let package = Some(call.package()).filter(|&it| it != BUILTIN && it != "tslib");
        let names = package.into_iter().chain(chain.steps.iter().map(|step| &*step.name));
        let path = names.filter(|name| !name.is_empty()).collect::<Vec<_>>().join(".");
        if let Some(result) = ask(m, &FUNCTIONS, &Standard { path: &path, arguments, at })? {
            return Ok(Some(result));
        }
    }
    // Foreign data has the methods of any other data.
    let mut receiver = call.callee.clone();
    let is_method = receiver.steps.pop().is_some_and(|step| step.call.is_none());
    if !is_method
        || !(call.function().is_some()
            || matches!(
                call.name(),
                "bind" | "call" | "submit" | "run_in_executor" | "run_until_complete"
            ))
    {
        return Ok(None);
    }
    method(m, &Method { receiver: &receiver.into(), name: call.name(), arguments, at })
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    ask(m, &METHODS, call)
}

/// Calls a method of a list, a text, a promise, a function or an unknown value.
pub(crate) fn call_method(
    m: &mut Machine<'_>,
    receiver: &Value,
    name: &str,
    arguments: Arguments,
    at: At,
) -> Flow {
    let call = Method { receiver, name, arguments: &arguments, at };
    if let Some(result) = (support(m).method)(m, &call)? {
        return Ok(result);
    }
    if let Some(result) = method(m, &call)? {
        let outside = Outside { name, own: receiver.marks.lineage, arguments: &arguments };
        let result = result.marked(Marks { varying: false, ..receiver.marks.blurred() });
        return Ok(outside.modelled(m, result));
    }
    // A wrapper that was taken to pass its function through is being configured.
    if receiver.is_function() && !m.invoked {
        return Ok(receiver.clone());
    }
    let marks = Marks::failed_if((receiver.marks | arguments.marks()).failed);
    Ok(call_lost(m, receiver, name, arguments, at)?.marked(marks))
}
