//! Plain HTTP calls.

pub(super) mod go;
mod interceptors;
pub(super) mod javascript;
pub(super) mod managed;
pub(super) mod python;
pub(super) mod ruby;
pub(super) mod rust;

use std::time::Duration;

use ninefold_model::{Call, Client, Given, Symptom, Valued};

use super::sent;
use super::settings::Settings;
use crate::machine::{At, Chain, EXHAUSTIVE, Flow, Jump, Machine, Marks, Value, seconds};

/// What does not vary between uses of a client library.
struct Library {
    name: &'static str,
    /// In seconds. `None` is for ever.
    default_timeout: Option<f64>,
    /// The classes of the error for a 4xx or 5xx, and of that for a timeout.
    status_error: &'static [&'static str],
    timeout_error: &'static [&'static str],
    /// The timeout's `code`, in JavaScript.
    timeout_code: &'static str,
}

struct Request {
    library: &'static Library,
    method: Value,
    url: Value,
    /// Its `headers` and `body`.
    sent: Value,
    /// What the program gives as the timeout, if anything.
    timeout: Option<Value>,
    /// Whether a 4xx or 5xx throws.
    raises: bool,
}

const METHODS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];

pub(super) fn is_client(chain: &Chain) -> bool {
    matches!(&*chain.package, "requests" | "axios" | "got" | "ky") && chain.made().is_some()
}

/// The number of a status that a library has a name for, such as `HTTPStatus.OK`.
pub(super) fn status_named(chain: &Chain, name: &str) -> Option<Value> {
    if !matches!(chain.name(), "HTTPStatus" | "codes" | "StatusCodes" | "HttpStatusCode") {
        return None;
    }
    status_called(name)
}

pub(super) fn status_called(name: &str) -> Option<Value> {
    let status = match name.replace('_', "").to_lowercase().as_str() {
        "ok" => 200,
        "created" => 201,
        "nocontent" => 204,
        "multiplechoices" => 300,
        "badrequest" => 400,
        "unauthorized" => 401,
        "forbidden" => 403,
        "notfound" => 404,
        "conflict" => 409,
        "toomanyrequests" => 429,
        "internalservererror" => 500,
        "badgateway" => 502,
        "serviceunavailable" => 503,
        "gatewaytimeout" => 504,
        _ => return None,
    };
    Some(f64::from(status).into())
}

/// When an abort signal fires.
pub(super) fn abort_time(m: &Machine<'_>, signal: &Value, at: At) -> Given<Duration> {
    let after = abort_delay(m, signal);
    let span = m.span_of(&after, at);
    match after.number() {
        Some(milliseconds) => Given::Set(seconds(milliseconds / 1000.0), span),
        None if !m.is_javascript() => {
            Given::Unknown("its time limit is known only at run time".to_owned(), span)
        }
        None => Given::Unknown(
            "its abort signal fires at a time known only at run time".to_owned(),
            span,
        ),
    }
}

fn abort_delay(m: &Machine<'_>, signal: &Value) -> Value {
    m.option(signal, "%after").into()
}

/// The headers and the body among a request's settings.
fn sent_with(m: &mut Machine<'_>, settings: &Settings, body: Option<Value>) -> Value {
    let body =
        body.or_else(|| ["json", "data", "body"].iter().find_map(|it| settings.written(m, it)));
    let layers = settings.layers().iter().rev().filter_map(|it| m.option(it, "headers"));
    let (layers, headers): (Vec<_>, _) = (layers.collect(), m.heap.record([], false));
    layers.iter().for_each(|layer| m.copy_fields(&headers, layer));
    let headers = (!layers.is_empty()).then_some(("headers", headers));
    m.heap.record(headers.into_iter().chain(body.map(|body| ("body", body))), false)
}

fn status_of(m: &Machine<'_>, symptom: Symptom) -> Option<f64> {
    match symptom {
        Symptom::Error if m.is_refused() => Some(400.0),
        Symptom::Error => Some(500.0),
        Symptom::Throttle => Some(429.0),
        Symptom::Timeout | Symptom::CalleeFailed => None,
    }
}

impl Request {
    /// Makes the call. Returns its symptom if it is the one under trial.
    fn make(&self, m: &mut Machine<'_>, at: At) -> Option<Symptom> {
        let describe = |m: &mut Machine<'_>| {
            let client = Client::Http { library: self.library.name, timeout: self.timeout(m, at) };
            Call {
                parameters: sent::parameters(m, &self.sent, at),
                service: Some("http".to_owned()),
                operation: self.method(),
                resource: sent::named_resource(&self.url),
                ..Call::new(client, m.span(at))
            }
        };
        m.request(at, &self.sent, describe).map(|fault| fault.symptom)
    }

    fn method(&self) -> Option<String> {
        self.method.text().map(str::to_uppercase)
    }

    /// Whether libraries retry the method unless told otherwise. An unknown one is taken to be.
    fn is_idempotent(&self) -> bool {
        !matches!(self.method().as_deref(), Some("POST" | "PATCH"))
    }

    /// Whether a setting's list of methods has this one, or the default list does.
    fn is_retried_method(&self, m: &Machine<'_>, listed: Option<Value>) -> bool {
        let Some(listed) = listed else { return self.is_idempotent() };
        let (Some(items), Some(method)) = (m.items(&listed), self.method()) else { return true };
        items.iter().any(|item| item.text().is_none_or(|it| it.eq_ignore_ascii_case(&method)))
    }

    fn timeout(&self, m: &Machine<'_>, at: At) -> Valued<Option<Duration>> {
        let default = self.library.default_timeout.map(seconds);
        let Some(given) = &self.timeout else { return Valued::by_default(default) };

        let (span, per_second) = (m.span_of(given, at), super::support(m).timeout_per_second);
        match given.number() {
            Some(limit) if limit > 0.0 => Valued::set(Some(seconds(limit / per_second)), span),
            None if m.truth(given) != Some(false) => {
                Valued::assumed(default, "its timeout is known only at run time", Some(span))
            }
            _ => Valued::set(None, span),
        }
    }

    /// What the program gets: a response, or an error.
    fn outcome(&self, m: &mut Machine<'_>, symptom: Option<Symptom>) -> Flow {
        let library = self.library;
        let Some(symptom) = symptom else {
            let reply = response(m, 200.0, None);
            return Ok(m.as_reply(reply));
        };
        let Some(status) = status_of(m, symptom) else {
            let code = ("code", library.timeout_code.into());
            return Err(Jump::Throw(self.error(m, library.timeout_error, "timeout", vec![code])));
        };
        let bare = response(m, status, None);
        let mut fields =
            vec![("response", bare), ("status", status.into()), ("code", status.into())];
        if !m.is_python() {
            fields.push((
                "code",
                if status < 500.0 { "ERR_BAD_REQUEST" } else { "ERR_BAD_RESPONSE" }.into(),
            ));
        }
        let error = self.error(
            m,
            library.status_error,
            &format!("Request failed with status code {status}"),
            fields,
        );
        if self.raises { Err(Jump::Throw(error)) } else { Ok(response(m, status, Some(error))) }
    }

    fn error(
        &self,
        m: &mut Machine<'_>,
        own: &[&str],
        message: &str,
        mut fields: Vec<(&str, Value)>,
    ) -> Value {
        let roots: &[&str] =
            if m.is_python() { &["Exception", "BaseException"] } else { &["Error"] };
        fields.extend([
            ("isAxiosError", (self.library.name == "axios").into()),
            ("request", m.heap.record([], true)),
        ]);
        if m.is_python() {
            fields.insert(0, ("response", Value::null()));
        }
        m.error(&[own, roots].concat(), message.into(), fields).marked(Marks::FAILED)
    }
}

/// A response, under every library's names for its status.
fn response(m: &mut Machine<'_>, status: f64, error: Option<Value>) -> Value {
    let ok = status < 400.0;
    let marks = if ok { Marks::USUAL } else { Marks::FAILED };
    let status = Value::from(status).marked(marks);
    let statuses =
        ["status", "status_code", "statusCode", "code"].map(|name| (name, status.clone()));
    let verdicts = [("ok", ok), ("is_success", ok), ("is_error", !ok)];
    let verdicts = verdicts.map(|(name, verdict)| (name, Value::from(verdict).marked(marks)));
    let raise = Value::native(move |_, _, _| {
        error.clone().map_or(Ok(Value::unknown()), |it| Err(Jump::Throw(it)))
    });
    let methods = [("raise_for_status", raise), ("getcode", status.returned_by_call())];
    let body = (!ok).then(|| ("json", error_body(m).returned_by_call()));
    m.heap.record(statuses.into_iter().chain(verdicts).chain(methods).chain(body), true)
}

/// The body of a 4xx or 5xx. It may say what went wrong, and has none of the data that was asked for.
fn error_body(m: &mut Machine<'_>) -> Value {
    let names = ["code", "detail", "error", "errors", "message", EXHAUSTIVE];
    m.heap.record(names.map(|name| (name, Value::unknown())), false).marked(Marks::FAILED)
}
