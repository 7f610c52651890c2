//! resilience4j, Failsafe, Spring Retry, MicroProfile's `@Retry` and Polly.
//!
//! Each library's builders fill in one kind of part, a *plan*, which one judge reads.

mod java;
mod polly;

use ninefold_model::{Backoff, Count, Jitter, Schedule, Wrapper};

pub(in crate::library) use self::java::annotated;
pub(in crate::library) use self::polly::for_http_client;
use super::Verdict;
use super::sleeps;
use super::{Policy, delays_of};
use crate::library::Answer;
use crate::library::settings::{Limit, Settings};
use crate::library::values::managed::{Act, append, kind_of, listed, part_with};
use crate::machine::{
    Arguments, At, Flow, Jump, Machine, Marks, Settled, Value, backoff_of, seconds,
};

// A plan's fields. Its times are in milliseconds.
const ATTEMPTS: &str = "%attempts";
const RETRIES: &str = "%retries";
const FIRST: &str = "%first wait";
const FACTOR: &str = "%factor";
/// What each wait adds to the one before.
const STEP: &str = "%step";
const CAP: &str = "%longest wait";
/// The share of a wait by which it may be longer or shorter.
const SPREAD: &str = "%spread";
/// The time by which a wait may be longer or shorter.
const MARGIN: &str = "%margin";
/// Whether a wait is drawn from between its own length and the next one's.
const STRETCHES: &str = "%stretches";
/// A list of waits, or a function from a retry's number to its wait.
const WAITS: &str = "%waits";
const GIVE_UP: &str = "%give up after";
/// Lists of conditions. With none of the first, every error is retried.
const ON: &str = "%retry on";
const UNLESS: &str = "%never on";
/// What gives the result once the retries are spent.
const FALLBACK: &str = "%fallback";
/// The plans inside one that only joins others, outermost first.
const JOINED: &str = "%joined";

struct Library {
    name: &'static str,
    /// The option that counts attempts, and the one that counts retries. The default is the first's
    /// that has a name.
    limits: [&'static str; 2],
    default: u64,
    first_wait: f64,
}

const LIBRARIES: [Library; 7] = [
    Library { name: "resilience4j", limits: ["maxAttempts", ""], default: 3, first_wait: 500.0 },
    Library {
        name: "Failsafe",
        limits: ["withMaxAttempts", "withMaxRetries"],
        default: 3,
        first_wait: 0.0,
    },
    Library {
        name: "Spring Retry",
        limits: ["maxAttempts", "maxRetries"],
        default: 3,
        first_wait: 0.0,
    },
    Library { name: "MicroProfile", limits: ["", "maxRetries"], default: 3, first_wait: 0.0 },
    Library { name: "Polly", limits: ["", "retryCount"], default: 1, first_wait: 0.0 },
    Library {
        name: "Polly pipeline",
        limits: ["", "MaxRetryAttempts"],
        default: 3,
        first_wait: 2_000.0,
    },
    Library {
        name: "Apache's retry",
        limits: ["", "setRetryStrategy"],
        default: 1,
        first_wait: 1_000.0,
    },
];

pub(in crate::library) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    if m.is_java() { java::function(m, act) } else { polly::function(m, act) }
}

pub(in crate::library) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    if m.is_java() { java::method(m, act) } else { polly::method(m, act) }
}

/// A condition on an error: its class, and a test that it passes. Either may be null.
fn on_error(m: &mut Machine<'_>, class: Value, test: Value) -> Value {
    m.heap.list(vec![class, test, false.into()], false)
}

/// A condition on a result: a test, or a value that it equals.
fn on_result(m: &mut Machine<'_>, test: Value) -> Value {
    m.heap.list(vec![Value::null(), test, true.into()], false)
}

/// Adds a condition for each class or test that is given, alone or in a list.
fn add_conditions(m: &mut Machine<'_>, plan: &Value, field: &str, given: &[Value]) {
    let all: Vec<_> = given.iter().flat_map(|it| m.one_or_many(it)).collect();
    for one in all {
        let test = m.callable(&one);
        let condition = if test.is_function() {
            on_error(m, Value::null(), test)
        } else {
            on_error(m, one, Value::null())
        };
        append(m, plan, field, [condition]);
    }
}

fn meets(
    m: &mut Machine<'_>,
    conditions: &[Value],
    outcome: &Settled,
    at: At,
) -> Result<bool, Jump> {
    for condition in conditions {
        let Some([class, test, is_on_result]) =
            m.items(condition).and_then(|it| <[Value; 3]>::try_from(it).ok())
        else {
            continue;
        };
        let (Ok(value) | Err(value)) = outcome;
        if outcome.is_ok() != (m.truth(&is_on_result) == Some(true))
            || (!class.is_null() && m.is_instance(value, &class) == Some(false))
        {
            continue;
        }
        let passes = match test.is_function() {
            true => {
                Settings::of([m.heap.record([("test", test)], false)], at)
                    .allows(m, "test", value)?
                    != Some(false)
            }
            false => outcome.is_err() || test.same(value),
        };
        if passes {
            return Ok(true);
        }
    }
    Ok(false)
}

fn judge(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let (plan, at) = (&settings.layers()[0], settings.at);
    let retries = handles(m, plan, outcome, at)?;
    if let Some(fallback) = m.field_of(plan, FALLBACK).filter(|_| outcome.is_err()) {
        *outcome = fall_back(m, &fallback, outcome, at)?;
    }
    Ok((wrapper(m, plan, at)?, retries))
}

fn handles(m: &mut Machine<'_>, plan: &Value, outcome: &Settled, at: At) -> Result<bool, Jump> {
    let wanted = listed(m, plan, ON);
    // Polly handles nothing that it is not told to.
    let names_errors =
        wanted.iter().any(|it| m.items(it).is_some_and(|it| m.truth(&it[2]) == Some(false)));
    let by_default =
        outcome.is_err() && if m.is_java() { !names_errors } else { wanted.is_empty() };
    Ok((by_default || meets(m, &wanted, outcome, at)?)
        && !meets(m, &listed(m, plan, UNLESS), outcome, at)?)
}

fn fall_back(
    m: &mut Machine<'_>,
    fallback: &Value,
    outcome: &Settled,
    at: At,
) -> Result<Settled, Jump> {
    let (Ok(cause) | Err(cause)) = outcome.clone();
    let flow = m.handling_error(cause.clone(), at, |m| match fallback.is_function() {
        true => m.call(fallback, Arguments::starting([cause]), at),
        false => Ok(fallback.clone()),
    });
    Ok(m.settled(flow)?.map(|it| it.marked(Marks::FAILED)))
}

fn wrapper(m: &mut Machine<'_>, plan: &Value, at: At) -> Result<Wrapper, Jump> {
    let library =
        LIBRARIES.iter().find(|it| Some(it.name) == kind_of(m, plan)).unwrap_or(&LIBRARIES[0]);
    let (attempts, retries) = (m.field_of(plan, ATTEMPTS), m.field_of(plan, RETRIES));
    let limit = match retries.is_some() || (attempts.is_none() && library.limits[0].is_empty()) {
        true => Limit::retries(library.limits[1], library.default),
        false => Limit::attempts(library.limits[0], Some(library.default)),
    };
    let mut wrapper =
        Settings::of([], at).wrapper(m, library.name.trim_end_matches(" pipeline"), limit, None);
    wrapper.attempts = limit.read(m, retries.or(attempts).as_ref(), at);
    wrapper.give_up_after =
        m.field_of(plan, GIVE_UP).and_then(|it| it.number()).map(|it| seconds(it / 1000.0));
    wrapper.backoff = match m.field_of(plan, WAITS) {
        Some(function) if function.is_function() => {
            delays_of(m, &function, wrapper.attempts.value.max(Count::Finite(2)), 1000.0, at)?
        }
        Some(list) => m.items(&list).map_or(Backoff::UNKNOWN, |waits| {
            backoff_of(
                &waits
                    .iter()
                    .map(|it| it.bounds().map(|(a, b)| (a / 1000.0, b / 1000.0)))
                    .collect::<Vec<_>>(),
            )
        }),
        None => backoff(m, plan, library).unwrap_or(Backoff::UNKNOWN),
    };
    Ok(wrapper)
}

fn backoff(m: &Machine<'_>, plan: &Value, library: &Library) -> Option<Backoff> {
    let number = |name, default| m.field_of(plan, name).map_or(Some(default), |it| it.number());
    let (first, step, spread) = (
        seconds(number(FIRST, library.first_wait)? / 1000.0),
        number(STEP, 0.0)?,
        number(SPREAD, 0.0)?,
    );
    let (factor, margin) = (number(FACTOR, 1.0)?, number(MARGIN, 0.0)? / 1000.0);
    let cap = Some(number(CAP, f64::INFINITY)?)
        .filter(|it| it.is_finite() && *it > 0.0)
        .map(|it| seconds(it / 1000.0));
    let (least, most) = match m.field_of(plan, STRETCHES).map_or(Some(false), |it| m.truth(&it))? {
        true => (1.0, factor.max(1.0)),
        false => ((1.0 - spread).max(0.0), 1.0 + spread),
    };
    // These cap a wait after its jitter, so their schedule is that of the longest waits.
    let caps_last = cap.is_some() && matches!(library.name, "resilience4j" | "Spring Retry");
    let scale = if caps_last { most } else { 1.0 };
    let backoff = match step > 0.0 {
        true => Backoff::new(Schedule::Linear { first, step: seconds(step / 1000.0) }),
        false => Backoff::exponential(seconds(first.as_secs_f64() * scale), factor),
    }
    .with_cap(cap);
    Some(if margin > 0.0 && !backoff.is_none() {
        sleeps(|retry| {
            let wait = backoff.delay(retry.unsigned_abs().into()).most.as_secs_f64();
            Some(((wait - margin).max(0.0), wait + margin))
        })
    } else if least < most {
        backoff.with_jitter(Jitter::Scaled { least: least / scale, most: most / scale })
    } else {
        backoff
    })
}

/// Runs something under some plans, the outermost first.
pub(in crate::library) fn under<'a>(
    m: &mut Machine<'a>,
    plans: &[Value],
    attempt: &mut dyn FnMut(&mut Machine<'a>) -> Flow,
) -> Flow {
    let Some((plan, inner)) = plans.split_first() else { return attempt(m) };
    let at = plan.origin.unwrap_or_default();
    m.for_each_option(plan, at, &mut |m, plan| match (kind_of(m, plan), m.field_of(plan, JOINED)) {
        (_, Some(_)) => {
            let plans = [listed(m, plan, JOINED), inner.to_vec()].concat();
            m.nested(|m| under(m, &plans, attempt))
        }
        (Some("fallback"), _) => {
            let failures = m.failures();
            let flow = under(m, inner, attempt);
            let outcome = m.settled(flow)?;
            match m.failures() > failures && handles(m, plan, &outcome, at)? {
                true => fall_back(m, &m.field_of(plan, FALLBACK).into(), &outcome, at)?,
                false => outcome,
            }
            .map_err(Jump::Throw)
        }
        (Some(kind), _) if LIBRARIES.iter().any(|it| it.name == kind) => {
            Policy { judge, settings: Settings::of([plan.clone()], at) }
                .run(m, &mut |m| under(m, inner, attempt))
        }
        (Some(_), _) => under(m, inner, attempt),
        (None, _) => {
            m.not_followed(
                at,
                "a policy for retries or timeouts is made where it could not be followed",
            );
            under(m, inner, attempt)
        }
    })
}

fn joined(m: &mut Machine<'_>, kind: &str, plans: Vec<Value>, at: At) -> Value {
    let plans = plans.into_iter().map(|it| it.or_written_at(at)).collect();
    let plans = m.heap.list(plans, false);
    part_with(m, kind, [(JOINED, plans)], at)
}

/// Sets a plan's fields to a call's arguments, as far as there are any.
fn set_in_order(m: &mut Machine<'_>, plan: &Value, names: &[&str], values: &[Value]) {
    names.iter().zip(values).for_each(|(name, value)| m.set_member(plan, name, value.clone()));
}

/// Apache's client, from version 5, tries once more after a 429 or a 503.
pub(in crate::library) fn note_apache_retry(m: &mut Machine<'_>, retries: bool, at: At) {
    let plan = part_with(m, "Apache's retry", [], at);
    if let Ok(wrapper) = wrapper(m, &plan, at) {
        m.note_wrapper(at, wrapper, retries);
    }
}
