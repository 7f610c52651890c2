//! middy, whose middleware runs round a JavaScript handler.

use super::super::idempotency;
use crate::machine::{Arguments, At, Flow, Jump, Machine, Marks, Object, Shape, Value};

const MIDDY_BATCH: &str = "@middy/sqs-partial-batch-failure";

/// A middy handler: a function with methods that add middleware to it.
pub(super) fn middy(m: &mut Machine<'_>, handler: Value) -> Value {
    let engine = m.heap.record([("%handler", handler)], false);
    let stack = m.heap.add(Object { shape: Shape::List, ..Object::default() });
    for method in ["use", "before", "after", "onError", "handler"] {
        let whole = engine.clone();
        let add = Value::native(move |m, arguments, _| {
            let given = arguments.nth(0);
            let added = match method {
                "use" => m.one_or_many(&given),
                "handler" => {
                    m.set_member(&whole, "%handler", given);
                    Vec::new()
                }
                _ => vec![m.heap.record([(method, given)], false)],
            };
            added.into_iter().for_each(|middleware| m.heap.edit(stack).push(middleware));
            Ok(whole.clone())
        });
        m.set_member(&engine, method, add);
    }
    let whole = engine.clone();
    let run = Value::native(move |m, arguments, at| {
        let stack = m.heap.get(stack).items.clone();
        let mut handler = m.option(&whole, "%handler").into();
        if let Some(guard) = stack.iter().filter_map(Value::chain).find_map(idempotency::applied_at)
        {
            handler = idempotency::guarded(handler, guard);
        }
        let flow = run_middy(m, &handler, &stack, arguments, at);
        m.promise_of(flow)
    });
    m.set_member(&engine, "__call__", run);
    engine
}

fn run_middy(
    m: &mut Machine<'_>,
    handler: &Value,
    stack: &[Value],
    arguments: Arguments,
    at: At,
) -> Flow {
    let request = m.heap.record([("event", arguments.nth(0)), ("context", arguments.nth(1))], true);
    let uses =
        |package: &str| stack.iter().filter_map(Value::chain).any(|it| &*it.package == package);
    let reporter = stack.iter().filter_map(Value::chain).find(|it| &*it.package == MIDDY_BATCH);
    m.survey.reports_failures = reporter.and_then(|it| it.made()).map(|made| made.at);
    let hooks = |m: &mut Machine<'_>, name: &str| {
        let hooks: Vec<_> =
            stack.iter().filter_map(|it| m.heap.field(it.object()?, name)).cloned().collect();
        let mut last = Value::null();
        for hook in hooks {
            let result = m.call(&hook, Arguments::of([request.clone()]), at)?;
            last = m.settle(result).map_err(Jump::Throw)?;
        }
        Ok(last)
    };
    let flow = hooks(m, "before").and_then(|_| m.call(handler, arguments, at));
    let flow =
        m.settled(flow)?.map_err(Jump::Throw).and_then(|result| hooks(m, "after").map(|_| result));
    let error = match m.settled(flow)? {
        Ok(result) => {
            if reporter.is_some() && m.test(&result, at).1.failed {
                m.note_reported(at);
            }
            return Ok(result);
        }
        Err(error) => error,
    };
    m.set_member(&request, "error", error.clone());
    m.set_member(&request, "response", Value::null());
    let answered = m.handling_error(error.clone(), at, |m| hooks(m, "onError"))?;
    let response = m.option(&request, "response").or(Some(answered).filter(|it| !it.is_null()));
    if reporter.is_some() {
        m.note_reported(at);
    } else if response.is_none() && !uses("@middy/http-error-handler") {
        return Err(Jump::Throw(error));
    }
    Ok(Value::from(response).marked(Marks::FAILED))
}
