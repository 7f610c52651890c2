//! The store's side of the network, where a request can land long after its sender has moved on.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use ninefold_idempotency::store::{Claimed, Memory, Outcome, Request, Store, StoreError};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::{one_in, some_delay};
use crate::faults::Call;

/// What the store was seen to do.
#[derive(Default)]
pub(super) struct Ledger {
    /// The worker that has the key, and the end of its lease.
    holder: Option<(u8, Option<Instant>)>,
    pub(super) stored: Option<u8>,
    pub(super) takeovers: u32,
    /// Late requests that were applied.
    pub(super) late_writes: u32,
    in_flight: Vec<JoinHandle<()>>,
}

impl Ledger {
    pub(super) fn is_held_by(&self, worker: u8) -> bool {
        self.holder.is_some_and(|(holder, _)| holder == worker)
    }
}

#[derive(Default)]
pub(super) struct Server {
    store: Memory,
    ledger: Mutex<Ledger>,
    /// A lease counts from when its request was made, as on DynamoDB, and not from its arrival.
    on_senders_clock: bool,
}

impl Server {
    pub(super) fn new(on_senders_clock: bool) -> Arc<Self> {
        Arc::new(Self { on_senders_clock, ..Self::default() })
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    /// Waits for the late requests, and passes on their panics.
    pub(super) async fn drain(&self) {
        let in_flight = std::mem::take(&mut self.ledger().in_flight);
        for request in in_flight {
            request.await.unwrap();
        }
    }
}

/// One worker's connection.
#[derive(Clone)]
pub(super) struct Connection {
    pub(super) server: Arc<Server>,
    pub(super) worker: u8,
}

impl Connection {
    /// Now and then holds a request up while its sender hears of a failure, or else sends a copy after it.
    fn straggle(
        &self,
        call: Call,
        request: Request<'_>,
        outcome: Option<&Outcome>,
    ) -> Result<(), StoreError> {
        if !one_in(5) {
            return Ok(());
        }
        let (this, outcome, transit) = (self.clone(), outcome.cloned(), some_delay(1));
        let Request { id, owner, fingerprint, lease, retention } = request;
        let [id, owner, fingerprint] = [id, owner, fingerprint].map(str::to_owned);
        let landing = tokio::spawn(async move {
            sleep(transit).await;
            let lease = lease.map(|lease| this.lease_on_landing(lease, transit));
            let request =
                Request { id: &id, owner: &owner, fingerprint: &fingerprint, lease, retention };
            let is_applied = match call {
                Call::Claim => this.apply_claim(request).await == Claimed::Yours,
                Call::Renew => this.apply_renewal(request).await,
                Call::Complete => this.apply_completion(request, &outcome.unwrap()).await,
                Call::Release => this.apply_release(request).await,
            };
            this.server.ledger().late_writes += u32::from(is_applied);
        });
        self.server.ledger().in_flight.push(landing);
        if one_in(4) { Ok(()) } else { Err(StoreError::transient("held up")) }
    }

    /// Keeps the rule that [`Store`] sets for a store on its clients' clocks: an owner's end never moves back.
    fn lease_on_landing(&self, asked: Duration, transit: Duration) -> Duration {
        if !self.server.on_senders_clock {
            return asked;
        }
        let own_end = self.server.ledger().holder.filter(|&(holder, _)| holder == self.worker);
        let left = own_end.and_then(|(_, end)| end).map(|end| end - Instant::now());
        asked.saturating_sub(transit).max(left.unwrap_or_default())
    }

    fn hold(&self, request: Request<'_>) {
        let (end, mut ledger) = (request.lease.map(|it| Instant::now() + it), self.server.ledger());
        assert_eq!(ledger.stored, None, "a finished key was claimed");
        let former = ledger.holder.replace((self.worker, end));
        ledger.takeovers += u32::from(former.is_some_and(|(former, _)| former != self.worker));
    }

    async fn apply_claim(&self, request: Request<'_>) -> Claimed {
        let answer = self.server.store.claim(request).await.unwrap();
        if answer == Claimed::Yours {
            self.hold(request);
        }
        answer
    }

    async fn apply_renewal(&self, request: Request<'_>) -> bool {
        let is_renewed = self.server.store.renew(request).await.unwrap();
        if is_renewed {
            assert!(self.server.ledger().is_held_by(self.worker), "only the holder renews");
            self.hold(request);
        }
        is_renewed
    }

    async fn apply_completion(&self, request: Request<'_>, outcome: &Outcome) -> bool {
        let is_stored = self.server.store.complete(request, outcome).await.unwrap();
        let (worker, mut ledger) = (self.worker, self.server.ledger());
        assert_eq!(is_stored, ledger.is_held_by(worker), "only the holder completes");
        if is_stored {
            assert_eq!(*ledger.stored.get_or_insert(worker), worker, "two stored results");
        }
        is_stored
    }

    async fn apply_release(&self, request: Request<'_>) -> bool {
        self.server.store.release(request).await.unwrap();
        let mut ledger = self.server.ledger();
        let is_open = ledger.stored.is_none();
        ledger.holder.take_if(|&mut (holder, _)| is_open && holder == self.worker).is_some()
    }
}

impl Store for Connection {
    async fn claim(&self, request: Request<'_>) -> Result<Claimed, StoreError> {
        self.straggle(Call::Claim, request, None)?;
        Ok(self.apply_claim(request).await)
    }

    async fn renew(&self, request: Request<'_>) -> Result<bool, StoreError> {
        self.straggle(Call::Renew, request, None)?;
        Ok(self.apply_renewal(request).await)
    }

    async fn complete(&self, request: Request<'_>, outcome: &Outcome) -> Result<bool, StoreError> {
        self.straggle(Call::Complete, request, Some(outcome))?;
        Ok(self.apply_completion(request, outcome).await)
    }

    async fn release(&self, request: Request<'_>) -> Result<(), StoreError> {
        self.straggle(Call::Release, request, None)?;
        self.apply_release(request).await;
        Ok(())
    }

    async fn forget(&self, id: &str) -> Result<(), StoreError> {
        self.server.store.forget(id).await
    }

    async fn sweep(&self) -> Result<u64, StoreError> {
        self.server.store.sweep().await
    }
}
