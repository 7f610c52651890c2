//! `Policy::standard` beside the SDK's standard mode, which has the defaults of 2026 from behaviour
//! version 2026-11-10. Both send the same requests to the same script, and neither really waits.

use std::time::Duration;

use aws_sdk_sts::Client;
use ninefold_retry::Policy;
use ninefold_retry::aws::OneOwner;

use crate::aws::{config, identity, refusal};
use crate::policies::Waits;
use crate::server::{Reply, Scripted};

#[derive(Clone, Copy, Debug)]
enum Owner {
    Sdk,
    Policy,
}

const OWNERS: [Owner; 2] = [Owner::Sdk, Owner::Policy];

/// The waits of each of so many calls, which share a full quota.
async fn waits(owner: Owner, script: &[Reply], calls: usize) -> Vec<Vec<Duration>> {
    let (server, waits) = (Scripted::start(script).await, Waits::default());
    let config = config(&server.url).sleep_impl(waits.clone());
    let (config, policy) = match owner {
        Owner::Sdk => (config, None),
        Owner::Policy => {
            (config.interceptor(OneOwner::new()), Some(waits.watch(Policy::builder())))
        }
    };
    let client = Client::from_conf(config.build());
    let mut by_call = Vec::new();
    for _ in 0..calls {
        let send = || client.get_caller_identity().send();
        match &policy {
            Some(policy) => drop(policy.run(send).await),
            None => drop(send().await),
        }
        by_call.push(waits.take());
    }
    assert_eq!(server.calls(), calls + by_call.concat().len(), "each retry follows one wait");
    by_call
}

async fn attempts(owner: Owner, script: &[Reply], calls: usize) -> Vec<usize> {
    waits(owner, script, calls).await.iter().map(|waits| waits.len() + 1).collect()
}

#[tokio::test(start_paused = true)]
async fn the_same_errors_get_the_same_attempts() {
    let cases = [
        (500, "InternalFailure", 3),
        (502, "", 3),
        (503, "ServiceUnavailable", 3),
        (504, "", 3),
        (429, "", 3),
        (400, "Throttling", 3),
        (503, "SlowDown", 3),
        (400, "RequestTimeout", 3),
        (400, "IDPCommunicationError", 3),
        (403, "ExpiredToken", 3),
        (400, "ValidationError", 1),
        (403, "AccessDenied", 1),
        (404, "NoSuchEntity", 1),
        (501, "NotImplemented", 1),
    ];
    let mut differences = Vec::new();
    for (status, code, expected) in cases {
        for owner in OWNERS {
            let made = attempts(owner, &[refusal(status, code)], 1).await;
            if made != [expected] {
                differences.push(format!("{owner:?} made {made:?} for {status} {code}"));
            }
        }
    }
    assert_eq!(differences, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn both_retry_a_broken_connection() {
    for owner in OWNERS {
        assert_eq!(attempts(owner, &[Reply::Disconnect], 1).await, [3], "{owner:?}");
    }
}

/// No wait passes its ceiling, and both halves below it are used, which rules out half and double
/// the ceiling, and equal jitter. With 34 draws, chance leaves a half empty once in 2^33 times.
fn assert_full_jitter(owner: Owner, calls: &[Vec<Duration>], ceilings: [Duration; 2]) {
    for (retry, ceiling) in ceilings.into_iter().enumerate() {
        let mut drawn: Vec<_> = calls.iter().filter_map(|waits| waits.get(retry)).collect();
        drawn.sort();
        assert!(drawn.len() >= 34);
        let (least, most) = (*drawn[0], *drawn[drawn.len() - 1]);
        assert!(
            least < ceiling / 2 && ceiling / 2 < most && most <= ceiling,
            "{owner:?} waited from {least:?} to {most:?} under {ceiling:?}"
        );
    }
}

fn retries(calls: &[Vec<Duration>]) -> Vec<usize> {
    calls.iter().map(Vec::len).collect()
}

#[tokio::test(start_paused = true)]
async fn an_outage_gets_35_retries_from_50_ms() {
    for owner in OWNERS {
        let first = waits(owner, &[Reply::status(503)], 20).await;
        assert_eq!(retries(&first), [[2; 17].as_slice(), &[1, 0, 0]].concat(), "{owner:?}");
        let both = [first, waits(owner, &[Reply::status(503)], 17).await].concat();
        assert_full_jitter(owner, &both, [50, 100].map(Duration::from_millis));
    }
}

#[tokio::test(start_paused = true)]
async fn throttles_get_100_retries_from_1_s() {
    for owner in OWNERS {
        let calls = waits(owner, &[refusal(400, "Throttling")], 52).await;
        assert_eq!(retries(&calls), [[2; 50].as_slice(), &[0, 0]].concat(), "{owner:?}");
        assert_full_jitter(owner, &calls, [1, 2].map(Duration::from_secs));
    }
}

#[tokio::test(start_paused = true)]
async fn a_spent_quota_allows_a_retry_after_4_successes_and_the_sdk_after_1() {
    // 18 calls make 53 requests and leave 10 tokens. A success adds 1, but the SDK's client still
    // holds the 14 of its last failed retry, and its next success gives those back.
    let cases =
        [(Owner::Policy, 3, 1), (Owner::Policy, 4, 2), (Owner::Sdk, 0, 1), (Owner::Sdk, 1, 2)];
    for (owner, successes, expected) in cases {
        let outage = |requests| vec![Reply::status(503); requests];
        let script = [outage(53), vec![identity(); successes], outage(1)].concat();
        let made = attempts(owner, &script, 18 + successes + 1).await;
        assert_eq!(made.last(), Some(&expected), "{owner:?} after {successes}");
    }
}

#[tokio::test(start_paused = true)]
async fn both_honour_a_hint_up_to_5_s_past_the_drawn_wait() {
    let hinting = |millis| [Reply::status(503).header("x-amz-retry-after", millis), identity()];
    for owner in OWNERS {
        assert_eq!(
            waits(owner, &hinting("3000"), 1).await,
            [[Duration::from_secs(3)]],
            "{owner:?}"
        );
        let clamped = waits(owner, &hinting("600000"), 1).await[0][0];
        assert!((5000..=5050).contains(&clamped.as_millis()), "{owner:?} waited {clamped:?}");
    }
}
