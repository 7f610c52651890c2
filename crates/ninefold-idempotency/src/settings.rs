//! One operation's store and settings.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ninefold_retry::Policy;

use crate::SettingError;
use crate::lease::Lease;
use crate::store::LONGEST;

/// Runs one operation's work once for each key. Make one, and keep or clone it.
#[derive(Clone, Debug)]
pub struct Idempotency<S> {
    pub(crate) store: S,
    pub(crate) settings: Settings,
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) operation: Arc<str>,
    pub(crate) lease: Lease,
    pub(crate) retention: Duration,
    pub(crate) patience: Duration,
    pub(crate) store_timeout: Duration,
    pub(crate) largest_result: usize,
    pub(crate) claim_retries: Policy,
}

impl<S> Idempotency<S> {
    /// The operation's name is part of each record's id, so one store can serve many, and a new name forgets every key.
    pub fn new(store: S, operation: &str) -> Self {
        let settings = Settings {
            operation: operation.into(),
            lease: Lease::Usual,
            retention: Duration::from_hours(24),
            patience: Duration::ZERO,
            store_timeout: Duration::from_secs(3),
            largest_result: 1 << 20,
            claim_retries: Policy::standard(),
        };
        Self { store, settings }
    }

    /// Starts from [`Idempotency::new`].
    pub fn builder(store: S, operation: &str) -> IdempotencyBuilder<S> {
        IdempotencyBuilder(Self::new(store, operation))
    }

    pub fn store(&self) -> &S {
        &self.store
    }

    /// The same operation and settings on another store, such as a pool's connection.
    pub fn on<T>(&self, store: T) -> Idempotency<T> {
        Idempotency { store, settings: self.settings.clone() }
    }

    /// For one Lambda invocation: its claims last until a second after `context.deadline()`, with no renewal.
    ///
    /// A lease that was set, or a ban on takeover, stays as it is.
    pub fn until(&self, deadline: SystemTime) -> Idempotency<&S> {
        let mut invocation = self.on(&self.store);
        if let Lease::Usual | Lease::Until(_) = self.settings.lease {
            invocation.settings.lease = Lease::Until(deadline);
        }
        invocation
    }
}

/// Changes an [`Idempotency`]. Of two settings for one thing, the later wins.
#[derive(Clone, Debug)]
#[must_use]
pub struct IdempotencyBuilder<S>(Idempotency<S>);

impl<S> IdempotencyBuilder<S> {
    /// How long a result is replayed. It must outlast the last repeat. The default is 24 hours.
    pub fn retention(mut self, retention: Duration) -> Self {
        self.0.settings.retention = retention;
        self
    }

    /// How long a crash blocks a key. The claim is renewed each third of this. The default is 30 seconds.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.0.settings.lease = Lease::Renewed(lease);
        self
    }

    /// Never reruns work that crashed or was cancelled, for payments.
    ///
    /// Its key stays in progress until the retention ends, or until [`Idempotency::forget`].
    pub fn without_takeover(mut self) -> Self {
        self.0.settings.lease = Lease::Never;
        self
    }

    /// A concurrent duplicate waits this long for the result, before it is told "in progress".
    pub fn wait_for_result(mut self, patience: Duration) -> Self {
        self.0.settings.patience = patience;
        self
    }

    /// The time for each attempt to reach the store. The default is 3 seconds.
    pub fn store_timeout(mut self, timeout: Duration) -> Self {
        self.0.settings.store_timeout = timeout;
        self
    }

    /// In bytes of JSON. The default is 1 MiB, and DynamoDB refuses an item above 400 KB.
    pub fn largest_result(mut self, bytes: usize) -> Self {
        self.0.settings.largest_result = bytes;
        self
    }

    /// # Errors
    ///
    /// If the retention, the lease or the store's timeout is out of range.
    pub fn build(self) -> Result<Idempotency<S>, SettingError> {
        let Settings { lease, retention, store_timeout, .. } = self.0.settings;
        let is_within = |least, time| (Duration::from_millis(least)..=LONGEST).contains(&time);
        let mistakes = [
            (!is_within(1_000, retention), "the retention must be from a second to ten years"),
            (
                matches!(lease, Lease::Renewed(length) if !is_within(10, length)),
                "the lease must be from 10 ms to ten years",
            ),
            (!is_within(1, store_timeout), "the store's timeout must be from 1 ms to ten years"),
        ];
        match mistakes.iter().find(|(is_made, _)| *is_made) {
            Some((_, text)) => Err(SettingError(text)),
            None => Ok(self.0),
        }
    }
}
