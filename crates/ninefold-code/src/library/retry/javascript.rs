//! p-retry, async-retry, promise-retry and exponential-backoff.

use ninefold_model::{Backoff, Count, Jitter, Valued, Version, Wrapper};

use super::Verdict;
use super::{Judge, Policy};
use crate::library::packages::predates;
use crate::library::settings::{Limit, Settings};
use crate::library::{Answer, Outcome, Use};
use crate::machine::{Arguments, Jump, Machine, Marks, Settled, Value};

/// The field of an error that promise-retry's `retry` was called with.
const RETRY_ASKED: &str = "%retry";

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let judge: Judge = match (call.package(), call.name()) {
        ("p-retry", "" | "makeRetriable") => p_retry,
        ("async-retry", "") => async_retry,
        ("promise-retry", "" | "promiseRetry") => promise_retry,
        ("exponential-backoff", "backOff") => exponential_backoff,
        ("retry" | "cockatiel" | "ts-retry-promise" | "retry-axios" | "fetch-retry", _) => {
            m.not_followed(call.at, format!("the retries of `{}` are not counted", call.package()));
            return Ok(None);
        }
        _ => return Ok(None),
    };
    let (mut function, mut options) = (call.arguments.nth(0), call.arguments.nth(1));
    if options.is_function() {
        std::mem::swap(&mut function, &mut options);
    }
    let policy = Policy { judge, settings: Settings::of([options], call.at) };
    if call.name() == "makeRetriable" {
        return Ok(Some(policy.wrap(function)));
    }
    let bailed = Outcome::new(m);
    let arguments = Arguments::starting(match call.package() {
        "async-retry" => Some(bailed.rejecter()),
        "promise-retry" => Some(Value::native(|m, arguments, _| {
            let error = m.heap.record([(RETRY_ASKED, arguments.nth(0))], false);
            Err(Jump::Throw(error.marked(Marks::FAILED)))
        })),
        _ => None,
    });
    let flow = policy.run(m, &mut |m| {
        let flow = m.call(&function, arguments.clone(), call.at);
        let Some(Err(error)) = bailed.result(m) else { return flow };
        // Bailing settles the result, but only returning as well stops the retries.
        if m.settled(flow)?.is_ok() {
            m.set_member(&error, "bail", true.into());
        }
        Err(Jump::Throw(error))
    });
    m.promise_of(flow).map(Some)
}

/// The options of the `retry` package, which three of the four are built on or copy.
fn wrapper(m: &Machine<'_>, name: &str, settings: &Settings, randomizes: bool) -> Wrapper {
    let waits = settings.exponential(
        m,
        [("minTimeout", 1000.0), ("factor", 2.0), ("maxTimeout", f64::INFINITY)],
        1000.0,
    );
    let jitter = match settings.flag(m, "randomize", randomizes) {
        true => Jitter::Scaled { least: 1.0, most: 2.0 },
        false => Jitter::None,
    };
    let mut wrapper = settings.wrapper(
        m,
        name,
        Limit::retries("retries", 10),
        waits.map(|it| it.with_jitter(jitter)),
    );
    wrapper.give_up_after = settings.time_limit(m, "maxRetryTime", 1000.0);
    if let Some(forever) = settings.get(m, "forever").filter(|it| m.truth(it) == Some(true)) {
        wrapper.attempts = Valued::set(Count::Unbounded, m.span_of(&forever, settings.at));
    }
    wrapper
}

fn p_retry(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let wrapper = wrapper(m, "p-retry", settings, false);
    let Err(error) = outcome.clone() else { return Ok((wrapper, false)) };
    match m.error_types(&error).first().map(String::as_str) {
        Some("AbortError") if m.field_of(&error, "%cause").is_some() => {
            let cause = m.field_of(&error, "%cause").filter(|cause| cause.object().is_some());
            *outcome = Err(cause.unwrap_or(error).marked(Marks::FAILED));
            return Ok((wrapper, false));
        }
        Some("TypeError") => return Ok((wrapper, false)),
        _ => {}
    }
    // Up to version 6 the callbacks get the error, and from 7 a context that holds it.
    for (name, value) in
        [("error", error.clone()), ("attemptNumber", 1.0.into()), ("retriesLeft", 1.0.into())]
    {
        m.set_member(&error, name, value);
    }
    if let Some(Err(thrown)) = settings.ask(m, "onFailedAttempt", [error.clone()])? {
        *outcome = Err(thrown);
        return Ok((wrapper, false));
    }
    let refuses = settings.allows(m, "shouldRetry", &error)? == Some(false);
    Ok((wrapper, !refuses || predates(m, "p-retry", Version(6, 2, 0))))
}

fn async_retry(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let bails = |error| m.field_of(error, "bail").is_some_and(|bail| m.truth(&bail) == Some(true));
    let retries = outcome.as_ref().is_err_and(|error| !bails(error));
    Ok((wrapper(m, "async-retry", settings, true), retries))
}

fn promise_retry(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let asked = outcome.as_ref().err().and_then(|error| m.field_of(error, RETRY_ASKED));
    if let Some(error) = &asked {
        *outcome = Err(error.clone().marked(Marks::FAILED));
    }
    Ok((wrapper(m, "promise-retry", settings, false), asked.is_some()))
}

fn exponential_backoff(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let waits = settings.exponential(
        m,
        [("startingDelay", 100.0), ("timeMultiple", 2.0), ("maxDelay", f64::INFINITY)],
        1000.0,
    );
    let is_full = settings.get(m, "jitter").is_some_and(|jitter| jitter.text() != Some("none"));
    let waits =
        waits.map(|it: Backoff| it.with_jitter(if is_full { Jitter::FULL } else { Jitter::None }));
    let wrapper = settings.wrapper(
        m,
        "exponential-backoff",
        Limit::attempts("numOfAttempts", Some(10)),
        waits,
    );
    let retries = match outcome {
        Err(error) => settings.allows(m, "retry", error)?.unwrap_or(true),
        Ok(_) => false,
    };
    Ok((wrapper, retries))
}
