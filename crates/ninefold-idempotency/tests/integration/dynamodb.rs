//! What is particular to DynamoDB: its limit, its clients' clocks, its refusals and its SDK's retries.

use axum::http::StatusCode;
use ninefold_idempotency::Store;
use ninefold_idempotency::store::{Claimed, DynamoDb, Request};
use ninefold_test_servers::Proxy;

use crate::backend::{Backend, TABLE, dynamodb_client, unhurried};
use crate::{ms, offer, on_each_store, seconds};

async fn a_result_above_its_own_limit_is_marked_as_done(backend: &Backend) {
    let charges = backend.builder().await.build().unwrap();
    assert_eq!(offer(&charges, "1", &"x".repeat(500_000)).await, "ResultNotStored");
    assert_eq!(offer(&charges, "1", "second").await, "ResultNotStored");
}

async fn a_late_request_does_not_cut_its_owners_claim_short(backend: &Backend) {
    let store = backend.address.connect().await;
    for (id, lease) in [("leased", Some(seconds(600))), ("never taken over", None)] {
        let (owner, fingerprint, retention) = ("a", "payload", seconds(600));
        let live = Request { id, owner, fingerprint, lease, retention };
        // It names the same end as a request that was made ten minutes ago.
        let late = Request { lease: lease.map(|_| ms(0)), retention: ms(0), ..live };
        assert_eq!(store.claim(live).await.unwrap(), Claimed::Yours);
        assert_eq!(store.claim(late).await.unwrap(), Claimed::Yours);
        assert!(store.renew(late).await.unwrap());
        tokio::time::sleep(ms(1_100)).await;
        assert_ne!(store.claim(Request { owner: "b", ..live }).await.unwrap(), Claimed::Yours);
    }
}

on_each_store!([dynalite, dynoxide][a_result_above_its_own_limit_is_marked_as_done, a_late_request_does_not_cut_its_owners_claim_short]);

/// A server that fails every request, and counts them.
async fn failing() -> Proxy {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = Proxy::to(listener.local_addr().unwrap().port());
    let fail = async |_: String| (StatusCode::INTERNAL_SERVER_ERROR, "{}");
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(fail)).into_future());
    proxy
}

#[tokio::test]
async fn only_a_takeover_or_a_refusal_without_its_item_costs_another_request() {
    for (backend, reads) in [(Backend::dynoxide().await, 0), (Backend::dynalite().await, 1)] {
        let (proxy, store) = backend.proxied().await;
        let (owner, fingerprint, retention) = ("a", "payload", seconds(600));
        let crashed = Request { id: "1", owner, fingerprint, lease: Some(ms(0)), retention };
        let claim = async |owner| {
            let answer = store.claim(Request { owner, lease: Some(retention), ..crashed }).await;
            (answer.unwrap() == Claimed::Yours, proxy.take_round_trips())
        };
        assert_eq!(store.claim(crashed).await.unwrap(), Claimed::Yours);
        assert_eq!(proxy.take_round_trips(), 1);
        assert_eq!(claim("successor").await, (true, 2 + reads));
        assert_eq!(claim("duplicate").await, (false, 1 + reads));
    }
}

#[tokio::test]
async fn the_sdks_retries_are_not_multiplied() {
    let server = failing().await;
    let charges = unhurried(DynamoDb::new(dynamodb_client(server.port), TABLE)).build().unwrap();
    // The SDK's three attempts at the claim, and its three at releasing it.
    assert_eq!((&*offer(&charges, "1", "ran").await, server.take_round_trips()), ("Store", 6));
}
