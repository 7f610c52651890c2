//! The cost of a retry wrapper round an operation that is ready at once, with no waits.

use std::future::{Ready, ready};
use std::hint::black_box;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use backon::Retryable as _;
use divan::{AllocProfiler, Bencher};
use ninefold_retry::{Backoff, Costs, Policy, Quota};
use tower::retry::budget::{Budget, TpsBudget};
use tower::{Service, service_fn};

#[global_allocator]
static ALLOCATOR: AllocProfiler = AllocProfiler::system();

/// The failures before a success.
const FAILURES: [u32; 2] = [0, 2];

fn main() {
    divan::main();
}

#[inline(never)]
fn operation(failures_left: &mut u32) -> Ready<Result<u32, ()>> {
    let outcome = if black_box(*failures_left) == 0 { Ok(1) } else { Err(()) };
    *failures_left = failures_left.saturating_sub(1);
    ready(outcome)
}

/// Panics unless the call succeeds, so that a spent budget can't pass for speed.
fn finish<E>(call: impl Future<Output = Result<u32, E>>) -> u32 {
    match pin!(call).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Ok(value)) => value,
        _ => panic!("the call did not succeed at once"),
    }
}

#[divan::bench(args = FAILURES, threads = [1, 2], sample_count = 100, sample_size = 10_000)]
fn ninefold_with_quota(bencher: Bencher<'_, '_>, failures: u32) {
    let quota = Quota::new(u32::MAX, Costs { transient: 14, timeout: 14, throttle: 5 });
    let policy =
        Policy::builder().backoff(Backoff::NONE).quota(quota).build().expect("valid settings");
    bencher.bench(|| {
        let mut left = failures;
        finish(policy.run(|| operation(&mut left)).when(|()| true).into_future())
    });
}

#[divan::bench(args = FAILURES, threads = [1, 2], sample_count = 100, sample_size = 10_000)]
fn backon_without_quota(bencher: Bencher<'_, '_>, failures: u32) {
    let backoff = backon::ExponentialBuilder::default();
    bencher.bench(|| {
        let mut left = failures;
        finish((|| operation(&mut left)).retry(backoff).sleep(|_| ready(())))
    });
}

#[derive(Clone)]
struct Budgeted {
    budget: Arc<TpsBudget>,
    retries_left: u32,
}

impl tower::retry::Policy<u32, u32, ()> for Budgeted {
    type Future = Ready<()>;

    fn retry(
        &mut self,
        failures_left: &mut u32,
        result: &mut Result<u32, ()>,
    ) -> Option<Ready<()>> {
        if result.is_ok() {
            self.budget.deposit();
            return None;
        }
        self.retries_left = self.retries_left.checked_sub(1)?;
        *failures_left -= 1;
        self.budget.withdraw().then(|| ready(()))
    }

    fn clone_request(&mut self, request: &u32) -> Option<u32> {
        Some(*request)
    }
}

#[divan::bench(args = FAILURES, threads = [1, 2], sample_count = 100, sample_size = 10_000)]
fn tower_with_budget(bencher: Bencher<'_, '_>, failures: u32) {
    let budget = Arc::new(TpsBudget::new(Duration::from_secs(10), 10, 10.0));
    let retrying = || {
        let policy = Budgeted { budget: Arc::clone(&budget), retries_left: 2 };
        tower::retry::Retry::new(policy, service_fn(|mut left| operation(&mut left)))
    };
    bencher.with_inputs(retrying).bench_refs(|service| finish(service.call(failures)));
}

/// Its waits go through tokio's timer, so only the first try is measured.
#[divan::bench(args = [0], threads = [1, 2], sample_count = 100, sample_size = 10_000)]
fn throttle_net_with_budget(bencher: Bencher<'_, '_>, failures: u32) {
    use throttle_net::{Backoff, Retry, RetryAction, RetryBudget};
    let (retry, budget) =
        (Retry::new(Backoff::constant(Duration::ZERO)).max_attempts(3), RetryBudget::new(0.2, 10));
    bencher.bench(|| {
        let mut left = failures;
        finish(retry.run_with_budget(&budget, || operation(&mut left), |()| RetryAction::Retry))
    });
}
