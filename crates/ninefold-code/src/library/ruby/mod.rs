//! How Ruby is run.

mod classes;
mod data;
mod kernel;
mod methods;
mod objects;

use super::{Answer, Method, Support, Use, aws, http, language, retry};
use crate::ir::ruby::GLOBALS;
use crate::library::ask;
use crate::library::context::{deadline, function_name};
use crate::library::values::ruby::structure;
use crate::machine::{Arguments, At, BUILTIN, Chain, Flow, Jump, Machine, Source, Value};

/// Gems that reach the network, and frameworks whose routes are not followed.
const UNREAD_GEMS: [&str; 27] = [
    "ActiveRecord",
    "Dalli",
    "Dynamoid",
    "Elasticsearch",
    "Excon",
    "HTTP",
    "HTTPClient",
    "HTTPX",
    "Lamby",
    "Line",
    "Mail",
    "Mongo",
    "Mysql2",
    "Octokit",
    "OpenAI",
    "OpenSearch",
    "PG",
    "Rack",
    "Redis",
    "RestClient",
    "SendGrid",
    "Sequel",
    "Sinatra",
    "Slack",
    "Stripe",
    "Twilio",
    "Typhoeus",
];

pub(super) static SUPPORT: Support = Support {
    models: &[
        objects::call,
        classes::call,
        aws::ruby::call,
        http::ruby::call,
        retry::ruby::call,
        kernel::call,
        language::call,
        note_unread,
    ],
    method: send,
    member,
    package: |_, _| Value::null(),
    start: objects::handler,
    invoke,
    error_classes: |name| vec![name, "StandardError", "Exception"],
    timeout_per_second: 1.0,
    ..Support::BARE
};

/// Every method of every value comes here: the program's own first, then its libraries'.
fn send(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    if let Some(result) = ask(m, &[methods::method, kernel::method, data::method], call)? {
        return Ok(Some(result));
    }
    aws::ruby::note_lost_client(m, call);
    Ok(None)
}

fn member(_: &mut Machine<'_>, chain: &Chain, name: &str) -> Option<Value> {
    match (&*chain.package, chain.name(), name) {
        // The error being handled.
        (BUILTIN, GLOBALS, "$!") => Some(Value::unknown()),
        (BUILTIN, GLOBALS, _) => Some(Value::null()),
        (BUILTIN, "float", "INFINITY") => Some(f64::INFINITY.into()),
        _ => None,
    }
}

fn note_unread(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let name = call.package();
    if matches!(name, "Rails" | "Zeitwerk") {
        m.not_followed(call.at, format!("the files that `{name}` loads by itself are not read"));
    } else if UNREAD_GEMS.contains(&name) {
        m.note_uncounted(call.at, name);
    }
    Ok(None)
}

fn invoke(m: &mut Machine<'_>, handler: &Value, at: At) -> Flow {
    let own_name = function_name(m);
    let remaining = deadline(m, 1000.0);
    let fields = [
        ("function_name", own_name.clone()),
        ("invoked_function_arn", own_name),
        ("aws_request_id", Value::from_source(Source::RequestId)),
        ("get_remaining_time_in_millis", remaining),
    ];
    let given = [("event", Value::from_source(Source::Event)), ("context", structure(m, fields))];
    let keywords = given.map(|(name, value)| (name.into(), value)).into();
    m.call(handler, Arguments { keywords, ..Arguments::default() }, at).map_err(|jump| match jump {
        Jump::Throw(thrown) => Jump::Throw(as_reported(m, &thrown)),
        other => other,
    })
}

/// The runtime reports an error's type as `Function<Class>`.
fn as_reported(m: &mut Machine<'_>, thrown: &Value) -> Value {
    let types = m.error_types(thrown);
    if types.is_empty() || types.iter().any(|name| name.starts_with("Runtime.")) {
        return thrown.clone();
    }
    let reported =
        types.iter().map(|name| m.error(&[&format!("Function<{name}>")], Value::unknown(), []));
    thrown.derive(Value::any_of(reported.collect::<Vec<_>>()))
}
