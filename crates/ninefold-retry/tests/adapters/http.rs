//! The tower layers for HTTP, with hyper at both ends.

use std::io;
use std::time::Duration;

use http::header::RETRY_AFTER;
use http::{HeaderName, Request, Response};
use hyper::body::Incoming;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::TokioExecutor;
use ninefold_retry::http::{
    ClientLayer, IDEMPOTENCY_KEY, RETRIED, ServerLayer, TIME_LEFT, ThrottleLayer,
};
use ninefold_retry::{Error, Policy, PolicyBuilder, Reason, TokenBuckets};
use tower::{Layer, ServiceExt, service_fn};

use crate::policies::{MINUTE, Waits, ending, minutes, prompt};
use crate::server::{ClosedPort, Reply, Scripted, respond, serve, skip};

type Outcome = Result<Response<Incoming>, Error<legacy::Error>>;

async fn send(policy: Policy, request: http::request::Builder) -> Outcome {
    let client = Client::builder(TokioExecutor::new()).build_http();
    ClientLayer::new(policy).layer(client).oneshot(request.body("order".to_owned()).unwrap()).await
}

async fn send_once(request: http::request::Builder) -> Response<Incoming> {
    send(prompt().attempts(1).build().unwrap(), request).await.unwrap()
}

/// A service that calls the next one, and answers with its status and none of its headers.
#[derive(Clone)]
struct Relay {
    policy: PolicyBuilder,
    has_server_layer: bool,
    work: Duration,
}

impl Relay {
    fn new(policy: PolicyBuilder) -> Self {
        Self { policy, has_server_layer: true, work: Duration::ZERO }
    }

    async fn before(&self, next: &str) -> String {
        let (policy, next, work) =
            (self.policy.clone().build().unwrap(), next.to_owned(), self.work);
        let handler = service_fn(move |_: Request<Incoming>| {
            let call = send(policy.clone(), Request::get(&next));
            async move {
                skip(work).await;
                respond(call.await.map_or(504, |response| response.status().as_u16()))
            }
        });
        match self.has_server_layer {
            true => serve(ServerLayer::new().layer(handler)).await,
            false => serve(handler).await,
        }
    }

    async fn three_before(&self, bottom: &Scripted) -> String {
        self.before(&self.before(&self.before(&bottom.url).await).await).await
    }
}

async fn calls_at_the_bottom(relay: Relay) -> usize {
    let bottom = Scripted::statuses(&[503]).await;
    assert_eq!(send_once(Request::get(relay.three_before(&bottom).await)).await.status(), 503);
    bottom.calls()
}

fn minutes_left(server: &Scripted) -> Vec<u64> {
    let read = |millis: &String| minutes(Duration::from_millis(millis.parse().unwrap()));
    server.headers(&TIME_LEFT).iter().map(read).collect()
}

#[tokio::test]
async fn three_services_make_three_calls_at_the_bottom() {
    assert_eq!(calls_at_the_bottom(Relay::new(prompt())).await, 3);
}

#[tokio::test]
async fn three_services_without_the_server_layer_make_twenty_seven() {
    let relay = Relay { has_server_layer: false, ..Relay::new(prompt()) };
    assert_eq!(calls_at_the_bottom(relay).await, 27);
}

#[tokio::test]
async fn three_services_that_ask_to_multiply_still_heed_a_caller_that_retries() {
    // The last service makes 3 calls. Each of the others adds 2 retries, which make one call each.
    assert_eq!(calls_at_the_bottom(Relay::new(prompt().multiply_when_nested())).await, 7);
}

#[tokio::test]
async fn a_chain_recovers_by_the_retries_of_its_last_service() {
    let bottom = Scripted::statuses(&[503, 503, 200]).await;
    let response = send_once(Request::get(Relay::new(prompt()).three_before(&bottom).await)).await;
    assert_eq!(response.status(), 200);
    assert_eq!(response.headers().get(&RETRIED), None);
    assert_eq!(bottom.headers(&RETRIED), ["", "1", "1"]);
}

#[tokio::test]
async fn a_failure_that_no_service_retried_is_left_to_the_caller() {
    let bottom = Scripted::statuses(&[503]).await;
    let top = Relay::new(prompt().attempts(1)).three_before(&bottom).await;
    let response = send(prompt().build().unwrap(), Request::get(top)).await.unwrap();
    assert_eq!(response.headers().get(&RETRIED), None);
    assert_eq!(bottom.headers(&RETRIED), ["", "1", "1"]);
}

#[tokio::test]
async fn the_deadline_shrinks_on_its_way_down() {
    let bottom = Scripted::statuses(&[200]).await;
    let top = Relay { work: 10 * MINUTE, ..Relay::new(prompt()) }.three_before(&bottom).await;
    send(prompt().deadline(60 * MINUTE).build().unwrap(), Request::get(top)).await.unwrap();
    assert_eq!(minutes_left(&bottom), [30]);
}

#[tokio::test]
async fn a_service_whose_caller_has_no_time_left_calls_nothing() {
    let bottom = Scripted::statuses(&[200]).await;
    let relay = Relay::new(prompt()).before(&bottom.url).await;
    assert_eq!(send_once(Request::get(relay).header(&TIME_LEFT, 0)).await.status(), 504);
    assert_eq!(bottom.calls(), 0);
}

#[tokio::test]
async fn a_header_can_only_shorten_the_deadline_of_a_service() {
    let cases: [(&[u8], u64); 9] = [
        (b"120000", 2),
        (b"3600000", 5),
        (b"18446744073709551615", 5),
        (b"99999999999999999999999999", 5),
        (b"-1", 5),
        (b"1.5", 5),
        (b"soon", 5),
        (b"", 5),
        (b"\xff\xfe", 5),
    ];
    for (value, left) in cases {
        let bottom = Scripted::statuses(&[503]).await;
        let relay = Relay::new(prompt().deadline(5 * MINUTE)).before(&bottom.url).await;
        send_once(Request::get(relay).header(&TIME_LEFT, value)).await;
        assert_eq!(minutes_left(&bottom), [left; 3], "{}", value.escape_ascii());
    }
}

#[tokio::test]
async fn the_longest_deadline_overflows_nothing() {
    let bottom = Scripted::statuses(&[200]).await;
    let top = Relay::new(prompt()).three_before(&bottom).await;
    assert_eq!(send_once(Request::get(top).header(&TIME_LEFT, u64::MAX)).await.status(), 200);
}

#[tokio::test]
async fn already_retried_stops_retries_whatever_its_value() {
    for value in ["1", "0", "-5", "1000000", "no", ""] {
        let bottom = Scripted::statuses(&[503]).await;
        let top = Relay::new(prompt()).three_before(&bottom).await;
        send_once(Request::get(top).header(&RETRIED, value)).await;
        assert_eq!(bottom.headers(&RETRIED), ["1"], "{value}");
    }
}

#[tokio::test]
async fn the_headers_of_one_request_do_not_bind_the_next() {
    let bottom = Scripted::statuses(&[503]).await;
    let relay = Relay::new(prompt()).before(&bottom.url).await;
    send_once(Request::get(&relay).header(&RETRIED, 1).header(&TIME_LEFT, 0)).await;
    send_once(Request::get(&relay)).await;
    assert_eq!(bottom.headers(&TIME_LEFT), ["", "", ""]);
}

#[tokio::test]
async fn a_post_is_repeated_only_with_a_key() {
    let policy = prompt().build().unwrap();
    let server = Scripted::start([Reply::Disconnect]).await;
    let error = send(policy.clone(), Request::post(&server.url)).await.unwrap_err();
    assert_eq!(ending(&error), (Reason::NotSafeToRepeat, 1));
    let keyed = Request::post(&server.url).header(&IDEMPOTENCY_KEY, "k");
    assert_eq!(ending(&send(policy, keyed).await.unwrap_err()), (Reason::AttemptsSpent, 3));
    assert_eq!(server.headers(&IDEMPOTENCY_KEY), ["", "k", "k", "k"]);
    assert_eq!(server.bodies(), ["order"; 4]);
}

#[tokio::test]
async fn a_post_whose_connection_is_refused_is_retried() {
    let port = ClosedPort::new();
    let error = send(prompt().build().unwrap(), Request::post(&port.url)).await.unwrap_err();
    assert_eq!(ending(&error), (Reason::AttemptsSpent, 3));
    assert!(error.last.unwrap().is_connect());
}

#[tokio::test]
async fn a_failed_lookup_is_retried_and_a_bad_certificate_is_not() {
    // A resolver's error has no kind of its own, and rustls gives `InvalidData`.
    let cases = [
        (io::ErrorKind::Other, (Reason::AttemptsSpent, 3)),
        (io::ErrorKind::InvalidData, (Reason::Permanent, 1)),
    ];
    for (kind, expected) in cases {
        let inner =
            service_fn(move |_| async move { Err::<Response<()>, _>(io::Error::from(kind)) });
        let client = ClientLayer::new(prompt().build().unwrap()).layer(inner);
        assert_eq!(ending(&client.oneshot(Request::new(())).await.unwrap_err()), expected);
    }
}

static ACCOUNT: HeaderName = HeaderName::from_static("account");

/// Each account has 2 tokens, and gains one in 10 minutes.
async fn throttled_server() -> String {
    let buckets = TokenBuckets::new(1.0 / 600.0, 2).unwrap();
    let account = |request: &Request<Incoming>| request.headers()[&ACCOUNT].clone();
    serve(ThrottleLayer::new(buckets, account).layer(service_fn(|_| async { respond(200) }))).await
}

#[tokio::test(start_paused = true)]
async fn a_throttle_answers_429_by_key_and_says_when_to_return() {
    let url = throttled_server().await;
    let ask = async |account| {
        let response = send_once(Request::get(&url).header(&ACCOUNT, account)).await;
        let wait = response.headers().get(RETRY_AFTER);
        (response.status().as_u16(), wait.map(|wait| wait.to_str().unwrap().parse().unwrap()))
    };
    assert_eq!([ask("a").await, ask("a").await], [(200, None); 2]);
    assert_eq!(ask("a").await, (429, Some(600)));
    assert_eq!(ask("b").await, (200, None));
    tokio::time::advance(Duration::from_millis(598_800)).await;
    assert_eq!(ask("a").await, (429, Some(2)));
    tokio::time::advance(Duration::from_secs(2)).await;
    assert_eq!(ask("a").await, (200, None));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_waits_as_the_throttle_says_is_let_in() {
    let (url, waits) = (throttled_server().await, Waits::default());
    let patient = ninefold_retry::Backoff { hint_allowance: 60 * MINUTE, ..Default::default() };
    let policy = waits.watch(Policy::builder().backoff(patient));
    for _ in 0..3 {
        let response = send(policy.clone(), Request::get(&url).header(&ACCOUNT, "a")).await;
        assert_eq!(response.unwrap().status(), 200);
    }
    assert_eq!(waits.take(), [10 * MINUTE]);
}
