//! The retry layer for any tower service.

use std::future::{Ready, pending, ready};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll};

use ninefold_retry::tower::RetryLayer;
use ninefold_retry::{Failure, Reason};
use tower::{Layer, Service, ServiceExt, service_fn};

use crate::policies::{MINUTE, ending, prompt};

/// Fails so many calls and then echoes. It insists on being polled before each call.
#[derive(Clone)]
struct Flaky {
    failures: u32,
    calls: Arc<AtomicU32>,
    is_ready: bool,
}

impl Flaky {
    fn new(failures: u32) -> Self {
        Self { failures, calls: Arc::default(), is_ready: false }
    }
}

impl Service<&'static str> for Flaky {
    type Response = &'static str;
    type Error = Failure;
    type Future = Ready<Result<&'static str, Failure>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        self.is_ready = true;
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: &'static str) -> Self::Future {
        assert!(std::mem::take(&mut self.is_ready));
        let has_recovered = self.calls.fetch_add(1, Relaxed) >= self.failures;
        ready(if has_recovered { Ok(request) } else { Err(Failure::TRANSIENT) })
    }
}

fn layer(attempts: u32) -> RetryLayer {
    RetryLayer::new(prompt().attempts(attempts).build().unwrap())
}

#[tokio::test]
async fn each_attempt_waits_for_the_service_and_sends_the_same_request() {
    let flaky = Flaky::new(2);
    assert_eq!(layer(3).layer(flaky.clone()).oneshot("order").await, Ok("order"));
    assert_eq!(flaky.calls.load(Relaxed), 3);
}

#[tokio::test]
async fn three_layers_of_four_attempts_make_four_calls() {
    let flaky = Flaky::new(u32::MAX);
    let service = layer(4).layer(layer(4).layer(layer(4).layer(flaky.clone())));
    let error = service.oneshot("order").await.unwrap_err();
    assert_eq!(ending(&error), (Reason::RetriedElsewhere, 1));
    assert_eq!(flaky.calls.load(Relaxed), 4);
}

#[tokio::test]
async fn the_clones_of_a_service_share_its_quota() {
    let flaky = Flaky::new(u32::MAX);
    let service = layer(3).layer(flaky.clone());
    for _ in 0..50 {
        service.clone().oneshot("order").await.unwrap_err();
    }
    assert_eq!(flaky.calls.load(Relaxed), 50 + 35);
}

#[tokio::test]
async fn a_classifier_sorts_other_errors() {
    let service = layer(3)
        .classify(|&status: &u16| Failure::of_status(status))
        .layer(service_fn(|status: u16| ready(Err::<(), _>(status))));
    for (status, expected) in [(503, (Reason::AttemptsSpent, 3)), (404, (Reason::Permanent, 1))] {
        let error = service.clone().oneshot(status).await.unwrap_err();
        assert_eq!((ending(&error), error.last), (expected, Some(status)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_service_that_never_answers_is_timed_out() {
    let layer = RetryLayer::new(prompt().attempt_timeout(MINUTE).build().unwrap());
    let service = layer.layer(service_fn(|()| pending::<Result<(), Failure>>()));
    let start = tokio::time::Instant::now();
    assert_eq!(ending(&service.oneshot(()).await.unwrap_err()), (Reason::AttemptsSpent, 3));
    assert_eq!(start.elapsed(), 3 * MINUTE);
}
