//! Rust's text, numbers, time, cells and environment. A `Duration` is its seconds.

use super::apply;
use super::results::UNSET;
use crate::ir::Operator;
use crate::library;
use crate::library::executable::{self, computed, converted, random_text};
use crate::library::structs::is_a;
use crate::library::values::rust::{ok, tail};
use crate::library::{Answer, Method, Use, batch_reply, between, builders};
use crate::machine::{Chain, Kind, Machine, ObjectId, Value};

const CONTENTS: &str = "%contents";

pub(super) fn constant(chain: &Chain, name: &str) -> Option<Value> {
    match (chain.name(), name) {
        ("Duration", "ZERO") => Some(0.0.into()),
        (_, "MAX") => Some(f64::INFINITY.into()),
        _ => None,
    }
}

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    let scaled =
        |m: &mut Machine<'_>, by: f64| m.binary(Operator::Multiply, &first, &by.into(), at);
    Ok(Some(match tail(call) {
        ("env", "var") => match m.entry(&ObjectId::ENVIRONMENT.into(), &first, at)? {
            unset if unset.is_null() => Value::promise(Err(m.error(
                &["NotPresent"],
                Value::unknown(),
                [(UNSET, true.into())],
            ))),
            value => ok(value),
        },
        ("process", "exit" | "abort") => m.exit()?,
        ("String", "new") => "".into(),
        (
            "Arc" | "Rc" | "Box" | "Mutex" | "RwLock" | "RefCell" | "Blob",
            "new" | "pin" | "clone" | "leak",
        )
        | (_, "from" | "try_from" | "from_utf8" | "from_utf8_lossy") => first,
        ("Lazy" | "LazyLock", "new") => apply(m, &first, [], at)?,
        ("AsyncOnce", "new") => {
            let cell = builders::builder(m, "OnceCell", at);
            m.set_member(&cell, CONTENTS, first);
            cell
        }
        ("OnceCell" | "OnceLock", "new" | "const_new") => builders::builder(m, "OnceCell", at),
        (kind, "default") if call.package() == "aws_lambda_events" => {
            let value = builders::builder(m, kind, at);
            if ["SqsBatchResponse", "KinesisEventResponse", "DynamoDbEventResponse"].contains(&kind)
            {
                let failures = m.heap.list(Vec::new(), false);
                m.set_member(&value, "BatchItemFailures", failures);
            }
            value
        }
        ("Duration", "from_secs" | "from_secs_f32" | "from_secs_f64" | "new" | "seconds") => first,
        ("Duration", "from_millis" | "milliseconds") => scaled(m, 1e-3),
        ("Duration", "from_micros") => scaled(m, 1e-6),
        ("Duration", "from_mins" | "minutes") => scaled(m, 60.0),
        ("Instant" | "SystemTime" | "Utc" | "Local" | "OffsetDateTime", "now" | "now_utc") => {
            executable::now(m, 1.0, at)
        }
        ("time" | "thread" | "task", "sleep") => {
            m.sleep(&first, 1.0);
            Value::null()
        }
        ("cmp", name @ ("min" | "max")) => library::standard(m, name, [first, second], at)?,
        ("Uuid", "new_v4" | "now_v7") | ("Ulid" | "Ksuid", "new") => random_text(m, at),
        ("Uuid", "new_v5") => converted(m, [&second]),
        ("rand" | "fastrand", "random" | "f64" | "f32") => {
            between(0.0, 1.0).descended(m.draw(at, false))
        }
        ("rand", "random_range") | ("fastrand", _) => drawn_from(m, &first, call.at),
        ("Arc", "try_unwrap")
        | ("serde_json", "to_value")
        | ("serde_dynamo", "to_item" | "to_attribute_value") => ok(first),
        ("serde_json", "to_string" | "to_string_pretty" | "to_vec") => {
            batch_reply::note_dump(m, &first, at);
            converted(m, [&first])
        }
        ("hex", "encode") | (_, "digest") => converted(m, [&first]),
        ("mem", "take") => first,
        (_, "drop") => Value::null(),
        ("Default", "default") => Value::unknown(),
        ("serde_json", "from_str" | "from_slice" | "from_value") => computed(m, [&first]),
        _ => return Ok(None),
    }))
}

/// A random number in a range.
fn drawn_from(m: &mut Machine<'_>, range: &Value, at: crate::machine::At) -> Value {
    let ends = if let Kind::Range(range) = &range.kind {
        range[0].bounds().zip(range[1].bounds())
    } else {
        None
    };
    Value::from(ends.map(|(from, to)| between(from.0, to.1))).descended(m.draw(at, false))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, at, .. } = *call;
    let first = call.arguments.nth(0);
    if is_a(m, receiver, "OnceCell") {
        return cell(m, call);
    }
    let is_clock = matches!(receiver.kind, Kind::Clock { .. });
    let is_number = receiver.bounds().is_some() || is_clock;
    let operate =
        |m: &mut Machine<'_>, operator, right: &Value| m.binary(operator, receiver, right, at);
    let arithmetic =
        ["saturating_", "checked_", "wrapping_"].iter().find_map(|it| name.strip_prefix(it));
    Ok(Some(match arithmetic.unwrap_or(name) {
        "to_string" if receiver.wording().is_none() => {
            receiver.derive(m.concatenate(std::slice::from_ref(receiver)))
        }
        "to_string" => receiver.clone(),
        "parse" if receiver.text().is_some() => {
            let text = receiver.text().unwrap_or_default().trim();
            let value =
                text.parse::<f64>().map(Value::from).or(text.parse::<bool>().map(Value::from));
            receiver.derive(value.ok())
        }
        "starts_with" => m.call_method(receiver, "startsWith", call.arguments.clone(), at)?,
        "ends_with" => m.call_method(receiver, "endsWith", call.arguments.clone(), at)?,
        "gen_range" | "random_range" => drawn_from(m, &first, at),
        "gen" | "r#gen" | "random" => between(0.0, 1.0).descended(m.draw(at, false)),
        "pow" | "powi" | "powf" if is_number => operate(m, Operator::Power, &first),
        "mul" | "mul_f32" | "mul_f64" if is_number => operate(m, Operator::Multiply, &first),
        "add" if is_number => operate(m, Operator::Add, &first),
        "sub" if is_number => operate(m, Operator::Subtract, &first),
        "shl" if is_number => operate(m, Operator::ShiftLeft, &first),
        "min" | "max" if is_number => library::standard(m, name, [receiver.clone(), first], at)?,
        "as_secs" | "as_secs_f32" | "as_secs_f64" | "timestamp" | "round" | "duration_since"
            if is_number =>
        {
            receiver.clone()
        }
        "as_millis" | "timestamp_millis" if is_number => {
            operate(m, Operator::Multiply, &1e3.into())
        }
        "as_nanos" | "to_rfc3339" | "timestamp_nanos_opt" if is_clock => converted(m, [receiver]),
        "elapsed" if is_clock => receiver.clone(),
        _ => return Ok(None),
    }))
}

fn cell(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (first, contents) = (call.arguments.nth(0), m.field_of(call.receiver, CONTENTS));
    let value = match (call.name, contents) {
        ("get", contents) => return Ok(Some(contents.unwrap_or_else(Value::null))),
        ("set", _) => first,
        (_, Some(contents)) => contents,
        (_, None) => {
            m.note_memoized(&first);
            let made = apply(m, &first, [], call.at)?;
            match m.settle(made.clone()) {
                Ok(value) => value,
                Err(_) => return Ok(Some(made)),
            }
        }
    };
    m.set_member(call.receiver, CONTENTS, value.clone());
    Ok(Some(value))
}
