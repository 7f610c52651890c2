//! reqwest under a policy.

use std::io::{Read, Write};
use std::time::{Duration, SystemTime};

use http::Method;
use ninefold_retry::http::{IDEMPOTENCY_KEY, RETRIED, SendWithRetries, TIME_LEFT};
use ninefold_retry::{Backoff, Class, Classify, Policy, Reason, Token};
use reqwest::{Body, Client};

use crate::policies::{MINUTE, Waits, ending, minutes, prompt};
use crate::server::{ClosedPort, Reply, Scripted};

fn client() -> Client {
    Client::builder().no_proxy().build().unwrap()
}

fn policy() -> Policy {
    prompt().build().unwrap()
}

#[tokio::test]
async fn a_503_is_retried_until_there_is_an_answer() {
    let server = Scripted::start([Reply::status(503), Reply::text(200, "order")]).await;
    let response = client().get(&server.url).send_with(&policy()).await.unwrap();
    assert_eq!(response.text().await.unwrap(), "order");
    assert_eq!(server.headers(&RETRIED), ["", "1"]);
    assert_eq!(server.headers(&TIME_LEFT), ["", ""]);
}

#[tokio::test]
async fn only_throttles_and_transient_statuses_are_retried() {
    let retried = [429, 500, 502, 503, 504].map(|status| (status, 3));
    let answers = [200, 400, 403, 404, 409, 501].map(|status| (status, 1));
    for (status, calls) in retried.into_iter().chain(answers) {
        let server = Scripted::statuses(&[status]).await;
        let response = client().get(&server.url).send_with(&policy()).await.unwrap();
        assert_eq!((response.status().as_u16(), server.calls()), (status, calls));
    }
}

#[tokio::test]
async fn giving_up_returns_the_last_response_with_its_body() {
    let script = [Reply::text(503, "first"), Reply::text(500, "second"), Reply::text(502, "third")];
    let server = Scripted::start(script).await;
    let response = client().get(&server.url).send_with(&policy()).await.unwrap();
    assert_eq!(response.status(), 502);
    assert_eq!(response.text().await.unwrap(), "third");
}

#[tokio::test]
async fn only_idempotent_methods_are_repeated_once_sent() {
    let cases = [(Method::POST, 1), (Method::PATCH, 1), (Method::PUT, 3), (Method::DELETE, 3)];
    for (method, calls) in cases {
        for reply in [Reply::status(503), Reply::Disconnect] {
            let server = Scripted::start([reply]).await;
            _ = client().request(method.clone(), &server.url).send_with(&policy()).await;
            assert_eq!(server.calls(), calls, "{method}");
        }
    }
}

#[tokio::test]
async fn a_post_with_a_key_is_the_same_on_every_attempt() {
    let server = Scripted::start([Reply::Disconnect, Reply::status(503), Reply::status(201)]).await;
    let key = Token::random();
    let request = client().post(&server.url).header(&IDEMPOTENCY_KEY, key.as_str()).body("order");
    assert_eq!(request.send_with(&policy()).await.unwrap().status(), 201);
    assert_eq!(server.headers(&IDEMPOTENCY_KEY), [key.as_str(); 3]);
    assert_eq!(server.bodies(), ["order"; 3]);
}

#[tokio::test]
async fn an_outer_policy_does_not_send_a_post_again_under_a_new_key() {
    let server = Scripted::start([Reply::Disconnect]).await;
    let once = prompt().attempts(1).build().unwrap();
    let post = || {
        client()
            .post(&server.url)
            .header(&IDEMPOTENCY_KEY, Token::random().as_str())
            .send_with(&once)
    };
    let error = policy().run(post).await.unwrap_err();
    assert_eq!((error.reason, server.calls()), (Reason::NotSafeToRepeat, 1));
}

#[tokio::test]
async fn an_empty_key_is_no_key() {
    let server = Scripted::statuses(&[503]).await;
    client().post(&server.url).header(&IDEMPOTENCY_KEY, "").send_with(&policy()).await.unwrap();
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn a_refused_connection_is_retried() {
    let port = ClosedPort::new();
    for request in [client().get(&port.url), client().post(&port.url).header(&IDEMPOTENCY_KEY, "k")]
    {
        let error = request.send_with(&policy()).await.unwrap_err();
        assert_eq!(ending(&error), (Reason::AttemptsSpent, 3));
        assert!(error.last.unwrap().is_connect());
    }
}

#[tokio::test]
async fn a_post_is_not_repeated_when_the_place_it_is_redirected_to_refuses() {
    let port = ClosedPort::new();
    let server = Scripted::start([Reply::status(303).header("location", &port.url)]).await;
    let error = client().post(&server.url).body("order").send_with(&policy()).await.unwrap_err();
    assert_eq!((ending(&error), server.calls()), ((Reason::NotSafeToRepeat, 1), 1), "{error:?}");
}

#[tokio::test]
async fn a_request_that_cannot_be_built_is_never_attempted() {
    let error = client().get("not a url").send_with(&policy()).await.unwrap_err();
    assert_eq!(ending(&error), (Reason::Permanent, 0));
}

#[tokio::test]
async fn a_body_that_cannot_be_cloned_is_sent_once() {
    let server = Scripted::statuses(&[503]).await;
    let request = client().put(&server.url).body(Body::wrap("stream".to_owned()));
    assert_eq!(request.send_with(&policy()).await.unwrap().status(), 503);
    assert_eq!(server.bodies(), ["stream"]);
}

#[tokio::test]
async fn a_response_that_is_cut_short_is_transient() {
    // hyper would not send less than it promised.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        assert_ne!(stream.read(&mut [0; 4096]).unwrap(), 0);
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf").unwrap();
    });
    let error = client().get(url).send().await.unwrap().bytes().await.unwrap_err();
    assert_eq!(error.classify().class, Class::Transient, "{error:?}");
}

/// The wait after a reply, under a policy that adds none of its own.
async fn wait_after(reply: Reply, hint_allowance: Duration) -> Duration {
    let (server, waits) = (Scripted::start([reply, Reply::status(200)]).await, Waits::default());
    let policy = waits.watch(prompt().backoff(Backoff { hint_allowance, ..Backoff::NONE }));
    assert_eq!(client().get(&server.url).send_with(&policy).await.unwrap().status(), 200);
    let [wait] = waits.take().try_into().unwrap();
    wait
}

#[tokio::test(start_paused = true)]
async fn hints_are_honoured_and_clamped() {
    let cases = [
        ("retry-after", "2", 2000),
        ("retry-after", "86400", 5000),
        ("retry-after", "18446744073709551615", 5000),
        ("retry-after", "Fri, 31 Dec 9999 23:59:59 GMT", 5000),
        ("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT", 0),
        ("retry-after", "-1", 0),
        ("retry-after", "soon", 0),
        ("x-amz-retry-after", "1500", 1500),
        ("x-amz-retry-after", "18446744073709551615", 5000),
        ("x-amz-retry-after", "-1", 0),
    ];
    for (name, value, millis) in cases {
        let reply = Reply::status(503).header(name, value);
        let wait = wait_after(reply, Backoff::STANDARD.hint_allowance).await;
        assert_eq!(wait, Duration::from_millis(millis), "{name}: {value}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_date_is_waited_for() {
    let date = httpdate::fmt_http_date(SystemTime::now() + 10 * MINUTE);
    let reply = Reply::status(429).header("retry-after", &date);
    assert_eq!(minutes(wait_after(reply, 60 * MINUTE).await), 10);
}

#[tokio::test(start_paused = true)]
async fn the_hint_of_aws_comes_first_if_it_can_be_read() {
    for (value, millis) in [("1500", 1500), ("soon", 2000)] {
        let reply =
            Reply::status(429).header("retry-after", "2").header("x-amz-retry-after", value);
        assert_eq!(wait_after(reply, MINUTE).await, Duration::from_millis(millis));
    }
}

#[tokio::test]
async fn a_hint_that_passes_the_deadline_ends_the_call() {
    let server = Scripted::start([Reply::status(429).header("retry-after", "120")]).await;
    let backoff = Backoff { hint_allowance: 60 * MINUTE, ..Backoff::NONE };
    let policy = prompt().backoff(backoff).deadline(MINUTE).build().unwrap();
    let response = client().get(&server.url).send_with(&policy).await.unwrap();
    assert_eq!((response.status().as_u16(), server.calls()), (429, 1));
}

#[tokio::test]
async fn an_attempt_that_hangs_is_ended_and_retried() {
    let server = Scripted::start([Reply::Hang(MINUTE), Reply::status(200)]).await;
    let policy = prompt().attempt_timeout(MINUTE).build().unwrap();
    let response = client().get(&server.url).send_with(&policy).await.unwrap();
    assert_eq!((response.status().as_u16(), server.calls()), (200, 2));
}

#[tokio::test]
async fn a_post_that_hangs_is_not_repeated() {
    let server = Scripted::start([Reply::Hang(MINUTE)]).await;
    let policy = prompt().attempt_timeout(MINUTE).build().unwrap();
    let error = client().post(&server.url).send_with(&policy).await.unwrap_err();
    assert_eq!((ending(&error), server.calls()), ((Reason::NotSafeToRepeat, 1), 1));
}

#[tokio::test]
async fn a_response_from_before_a_timeout_is_not_the_outcome() {
    let server = Scripted::start([Reply::status(503), Reply::Hang(MINUTE)]).await;
    let policy = prompt().attempt_timeout(MINUTE).build().unwrap();
    let error = client().get(&server.url).send_with(&policy).await.unwrap_err();
    assert_eq!((ending(&error), server.calls()), ((Reason::AttemptsSpent, 3), 3));
    assert!(error.last.is_none());
}
