use std::collections::BTreeSet;
use std::time::Duration;

use ninefold_retry::{Backoff, Class, Failure, Jitter, Policy};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::time::Instant;

use crate::{Dependency, built, ms, seconds, with_fixed_wait, without_waits};

const JITTERS: [Jitter; 4] = [Jitter::Full, Jitter::Equal, Jitter::Decorrelated, Jitter::None];

fn any_duration() -> impl Strategy<Value = Duration> {
    prop_oneof![(0..100_000u64).prop_map(ms), any::<u64>().prop_map(seconds), Just(Duration::MAX)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), cases: 4_000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_wait_passes_the_cap(
        (base, cap, previous, hint) in (any_duration(), any_duration(), any_duration(), any_duration()),
        jitter in prop::sample::select(&JITTERS[..]),
        retry in prop_oneof![0..70u32, any::<u32>()],
        random: u64,
    ) {
        let backoff = Backoff::exponential(base, cap).with_jitter(jitter);
        let delay = backoff.delay(Class::Transient, retry, previous, || random);
        prop_assert!(delay <= cap);
        prop_assert!((delay..=delay.saturating_add(seconds(5))).contains(&backoff.honouring(delay, hint)));
    }
}

#[test]
fn waits_double_whatever_the_base() {
    let backoff = Backoff::exponential(ms(100), seconds(1)).with_jitter(Jitter::None);
    let waits = [0, 1, 2, 3, 4].map(|retry| backoff.delay(Class::Transient, retry, ms(0), || 0));
    assert_eq!(waits, [100, 200, 400, 800, 1_000].map(ms));
}

#[test]
fn each_jitter_keeps_its_range_at_the_cap() {
    let ranges = JITTERS.map(|jitter| {
        let backoff = Backoff::exponential(ms(100), seconds(1)).with_jitter(jitter);
        [0, u64::MAX]
            .map(|random| backoff.delay(Class::Transient, 30, seconds(1), || random).as_millis())
    });
    assert_eq!(ranges, [[0, 999], [500, 999], [100, 999], [1_000, 1_000]]);
}

#[test]
fn a_throttle_has_a_base_of_its_own() {
    let longest = |class| Backoff::STANDARD.delay(class, 0, ms(0), || u64::MAX).as_millis();
    assert_eq!([Class::Transient, Class::Timeout, Class::Throttle].map(longest), [49, 49, 999]);
}

#[tokio::test(start_paused = true)]
async fn clones_do_not_wait_alike() {
    let policy =
        built(Policy::builder().backoff(Backoff::exponential(seconds(9_000), seconds(9_000))));
    let mut totals = BTreeSet::new();
    for clone in [policy.clone(), policy.clone(), policy] {
        let (start, dependency) = (Instant::now(), Dependency::default());
        clone.run(|| dependency.down()).await.expect_err("it is down");
        totals.insert(start.elapsed());
    }
    assert_eq!(totals.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_hint_lengthens_a_wait_within_bounds() {
    for (hint, wait) in [(ms(1), ms(100)), (seconds(2), seconds(2)), (Duration::MAX, ms(5_100))] {
        let (policy, start) = (built(with_fixed_wait(2, ms(100))), Instant::now());
        let throttled = || async { Err::<(), _>(Failure::THROTTLE.with_retry_after(Some(hint))) };
        policy.run(throttled).await.expect_err("it is throttled");
        assert_eq!(start.elapsed(), wait);
    }
}

/// There is no runtime here, so a timer would panic.
#[test]
fn a_zero_wait_needs_no_timer() {
    let (policy, dependency) = (built(without_waits(3)), Dependency::default());
    let call = policy.run(|| async { dependency.fail_first(2, Failure::TRANSIENT) }).into_future();
    let context = &mut std::task::Context::from_waker(std::task::Waker::noop());
    assert_eq!(std::pin::pin!(call).poll(context), std::task::Poll::Ready(Ok(())));
}

#[tokio::test]
async fn zero_waits_let_other_tasks_run() {
    let policy = built(without_waits(1_000).without_quota());
    let other = tokio::spawn(async {});
    let check = || async { other.is_finished().then_some(()).ok_or(Failure::TRANSIENT) };
    assert_eq!(policy.run(check).await, Ok(()));
}
