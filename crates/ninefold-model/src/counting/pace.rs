//! Drives one policy's step through time, in a few moves however many attempts it allows.

use std::ops::Range;
use std::time::Duration;

use crate::{Count, Policy, Schedule, TimeLimit};

/// Stepping through this many retries costs less than asking whether their waits still grow.
const ALWAYS_STEPPED: u64 = 12;
/// Past this many retries a wait that still grows is taken to stay as it is.
const STEPPED_RETRIES: u64 = 2_000;

/// A policy's retries when every wait is as short as it can be.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) retries: Count,
    pub(super) last_start: Duration,
}

impl Pace {
    /// Attempts that each take `duration`, and start before `budget`.
    pub(super) fn fastest(policy: &Policy, duration: Duration, budget: Duration) -> Self {
        let next_start = |made: u64, start: Duration| {
            let next = policy.step(made, start..start.saturating_add(duration))?.least;
            (next < budget || budget == Duration::MAX).then_some(next)
        };
        let (mut made, mut start) = (1, Duration::ZERO);
        let period = loop {
            let Some(next) = next_start(made, start) else {
                return Self { retries: Count::Finite(made - 1), last_start: start };
            };
            if is_steady(policy, made - 1) {
                break next - start;
            }
            (made, start) = (made + 1, next);
        };
        let has_end = policy.time_limit.is_some() || budget < Duration::MAX;
        if policy.attempts.value == Count::Unbounded && (period.is_zero() || !has_end) {
            return Self { retries: Count::Unbounded, last_start: start };
        }
        // From here the starts are evenly spaced, so search for the last one.
        let start_after = |extra: u64| start.saturating_add(times(period, extra));
        let (mut reached, mut beyond) =
            (1, policy.attempts.value.finite().unwrap_or(u64::MAX) - made + 1);
        while beyond - reached > 1 {
            let extra = reached + (beyond - reached) / 2;
            match next_start(made + extra - 1, start_after(extra - 1)) {
                Some(_) => reached = extra,
                None => beyond = extra,
            }
        }
        Self { retries: Count::Finite(made + reached - 1), last_start: start_after(reached) }
    }

    /// The earliest start of the attempt after which the policy gives up. `MAX` if it never does.
    pub(super) fn gives_up_from(self, policy: &Policy, durations: Range<Duration>) -> Duration {
        let first_wait = policy.backoff.delay(0);
        let is_fixed = durations.is_empty() && first_wait.least == first_wait.most;
        match (&policy.time_limit, self.retries) {
            (None, Count::Unbounded) => Duration::MAX,
            (Some(limit), Count::Unbounded) => limit.duration(),
            // With longer waits or attempts, a time limit is met after fewer of them.
            (Some(TimeLimit::GiveUp(after)), _) if !is_fixed => {
                self.last_start.min(after.saturating_sub(durations.start))
            }
            (Some(TimeLimit::Age(_)), _) if !is_fixed => Duration::ZERO,
            _ => self.last_start,
        }
    }
}

/// The latest that the last attempt starts, after so many retries of attempts that take `duration`.
pub(super) fn longest(policy: &Policy, retries: Count, duration: Duration) -> Duration {
    let gap = |retry: u64| {
        let wait = policy.backoff.delay(retry).most;
        if policy.waits_from_start { wait } else { wait.saturating_add(duration) }
    };
    let retries = retries.finite().unwrap_or(u64::MAX);
    let mut total = Duration::ZERO;
    for retry in 0..retries {
        if is_steady(policy, retry) {
            total = total.saturating_add(times(gap(retry), retries - retry));
            break;
        }
        total = total.saturating_add(gap(retry));
    }
    let last_wait = policy.backoff.delay(retries.saturating_sub(1)).most;
    policy
        .time_limit
        .as_ref()
        .map_or(total, |limit| total.min(limit.duration().saturating_add(last_wait)))
}

/// Whether every wait from this retry on is the same.
fn is_steady(policy: &Policy, retry: u64) -> bool {
    match &policy.backoff.schedule {
        _ if retry < ALWAYS_STEPPED && policy.attempts.value != Count::Unbounded => false,
        Schedule::Listed(waits) => retry + 1 >= waits.len() as u64,
        _ => {
            retry >= STEPPED_RETRIES
                || policy.backoff.delay(retry) == policy.backoff.delay(u64::MAX)
        }
    }
}

fn times(time: Duration, count: u64) -> Duration {
    let nanos = time.as_nanos().saturating_mul(u128::from(count));
    if nanos >= Duration::MAX.as_nanos() { Duration::MAX } else { Duration::from_nanos_u128(nanos) }
}
