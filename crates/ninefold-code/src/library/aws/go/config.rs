//! The Go SDK's configurations and retryers, and the options that they come to.

use ninefold_model::Symptom;

use super::sdk_of;
use crate::ir::Operator;
use crate::library::structs::{copy, is_a};
use crate::library::values::go::{SECOND, succeeded};
use crate::library::{Answer, Use, builders};
use crate::machine::{Arguments, At, Flow, Machine, Value};

/// The SDK's functions that make configurations, retryers and pointers.
pub(super) fn configure(m: &mut Machine<'_>, call: &Use<'_>, package: &str) -> Answer {
    let (first, second, name, at) =
        (call.arguments.nth(0), call.arguments.nth(1), call.name(), call.at);
    Ok(Some(match (package, name) {
        ("config", "LoadDefaultConfig") | ("session", "NewSession" | "NewSessionWithOptions") => {
            let config = merged(m, &call.arguments.after(usize::from(package == "config")), at)?;
            succeeded(m, config)
        }
        ("session", "New") | ("aws", "NewConfig") => merged(m, call.arguments, at)?,
        ("session", "Must") => {
            m.items(&first).and_then(|it| it.into_iter().next()).unwrap_or(first)
        }
        ("config", _) if name.starts_with("With") => {
            m.heap.record([(&name["With".len()..], first)], false)
        }
        ("request", "WithRetryer") => {
            m.set_member(&first, "Retryer", second);
            first
        }
        ("request", "IsErrorThrottle") => {
            first.derive(m.symptom().map(|it| it == Symptom::Throttle))
        }
        ("request", "IsErrorRetryable") => {
            first.derive(m.symptom().map(|it| it != Symptom::Throttle && !m.is_refused()))
        }
        ("http", "NewBuildableClient") => builders::builder(m, "http.Client", at),
        ("retry", "NewStandard" | "NewAdaptiveMode") => retryer(m, call)?,
        ("retry", _) if name.starts_with("AddWith") => {
            let retryer = copy(m, &first);
            if name == "AddWithMaxAttempts" {
                m.set_member(&retryer, "MaxAttempts", second);
            }
            retryer
        }
        ("aws", "ToString" | "StringValue") if first.is_null() => first.derive(""),
        ("aws", _) if call.arguments.positional.len() == 1 && call.chain.steps.len() == 1 => first,
        _ => return Ok(None),
    }))
}

/// One configuration of several, and of functions that change it. Later ones win.
pub(super) fn merged(m: &mut Machine<'_>, given: &Arguments, at: At) -> Flow {
    let config = m.heap.record([], given.open);
    for source in &given.positional {
        if source.is_function() {
            m.call(source, Arguments::of([config.clone()]), at)?;
        } else if source.chain().is_none_or(|it| sdk_of(&it.package).is_none()) {
            let inner = m.field_of(source, "Config");
            m.copy_fields(&config, inner.as_ref().unwrap_or(source));
        }
    }
    let marks = builders::builder(m, "aws.Config", at);
    m.copy_fields(&config, &marks);
    Ok(config.written_at(at))
}

fn retryer(m: &mut Machine<'_>, call: &Use<'_>) -> Flow {
    let options = merged(m, call.arguments, call.at)?;
    if call.name() == "NewStandard" {
        return Ok(options);
    }
    let standard =
        m.field_of(&options, "StandardOptions").and_then(|it| m.items(&it)).unwrap_or_default();
    let options = merged(m, &Arguments::of(standard), call.at)?;
    m.set_member(&options, "RetryMode", Value::from("adaptive").written_at(call.at));
    Ok(options)
}

/// A configuration under the names that the model reads.
pub(super) fn options(m: &mut Machine<'_>, config: &Value, at: At) -> Flow {
    let Some(is_open) = config.object().map(|id| m.heap.get(id).open) else {
        return Ok(Value::unknown());
    };
    let own = ["MaxRetries", "RetryMaxAttempts", "RetryMode"];
    let mut options: Vec<_> =
        own.iter().filter_map(|&name| Some((name, m.field_of(config, name)?))).collect();
    let timeout =
        m.field_of(config, "HTTPClient").and_then(|client| m.field_of(&client, "Timeout"));
    options
        .extend(timeout.map(|it| ("Timeout", m.binary(Operator::Divide, &it, &SECOND.into(), at))));
    if let Some(mut retryer) = m.field_of(config, "Retryer") {
        if retryer.is_function() {
            retryer = m.call(&retryer, Arguments::default(), at)?;
        }
        options.push(("Retryer", retryer.derive(retryer.object().map(|_| true))));
        options.extend(m.field_of(&retryer, "RetryMode").map(|mode| ("RetryMode", mode)));
        if is_a(m, &retryer, "NopRetryer") {
            options.push(("MaxAttempts", retryer.derive(1.0)));
        } else if is_a(m, &retryer, "NoOpRetryer") || is_a(m, &retryer, "DefaultRetryer") {
            options.push(("NumMaxRetries", retryer.derive(0.0)));
        }
        for (member, option) in [
            ("NumMaxRetries", "NumMaxRetries"),
            ("MaxRetries", "NumMaxRetries"),
            ("MaxAttempts", "MaxAttempts"),
        ] {
            let limit = if retryer.object().is_some() {
                m.member(&retryer, member, at)?
            } else {
                Value::null()
            };
            let limit =
                if limit.is_function() { m.call(&limit, Arguments::default(), at)? } else { limit };
            options.extend((!limit.is_null()).then_some((option, limit)));
        }
    }
    Ok(Value { origin: config.origin, ..m.heap.record(options, is_open) })
}
