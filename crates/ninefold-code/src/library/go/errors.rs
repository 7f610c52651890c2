//! Making, wrapping and testing Go's errors.

use crate::library::structs::is_a;
use crate::library::values::go::{CAUSE, CODE, STATUS, causes, formatted, no_error, short_name};
use crate::library::{Answer, Method, Use};
use crate::machine::{At, BUILTIN, Jump, Machine, Marks, OTHER_RESULTS, Shape, Value};

/// Marks the error that stands for any, on a path that only a failure takes.
const ANY: &str = "%any";

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    let package = short_name(call.package());
    Ok(Some(match (package, call.name()) {
        (BUILTIN, "%is error") => verdict(m, &first, at, |_| Ok(Some(true)))?,
        (BUILTIN, "%is type") => is_type(m, &first, &second, at),
        (BUILTIN, "%some error") => some_error(m, first),
        // What a package gives in answer to a failure is most likely an error of its own.
        (BUILTIN, "%unless error")
            if second.chain().is_some()
                && !m.is_error(&second)
                && m.blame(second.clone()).marks.failed =>
        {
            return Err(Jump::Throw(some_error(m, second).marked(Marks::FAILED)));
        }
        (BUILTIN, "%unless error") if m.is_error(&second) => {
            let error = Value::any_of(second.usable_options());
            m.set_member(&error, OTHER_RESULTS, first);
            return Err(Jump::Throw(m.blame(error)));
        }
        (BUILTIN, "%unless error") => first,
        (BUILTIN, "%is same error") if !is_error_like(m, &first) => {
            m.binary(crate::ir::Operator::Equal, &first, &second, at)
        }
        (BUILTIN, "%is same error") => verdict(m, &first, at, |m| Ok(is_same(m, &first, &second)))?,
        ("errors" | "xerrors", "Is") => verdict(m, &first, at, |m| {
            Ok(any(causes(m, &first, at)?.iter().map(|it| is_same(m, it, &second))))
        })?,
        (BUILTIN, "%error as") => error_as(m, first, &second, at)?,
        ("errors", "Cause" | "Unwrap") => m.field_of(&first, CAUSE).unwrap_or(first),
        ("errors", "Join") | ("multierror" | "multierr", "Append" | "Combine") => {
            let given = call.arguments.values().flat_map(|it| m.one_or_many(it));
            let errors: Vec<_> =
                given.filter(|it| m.is_error(it) && !is_empty_list(m, it)).collect();
            errors.into_iter().max_by_key(|it| it.marks.failed).unwrap_or_else(no_error)
        }
        ("errors", name) if name.starts_with("Wrap") || name.starts_with("With") => match m
            .is_error(&first)
        {
            true => wrap(m, "withStack", m.concatenate(std::slice::from_ref(&first)), Some(first)),
            false => first,
        },
        ("errors" | "xerrors" | "fmt", "Errorf") => {
            let wraps = first.text().is_some_and(|it| it.contains("%w"));
            let cause = call.arguments.values().skip(1).find(|it| wraps && m.is_error(it)).cloned();
            let class = if wraps { "wrapError" } else { "errorString" };
            wrap(m, class, formatted(m, call.arguments), cause)
        }
        ("errors" | "xerrors", "New") => wrap(m, "errorString", first, None),
        ("awserr", "New") => m.error(&["baseError", "Error"], second, [(CODE, first)]),
        _ => return Ok(None),
    }))
}

pub(super) fn wrap(
    m: &mut Machine<'_>,
    class: &str,
    message: Value,
    cause: Option<Value>,
) -> Value {
    let marks = Marks::failed_if(message.marks.failed);
    m.error(&[class], message, cause.map(|cause| (CAUSE, cause))).marked(marks)
}

fn some_error(m: &mut Machine<'_>, value: Value) -> Value {
    if m.is_error(&value) {
        return value;
    }
    m.error(&[], Value::unknown(), [(ANY, true.into())])
}

/// A `multierror.Error` as it is written, before anything is appended.
fn is_empty_list(m: &Machine<'_>, value: &Value) -> bool {
    is_a(m, value, "Error") && m.field_of(value, "Errors").is_none() && !value.marks.failed
}

fn is_error_like(m: &Machine<'_>, value: &Value) -> bool {
    value.is_null() || m.heap.shaped(value, Shape::Instance).is_some()
}

/// The answer to a question about an error. With no error it is no, as it is whenever nothing fails.
fn verdict(
    m: &mut Machine<'_>,
    error: &Value,
    at: At,
    ask: impl FnOnce(&mut Machine<'_>) -> Result<Option<bool>, Jump>,
) -> Result<Value, Jump> {
    if !m.is_error(error) {
        return Ok(Value::from(false).marked(Marks {
            usual: true,
            failed: false,
            ..error.marks.blurred()
        }));
    }
    let answer = ask(m)?;
    if error.marks.failed && answer != Some(false) {
        m.note_handled(error, at);
    }
    Ok(Value::from(answer).marked(error.marks.blurred()))
}

fn any(verdicts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let verdicts: Vec<_> = verdicts.collect();
    if verdicts.contains(&Some(true)) {
        Some(true)
    } else {
        (!verdicts.contains(&None)).then_some(false)
    }
}

fn is_same(m: &Machine<'_>, error: &Value, target: &Value) -> Option<bool> {
    match target.chain() {
        Some(_) if error.chain().is_none() => has_type(m, error, target),
        _ if error.is_unknown() || target.is_unknown() || m.field_of(error, ANY).is_some() => None,
        _ => Some(error.same(target)),
    }
}

fn has_type(m: &Machine<'_>, value: &Value, kind: &Value) -> Option<bool> {
    // A pointer that was made with `&T{}` stands for its type.
    let class = m.heap.shaped(kind, Shape::Instance).and_then(|it| it.parent).map(Value::from);
    let is_basic = kind.chain().is_some_and(|it| &*it.package == BUILTIN);
    let is_told =
        m.heap.shaped(value, Shape::Instance).is_some() && m.field_of(value, ANY).is_none();
    (is_told && !is_basic).then(|| m.is_instance(value, class.as_ref().unwrap_or(kind))).flatten()
}

/// A type assertion's verdict.
pub(super) fn is_type(m: &mut Machine<'_>, value: &Value, kind: &Value, at: At) -> Value {
    if value.is_null() {
        return Value::from(kind.is_null() && !value.marks.usual).marked(value.marks);
    }
    let fits = has_type(m, value, kind);
    if value.marks.failed && fits != Some(false) {
        m.note_handled(value, at);
    }
    Value::from(fits).marked(value.marks.blurred())
}

/// The error of a type that another is or wraps, and whether there is one.
fn error_as(m: &mut Machine<'_>, error: Value, kind: &Value, at: At) -> Result<Value, Jump> {
    let causes = causes(m, &error, at)?;
    let found = verdict(m, &error, at, |m| Ok(any(causes.iter().map(|it| has_type(m, it, kind)))))?;
    let cause =
        causes.into_iter().rfind(|it| has_type(m, it, kind) != Some(false)).unwrap_or(error);
    let cause = some_error(m, cause);
    Ok(m.heap.list(vec![cause, found], false))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let error = call.receiver;
    if call.name == "ErrorOrNil" && is_empty_list(m, error) {
        return Ok(Some(no_error()));
    }
    if m.heap.shaped(error, Shape::Instance).is_none_or(|it| it.parent.is_some()) {
        return Ok((call.name == "ErrorOrNil").then(|| error.clone()));
    }
    let is_timeout = || {
        m.is_instance(error, &crate::machine::Chain::package("").member("DeadlineExceeded").into())
    };
    Ok(Some(error.derive(match call.name {
        "Error" | "Message" | "ErrorMessage" => m.concatenate(std::slice::from_ref(error)),
        "Code" | "ErrorCode" => m.field_of(error, CODE).into(),
        "StatusCode" | "HTTPStatusCode" => m.field_of(error, STATUS).into(),
        "Timeout" if m.field_of(error, ANY).is_none() => is_timeout().into(),
        "Unwrap" | "OrigErr" => m.field_of(error, CAUSE).unwrap_or_else(Value::null),
        "ErrorOrNil" => error.clone(),
        _ => Value::unknown(),
    })))
}
