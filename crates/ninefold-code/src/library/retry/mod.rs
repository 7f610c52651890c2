//! Retry libraries. The wrapped code is run once, and the library's settings then say whether that
//! outcome would be retried, how often, and what the caller gets in the end.

pub(super) mod durable;
pub(super) mod go;
pub(super) mod javascript;
pub(super) mod managed;
pub(super) mod python;
pub(super) mod ruby;
pub(super) mod rust;
mod tenacity;

use ninefold_model::{Backoff, Count, Schedule, Wrapper};

use super::settings::{CHANGES, Settings};
use crate::ir::Operator;
use crate::machine::{
    Arguments, At, BUILTIN, Chain, Flow, Jump, Kind, Machine, Made, Marks, Settled, Value,
    backoff_of, seconds,
};

/// A wrapper, and whether it retries an outcome.
type Verdict = Result<(Wrapper, bool), Jump>;

/// Gives its verdict on an outcome, and changes the outcome to the final one.
type Judge = fn(&mut Machine<'_>, &Settings, &mut Settled) -> Verdict;

#[derive(Clone)]
struct Policy {
    judge: Judge,
    settings: Settings,
}

impl Policy {
    fn run<'a>(
        &self,
        m: &mut Machine<'a>,
        attempt: &mut dyn FnMut(&mut Machine<'a>) -> Flow,
    ) -> Flow {
        let failures = m.failures();
        let flow = m.nested(attempt);
        let promised = matches!(&flow, Ok(value) if matches!(value.kind, Kind::Promise(_)));
        if m.failures() == failures {
            return flow;
        }
        let mut outcome = m.settled(flow)?;
        let threw = outcome.is_err();
        let (wrapper, retries) = (self.judge)(m, &self.settings, &mut outcome)?;
        m.note_wrapper(self.settings.at, wrapper, retries);
        if threw && outcome.is_ok() {
            m.note_caught(self.settings.at);
        }
        if promised { Ok(Value::promise(outcome)) } else { outcome.map_err(Jump::Throw) }
    }

    fn call(&self, m: &mut Machine<'_>, function: &Value, arguments: Arguments, at: At) -> Flow {
        self.run(m, &mut |m| m.call(function, arguments.clone(), at))
    }

    /// A function that calls another under this policy.
    fn wrap(self, function: Value) -> Value {
        Value::native(move |m, mut arguments, at| {
            let mut policy = self.clone();
            if let Some((_, changes)) = arguments.keywords.pop_if(|(name, _)| &**name == CHANGES) {
                let at = changes.origin.unwrap_or(at);
                policy.settings = Settings::of([changes], at).or(policy.settings);
            }
            policy.call(m, &function, arguments, at)
        })
    }

    fn decorator(self) -> Value {
        Value::native(move |_, arguments, _| Ok(self.clone().wrap(arguments.nth(0))))
    }
}

/// Runs `for attempt in Retrying(...)`, if that is what a loop goes through.
pub(crate) fn iterate_attempts<'a>(
    m: &mut Machine<'a>,
    collection: &Value,
    round: &mut dyn FnMut(&mut Machine<'a>, Value) -> Flow,
) -> Option<Flow> {
    let policy = python::policy_of(m, collection.chain()?)?;
    Some(policy.run(m, &mut |m| round(m, Value::unknown())))
}

/// Applies `|`, `&` or `+` to tenacity's stops, waits and conditions.
pub(crate) fn combine(
    m: &mut Machine<'_>,
    operator: Operator,
    left: &Value,
    right: &Value,
    at: At,
) -> Option<Value> {
    left.chain().filter(|chain| &*chain.package == "tenacity")?;
    let name = match operator {
        Operator::BitOr => "_any",
        Operator::BitAnd => "_all",
        _ => "wait_combine",
    };
    let made = Made {
        arguments: Arguments::of([left.clone(), right.clone()]),
        at,
        state: m.heap.scope(None),
    };
    Some(Chain::package("tenacity").member(name).called(made).into())
}

/// The backoff of a function from the retry's number, counted from 1, to a delay.
pub(super) fn delays_of(
    m: &mut Machine<'_>,
    function: &Value,
    attempts: Count,
    per_second: f64,
    at: At,
) -> Result<Backoff, Jump> {
    let mut sleeps = Vec::new();
    for retry in 1..attempts.finite().unwrap_or(u64::MAX).min(16) {
        let flow = m.call(function, Arguments::starting([(retry as f64).into()]), at);
        let bounds = m.settled(flow)?.ok().and_then(|delay| delay.bounds());
        sleeps.push(bounds.map(|(least, most)| (least / per_second, most / per_second)));
    }
    Ok(backoff_of(&sleeps))
}

/// Whether an outcome is an error of a class, or of any in a list. An unknown class may match.
fn is_error_of(m: &Machine<'_>, outcome: &Settled, class: Option<Value>) -> bool {
    let class = class.unwrap_or_else(|| Chain::package(BUILTIN).member("Exception").into());
    outcome.as_ref().is_err_and(|error| m.is_instance(error, &class) != Some(false))
}

/// Replaces an outcome with an error of the library's own.
fn fail_with(m: &mut Machine<'_>, outcome: &mut Settled, class: &str) {
    let error = m.error(&super::error_classes(m, class), Value::unknown(), []);
    *outcome = Err(error.marked(Marks::FAILED));
}

/// How many of a policy's sleeps are worked out.
const SLEEPS: i32 = 16;

/// A backoff from the least and the most of each sleep, by the retry's number from 0.
pub(super) fn sleeps(of: impl Fn(i32) -> Option<(f64, f64)>) -> Backoff {
    backoff_of(&(0..SLEEPS).map(of).collect::<Vec<_>>())
}

fn fibonacci(first: f64) -> Backoff {
    let terms = std::iter::successors(Some((first, first)), |&(a, b)| Some((b, a + b)));
    Backoff::new(Schedule::Listed(terms.take(20).map(|(term, _)| seconds(term)).collect()))
}
