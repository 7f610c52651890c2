//! reqwest. Its clients and its requests are builders.

use super::{Library, METHODS, Request, status_called};
use crate::ir::{Fails, Operator};
use crate::library::executable::kept;
use crate::library::retry::rust::send_with;
use crate::library::structs::copy;
use crate::library::values::rust::{TIME_ALLOWED, ok, tail};
use crate::library::{Answer, Method, Use, builders};
use crate::machine::{At, Chain, Flow, Machine, Marks, Value};

const REQWEST: Library = Library {
    name: "reqwest",
    default_timeout: None,
    status_error: &["Status"],
    timeout_error: &["TimedOut"],
    timeout_code: "",
};
const BLOCKING: Library = Library { default_timeout: Some(30.0), ..REQWEST };

const CLIENT: &str = "reqwest.Client";
const REQUEST: &str = "reqwest.RequestBuilder";

pub(in crate::library) fn constant(chain: &Chain, name: &str) -> Option<Value> {
    match chain.name() {
        "StatusCode" => status_called(name),
        "Method" => Some(name.into()),
        _ => None,
    }
}

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if call.package() != REQWEST.name {
        return Ok(None);
    }
    let client = |m: &mut Machine<'_>| {
        let client = builders::builder(m, CLIENT, call.at);
        m.set_member(&client, "%blocks", call.chain.has("blocking").into());
        client
    };
    Ok(Some(match tail(call) {
        ("Client" | "ClientBuilder", "new" | "builder" | "default") => client(m),
        ("reqwest" | "blocking", "get") => {
            let client = client(m);
            let request = begin(m, &client, "GET".into(), call.arguments.nth(0));
            send(m, &request, call.at)?
        }
        ("HeaderMap", "new") => m.heap.record([], false),
        ("HeaderValue" | "HeaderName" | "Url", _) => call.arguments.nth(0),
        _ => return Ok(None),
    }))
}

pub(in crate::library) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, at, .. } = *call;
    let (first, second) = (call.arguments.nth(0), call.arguments.nth(1));
    let class = builders::class_of(m, receiver).map(|it| [CLIENT, REQUEST].map(|own| own == it));
    let [is_client, is_request] = class.unwrap_or_default();
    Ok(Some(match name {
        _ if is_client && METHODS.contains(&name) => begin(m, receiver, name.into(), first),
        "request" if is_client => begin(m, receiver, first, second),
        "execute" if is_client => send(m, &first, at)?,
        "send" if is_request => send(m, receiver, at)?,
        "send_with" if is_request => {
            let has_key =
                m.field_of(receiver, "Header").and_then(|it| it.object()).is_some_and(|id| {
                    m.heap
                        .get(id)
                        .fields
                        .keys()
                        .any(|name| name.eq_ignore_ascii_case("idempotency-key"))
                });
            let is_safe = has_key || describe(m, receiver, false, at).is_idempotent();
            send_with(m, &first, is_safe, at, &mut |m| exchange(m, receiver, true, at))?
        }
        "try_clone" if is_request => copy(m, receiver),
        "json" | "form" | "headers" | "default_headers" if is_client || is_request => {
            m.set_member(
                receiver,
                if name.ends_with("headers") { "Header" } else { "Body" },
                first,
            );
            receiver.clone()
        }
        _ if (is_client || is_request) && call.arguments.positional.is_empty() => receiver.clone(),
        _ if m.field_of(receiver, "raise_for_status").is_some() => return of_response(m, call),
        _ if m.field_of(receiver, "isAxiosError").is_some() => {
            let status = m.field_of(receiver, "status");
            receiver.derive(match name {
                "status" => status.unwrap_or_else(Value::null),
                "is_timeout" | "is_request" => status.is_none().into(),
                "is_status" => status.is_some().into(),
                "is_connect" | "is_decode" | "is_builder" => false.into(),
                _ => return Ok(None),
            })
        }
        _ => {
            return Ok(receiver
                .number()
                .and_then(|status| of_status(status, name))
                .map(|it| receiver.derive(it)));
        }
    }))
}

fn begin(m: &mut Machine<'_>, client: &Value, method: Value, url: Value) -> Value {
    let request = copy(m, client);
    let headers = m.field_of(client, "Header").map_or_else(Value::null, |it| copy(m, &it));
    for (name, value) in
        [("%builds", REQUEST.into()), ("%method", method), ("%url", url), ("Header", headers)]
    {
        m.set_member(&request, name, value);
    }
    request
}

fn describe(m: &mut Machine<'_>, request: &Value, raises: bool, at: At) -> Request {
    let limits = ["Timeout", "ReadTimeout"]
        .into_iter()
        .filter_map(|name| m.option(request, name))
        .chain(kept(m, TIME_ALLOWED));
    let shortest =
        limits.min_by_key(|it| it.number().map_or(u64::MAX, |limit| (limit * 1e6) as u64));
    let sent = [("headers", m.option(request, "Header")), ("body", m.option(request, "Body"))];
    Request {
        library: if m.field_of(request, "%blocks").and_then(|it| m.truth(&it)) == Some(true) {
            &BLOCKING
        } else {
            &REQWEST
        },
        method: m.field_of(request, "%method").into(),
        url: m.field_of(request, "%url").into(),
        sent: m.heap.record(sent.into_iter().filter_map(|(name, it)| Some((name, it?))), false),
        timeout: shortest.map(|it| m.binary(Operator::Multiply, &it, &1e3.into(), at)),
        raises,
    }
}

fn exchange(m: &mut Machine<'_>, request: &Value, raises: bool, at: At) -> Flow {
    let request = describe(m, request, raises, at);
    let symptom = request.make(m, at);
    request.outcome(m, symptom)
}

fn send(m: &mut Machine<'_>, request: &Value, at: At) -> Flow {
    let flow = exchange(m, request, false, at);
    m.as_results(Fails::InResult, flow, false)
}

fn of_response(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let response = call.receiver;
    let status: Value = m.field_of(response, "status").into();
    Ok(Some(match call.name {
        "status" => status,
        "error_for_status" | "error_for_status_ref" => {
            let flow = m.call(
                &m.field_of(response, "raise_for_status").into(),
                call.arguments.clone(),
                call.at,
            );
            m.as_results(Fails::InResult, flow.map(|_| response.clone()), false)?
        }
        // An error's body has none of the data that was asked for.
        "json" if status.marks.failed && !m.span(call.at).text().ends_with("Value>()") => {
            Value::promise(Err(m.error(&["Decode"], Value::unknown(), []).marked(Marks::FAILED)))
        }
        _ => ok(Value::unknown().descended(response.marks.lineage)),
    }))
}

fn of_status(status: f64, method: &str) -> Option<Value> {
    Some(match method {
        "as_u16" => status.into(),
        "is_success" => (200.0..300.0).contains(&status).into(),
        "is_client_error" => (400.0..500.0).contains(&status).into(),
        "is_server_error" => (status >= 500.0).into(),
        _ => return None,
    })
}
