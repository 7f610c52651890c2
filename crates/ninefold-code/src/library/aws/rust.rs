//! The AWS SDK for Rust. Its configurations and its requests are builders.

use ninefold_model::{Sdk, Symptom};

use super::Helper;
use super::failures::Failure;
use super::typed::{Form, Sending, TypedClient, TypedSdk};
use crate::case::pascal_case;
use crate::catalog;
use crate::ir::{Fails, Operator};
use crate::library::executable::kept;
use crate::library::retry::rust::{POLICY_IN_CHARGE, SDK_RETRIES};
use crate::library::structs::{copy, is_a};
use crate::library::values::rust::{TIME_ALLOWED, tail};
use crate::library::{Answer, Method, Use, builders};
use crate::machine::{At, Chain, Flow, Jump, Machine, Value};

/// Where a client's state holds its configuration, and a request its client's.
const CONFIG: &str = "%config";
const CODE: &str = "%code";
const STATUS: &str = "%status";

static SDK: TypedSdk = TypedSdk {
    sdk: Sdk::Rust,
    forms: &[Form::new("", "", None, 0), Form::new("wait_until_", "", Some(Helper::Waiter), 0)],
    error,
};

fn is_sdk(package: &str) -> bool {
    ["aws_sdk_", "aws_config", "aws_smithy_", "aws_types"]
        .iter()
        .any(|start| package.starts_with(start))
}

pub(in crate::library) fn constant(chain: &Chain, name: &str) -> Option<Value> {
    Some(match chain.name() {
        _ if !is_sdk(&chain.package) || !name.starts_with(char::is_uppercase) => return None,
        "InvocationType" => name.into(),
        "RetryMode" => name.to_lowercase().as_str().into(),
        "SyncExecutionStatus" => name.to_uppercase().as_str().into(),
        _ => return None,
    })
}

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, at) = (call.arguments.nth(0), call.at);
    if !is_sdk(call.package()) {
        return Ok(None);
    }
    let written = |value: Value| value.written_at(at);
    let with =
        |m: &mut Machine<'_>, class, fields: &[_]| builders::builder_with(m, class, fields, at);
    Ok(Some(match tail(call) {
        ("aws_config", "defaults" | "load_defaults" | "from_env" | "load_from_env") => {
            with(m, "Config", &[("BehaviorVersion", first), ("%is loaded", written(true.into()))])
        }
        ("BehaviorVersion", version) => written(version.into()),
        ("RetryConfig", "disabled") => {
            with(m, "RetryConfig", &[("MaxAttempts", written(1.0.into()))])
        }
        ("RetryConfig", mode @ ("standard" | "adaptive")) => {
            with(m, "RetryConfig", &[("RetryMode", written(mode.into()))])
        }
        ("Client", "new" | "from_conf") => {
            let config = copy(m, &first);
            call.chain
                .made()
                .into_iter()
                .for_each(|made| m.heap.set(made.state, CONFIG, config.clone()));
            call.chain.clone().into()
        }
        ("Config" | "Builder", "new" | "from") if !first.is_null() => copy(m, &first),
        ("Builder", "new" | "default") | ("Config" | "SdkConfig", "builder") => {
            with(m, "Config", &[])
        }
        (class, "builder")
        | (class @ ("RetryConfig" | "TimeoutConfig" | "RetryConfigBuilder"), _) => {
            with(m, class, &[])
        }
        (_, "new" | "from" | "from_static") if call.arguments.positional.len() == 1 => first,
        _ => return Ok(None),
    }))
}

pub(in crate::library) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, at, .. } = *call;
    if let Some(client) = receiver.chain().filter(|it| matches!(it.name(), "new" | "from_conf")) {
        let service = client.package.strip_prefix("aws_sdk_").and_then(catalog::service_of_module);
        if service.and_then(|service| SDK.operation(service, name)).is_none() {
            return Ok(None);
        }
        let request = builders::builder(m, "Request", at);
        m.set_member(&request, "%client", receiver.clone());
        m.set_member(&request, "%method", name.into());
        return Ok(Some(request));
    }
    if m.field_of(receiver, CODE).is_some() {
        return Ok(of_error(m, receiver, name));
    }
    let is_request = m.field_of(receiver, "%client").is_some();
    Ok(Some(match name {
        "load" | "into_builder" | "to_builder" if is_a(m, receiver, "Config") => copy(m, receiver),
        "no_credentials" | "test_credentials" | "behavior_version_latest"
            if is_a(m, receiver, "Config") =>
        {
            receiver.clone()
        }
        "interceptor" | "push_interceptor" => {
            if call.arguments.nth(0).chain().is_some_and(|it| it.has("OneOwner")) {
                m.set_member(receiver, "%has one owner", Value::from(true).written_at(at));
            }
            receiver.clone()
        }
        _ if name.starts_with("disable_") && builders::class_of(m, receiver).is_some() => {
            receiver.clone()
        }
        "send" if call.arguments.positional.is_empty() && receiver.object().is_none() => {
            m.not_followed(at, "the client and operation of a `.send()` could not be found");
            Value::unknown()
        }
        "customize" | "items" if is_request => receiver.clone(),
        "into_paginator" | "config_override" if is_request => {
            m.set_member(
                receiver,
                &format!("%{name}"),
                call.arguments.positional.first().cloned().unwrap_or(true.into()),
            );
            receiver.clone()
        }
        "presigned" if is_request => Value::unknown(),
        "send" | "wait" if is_request => {
            let flow = send(m, receiver, at);
            let result = m.as_results(Fails::InResult, flow, false)?;
            if m.field_of(receiver, "%into_paginator").is_some() {
                m.heap.list(vec![result], true)
            } else {
                result
            }
        }
        _ => return Ok(None),
    }))
}

fn send(m: &mut Machine<'_>, request: &Value, at: At) -> Flow {
    let (client, method) =
        (m.field_of(request, "%client").into(), m.field_of(request, "%method").into());
    let (client, method): (&Value, &Value) = (&client, &method);
    let found = client.chain().and_then(|client| {
        let service = catalog::service_of_module(client.package.strip_prefix("aws_sdk_")?)?;
        Some((service, SDK.operation(service, method.text()?)?, client.made()?))
    });
    let Some((service, (operation, form), made)) = found else { return Ok(Value::unknown()) };
    let configs: Vec<_> = m
        .field_of(request, "%config_override")
        .into_iter()
        .chain(m.heap.field(made.state, CONFIG).cloned())
        .collect();
    let setting = |m: &Machine<'_>, name: &str| {
        configs.iter().find_map(|it| it.object().and(m.option(it, name)))
    };
    let inner = |m: &Machine<'_>, group: &str, name: &str| m.option(&setting(m, group)?, name);
    let one_owner = setting(m, "%has one owner");
    let stands_aside = one_owner.clone().filter(|_| kept(m, POLICY_IN_CHARGE).is_some());
    let attempts = stands_aside.map(|it| it.derive(1.0)).or(inner(m, "RetryConfig", "MaxAttempts"));
    let is_read = configs.iter().all(|it| it.object().is_some());
    let is_by_hand = (is_read && setting(m, "%is loaded").is_none())
        .then(|| Value::from(false).written_at(made.at));
    let options = [
        ("with_max_attempts", attempts.clone()),
        ("retry_config", setting(m, "RetryConfig").map(|it| it.derive(it.object().map(|_| true)))),
        ("retry_mode", inner(m, "RetryConfig", "RetryMode").or(inner(m, "RetryConfig", "Mode"))),
        ("read_timeout", inner(m, "TimeoutConfig", "ReadTimeout")),
        ("operation_attempt_timeout", inner(m, "TimeoutConfig", "OperationAttemptTimeout")),
        ("behavior_version", setting(m, "BehaviorVersion")),
        ("aws_config", is_by_hand),
    ];
    let options = m
        .heap
        .record(options.into_iter().filter_map(|(name, value)| Some((name, value?))), !is_read);
    let limits =
        inner(m, "TimeoutConfig", "OperationTimeout").into_iter().chain(kept(m, TIME_ALLOWED));
    let limit = limits.min_by_key(|it| it.number().map_or(u64::MAX, |limit| (limit * 1e6) as u64));
    let sending = Sending {
        operation,
        input: request.clone(),
        helper: form.helper.or(m.field_of(request, "%into_paginator").map(|_| Helper::Other)),
        deadline: limit.map(|it| m.binary(Operator::Multiply, &it, &1e3.into(), at)),
    };
    let (package, options, built) = ("aws-config".to_owned(), vec![options], vec![made.clone()]);
    let flow = TypedClient { sdk: &SDK, service, package, options, built }.send(m, sending, at);
    if let Err(Jump::Throw(error)) = &flow {
        let retries = one_owner.map(|_| attempts.and_then(|it| it.number()) != Some(1.0));
        m.set_member(error, SDK_RETRIES, retries.into());
    }
    flow
}

/// An `SdkError`, which also stands for the service's error inside it.
fn error(m: &mut Machine<'_>, failure: &Failure<'_>) -> Value {
    let code = failure.fault.code;
    match failure.fault.symptom {
        Symptom::Timeout => {
            m.error(&["TimeoutError"], "request has timed out".into(), [(CODE, "".into())])
        }
        _ => {
            // It prints as "service error", and only its debugging form has the code.
            let fields = [(CODE, code.into()), (STATUS, failure.status.clone())];
            m.error(&[code, "ServiceError"], Value::unknown(), fields)
        }
    }
}

fn of_error(m: &Machine<'_>, error: &Value, method: &str) -> Option<Value> {
    let code = m.field_of(error, CODE)?;
    let if_answered = |value: Value| if code.text() == Some("") { Value::null() } else { value };
    Some(error.derive(match method {
        "into_service_error" | "err" | "into_err" | "meta" | "raw" | "downcast_ref" | "source" => {
            error.clone()
        }
        "as_service_error" | "raw_response" => if_answered(error.clone()),
        "code" => if_answered(code.clone()),
        "status" => m.field_of(error, STATUS).into(),
        _ => (Some(pascal_case(method.strip_prefix("is_")?).as_str()) == code.text()).into(),
    }))
}
