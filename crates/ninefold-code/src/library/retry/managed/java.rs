//! The builders and annotations of Java's retry libraries.

use super::{
    ATTEMPTS, CAP, FACTOR, FALLBACK, FIRST, GIVE_UP, JOINED, MARGIN, ON, RETRIES, SPREAD,
    STRETCHES, UNLESS, WAITS, add_conditions, joined, on_result, set_in_order, under,
};
use crate::ir::types::Method;
use crate::library::Answer;
use crate::library::values::managed::{
    Act, append, kind_of, milliseconds, part, part_with, recast,
};
use crate::machine::{Arguments, At, Flow, Machine, Value};

const RESILIENCE4J: &str = "resilience4j";
const FAILSAFE: &str = "Failsafe";
const SPRING: &str = "Spring Retry";
/// resilience4j's `Decorators`, and Failsafe's executor.
const STACK: &str = "policies";
/// Spring's longest wait, where waits grow and nothing else limits them.
const SPRING_CAP: f64 = 30_000.0;

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (given, at) = (&act.arguments.positional, act.at);
    let from = |package: &str| act.package.contains(package);
    Ok(Some(match (act.class, act.name) {
        ("Retry", name) if from(RESILIENCE4J) && name.starts_with("Decorate") => {
            decorated(act.nth(0), act.function(m).into())
        }
        ("Retry" | "RetryConfig" | "RetryRegistry", _) if from(RESILIENCE4J) => {
            configured(m, act, None)
        }
        ("IntervalFunction", name) => {
            let (is_exponential, is_random) =
                (name.contains("Exponential"), name.contains("Random"));
            let defaults =
                [(FACTOR, is_exponential.then_some(1.5)), (SPREAD, is_random.then_some(0.5))];
            let plan = part_with(
                m,
                "waits",
                defaults.into_iter().filter_map(|(name, it)| Some((name, it?.into()))),
                at,
            );
            let is_share = |it: &Value| it.number().is_some_and(|it| it <= 1.0);
            let names: &[&str] =
                match (is_exponential, is_random && given.get(2).is_some_and(is_share)) {
                    (true, true) => &[FIRST, FACTOR, SPREAD, CAP],
                    (true, false) => &[FIRST, FACTOR, CAP],
                    (false, _) => &[FIRST, SPREAD],
                };
            set_in_order(m, &plan, names, given);
            plan
        }
        ("Decorators", _) if from(RESILIENCE4J) => {
            let stack = joined(m, STACK, Vec::new(), at);
            m.set_member(&stack, "%function", act.nth(0));
            stack
        }
        ("RetryPolicy", _) if from("failsafe") => part(m, FAILSAFE, at),
        ("Fallback", _) if from("failsafe") => {
            part_with(m, "fallback", [(FALLBACK, act.nth(0))], at)
        }
        ("Timeout" | "CircuitBreaker" | "RateLimiter" | "Bulkhead", _) if from("failsafe") => {
            part(m, "other policy", at)
        }
        ("Failsafe", "With") => {
            let plans = m.items(&act.nth(0)).unwrap_or_else(|| given.clone());
            joined(m, STACK, plans, at)
        }
        ("RetryTemplate", _) => part(m, SPRING, at),
        ("SimpleRetryPolicy" | "MaxAttemptsRetryPolicy", "New") => {
            if act.count() > 1 {
                m.not_followed(at, "the errors that a `SimpleRetryPolicy` names are not read, so all count as retried");
            }
            part_with(m, SPRING, [(ATTEMPTS, act.nth(0))], at)
        }
        ("AlwaysRetryPolicy", "New") => {
            part_with(m, SPRING, [(ATTEMPTS, Value::from(f64::INFINITY).written_at(at))], at)
        }
        ("FixedBackOffPolicy", "New") => part_with(m, SPRING, [(FIRST, 1000.0.into())], at),
        ("ExponentialBackOffPolicy" | "ExponentialRandomBackOffPolicy", "New") => {
            let terms = [(FIRST, 100.0), (FACTOR, 2.0), (CAP, SPRING_CAP)];
            let plan = part_with(m, SPRING, terms.map(|(name, it)| (name, it.into())), at);
            m.set_member(&plan, STRETCHES, act.class.contains("Random").into());
            plan
        }
        _ => return Ok(None),
    }))
}

/// resilience4j's retry or registry: the configuration among the arguments, or else the one inherited.
fn configured(m: &mut Machine<'_>, act: &Act<'_>, inherited: Option<&Value>) -> Value {
    let is_name = |index: usize| index == 0 && (act.class == "Retry" || act.name == "Retry");
    let given =
        act.arguments.positional.iter().enumerate().find(|it| !is_name(it.0)).map(|it| it.1);
    match given.or(inherited) {
        Some(plan) if kind_of(m, plan).is_some() => recast(m, plan, RESILIENCE4J),
        Some(unknown) => {
            part_with(m, RESILIENCE4J, [(ATTEMPTS, unknown.derive(Value::unknown()))], act.at)
        }
        None => part(m, RESILIENCE4J, act.at),
    }
}

fn decorated(plan: Value, function: Value) -> Value {
    Value::native(move |m, arguments, at| {
        let plan = plan.clone().or_written_at(at);
        under(m, &[plan], &mut |m| m.call(&function, arguments.clone(), at))
    })
}

fn run(m: &mut Machine<'_>, act: &Act<'_>, plan: Value, function: Value) -> Flow {
    let flow = m.call(&decorated(plan, function), Arguments::starting([]), act.at);
    if act.name.ends_with("Async") { m.promise_of(flow) } else { flow }
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (plan, first) = (act.receiver, act.nth(0));
    if !matches!(act.class, RESILIENCE4J | FAILSAFE | SPRING | STACK | "fallback" | "other policy")
    {
        return Ok(None);
    }
    let (function, own) = (act.function(m), m.field_of(plan, "%function"));
    Ok(Some(match (act.class, act.verb(), function) {
        (SPRING, "Execute", Some(function)) => {
            let plan = recast(m, plan, SPRING);
            let recovery = m.callable(&act.nth(1));
            m.set_member(
                &plan,
                FALLBACK,
                if recovery.is_function() { recovery } else { Value::null() },
            );
            run(m, act, plan, function)?
        }
        (RESILIENCE4J, name, Some(function)) if name.starts_with("Execute") => {
            run(m, act, plan.clone(), function)?
        }
        (RESILIENCE4J, name, Some(function)) if name.starts_with("Decorate") => {
            decorated(plan.clone(), function)
        }
        (RESILIENCE4J, "Retry", _) => configured(m, act, Some(plan)),
        (STACK, "Get" | "Run" | "GetStage" | "Call" | "Apply", function) => {
            run(m, act, plan.clone(), own.or(function).into())?
        }
        (STACK, "Decorate", _) => decorated(plan.clone(), own.into()),
        (STACK, "Compose", _) => {
            append(m, plan, JOINED, [first]);
            plan.clone()
        }
        // Each decorator goes round those before it.
        (STACK, "WithRetry" | "WithFallback", function) => {
            let outer = if act.name == "WithRetry" {
                first
            } else {
                part_with(m, "fallback", [(FALLBACK, function.into())], act.at)
            };
            let stack = joined(m, STACK, vec![outer, plan.clone()], act.at);
            m.set_member(&stack, "%function", own.into());
            stack
        }
        (_, "GetEventPublisher", _) => part(m, "other policy", act.at),
        _ => {
            configure(m, act);
            plan.clone()
        }
    }))
}

fn configure(m: &mut Machine<'_>, act: &Act<'_>) {
    let (plan, first, at) = (act.receiver, act.nth(0), act.at);
    let unit = act
        .arguments
        .positional
        .iter()
        .find(|it| it.chain().is_some())
        .cloned()
        .unwrap_or_else(Value::null);
    let mut given: Vec<_> =
        act.arguments.positional.iter().filter(|it| it.chain().is_none()).cloned().collect();
    let names: &[&str] = match act.setting() {
        "MaxAttempts" => {
            m.set_member(plan, RETRIES, Value::null());
            &[ATTEMPTS]
        }
        "MaxRetries" => &[RETRIES],
        "InfiniteRetry" | "WithinMillis" | "Timeout" if act.class == SPRING => {
            m.set_member(plan, ATTEMPTS, Value::from(f64::INFINITY).written_at(at));
            &[GIVE_UP]
        }
        "Delay" if given.len() == 2 => &[WAITS],
        "WaitDuration" | "Delay" | "FixedBackoff" | "BackOffPeriod" | "InitialInterval" => &[FIRST],
        "Multiplier" => &[FACTOR],
        "MaxInterval" => &[CAP],
        "MaxDuration" => &[GIVE_UP],
        "Backoff" => {
            m.set_member(plan, FACTOR, 2.0.into());
            &[FIRST, CAP, FACTOR]
        }
        "ExponentialBackoff" => {
            m.set_member(plan, STRETCHES, act.nth(3));
            &[FIRST, FACTOR, CAP]
        }
        "Jitter" => {
            let is_time = first.number().is_some_and(|it| it > 1.0);
            return m.set_member(plan, if is_time { MARGIN } else { SPREAD }, first);
        }
        "IntervalFunction" | "RetryPolicy" | "BackOffPolicy" | "CustomPolicy" | "CustomBackoff"
            if kind_of(m, &first).is_some() =>
        {
            return set_from(m, plan, &first);
        }
        "RetryPolicy" | "CustomPolicy" => {
            return m.set_member(plan, ATTEMPTS, first.derive(Value::unknown()));
        }
        "IntervalFunction" | "IntervalBiFunction" | "BackOffPolicy" | "CustomBackoff" => {
            return m.set_member(plan, WAITS, first);
        }
        "DelayFn" | "DelayFnOn" | "DelayFnWhen" | "UniformRandomBackoff" => {
            return m.set_member(plan, WAITS, Value::unknown());
        }
        "RetryExceptions" | "RetryOnException" | "Handle" | "HandleIf" | "RetryOn" => {
            return add_conditions(m, plan, ON, &act.arguments.positional);
        }
        "IgnoreExceptions" | "AbortOn" | "NotRetryOn" => {
            return add_conditions(m, plan, UNLESS, &act.arguments.positional);
        }
        "RetryOnResult" | "HandleResult" | "HandleResultIf" => {
            let condition = on_result(m, first);
            return append(m, plan, ON, [condition]);
        }
        _ => return,
    };
    for (name, value) in names.iter().zip(&mut given).filter(|it| *it.0 != FACTOR) {
        *value = if *name == WAITS { Value::unknown() } else { milliseconds(m, value, &unit, at) };
    }
    set_in_order(m, plan, names, &given);
}

fn set_from(m: &mut Machine<'_>, plan: &Value, other: &Value) {
    for name in [ATTEMPTS, FIRST, FACTOR, CAP, SPREAD, STRETCHES] {
        m.field_of(other, name).into_iter().for_each(|value| m.set_member(plan, name, value));
    }
}

/// What `@Backoff` makes of its `maxDelay`: a cap if the waits grow, and else the top of a range.
fn settle_spring_waits(m: &mut Machine<'_>, plan: &Value) {
    let numbers =
        [FIRST, FACTOR, CAP].map(|name| m.field_of(plan, name).map_or(Some(0.0), |it| it.number()));
    let [Some(first), Some(factor), Some(cap)] = numbers else { return };
    if factor > 0.0 {
        return m.set_member(plan, CAP, if cap > first { cap } else { SPRING_CAP }.into());
    }
    for name in [FACTOR, CAP, STRETCHES] {
        m.set_member(plan, name, Value::null());
    }
    if cap > first {
        m.set_member(plan, FIRST, first.midpoint(cap).into());
        m.set_member(plan, MARGIN, ((cap - first) / 2.0).into());
    }
}

/// Spring's `@Retryable`, and the `@Retry` of resilience4j or MicroProfile.
pub(in crate::library) fn annotated(
    m: &mut Machine<'_>,
    function: Value,
    annotation: &str,
    settings: &Arguments,
    at: At,
) -> Value {
    let kind = match annotation {
        "Retryable" => SPRING,
        _ if settings.keyword("name").is_some() => RESILIENCE4J,
        _ => "MicroProfile",
    };
    let plan = part_with(m, kind, (kind == SPRING).then(|| (FIRST, 1000.0.into())), at);
    let unread = Value::unknown().written_at(at);
    let waits =
        settings.keyword("backoff").and_then(Value::object).map(|id| m.heap.get(id).fields.clone());
    let waits = waits
        .into_iter()
        .flatten()
        .map(|(name, it)| (if &*name == "value" { "delay".into() } else { name }, it));
    add_conditions(m, &plan, ON, &settings.positional);
    for (name, value) in settings.keywords.iter().cloned().chain(waits) {
        match &*name {
            "maxAttempts" => m.set_member(&plan, ATTEMPTS, value),
            "maxRetries" => m.set_member(&plan, RETRIES, value),
            // These are in the application's properties.
            "name" | "maxAttemptsExpression" => m.set_member(&plan, ATTEMPTS, unread.clone()),
            "delay" => m.set_member(&plan, FIRST, value),
            "multiplier" => m.set_member(&plan, FACTOR, value),
            "maxDelay" => m.set_member(&plan, CAP, value),
            "random" => m.set_member(&plan, STRETCHES, value),
            "delayExpression" | "multiplierExpression" | "maxDelayExpression" => {
                m.set_member(&plan, WAITS, Value::unknown())
            }
            "jitter" if m.truth(&value) == Some(true) => m.set_member(&plan, SPREAD, 0.5.into()),
            "value" | "retryFor" | "include" | "includes" | "retryOn" => {
                add_conditions(m, &plan, ON, &[value])
            }
            "noRetryFor" | "exclude" | "excludes" | "abortOn" => {
                add_conditions(m, &plan, UNLESS, &[value])
            }
            _ => {}
        }
    }
    if kind == SPRING {
        settle_spring_waits(m, &plan);
    }
    let named =
        settings.keyword("fallbackMethod").or(settings.keyword("recover")).and_then(Value::key);
    Value::native(move |m, arguments, at| {
        let this = Value::from(arguments.this.clone());
        let recovers = |it: &Method| {
            named.as_ref().map_or(it.has_annotation(&["Recover"]), |name| it.name == *name)
        };
        if let Some(found) =
            m.class_of(&this).and_then(|class| m.methods(class, &recovers).into_iter().next())
        {
            m.set_member(
                &plan,
                FALLBACK,
                Value::native(move |m, given, at| m.call_candidate(&found, Some(&this), given, at)),
            );
        }
        m.call(&decorated(plan.clone(), function.clone()), arguments, at)
    })
}
