//! One call's way through a policy, as a state machine with no clock, sleep or randomness of its own.

use std::time::Duration;

use crate::{Class, Failure, Limiter, Policy, Reason};

/// What is particular to one call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms<'a> {
    /// A time by which the call must have ended, besides the policy's own.
    pub deadline: Option<Duration>,
    /// A second request could duplicate the effect.
    pub not_safe_to_repeat: bool,
    /// It is safe to repeat by a token, which a layer further out might make anew.
    pub has_token: bool,
    /// A layer further out is retrying, and has asked this one not to.
    pub retried_outside: bool,
    /// In place of the policy's.
    pub limiter: Option<&'a Limiter>,
}

/// What to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Make an attempt, and give it until this time, if there is one.
    Attempt(Option<Duration>),
    /// Wait this long, then call [`Run::next`].
    Wait(Duration),
    Stop(Reason),
}

/// One call. Ask for the [`next`](Self::next) step, and report how each attempt went.
///
/// Dropping it gives back the tokens of a retry that was never begun. One that was begun has spent them.
///
/// ```
/// use std::time::Duration;
/// use ninefold_retry::{Failure, Policy, Reason, Run, Step, Terms};
///
/// let policy = Policy::standard();
/// let (mut now, random) = (Duration::ZERO, || u64::MAX / 2);
/// let mut run = Run::new(&policy, Terms::default(), now);
/// let mut step = run.next(now, random);
/// let reason = loop {
///     step = match step {
///         Step::Attempt(_) => run.failed(Failure::TRANSIENT, now, random),
///         Step::Wait(delay) => {
///             now += delay;
///             run.next(now, random)
///         }
///         Step::Stop(reason) => break reason,
///     };
/// };
/// assert_eq!((reason, run.attempts()), (Reason::AttemptsSpent, 3));
/// assert_eq!(now.as_millis(), 74); // Just under half of 50 ms, and of 100 ms.
/// ```
#[derive(Debug)]
pub struct Run<'a> {
    policy: &'a Policy,
    terms: Terms<'a>,
    attempts: u32,
    /// The cost of the retry that is awaited.
    held: Option<u32>,
    /// What the attempt under way gives back if it succeeds.
    reward: u32,
    last_delay: Duration,
    sent_at: Duration,
    had_last_poll: bool,
}

impl<'a> Run<'a> {
    #[inline]
    pub fn new(policy: &'a Policy, mut terms: Terms<'a>, now: Duration) -> Self {
        terms.deadline =
            earlier(terms.deadline, policy.deadline.map(|allowed| now.saturating_add(allowed)));
        terms.limiter = terms.limiter.or(policy.limiter.as_ref());
        Self {
            policy,
            terms,
            attempts: 0,
            held: None,
            reward: 1,
            last_delay: Duration::ZERO,
            sent_at: now,
            had_last_poll: false,
        }
    }

    /// Whether the times given to a run on these terms matter. If not, a driver need read no clock.
    #[inline]
    pub fn needs_time(policy: &Policy, terms: &Terms<'_>) -> bool {
        policy.needs_time || terms.deadline.is_some() || terms.limiter.is_some()
    }

    /// The attempts begun so far.
    #[inline]
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    pub(crate) fn has_token(&self) -> bool {
        self.terms.has_token
    }

    #[cfg(feature = "redis")]
    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.terms.deadline
    }

    /// The step at the start, and after each wait.
    #[inline]
    pub fn next(&mut self, now: Duration, random: impl FnOnce() -> u64) -> Step {
        if self.terms.deadline.is_some_and(|deadline| now >= deadline) {
            return self.stop(Reason::Deadline);
        }
        if let Some(limiter) = self.terms.limiter
            && let Some(step) = self.await_turn(limiter, now, random)
        {
            return step;
        }
        self.attempts += 1;
        self.reward = self.held.take().unwrap_or(1);
        self.sent_at = now;
        Step::Attempt(earlier(
            self.terms.deadline,
            self.policy.attempt_timeout.map(|allowed| now.saturating_add(allowed)),
        ))
    }

    /// `None` if the limiter lets the attempt go now.
    #[inline(never)]
    fn await_turn(
        &mut self,
        limiter: &Limiter,
        now: Duration,
        random: impl FnOnce() -> u64,
    ) -> Option<Step> {
        let wait = limiter.lock().acquire(now).err()?;
        if self.would_pass_deadline(now, wait) {
            return Some(self.stop(Reason::Deadline));
        }
        // Callers that wait for the same turn must not all wake for it.
        let spread = wait.mul_f64(1.0 + random() as f64 / u64::MAX as f64);
        Some(Step::Wait(if self.would_pass_deadline(now, spread) { wait } else { spread }))
    }

    #[inline]
    pub fn succeeded(&mut self, now: Duration) {
        self.observe(now, false);
        if let Some(quota) = &self.policy.quota {
            quota.deposit(self.reward);
        }
    }

    /// Gives a wait, which may be zero, or the reason to stop.
    #[inline]
    pub fn failed(
        &mut self,
        failure: Failure,
        now: Duration,
        random: impl FnOnce() -> u64,
    ) -> Step {
        self.observe(now, failure.class == Class::Throttle);
        if let Some(reason) = self.objection(failure, now) {
            return Step::Stop(reason);
        }
        let backoff = &self.policy.backoff;
        self.last_delay =
            backoff.delay(failure.class, self.attempts.saturating_sub(1), self.last_delay, random);
        let delay = failure
            .retry_after
            .map_or(self.last_delay, |hint| backoff.honouring(self.last_delay, hint));
        if self.would_pass_deadline(now, delay) {
            return self
                .pause_before_last_poll(now)
                .map_or(Step::Stop(Reason::Deadline), Step::Wait);
        }
        if let Some(quota) = &self.policy.quota {
            self.held = quota.withdraw(failure.class);
            if self.held.is_none() {
                return Step::Stop(Reason::QuotaSpent);
            }
        }
        Step::Wait(delay)
    }

    /// A waiter looks once more, just early enough for the answer to arrive.
    fn pause_before_last_poll(&mut self, now: Duration) -> Option<Duration> {
        let is_due = self.policy.is_waiter && !std::mem::replace(&mut self.had_last_poll, true);
        let remaining = self.terms.deadline.filter(|_| is_due)?.saturating_sub(now);
        Some(remaining - (remaining / 2).min(Duration::from_secs(1)))
    }

    #[inline]
    fn objection(&self, failure: Failure, now: Duration) -> Option<Reason> {
        let is_anothers = (failure.already_retried && !self.policy.multiplies)
            || (self.terms.retried_outside && !self.policy.is_waiter);
        Some(match failure.class {
            Class::Permanent => Reason::Permanent,
            _ if failure.write_in_doubt
                || (self.terms.not_safe_to_repeat && failure.may_have_been_sent) =>
            {
                Reason::NotSafeToRepeat
            }
            _ if self.would_pass_deadline(now, Duration::ZERO) => Reason::Deadline,
            _ if is_anothers => Reason::RetriedElsewhere,
            _ if self.attempts >= self.policy.attempts => Reason::AttemptsSpent,
            _ => return None,
        })
    }

    #[inline]
    fn would_pass_deadline(&self, now: Duration, wait: Duration) -> bool {
        self.terms.deadline.is_some_and(|deadline| now.saturating_add(wait) >= deadline)
    }

    #[inline]
    fn observe(&self, now: Duration, throttled: bool) {
        if let Some(limiter) = self.terms.limiter {
            limiter.observe(self.sent_at, now, throttled);
        }
    }

    pub(crate) fn stop(&mut self, reason: Reason) -> Step {
        self.refund();
        Step::Stop(reason)
    }

    #[inline]
    fn refund(&mut self) {
        if let (Some(cost), Some(quota)) = (self.held.take(), &self.policy.quota) {
            quota.deposit(cost);
        }
    }
}

impl Drop for Run<'_> {
    #[inline]
    fn drop(&mut self) {
        self.refund();
    }
}

#[inline]
pub(crate) fn earlier(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}
