//! The builders and classes that configure a client, and the options that they come to.

use crate::case::camel_case;
use crate::ir::Operator;
use crate::library::values::managed::{Act, append, kind_of, part, part_with, recast};
use crate::machine::{Arguments, At, Flow, Machine, Value};

pub(super) const KIND: &str = "AWS settings";

/// Settings that hold others.
const HOLDERS: [&str; 6] = [
    "ClientConfiguration",
    "HttpClient",
    "HttpClientBuilder",
    "OverrideConfiguration",
    "RetryPolicy",
    "RetryStrategy",
];
const PLAIN: [&str; 4] = ["MaxAttempts", "MaxErrorRetry", "NumRetries", "RetryMode"];
/// Those that limit a whole call come first.
const TIMES: [&str; 7] = [
    "ApiCallTimeout",
    "ClientExecutionTimeout",
    "ApiCallAttemptTimeout",
    "ReadTimeout",
    "RequestTimeout",
    "SocketTimeout",
    "Timeout",
];

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Option<Value> {
    let (class, first) = (act.class, act.nth(0));
    let is_named = [
        "ClientConfiguration",
        "OverrideConfiguration",
        "RetryPolicy",
        "RetryPolicies",
        "RetryStrategy",
    ]
    .iter()
    .any(|it| class.ends_with(it));
    let is_transport = class.ends_with("HttpClient")
        && class != "HttpClient"
        && act.package.contains("awssdk.http");
    if !m.is_java()
        || !(is_transport
            || (is_named && act.package.contains("amazon") && !act.package.contains("failsafe")))
    {
        return None;
    }
    let written = |value: Value| value.written_at(act.at);
    let mode = ["Standard", "Legacy", "Adaptive"]
        .into_iter()
        .find(|it| act.name.starts_with(it) || class.starts_with(it));
    let setting = match act.name {
        "New" if kind_of(m, &first) == Some(KIND) => return Some(recast(m, &first, KIND)),
        "New" if act.count() >= 4 => Some(("MaxErrorRetry", act.nth(2))),
        "None" => Some(("NumRetries", written(0.0.into()))),
        "DoNotRetry" => Some(("MaxAttempts", written(1.0.into()))),
        name if name.ends_with("WithCustomMaxRetries") => Some(("MaxErrorRetry", first)),
        "Builder" | "ForRetryMode" if act.count() > 0 => Some(("RetryMode", first)),
        _ => mode.map(|it| ("RetryMode", written(it.to_lowercase().as_str().into()))),
    };
    Some(part_with(m, KIND, setting, act.at))
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Flow {
    let (receiver, name, mut value) = (act.receiver, act.setting(), act.nth(0));
    match name {
        "Build" | "ToBuilder" | "Copy" => return Ok(recast(m, receiver, KIND)),
        "ApplyMutation" => {
            return m
                .call(&value, Arguments::of([receiver.clone()]), act.at)
                .map(|_| receiver.clone());
        }
        _ if act.count() == 0 => {
            return Ok(m.field_of(receiver, name.trim_start_matches("Get")).into());
        }
        _ if HOLDERS.contains(&name) && value.is_function() => {
            let filled = part(m, KIND, act.at);
            m.call(&value, Arguments::of([filled.clone()]), act.at)?;
            value = filled;
        }
        _ => append(m, receiver, "%given", [value.clone()]),
    }
    m.set_member(receiver, name, value);
    Ok(receiver.clone())
}

/// The records of options that some settings come to. Later ones win.
pub(super) fn layers(m: &mut Machine<'_>, settings: &Value, depth: usize) -> Vec<Value> {
    let mut layers = Vec::new();
    let mut own = Vec::new();
    for name in HOLDERS.into_iter().filter(|_| depth < 4) {
        let Some(held) = m.field_of(settings, name) else { continue };
        layers.extend(
            name.starts_with("Retry")
                .then(|| m.heap.record([("retryStrategy", held.derive(true))], false)),
        );
        let each: Vec<_> =
            held.usable_options().iter().map(|it| held_options(m, name, it, depth)).collect();
        layers.push(Value::any_of(each));
    }
    let spelled = |name: &str| if m.is_java() { camel_case(name) } else { name.to_owned() };
    own.extend(PLAIN.iter().filter_map(|name| Some((spelled(name), m.field_of(settings, name)?))));
    own.extend(m.field_of(settings, "DefaultsMode").map(|it| ("defaults_mode".to_owned(), it)));
    own.extend(
        m.field_of(settings, "BackoffStrategy")
            .map(|it| ("backoffStrategy".to_owned(), it.derive(true))),
    );
    let seconds = |time: Value| time.derive(time.number().map(|it| it / 1000.0));
    own.extend(
        TIMES.iter().filter_map(|name| Some((spelled(name), seconds(m.field_of(settings, name)?)))),
    );
    layers.push(m.heap.record(own.iter().map(|it| (&*it.0, it.1.clone())), false));
    layers
}

/// One record for what a holder is given.
fn held_options(m: &mut Machine<'_>, holder: &str, held: &Value, depth: usize) -> Value {
    let (held, options) = (m.foreign_part(held), m.heap.record([], false));
    if kind_of(m, &held) == Some(KIND) {
        layers(m, &held, depth + 1).iter().for_each(|layer| m.copy_fields(&options, layer));
    } else if held.text().is_some() {
        m.set_member(&options, "retryMode", held.clone());
    } else if holder.starts_with("HttpClient") {
        m.set_member(&options, "socketTimeout", held.derive(Value::unknown()));
    } else {
        return held.derive(Value::unknown());
    }
    held.derive(options)
}

/// The milliseconds that a client gives a whole call.
pub(super) fn deadline(m: &mut Machine<'_>, layers: &[Value], at: At) -> Option<Value> {
    let in_layer = |layer| TIMES[..2].iter().find_map(|name| m.field_of(layer, &camel_case(name)));
    let seconds = layers.iter().rev().find_map(in_layer).filter(|it| it.number() != Some(0.0))?;
    Some(m.binary(Operator::Multiply, &seconds, &1000.0.into(), at))
}
