//! backon, tokio-retry and ninefold-retry. Their settings, and a retry that has yet to be awaited,
//! are builders.

use std::time::Duration;

use ninefold_model::{Backoff, Jitter, Symptom};

use super::Verdict;
use super::fibonacci;
use super::{Judge, Policy};
use crate::ir::Fails;
use crate::library::executable::keeping;
use crate::library::rust::apply;
use crate::library::settings::{Limit, Settings};
use crate::library::structs::is_a;
use crate::library::values::rust::{limited, tail};
use crate::library::{Answer, Method, Use, builders};
use crate::machine::{At, Flow, Jump, Machine, Settled, Shape, Value, backoff_of, seconds};

/// Is set while a policy of ninefold-retry runs its work.
pub(in crate::library) const POLICY_IN_CHARGE: &str = "%policy in charge";
/// The field of an SDK's error that says whether the SDK has retried it. It is unknown to a policy
/// unless the client has `OneOwner`.
pub(in crate::library) const SDK_RETRIES: &str = "%sdk retries";
/// Marks an error that a policy has given up on.
const GIVEN_UP: &str = "%given up";
const PENDING: &str = "Retry";

type Attempt<'r, 'a> = &'r mut dyn FnMut(&mut Machine<'a>) -> Flow;

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    let (class, name) = tail(call);
    let with = |m: &mut Machine<'_>, fields: &[_]| builders::builder_with(m, class, fields, at);
    Ok(Some(match (call.package(), class, name) {
        ("backon", _, "default" | "new") => with(m, &[]),
        ("tokio_retry" | "tokio_retry2", "Retry" | "RetryIf", _) => {
            let condition = Some(call.arguments.nth(2)).filter(|_| class == "RetryIf");
            let own = m.heap.record(
                condition.map(|it| ("When", it)).into_iter().chain([("%delays", first.clone())]),
                false,
            );
            let settings = Settings::of(
                [own].into_iter().chain(builders::class_of(m, &first).map(|_| first.clone())),
                at,
            );
            run(m, tokio_retry, settings, &mut |m| attempt(m, &second, at))?
        }
        ("tokio_retry" | "tokio_retry2", _, "from_millis") => {
            let base = m.binary(crate::ir::Operator::Divide, &first, &1e3.into(), at);
            with(m, &[("%base", base)])
        }
        ("tokio_retry" | "tokio_retry2", "FixedInterval", "new") => with(m, &[("%base", first)]),
        ("ninefold_retry", "Policy", _) => with(m, &[("%preset", name.into())]),
        ("ninefold_retry", "Backoff", "exponential") => {
            with(m, &[("TransientBase", first), ("Cap", second)])
        }
        _ => return Ok(None),
    }))
}

pub(in crate::library) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, at, .. } = *call;
    let first = call.arguments.nth(0);
    let class = builders::class_of(m, receiver).unwrap_or_default().to_owned();
    let set = |m: &mut Machine<'_>, name: &str, value: Value| {
        m.set_member(receiver, name, value.or_written_at(at));
        receiver.clone()
    };
    let pending = |m: &mut Machine<'_>, work: Value, settings: Value| {
        let retry = builders::builder(m, PENDING, at);
        m.set_member(&retry, "%work", work);
        m.set_member(&retry, "%settings", settings);
        retry
    };
    Ok(Some(match (class.as_str(), name) {
        (_, "retry") if receiver.is_function() => pending(m, receiver.clone(), first),
        ("Policy", "run" | "run_informed") => pending(m, first, receiver.clone()),
        ("Policy", "run_with_token") => {
            let retry = pending(m, call.arguments.nth(1), receiver.clone());
            m.set_member(&retry, "%token", first);
            retry
        }
        (PENDING, "call") => return finish(m, receiver, at),
        (PENDING, "when" | "classify") => {
            set(m, if name == "when" { "When" } else { "Classify" }, first)
        }
        (PENDING | "Policy", "not_safe_to_repeat" | "multiply_when_nested" | "aws_environment") => {
            set(m, &format!("%{name}"), true.into())
        }
        ("Policy", "without_quota" | "into_builder") | (PENDING, "notify" | "sleep" | "adjust") => {
            receiver.clone()
        }
        (_, "with_jitter") if class.ends_with("Builder") => set(m, "Jitter", true.into()),
        (_, "without_max_times") => set(m, "with_max_times", f64::INFINITY.into()),
        (_, "without_max_delay") => set(m, "MaxDelay", f64::INFINITY.into()),
        (_, "with_max_times") | ("Policy", "attempts") => set(m, name, first),
        ("ExponentialBackoff" | "FibonacciBackoff" | "FixedInterval", "take") => {
            set(m, name, first)
        }
        ("ExponentialBackoff" | "FibonacciBackoff" | "FixedInterval", "map") => {
            let is_jitter = first.chain().is_some_and(|it| it.name() == "jitter");
            set(m, if is_jitter { "Jitter" } else { "%is mapped" }, true.into())
        }
        _ => return Ok(None),
    }))
}

/// Runs a retry that is awaited or called.
pub(in crate::library) fn finish(m: &mut Machine<'_>, retry: &Value, at: At) -> Answer {
    let Some(work) = m.field_of(retry, "%work").filter(|_| is_a(m, retry, PENDING)) else {
        return Ok(None);
    };
    let own: Value = m.field_of(retry, "%settings").into();
    let settings = Settings::of([retry.clone(), own.clone()], retry.origin.unwrap_or(at));
    if !is_a(m, &own, "Policy") {
        return run(m, backon, settings, &mut |m| attempt(m, &work, at)).map(Some);
    }
    let token: Value = m.field_of(retry, "%token").into();
    let work = Value::native(move |m, _, at| apply(m, &work, [token.clone()], at));
    under_policy(m, settings, &mut |m| attempt(m, &work, at)).map(Some)
}

/// reqwest's `send_with`, which goes by the method and the status.
pub(in crate::library) fn send_with<'a>(
    m: &mut Machine<'a>,
    policy: &Value,
    is_safe: bool,
    at: At,
    send: Attempt<'_, 'a>,
) -> Flow {
    let own = m.heap.record((!is_safe).then(|| ("%not_safe_to_repeat", true.into())), false);
    under_policy(m, Settings::of([own, policy.clone()], at), send)
}

fn under_policy<'a>(m: &mut Machine<'a>, settings: Settings, work: Attempt<'_, 'a>) -> Flow {
    let limit = ["AttemptTimeout", "Deadline"].iter().find_map(|name| settings.written(m, name));
    keeping(m, POLICY_IN_CHARGE, true.into(), |m| {
        run(m, ninefold, settings, &mut |m| match &limit {
            Some(limit) => limited(m, limit, |m| work(m)),
            None => work(m),
        })
    })
}

fn attempt(m: &mut Machine<'_>, work: &Value, at: At) -> Flow {
    let result = apply(m, work, [], at)?;
    let result = finish(m, &result, at)?.unwrap_or(result);
    m.settle(result).map_err(Jump::Throw)
}

fn run<'a>(m: &mut Machine<'a>, judge: Judge, settings: Settings, work: Attempt<'_, 'a>) -> Flow {
    let mut panic = None;
    let flow = Policy { judge, settings }.run(m, &mut |m| match work(m) {
        Err(Jump::Throw(error)) if m.is_exit(&error) => Ok(panic.insert(error).clone()),
        flow => flow.map(|value| m.heap.list(vec![value], false)),
    });
    // What the work gives is boxed, so that a `Result` inside it is not taken for its own.
    let flow =
        flow.map(|boxed| Value::promise(Ok(m.items(&boxed).and_then(|mut it| it.pop()).into())));
    panic
        .map_or_else(|| m.as_results(Fails::InResult, flow, false), |error| Err(Jump::Throw(error)))
}

fn is_retried(m: &mut Machine<'_>, settings: &Settings, outcome: &Settled) -> Result<bool, Jump> {
    match outcome {
        Err(error) if settings.written(m, "When").is_some() => {
            Ok(settings.allows(m, "When", error)? == Some(true))
        }
        other => Ok(other.is_err()),
    }
}

fn is(m: &Machine<'_>, settings: &Settings, class: &str) -> bool {
    settings.layers().iter().any(|it| is_a(m, it, class))
}

fn backon(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let waits = if is(m, settings, "ConstantBuilder") {
        settings.number(m, "Delay", 1.0).map(|it| Backoff::fixed(seconds(it)))
    } else {
        let waits =
            settings.exponential(m, [("MinDelay", 1.0), ("Factor", 2.0), ("MaxDelay", 60.0)], 1.0);
        let first =
            settings.number(m, "MinDelay", 1.0).filter(|_| is(m, settings, "FibonacciBuilder"));
        waits.map(|waits| first.map_or(waits.clone(), |first| fibonacci(first).with_cap(waits.cap)))
    };
    let jitter = if settings.flag(m, "Jitter", false) {
        Jitter::Scaled { least: 1.0, most: 2.0 }
    } else {
        Jitter::None
    };
    let mut wrapper = settings.wrapper(
        m,
        "backon",
        Limit::retries("with_max_times", 3),
        waits.map(|it| it.with_jitter(jitter)),
    );
    // Only the sleeps count towards this limit, which is the same while failures take no time.
    wrapper.give_up_after = settings.time_limit(m, "TotalDelay", 1.0);
    Ok((wrapper, is_retried(m, settings, outcome)?))
}

fn tokio_retry(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let limit = Limit { name: "take", counts_retries: true, default: None };
    let base = settings
        .written(m, "%base")
        .and_then(|it| it.number())
        .filter(|_| settings.written(m, "%is mapped").is_none());
    let waits = base.zip(settings.number(m, "Factor", 1.0)).map(|(base, factor)| match () {
        // Each wait in milliseconds is the one before times the base.
        () if is(m, settings, "ExponentialBackoff") => {
            Backoff::exponential(seconds(base * factor), (base * 1e3).round())
        }
        () if is(m, settings, "FibonacciBackoff") => fibonacci(base * factor),
        () => Backoff::fixed(seconds(base)),
    });
    let jitter = if settings.flag(m, "Jitter", false) { Jitter::FULL } else { Jitter::None };
    let waits =
        waits.map(|it| it.with_cap(settings.time_limit(m, "MaxDelay", 1.0)).with_jitter(jitter));
    let mut wrapper = settings.wrapper(m, "tokio-retry", limit, waits);
    let delays: Value = settings.written(m, "%delays").into();
    if builders::class_of(m, &delays).is_none() {
        wrapper.attempts = limit.read(m, Some(&m.length(&delays)), settings.at);
        let listed = m
            .heap
            .shaped(&delays, Shape::List)
            .map(|it| it.items.iter().map(Value::bounds).collect::<Vec<_>>());
        wrapper.backoff = listed.map_or(Backoff::UNKNOWN, |sleeps| backoff_of(&sleeps));
    }
    Ok((wrapper, is_retried(m, settings, outcome)?))
}

fn ninefold(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let (attempts, base) = match settings.written(m, "%preset").as_ref().and_then(Value::text) {
        Some("dynamodb") => (4, 0.025),
        Some("before_2026") => (3, 1.0),
        _ => (3, 0.05),
    };
    let mut settings = settings.clone();
    if let Some(set) = settings
        .written(m, "%aws_environment")
        .and(m.heap.field(crate::machine::ObjectId::ENVIRONMENT, "AWS_MAX_ATTEMPTS"))
        .cloned()
    {
        settings =
            Settings::of([m.heap.record([("attempts", set)], false)], settings.at).or(settings);
    }
    let waits = match settings.written(m, "Backoff").as_ref().and_then(Value::chain) {
        Some(named) if named.name() == "NONE" => Some(Backoff::NONE),
        _ => settings.inside(m, "Backoff").exponential(
            m,
            [("TransientBase", base), ("%factor", 2.0), ("Cap", 20.0)],
            1.0,
        ),
    };
    let mut wrapper = settings.wrapper(
        m,
        "ninefold-retry",
        Limit::attempts("attempts", Some(attempts)),
        waits.map(|it| it.with_jitter(Jitter::FULL)),
    );
    wrapper.give_up_after =
        settings.time_limit(m, "Deadline", 1.0).filter(|it| *it > Duration::ZERO);
    let Err(error) = outcome.clone() else { return Ok((wrapper, false)) };
    let has = |m: &Machine<'_>, name| settings.written(m, name).is_some();
    let is_cut_off = has(m, "AttemptTimeout") && m.symptom() == Some(Symptom::Timeout);
    let is_sorted = has(m, "When") || has(m, "Classify");
    let sdk_has_retried = m
        .field_of(&error, SDK_RETRIES)
        .is_some_and(|it| m.truth(&it).unwrap_or(!is_sorted && !is_cut_off));
    let is_taken = (sdk_has_retried || m.field_of(&error, GIVEN_UP).is_some())
        && !has(m, "%multiply_when_nested");
    let is_in_doubt = has(m, "%not_safe_to_repeat") && m.symptom() != Some(Symptom::Throttle);
    let is_transient = if has(m, "When") && !is_cut_off {
        is_retried(m, &settings, outcome)?
    } else {
        !m.is_refused()
    };
    m.set_member(&error, GIVEN_UP, true.into());
    Ok((wrapper, is_transient && !is_taken && !is_in_doubt))
}
