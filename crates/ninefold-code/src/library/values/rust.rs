//! Rust's paths, results and time limits.

use crate::library::Use;
use crate::library::executable::{keeping, kept};
use crate::machine::{Flow, Machine, Value};

/// Holds the seconds that the calls being made are allowed.
pub(in crate::library) const TIME_ALLOWED: &str = "%time allowed";

/// The type or module that a called path ends in, and the function: `Duration` and `from_secs`.
pub(in crate::library) fn tail<'c>(call: &Use<'c>) -> (&'c str, &'c str) {
    let holder = call.chain.name_from_end(1);
    (if holder.is_empty() { &call.chain.package } else { holder }, call.chain.name())
}

pub(in crate::library) fn ok(value: Value) -> Value {
    Value::promise(Ok(value))
}

/// Runs something whose calls may each take so many seconds.
pub(in crate::library) fn limited<'a>(
    m: &mut Machine<'a>,
    limit: &Value,
    run: impl FnOnce(&mut Machine<'a>) -> Flow,
) -> Flow {
    let outer = kept(m, TIME_ALLOWED)
        .filter(|it| it.number().zip(limit.number()).is_some_and(|(a, b)| a < b));
    keeping(m, TIME_ALLOWED, outer.unwrap_or(limit.clone()), run)
}
