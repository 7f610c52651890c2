//! The runtimes and libraries of Java and C#.
//!
//! The two are modelled together: a method's name is put in Pascal case, a length of time is a
//! number of milliseconds, and a library's object is a *part*.

mod aws;
mod collections;
mod containers;
mod data;
mod errors;
mod futures;
mod handler;
mod numbers;
mod powertools;
mod text;

pub(crate) use super::values::managed::{CAUSE, GUESSED};
use super::{
    Answer, Method, Support, Use, ask, builders, call_lost, http, language, provenance, retry,
    standard,
};
use crate::case::{camel_case, pascal_case};
use crate::library::values::managed::{Act, kind_of};
use crate::machine::{Arguments, At, BUILTIN, Chain, Flow, Machine, Marks, Value};

/// The keyword under which a library is handed each of a call's type arguments.
pub(crate) const TYPE_ARGUMENT: &str = "%type";

pub(super) static SUPPORT: Support = Support {
    models: &[call],
    method,
    start: handler::start,
    invoke: handler::invoke,
    error_classes: errors::with_ancestors,
    ..Support::BARE
};

type Model = fn(&mut Machine<'_>, &Act<'_>) -> Answer;

const STATICS: [Model; 11] = [
    errors::construct,
    aws::function,
    retry::managed::function,
    http::managed::function,
    powertools::function,
    handler::function,
    futures::function,
    collections::function,
    numbers::function,
    text::function,
    data::function,
];

const METHODS: [Model; 12] = [
    aws::method,
    retry::managed::method,
    http::managed::method,
    powertools::method,
    containers::method,
    handler::method,
    futures::method,
    errors::method,
    numbers::method,
    text::method,
    collections::method,
    data::method,
];

impl Act<'_> {
    /// Does as the method of this name does in Python and JavaScript.
    fn as_shared(
        &self,
        m: &mut Machine<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Answer {
        let result = language::method(m, &Method { receiver, name, arguments, at: self.at })?;
        Ok(result.map(|it| it.marked(Marks { varying: false, ..receiver.marks.blurred() })))
    }
}

/// A call's arguments, and apart from them its type arguments.
fn split(arguments: &Arguments) -> (Arguments, Vec<Value>) {
    let mut arguments = arguments.clone();
    let types =
        arguments.keywords.extract_if(.., |it| &*it.0 == TYPE_ARGUMENT).map(|it| it.1).collect();
    (arguments, types)
}

fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if call.package() == BUILTIN {
        return language::call(m, call);
    }
    let ((arguments, types), at) = (split(call.arguments), call.at);
    let mut owner = call.callee.clone();
    let name = if arguments.constructs {
        "New".to_owned()
    } else {
        pascal_case(&owner.steps.pop().map(|it| it.name).unwrap_or_default())
    };
    let receiver = Value::from(owner.clone());
    let mut act = Act {
        receiver: &receiver,
        class: owner.name(),
        package: call.package(),
        name: &name,
        arguments: &arguments,
        types: &types,
        at,
    };
    let is_static = owner.calls().next().is_none();
    if is_static && let Some(result) = ask(m, &STATICS, &act)? {
        return Ok(Some(result));
    }
    data::note_network_client(m, &act);
    if arguments.constructs {
        aws::note_lent_client(m, &act);
        return Ok(None);
    }
    (act.class, act.package) = ("", "");
    if let Some(result) = ask(m, &METHODS, &act)? {
        return Ok(Some(result));
    }
    if !call.package().starts_with("java.") {
        m.note_outside_call(&arguments);
    }
    // What a library's method returns is data, and no further object of that library's.
    let source = if is_static { Value::null() } else { Value::unknown() };
    let failed = Marks::failed_if(arguments.marks().failed);
    Ok(Some(call_unmodelled(m, &source, &act)?.marked(failed)))
}

/// Calls a method that no model knows. What the functions that it is handed return is lost to view.
fn call_unmodelled(m: &mut Machine<'_>, receiver: &Value, act: &Act<'_>) -> Flow {
    let mut arguments = act.arguments.clone();
    for slot in arguments.positional.iter_mut().filter(|it| it.is_function()) {
        let function = slot.clone();
        *slot = Value::native(move |m, given, at| {
            m.call(&function, given, at).inspect(|it| m.note_escape(it))
        });
    }
    call_lost(m, receiver, &camel_case(act.name), arguments, act.at)
}

fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let ((arguments, types), name) = (split(call.arguments), pascal_case(call.name));
    let class = kind_of(m, call.receiver).unwrap_or_default().to_owned();
    let act = Act {
        receiver: call.receiver,
        class: &class,
        package: "",
        name: &name,
        arguments: &arguments,
        types: &types,
        at: call.at,
    };
    ask(m, &METHODS, &act)
}

/// A field of a library's class, or a C# property of something that is not the project's own.
pub(crate) fn property(m: &mut Machine<'_>, value: &Value, written: &str, at: At) -> Answer {
    const PROPERTIES: [Model; 8] = [
        aws::property,
        powertools::property,
        containers::property,
        futures::property,
        errors::method,
        numbers::property,
        collections::property,
        data::property,
    ];
    let class = kind_of(m, value).or(value.chain().map(Chain::name)).unwrap_or_default().to_owned();
    let (name, arguments) =
        (if written == "length" { "Length" } else { written }, &Arguments::default());
    let package = value.chain().map_or("", |it| &it.package);
    ask(
        m,
        &PROPERTIES,
        &Act { receiver: value, class: &class, package, name, arguments, types: &[], at },
    )
}

/// Whether a value is a library's object that is modelled.
pub(crate) fn is_thing(m: &Machine<'_>, value: &Value) -> bool {
    kind_of(m, value).is_some()
}

/// Whether a library's object is of the class or interface that a name stands for.
pub(crate) fn is_a(m: &Machine<'_>, value: &Value, class: &str) -> bool {
    let is_named = |own: &str| own == class || class.strip_prefix('I') == Some(own);
    let is_plain = builders::class_of(m, value).or(kind_of(m, value)).is_none();
    builders::class_of(m, value).or(kind_of(m, value)).is_some_and(is_named)
        || aws::is_a(m, value, class)
        || (is_plain
            && m.class_of(value).is_none()
            && (class.ends_with("Map") || class.ends_with("Dictionary")))
}

/// Whether `Class::method` names a static method of a library.
pub(crate) fn is_static(class: &str, method: &str) -> bool {
    let is_of_value = ["get", "is", "has", "to", "as", "join", "stream", "items"]
        .iter()
        .any(|it| method.starts_with(it));
    matches!(class, "Objects" | "Math" | "StringUtils" | "Thread")
        || method == "valueOf"
        || !(is_of_value || class == "String")
}

/// Whether packages only compute or log, or have every request found as a call.
pub(crate) fn is_transparent(packages: &str) -> bool {
    const KNOWN: &[&str] = &[
        "AWS.Lambda.Powertools",
        "Amazon",
        "Newtonsoft.Json",
        "System",
        "com.amazonaws.",
        "com.fasterxml.",
        "com.google.gson",
        "java.io",
        "java.lang",
        "java.math",
        "java.nio.charset",
        "java.text",
        "java.time",
        "java.util",
        "org.apache.logging",
        "org.slf4j",
        "software.amazon.awssdk.",
        "software.amazon.lambda.powertools",
    ];
    packages
        .split_whitespace()
        .all(|it| it == GUESSED || KNOWN.iter().any(|known| it.starts_with(known)))
}

pub(crate) fn may_be_client(class: &str) -> bool {
    class.ends_with("Client")
        || ["Amazon", "AWS", "IAmazon", "DynamoD", "IDynamoD"]
            .iter()
            .any(|it| class.starts_with(it))
}

/// What stands in for a value of which only the library's class is known.
pub(crate) fn stand_in(m: &mut Machine<'_>, class: &Chain, at: At) -> Option<Value> {
    aws::stand_in(m, class, at)
        .or_else(|| http::managed::stand_in(m, class, at))
        .or_else(|| containers::stand_in(m, class, at))
}

/// What a container gives for a library's class that nothing has registered.
pub(crate) fn injected(m: &mut Machine<'_>, class: &Chain, at: At) -> Value {
    let (known, name) = (stand_in(m, class, at), class.name());
    if known.is_none() && ["Client", "Gateway", "Publisher"].iter().any(|it| name.ends_with(it)) {
        m.not_followed(
            at,
            format!("it is given a library's `{name}`, whose calls and retries are not counted"),
        );
    }
    known.into()
}

/// Whether an annotation changes what a call of its method does.
pub(crate) fn wraps(annotation: &str, is_own_call: bool) -> bool {
    match annotation {
        "Idempotent" | "BatchProcessor" | "SqsBatch" => true,
        "Retry" | "Retryable" => !is_own_call,
        _ => false,
    }
}

pub(crate) fn annotated(
    m: &mut Machine<'_>,
    function: Value,
    annotation: &str,
    settings: &Arguments,
    at: At,
) -> Flow {
    match annotation {
        "Retry" | "Retryable" => {
            Ok(retry::managed::annotated(m, function, annotation, settings, at))
        }
        _ => Ok(powertools::annotated(m, function, annotation, settings, at)),
    }
}

/// Whether a method's name is one that passes something on.
fn is_sending(name: &str) -> bool {
    provenance::SENDING.iter().any(|it| it.eq_ignore_ascii_case(name))
}
