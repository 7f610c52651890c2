//! How Ruby is run.

mod classes;
mod data;
mod kernel;
mod objects;

use super::{Answer, Method, Support, Use, aws, http, language, retry};
use crate::ir::ruby::{BLOCK, GLOBALS, class_method, instance_method};
use crate::library::ask;
use crate::library::context::{deadline, function_name};
use crate::machine::{
    Arguments, At, BUILTIN, Chain, Flow, Jump, Machine, Object, Shape, Source, Value,
};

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

pub(super) fn block_of(arguments: &Arguments) -> Option<&Value> {
    arguments.keyword(BLOCK).filter(|block| !block.is_null())
}

/// The options that end a call, be they keywords or a hash. Null if there are none.
pub(super) fn options_of(m: &mut Machine<'_>, arguments: &Arguments, after: usize) -> Value {
    let keywords = arguments.keywords.iter().filter(|(name, _)| &**name != BLOCK);
    let keywords: Vec<_> = keywords.map(|(name, value)| (&**name, value.clone())).collect();
    match arguments.positional.get(after..).and_then(<[Value]>::last) {
        Some(last) if keywords.is_empty() => last.clone(),
        None if keywords.is_empty() && !arguments.open => Value::null(),
        _ => m.heap.record(keywords, arguments.open),
    }
}

/// An object of a library's, whose fields are what its methods of those names give.
pub(super) fn structure<'n>(
    m: &mut Machine<'_>,
    fields: impl IntoIterator<Item = (&'n str, Value)>,
) -> Value {
    let fields = fields.into_iter().map(|(name, value)| (name.into(), value)).collect();
    m.heap.add(Object { shape: Shape::Instance, fields, open: true, ..Object::default() }).into()
}

/// An error of a library's. `classes` are those below `StandardError`.
pub(super) fn error<'n>(
    m: &mut Machine<'_>,
    classes: &[&str],
    message: Value,
    fields: impl IntoIterator<Item = (&'n str, Value)>,
) -> Value {
    m.error(&[classes, &["StandardError", "Exception"]].concat(), message, fields)
}

/// A constant's name in full, such as `Net::HTTP::Get`, as far as the chain's first call.
pub(super) fn constant_path(chain: &Chain) -> String {
    let steps = chain.steps.iter().take_while(|step| step.call.is_none()).map(|step| &*step.name);
    let names = [&*chain.package].into_iter().chain(steps).filter(|name| !name.is_empty());
    names.collect::<Vec<_>>().join("::")
}

/// Every method of every value comes here: the program's own first, then its libraries'.
fn send(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    if let Some(result) = ask(m, &[objects::method, kernel::method, data::method], call)? {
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
