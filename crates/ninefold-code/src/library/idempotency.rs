//! Powertools' idempotency utility and ninefold-idempotency, which skip work that they have seen.

use super::executable::converted;
use super::{Answer, Use, batch_reply};
use crate::machine::{Arguments, At, Chain, Flow, Machine, Source, Value};

const PACKAGES: [&str; 2] = ["aws_lambda_powertools", "@aws-lambda-powertools/idempotency"];
const NAMES: [&str; 4] =
    ["idempotent", "idempotent_function", "makeIdempotent", "makeHandlerIdempotent"];

pub(super) fn call(_: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    Ok(applied_at(call.chain).and_then(|at| Some(guarded(call.function()?.clone(), at))))
}

/// Where a chain makes one of the utility's wrappers, decorators or middleware.
pub(super) fn applied_at(chain: &Chain) -> Option<At> {
    PACKAGES.contains(&&*chain.package).then(|| Some(chain.call_named(&NAMES)?.at)).flatten()
}

/// A function that calls another under the guard that is applied at a place.
pub(super) fn guarded(function: Value, guard: At) -> Value {
    Value::native(move |m: &mut Machine<'_>, arguments, at| {
        let outer = m.survey.idempotency.replace(guard);
        let flow = m.call(&function, arguments, at);
        m.survey.idempotency = outer;
        flow
    })
}

/// ninefold-idempotency's `run`, and its wrappers of a Lambda handler.
pub(super) fn call_in_rust(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if call.package() != "ninefold_idempotency" {
        return Ok(None);
    }
    let (key_of, at) = (call.arguments.nth(1), call.at);
    let work = guarded(call.arguments.nth(2), at);
    if call.name().starts_with("once") || call.name().starts_with("run") {
        m.not_followed(
            at,
            "the calls that ninefold-idempotency makes to its store are not counted",
        );
    }
    let event = || Value::from_source(Source::Event);
    let run = move |m: &mut Machine<'_>, work: &Value, given: Value| -> Flow {
        let key = m.call(
            &key_of,
            Arguments::of([m.field_of(&given, "Payload").unwrap_or_else(event)]),
            at,
        )?;
        let claim = claim(m, &key);
        m.call(work, Arguments::of([given, claim]), at)
    };
    Ok(Some(match call.name() {
        "run" | "run_detailed" => {
            let claim = claim(m, &call.arguments.nth(0));
            m.call(&work, Arguments::of([claim]), at)?
        }
        "once" => Value::native(move |m, arguments, _| run(m, &work, arguments.nth(0))),
        "once_per_record" => Value::native(move |m, _, _| {
            let result = run(m, &work, event())?;
            if m.settle(result).is_err_and(|error| error.marks.failed) {
                m.note_reported(at);
            }
            Ok(batch_reply::sound(m, at))
        }),
        name if call.chain.has("Key") || name == "message_id" => {
            converted(m, call.arguments.values())
        }
        _ => return Ok(None),
    }))
}

/// What the work is handed. Its tokens are as stable as its key.
fn claim(m: &mut Machine<'_>, key: &Value) -> Value {
    let token = converted(m, [key]);
    m.heap.record([("Token", token.clone()), ("token_for", token.returned_by_call())], true)
}
