//! Faraday, with its `raise_error` and `retry` middleware. It turns Net::HTTP's own retry off.

use ninefold_model::Symptom;

use super::{NET_HTTP, assigned, class_named, joined, outcome, status_error};
use crate::library::http::{Library, METHODS, Request, status_of};
use crate::library::retry::sleeps;
use crate::library::settings::{Limit, Settings};
use crate::library::values::ruby::{block_of, constant_path, options_of};
use crate::library::{Answer, Use};
use crate::machine::{Arguments, Flow, Jump, Machine, Made, Marks, Value};

const FARADAY: Library = Library {
    name: "Faraday",
    timeout_error: &["Faraday::TimeoutError", "Faraday::ServerError", "Faraday::Error"],
    ..NET_HTTP
};

/// The options of the `retry` middleware.
const RETRY: &str = "%retry";
/// Set by `raise_error`: whether it comes after `retry`, which then sees what it raises.
const RAISES_INSIDE: &str = "%raises inside";

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (arguments, name) = (call.arguments, call.name());
    if !matches!(constant_path(call.chain).as_str(), "Faraday" | "Faraday::Connection") {
        return Ok(None);
    }
    let before = call.chain.steps.iter().rev().nth(1);
    let connection =
        before.filter(|step| &*step.name == "new").and_then(|step| step.call.as_deref());
    match (name, connection) {
        ("new", _) => {
            let made = Value::from(call.chain.clone());
            if let Some(block) = block_of(arguments) {
                m.call(block, Arguments::of([made.clone()]), call.at)?;
            }
            Ok(Some(made))
        }
        ("request" | "response" | "use", Some(connection)) => {
            add_middleware(m, connection, call);
            Ok(Some(Value::null()))
        }
        _ if METHODS.contains(&name) && (connection.is_some() || before.is_none()) => {
            request(m, connection, call).map(Some)
        }
        _ => Ok(None),
    }
}

fn add_middleware(m: &mut Machine<'_>, connection: &Made, call: &Use<'_>) {
    let middleware = call.arguments.nth(0);
    let class = middleware.chain().map(constant_path).unwrap_or_default();
    if middleware.text() == Some("retry") || class.contains("::Retry") {
        let given = options_of(m, call.arguments, 1);
        let options =
            if given.number().is_some() { m.heap.record([("max", given)], false) } else { given };
        m.heap.set(connection.state, RETRY, options.written_at(call.at));
    } else if middleware.text() == Some("raise_error") || class.ends_with("RaiseError") {
        let is_inside = m.heap.field(connection.state, RETRY).is_some();
        m.heap.set(connection.state, RAISES_INSIDE, is_inside.into());
    }
}

fn request(m: &mut Machine<'_>, connection: Option<&Made>, call: &Use<'_>) -> Flow {
    let (arguments, at) = (call.arguments, call.at);
    let own = call.chain.made().map(|made| made.state);
    if let Some(block) = block_of(arguments) {
        m.call(block, Arguments::of([call.chain.clone().into()]), at)?;
    }
    let given = connection.map_or(Value::null(), |made| options_of(m, &made.arguments, 0));
    let written = |m: &Machine<'_>, name: &str| m.heap.field(given.object()?, name).cloned();
    let states: Vec<_> = own.into_iter().chain(connection.map(|made| made.state)).collect();
    let layers: Vec<_> = states.iter().map(|&state| assigned(m, state, "options.")).collect();
    let options = Settings::of(layers.into_iter().chain(written(m, "request")), at);

    let headers = m.heap.record([], false);
    let mut layers: Vec<_> = states.iter().map(|&state| assigned(m, state, "headers.")).collect();
    layers.extend(own.and_then(|own| m.heap.field(own, "headers")).cloned());
    layers.extend([options_of(m, arguments, 2)].into_iter().chain(written(m, "headers")));
    layers.iter().rev().for_each(|layer| m.copy_fields(&headers, layer));
    let body = own.and_then(|own| m.heap.field(own, "body")).cloned().unwrap_or(arguments.nth(1));
    let first = connection.and_then(|made| made.arguments.positional.first());
    let base = written(m, "url").or(first.filter(|it| it.object().is_none()).cloned());
    let request = Request {
        library: &FARADAY,
        method: call.name().into(),
        url: joined(m, base, arguments.nth(0)),
        sent: m.heap.record([("headers", headers), ("body", body)], false),
        timeout: options.written(m, "read_timeout").or_else(|| options.get(m, "timeout")),
        raises: false,
    };
    let symptom = request.make(m, at);
    let stack = |m: &Machine<'_>, name| m.heap.field(connection?.state, name).cloned();
    let (retry, raises) = (stack(m, RETRY), stack(m, RAISES_INSIDE));
    let plain = outcome(m, &request, symptom);
    let raised = match symptom.and_then(|it| status_of(m, it)).filter(|_| raises.is_some()) {
        Some(status) => Err(Jump::Throw(error_for(m, status))),
        None => plain.clone(),
    };
    if let Some((retry, symptom)) = retry.zip(symptom) {
        let is_inside = raises.is_some_and(|it| m.truth(&it) == Some(true));
        let settings = Settings::of([retry.clone()], retry.origin.unwrap_or(at));
        note_retry(m, &request, &settings, symptom, if is_inside { &raised } else { &plain })?;
    }
    raised
}

fn error_for(m: &mut Machine<'_>, status: f64) -> Value {
    let classes: &[&str] = match status as u32 {
        400 => &["Faraday::BadRequestError", "Faraday::ClientError", "Faraday::Error"],
        429 => &["Faraday::TooManyRequestsError", "Faraday::ClientError", "Faraday::Error"],
        _ => &["Faraday::ServerError", "Faraday::Error"],
    };
    status_error(m, classes, &FARADAY, status).marked(Marks::FAILED)
}

/// `seen` is what the middleware gets from those after it.
fn note_retry(
    m: &mut Machine<'_>,
    request: &Request,
    settings: &Settings,
    symptom: Symptom,
    seen: &Flow,
) -> Result<(), Jump> {
    let number = |name, default| settings.number(m, name, default);
    let backoff = sleeps(|retry| {
        let interval = number("interval", 0.0)?;
        let grown = interval * number("backoff_factor", 1.0)?.powi(retry);
        let least = grown.min(number("max_interval", f64::MAX)?);
        Some((least, least + interval * number("interval_randomness", 0.0)?))
    });
    let wrapper = settings.wrapper(m, "faraday-retry", Limit::retries("max", 2), Some(backoff));
    let (is_matched, error) = match seen {
        Err(Jump::Throw(error)) => {
            let classes =
                settings.get(m, "exceptions").unwrap_or(class_named("Faraday", "TimeoutError"));
            let listed = m.one_or_many(&classes);
            let matches = |class: &Value| match class.text().and_then(|it| it.split_once("::")) {
                Some((package, name)) => m.is_instance(error, &class_named(package, name)),
                None => m.is_instance(error, class),
            };
            (listed.iter().any(|class| matches(class) != Some(false)), error.clone())
        }
        _ => {
            let status = status_of(m, symptom).into();
            (settings.lists(m, "retry_statuses", &status) == Some(true), Value::unknown())
        }
    };
    let retries = is_matched
        && (request.is_retried_method(m, settings.get(m, "methods"))
            || matches!(settings.ask(m, "retry_if", [Value::unknown(), error])?, Some(Ok(true))));
    m.note_wrapper(settings.at, wrapper, retries);
    Ok(())
}
