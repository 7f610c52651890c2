//! Flattens what configures a client into dotted names.

use std::collections::BTreeMap;

use ninefold_model::{Given, Literal};

use crate::machine::{Arguments, At, Chain, Kind, Machine, Shape, Value};

type Options = BTreeMap<String, Given<Literal>>;

/// No SDK nests a setting more deeply.
const DEEPEST: usize = 3;

/// Options that say where a client connects and as whom. Some are secrets.
const IRRELEVANT: [&str; 9] = [
    "accessKeyId",
    "apiVersion",
    "credentials",
    "endpoint",
    "logger",
    "region",
    "region_name",
    "secretAccessKey",
    "sessionToken",
];

pub(super) fn flatten(m: &mut Machine<'_>, layers: &[Value], at: At) -> Options {
    let mut options = Options::new();
    for layer in layers.iter().filter(|layer| !layer.is_null()) {
        add(m, &mut options, "", layer, at);
    }
    options
}

fn add(m: &mut Machine<'_>, options: &mut Options, name: &str, value: &Value, at: At) {
    let value = &m.foreign_part(value);
    let span = m.span_of(value, at);
    m.spend(1);
    let literal = match &value.kind {
        // In JavaScript an undefined option is an absent one.
        Kind::Null if !m.is_python() => return,
        Kind::Null => Literal::Null,
        Kind::Bool(truth) => Literal::Bool(*truth),
        Kind::Number(number) => Literal::Number(*number),
        Kind::Text(text) => Literal::Text(text.to_string()),
        _ => {
            if name.matches('.').count() >= DEEPEST || !add_inner(m, options, name, value, at) {
                let mut variables = m.function.program.environment.values();
                let unsettled =
                    variables.find(|it| it.span == span).and_then(|it| it.unsettled.clone());
                let subject = if name.is_empty() {
                    "the client's configuration".to_owned()
                } else {
                    format!("`{name}`")
                };
                let reason = unsettled.unwrap_or(format!("{subject} is known only at run time"));
                options.insert(name.to_owned(), Given::Unknown(reason, span));
            }
            return;
        }
    };
    options.insert(name.to_owned(), Given::Set(literal, span));
}

/// Adds what an object holds. Returns whether that is all of it.
fn add_inner(
    m: &mut Machine<'_>,
    options: &mut Options,
    name: &str,
    value: &Value,
    at: At,
) -> bool {
    m.spend(1);
    if m.steps_left == 0 {
        return false;
    }
    if let Some(record) = m.heap.shaped(value, Shape::Record).cloned() {
        for (field, inner) in &record.fields {
            replace(m, options, name, field, inner, at);
        }
        return !record.open;
    }
    if let Kind::OneOf(_) = value.kind {
        return add_common(m, options, name, value, at);
    }
    value.chain().is_some_and(|chain| add_helper(m, options, name, chain, at))
}

/// Adds what all the objects that a value may be agree on, and the rest as unknown.
fn add_common(
    m: &mut Machine<'_>,
    options: &mut Options,
    name: &str,
    value: &Value,
    at: At,
) -> bool {
    let mut versions = Vec::new();
    for option in value.options() {
        let mut version = Options::new();
        if !option.is_null() && !add_inner(m, &mut version, name, option, at) {
            return false;
        }
        versions.push(version);
    }
    for (name, given) in versions.iter().flatten() {
        let agrees =
            |other: &Options| other.get(name).is_some_and(|it| it.value() == given.value());
        let given = match given.span() {
            Some(span) if !versions.iter().all(agrees) => {
                Given::Unknown(format!("`{name}` is known only at run time"), span.clone())
            }
            _ => given.clone(),
        };
        options.insert(name.clone(), given);
    }
    true
}

/// Sets a field, dropping all that an earlier layer had under it.
fn replace(
    m: &mut Machine<'_>,
    options: &mut Options,
    parent: &str,
    field: &str,
    value: &Value,
    at: At,
) {
    if IRRELEVANT.contains(&field) {
        return;
    }
    let name = if parent.is_empty() { field.to_owned() } else { format!("{parent}.{field}") };
    let inside = format!("{name}.");
    options.retain(|known, _| *known != name && !known.starts_with(&inside));
    m.spend(options.len() / 8);
    add(m, options, &name, value, at);
}

/// Adds the options of one of the SDKs' helper classes, as if they were written inline.
fn add_helper(
    m: &mut Machine<'_>,
    options: &mut Options,
    name: &str,
    chain: &Chain,
    at: At,
) -> bool {
    let mut complete = chain.made().is_some();
    for (class, made) in chain.calls() {
        let (arguments, first) = (&made.arguments, made.arguments.nth(0));
        match class {
            "Config" | "AioConfig" if m.is_python() => {
                for (field, value) in &arguments.keywords {
                    replace(m, options, name, field, value, at);
                }
                complete &= !arguments.open;
            }
            "merge" | "Config" | "NodeHttpHandler" | "NodeHttp2Handler" | "FetchHttpHandler"
            | "create" => {
                complete &= first.is_null() || add_inner(m, options, name, &first, at);
            }
            "StandardRetryStrategy" | "ConfiguredRetryStrategy" | "AdaptiveRetryStrategy" => {
                let provided =
                    first.is_function().then(|| m.call(&first, Arguments::default(), at));
                let limit = provided.map_or(Some(first), |flow| m.settled(flow).ok()?.ok());
                let limit = limit.map(|it| {
                    if it.object().is_some() { m.option(&it, "maxAttempts").into() } else { it }
                });
                replace(m, options, name, "maxAttempts", &limit.into(), at);
            }
            _ => return false,
        }
    }
    complete
}
