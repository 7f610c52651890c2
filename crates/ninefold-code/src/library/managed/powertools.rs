//! Powertools' batch processors and idempotency.

use crate::library::values::managed::{Act, part};
use crate::library::{Answer, batch_reply, idempotency};
use crate::machine::{Arguments, At, Flow, Machine, Source, Value};

const PROCESSOR: &str = "batch processor";

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    Ok(Some(match (act.class, act.name) {
        ("BatchMessageHandlerBuilder", "New") => part(m, PROCESSOR, act.at),
        ("Idempotency", "MakeIdempotent") if let Some(function) = act.function(m) => {
            let given = act
                .arguments
                .positional
                .iter()
                .skip_while(|it| !it.is_function())
                .skip(1)
                .take(1)
                .cloned();
            m.call(&idempotency::guarded(function, act.at), Arguments::of(given), act.at)?
        }
        ("Idempotency", "Config" | "Configure") => {
            m.not_followed(
                act.at,
                "the calls that Powertools makes for idempotency are not counted",
            );
            Value::unknown()
        }
        _ => return Ok(None),
    }))
}

/// Hands a record to a function or a record handler, and reports it if that fails.
fn process(m: &mut Machine<'_>, handler: &Value, at: At) -> Flow {
    let record = Value::from_source(Source::Event);
    let flow = match m.class_of(handler) {
        Some(class) => {
            let found = m
                .methods(class, &|it| matches!(&*it.name, "HandleAsync" | "accept"))
                .into_iter()
                .next();
            found.map_or(Ok(Value::unknown()), |it| {
                m.call_candidate(&it, Some(handler), Arguments::starting([record]), at)
            })
        }
        None => m.call(handler, Arguments::starting([record]), at),
    };
    if m.settled(flow)?.is_err_and(|error| error.marks.failed) {
        m.note_reported(at);
    }
    Ok(batch_reply::sound(m, at))
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    if act.class != PROCESSOR {
        return Ok(None);
    }
    Ok(Some(match act.name {
        "BuildWithMessageHandler" | "BuildWithRawMessageHandler" => {
            m.set_member(act.receiver, "%handler", act.nth(0));
            act.receiver.clone()
        }
        "ProcessBatch" | "ProcessBatchInParallel" => {
            process(m, &m.field_of(act.receiver, "%handler").into(), act.at)?
        }
        "ProcessAsync" => {
            let flow = process(m, &act.nth(1), act.at).map(|_| act.receiver.clone());
            m.promise_of(flow)?
        }
        _ => act.receiver.clone(),
    }))
}

pub(super) fn property(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    Ok(Some(match act.name {
        "Instance" | "Result" if act.class.ends_with("BatchProcessor") => {
            part(m, PROCESSOR, act.at)
        }
        "BatchItemFailuresResponse" => batch_reply::sound(m, act.at),
        _ => return Ok(None),
    }))
}

pub(super) fn annotated(
    m: &mut Machine<'_>,
    function: Value,
    annotation: &str,
    settings: &Arguments,
    at: At,
) -> Value {
    if annotation == "Idempotent" {
        return idempotency::guarded(function, at);
    }
    let named = settings.keywords.iter().find(|it| it.0.ends_with("RecordHandler"));
    let Some(class) = named.map(|it| it.1.clone()) else {
        m.not_followed(at, format!("the record handler of `{annotation}` is not followed"));
        return function;
    };
    Value::native(move |m, arguments, called_at| {
        let handler = m.provide(&class, at)?;
        process(m, &handler, at)?;
        m.call(&function, arguments, called_at)
    })
}
