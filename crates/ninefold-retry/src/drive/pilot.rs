//! What the blocking and the async driver share: the clock, the random source, the scope and the hook.

use std::time::Duration;

use super::Attempt;
use super::scope::{self, Inward, Outside, Outward};
#[cfg(feature = "redis")]
use crate::fleet::Permit;
use crate::{Class, Error, Event, Failure, Policy, Reason, Run, Step, Terms, clock};

#[derive(Debug)]
pub(super) struct Pilot<'a> {
    run: Run<'a>,
    policy: &'a Policy,
    needs_time: bool,

    /// For the attempt under way, and what it has reported so far.
    inward: Inward,
    outward: Outward,
    last_failure: Option<Failure>,
    #[cfg(feature = "redis")]
    permit: Option<Box<Permit>>,
}

impl<'a> Pilot<'a> {
    #[inline]
    pub(super) fn new(policy: &'a Policy, mut terms: Terms<'a>) -> Self {
        let outer = scope::inward();
        (terms.deadline, terms.retried_outside) = (outer.deadline(), outer.is_retried_outside());
        let needs_time = Run::needs_time(policy, &terms);
        let run = Run::new(policy, terms, if needs_time { clock::now() } else { Duration::ZERO });
        let mut inward = outer;
        if policy.attempts > 1 && !policy.is_waiter {
            inward.outside |= Outside::HAS_POLICY;
        }
        Self {
            run,
            policy,
            needs_time,
            inward,
            outward: Outward::default(),
            last_failure: None,
            #[cfg(feature = "redis")]
            permit: None,
        }
    }

    #[inline]
    fn now(&self) -> Duration {
        if self.needs_time { clock::now() } else { Duration::ZERO }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Step {
        let step = self.run.next(self.now(), random);
        if let Step::Attempt(until) = step {
            (self.inward, self.outward) = (self.inward.until(until), Outward::default());
            #[cfg(feature = "redis")]
            if let Some(permit) = &mut self.permit {
                permit.spend();
            }
        }
        step
    }

    #[inline]
    pub(super) fn attempt(&self) -> Attempt {
        Attempt { number: self.run.attempts(), until: self.inward.deadline() }
    }

    /// Runs or polls the attempt.
    #[inline]
    pub(super) fn enter<T>(&mut self, work: impl FnOnce() -> T) -> T {
        scope::enter(self.inward, &mut self.outward, work)
    }

    #[inline]
    pub(super) fn succeeded(&mut self) {
        self.run.succeeded(self.now());
        #[cfg(feature = "redis")]
        if let Some(quota) = &self.policy.fleet_quota {
            quota.deposit(self.permit.as_ref().map_or(1, |permit| permit.reward));
        }
        if self.run.attempts() > 1 {
            self.policy.hook.tell(Event::Recovered { attempts: self.run.attempts() });
        }
    }

    #[inline]
    pub(super) fn failed(&mut self, mut failure: Failure) -> Step {
        failure.already_retried |= self.outward.contains(Outward::GAVE_UP)
            || (failure.from_sdk && !self.outward.contains(Outward::SDK_STOOD_ASIDE));
        failure.from_sdk = false;
        failure.write_in_doubt |= self.outward.contains(Outward::WRITE_IN_DOUBT);
        // One request that may have arrived is enough to make the whole call so.
        let was_sent = self.last_failure.is_some_and(|earlier| earlier.may_have_been_sent);
        self.last_failure =
            Some(Failure { may_have_been_sent: failure.may_have_been_sent || was_sent, ..failure });
        let step = self.run.failed(failure, self.now(), random);
        if let Step::Wait(delay) = step {
            #[cfg(feature = "redis")]
            if let Some(quota) = &self.policy.fleet_quota {
                let spare = self.run.deadline().map(|end| end.saturating_sub(self.now() + delay));
                self.permit = Some(Permit::ask(quota, failure.class, delay, spare));
                return step;
            }
            self.announce_retry(failure.class, delay);
        }
        step
    }

    #[inline]
    fn announce_retry(&self, class: Class, delay: Duration) {
        self.policy.hook.tell(Event::Retrying { attempt: self.run.attempts(), class, delay });
    }

    /// The question to the fleet, if the wait that [`Self::failed`] gave still needs its answer.
    #[cfg(feature = "redis")]
    #[inline]
    pub(super) fn open_question(&mut self) -> Option<&mut Permit> {
        self.permit.as_deref_mut().filter(|permit| permit.is_asking())
    }

    /// Gives that wait again, or the reason to stop.
    #[cfg(feature = "redis")]
    #[cold]
    pub(super) fn answered(&mut self, is_allowed: bool) -> Step {
        match self.permit.as_deref().filter(|_| is_allowed) {
            Some(&Permit { class, delay, .. }) => {
                self.announce_retry(class, delay);
                Step::Wait(delay)
            }
            None => self.run.stop(Reason::QuotaSpent),
        }
    }

    /// An attempt that is cut off while a layer inside it retries has been retried, though that layer never said so.
    #[cfg(feature = "tokio")]
    pub(super) fn timed_out(&self) -> Failure {
        let already_retried = self.outward.contains(Outward::BEGAN_RETRYING);
        Failure { already_retried, ..Failure::TIMEOUT }
    }

    /// Tells the layers outside, each time that this one is left unfinished.
    #[cfg(feature = "tokio")]
    pub(super) fn pause(&self) {
        if self.run.attempts() > 1 || self.outward.contains(Outward::BEGAN_RETRYING) {
            scope::report(Outward::BEGAN_RETRYING);
        }
    }

    pub(super) fn give_up<E>(&self, reason: Reason, last: Option<E>) -> Error<E> {
        let attempts = self.run.attempts();
        let mut failure = self.last_failure.unwrap_or(Failure::TIMEOUT.never_sent());
        // An outer layer must not get round a brake, or repeat what this one would not. It may retry
        // where this one had no turn to: with one attempt, or with only the outer attempt's time.
        failure.write_in_doubt |= reason == Reason::NotSafeToRepeat
            || (self.run.has_token() && failure.may_have_been_sent && reason != Reason::Permanent);
        failure.already_retried |= failure.write_in_doubt
            || match reason {
                Reason::QuotaSpent | Reason::NotSafeToRepeat => true,
                Reason::Permanent => false,
                Reason::AttemptsSpent | Reason::Deadline | Reason::RetriedElsewhere => attempts > 1,
            };
        let mut news = self.outward & Outward::SDK_STOOD_ASIDE;
        news.set(Outward::GAVE_UP, failure.already_retried);
        news.set(Outward::WRITE_IN_DOUBT, failure.write_in_doubt);
        scope::report(news);
        self.policy.hook.tell(Event::GaveUp { attempts, reason });
        Error { reason, attempts, last, failure }
    }
}

/// Each thread's generator has a seed of its own, so clones of a policy do not wait alike.
#[inline]
fn random() -> u64 {
    fastrand::u64(..)
}
