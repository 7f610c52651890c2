//! fetch, axios, got, ky and Node's own client.

use std::time::Duration;

use ninefold_model::{Backoff, Jitter, Schedule, Symptom, Version};

use super::{Library, METHODS, Request, abort_delay, interceptors, sent_with, status_of};
use crate::library::language::events;
use crate::library::packages::predates;
use crate::library::retry::delays_of;
use crate::library::settings::{Limit, Settings};
use crate::library::{Answer, Use};
use crate::machine::{Arguments, At, BUILTIN, Chain, Flow, Jump, Machine, Shape, Value, seconds};

/// Node's fetch waits 300 s for the headers.
const FETCH: Library = Library {
    name: "fetch",
    default_timeout: Some(300.0),
    status_error: &[],
    timeout_error: &["TimeoutError", "DOMException"],
    timeout_code: "UND_ERR_HEADERS_TIMEOUT",
};
const NODE_FETCH: Library = Library {
    name: "node-fetch",
    default_timeout: None,
    status_error: &[],
    timeout_error: &["AbortError"],
    timeout_code: "ETIMEDOUT",
};
const NODE: Library = Library { name: "http", timeout_error: &[], ..NODE_FETCH };
const AXIOS: Library = Library {
    name: "axios",
    default_timeout: None,
    status_error: &["AxiosError"],
    timeout_error: &["AxiosError"],
    timeout_code: "ECONNABORTED",
};
const GOT: Library = Library {
    name: "got",
    status_error: &["HTTPError", "RequestError"],
    timeout_error: &["TimeoutError", "RequestError"],
    ..NODE_FETCH
};
const KY: Library = Library { name: "ky", default_timeout: Some(10.0), ..GOT };

/// Where axios-retry's options are kept on an axios instance.
const AXIOS_RETRY: &str = "%axios-retry";

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (name, first) = (call.name(), call.arguments.nth(0));
    let on_client =
        call.chain.calls().rev().skip(1).all(|(name, _)| matches!(name, "create" | "extend"))
            && matches!(call.chain.name_from_end(1), "" | "create" | "extend" | "got" | "axios");
    let is_request =
        on_client && (METHODS.contains(&name) || matches!(name, "" | "request" | "got"));
    let library = match (call.package(), name) {
        (BUILTIN | "undici" | "cross-fetch" | "isomorphic-fetch", "fetch" | "") if on_client => {
            &FETCH
        }
        ("node-fetch", "" | "fetch") if on_client => &NODE_FETCH,
        ("http" | "https", "request" | "get") if on_client => &NODE,
        ("axios", "isAxiosError") => return m.member(&first, name, call.at).map(Some),
        ("axios", "use") if call.chain.has("interceptors") => {
            return Ok(Some(interceptors::install(m, call)));
        }
        ("axios", _) if is_request => match interceptors::resend(m, &first)? {
            None => &AXIOS,
            resent => return Ok(resent),
        },
        ("got", _) if is_request => &GOT,
        ("ky", _) if is_request => &KY,
        ("axios-retry", "") => {
            let options = m.heap.list(vec![call.arguments.nth(1)], false);
            m.set_member(&first, &AXIOS_RETRY.into(), Value { origin: Some(call.at), ..options });
            return Ok(Some(Value::unknown()));
        }
        ("axios-retry", _) => return axios_retry_helper(m, call),
        _ => return Ok(None),
    };
    if library.name == "fetch" && call.package() == BUILTIN && name.is_empty() {
        return Ok(None);
    }
    let (request, settings) = describe(m, call, library);
    let symptom = request.make(m, call.at);
    let mut flow = request.outcome(m, symptom);
    match (library.name, symptom) {
        ("http", _) => return node_request(m, call, flow).map(Some),
        ("axios", Some(_)) => {
            note_axios_retry(m, call, &settings, &flow)?;
            flow = interceptors::intercept(
                m,
                &client_of(call.chain),
                &request,
                settings.layers(),
                flow,
            );
        }
        ("got" | "ky", Some(symptom)) => note_own_retries(m, &request, &settings, symptom),
        _ => {}
    }
    m.promise_of(flow).map(Some)
}

fn describe(m: &mut Machine<'_>, call: &Use<'_>, library: &'static Library) -> (Request, Settings) {
    let (name, first) = (call.name(), call.arguments.nth(0));
    let has_body = library.name == "axios" && matches!(name, "post" | "put" | "patch");
    let takes_options_first =
        first.options().iter().any(|it| m.heap.shaped(it, Shape::Record).is_some())
            || (first.is_unknown()
                && matches!((library.name, name), ("axios", "" | "request") | ("http", "request"))
                && call.arguments.nth(1).object().is_none());
    let own = if takes_options_first {
        first.clone()
    } else {
        call.arguments.nth(1 + usize::from(has_body))
    };
    let mut layers = vec![own];
    let (state, prefix) = client_of(call.chain).store();
    let assigned = m.heap.field(state, &format!("{prefix}defaults.timeout")).cloned();
    layers.push(m.heap.record(assigned.map(|timeout| ("timeout", timeout)), false));
    layers.extend(call.chain.calls().rev().skip(1).map(|(_, made)| made.arguments.nth(0)));
    let settings = Settings::of(layers, call.at);

    let mut timeout = settings.get(m, "timeout").filter(|_| library.name != "fetch");
    if let Some(parts) = timeout.as_ref().filter(|it| it.object().is_some()) {
        timeout = ["request", "response", "socket"].iter().find_map(|part| m.option(parts, part));
    }
    let url = if takes_options_first { settings.written(m, "url").into() } else { first };
    let base = ["baseURL", "prefixUrl"].iter().find_map(|name| settings.written(m, name));
    let named = METHODS.contains(&name).then(|| name.into());
    let request = Request {
        library,
        method: named.or_else(|| settings.get(m, "method")).unwrap_or("GET".into()),
        url: base.map_or(url.clone(), |base| m.concatenate(&[base, url])),
        sent: sent_with(m, &settings, has_body.then(|| call.arguments.nth(1))),
        timeout: timeout.or_else(|| Some(abort_delay(m, &settings.get(m, "signal")?))),
        raises: !library.status_error.is_empty()
            && settings.flag(m, "throwHttpErrors", true)
            && validates(m, &settings),
    };
    (request, settings)
}

/// Whether axios's `validateStatus` rejects a 500.
fn validates(m: &mut Machine<'_>, settings: &Settings) -> bool {
    match settings.written(m, "validateStatus") {
        Some(test) if test.is_function() => {
            let verdict = m.call(&test, Arguments::of([500.0.into()]), settings.at);
            verdict.is_ok_and(|verdict| m.truth(&verdict) != Some(true))
        }
        given => given.is_none_or(|it| !it.is_scalar()),
    }
}

/// The instance that a request is made on.
fn client_of(chain: &Chain) -> Chain {
    let mut client = chain.clone();
    client.steps.pop();
    client
}

/// Hands the response to the callback, and returns a request that emits the error.
fn node_request(m: &mut Machine<'_>, call: &Use<'_>, flow: Flow) -> Flow {
    let result = m.settled(flow)?;
    if let (Ok(response), Some(callback)) = (&result, call.function()) {
        m.call(callback, Arguments::of([response.clone()]), call.at)?;
    }
    let on = Value::native(move |m, mut arguments, at| {
        if let (Some("response"), Ok(response)) = (arguments.nth(0).text(), &result) {
            m.call(&arguments.nth(1), Arguments::of([response.clone()]), at)?;
            return Ok(arguments.this.take().into());
        }
        m.call(&events(result.clone().err()), arguments, at)
    });
    Ok(m.heap.record([("on", on.clone()), ("once", on)], true))
}

/// got and ky both retry idempotent methods twice. Only got retries a timeout.
fn note_own_retries(m: &mut Machine<'_>, request: &Request, all: &Settings, symptom: Symptom) {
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

fn note_axios_retry(
    m: &mut Machine<'_>,
    call: &Use<'_>,
    all: &Settings,
    flow: &Flow,
) -> Result<(), Jump> {
    let (state, prefix) = client_of(call.chain).store();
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
        m.set_member(error, &"config".into(), config);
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

fn axios_retry_helper(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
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
