//! Policies that tests share.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ninefold_retry::{Backoff, Error, Event, Policy, PolicyBuilder, Reason};

pub(crate) const MINUTE: Duration = Duration::from_secs(60);

/// Rounds away the real time that a test takes.
pub(crate) fn minutes(time: Duration) -> u64 {
    (time + MINUTE / 2).as_secs() / 60
}

/// The standard policy without its waits.
pub(crate) fn prompt() -> PolicyBuilder {
    Policy::builder().backoff(Backoff::NONE)
}

pub(crate) fn ending<E>(error: &Error<E>) -> (Reason, u32) {
    (error.reason, error.attempts)
}

/// The waits that a policy or an SDK has asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Waits(Arc<Mutex<Vec<Duration>>>);

impl Waits {
    pub(crate) fn watch(&self, policy: PolicyBuilder) -> Policy {
        let waits = self.clone();
        let record = move |event| {
            if let Event::Retrying { delay, .. } = event {
                waits.push(delay);
            }
        };
        policy.on_event(record).build().unwrap()
    }

    pub(crate) fn push(&self, wait: Duration) {
        self.0.lock().unwrap().push(wait);
    }

    pub(crate) fn take(&self) -> Vec<Duration> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
