//! Lambda's runtime, and the router that stands between it and the program.

use crate::library;
use crate::library::executable::{self, ROUTE_STATE};
use crate::library::structs;
use crate::library::{Answer, Method, Use};
use crate::machine::{Arguments, At, Chain, Flow, Jump, Kind, Machine, ObjectId, Source, Value};

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let first = call.arguments.nth(0);
    Ok(Some(match (call.package(), call.name()) {
        (
            "lambda_runtime" | "lambda_http" | "tower",
            "service_fn"
            | "handler_fn"
            | "handler"
            | "run"
            | "run_with_streaming_response"
            | "run_concurrent",
        ) if first.is_function() || first.object().is_some() => {
            executable::set_handler(m, first.clone());
            if call.name().starts_with("run") { Value::null() } else { first }
        }
        ("lambda_runtime", "new") if first.is_function() => Value::unknown(),
        ("axum", "from_fn" | "from_fn_with_state") => Value::unknown(),
        ("axum", _) if first.is_function() => {
            executable::add_route(m, first);
            Chain::package("axum").into()
        }
        _ => return Ok(None),
    }))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (receiver, first) = (call.receiver, call.arguments.nth(0));
    Ok(Some(match (receiver.chain().map(|it| &*it.package), call.name) {
        (Some("axum"), _) => {
            let layered = first
                .chain()
                .and_then(|it| it.call_named(&["Extension"]))
                .map(|made| made.arguments.nth(0));
            if let Some(state) = layered.or((call.name == "with_state").then(|| first.clone())) {
                m.heap.set(ObjectId::PACKAGE_STATE, ROUTE_STATE, state);
            } else if first.is_function() {
                executable::add_route(m, first);
            }
            receiver.clone()
        }
        (Some("tower" | "lambda_runtime" | "lambda_http"), _) if !m.invoked => match call.name {
            "service" | "service_fn" => first,
            _ => receiver.clone(),
        },
        (None, "into_parts") if m.field_of(receiver, "Payload").is_some() => {
            let parts = ["Payload", "Context"].map(|name| m.field_of(receiver, name).into());
            m.heap.list(parts.into(), false)
        }
        (None, "lambda_context" | "lambda_context_ref") => context(m),
        (None, "add_failure") => {
            let item = m.heap.record([("itemIdentifier", first)], false);
            let list = m.field_of(receiver, "BatchItemFailures").into();
            m.call_method(&list, "push", Arguments::of([item]), call.at)?
        }
        _ => return Ok(None),
    }))
}

fn context(m: &mut Machine<'_>) -> Value {
    let fields = [
        ("RequestId", Value::from_source(Source::RequestId)),
        ("Deadline", library::context::deadline(m, 1.0)),
    ];
    m.heap.record(fields, true)
}

pub(super) fn invoke(m: &mut Machine<'_>, handler: &Value, at: At) -> Flow {
    let (event, context) = (Value::from_source(Source::Event), context(m));
    let takes_both = handler.closure().is_some_and(|it| it.function.parameters.len() == 2);
    let arguments = match takes_both {
        true => Arguments::of([event, context]),
        false => {
            // A request of `lambda_http` is no pair, and anything else of it is the event's.
            let whole = m.heap.record([("Payload", event.clone()), ("Context", context)], true);
            whole.object().into_iter().for_each(|id| m.heap.edit(id).items.push(event.clone()));
            Arguments::of([whole])
        }
    };
    let returned = match &handler.kind {
        Kind::Object(_) => super::method(
            m,
            &Method { receiver: handler, name: "call", arguments: &arguments, at },
        )?,
        _ => m.call(handler, arguments, at)?,
    };
    // Lambda names an error by the type that the handler declares, which is not known.
    let result = m.settle(returned).map_err(|error| Jump::Throw(error.derive(Value::unknown())))?;
    structs::as_json(m, &result, 4, at)
}
