//! Seeded schedules of three workers on one key, with delays, losses, late requests, failures, pauses and crashes.
//!
//! `NINEFOLD_SCHEDULES` sets how many there are.

mod server;

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::ready;
use std::time::Duration;

use futures_util::future::join_all;
use ninefold_idempotency::{Error, Idempotency, Origin};
use tokio::time::{Sleep, sleep, timeout};

use self::server::{Connection, Ledger, Server};
use crate::faults::{Faulty, Passage, delay};
use crate::{key, ms};

const LEASE: u64 = 100;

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
async fn worker(
    charges: &Idempotency<()>,
    server: &Arc<Server>,
    worker: u8,
) -> (&'static str, Option<u8>) {
    let network = |_| Passage {
        delay_in: some_delay(8),
        delay_out: some_delay(8),
        loses_request: one_in(8),
        loses_reply: one_in(8),
        is_refused: false,
    };
    let work = async |_| {
        for _ in 0..2 {
            assert!(server.ledger().is_held_by(worker), "two live owners");
            delay(some_delay(3)).await;
        }
        if one_in(4) { Err(()) } else { Ok(worker) }
    };
    delay(some_delay(2)).await;
    let charges = charges.on(Faulty(Connection { server: Arc::clone(server), worker }, network));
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
        let server = Server::new(fastrand::bool());
        let answers = join_all((0..3).map(|number| worker(&charges, &server, number))).await;
        server.drain().await;
        let Ledger { stored, takeovers, late_writes, .. } = *server.ledger();
        *endings.entry("taken over").or_default() += takeovers;
        *endings.entry("written late").or_default() += late_writes;
        for (ending, result) in answers {
            assert!(result.is_none() || result == stored, "callers were told different results");
            *endings.entry(ending).or_default() += 1;
        }
    }
    eprintln!("{endings:?}");
    assert!(endings.len() == 10 && endings.values().all(|&count| count > 0), "{endings:?}");
}
