//! Each store alone, and through a network that loses replies or goes down.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use futures_util::future::join_all;
use ninefold_idempotency::store::{Memory, Outcome, Redis, Request, Sqlite};
use ninefold_idempotency::{Origin, Store, conformance};

use crate::backend::{Backend, redis_client, unhurried};
use crate::faults::{Faulty, Passage};
use crate::{key, ms, offer, on_each_store, seconds};

#[tokio::test(start_paused = true)]
async fn memory_conforms() {
    conformance::check(&Memory::new()).await;
}

#[tokio::test(start_paused = true)]
#[should_panic = "a live claim is in the way"]
async fn a_store_that_forgets_does_not_conform() {
    let store = Memory::new();
    let jump = |_| Passage { delay_in: Duration::from_hours(1), ..Passage::default() };
    conformance::check(&Faulty(store, jump)).await;
}

async fn conforms(backend: &Backend) {
    conformance::check(&backend.address.connect().await).await;
}

on_each_store!(conforms);

async fn assert_runs(charges: &ninefold_idempotency::Idempotency<impl Store>, id: &str) {
    let reply = charges.run_detailed(key(id), "payload", async |_| Ok::<_, ()>("first".to_owned()));
    assert_eq!(reply.await.unwrap().origin, Origin::Work);
}

mod over_a_network {
    use super::*;

    async fn survives_lost_replies_and_outages_in_few_round_trips(backend: &Backend) {
        let (proxy, store) = backend.proxied().await;
        let charges = unhurried(store).build().unwrap();
        assert_runs(&charges, "warm-up").await;

        proxy.take_round_trips();
        assert_runs(&charges, "counted").await;
        assert_eq!(proxy.take_round_trips(), 2);
        assert_eq!(offer(&charges, "counted", "second").await, "first");
        assert_eq!(proxy.take_round_trips(), 1);

        for (spared, id) in [(0, "claim"), (1, "completion")] {
            proxy.lose_reply_to("charge#", spared);
            assert_runs(&charges, id).await;
            assert_eq!(proxy.replies_lost(), spared + 1);
            assert_eq!(offer(&charges, id, "second").await, "first");
        }

        proxy.set_down(true);
        assert_eq!(offer(&charges, "outage", "ran").await, "Store");
        proxy.set_down(false);
        assert_runs(&charges, "outage").await;
    }

    on_each_store!(
        [redis, postgres, dynoxide][survives_lost_replies_and_outages_in_few_round_trips]
    );
}

#[tokio::test]
async fn sqlite_survives_the_loss_of_every_other_reply() {
    let (backend, calls) = (Backend::sqlite().await, AtomicU32::new(0));
    let network =
        |_| Passage { loses_reply: calls.fetch_add(1, Relaxed) % 2 == 0, ..Passage::default() };
    let charges = unhurried(Faulty(backend.address.connect().await, network)).build().unwrap();
    assert_runs(&charges, "1").await;
    assert_eq!((&*offer(&charges, "1", "second").await, calls.load(Relaxed)), ("first", 6));
}

#[tokio::test]
async fn sqlite_drops_the_claims_that_were_given_up_while_it_was_locked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("records.db");
    let (store, other) = (Sqlite::open(&path).unwrap(), rusqlite::Connection::open(&path).unwrap());
    let count_claims_and_lock = "
        CREATE TABLE claims (id);
        CREATE TRIGGER counting AFTER INSERT ON ninefold_idempotency
            BEGIN INSERT INTO claims VALUES (new.id); END;
        BEGIN IMMEDIATE";
    other.execute_batch(count_claims_and_lock).unwrap();
    let builder = || unhurried(&store).without_takeover();
    let hasty = builder().store_timeout(ms(20)).build().unwrap();
    let ids: Vec<_> = (0..10).map(|id| id.to_string()).collect();
    assert_eq!(join_all(ids.iter().map(|id| offer(&hasty, id, "ran"))).await, ["Store"; 10]);
    other.execute_batch("COMMIT").unwrap();

    let patient = builder().wait_for_result(seconds(60)).build().unwrap();
    for id in &ids {
        assert_eq!(offer(&patient, id, "later").await, "later");
    }
    let claims: u32 = other.query_row("SELECT count(*) FROM claims", [], |row| row.get(0)).unwrap();
    // One may have been under way when the lock ended.
    assert!((10..=11).contains(&claims), "{claims}");
}

#[test]
fn a_file_that_is_no_database_is_named_and_left_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "These are somebody's notes.\n".repeat(10);
    std::fs::write(&file, &text).unwrap();
    let error = Sqlite::open(&file).unwrap_err();
    assert!(error.to_string().contains("not a database"));
    assert!(error.cause().is::<rusqlite::Error>());
    assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
}

mod without_a_time_to_live {
    use super::*;

    async fn sweeps_as_it_goes(backend: &Backend) {
        let (store, outcome) = (backend.address.connect().await, Outcome::Result("1".to_owned()));
        fastrand::seed(1);
        for id in (0..400).map(|id| id.to_string()) {
            let (owner, fingerprint, retention) = ("a", "payload", Duration::ZERO);
            let request =
                Request { id: &id, owner, fingerprint, lease: Some(seconds(600)), retention };
            store.claim(request).await.unwrap();
            assert!(store.complete(request, &outcome).await.unwrap());
        }
        let left = store.sweep().await.unwrap();
        assert!((1..200).contains(&left), "{left}");
    }

    on_each_store!([sqlite, postgres][sweeps_as_it_goes]);
}

#[tokio::test]
async fn redis_keeps_a_record_under_its_prefix_and_the_claims_id() {
    let backend = Backend::redis().await;
    let mut connection = redis_client(backend.port()).await;
    let charges = unhurried(Redis::new(connection.clone()).with_prefix("shop:")).build().unwrap();
    let id = charges.run(key("1"), &(), async |claim| Ok::<_, ()>(claim.record_id().to_owned()));
    let id = id.await.unwrap();
    let keys: Vec<String> =
        ::redis::cmd("KEYS").arg("*").query_async(&mut connection).await.unwrap();
    assert_eq!(keys, [format!("shop:{id}")]);
}
