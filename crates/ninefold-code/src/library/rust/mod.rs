//! How Rust is run, and what stands in for the crates that are not read.

mod iterators;
mod results;
mod runtime;
mod standard;
mod variants;

pub(crate) use variants::implied_member;

use super::executable;
use super::structs;
use super::{Answer, Method, Support, Use, aws, builders, http, idempotency, language, retry};
use crate::library::ask;
use crate::machine::{Arguments, At, BUILTIN, Chain, Flow, Machine, Marks, Shape, Value};

pub(super) static SUPPORT: Support = Support {
    models: &[
        builtins,
        aws::rust::call,
        http::rust::call,
        retry::rust::call,
        idempotency::call_in_rust,
        runtime::call,
        standard::call,
        iterators::call,
        language::call,
        unmodelled,
    ],
    member: |_, chain, name| {
        standard::constant(chain, name)
            .or_else(|| http::rust::constant(chain, name))
            .or_else(|| aws::rust::constant(chain, name))
    },
    package,
    start: executable::start,
    invoke: runtime::invoke,
    ..Support::BARE
};

/// Methods that give the value itself, as far as the analysis can tell.
const CONVERSIONS: [&str; 31] = [
    "as_bytes",
    "as_deref",
    "as_mut",
    "as_ref",
    "as_slice",
    "as_str",
    "borrow",
    "borrow_mut",
    "boxed",
    "cloned",
    "copied",
    "deref",
    "get_mut",
    "in_current_span",
    "instrument",
    "into",
    "into_bytes",
    "into_inner",
    "into_owned",
    "lock",
    "lock_owned",
    "read",
    "simple",
    "to_lowercase",
    "to_owned",
    "to_vec",
    "trim",
    "try_into",
    "unwrap_or_clone",
    "with_current_context",
    "write",
];

/// Crates that talk to a network, or retry, in ways that are not modelled.
const UNCOUNTED: [&str; 20] = [
    "again",
    "backoff",
    "diesel",
    "elasticsearch",
    "hyper",
    "lettre",
    "mongodb",
    "octocrab",
    "opensearch",
    "rdkafka",
    "redis",
    "reqwest_middleware",
    "reqwest_retry",
    "retry",
    "sea_orm",
    "sqlx",
    "tokio_postgres",
    "tonic",
    "tryhard",
    "ureq",
];

fn package(m: &mut Machine<'_>, name: &str) -> Value {
    let is_plain = matches!(
        name,
        "anyhow"
            | "chrono"
            | "futures"
            | "lambda_http"
            | "lambda_runtime"
            | "std"
            | "tokio"
            | "uuid"
    ) || ["aws_", "serde", "tracing"].iter().any(|start| name.starts_with(start));
    m.survey.uses_opaque_package |= !is_plain;
    Chain::package(name).into()
}

/// Calls a closure, or a function or variant that stands for one.
pub(super) fn apply(
    m: &mut Machine<'_>,
    function: &Value,
    given: impl IntoIterator<Item = Value>,
    at: At,
) -> Flow {
    let arguments = Arguments::of(given);
    match function.chain().map(Chain::name) {
        Some(name)
            if name.starts_with(char::is_lowercase)
                && name != "jitter"
                && arguments.positional.len() == 1
                && is_method_path(function) =>
        {
            method(
                m,
                &Method { receiver: &arguments.nth(0), name, arguments: &Arguments::default(), at },
            )
        }
        Some(name) if name.starts_with(char::is_lowercase) => m.call(function, arguments, at),
        None if function.object().is_none() => m.call(function, arguments, at),
        _ => variants::construct(m, function, arguments, at),
    }
}

/// Whether a path such as `Result::ok` names a method of its argument.
fn is_method_path(function: &Value) -> bool {
    let holder = function.chain().map_or("", |it| it.name_from_end(1));
    matches!(holder, "Clone" | "Into" | "Option" | "Result" | "ToOwned" | "ToString")
}

/// The built-ins that the front end calls.
fn builtins(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    if call.package() != BUILTIN || !call.name().starts_with('%') {
        return Ok(None);
    }
    Ok(Some(match call.name() {
        "%method" => {
            let name = second.text().unwrap_or_default();
            method(m, &Method { receiver: &first, name, arguments: &call.arguments.after(2), at })?
        }
        "%await" if builders::class_of(m, &first).is_some() => {
            retry::rust::finish(m, &first, at)?.unwrap_or(first)
        }
        "%await" => first,
        "%construct" => variants::construct(m, &first, call.arguments.after(1), at)?,
        "%compose" => structs::compose(m, &first, second, at)?,
        "%implement" => structs::implement(m, call.arguments),
        "%fits" => variants::fits(m, &first, &second, at),
        "%field" => variants::part(m, &first, second.text().unwrap_or_default(), at)?,
        "%part" => iterators::part(m, &first),
        "%converted" => executable::converted(m, call.arguments.values()),
        "%panic" => m.exit()?,
        "%unread macro" => {
            m.not_followed(
                at,
                format!("the code inside `{}!` is not read", first.text().unwrap_or_default()),
            );
            Value::unknown()
        }
        name => return results::builtin(m, name, first, at),
    }))
}

/// Any method call. It comes here first, since `None` and `Err` have methods too.
fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Flow {
    let Method { receiver, name, arguments, at } = *call;
    if let Some(own) = receiver.options().iter().find_map(|it| variants::own_method(m, it, name)) {
        return m.for_each_option(receiver, at, &mut |m, option| {
            let method = variants::own_method(m, option, name).unwrap_or(own.clone());
            m.call(&method, Arguments { this: Some(option.clone()), ..arguments.clone() }, at)
        });
    }
    if name == "clone" {
        return Ok(if builders::class_of(m, receiver).is_some() {
            structs::copy(m, receiver)
        } else {
            receiver.clone()
        });
    } else if CONVERSIONS.contains(&name)
        && (arguments.positional.is_empty() || name == "instrument")
    {
        return Ok(receiver.clone());
    } else if let Some(result) = results::method(m, call)? {
        return Ok(result);
    }
    let receiver = &iterators::as_iterator(m, receiver, name).unwrap_or(receiver.clone());
    m.for_each_option(receiver, at, &mut |m, receiver| {
        method_of_one(m, &Method { receiver, ..*call })
    })
}

fn method_of_one(m: &mut Machine<'_>, call: &Method<'_>) -> Flow {
    let Method { receiver, name, arguments, at } = *call;
    let models = [
        retry::rust::method,
        aws::rust::method,
        http::rust::method,
        runtime::method,
        standard::method,
        iterators::method,
    ];
    if let Some(result) = ask(m, &models, call)? {
        return Ok(result);
    }
    // An enum or a newtype passes on what it lacks, by `enum_dispatch` or `Deref`.
    if let Some(inner) =
        m.field_of(receiver, "0").filter(|_| m.heap.shaped(receiver, Shape::Instance).is_some())
    {
        return m.nested(|m| method(m, &Method { receiver: &inner, ..*call }));
    }
    if let Some(class) = m.field_of(receiver, variants::BUILT).filter(|_| name == "build") {
        return structs::compose(m, &class, receiver.clone(), at);
    }
    if let Some(result) = builders::method(m, call)? {
        return Ok(result);
    }
    if let Some(result) = structs::call_by_name(m, receiver, name, arguments, at)? {
        return Ok(result);
    }
    let is_record = m.heap.shaped(receiver, Shape::Record).is_some_and(|it| it.open);
    if arguments.positional.is_empty() && (is_record || receiver.is_unknown()) {
        return builders::get(m, receiver, name, at);
    }
    if receiver.object().is_none() {
        lend(m, arguments);
    }
    let is_list = m.heap.shaped(receiver, Shape::List).is_some();
    let failed = is_list && name != "push" && m.failures() > 0 && m.shows_failure(receiver);
    Ok(m.call_method(receiver, name, arguments.clone(), at)?.marked(Marks::failed_if(failed)))
}

/// Notes that code which is not read may fill in the empty collections that it is handed.
fn lend(m: &mut Machine<'_>, arguments: &Arguments) {
    for id in arguments.values().filter_map(Value::object) {
        let object = m.heap.get(id);
        if object.fields.is_empty() && object.items.is_empty() && object.shape != Shape::Instance {
            m.heap.edit(id).open = true;
        }
    }
}

fn unmodelled(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let package = call.package();
    lend(m, call.arguments);
    if UNCOUNTED.contains(&package) || package.starts_with("rusoto_") {
        m.note_uncounted(call.at, call.package());
    } else if matches!(package, "log" | "serde_json" | "std" | "tracing")
        && call.function().is_none()
    {
        return Ok(Some(executable::computed(m, call.arguments.values())));
    }
    Ok(None)
}
