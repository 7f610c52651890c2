//! Polly's policies and pipelines, and the handlers that put them round an `HttpClient`.

use super::{
    CAP, FACTOR, FALLBACK, FIRST, GIVE_UP, JOINED, ON, RETRIES, SPREAD, STEP, UNLESS, WAITS,
    joined, on_error, on_result, under,
};
use crate::ir::Operator;
use crate::library::values::managed::{
    Act, GUESSED, append, kind_of, listed, part, part_with, recast, state,
};
use crate::library::{Answer, builders};
use crate::machine::{Arguments, At, Chain, Flow, Machine, Marks, Value};

/// What `Handle` and `Or` add to.
const CONDITIONS: &str = "Polly's conditions";
const POLICY: &str = "Polly";
const STRATEGY: &str = "Polly pipeline";
const REGISTRY: &str = "Polly's registry";
/// A pipeline, a wrap, or a policy that does not retry.
const STACK: &str = "policies";

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let at = act.at;
    Ok(Some(match (act.class, act.verb()) {
        ("Policy", name) if act.package.contains("Polly") || name.starts_with("Handle") => {
            match name {
                "Wrap" => joined(m, STACK, act.arguments.positional.clone(), at),
                _ if name.starts_with("Handle") => {
                    let conditions = part(m, CONDITIONS, at);
                    add_condition(m, &conditions, act);
                    conditions
                }
                _ => joined(m, STACK, Vec::new(), at),
            }
        }
        ("PredicateBuilder", "New") => part(m, CONDITIONS, at),
        ("PolicyRegistry", "New") => part(m, REGISTRY, at),
        ("HttpPolicyExtensions", _) => transient(m, false, at),
        ("ResiliencePipelineBuilder", "New") => joined(m, STACK, Vec::new(), at),
        ("Backoff", name) if act.package.contains("Polly") => {
            let first = act.arguments.values().next().cloned().into();
            let count = act
                .arguments
                .get(1 + usize::from(name.starts_with("Aws")), "retryCount")
                .cloned()
                .into();
            let shape = match name {
                "ConstantBackoff" => vec![],
                "LinearBackoff" => vec![(STEP, Value::clone(&first))],
                "ExponentialBackoff" => {
                    vec![(FACTOR, act.arguments.get(2, "factor").cloned().unwrap_or(2.0.into()))]
                }
                _ => vec![(FACTOR, 2.0.into()), (SPREAD, 1.0.into())],
            };
            part_with(m, POLICY, [(FIRST, first), (RETRIES, count)].into_iter().chain(shape), at)
        }
        _ => return Ok(None),
    }))
}

fn add_condition(m: &mut Machine<'_>, conditions: &Value, act: &Act<'_>) {
    let condition = match act.name.ends_with("Result") {
        true => on_result(m, act.nth(0)),
        false => on_error(m, act.types.first().cloned().unwrap_or_else(Value::null), act.nth(0)),
    };
    append(m, conditions, ON, [condition]);
}

/// A lost connection, a 5xx or a 408. The newer handlers add a 429 and a timeout.
fn transient(m: &mut Machine<'_>, is_newer: bool, at: At) -> Value {
    let class = if is_newer {
        Value::null()
    } else {
        Chain::package(GUESSED).member("HttpRequestException").into()
    };
    let is_transient = Value::native(move |m, given, _| {
        let status = m.field_of(&given.nth(0), "StatusCode").and_then(|it| it.number());
        Ok(status.map(|it| it >= 500.0 || (is_newer && it == 429.0)).into())
    });
    let conditions = [on_error(m, class, Value::null()), on_result(m, is_transient)];
    let part = part(m, CONDITIONS, at);
    append(m, &part, ON, conditions);
    part
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, first, at) = (act.receiver, act.nth(0), act.at);
    let name = act.verb();
    if let Some(result) = registry(m, act)? {
        return Ok(Some(result));
    }
    Ok(Some(match act.class {
        CONDITIONS if name.starts_with("Or") || name.starts_with("Handle") => {
            let copy = recast(m, receiver, CONDITIONS);
            match name.contains("Transient") {
                true => {
                    let more = transient(m, false, at);
                    append(m, &copy, ON, listed(m, &more, ON));
                }
                false => add_condition(m, &copy, act),
            }
            copy
        }
        CONDITIONS if name.contains("Retry") => policy(m, act),
        CONDITIONS if name == "Fallback" => {
            let fallback = recast(m, receiver, "fallback");
            m.set_member(&fallback, FALLBACK, first);
            fallback
        }
        CONDITIONS if name == "Build" => receiver.clone(),
        CONDITIONS => joined(m, STACK, Vec::new(), at),
        POLICY | STACK | "fallback" => match (name, act.function(m)) {
            (name, Some(function)) if name.starts_with("Execute") => execute(m, act, &function)?,
            ("Wrap", _) => joined(m, STACK, vec![receiver.clone(), first], at),
            ("AddRetry" | "AddFallback" | "AddPipeline", _) => {
                let added = if name == "AddPipeline" {
                    first
                } else {
                    strategy(m, &first, name == "AddRetry", at)
                };
                append(m, receiver, JOINED, [added]);
                receiver.clone()
            }
            _ => receiver.clone(),
        },
        "" if name == "Execute"
            && first.is_function()
            && m.span(at).text().split('(').next().is_some_and(names_policy) =>
        {
            under(m, &[Value::unknown().written_at(at)], &mut |m| {
                m.call(&first, Arguments::starting([]), at)
            })?
        }
        _ => return Ok(None),
    }))
}

/// Policies and pipelines that are kept by name. A process is taken to have one registry.
fn registry(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let key = act.nth(0).key().map(|name| format!("%policy {name}"));
    Ok(Some(match (act.name, key) {
        ("AddPolicyRegistry", _) => part(m, REGISTRY, act.at),
        ("Add" | "TryAdd", Some(key)) if act.class == REGISTRY => {
            m.set_member(&state(), &key, act.nth(1));
            Value::null()
        }
        ("AddResiliencePipeline", Some(key)) => {
            let pipeline = joined(m, STACK, Vec::new(), act.at);
            m.call(&act.nth(1), Arguments::starting([pipeline.clone()]), act.at)?;
            m.set_member(&state(), &key, pipeline);
            act.receiver.clone()
        }
        ("Get" | "GetPipeline", Some(key)) => return Ok(m.field_of(&state(), &key)),
        _ => return Ok(None),
    }))
}

fn names_policy(callee: &str) -> bool {
    ["policy", "pipeline", "retry"].iter().any(|it| callee.to_lowercase().contains(it))
}

/// `Retry`, `WaitAndRetry` and their `Forever` forms.
fn policy(m: &mut Machine<'_>, act: &Act<'_>) -> Value {
    let plan = recast(m, act.receiver, POLICY).written_at(act.at);
    let named = |names: &[&str]| names.iter().find_map(|it| act.arguments.keyword(it)).cloned();
    let first = named(&["retryCount", "sleepDurations"]).unwrap_or(act.nth(0));
    let provider = named(&["sleepDurationProvider"])
        .or_else(|| act.function(m))
        .filter(|_| act.name.starts_with("Wait"));
    let (retries, waits) = match m.items(&first) {
        _ if act.name.contains("Forever") => {
            (Value::from(f64::INFINITY).written_at(act.at), provider)
        }
        _ if kind_of(m, &first) == Some(POLICY) => {
            m.copy_fields(&plan, &first);
            return plan;
        }
        Some(waits) => (first.derive(waits.len() as f64), Some(first)),
        None if first.is_function() => (Value::null(), None),
        None => (first, provider.or(act.name.starts_with("Wait").then(Value::unknown))),
    };
    m.set_member(&plan, RETRIES, retries);
    m.set_member(&plan, WAITS, waits.unwrap_or_else(Value::null));
    plan
}

/// A pipeline's strategy, from its options.
fn strategy(m: &mut Machine<'_>, options: &Value, retries: bool, at: At) -> Value {
    let is_http = builders::class_of(m, options).is_some_and(|it| it.starts_with("Http"));
    let plan = if is_http {
        standard_retry(m, at)
    } else {
        part(m, if retries { STRATEGY } else { "fallback" }, at)
    };
    if options.object().is_none() {
        m.set_member(&plan, RETRIES, options.derive(Value::unknown()));
    }
    // By default a cancellation, as which `HttpClient` reports a timeout, is not handled.
    if !is_http && options.object().is_some() && m.field_of(options, "ShouldHandle").is_none() {
        let is_cancelled = Value::native(|m, given, _| {
            let class = Value::from(Chain::package(GUESSED).member("TaskCanceledException"));
            Ok((m.is_instance(&given.nth(0), &class) == Some(true)).into())
        });
        let cancelled = on_error(m, Value::null(), is_cancelled);
        append(m, &plan, UNLESS, [cancelled]);
    }
    apply(m, &plan, options);
    plan
}

fn apply(m: &mut Machine<'_>, plan: &Value, options: &Value) {
    let names = [
        ("MaxRetryAttempts", RETRIES),
        ("Delay", FIRST),
        ("MaxDelay", CAP),
        ("FallbackAction", FALLBACK),
    ];
    for (option, field) in names {
        m.field_of(options, option).into_iter().for_each(|value| m.set_member(plan, field, value));
    }
    if let Some(kind) = m.field_of(options, "BackoffType") {
        let kind = kind.chain().map_or("", Chain::name);
        m.set_member(plan, FACTOR, if kind == "Exponential" { 2.0 } else { 1.0 }.into());
        if kind == "Linear" {
            m.set_member(plan, STEP, m.field_of(plan, FIRST).unwrap_or(2_000.0.into()));
        }
    }
    if let Some(jitters) = m.field_of(options, "UseJitter") {
        let is_exponential = m.field_of(plan, FACTOR).and_then(|it| it.number()) == Some(2.0);
        m.set_member(
            plan,
            SPREAD,
            jitters.derive(
                m.truth(&jitters)
                    .map(|it| f64::from(u8::from(it)) * if is_exponential { 1.0 } else { 0.25 }),
            ),
        );
    }
    if m.field_of(options, "DelayGenerator").is_some() {
        m.set_member(plan, WAITS, Value::unknown());
    }
    let conditions = match m.field_of(options, "ShouldHandle") {
        Some(test) if test.is_function() => {
            let [if_error, if_result] =
                [true, false].map(|is_error| given_outcome(test.clone(), is_error));
            vec![on_error(m, Value::null(), if_error), on_result(m, if_result)]
        }
        Some(builder) => listed(m, &builder, ON),
        None => return,
    };
    let conditions = m.heap.list(conditions, false);
    m.set_member(plan, ON, conditions);
}

/// A test of an error or of a result, from one that takes `args.Outcome`.
fn given_outcome(test: Value, is_error: bool) -> Value {
    Value::native(move |m, given, at| {
        let [error, result] =
            if is_error { [given.nth(0), Value::null()] } else { [Value::null(), given.nth(0)] };
        let outcome = m.heap.record([("Exception", error), ("Result", result)], true);
        let arguments = m.heap.record([("Outcome", outcome)], true);
        m.call(&test, Arguments::of([arguments]), at)
    })
}

fn standard_retry(m: &mut Machine<'_>, at: At) -> Value {
    let conditions = transient(m, true, at);
    let plan = recast(m, &conditions, STRATEGY);
    m.set_member(&plan, FACTOR, 2.0.into());
    m.set_member(&plan, SPREAD, 1.0.into());
    plan
}

fn execute(m: &mut Machine<'_>, act: &Act<'_>, function: &Value) -> Flow {
    let at = act.at;
    let mut flow = under(m, std::slice::from_ref(act.receiver), &mut |m| {
        m.call(function, Arguments::starting([]), at)
    });
    if act.name.contains("Capture") || act.name.contains("Outcome") {
        let (result, error) = match m.settled(flow)? {
            Ok(result) => (result, Value::null().marked(Marks::USUAL)),
            Err(error) => {
                m.note_caught(at);
                (error.derive(Value::null()), error)
            }
        };
        let is_failure = m.binary(Operator::NotEqual, &error, &Value::null(), at);
        let fields = [
            ("Result", result),
            ("FinalException", error.clone()),
            ("Exception", error),
            ("Outcome", is_failure.derive(Value::unknown())),
        ];
        flow = Ok(m.heap.record(fields, true));
    }
    if act.name.ends_with("Async") { m.promise_of(flow) } else { flow }
}

/// The methods of what `AddHttpClient` returns, which stands for the client.
pub(in crate::library) fn for_http_client(m: &mut Machine<'_>, act: &Act<'_>) -> Flow {
    let (client, at) = (act.receiver, act.at);
    let configure = |m: &mut Machine<'_>, given: Value| match act.function(m) {
        Some(function) => m.call(&function, Arguments::starting([given]), at).map(Some),
        None => Ok(None),
    };
    let plan = match act.name {
        "AddPolicyHandler" => configure(m, Value::unknown())?.unwrap_or(act.nth(0)),
        "AddPolicyHandlerFromRegistry" => act
            .nth(0)
            .key()
            .and_then(|name| m.field_of(&state(), &format!("%policy {name}")))
            .into(),
        "AddTransientHttpErrorPolicy" => {
            let conditions = transient(m, false, at);
            configure(m, conditions)?.into()
        }
        "AddResilienceHandler" => {
            let pipeline = joined(m, STACK, Vec::new(), at);
            configure(m, pipeline.clone())?;
            pipeline
        }
        "AddStandardResilienceHandler" => {
            let [retry, attempt, whole] = [0; 3].map(|_| m.heap.record([], false));
            let options =
                [("Retry", &retry), ("AttemptTimeout", &attempt), ("TotalRequestTimeout", &whole)];
            let options = m.heap.record(options.map(|(name, it)| (name, it.clone())), true);
            configure(m, options)?;
            let plan = standard_retry(m, at);
            apply(m, &plan, &retry);
            m.set_member(&plan, GIVE_UP, m.field_of(&whole, "Timeout").unwrap_or(30_000.0.into()));
            m.set_member(
                client,
                "Timeout",
                m.field_of(&attempt, "Timeout").unwrap_or(Value::from(10_000.0).written_at(at)),
            );
            plan
        }
        "ConfigureHttpClient" => return configure(m, client.clone()).map(|_| client.clone()),
        _ => return Ok(client.clone()),
    };
    append(m, client, "%policies", [plan.or_written_at(at)]);
    Ok(client.clone())
}
