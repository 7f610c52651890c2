//! Numbers, random draws, clocks and sleeps.

use std::rc::Rc;

use super::Standard;
use crate::library::{Answer, settings::Settings};
use crate::machine::{Kind, Machine, Value};

/// A number in a range.
pub(crate) fn between(least: f64, most: f64) -> Value {
    if least < most { Kind::Between(least, most).into() } else { least.into() }
}

pub(super) fn function(m: &mut Machine<'_>, call: &Standard<'_>) -> Answer {
    let (first, second) = (call.arguments.nth(0), call.arguments.nth(1));
    let clock = |per_second| Kind::Clock { ticks: 0.0, per_second }.into();
    Ok(Some(match call.path {
        "int" | "parseInt" | "Number.parseInt" | "Math.trunc" => convert(m, &first, f64::trunc),
        "float" | "Number" | "parseFloat" | "decimal.Decimal" => convert(m, &first, |it| it),
        "Math.floor" | "math.floor" => convert(m, &first, f64::floor),
        "Math.ceil" | "math.ceil" => convert(m, &first, f64::ceil),
        "Math.round" => convert(m, &first, f64::round),
        "round" if second.is_null() => convert(m, &first, f64::round),
        "round" => first,
        "isNaN" | "Number.isNaN" => first.derive(first.number().map(f64::is_nan)),
        "Number.isFinite" | "Number.isInteger" => first.derive(first.number().map(f64::is_finite)),
        "pow" | "math.pow" | "Math.pow" => {
            m.binary(crate::ir::Operator::Power, &first, &second, call.at)
        }
        "min" | "Math.min" => extreme(&call.arguments.positional, f64::min),
        "max" | "Math.max" => extreme(&call.arguments.positional, f64::max),
        "range" | "xrange" => match call.arguments.positional.len() {
            1 => range(0.0.into(), first, 1.0.into()),
            2 => range(first, second, 1.0.into()),
            _ => range(first, second, call.arguments.nth(2)),
        },
        "itertools.count" => {
            let start = call.arguments.get(0, "start").cloned().unwrap_or(0.0.into());
            range(start, f64::INFINITY.into(), 1.0.into())
        }
        "random.random" | "Math.random" => between(0.0, 1.0),
        "random.uniform" | "random.randint" | "random.randrange" => {
            first.bounds().zip(second.bounds()).map(|(from, to)| between(from.0, to.1)).into()
        }
        "time.time" | "time.monotonic" | "time.perf_counter" => clock(1.0),
        "datetime.datetime.now" | "datetime.datetime.utcnow" => clock(1.0),
        "Date.now" | "performance.now" => clock(1000.0),
        "Date" if call.arguments.positional.is_empty() => clock(1000.0),
        "datetime.timedelta" => {
            let parts = Settings::named(m, call.arguments, &["days", "seconds"], call.at);
            let units = [
                ("days", 86_400.0),
                ("hours", 3_600.0),
                ("minutes", 60.0),
                ("seconds", 1.0),
                ("milliseconds", 0.001),
            ];
            let lengths = units.map(|(unit, length)| Some(parts.number(m, unit, 0.0)? * length));
            lengths.into_iter().sum::<Option<f64>>().into()
        }
        "time.sleep" | "asyncio.sleep" => {
            m.sleep(&first, 1.0);
            Value::null()
        }
        "timers.promises.setTimeout"
        | "timers.promises.scheduler.wait"
        | "delay"
        | "sleep-promise" => {
            m.sleep(&first, 1000.0);
            Value::promise(Ok(Value::null()))
        }
        _ => return Ok(None),
    }))
}

fn range(start: Value, stop: Value, step: Value) -> Value {
    Kind::Range(Rc::new([start, stop, step])).into()
}

fn convert(m: &Machine<'_>, value: &Value, adjust: fn(f64) -> f64) -> Value {
    let not_a_number = (!m.is_python()).then_some(f64::NAN);
    let one = |value: &Value| match &value.kind {
        Kind::Text(text) => text.trim().parse().ok().or(not_a_number).map(adjust).into(),
        Kind::Null => not_a_number.into(),
        Kind::Clock { .. } => value.clone(),
        _ => value.bounds().map(|(least, most)| between(adjust(least), adjust(most))).into(),
    };
    value.derive(Value::any_of(value.options().iter().map(one)))
}

fn extreme(values: &[Value], pick: fn(f64, f64) -> f64) -> Value {
    let bounds: Option<Vec<_>> = values.iter().map(Value::bounds).collect();
    let picked =
        bounds.and_then(|all| all.into_iter().reduce(|a, b| (pick(a.0, b.0), pick(a.1, b.1))));
    match values.iter().find(|value| picked.is_some() && value.bounds() == picked) {
        Some(winner) => winner.clone(),
        None => picked.map(|(least, most)| between(least, most)).into(),
    }
}
