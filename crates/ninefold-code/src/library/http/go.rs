//! Go's `net/http`.

use super::{Library, Request, status_called};
use crate::ir::{Fails, Operator};
use crate::library::structs::{copy, is_a};
use crate::library::values::go::{succeeded, time_allowed};
use crate::library::{Answer, Method, Use, builders};
use crate::machine::{Arguments, At, Flow, Machine, ObjectId, Value};

const NET_HTTP: Library = Library {
    name: "net/http",
    default_timeout: None,
    status_error: &[],
    timeout_error: &["Error", "DeadlineExceeded"],
    timeout_code: "",
};

const CONTEXT: &str = "%context";

pub(in crate::library) fn constant(package: &str, name: &str) -> Option<Value> {
    let method = name.strip_prefix("Method").map(|it| it.to_uppercase().as_str().into());
    method
        .or_else(|| status_called(name.strip_prefix("Status")?))
        .filter(|_| package == NET_HTTP.name)
}

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (name, at) = (call.name(), call.at);
    // Tracing wraps a client and leaves its settings.
    if matches!(name, "Client" | "WrapClient") && is_a(m, &call.arguments.nth(0), "Client") {
        return Ok(Some(call.arguments.nth(0)));
    }
    if call.package() != NET_HTTP.name
        || !matches!(call.chain.name_from_end(1), "" | "DefaultClient")
    {
        return Ok(None);
    }
    if name.starts_with("NewRequest") {
        let has_context = name.ends_with("Context");
        let given = call.arguments.after(usize::from(has_context));
        let request = new_request(m, [given.nth(0), given.nth(1), given.nth(2)], at);
        m.set_member(
            &request,
            CONTEXT,
            if has_context { call.arguments.nth(0) } else { Value::null() },
        );
        return Ok(Some(succeeded(m, request)));
    }
    let timeout = m.heap.field(ObjectId::PACKAGE_STATE, "net/http.DefaultClient.Timeout").cloned();
    let client = m.heap.record(timeout.map(|it| ("Timeout", it)), false);
    send(m, &client, name, call.arguments, at)
}

pub(in crate::library) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (receiver, first) = (call.receiver, call.arguments.nth(0));
    match call.name {
        "Set" | "Add" if is_a(m, receiver, "Header") => {
            m.set_index(receiver, &first, call.arguments.nth(1));
            Ok(Some(Value::null()))
        }
        "WithContext" | "Clone" if is_a(m, receiver, "Request") => {
            let request = copy(m, receiver);
            m.set_member(&request, CONTEXT, first);
            Ok(Some(request))
        }
        _ if builders::class_of(m, receiver) == Some("net/http.Client") => {
            send(m, receiver, call.name, call.arguments, call.at)
        }
        "Do" if is_a(m, &first, "Request") => {
            send(m, &Value::unknown(), "Do", call.arguments, call.at)
        }
        _ => Ok(None),
    }
}

fn new_request(m: &mut Machine<'_>, [method, url, body]: [Value; 3], at: At) -> Value {
    let request = builders::builder(m, "net/http.Request", at);
    let headers = builders::builder(m, "net/http.Header", at);
    for (name, value) in [("Method", method), ("%url", url), ("Body", body), ("Header", headers)] {
        m.set_member(&request, name, value);
    }
    request
}

fn send(m: &mut Machine<'_>, client: &Value, name: &str, given: &Arguments, at: At) -> Answer {
    let request = match name {
        "Do" => given.nth(0),
        "Get" | "Head" => new_request(m, [name.into(), given.nth(0), Value::null()], at),
        "Post" | "PostForm" => new_request(
            m,
            ["POST".into(), given.nth(0), given.positional.last().cloned().into()],
            at,
        ),
        _ => return Ok(None),
    };
    let flow = exchange(m, client, &request, at);
    m.as_results(Fails::InLastOf(2), flow, false).map(Some)
}

fn exchange(m: &mut Machine<'_>, client: &Value, request: &Value, at: At) -> Flow {
    let part = |m: &Machine<'_>, name| m.option(request, name);
    let context = part(m, CONTEXT).unwrap_or_else(Value::null);
    let transport =
        m.field_of(client, "Transport").and_then(|it| m.field_of(&it, "ResponseHeaderTimeout"));
    // A context that was lost track of may have a limit.
    let unread = (context.is_unknown() || context.chain().is_some())
        .then(|| context.derive(Value::unknown()));
    let limits = [m.option(client, "Timeout"), transport, time_allowed(m, &context), unread];
    let limits = limits.into_iter().flatten().filter(|it| it.number() != Some(0.0));
    let shortest = limits.min_by_key(|it| it.number().map_or(u64::MAX, |limit| limit as u64));
    let sent = [("headers", part(m, "Header")), ("body", part(m, "Body"))];
    let request = Request {
        library: &NET_HTTP,
        method: part(m, "Method").into(),
        url: part(m, "%url").into(),
        sent: m.heap.record(sent.into_iter().filter_map(|(name, it)| Some((name, it?))), false),
        timeout: shortest.map(|it| m.binary(Operator::Divide, &it, &1e6.into(), at)),
        raises: false,
    };
    let symptom = request.make(m, at);
    let response = request.outcome(m, symptom)?;
    m.set_member(&response, "StatusCode", m.field_of(&response, "status").into());
    Ok(response)
}
