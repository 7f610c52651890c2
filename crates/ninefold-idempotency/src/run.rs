//! One call: claim the key, then do the work and store its result, or replay another's.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::LazyLock;
use std::time::Duration;

use ninefold_retry::{Backoff, Class, Classify, Jitter, Policy};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};

use crate::ask::random;
use crate::canonical::Canonical;
use crate::lease::{self, Term};
use crate::store::{Claimed, FORMAT, Outcome, Record, Request, StoreError};
use crate::{Claim, Error, Idempotency, Key, Store};

const SETTLING_ATTEMPTS: u32 = 4;

/// For what follows a claim. It has no quota: a result that is not stored costs a rerun.
static SETTLING_RETRIES: LazyLock<Policy> = LazyLock::new(|| {
    Policy::builder().attempts(SETTLING_ATTEMPTS).without_quota().build().expect("valid settings")
});

const POLLING: Backoff = Backoff::exponential(Duration::from_millis(10), Duration::from_secs(1))
    .with_jitter(Jitter::Equal);

/// A result, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply<T> {
    pub value: T,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// This call did the work, and stored the result.
    Work,
    /// An earlier call did.
    Replay,
    /// This call did the work, and then the store failed. A repeat may run it again, as after a crash.
    Unrecorded,
}

impl<S: Store> Idempotency<S> {
    /// Does the work once for the key, and gives its result to every repeat.
    ///
    /// The payload is whatever must be the same in a repeat. An `Err` from the work frees the key: to
    /// have a refusal replayed, return it inside the `Ok`.
    ///
    /// # Errors
    ///
    /// See [`Error`].
    pub async fn run<T, E, W>(
        &self,
        key: Key,
        payload: &(impl Serialize + ?Sized),
        work: impl FnOnce(Claim) -> W,
    ) -> Result<T, Error<E>>
    where
        W: Future<Output = Result<T, E>>,
        T: Serialize + DeserializeOwned,
    {
        Ok(self.run_detailed(key, payload, work).await?.value)
    }

    /// As [`run`](Self::run), and tells a replay from a first result.
    ///
    /// # Errors
    ///
    /// See [`Error`].
    pub async fn run_detailed<T, E, W>(
        &self,
        key: Key,
        payload: &(impl Serialize + ?Sized),
        work: impl FnOnce(Claim) -> W,
    ) -> Result<Reply<T>, Error<E>>
    where
        W: Future<Output = Result<T, E>>,
        T: Serialize + DeserializeOwned,
    {
        self.run_fingerprinted(&key, &self.fingerprint(payload)?, work).await
    }

    pub(crate) fn fingerprint<E>(
        &self,
        payload: &(impl Serialize + ?Sized),
    ) -> Result<String, Error<E>> {
        let mut text = Canonical::new(self.store.dialect());
        text.value(&serde_json::to_value(payload).map_err(Error::BadPayload)?);
        Ok(text.into_hash(&[]))
    }

    pub(crate) async fn run_fingerprinted<T, E, W>(
        &self,
        key: &Key,
        fingerprint: &str,
        work: impl FnOnce(Claim) -> W,
    ) -> Result<Reply<T>, Error<E>>
    where
        W: Future<Output = Result<T, E>>,
        T: Serialize + DeserializeOwned,
    {
        let id = &*self.record_id(key)?;
        let owner = crate::owner::next();
        let owner = owner.as_str();
        let retention = self.settings.retention;
        let request = Request { id, owner, fingerprint, lease: None, retention };
        let term = match self.claim_or_wait(request).await? {
            Ok(term) => term,
            Err(outcome) => return replay(outcome),
        };
        // The block keeps even the closure's own code from running on a lapsed claim.
        let work = pin!(async { work(Claim(id.into())).await });
        // A transaction holds its claim by a lock, and a renewal would queue behind the work's statements.
        let output = if self.store.is_transaction() {
            Some(work.await)
        } else {
            lease::keep(term, work, || self.renew(request)).await
        };
        match output.ok_or(Error::LeaseLost)? {
            Ok(value) => {
                let origin = self.record(request, self.outcome_of(&value)).await?;
                Ok(Reply { value, origin })
            }
            Err(error) => {
                let release = || self.store.release(request);
                if let Err(error) = self.ask(&SETTLING_RETRIES, release).await {
                    tracing::warn!(id = request.id, %error, "an idempotency claim was not released");
                }
                Err(Error::Work(error))
            }
        }
    }

    /// Deletes a key's record, whatever its state, so that the next call runs the work.
    ///
    /// It is for an operator who has found that crashed work had no effect.
    ///
    /// # Errors
    ///
    /// If the key is empty, or the store fails.
    pub async fn forget(&self, key: &Key) -> Result<(), Error<Infallible>> {
        // A second attempt could delete a successor's record.
        self.timed(self.store.forget(&self.record_id(key)?)).await.map_err(Error::Store)
    }

    fn record_id<E>(&self, key: &Key) -> Result<String, Error<E>> {
        key.record_id(&self.settings.operation, self.store.dialect()).ok_or(Error::EmptyKey)
    }

    /// Gives the term of a new claim, or else the outcome that is stored.
    async fn claim_or_wait<E>(
        &self,
        request: Request<'_>,
    ) -> Result<Result<Term, Outcome>, Error<E>> {
        let (mut first_refusal, mut polls) = (None, 0);
        loop {
            let claim = || async {
                let (term, request) = self.leased(request);
                Ok((term, self.store.claim(request).await?))
            };
            let record = match self.ask(&self.settings.claim_retries, claim).await {
                Ok((term, Claimed::Yours)) => return Ok(Ok(term)),
                Ok((_, Claimed::Taken(record))) => record,
                Err(error) => {
                    // The claim may have been made though no reply came.
                    _ = self.timed(self.store.release(request)).await;
                    return Err(Error::Store(error));
                }
            };
            if let Some(outcome) = outcome_for(record, request.fingerprint)? {
                return Ok(Err(outcome));
            }
            let now = Instant::now();
            let waited = now - *first_refusal.get_or_insert(now);
            let remaining = self.settings.patience.saturating_sub(waited);
            if remaining.is_zero() {
                return Err(Error::InProgress);
            }
            let pause = POLLING.delay(Class::Transient, polls, Duration::ZERO, random);
            sleep(pause.min(remaining)).await;
            polls = polls.saturating_add(1);
        }
    }

    fn leased<'a>(&self, request: Request<'a>) -> (Term, Request<'a>) {
        let term = self.settings.lease.starting_now(self.settings.retention);
        (term, Request { lease: term.length, ..request })
    }

    async fn renew(&self, request: Request<'_>) -> Result<Option<Term>, StoreError> {
        let renew = || async {
            let (term, request) = self.leased(request);
            Ok(self.store.renew(request).await?.then_some(term))
        };
        self.ask(&SETTLING_RETRIES, renew).await
    }

    fn outcome_of(&self, value: &impl Serialize) -> Outcome {
        let most = self.settings.largest_result;
        match serde_json::to_string(value) {
            Ok(json) if json.len() <= most => Outcome::Result(json),
            Ok(json) => {
                Outcome::NotStored(format!("it has {} bytes, and the limit is {most}", json.len()))
            }
            Err(error) => Outcome::NotStored(error.to_string()),
        }
    }

    async fn record<E>(
        &self,
        request: Request<'_>,
        mut outcome: Outcome,
    ) -> Result<Origin, Error<E>> {
        let mut refusals = 0;
        loop {
            let complete = || self.store.complete(request, &outcome);
            match (self.ask(&SETTLING_RETRIES, complete).await, outcome) {
                (Ok(true), Outcome::Result(_)) => return Ok(Origin::Work),
                (Ok(false), _) => return Err(Error::LeaseLost),
                (Err(error), _) if self.store.is_transaction() => return Err(Error::Store(error)),
                (Ok(true), Outcome::NotStored(reason)) => {
                    return Err(Error::ResultNotStored(reason));
                }
                // The store may take a mark that the work is done. That loses the result for good, and
                // a refusal can be one connection's, as after a failover, so the mark comes last.
                (Err(error), result @ Outcome::Result(_))
                    if error.classify().class == Class::Permanent =>
                {
                    refusals += 1;
                    outcome = if refusals < SETTLING_ATTEMPTS {
                        sleep(POLLING.delay(Class::Transient, refusals, Duration::ZERO, random))
                            .await;
                        result
                    } else {
                        Outcome::NotStored(error.to_string())
                    };
                }
                // An error would invite a repeat, and nothing is left to stop one.
                (Err(error), _) => {
                    tracing::error!(id = request.id, %error, "work is done but not recorded");
                    return Ok(Origin::Unrecorded);
                }
            }
        }
    }
}

/// `None` while the work is in progress.
fn outcome_for<E>(record: Record, fingerprint: &str) -> Result<Option<Outcome>, Error<E>> {
    if record.format != FORMAT {
        let reason = format!("it has format {}, and this release reads {FORMAT}", record.format);
        return Err(Error::Unreadable(reason));
    }
    if record.fingerprint.is_some_and(|stored| stored != fingerprint) {
        return Err(Error::DifferentPayload);
    }
    Ok(record.outcome)
}

fn replay<T: DeserializeOwned, E>(outcome: Outcome) -> Result<Reply<T>, Error<E>> {
    match outcome {
        Outcome::Result(json) => match serde_json::from_str(&json) {
            Ok(value) => Ok(Reply { value, origin: Origin::Replay }),
            Err(error) => Err(Error::Unreadable(format!("its result is of another type: {error}"))),
        },
        Outcome::NotStored(reason) => Err(Error::ResultNotStored(reason)),
    }
}
