//! urllib3's `Retry`, which requests uses too.

use ninefold_model::{Count, Jitter, Symptom, Wrapper};

use super::super::{Request, status_of};
use super::URLLIB3;
use crate::library::settings::{Limit, Settings};
use crate::machine::{At, Flow, Jump, Machine, Value, backoff_of, seconds};

/// Applies urllib3's `Retry`. With none given, a pool makes 3 retries.
pub(super) fn with_retries(
    m: &mut Machine<'_>,
    request: &Request,
    given: Option<Value>,
    symptom: Symptom,
    at: At,
) -> Flow {
    let part = given.as_ref().map(|it| m.foreign_part(it));
    let made = part.as_ref().and_then(Value::chain).and_then(|chain| chain.call_named(&["Retry"]));
    let (settings, total) = match (made, &given) {
        (Some(made), _) => (
            Settings::made(m, made, &["total", "connect", "read", "redirect", "status"]),
            Limit::retries("total", 10),
        ),
        (None, Some(off)) if m.truth(off) == Some(false) => {
            return request.outcome(m, Some(symptom));
        }
        (None, _) => {
            let name = if request.library.name == "urllib3" { "retries" } else { "max_retries" };
            let settings = m.heap.record(given.clone().map(|it| (name, it)), false);
            (
                Settings::of([settings], given.and_then(|it| it.origin).unwrap_or(at)),
                Limit::retries(name, 3),
            )
        }
    };
    let status = status_of(m, symptom);
    let own_limit = if status.is_some() { "status" } else { "read" };
    let mut wrapper = retry_wrapper(m, &settings, total);
    let mut is_off = false;
    if let Some(limit) = settings.get(m, own_limit) {
        is_off = m.truth(&limit) == Some(false);
        let own = retry_wrapper(m, &settings, Limit::retries(own_limit, 0));
        wrapper =
            if !is_off && own.attempts.value < wrapper.attempts.value { own } else { wrapper };
    }
    let methods =
        ["allowed_methods", "method_whitelist"].iter().find_map(|it| settings.written(m, it));
    let listed =
        status.is_none_or(|it| settings.lists(m, "status_forcelist", &it.into()) == Some(true));
    let retries = !is_off && listed && request.is_retried_method(m, methods);
    m.note_wrapper(settings.at, wrapper, retries);
    if !retries || (status.is_some() && !settings.flag(m, "raise_on_status", true)) {
        return request.outcome(m, Some(symptom));
    }
    let classes: &[&str] = match (request.library.name, status) {
        ("urllib3", _) => URLLIB3.status_error,
        (_, Some(_)) => &["RetryError", "RequestException", "OSError"],
        (_, None) => &["ConnectionError", "RequestException", "OSError"],
    };
    Err(Jump::Throw(request.error(m, classes, "Max retries exceeded", Vec::new())))
}

fn retry_wrapper(m: &Machine<'_>, settings: &Settings, limit: Limit) -> Wrapper {
    let mut wrapper = settings.wrapper(m, "urllib3", limit, None);
    let retries = wrapper.attempts.value.min(Count::Finite(16)).finite().unwrap_or_default();
    let [factor, cap, jitter] =
        [("backoff_factor", 0.0), ("backoff_max", 120.0), ("backoff_jitter", 0.0)]
            .map(|(name, default)| settings.number(m, name, default));
    // The first retry is made at once.
    let wait = |retry: u64| {
        Some(if retry == 0 { 0.0 } else { (factor? * (retry as f64).exp2()).min(cap?) })
    };
    let waits: Vec<_> =
        (0..retries.saturating_sub(1)).map(|retry| wait(retry).map(|it| (it, it))).collect();
    wrapper.backoff = backoff_of(&waits);
    if let Some(jitter) = jitter.filter(|&jitter| jitter > 0.0) {
        wrapper.backoff.jitter = Jitter::Added(seconds(jitter));
    }
    wrapper
}
