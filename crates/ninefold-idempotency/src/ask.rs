//! One request to the store, with its timeout and its retries.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::poll_immediate;
use ninefold_retry::{Classify, Policy, Run, Step, Terms};
use tokio::time::{sleep, timeout};

use crate::Idempotency;
use crate::store::StoreError;

impl<S> Idempotency<S> {
    /// Drives the policy itself, since an outer scope's deadline must not keep a result from being stored.
    pub(crate) async fn ask<T, F>(
        &self,
        policy: &Policy,
        attempt: impl Fn() -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let mut run = Run::new(policy, Terms::default(), Duration::ZERO);
        loop {
            run.next(Duration::ZERO, random);
            let error = match self.timed(attempt()).await {
                Ok(answer) => {
                    run.succeeded(Duration::ZERO);
                    return Ok(answer);
                }
                Err(error) => error,
            };
            match run.failed(error.classify(), Duration::ZERO, random) {
                Step::Wait(delay) => sleep(delay).await,
                _ => return Err(error),
            }
        }
    }

    pub(crate) async fn timed<T>(
        &self,
        attempt: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let (allowed, mut attempt) = (self.settings.store_timeout, pin!(attempt));
        // A store that answers at once needs no timer.
        if let Some(answer) = poll_immediate(attempt.as_mut()).await {
            return answer;
        }
        let answer = timeout(allowed, attempt).await;
        answer.unwrap_or_else(|_| Err(StoreError::transient(format!("no answer in {allowed:?}"))))
    }
}

pub(crate) fn random() -> u64 {
    fastrand::u64(..)
}
