//! cenkalti/backoff and avast/retry-go. Their options are gathered in a record.

use std::time::Duration;

use ninefold_model::{Backoff, Count, Jitter, Valued, Version, Wrapper};

use super::Verdict;
use super::{Judge, Policy, delays_of};
use crate::ir::Fails;
use crate::library::packages::predates;
use crate::library::settings::{Limit, Settings};
use crate::library::structs::is_a;
use crate::library::values::go::{SECOND, causes, time_allowed};
use crate::library::{Answer, Use, builders};
use crate::machine::{Arguments, Jump, Machine, Settled, Value, seconds};

const BACKOFF: &str = "github.com/cenkalti/backoff";
const RETRY_GO: &str = "github.com/avast/retry-go";

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, second, name, at) =
        (call.arguments.nth(0), call.arguments.nth(1), call.name(), call.at);
    Ok(Some(match (call.package(), name) {
        (BACKOFF, "Permanent") | (RETRY_GO, "Unrecoverable") if m.is_error(&first) => {
            let error = builders::builder(m, "PermanentError", at).marked(first.marks.blurred());
            m.set_member(&error, "Err", first);
            error
        }
        (BACKOFF, "Permanent") | (RETRY_GO, "Unrecoverable") => first,
        (BACKOFF, "NewExponentialBackOff" | "NewConstantBackOff") => {
            let schedule = builders::builder(m, &name["New".len()..], at);
            match name {
                "NewConstantBackOff" => m.set_member(&schedule, "Interval", first),
                _ => call.arguments.values().for_each(|option| m.copy_fields(&schedule, option)),
            }
            schedule
        }
        (BACKOFF, "WithMaxRetries" | "WithContext") => {
            m.heap.record([("WithBackOff", first), (name, second)], false)
        }
        (
            BACKOFF,
            "WithRetryStopDuration"
            | "WithClockProvider"
            | "WithNotify"
            | "WithBackOff"
            | "WithMaxTries",
        ) => m.heap.record([(name, first)], false),
        (BACKOFF, _) if name.starts_with("With") => {
            m.heap.record([(&name["With".len()..], first)], false)
        }
        (BACKOFF, _) if name.starts_with("Retry") && call.function().is_some() => {
            // From version 5, the context comes first and the rest are options.
            let is_new = !first.is_function();
            let options =
                if is_new { call.arguments.after(2) } else { Arguments::of([second.clone()]) };
            let own = m.heap.record(is_new.then(|| ("WithContext", first.clone())), false);
            let settings = Settings::of(layers(m, own, options), at);
            let gives_data = is_new || name.ends_with("Data");
            run(
                m,
                if is_new { backoff_5 } else { backoff },
                settings,
                if is_new { &second } else { &first },
                gives_data,
            )?
        }
        (RETRY_GO, "Do" | "DoWithData") => {
            let made = call.chain.call_named(&["New", "NewWithData"]);
            let options = made.map_or(call.arguments.after(1), |made| made.arguments.clone());
            let settings = Settings::of(layers(m, Value::null(), options), at);
            run(m, retry_go, settings, &first, call.chain.calls().any(|it| it.0.ends_with("Data")))?
        }
        (RETRY_GO, "UntilSucceeded") => {
            m.heap.record([("Attempts", Value::from(0.0).written_at(at))], false)
        }
        (RETRY_GO, "New" | "NewWithData" | "CombineDelay") => call.chain.clone().into(),
        (RETRY_GO, "IsRecoverable") => first.derive(!is_permanent(m, &first)),
        (RETRY_GO, _) if !name.ends_with("Delay") || matches!(name, "Delay" | "MaxDelay") => {
            m.heap.record([(name, first)], false)
        }
        _ => return Ok(None),
    }))
}

/// Records of options, the strongest first, with the schedules that they wrap.
fn layers(m: &Machine<'_>, own: Value, options: Arguments) -> Vec<Value> {
    let unread = options.open.then(Value::unknown);
    let mut layers: Vec<_> =
        options.positional.into_iter().rev().chain([own]).chain(unread).collect();
    for index in 0..32 {
        layers.extend(layers.get(index).and_then(|layer| m.field_of(layer, "WithBackOff")));
    }
    layers
}

fn run(
    m: &mut Machine<'_>,
    judge: Judge,
    settings: Settings,
    operation: &Value,
    gives_data: bool,
) -> Result<Value, Jump> {
    let (at, mut exit) = (settings.at, None);
    let flow = Policy { judge, settings }.run(m, &mut |m| match m.call(
        operation,
        Arguments::default(),
        at,
    ) {
        Ok(results) => m.thrown_from_results(results),
        Err(jump) => {
            exit = Some(jump);
            Ok(Value::null())
        }
    });
    exit.map_or_else(
        || m.as_results(Fails::InLastOf(1 + usize::from(gives_data)), flow, false),
        Err,
    )
}

/// Whether the program says that an error is not worth a retry.
fn is_permanent(m: &Machine<'_>, error: &Value) -> bool {
    is_a(m, error, "PermanentError")
}

/// The error that is worth a retry. A permanent one is unwrapped instead.
fn retryable(
    m: &mut Machine<'_>,
    settings: &Settings,
    outcome: &mut Settled,
) -> Result<Option<Value>, Jump> {
    let Err(error) = outcome.clone() else { return Ok(None) };
    let causes = causes(m, &error, settings.at)?;
    let Some(inner) =
        causes.iter().find_map(|it| m.field_of(it, "Err").filter(|_| is_permanent(m, it)))
    else {
        return Ok(Some(error));
    };
    *outcome = Err(inner);
    Ok(None)
}

/// The sooner of a time limit and the end of the context that a setting holds.
fn within_context(
    m: &Machine<'_>,
    settings: &Settings,
    name: &str,
    limit: Option<Duration>,
) -> Option<Duration> {
    let allowed = settings.written(m, name).and_then(|context| time_allowed(m, &context)?.number());
    limit.into_iter().chain(allowed.map(|it| seconds(it / SECOND))).min()
}

fn backoff(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let is_exponential = settings.layers().iter().any(|it| is_a(m, it, "ExponentialBackOff"));
    let wrapper = backoff_wrapper(
        m,
        settings,
        Limit { name: "WithMaxRetries", counts_retries: true, default: None },
        is_exponential,
    );
    Ok((wrapper, retryable(m, settings, outcome)?.is_some()))
}

fn backoff_5(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let wrapper = backoff_wrapper(m, settings, Limit::attempts("WithMaxTries", None), true);
    Ok((
        without_limit_at_zero(m, settings, wrapper, "WithMaxTries"),
        retryable(m, settings, outcome)?.is_some(),
    ))
}

fn backoff_wrapper(
    m: &Machine<'_>,
    settings: &Settings,
    limit: Limit,
    has_time_limit: bool,
) -> Wrapper {
    let is = |class| settings.layers().iter().any(|it| is_a(m, it, class));
    let is_custom = settings
        .layers()
        .iter()
        .any(|it| m.heap.shaped(it, crate::machine::Shape::Instance).is_some());
    let waits = if is("ZeroBackOff") {
        Some(Backoff::NONE)
    } else if is("ConstantBackOff") {
        settings.time_limit(m, "Interval", SECOND).map(Backoff::fixed)
    } else {
        let terms = [
            ("InitialInterval", 0.5 * SECOND),
            ("Multiplier", 1.5),
            ("MaxInterval", 60.0 * SECOND),
        ];
        let spread = settings.number(m, "RandomizationFactor", 0.5);
        let jitter = spread.map(|it| {
            if it > 0.0 {
                Jitter::Scaled { least: (1.0 - it).max(0.0), most: 1.0 + it }
            } else {
                Jitter::None
            }
        });
        settings
            .exponential(m, terms, SECOND)
            .zip(jitter)
            .map(|(waits, jitter)| waits.with_jitter(jitter))
    };
    let mut wrapper = settings.wrapper(m, "backoff", limit, waits.filter(|_| !is_custom));
    let elapsed = settings.number(m, "MaxElapsedTime", 900.0 * SECOND);
    // A limit that can't be read is still a limit.
    let elapsed = Some(elapsed.unwrap_or(900.0 * SECOND)).filter(|&it| has_time_limit && it > 0.0);
    wrapper.give_up_after =
        within_context(m, settings, "WithContext", elapsed.map(|it| seconds(it / SECOND)));
    if is("StopBackOff") {
        wrapper.attempts = Valued::set(Count::ONE, m.span(settings.at));
    } else if is_custom && wrapper.attempts.value == Count::Unbounded {
        wrapper.attempts = limit.read(m, Some(&Value::unknown()), settings.at);
    }
    wrapper
}

fn without_limit_at_zero(
    m: &Machine<'_>,
    settings: &Settings,
    mut wrapper: Wrapper,
    name: &str,
) -> Wrapper {
    if settings.written(m, name).and_then(|it| it.number()) == Some(0.0) {
        wrapper.attempts.value = Count::Unbounded;
    }
    wrapper
}

fn retry_go(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let wrapper = settings.wrapper(m, "retry-go", Limit::attempts("Attempts", Some(10)), None);
    let mut wrapper = without_limit_at_zero(m, settings, wrapper, "Attempts");
    wrapper.give_up_after = within_context(m, settings, "Context", None);
    wrapper.backoff = match settings.written(m, "DelayType") {
        Some(own) if own.is_function() => {
            delays_of(m, &own, wrapper.attempts.value, SECOND, settings.at)?
        }
        kind => retry_go_waits(m, settings, kind).unwrap_or(Backoff::UNKNOWN),
    };
    let retries = match retryable(m, settings, outcome)? {
        Some(error) if settings.written(m, "RetryIf").is_some() => {
            settings.allows(m, "RetryIf", &error)? == Some(true)
        }
        error => error.is_some(),
    };
    Ok((wrapper, retries))
}

fn retry_go_waits(m: &Machine<'_>, settings: &Settings, kind: Option<Value>) -> Option<Backoff> {
    let kinds: Vec<_> = match &kind {
        Some(kind) => {
            let combined = kind.chain()?.made().map(|made| made.arguments.positional.as_slice());
            combined
                .unwrap_or(std::slice::from_ref(kind))
                .iter()
                .map(|it| Some(it.chain()?.name()))
                .collect::<Option<_>>()?
        }
        None if predates(m, RETRY_GO, Version(2, 5, 0)) => vec!["BackOffDelay"],
        None => vec!["BackOffDelay", "RandomDelay"],
    };
    let time = |name| settings.number(m, name, 0.1 * SECOND).map(|it| seconds(it / SECOND));
    let has = |name| kinds.contains(&name);
    let first = if kinds == ["RandomDelay"] { Duration::ZERO } else { time("Delay")? };
    let jitter = match () {
        () if has("FullJitterBackoffDelay") => Jitter::FULL,
        () if has("RandomDelay") => Jitter::Added(time("MaxJitter")?),
        () => Jitter::None,
    };
    let cap = settings.time_limit(m, "MaxDelay", SECOND).filter(|cap| !cap.is_zero());
    Some(
        Backoff::exponential(first, if has("FixedDelay") { 1.0 } else { 2.0 })
            .with_cap(cap)
            .with_jitter(jitter),
    )
}
