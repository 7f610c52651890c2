//! The retries of got, ky and axios-retry.

use std::time::Duration;

use ninefold_model::{Backoff, Jitter, Schedule, Symptom, Version};

use super::super::{METHODS, Request, status_of};
use crate::library::packages::predates;
use crate::library::retry::delays_of;
use crate::library::settings::{Limit, Settings};
use crate::library::{Answer, Use};
use crate::machine::{At, Flow, Jump, Machine, Value, seconds};

/// Where axios-retry's options are kept on an axios instance.
pub(super) const AXIOS_RETRY: &str = "%axios-retry";

/// got and ky both retry idempotent methods twice. Only got retries a timeout.
pub(super) fn note_own_retries(
    m: &mut Machine<'_>,
    request: &Request,
    all: &Settings,
    symptom: Symptom,
) {
    let (is_got, settings) = (request.library.name == "got", all.inside(m, "retry"));
    let first = Duration::from_millis(if is_got { 1000 } else { 300 });
    let mut backoff =
        Backoff::exponential(first, 2.0).with_cap(settings.time_limit(m, "backoffLimit", 1000.0));
    if is_got {
        backoff.jitter = Jitter::Added(Duration::from_millis(100));
    }
    let is_custom =
        ["calculateDelay", "delay"].iter().any(|name| settings.written(m, name).is_some());
    let backoff = Some(backoff).filter(|_| !is_custom);
    let wrapper = match all.written(m, "retry").and_then(|retry| retry.number()) {
        Some(_) => all.wrapper(m, request.library.name, Limit::retries("retry", 2), backoff),
        None => settings.wrapper(m, request.library.name, Limit::retries("limit", 2), backoff),
    };
    let listed = match status_of(m, symptom) {
        Some(status) => {
            (is_got || request.raises)
                && settings.lists(m, "statusCodes", &status.into()) != Some(false)
        }
        None if is_got => settings.lists(m, "errorCodes", &"ETIMEDOUT".into()) != Some(false),
        None => settings.flag(m, "retryOnTimeout", false),
    };
    let retries = listed && request.is_retried_method(m, settings.written(m, "methods"));
    m.note_wrapper(all.at, wrapper, retries);
}

pub(super) fn note_axios_retry(
    m: &mut Machine<'_>,
    call: &Use<'_>,
    all: &Settings,
    flow: &Flow,
) -> Result<(), Jump> {
    let (state, prefix) = call.chain.before(1).store();
    let Some(installed) = m.heap.field(state, &format!("{prefix}{AXIOS_RETRY}")).cloned() else {
        return Ok(());
    };
    let layers =
        all.written(m, "axios-retry").into_iter().chain(m.items(&installed).unwrap_or_default());
    let settings = Settings::of(layers, installed.origin.unwrap_or(call.at));
    let mut retries = false;
    if let Err(Jump::Throw(error)) = flow {
        let method =
            METHODS.contains(&call.name()).then(|| call.name().into()).or(all.get(m, "method"));
        let config = m.heap.record([("method", method.unwrap_or("get".into()))], true);
        m.set_member(error, "config", config);
        retries = match settings.allows(m, "retryCondition", error)? {
            Some(verdict) => verdict,
            None => is_retryable(m, error, &["post", "patch"], call.at)?,
        };
    }
    let delay = settings.get(m, "retryDelay");
    let mut wrapper = settings.wrapper(m, "axios-retry", Limit::retries("retries", 3), None);
    wrapper.backoff =
        match delay.as_ref().and_then(Value::chain).filter(|it| it.name() == "linearDelay") {
            Some(chain) => {
                let step =
                    chain.made().and_then(|made| made.arguments.nth(0).number()).unwrap_or(100.0);
                Backoff::new(Schedule::Linear {
                    first: seconds(step / 1000.0),
                    step: seconds(step / 1000.0),
                })
            }
            None => delay.map_or(Ok(Backoff::NONE), |it| {
                delays_of(m, &it, wrapper.attempts.value, 1000.0, call.at)
            })?,
        };
    // One timeout covers all the attempts, unless it is reset.
    if !settings.flag(m, "shouldResetTimeout", false) {
        wrapper.give_up_after =
            all.time_limit(m, "timeout", 1000.0).filter(|limit| !limit.is_zero());
    }
    m.note_wrapper(settings.at, wrapper, retries);
    Ok(())
}

/// axios-retry's own test: a 5xx or, from 4.2, a 429, for any method but these.
fn is_retryable(m: &mut Machine<'_>, error: &Value, except: &[&str], at: At) -> Result<bool, Jump> {
    let config = m.member(error, "config", at)?;
    let method = m.member(&config, "method", at)?.text().map(str::to_lowercase);
    let status = m.member(error, "status", at)?.number();
    let is_listed = status.is_some_and(|it| {
        it >= 500.0 || (it == 429.0 && !predates(m, "axios-retry", Version(4, 2, 0)))
    });
    Ok(is_listed && method.is_none_or(|it| !except.contains(&it.as_str())))
}

pub(super) fn axios_retry_helper(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let first = call.arguments.nth(0);
    let except: &[&str] = match call.name() {
        "exponentialDelay" => {
            let factor = call.arguments.nth(2).number().unwrap_or(100.0);
            let wait = first.number().map(|retry| retry.exp2() * factor);
            return Ok(Some(wait.map(|wait| crate::library::between(wait, wait * 1.2)).into()));
        }
        "isNetworkError" => return Ok(Some(false.into())),
        "isRetryableError" => &[],
        "isSafeRequestError" => &["post", "patch", "put", "delete"],
        "isIdempotentRequestError" | "isNetworkOrIdempotentRequestError" => &["post", "patch"],
        _ => return Ok(None),
    };
    Ok(Some(is_retryable(m, &first, except, call.at)?.into()))
}
