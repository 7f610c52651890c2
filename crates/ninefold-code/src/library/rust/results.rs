//! `Result` and `Option`. What code that is not read returns is taken to be `Ok`.

use super::apply;
use crate::library::values::rust::ok;
use crate::library::{Answer, Method, builders};
use crate::machine::{At, Flow, Jump, Kind, Machine, Marks, Shape, Value};

/// Marks the error of a variable that the template does not set. If the code can't go on without
/// one, it must be set somewhere unseen.
pub(super) const UNSET: &str = "%unset";

pub(super) fn builtin(m: &mut Machine<'_>, name: &str, value: Value, at: At) -> Answer {
    Ok(Some(match name {
        "%try" => match m.settle(value) {
            Err(error) if m.field_of(&error, UNSET).is_some() => Value::unknown(),
            settled => settled.map_err(Jump::Throw)?,
        },
        "%is ok" => is_ok(m, &value, at),
        "%is none" => is_none(&value),
        "%ok value" => m.settle(value).ok().into(),
        "%error value" => error_of(m, value),
        "%some" => some(&value),
        "%error" if value.object().is_some() => value,
        "%error" => m.error(&["Error"], value.clone(), []).marked(value.marks.blurred()),
        _ => return Ok(None),
    }))
}

fn is_ok(m: &mut Machine<'_>, result: &Value, at: At) -> Value {
    let Err(error) = m.settle(result.clone()) else {
        return Value::from(true).marked(Marks::USUAL);
    };
    m.note_handled(&error, at);
    Value::from(false).marked(error.marks.blurred())
}

/// A result's error or, on a path that only a failure takes, any error.
fn error_of(m: &Machine<'_>, result: Value) -> Value {
    m.settle(result).err().into()
}

fn is_none(value: &Value) -> Value {
    let is_built = |it: &Value| it.chain().is_some_and(|it| it.has("new"));
    let of_one = |it: &Value| {
        (is_built(it) || !(it.is_unknown() || it.chain().is_some())).then(|| it.is_null())
    };
    let verdict = value.verdict(of_one);
    Value::from(verdict).marked(value.marks.blurred())
}

fn some(value: &Value) -> Value {
    value.derive(Value::any_of(value.options().iter().filter(|it| !it.is_null()).cloned()))
}

/// Runs `present` on what a `Result` or an `Option` holds, or else `absent` on its error, if any.
fn either<'a>(
    m: &mut Machine<'a>,
    call: &Method<'_>,
    present: &mut dyn FnMut(&mut Machine<'a>, Value) -> Flow,
    absent: &mut dyn FnMut(&mut Machine<'a>, Option<Value>) -> Flow,
) -> Flow {
    let (value, at) = (call.receiver, call.at);
    if is_result(value) {
        let test = is_ok(m, value, at);
        return m.branch_on(&test, at, &mut |m, way| match way {
            0 => present(m, m.settle(value.clone()).ok().into()),
            _ => absent(m, Some(error_of(m, value.clone()))).map(|it| m.blame(it)),
        });
    }
    // An unknown value may as well be a `Result`, and is no condition.
    let test =
        if value.options().iter().any(Value::is_null) { is_none(value) } else { false.into() };
    m.branch_on(&test, at, &mut |m, way| {
        if way == 0 { absent(m, None) } else { present(m, some(value)) }
    })
}

fn is_result(value: &Value) -> bool {
    value.options().iter().any(|it| matches!(it.kind, Kind::Promise(_)))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, at, .. } = *call;
    let (first, second) = (call.arguments.nth(0), call.arguments.nth(1));
    let is_list = receiver
        .options()
        .iter()
        .all(|it| m.heap.shaped(it, Shape::List).is_some() || matches!(it.kind, Kind::Range(_)));
    let is_sequence = is_list || builders::class_of(m, receiver).is_some();
    let is_sure = is_result(receiver) || !(receiver.is_unknown() || receiver.chain().is_some());
    let keep =
        |error: Option<Value>| error.map_or_else(Value::null, |error| Value::promise(Err(error)));
    let wrap = |value: Value| match is_result(receiver) {
        true => ok(value),
        false if is_sure => value,
        false => value.join(Value::unknown()).marked(receiver.marks.blurred()),
    };
    Ok(Some(match name {
        "unwrap" | "expect" => match m.settle(receiver.clone()) {
            Err(error) if error.marks.failed => panic(m)?,
            Ok(none) if none.is_null() && none.marks.failed && !is_result(receiver) => panic(m)?,
            settled => some(&settled.ok().into()),
        },
        "unwrap_err" => error_of(m, receiver.clone()),
        "is_ok" => is_ok(m, receiver, at),
        "is_some" | "is_err" => {
            let test = if name == "is_err" { is_ok(m, receiver, at) } else { is_none(receiver) };
            test.derive(m.truth(&test).map(|it| !it))
        }
        "is_none" => is_none(receiver),
        "ok" if is_result(receiver) => either(
            m,
            call,
            &mut |_, it| Ok(it.marked(Marks::USUAL)),
            &mut |_, _| Ok(Value::null()),
        )?,
        "err" if is_result(receiver) => {
            m.settle(receiver.clone()).err().unwrap_or(Value::null().marked(Marks::USUAL))
        }
        "ok" => receiver.clone(),
        "take" | "flatten" if !is_sequence && call.arguments.positional.is_empty() => {
            receiver.clone()
        }
        "transpose" => receiver.clone(),
        "context" | "with_context" | "wrap_err" | "wrap_err_with" | "ok_or" | "ok_or_else"
            if is_result(receiver) || !receiver.is_null() =>
        {
            if is_result(receiver) {
                receiver.clone()
            } else {
                ok(some(receiver))
            }
        }
        "context" | "with_context" | "ok_or" | "ok_or_else" if !receiver.marks.failed => {
            ok(Value::unknown())
        }
        "context" | "with_context" | "ok_or" | "ok_or_else" => {
            Value::promise(Err(Value::unknown().marked(Marks::FAILED)))
        }
        "map_err" | "inspect_err"
            if m.settle(receiver.clone()).is_err_and(|it| m.field_of(&it, UNSET).is_some()) =>
        {
            receiver.clone()
        }
        "map_err" | "inspect_err" => {
            either(m, call, &mut |_, _| Ok(receiver.clone()), &mut |m, error| {
                let Some(error) = error else { return Ok(Value::null()) };
                let mapped = apply(m, &first, [error.clone()], at)?;
                Ok(keep(Some(if name == "map_err" { m.blame(mapped) } else { error })))
            })?
        }
        "map" | "map_ok" | "and_then" | "inspect" | "filter" if !is_sequence => either(
            m,
            call,
            &mut |m, value| {
                let result = apply(m, &first, [value.clone()], at)?;
                Ok(match name {
                    "and_then" if is_sure || is_result(&result) => result,
                    "inspect" => receiver.clone(),
                    "filter" if m.truth(&result) == Some(true) => value,
                    "filter" => value.join(Value::null()),
                    _ => wrap(result.marked(Marks::failed_if(receiver.marks.failed))),
                })
            },
            &mut |_, error| Ok(keep(error)),
        )?,
        "is_some_and" | "is_ok_and" | "is_none_or" => {
            let absent = Value::from(name == "is_none_or");
            either(
                m,
                call,
                &mut |m, it| apply(m, &first, [it], at),
                &mut |_, _| Ok(absent.clone()),
            )?
        }
        "is_err_and" => either(m, call, &mut |_, _| Ok(false.into()), &mut |m, error| {
            apply(m, &first, error, at)
        })?
        .marked(Marks::USUAL),
        "unwrap_or" | "unwrap_or_else" | "unwrap_or_default" | "or" | "or_else" | "map_or"
        | "map_or_else" => either(
            m,
            call,
            &mut |m, value| match name {
                "map_or" | "map_or_else" => apply(m, &second, [value], at),
                "or" | "or_else" => Ok(receiver.clone()),
                _ => Ok(value),
            },
            &mut |m, error| match name {
                "unwrap_or_default" => Ok(Value::unknown()),
                _ if name.ends_with("else") => apply(m, &first, error, at),
                _ => Ok(first.clone()),
            },
        )?,
        "then" | "then_some" if !is_sequence && !is_result(receiver) => {
            m.branch_on(receiver, at, &mut |m, way| match (way, name) {
                (0, "then") => apply(m, &first, [], at),
                (0, _) => Ok(first.clone()),
                _ => Ok(Value::null()),
            })?
        }
        _ => return Ok(None),
    }))
}

/// The panic of unwrapping what the failure has left.
fn panic(m: &mut Machine<'_>) -> Flow {
    m.exit().map_err(|jump| match jump {
        Jump::Throw(error) => Jump::Throw(error.marked(Marks::FAILED)),
        other => other,
    })
}
