//! What Lambda tells a handler about its run, in any language.

use crate::machine::{Kind, Machine, Value};

/// When the function is stopped, on the clock that starts with the run.
pub(super) fn deadline(m: &Machine<'_>, per_second: f64) -> Value {
    Kind::Clock {
        ticks: m.function.timeout_or_default().value.as_secs_f64() * per_second,
        per_second,
    }
    .into()
}

pub(super) fn function_name(m: &Machine<'_>) -> Value {
    Kind::Partial(m.function.deployed_name.as_str().into()).into()
}
