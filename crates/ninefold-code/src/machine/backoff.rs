//! Finds the simplest backoff that gives some sleeps.

use std::time::Duration;

use ninefold_model::{Backoff, Jitter, Schedule};

/// The least and the most that a sleep may last, in seconds. `None` if that can't be read.
pub(crate) type Sleep = Option<(f64, f64)>;

pub(crate) fn seconds(seconds: f64) -> Duration {
    // Rounding keeps `0.1 * 3` from showing as 300.000000004 ms.
    let rounded = (seconds.max(0.0) * 1e6).round() / 1e6;
    Duration::try_from_secs_f64(rounded).unwrap_or(Duration::MAX)
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * a.abs().max(b.abs()) + 1e-9
}

/// The simplest backoff that gives these sleeps.
pub(crate) fn backoff_of(sleeps: &[Sleep]) -> Backoff {
    let Some(sleeps) = sleeps.iter().copied().collect::<Option<Vec<_>>>() else {
        return Backoff::UNKNOWN;
    };
    let Some(&(least, most)) = sleeps.first() else { return Backoff::NONE };
    let lows = || sleeps.iter().map(|sleep| sleep.0).collect::<Vec<_>>();
    if sleeps.iter().all(|sleep| close(sleep.0, sleep.1)) {
        return schedule_of(&lows());
    }
    let spread = most - least;
    if least > 0.0
        && sleeps.iter().all(|it| close(it.1 - it.0, spread) || close(it.0, it.1))
        && spread > 0.0
    {
        return schedule_of(&lows()).with_jitter(Jitter::Added(seconds(spread)));
    }
    let ratios = sleeps.iter().filter(|sleep| sleep.1 > 0.0).map(|sleep| sleep.0 / sleep.1);
    let jitter = Jitter::Scaled { least: ratios.fold(1.0, f64::min).max(0.0), most: 1.0 };
    schedule_of(&sleeps.iter().map(|sleep| sleep.1).collect::<Vec<_>>()).with_jitter(jitter)
}

fn schedule_of(waits: &[f64]) -> Backoff {
    let (first, last) = (waits[0], waits[waits.len() - 1]);
    if waits.iter().all(|&wait| close(wait, first)) {
        return Backoff::fixed(seconds(first));
    }
    let fits = |wait: &dyn Fn(f64) -> f64| {
        let all = waits.iter().enumerate().all(|(n, &real)| close(wait(n as f64).min(last), real));
        all.then(|| (!close(wait(waits.len() as f64 - 1.0), last)).then(|| seconds(last)))
    };
    let (factor, step) = (waits[1] / first, waits[1] - first);
    if first > 0.0
        && factor > 1.0
        && let Some(cap) = fits(&|n| first * factor.powf(n))
    {
        return Backoff::exponential(seconds(first), (factor * 1e6).round() / 1e6).with_cap(cap);
    }
    if step > 0.0
        && let Some(cap) = fits(&|n| first + step * n)
    {
        return Backoff::new(Schedule::Linear { first: seconds(first), step: seconds(step) })
            .with_cap(cap);
    }
    Backoff::new(Schedule::Listed(waits.iter().map(|&wait| seconds(wait)).collect()))
}
