//! Powertools' idempotency utility, which skips a function for an event that it has seen.

use super::{Answer, Use};
use crate::machine::{At, Chain, Machine, Value};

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
