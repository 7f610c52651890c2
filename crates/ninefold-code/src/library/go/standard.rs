//! Go's text, numbers and environment.

use super::errors;
use crate::ir::Operator;
use crate::library;
use crate::library::executable::{computed, converted, random_text};
use crate::library::values::go::{SECOND, formatted, short_name, succeeded};
use crate::library::{Answer, Method, Use, between};
use crate::machine::{Kind, Machine, ObjectId, Value};

const UNITS: [(&str, &str, f64); 6] = [
    ("Nanosecond", "ns", 1.0),
    ("Microsecond", "us", 1e3),
    ("Millisecond", "ms", 1e6),
    ("Second", "s", SECOND),
    ("Minute", "m", 60.0 * SECOND),
    ("Hour", "h", 3_600.0 * SECOND),
];

pub(super) fn constant(package: &str, name: &str) -> Option<Value> {
    match package {
        "time" => UNITS.iter().find(|unit| unit.0 == name).map(|unit| unit.2.into()),
        "math" if name.starts_with("Max") => Some(f64::INFINITY.into()),
        _ => None,
    }
}

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    let by_shared_name =
        |m: &mut Machine<'_>, name| m.call_method(&first, name, call.arguments.after(1), at);
    Ok(Some(match (short_name(call.package()), call.name()) {
        ("os", "Getenv" | "LookupEnv") => {
            let value = m.entry(&ObjectId::ENVIRONMENT.into(), &first, at)?;
            let is_set = Value::from((!value.is_unknown()).then(|| !value.is_null()));
            let value = if value.is_null() { "".into() } else { value };
            if call.name() == "Getenv" { value } else { m.heap.list(vec![value, is_set], false) }
        }
        ("os", "Exit") => m.exit()?,
        ("fmt", "Sprintf") => formatted(m, call.arguments),
        ("fmt", "Sprint") | ("strconv", "Itoa") => m.concatenate(&call.arguments.positional),
        ("strconv", "FormatInt" | "FormatUint" | "FormatFloat") => m.concatenate(&[first]),
        ("strconv", "Atoi" | "ParseInt" | "ParseUint" | "ParseFloat")
        | ("time", "ParseDuration") => match first.text().map(parse_number) {
            Some(None) => {
                let error = errors::wrap(m, "NumError", Value::unknown(), None);
                m.heap.list(vec![0.0.into(), error], false)
            }
            number => succeeded(m, first.derive(number.flatten())),
        },
        ("strings", "Contains") => m.contains(&first, &second).marked(first.marks.blurred()),
        ("slices", "Contains") => m.binary(Operator::In, &second, &first, at),
        ("strings", "HasPrefix") => by_shared_name(m, "startsWith")?,
        ("strings", "HasSuffix") => by_shared_name(m, "endsWith")?,
        ("strings", "ToLower") => by_shared_name(m, "lower")?,
        ("strings", "ToUpper") => by_shared_name(m, "upper")?,
        ("strings", "TrimSpace" | "NewReader")
        | ("bytes", "NewReader" | "NewBuffer" | "NewBufferString")
        | ("time", "Duration") => first,
        ("slices", "Chunk") => m.heap.list(vec![first], true),
        ("math", "Pow") => m.binary(Operator::Power, &first, &second, at),
        ("math", "Exp2") => m.binary(Operator::Power, &2.0.into(), &first, at),
        ("math", "Min") => library::standard(m, "min", [first, second], at)?,
        ("math", "Max") => library::standard(m, "max", [first, second], at)?,
        ("math", "Floor" | "Ceil" | "Round") => first,
        ("rand", "Float64" | "Float32") => between(0.0, 1.0).descended(m.draw(at, false)),
        ("rand", name) if name == "N" || name.starts_with("Int") => {
            Value::from(first.bounds().map(|(_, most)| between(0.0, most)))
                .descended(m.draw(at, false))
        }
        ("uuid", "Must") => m.items(&first).and_then(|it| it.into_iter().next()).unwrap_or(first),
        (
            "uuid" | "ksuid" | "xid" | "ulid",
            "New" | "NewString" | "NewRandom" | "NewUUID" | "NewV4" | "NewV7" | "Make",
        ) => random_text(m, at),
        ("uuid", "NewSHA1" | "NewMD5") => converted(m, [&second]),
        ("hex" | "base64" | "md5" | "sha1" | "sha256", _)
        | ("strings", "Join" | "Replace" | "ReplaceAll") => converted(m, call.arguments.values()),
        ("url", "QueryUnescape" | "PathUnescape") => succeeded(m, first.derive(Value::unknown())),
        // These only compute, and the function that they are handed only compares.
        ("sort" | "slices" | "strings", _) => computed(m, call.arguments.values()),
        _ => return Ok(None),
    }))
}

pub(super) fn method(_: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let is_text = matches!(call.receiver.kind, Kind::Text(_) | Kind::Partial(_) | Kind::Unknown);
    Ok((call.name == "String" && is_text).then(|| call.receiver.clone()))
}

/// A number, or a duration with one unit.
pub(super) fn parse_number(text: &str) -> Option<f64> {
    let digits = text.trim().trim_end_matches(char::is_alphabetic);
    let unit = &text.trim()[digits.len()..];
    let scale = if unit.is_empty() { 1.0 } else { UNITS.iter().find(|it| it.1 == unit)?.2 };
    Some(digits.parse::<f64>().ok()? * scale)
}
