//! Go's results, errors, contexts and formatted text.

use crate::library::executable::converted;
use crate::machine::{Arguments, At, Jump, Machine, Marks, Value};

/// A `time.Duration` counts nanoseconds.
pub(in crate::library) const SECOND: f64 = 1e9;

/// The field of a context that holds the time which the program allows it.
pub(in crate::library) const ALLOWED: &str = "%allowed";

/// The fields of a service's error.
pub(in crate::library) const CODE: &str = "%code";
pub(in crate::library) const STATUS: &str = "%status";
pub(in crate::library) const CAUSE: &str = "%cause";

/// The last part of a package's path, without the `go-` that its name lacks.
pub(in crate::library) fn short_name(package: &str) -> &str {
    package.rsplit('/').next().unwrap_or(package).trim_start_matches("go-")
}

/// A value and no error.
pub(in crate::library) fn succeeded(m: &mut Machine<'_>, value: Value) -> Value {
    m.heap.list(vec![value, no_error()], false)
}

pub(in crate::library) fn no_error() -> Value {
    Value::null().marked(Marks::USUAL)
}

/// The nanoseconds after which a context ends, if the program sets that.
pub(in crate::library) fn time_allowed(m: &Machine<'_>, context: &Value) -> Option<Value> {
    let limits: Vec<_> =
        context.options().iter().filter_map(|it| m.field_of(it, ALLOWED)).collect();
    (!limits.is_empty()).then(|| Value::any_of(limits))
}

/// An error and those that it wraps.
pub(in crate::library) fn causes(
    m: &mut Machine<'_>,
    error: &Value,
    at: At,
) -> Result<Vec<Value>, Jump> {
    let mut causes = error.usable_options();
    for _ in 0..8 {
        let Some(last) = causes.last().filter(|it| it.object().is_some()).cloned() else { break };
        let unwrap = m.member(&last, "Unwrap", at)?;
        let cause = if unwrap.is_function() {
            Some(m.call(&unwrap, Arguments::default(), at)?)
        } else {
            m.field_of(&last, CAUSE).or(m.field_of(&last, "Err").filter(|_| unwrap.is_null()))
        };
        let Some(cause) = cause.filter(|it| !it.is_null()) else { break };
        causes.push(cause);
    }
    Ok(causes)
}

/// The text of a format and its arguments.
pub(in crate::library) fn formatted(m: &Machine<'_>, arguments: &Arguments) -> Value {
    let first = arguments.nth(0);
    let Some(format) = first.text().map(|it| it.replace("%%", "")) else {
        return converted(m, arguments.values());
    };
    let after_verb = |(index, part)| match index {
        0 => part,
        _ => str::split_once(part, char::is_alphabetic).map_or("", |it| it.1),
    };
    m.interpolate(format.split('%').enumerate().map(after_verb), arguments.after(1).positional)
}
