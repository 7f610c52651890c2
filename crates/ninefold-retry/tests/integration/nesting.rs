use ninefold_retry::{Failure, Policy, Reason, Scope};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::time::Instant;

use crate::{Dependency, built, seconds, with_fixed_wait, without_waits};

/// Each layer hides the inner error, as application code does.
fn through(layers: &[Policy], dependency: &Dependency) -> Result<(), Failure> {
    let Some((outer, inner)) = layers.split_first() else {
        return dependency.fail(Failure::TRANSIENT);
    };
    outer.run(|| through(inner, dependency)).call().map_err(|_| Failure::TRANSIENT)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_innermost_layer_that_retries_decides(attempts in prop::collection::vec(1..6u32, 1..6)) {
        let layers: Vec<_> = attempts.iter().map(|&count| built(without_waits(count))).collect();
        let dependency = Dependency::default();
        prop_assert!(through(&layers, &dependency).is_err());
        prop_assert_eq!(dependency.requests(), attempts.into_iter().rfind(|&count| count > 1).unwrap_or(1));
    }
}

#[tokio::test(start_paused = true)]
async fn three_layers_of_four_make_four_calls_unless_asked() {
    let usual = with_fixed_wait(4, seconds(1)).without_quota();
    for (builder, requests) in [(usual.clone(), 4), (usual.multiply_when_nested(), 64)] {
        let (policy, dependency) = (built(builder), Dependency::default());
        let inner = || async { policy.run(|| dependency.down()).await };
        policy.run(|| async { policy.run(inner).await }).await.expect_err("it is down");
        assert_eq!(dependency.requests(), requests);
    }
}

#[tokio::test(start_paused = true)]
async fn tasks_on_one_thread_do_not_hear_each_other() {
    let (policy, first, second) =
        (built(with_fixed_wait(3, seconds(1))), Dependency::default(), Dependency::default());
    let nested = policy.run(|| policy.run(|| first.down()).into_future()).into_future();
    let plain = policy.run(|| second.down()).into_future();
    _ = tokio::join!(nested, plain);
    assert_eq!((first.requests(), second.requests()), (3, 3));
}

#[tokio::test]
async fn the_error_carries_it_across_a_spawn() {
    let policy = built(without_waits(3));
    let spawned = || {
        let inner = policy.clone();
        let call = async move { inner.run(|| async { Err::<(), _>(Failure::TRANSIENT) }).await };
        async { tokio::spawn(call).await.expect("no panic") }
    };
    let error = policy.run(spawned).await.expect_err("it is down");
    assert_eq!((error.reason, error.attempts), (Reason::RetriedElsewhere, 1));
}

#[tokio::test(start_paused = true)]
async fn an_outer_deadline_binds_the_inner_policy() {
    let (outer, inner) =
        (built(without_waits(3).deadline(seconds(5))), built(with_fixed_wait(9, seconds(2))));
    let (start, dependency) = (Instant::now(), Dependency::default());
    outer.run(|| inner.run(|| dependency.down()).into_future()).await.expect_err("it is down");
    assert_eq!((dependency.requests(), start.elapsed()), (3, seconds(4)));
}

#[tokio::test(start_paused = true)]
async fn an_inner_retry_that_succeeded_does_not_stop_the_outer_one() {
    let outer = built(without_waits(3).attempt_timeout(seconds(9)));
    let inner = built(without_waits(3).attempt_timeout(seconds(2)));
    let (flaky, hanging) = (Dependency::default(), Dependency::default());
    let slow = || async {
        tokio::time::sleep(seconds(1)).await;
        flaky.fail_first(1, Failure::TRANSIENT)
    };
    let both = || async {
        assert_eq!(inner.run(slow).await, Ok(()));
        hanging.hang().await
    };
    outer.run(both).await.expect_err("it hangs");
    assert_eq!(hanging.requests(), 3);
}

#[test]
fn a_ban_on_retries_binds_every_policy() {
    for builder in [without_waits(3), without_waits(3).multiply_when_nested()] {
        let dependency = Dependency::default();
        let call = || through(&[built(builder)], &dependency);
        Scope::current().without_retries().call(call).expect_err("it is down");
        assert_eq!(dependency.requests(), 1);
    }
}
