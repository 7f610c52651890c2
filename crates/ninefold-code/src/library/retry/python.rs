//! Python's retry libraries: how each is applied, and the meaning of all but tenacity.

use std::time::Duration;

use ninefold_model::{Backoff, Jitter, Schedule};

use super::Verdict;
use super::fibonacci;
use super::{Judge, Policy, fail_with, is_error_of, tenacity};
use crate::library::settings::{Limit, Settings};
use crate::library::{Answer, Use};
use crate::machine::{Arguments, Chain, Machine, Marks, Settled, Value, seconds};

/// How a library's function or class is applied to code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// With or without arguments.
    Decorator,
    /// An object that is called with a function, or gone through by a `for` loop.
    Controller,
    /// It is given the function, and its arguments as a list.
    Direct,
}

struct Row {
    package: &'static str,
    names: &'static [&'static str],
    form: Form,
    parameters: &'static [&'static str],
    judge: Judge,
}

const RETRY_PARAMETERS: [&str; 9] =
    ["f", "fargs", "fkwargs", "exceptions", "tries", "delay", "max_delay", "backoff", "jitter"];

#[rustfmt::skip]
const LIBRARIES: [Row; 11] = [
    Row { package: "tenacity", names: &["retry"], form: Form::Decorator, parameters: &[], judge: tenacity::judge },
    Row { package: "tenacity", names: &["Retrying", "AsyncRetrying"], form: Form::Controller, parameters: &[], judge: tenacity::judge },
    Row { package: "backoff", names: &["on_exception"], form: Form::Decorator, parameters: &["wait_gen", "exception"], judge: backoff },
    Row { package: "backoff", names: &["on_predicate"], form: Form::Decorator, parameters: &["wait_gen", "predicate"], judge: backoff },
    Row { package: "stamina", names: &["retry"], form: Form::Decorator, parameters: &[], judge: stamina },
    Row { package: "stamina", names: &["retry_context"], form: Form::Controller, parameters: &["on", "attempts", "timeout"], judge: stamina },
    Row { package: "stamina", names: &["RetryingCaller", "AsyncRetryingCaller"], form: Form::Controller, parameters: &["attempts", "timeout"], judge: stamina },
    Row { package: "retry", names: &["retry"], form: Form::Decorator, parameters: RETRY_PARAMETERS.split_at(3).1, judge: retry },
    Row { package: "retry", names: &["retry_call"], form: Form::Direct, parameters: &RETRY_PARAMETERS, judge: retry },
    Row { package: "retrying", names: &["retry"], form: Form::Decorator, parameters: &[], judge: retrying },
    Row { package: "retrying", names: &["Retrying"], form: Form::Controller, parameters: &[], judge: retrying },
];

/// The library that a chain starts with, and its settings.
fn find(m: &mut Machine<'_>, chain: &Chain) -> Option<(Form, Policy)> {
    let (name, made) = chain.calls().next()?;
    let row =
        LIBRARIES.iter().find(|row| row.package == &*chain.package && row.names.contains(&name))?;
    Some((row.form, Policy { judge: row.judge, settings: Settings::made(m, made, row.parameters) }))
}

pub(super) fn policy_of(m: &mut Machine<'_>, chain: &Chain) -> Option<Policy> {
    find(m, chain).filter(|(form, _)| *form == Form::Controller).map(|(_, policy)| policy)
}

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let Some((form, mut policy)) = find(m, call.chain) else {
        // Conditions hold their predicates for later.
        return Ok((call.package() == "tenacity").then(|| call.chain.clone().into()));
    };
    let (first, arguments) = (call.arguments.nth(0), call.arguments);
    Ok(Some(match form {
        Form::Decorator if first.is_function() && call.package() != "backoff" => policy.wrap(first),
        Form::Decorator => policy.decorator(),
        Form::Direct => {
            let given = policy.settings.get(m, "fargs").and_then(|list| m.items(&list));
            policy.call(m, &first, Arguments::starting(given.unwrap_or_default()), call.at)?
        }
        Form::Controller if call.name() == "wraps" => policy.wrap(first),
        Form::Controller if !matches!(call.name(), "" | "call") => call.chain.clone().into(),
        Form::Controller => {
            // stamina's caller takes what to retry on first, unless that was bound with `on`.
            let bound = call.chain.call_named(&["on"]).map(|made| made.arguments.nth(0));
            let skipped = usize::from(call.package() == "stamina" && bound.is_none());
            let on = m.heap.record([("on", bound.unwrap_or(first))], false);
            policy.settings = policy.settings.or(Settings::of([on], call.at));
            policy.call(m, &arguments.nth(skipped), arguments.after(skipped + 1), call.at)?
        }
    }))
}

fn backoff(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let settings = &settings.with_results_of(m, &["max_tries", "max_time"])?;
    let class = settings.written(m, "exception");
    let retries = match (&class, &*outcome) {
        (Some(_), Err(error)) => {
            is_error_of(m, outcome, class.clone())
                && settings.allows(m, "giveup", error)? != Some(true)
        }
        (None, Ok(value)) => {
            settings.allows(m, "predicate", value)?.unwrap_or(m.truth(value) == Some(false))
        }
        _ => false,
    };
    if class.is_some()
        && is_error_of(m, outcome, class)
        && !settings.flag(m, "raise_on_giveup", true)
    {
        *outcome = Ok(Value::null().marked(Marks::FAILED));
    }
    let mut wrapper = settings.wrapper(
        m,
        "backoff",
        Limit::attempts("max_tries", None),
        backoff_waits(m, settings),
    );
    wrapper.give_up_after = settings.time_limit(m, "max_time", 1.0);
    Ok((wrapper, retries))
}

fn backoff_waits(m: &Machine<'_>, settings: &Settings) -> Option<Backoff> {
    let waits = match settings.get(m, "wait_gen")?.chain()?.name() {
        "expo" => settings.exponential(
            m,
            [("factor", 1.0), ("base", 2.0), ("max_value", f64::INFINITY)],
            1.0,
        )?,
        "constant" => Backoff::fixed(seconds(settings.number(m, "interval", 1.0)?)),
        "fibo" => fibonacci(1.0).with_cap(settings.time_limit(m, "max_value", 1.0)),
        _ => return None,
    };
    Some(waits.with_jitter(match settings.written(m, "jitter") {
        Some(none) if none.is_null() => Jitter::None,
        Some(given) if given.chain()?.name() == "random_jitter" => {
            Jitter::Added(Duration::from_secs(1))
        }
        _ => Jitter::FULL,
    }))
}

fn stamina(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let on = settings.get(m, "on");
    let retries = match &*outcome {
        Err(error) if on.as_ref().is_some_and(Value::is_function) => {
            settings.allows(m, "on", error)? == Some(true)
        }
        _ => is_error_of(m, outcome, on),
    };
    let waits = settings.exponential(
        m,
        [("wait_initial", 0.1), ("wait_exp_base", 2.0), ("wait_max", 5.0)],
        1.0,
    );
    let jitter =
        settings.number(m, "wait_jitter", 1.0).map(|jitter| Jitter::Added(seconds(jitter)));
    let backoff = waits.zip(jitter).map(|(waits, jitter)| waits.with_jitter(jitter));
    let mut wrapper =
        settings.wrapper(m, "stamina", Limit::attempts("attempts", Some(10)), backoff);
    wrapper.give_up_after = match settings.written(m, "timeout") {
        Some(_) => settings.time_limit(m, "timeout", 1.0),
        None => Some(Duration::from_secs(45)),
    };
    Ok((wrapper, retries))
}

fn retry(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let waits = settings.exponential(
        m,
        [("delay", 0.0), ("backoff", 1.0), ("max_delay", f64::INFINITY)],
        1.0,
    );
    // Its jitter is added to the delay for good, which no schedule describes.
    let waits = waits.filter(|_| settings.number(m, "jitter", 0.0) == Some(0.0));
    let wrapper = settings.wrapper(m, "retry", Limit::attempts("tries", None), waits);
    Ok((wrapper, is_error_of(m, outcome, settings.get(m, "exceptions"))))
}

fn retrying(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let test = settings.get(m, "retry_on_exception");
    let retries = match &*outcome {
        Err(_) if test.as_ref().is_some_and(|it| !it.is_function()) => {
            is_error_of(m, outcome, test)
        }
        Err(error) => settings.allows(m, "retry_on_exception", error)?.unwrap_or(true),
        Ok(value) => settings.allows(m, "retry_on_result", value)?.unwrap_or(false),
    };
    if retries && (outcome.is_ok() || settings.flag(m, "wrap_exception", false)) {
        fail_with(m, outcome, "RetryError");
    }
    let limit = Limit::attempts("stop_max_attempt_number", None);
    let mut wrapper = settings.wrapper(m, "retrying", limit, retrying_waits(m, settings));
    wrapper.give_up_after = settings.time_limit(m, "stop_max_delay", 1000.0);
    Ok((wrapper, retries))
}

fn retrying_waits(m: &Machine<'_>, settings: &Settings) -> Option<Backoff> {
    let has = |names: &[&str]| names.iter().any(|name| settings.get(m, name).is_some());
    let time = |name, default| settings.number(m, name, default).map(|it| seconds(it / 1000.0));
    Some(if has(&["wait_exponential_multiplier", "wait_exponential_max"]) {
        let first = time("wait_exponential_multiplier", 1.0)?.saturating_mul(2);
        Backoff::exponential(first, 2.0).with_cap(settings.time_limit(
            m,
            "wait_exponential_max",
            1000.0,
        ))
    } else if has(&["wait_random_min", "wait_random_max"]) {
        let (least, most) = (time("wait_random_min", 0.0)?, time("wait_random_max", 1000.0)?);
        Backoff::fixed(least).with_jitter(Jitter::Added(most.saturating_sub(least)))
    } else if has(&["wait_incrementing_start", "wait_incrementing_increment"]) {
        let (first, step) =
            (time("wait_incrementing_start", 0.0)?, time("wait_incrementing_increment", 100.0)?);
        Backoff::new(Schedule::Linear { first, step })
    } else {
        Backoff::fixed(time("wait_fixed", 0.0).filter(|_| !has(&["wait", "wait_func"]))?)
    })
}
