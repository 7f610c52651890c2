//! fetch, axios, got, ky and Node's own client.

mod retries;

use self::retries::{AXIOS_RETRY, axios_retry_helper, note_axios_retry, note_own_retries};
use super::{Library, METHODS, Request, abort_delay, interceptors, sent_with};
use crate::library::language::events;
use crate::library::settings::Settings;
use crate::library::{Answer, Use};
use crate::machine::{Arguments, BUILTIN, Flow, Machine, Shape, Value};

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

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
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
            m.set_member(&first, AXIOS_RETRY, options.written_at(call.at));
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
                &call.chain.before(1),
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
    let (state, prefix) = call.chain.before(1).store();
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
