//! The retriable, retryable and retries gems.

use ninefold_model::{Backoff, Count, Valued};

use super::Verdict;
use super::sleeps;
use super::{Judge, Policy, delays_of, is_error_of};
use crate::library::settings::{Limit, Settings};
use crate::library::values::ruby::{block_of, options_of};
use crate::library::{Answer, Use};
use crate::machine::{Arguments, Machine, ObjectId, Settled, Shape, Value, backoff_of, seconds};

pub(in crate::library) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let judge: Judge = match call.package() {
        "Retriable" => retriable,
        "Retryable" => retryable,
        "Retries" => retries,
        _ => return Ok(None),
    };
    let Some(block) = block_of(call.arguments) else { return Ok(None) };
    let shared = configuration(m, call.package());
    let (context, named) = match call.name() {
        "configure" => return m.call(block, Arguments::of([shared]), call.at).map(Some),
        "retriable" | "retryable" | "with_retries" => (None, 0),
        "with_context" | "retryable_with_context" => {
            let contexts = m.option(&shared, "contexts").into();
            (Some(m.entry(&contexts, &call.arguments.nth(0), call.at)?), 1)
        }
        _ => return Ok(None),
    };
    let layers = [options_of(m, call.arguments, named)].into_iter().chain(context).chain([shared]);
    let policy = Policy { judge, settings: Settings::of(layers, call.at) };
    policy.call(m, block, Arguments::starting([]), call.at).map(Some)
}

/// What `configure` sets for all of a gem's uses.
fn configuration(m: &mut Machine<'_>, gem: &str) -> Value {
    let key = format!("%{gem}");
    if m.heap.field(ObjectId::PACKAGE_STATE, &key).is_none() {
        let contexts = m.heap.record([], false);
        let fresh = m.heap.record([("contexts", contexts)], false);
        fresh.object().into_iter().for_each(|id| m.heap.edit(id).shape = Shape::Instance);
        m.heap.set(ObjectId::PACKAGE_STATE, key.as_str(), fresh);
    }
    m.heap.field(ObjectId::PACKAGE_STATE, &key).cloned().into()
}

fn retriable(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let number = |name, default| settings.number(m, name, default);
    let backoff = sleeps(|retry| {
        let grown = number("base_interval", 0.5)? * number("multiplier", 1.5)?.powi(retry);
        let (middle, spread) =
            (grown.min(number("max_interval", 60.0)?), number("rand_factor", 0.5)?);
        Some((middle * (1.0 - spread), middle * (1.0 + spread)))
    });
    let mut wrapper =
        settings.wrapper(m, "retriable", Limit::attempts("tries", Some(3)), Some(backoff));
    wrapper.give_up_after =
        number("max_elapsed_time", 900.0).filter(|it| it.is_finite()).map(seconds);
    if let Some(given) = settings.get(m, "intervals") {
        let listed = m.items(&given);
        let count = given.derive(listed.as_ref().map(|listed| listed.len() as f64));
        wrapper.attempts = Limit::retries("intervals", 0).read(m, Some(&count), settings.at);
        wrapper.backoff = listed.map_or(Backoff::UNKNOWN, |listed| {
            backoff_of(&listed.iter().map(Value::bounds).collect::<Vec<_>>())
        });
        wrapper.setting = None;
    }
    // As a hash, it holds the messages that each class must have.
    let classes = settings.get(m, "on");
    let is_hash = classes.as_ref().is_some_and(|it| m.heap.shaped(it, Shape::Record).is_some());
    Ok((wrapper, is_error_of(m, outcome, classes.filter(|_| !is_hash))))
}

fn retryable(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let mut wrapper = settings.wrapper(m, "retryable", Limit::attempts("tries", Some(2)), None);
    if let Some(tries) = settings.get(m, "tries").filter(|it| it.text() == Some("infinite")) {
        wrapper.attempts = Valued::set(Count::Unbounded, m.span_of(&tries, settings.at));
    }
    let sleep = settings.get(m, "sleep").unwrap_or(1.0.into());
    wrapper.backoff = if sleep.is_function() {
        // The gem counts its retries from 0.
        let from_zero = Value::native(move |m, given, at| {
            m.call(&sleep, Arguments::of([given.nth(0).number().map(|it| it - 1.0).into()]), at)
        });
        delays_of(m, &from_zero, wrapper.attempts.value, 1.0, settings.at)?
    } else {
        sleeps(|_| sleep.bounds())
    };
    let is_spared = outcome.as_ref().err().zip(settings.get(m, "not"));
    let is_spared =
        is_spared.is_some_and(|(error, classes)| m.is_instance(error, &classes) == Some(true));
    Ok((wrapper, !is_spared && is_error_of(m, outcome, settings.get(m, "on"))))
}

fn retries(m: &mut Machine<'_>, settings: &Settings, outcome: &mut Settled) -> Verdict {
    let backoff = sleeps(|retry| {
        let base = settings.number(m, "base_sleep_seconds", 0.5)?;
        let most = (base * 2_f64.powi(retry)).min(settings.number(m, "max_sleep_seconds", 1.0)?);
        Some((base.max(most / 2.0), most))
    });
    let wrapper =
        settings.wrapper(m, "with_retries", Limit::attempts("max_tries", Some(3)), Some(backoff));
    Ok((wrapper, is_error_of(m, outcome, settings.get(m, "rescue"))))
}
