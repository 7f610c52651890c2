//! Seeded schedules of three workers on one key, with delays, losses, failures, pauses and crashes.
//!
//! `NINEFOLD_SCHEDULES` sets how many there are.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::task::ready;
use std::time::Duration;

use futures_util::future::join_all;
use ninefold_idempotency::store::{Claimed, Memory, Outcome, Request, Store, StoreError};
use ninefold_idempotency::{Error, Idempotency, Origin};
use tokio::time::{Sleep, sleep, timeout};

use crate::faults::{Faulty, Passage, delay};
use crate::{key, ms};

const LEASE: u64 = 100;

/// What the store was seen to do.
#[derive(Default)]
struct Ledger {
    holder: Option<u8>,
    stored: Option<u8>,
    takeovers: u32,
}

/// One worker's view of the store, on the store's side of the network.
struct Watched<'a> {
    store: &'a Memory,
    ledger: &'a Mutex<Ledger>,
    worker: u8,
}

impl Store for Watched<'_> {
    async fn claim(&self, request: Request<'_>) -> Result<Claimed, StoreError> {
        let (answer, mut ledger) = (self.store.claim(request).await?, self.ledger.lock().unwrap());
        if answer == Claimed::Yours {
            assert_eq!(ledger.stored, None, "a finished key was claimed");
            let former = ledger.holder.replace(self.worker);
            ledger.takeovers += u32::from(former.is_some_and(|former| former != self.worker));
        }
        Ok(answer)
    }

    async fn renew(&self, request: Request<'_>) -> Result<bool, StoreError> {
        self.store.renew(request).await
    }

    async fn complete(&self, request: Request<'_>, outcome: &Outcome) -> Result<bool, StoreError> {
        let is_stored = self.store.complete(request, outcome).await?;
        let mut ledger = self.ledger.lock().unwrap();
        assert_eq!(is_stored, ledger.holder == Some(self.worker), "only the holder completes");
        if is_stored {
            assert_eq!(
                *ledger.stored.get_or_insert(self.worker),
                self.worker,
                "two stored results"
            );
        }
        Ok(is_stored)
    }

    async fn release(&self, request: Request<'_>) -> Result<(), StoreError> {
        self.store.release(request).await?;
        self.ledger.lock().unwrap().holder.take_if(|holder| *holder == self.worker);
        Ok(())
    }

    async fn forget(&self, id: &str) -> Result<(), StoreError> {
        self.store.forget(id).await
    }

    async fn sweep(&self) -> Result<u64, StoreError> {
        self.store.sweep().await
    }
}

fn one_in(count: u8) -> bool {
    fastrand::u8(..count) == 0
}

/// Mostly none, and now and then longer than a lease.
fn some_delay(rarity: u8) -> Duration {
    ms(if one_in(rarity) { fastrand::u64(..2 * LEASE) } else { 0 })
}

/// Freezes all of a worker between polls, as a stopped process is frozen.
async fn with_pauses<F: Future>(worker: F) -> F::Output {
    let (mut worker, mut pause) = (pin!(worker), None::<Pin<Box<Sleep>>>);
    poll_fn(|context| {
        if pause.is_none() && one_in(12) {
            pause = Some(Box::pin(sleep(some_delay(1))));
        }
        if let Some(pause) = &mut pause {
            ready!(pause.as_mut().poll(context));
        }
        pause = None;
        worker.as_mut().poll(context)
    })
    .await
}

/// Gives the name of its ending, and the result that it was told is stored.
async fn worker(charges: &Idempotency<()>, store: Watched<'_>) -> (&'static str, Option<u8>) {
    let Watched { ledger, worker, .. } = store;
    let network = |_| Passage {
        delay_in: some_delay(8),
        delay_out: some_delay(8),
        loses_request: one_in(8),
        loses_reply: one_in(8),
        is_refused: false,
    };
    let work = async |_| {
        for _ in 0..2 {
            assert_eq!(ledger.lock().unwrap().holder, Some(worker), "two live owners");
            delay(some_delay(3)).await;
        }
        if one_in(4) { Err(()) } else { Ok(worker) }
    };
    delay(some_delay(2)).await;
    let charges = charges.on(Faulty(store, network));
    let life = if one_in(4) { some_delay(1) } else { ms(100 * LEASE) };
    match timeout(life, with_pauses(charges.run_detailed(key("1"), &(), work))).await {
        Ok(Ok(reply)) if reply.origin == Origin::Unrecorded => ("unrecorded", None),
        Ok(Ok(reply)) if reply.origin == Origin::Replay => ("replayed", Some(reply.value)),
        Ok(Ok(reply)) => ("stored", Some(reply.value)),
        Ok(Err(Error::Work(()))) => ("failed", None),
        Ok(Err(Error::InProgress)) => ("in progress", None),
        Ok(Err(Error::LeaseLost)) => ("lease lost", None),
        Ok(Err(Error::Store(_))) => ("no store", None),
        Ok(Err(error)) => panic!("{error:?}"),
        Err(_) => ("crashed", None),
    }
}

/// Names the seed of a schedule that panics.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("in the schedule with seed {}", self.0);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn no_key_has_two_live_owners_or_two_results() {
    let count = std::env::var("NINEFOLD_SCHEDULES").map_or(10_000, |count| count.parse().unwrap());
    let mut endings = BTreeMap::<_, u32>::new();
    for seed in (0..count).map(Seed) {
        fastrand::seed(seed.0);
        let builder = Idempotency::builder((), "charge").wait_for_result(some_delay(4));
        let builder = if one_in(8) { builder.without_takeover() } else { builder.lease(ms(LEASE)) };
        let charges = builder.store_timeout(ms(3 * LEASE / 2)).build().unwrap();
        let (store, ledger) = (&Memory::new(), &Mutex::default());
        let workers =
            (0..3).map(|number| worker(&charges, Watched { store, ledger, worker: number }));
        let answers = join_all(workers).await;
        let Ledger { stored, takeovers, .. } = *ledger.lock().unwrap();
        *endings.entry("taken over").or_default() += takeovers;
        for (ending, result) in answers {
            assert!(result.is_none() || result == stored, "callers were told different results");
            *endings.entry(ending).or_default() += 1;
        }
    }
    eprintln!("{endings:?}");
    assert!(endings.len() == 9 && endings.values().all(|&count| count > 0), "{endings:?}");
}
