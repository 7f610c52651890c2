//! The durable execution SDKs, whose steps are retried by Lambda.

use ninefold_model::{Backoff, Count, Jitter, Schedule, Valued, Wrapper, WrapperKind};

use super::Verdict;
use super::{Policy, fail_with, is_error_of};
use crate::library::settings::{Limit, Settings};
use crate::library::{Answer, Use};
use crate::machine::{Arguments, At, Flow, Jump, Machine, Settled, Value, backoff_of, seconds};

/// A strategy's attempts, first delay, factor, cap and jitter.
type Preset = (u64, f64, f64, f64, Jitter);

const HALF: Jitter = Jitter::Scaled { least: 0.5, most: 1.0 };
const NO_STRATEGY: Preset = (6, 5.0, 2.0, 60.0, Jitter::FULL);
const BUILDER: Preset = (3, 5.0, 2.0, 300.0, Jitter::FULL);

fn preset(name: &str) -> Option<Preset> {
    Some(match name {
        "default" => NO_STRATEGY,
        "none" | "noRetry" => (1, 0.0, 1.0, 0.0, Jitter::None),
        "transient" => (3, 5.0, 2.0, 300.0, HALF),
        "resource_availability" => (5, 5.0, 2.0, 300.0, Jitter::FULL),
        "critical" => (10, 1.0, 1.5, 60.0, Jitter::None),
        "fixed" => (5, 5.0, 1.0, 300.0, Jitter::None),
        "create_retry_strategy" | "createRetryStrategy" => BUILDER,
        "linear" | "create_linear_retry_strategy" => (6, 1.0, 1.0, 300.0, Jitter::None),
        _ => return None,
    })
}

pub(in crate::library) fn call(_: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if !matches!(
        call.package(),
        "aws_durable_execution_sdk_python" | "@aws/durable-execution-sdk-js"
    ) {
        return Ok(None);
    }
    let function = call.arguments.nth(0);
    Ok(Some(match call.name() {
        "durable_execution" | "withDurableExecution" | "" if function.is_function() => {
            Value::native(move |m, arguments, at| {
                let context = context(m);
                m.call(&function, Arguments::of([arguments.nth(0), context]), at)
            })
        }
        // These turn `f(context, a, b)` into `f(a, b)(context)`.
        "durable_step" | "durable_with_child_context" | "durable_wait_for_callback" => {
            Value::native(move |_, given, _| {
                let function = function.clone();
                Ok(Value::native(move |m, leading, at| {
                    let positional = [leading.positional, given.positional.clone()].concat();
                    m.call(&function, Arguments { positional, ..given.clone() }, at)
                }))
            })
        }
        // Configurations keep their strategies for later.
        _ => call.chain.clone().into(),
    }))
}

fn context(m: &mut Machine<'_>) -> Value {
    let child = ["run_in_child_context", "runInChildContext", "map", "parallel"];
    let invoke = Value::native(|m, _, at| {
        m.not_followed(at, "a durable invoke of another function is not followed");
        Ok(Value::unknown())
    });
    let others = [("step", Value::native(step)), ("invoke", invoke)];
    m.heap.record(
        child.map(|name| (name, Value::native(run_children))).into_iter().chain(others),
        true,
    )
}

/// Runs each function that is given, alone or in a list, with a context of its own.
fn run_children(m: &mut Machine<'_>, arguments: Arguments, at: At) -> Flow {
    let given = arguments.values().flat_map(|it| m.one_or_many(it));
    let named = |branch: Value| {
        branch.object().and_then(|it| m.heap.field(it, "func")).cloned().unwrap_or(branch)
    };
    let functions = Value::any_of(given.map(named).filter(Value::is_function));
    let context = context(m);
    let flow = m.call(&functions, Arguments::starting([context]), at);
    if m.is_python() { flow } else { m.promise_of(flow) }
}

fn step(m: &mut Machine<'_>, arguments: Arguments, at: At) -> Flow {
    let position = arguments.positional.iter().position(Value::is_function).unwrap_or(0);
    let function = arguments.get(position, "func").cloned().into();
    let config = arguments.get(if m.is_python() { 2 } else { position + 1 }, "config");
    let mut settings = config.map_or(Settings::of([], at), |config| settings_of(m, config, at));
    // Steps that share a configuration are still separate wrappers.
    settings.at = at;
    let flow = Policy { judge, settings }.call(m, &function, Arguments::of([Value::unknown()]), at);
    if m.is_python() { flow } else { m.promise_of(flow) }
}

/// The settings in an object, or in the call of one of Python's configuration classes.
fn settings_of(m: &mut Machine<'_>, config: &Value, at: At) -> Settings {
    match config.chain().and_then(|chain| chain.made()) {
        Some(made) => Settings::made(m, made, &[]),
        None => Settings::of([config.clone()], at),
    }
}

fn judge(m: &mut Machine<'_>, step: &Settings, outcome: &mut Settled) -> Verdict {
    let python = m.is_python();
    let spell = |snake: &'static str, camel: &'static str| if python { snake } else { camel };
    let strategy = step.get(m, spell("retry_strategy", "retryStrategy"));
    let chain = strategy.as_ref().and_then(Value::chain);
    let known = strategy.as_ref().map_or(Some(NO_STRATEGY), |_| preset(chain?.name()));
    let config = chain
        .and_then(|chain| chain.made()?.arguments.get(0, "config"))
        .filter(|_| chain.is_some_and(|it| it.name().starts_with("create")));
    let config = match (config, known) {
        (Some(config), _) => settings_of(m, config, step.at),
        (None, Some(_)) => Settings::of([], step.at),
        (None, None) => {
            Settings::of(strategy.as_ref().map(|it| it.derive(Value::unknown())), step.at)
        }
    };
    let (attempts, first, factor, cap, jitter) = known.unwrap_or(BUILDER);
    let time =
        |name, default| config.get(m, name).map_or(Some(default), |it| length(m, &it)).map(seconds);
    let waits = || {
        let first = time(spell("initial_delay", "initialDelay"), first)?;
        let schedule = match chain.is_some_and(|chain| chain.name().contains("linear")) {
            true => Schedule::Linear { first, step: time("increment", 1.0)? },
            false => Schedule::Exponential {
                first,
                factor: config.number(m, spell("backoff_rate", "backoffRate"), factor)?,
            },
        };
        let named = config.get(m, spell("jitter_strategy", "jitter"));
        let jitter =
            match named.as_ref().and_then(|it| it.text().or(it.chain().map(|it| it.name()))) {
                Some("NONE") => Jitter::None,
                Some("HALF") => HALF,
                _ => jitter,
            };
        let cap = Some(time(spell("max_delay", "maxDelay"), cap)?);
        Some(Backoff { schedule, jitter, floor: seconds(1.0), cap })
    };
    let limit = Limit::attempts(spell("max_attempts", "maxAttempts"), Some(attempts));
    let mut wrapper = config.wrapper(m, "durable step", limit, waits());
    (wrapper.kind, wrapper.span) = (WrapperKind::DurableStep, m.span(step.at));
    let Err(error) = outcome.clone() else { return Ok((wrapper, false)) };

    let types = config.get(m, spell("retryable_error_types", "retryableErrorTypes"));
    let has_patterns = config.get(m, spell("retryable_errors", "retryableErrors")).is_some();
    let mut retries = has_patterns || types.is_none() || is_error_of(m, outcome, types);
    if let Some(function) = strategy.filter(Value::is_function) {
        retries = run_strategy(m, &function, &error, &mut wrapper, step.at)?;
    }
    fail_with(m, outcome, "StepError");
    Ok((wrapper, retries))
}

/// Asks a strategy that the program defines about each attempt in turn.
fn run_strategy(
    m: &mut Machine<'_>,
    strategy: &Value,
    error: &Value,
    wrapper: &mut Wrapper,
    at: At,
) -> Result<bool, Jump> {
    const MOST_ASKED: u64 = 100;
    let mut sleeps = Vec::new();
    let mut attempts = Count::Unbounded;
    for attempt in 1..=MOST_ASKED {
        let flow = m.call(strategy, Arguments::of([error.clone(), (attempt as f64).into()]), at);
        let decision: Value = m.settled(flow)?.ok().into();
        let settings = settings_of(m, &decision, at);
        let (again, delay) = match decision.chain().map(|chain| (chain.name(), chain.made())) {
            Some(("no_retry", _)) => (Some(false), None),
            Some(("retry", Some(made))) => (Some(true), made.arguments.get(0, "delay").cloned()),
            _ => {
                let again =
                    settings.get(m, if m.is_python() { "should_retry" } else { "shouldRetry" });
                (again.and_then(|it| m.truth(&it)), settings.get(m, "delay"))
            }
        };
        match again {
            Some(true) => sleeps.push(delay.and_then(|it| length(m, &it)).map(|it| (it, it))),
            Some(false) => {
                attempts = Count::Finite(attempt);
                break;
            }
            None => return Ok(true),
        }
    }
    wrapper.attempts = Valued::set(attempts, m.span_of(strategy, at));
    (wrapper.backoff, wrapper.setting) = (backoff_of(&sleeps), None);
    Ok(attempts > Count::ONE)
}

/// The seconds in `{ minutes: 1 }`, `Duration(seconds=5)` or `Duration.from_minutes(1)`.
fn length(m: &Machine<'_>, duration: &Value) -> Option<f64> {
    let part = |unit: &str| match duration.chain() {
        Some(chain) if chain.name().strip_prefix("from_") == Some(unit) => {
            Some(chain.made()?.arguments.nth(0))
        }
        Some(chain) => chain.made()?.arguments.keyword(unit).cloned(),
        None => m.option(duration, unit),
    };
    let units = [("seconds", 1.0), ("minutes", 60.0), ("hours", 3_600.0), ("days", 86_400.0)];
    units
        .into_iter()
        .filter_map(|(unit, size)| Some(part(unit)?.number().map(|it| it * size)))
        .sum()
}
