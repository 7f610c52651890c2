//! Numbers, random draws, lengths of time, clocks and sleeps.

use super::standard;
use crate::ir::Operator;
use crate::library::values::managed::{Act, milliseconds, part, part_with, scaled, unit_in};
use crate::library::{Answer, between, http};
use crate::machine::{At, Flow, Kind, Machine, Value};

const CLOCKS: [&str; 8] = [
    "Date",
    "DateTime",
    "DateTimeOffset",
    "Instant",
    "LocalDateTime",
    "OffsetDateTime",
    "Stopwatch",
    "ZonedDateTime",
];

fn now(m: &mut Machine<'_>, at: At) -> Flow {
    standard(m, "Date.now", [], at)
}

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (first, given, at) = (act.nth(0), act.arguments.positional.clone(), act.at);
    let is_numeric = matches!(
        act.class,
        "Integer"
            | "Long"
            | "Double"
            | "Float"
            | "int"
            | "long"
            | "double"
            | "Int32"
            | "Int64"
            | "Convert"
    );
    Ok(Some(match (act.class, act.name) {
        (_, "ToString") if is_numeric => first.derive(m.concatenate(std::slice::from_ref(&first))),
        (_, "TryParse")
            if is_numeric
                && (first.is_null()
                    || first.text().is_some_and(|it| it.trim().parse::<f64>().is_err())) =>
        {
            Value::null()
        }
        (
            _,
            "ParseInt" | "ParseLong" | "ParseDouble" | "ValueOf" | "Parse" | "TryParse" | "ToInt32"
            | "ToInt64" | "ToDouble",
        ) if is_numeric => {
            first.derive(first.number().or_else(|| first.text()?.trim().parse().ok()))
        }
        ("Boolean" | "bool", "ParseBoolean" | "ValueOf" | "Parse" | "TryParse")
            if first.is_scalar() =>
        {
            first.derive(first.key().is_some_and(|it| it.eq_ignore_ascii_case("true")))
        }
        ("Math", "Min" | "Max" | "Pow" | "Floor" | "Ceil" | "Round" | "Random") => {
            standard(m, &format!("Math.{}", act.name.to_lowercase()), given, at)?
        }
        ("Math", "Ceiling") => standard(m, "Math.ceil", given, at)?,
        ("Random" | "SecureRandom", "New") | ("ThreadLocalRandom", "Current") => {
            part(m, "Random", at)
        }
        ("RandomNumberGenerator", "GetInt32") => random(m, act)?,
        ("UUID", "RandomUUID")
        | ("Guid", "NewGuid" | "CreateVersion7")
        | ("Ulid", "NewUlid")
        | ("RandomStringUtils", _) => Value::unknown().descended(m.draw(at, false)),
        ("AtomicInteger" | "AtomicLong" | "AtomicBoolean" | "AtomicReference", "New") => {
            let zero = if act.class == "AtomicReference" { Value::null() } else { 0.0.into() };
            part_with(m, "Atomic", [("%value", given.into_iter().next().unwrap_or(zero))], at)
        }
        ("Duration", "Between") => m.binary(Operator::Subtract, &act.nth(1), &first, at),
        ("Duration" | "Timeout", "Of") => milliseconds(m, &first, &act.nth(1), at),
        ("Duration" | "TimeSpan" | "Timeout", name)
            if name.starts_with("Of") || name.starts_with("From") =>
        {
            unit_in(name).map(|unit| scaled(m, &first, unit, at)).into()
        }
        ("TimeSpan", "New") if act.count() == 3 => {
            let parts =
                given.iter().zip([3.6e6, 6e4, 1e3]).map(|(it, unit)| Some(it.number()? * unit));
            parts.sum::<Option<f64>>().into()
        }
        ("System", "CurrentTimeMillis") | ("Stopwatch", "StartNew") => now(m, at)?,
        ("System", "NanoTime") => now(m, at)?.derive(Kind::Clock { ticks: 0.0, per_second: 1e9 }),
        (class, "Now" | "New")
            if CLOCKS.contains(&class) && (act.name == "Now" || act.count() == 0) =>
        {
            now(m, at)?
        }
        ("Thread", "Sleep") | ("Task", "Delay") => {
            m.sleep(&first, 1000.0);
            Value::promise(Ok(Value::null()))
        }
        (unit, "Sleep") if let Some(unit) = unit_in(unit) => {
            m.sleep(&first, 1000.0 / unit);
            Value::null()
        }
        (unit, "ToMillis") if let Some(unit) = unit_in(unit) => scaled(m, &first, unit, at),
        ("System" | "Environment", "Exit") => return m.exit().map(Some),
        _ => return Ok(None),
    }))
}

fn random(m: &mut Machine<'_>, act: &Act<'_>) -> Flow {
    let range = match (act.nth(0).bounds(), act.nth(1).bounds(), act.count()) {
        (_, _, 0) if ["Double", "Float", "Single"].iter().any(|it| act.name.ends_with(it)) => {
            Some(between(0.0, 1.0))
        }
        (Some(most), _, 1) => Some(between(0.0, most.1)),
        (Some(least), Some(most), _) => Some(between(least.0, most.1)),
        _ => None,
    };
    Ok(Value::from(range).descended(m.draw(act.at, false)))
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, first, at) = (act.receiver, act.nth(0), act.at);
    match act.class {
        "Random" => return random(m, act).map(Some),
        "Atomic" => return Ok(Some(atomic(m, act))),
        _ => {}
    }
    let is_clock = matches!(receiver.kind, Kind::Clock { .. });
    if !is_clock && receiver.bounds().is_none() {
        return Ok(None);
    }
    let amount = |m: &mut Machine<'_>| match unit_in(act.name) {
        Some(unit) => scaled(m, &first, unit, at),
        None => milliseconds(m, &first, &act.nth(1), at),
    };
    let (operator, operand) = match act.name {
        "ToMillis"
        | "ToEpochMilli"
        | "GetTime"
        | "ToUnixTimeMilliseconds"
        | "ToInstant"
        | "ToUniversalTime"
        | "AtZone"
        | "AtOffset"
        | "IntValue"
        | "LongValue"
        | "Value"
        | "GetValueOrDefault" => return Ok(Some(receiver.clone())),
        "ToSeconds" | "GetSeconds" | "GetEpochSecond" | "ToUnixTimeSeconds" => {
            (Operator::Divide, 1000.0.into())
        }
        "MultipliedBy" | "Multiply" => (Operator::Multiply, first.clone()),
        "IsBefore" => (Operator::Less, first.clone()),
        "IsAfter" => (Operator::Greater, first.clone()),
        "CompareTo" => (Operator::Subtract, first.clone()),
        "Is2xxSuccessful" => (Operator::Less, 300.0.into()),
        "IsError" => (Operator::GreaterOrEqual, 400.0.into()),
        "Is5xxServerError" => (Operator::GreaterOrEqual, 500.0.into()),
        name if name.starts_with("Plus") || name.starts_with("Add") => (Operator::Add, amount(m)),
        name if name.starts_with("Minus") || name == "Subtract" => (Operator::Subtract, amount(m)),
        // A retry may well fall in the same minute or day.
        "ToString" | "Format"
            if is_clock
                && act.count() > 0
                && !first
                    .text()
                    .is_some_and(|it| it.contains("ss") || it.eq_ignore_ascii_case("o")) =>
        {
            return Ok(Some(Value::unknown().marked(receiver.marks.blurred())));
        }
        _ => return Ok(None),
    };
    Ok(Some(m.binary(operator, receiver, &operand, at)))
}

fn atomic(m: &mut Machine<'_>, act: &Act<'_>) -> Value {
    let old = m.field_of(act.receiver, "%value").unwrap_or_else(Value::null);
    let new = match act.name.trim_start_matches("GetAnd").trim_end_matches("AndGet") {
        "Increment" => m.binary(Operator::Add, &old, &1.0.into(), act.at),
        "Decrement" => m.binary(Operator::Subtract, &old, &1.0.into(), act.at),
        "Add" => m.binary(Operator::Add, &old, &act.nth(0), act.at),
        "Set" => act.nth(0),
        "Get" | "IntValue" | "LongValue" => return old,
        _ => Value::unknown(),
    };
    m.set_member(act.receiver, "%value", m.blame(new.clone()));
    if act.name.starts_with("GetAnd") { old } else { new }
}

pub(super) fn property(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (value, at) = (act.receiver, act.at);
    let is_number = value.bounds().is_some() || matches!(value.kind, Kind::Clock { .. });
    Ok(Some(match (act.class, act.name) {
        ("DateTime" | "DateTimeOffset", "Now" | "UtcNow") => now(m, at)?,
        ("Random", "Shared") => part(m, "Random", at),
        (
            "Duration" | "TimeSpan" | "Timeout",
            "ZERO" | "Zero" | "InfiniteTimeSpan" | "Infinite",
        ) => 0.0.into(),
        ("Integer" | "Long" | "int" | "long" | "Int32", "MAX_VALUE" | "MaxValue") => {
            f64::INFINITY.into()
        }
        ("HttpStatus" | "HttpURLConnection" | "HttpStatusCode", name) => {
            let name = name.trim_start_matches("SC_").trim_start_matches("HTTP_");
            return Ok(http::status_called(name));
        }
        ("", "Value") if value.is_scalar() => value.clone(),
        ("", "HasValue") => m.binary(Operator::NotEqual, value, &Value::null(), at),
        ("", "Ticks" | "Elapsed" | "ElapsedMilliseconds" | "UtcDateTime") if is_number => {
            value.clone()
        }
        ("", name) if is_number && name.starts_with("Total") => {
            unit_in(name).map(|unit| scaled(m, value, 1.0 / unit, at)).into()
        }
        _ => return Ok(None),
    }))
}
