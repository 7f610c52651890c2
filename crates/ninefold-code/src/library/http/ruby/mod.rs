//! Net::HTTP, and open-uri and HTTParty, which keep its timeout and its retry.

mod faraday;

use ninefold_model::{Backoff, Symptom};

use super::{Library, METHODS, Request, sent_with, status_of};
use crate::library::settings::{Limit, Settings};
use crate::library::values::ruby::{block_of, constant_path, error, options_of};
use crate::library::{Answer, Method, Use};
use crate::machine::{Arguments, At, Chain, Flow, Jump, Machine, Marks, ObjectId, Value};

const NET_HTTP: Library = Library {
    name: "Net::HTTP",
    default_timeout: Some(60.0),
    status_error: &["Net::HTTPFatalError", "Net::ProtocolError"],
    timeout_error: &["Net::ReadTimeout", "Timeout::Error", "RuntimeError"],
    timeout_code: "",
};
const OPEN_URI: Library =
    Library { name: "open-uri", status_error: &["OpenURI::HTTPError"], ..NET_HTTP };
const HTTPARTY: Library = Library {
    name: "HTTParty",
    status_error: &["HTTParty::ResponseError", "HTTParty::Error"],
    ..NET_HTTP
};

/// Where a class that includes HTTParty keeps its options.
const CLASS_OPTIONS: &str = "%httparty";

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    match call.package() {
        "Net" if constant_path(call.chain) == "Net::HTTP" => net_http(m, call),
        "HTTParty" if call.chain.steps.len() == 1 => {
            httparty(m, call.name(), call.arguments, None, call.at)
        }
        "URI" | "OpenURI" if matches!(call.name(), "open" | "open_uri") => open_uri(m, call),
        "Faraday" => faraday::call(m, call),
        _ => Ok(None),
    }
}

/// What has been assigned to an object of a gem's, under a prefix such as `headers.`.
fn assigned(m: &mut Machine<'_>, state: ObjectId, prefix: &str) -> Value {
    let fields = m.heap.get(state).fields.clone();
    let own = fields.iter().filter_map(|(name, it)| Some((name.strip_prefix(prefix)?, it.clone())));
    m.heap.record(own, false)
}

fn net_http(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (arguments, name, at) = (call.arguments, call.name(), call.at);
    if name == "start" {
        let connection = Value::from(call.chain.clone());
        let block = block_of(arguments);
        return block
            .map_or(Ok(connection.clone()), |it| m.call(it, Arguments::of([connection]), at))
            .map(Some);
    }
    let mut opened = Vec::new();
    for (opening, made) in call.chain.calls().rev().skip(1) {
        if !matches!(opening, "new" | "start") {
            return Ok(None);
        }
        opened.push(assigned(m, made.state, ""));
        let options = options_of(m, &made.arguments, 2);
        opened.extend(options.object().map(|_| options.clone()));
    }
    let first = arguments.nth(0);
    let verb = name.trim_start_matches("request_").trim_end_matches('2');
    let verb = verb.split('_').next().unwrap_or(verb);
    let (method, url, body, headers) = match name {
        "request" if !opened.is_empty() => built_request(m, &first),
        "send_request" => (first, arguments.nth(1), arguments.nth(2), arguments.nth(3)),
        _ if matches!(verb, "post" | "put" | "patch") => {
            let headers = options_of(m, arguments, 2);
            (verb.into(), first, arguments.nth(1), headers)
        }
        _ if METHODS.contains(&verb) => {
            (verb.into(), first, Value::null(), options_of(m, arguments, 1))
        }
        _ => return Ok(None),
    };
    let is_plain_get = opened.is_empty() && name == "get";
    let settings = Settings::of(opened, at);
    let request = Request {
        library: &NET_HTTP,
        method,
        url,
        sent: m.heap.record([("headers", headers), ("body", body)], false),
        timeout: settings.written(m, "read_timeout"),
        raises: false,
    };
    let response = send(m, request, &settings, at)?;
    if let Some(block) = block_of(arguments) {
        m.call(block, Arguments::of([response.clone()]), at)?;
    }
    // That one gives the body, whatever the status.
    Ok(Some(if is_plain_get { response.derive(Value::unknown()) } else { response }))
}

/// The method, URL, body and headers of a `Net::HTTP::Post` or the like.
fn built_request(m: &mut Machine<'_>, request: &Value) -> (Value, Value, Value, Value) {
    let request = request.usable_options().pop();
    let built = request.as_ref().and_then(Value::chain).filter(|it| &*it.package == "Net");
    let Some((chain, made)) = built.and_then(|chain| Some((chain, chain.made()?))) else {
        return (Value::unknown(), Value::unknown(), Value::unknown(), Value::unknown());
    };
    let (given, headers) = (options_of(m, &made.arguments, 1), assigned(m, made.state, ""));
    m.copy_fields(&headers, &given);
    let body = headers.object().and_then(|id| m.heap.edit(id).fields.remove("body"));
    (
        chain.name_from_end(1).into(),
        made.arguments.nth(0),
        body.unwrap_or_else(Value::null),
        headers,
    )
}

/// Net::HTTP sends an idempotent request once more after a timeout.
fn send(m: &mut Machine<'_>, mut request: Request, settings: &Settings, at: At) -> Flow {
    let symptom = request.make(m, at);
    if let Some(symptom) = symptom.filter(|_| request.is_idempotent()) {
        let limit = Limit::retries("max_retries", 1);
        let wrapper = settings.wrapper(m, NET_HTTP.name, limit, Some(Backoff::NONE));
        m.note_wrapper(at, wrapper, symptom == Symptom::Timeout);
    }
    let status = symptom.and_then(|symptom| status_of(m, symptom));
    // HTTParty's option, whose items may also be patterns.
    request.raises |=
        settings.written(m, "raise_on").zip(status).is_some_and(|(listed, status)| {
            let is_listed = |item: Value| item.number().is_none_or(|number| number == status);
            m.items(&listed).is_none_or(|items| items.into_iter().any(is_listed))
        });
    outcome(m, &request, symptom)
}

fn outcome(m: &mut Machine<'_>, request: &Request, symptom: Option<Symptom>) -> Flow {
    let library = request.library;
    let Some(symptom) = symptom else {
        let reply = response(m, library, 200.0);
        return Ok(m.as_reply(reply));
    };
    let thrown = match status_of(m, symptom) {
        Some(status) if !request.raises => return Ok(response(m, library, status)),
        Some(status) => status_error(m, library.status_error, library, status),
        None => error(m, library.timeout_error, "Net::ReadTimeout".into(), []),
    };
    Err(Jump::Throw(thrown.marked(Marks::FAILED)))
}

fn status_error(m: &mut Machine<'_>, classes: &[&str], library: &Library, status: f64) -> Value {
    let fields = [("response", response(m, library, status)), ("response_status", status.into())];
    error(m, classes, format!("the server responded with status {status}").as_str().into(), fields)
}

/// A response, under every library's names for its status.
fn response(m: &mut Machine<'_>, library: &Library, status: f64) -> Value {
    let (classes, marks): (&[&str], _) = match status as u32 {
        200 => (&["Net::HTTPOK", "Net::HTTPSuccess"], Marks::USUAL),
        400 => (&["Net::HTTPBadRequest", "Net::HTTPClientError"], Marks::FAILED),
        429 => (&["Net::HTTPTooManyRequests", "Net::HTTPClientError"], Marks::FAILED),
        _ => (&["Net::HTTPInternalServerError", "Net::HTTPServerError"], Marks::FAILED),
    };
    let code = match library.name == NET_HTTP.name {
        true => status.to_string().as_str().into(),
        false => Value::from(status),
    };
    let is_ok = status < 400.0;
    let class = if status < 500.0 { "Net::HTTPClientException" } else { NET_HTTP.status_error[0] };
    let raise_unless_ok = Value::native(move |m, _, _| match is_ok {
        true => Ok(Value::null()),
        false => Err(Jump::Throw(
            error(m, &[class, NET_HTTP.status_error[1]], Value::unknown(), [])
                .marked(Marks::FAILED),
        )),
    });
    let fields = [
        ("code", code),
        ("status", status.into()),
        ("success?", is_ok.into()),
        ("ok?", is_ok.into()),
        ("client_error?", (!is_ok && status < 500.0).into()),
        ("server_error?", (status >= 500.0).into()),
        ("too_many_requests?", (status == 429.0).into()),
        ("value", raise_unless_ok),
    ];
    m.error(&[classes, &["Net::HTTPResponse"]].concat(), Value::unknown(), fields).marked(marks)
}

fn open_uri(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let settings = Settings::of([options_of(m, call.arguments, 1)], call.at);
    let request = Request {
        library: &OPEN_URI,
        method: "GET".into(),
        url: call.arguments.nth(0),
        sent: Value::null(),
        timeout: settings.written(m, "read_timeout"),
        raises: true,
    };
    let body = send(m, request, &Settings::of([], call.at), call.at)?.derive(Value::unknown());
    let block = block_of(call.arguments);
    block.map_or(Ok(body.clone()), |it| m.call(it, Arguments::of([body]), call.at)).map(Some)
}

/// A method of a class that includes HTTParty: a request, or a setting for all its requests.
pub(in crate::library) fn through_httparty(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    let Some(class) = receiver.object() else { return Ok(None) };
    let inherited = m.class_member(class, CLASS_OPTIONS);
    let option = match name {
        "default_timeout" => "timeout",
        "base_uri" | "headers" | "raise_on" | "read_timeout" => name,
        _ => return httparty(m, name, arguments, inherited, at),
    };
    let (options, value) = (m.heap.record([], false), options_of(m, arguments, 0));
    inherited.iter().for_each(|inherited| m.copy_fields(&options, inherited));
    m.set_member(&options, option, value);
    m.heap.set(class, CLASS_OPTIONS, options);
    Ok(Some(Value::null()))
}

fn httparty(
    m: &mut Machine<'_>,
    name: &str,
    arguments: &Arguments,
    shared: Option<Value>,
    at: At,
) -> Answer {
    if !METHODS.contains(&name) {
        return Ok(None);
    }
    let settings = Settings::of([options_of(m, arguments, 1)].into_iter().chain(shared), at);
    let request = Request {
        library: &HTTPARTY,
        method: name.into(),
        url: joined(m, settings.written(m, "base_uri"), arguments.nth(0)),
        sent: sent_with(m, &settings, None),
        timeout: settings.written(m, "read_timeout").or_else(|| settings.get(m, "timeout")),
        raises: false,
    };
    send(m, request, &settings, at).map(Some)
}

fn joined(m: &Machine<'_>, base: Option<Value>, path: Value) -> Value {
    match base.filter(|_| !path.wording().is_some_and(|it| it.starts_with("http"))) {
        Some(base) if path.is_null() => base,
        Some(base) => m.concatenate(&[base, path]),
        None => path,
    }
}

fn class_named(package: &str, name: &str) -> Value {
    Chain::package(package).member(name).into()
}
