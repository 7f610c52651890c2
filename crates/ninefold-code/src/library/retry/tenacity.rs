//! tenacity, whose settings are trees of stops, waits and conditions.

use std::time::Duration;

use ninefold_model::{Backoff, Count, Jitter, Schedule, Valued};

use super::Verdict;
use super::{fail_with, is_error_of};
use crate::library::settings::{Limit, Settings};
use crate::machine::{Arguments, At, Jump, Machine, Marks, Settled, Value, backoff_of, seconds};

const LIMIT: Limit = Limit::attempts("stop_after_attempt", None);
/// Trees of settings nest no deeper than this in real code.
const DEEPEST: usize = 4;

pub(super) fn judge(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let backoff = settings.get(m, "wait").map_or(Some(Backoff::NONE), |it| wait(m, &it, 0));
    let mut wrapper = Settings::of([], settings.at).wrapper(m, "tenacity", LIMIT, backoff);
    if let Some(given) = settings.get(m, "stop") {
        (wrapper.attempts, wrapper.give_up_after) = stop(m, &given, settings.at, 0);
    }
    let asked_again = outcome.as_ref().is_err_and(|error| m.error_types(error) == ["TryAgain"]);
    let retries = match settings.get(m, "retry") {
        _ if asked_again => true,
        Some(condition) => holds(m, &condition, outcome, 0)?,
        None => is_error_of(m, outcome, None),
    };
    if retries {
        if let Some(callback) =
            settings.written(m, "retry_error_callback").filter(|it| !it.is_null())
        {
            let state = retry_state(m, outcome);
            let flow = m.call(&callback, Arguments::of([state]), settings.at);
            *outcome = m.settled(flow)?.map(|value| value.marked(Marks::FAILED));
        } else if outcome.is_ok() || !settings.flag(m, "reraise", false) {
            fail_with(m, outcome, "RetryError");
        }
    }
    Ok((wrapper, retries))
}

fn retry_state(m: &mut Machine<'_>, outcome: &Settled) -> Value {
    m.heap.record([("outcome", Value::promise(outcome.clone()))], true)
}

/// The name and the arguments of one node of a tree.
fn node(value: &Value, depth: usize) -> (&str, Arguments) {
    let chain = value.chain().filter(|_| depth < DEEPEST);
    let arguments = chain.and_then(|chain| chain.made()).map(|made| made.arguments.clone());
    let mut arguments = arguments.unwrap_or_default();
    arguments.positional.truncate(12);
    (chain.map_or("", |chain| chain.name()), arguments)
}

fn stop(m: &Machine<'_>, value: &Value, at: At, depth: usize) -> (Valued<Count>, Option<Duration>) {
    let (name, arguments) = node(value, depth);
    let first: Value = arguments.values().next().cloned().into();
    let unlimited = Valued::set(Count::Unbounded, m.span_of(value, at));
    let parts = arguments.positional.iter().map(|part| stop(m, part, at, depth + 1));
    let by_count = |pick: fn(Count, Count) -> Count| {
        move |a: Valued<Count>, b: Valued<Count>| {
            if pick(a.value, b.value) == a.value { a } else { b }
        }
    };
    match name {
        "stop_after_attempt" => (LIMIT.read(m, Some(&first), at), None),
        "stop_after_delay" | "stop_before_delay" if first.number().is_some() => {
            (unlimited, first.number().map(seconds))
        }
        "stop_never" => (unlimited, None),
        "stop_any" | "_any" => {
            let (counts, times): (Vec<_>, Vec<_>) = parts.unzip();
            let count = counts.into_iter().reduce(by_count(Count::min));
            (count.unwrap_or(unlimited), times.into_iter().flatten().min())
        }
        "stop_all" | "_all" => {
            let (counts, times): (Vec<_>, Vec<_>) = parts.unzip();
            let count = counts.into_iter().reduce(by_count(Count::max));
            (count.unwrap_or(unlimited), times.into_iter().flatten().max())
        }
        _ => (LIMIT.read(m, Some(&value.derive(Value::unknown())), at), None),
    }
}

fn wait(m: &mut Machine<'_>, value: &Value, depth: usize) -> Option<Backoff> {
    let (name, arguments) = node(value, depth);
    m.spend(20);
    let names: &[&str] = match name {
        "wait_fixed" => &["wait"],
        "wait_random" => &["min", "max"],
        "wait_incrementing" => &["start", "increment", "max"],
        "wait_exponential_jitter" => &["initial", "max", "exp_base", "jitter", "min"],
        _ => &["multiplier", "max", "exp_base", "min"],
    };
    let given = Settings::named(m, &arguments, names, value.origin?);
    let time = |m: &Machine<'_>, name, default| given.number(m, name, default).map(seconds);
    let exponential = |m: &Machine<'_>, first| {
        let backoff =
            given.exponential(m, [(first, 1.0), ("exp_base", 2.0), ("max", f64::INFINITY)], 1.0)?;
        Some(Backoff { floor: time(m, "min", 0.0)?, ..backoff })
    };
    Some(match name {
        "wait_none" => Backoff::NONE,
        "wait_fixed" => Backoff::fixed(time(m, "wait", 0.0)?),
        "wait_random" => {
            let (least, most) = (time(m, "min", 0.0)?, time(m, "max", 1.0)?);
            Backoff::fixed(least).with_jitter(Jitter::Added(most.saturating_sub(least)))
        }
        "wait_incrementing" => {
            let schedule = Schedule::Linear {
                first: time(m, "start", 0.0)?,
                step: time(m, "increment", 100.0)?,
            };
            Backoff::new(schedule).with_cap(given.time_limit(m, "max", 1.0))
        }
        "wait_exponential" => exponential(m, "multiplier")?,
        "wait_random_exponential" | "wait_full_jitter" => {
            exponential(m, "multiplier")?.with_jitter(Jitter::FULL)
        }
        "wait_exponential_jitter" => {
            let first = if given.get(m, "initial").is_some() { "initial" } else { "multiplier" };
            exponential(m, first)?.with_jitter(Jitter::Added(time(m, "jitter", 1.0)?))
        }
        "wait_chain" if !arguments.open => {
            let parts = arguments
                .positional
                .iter()
                .map(|part| Some(wait(m, part, depth + 1)?.delay(0).least));
            Backoff::new(Schedule::Listed(parts.collect::<Option<_>>()?))
        }
        "wait_combine" => {
            let parts = arguments.positional.iter().map(|part| wait(m, part, depth + 1));
            let parts: Vec<_> = parts.collect::<Option<_>>()?;
            let total = |retry| {
                let delays = parts.iter().map(|part| part.delay(retry));
                Some(delays.fold((0.0, 0.0), |sum, it| {
                    (sum.0 + it.least.as_secs_f64(), sum.1 + it.most.as_secs_f64())
                }))
            };
            backoff_of(&(0..16).map(total).collect::<Vec<_>>())
        }
        _ => return None,
    })
}

/// Whether a condition retries an outcome. One that can't be read does.
fn holds(
    m: &mut Machine<'_>,
    condition: &Value,
    outcome: &Settled,
    depth: usize,
) -> Result<bool, Jump> {
    let (name, arguments) = node(condition, depth);
    let first = arguments.values().next().cloned();
    let at = condition.origin.unwrap_or_default();
    let says = |m: &mut Machine<'_>, function: Value, argument: &Value| {
        let given = Settings::of([m.heap.record([("test", function)], false)], at);
        Ok::<_, Jump>(given.allows(m, "test", argument)?.unwrap_or(true))
    };
    Ok(match (name, outcome) {
        ("retry_any" | "_any" | "retry_all" | "_all", _) => {
            let parts = arguments.positional.iter().map(|part| holds(m, part, outcome, depth + 1));
            let verdicts: Vec<_> = parts.collect::<Result<_, _>>()?;
            if name.ends_with("_any") {
                verdicts.contains(&true)
            } else {
                !verdicts.contains(&false)
            }
        }
        ("retry_never", _) => false,
        ("retry_always", _) | ("retry_unless_exception_type", Ok(_)) => true,
        ("retry_if_exception_type", _) => is_error_of(m, outcome, first),
        ("retry_if_not_exception_type" | "retry_unless_exception_type", Err(error)) => {
            first.is_some_and(|class| m.is_instance(error, &class) != Some(true))
        }
        ("retry_if_exception", Err(value)) | ("retry_if_result", Ok(value)) => {
            says(m, first.into(), value)?
        }
        ("retry_if_not_result", Ok(value)) => !says(m, first.into(), value)?,
        ("retry_if_result" | "retry_if_not_result", Err(_)) => false,
        ("", _) if condition.is_function() => {
            let state = retry_state(m, outcome);
            says(m, condition.clone(), &state)?
        }
        _ => outcome.is_err(),
    })
}
