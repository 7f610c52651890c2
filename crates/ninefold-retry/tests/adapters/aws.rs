//! The AWS SDK under a policy.
//!
//! Clients are configured by hand, so nothing reads the environment or asks instance metadata.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use aws_sdk_sts::Client;
use aws_sdk_sts::config::retry::{RetryConfig, RetryPartition};
use aws_sdk_sts::config::timeout::TimeoutConfig;
use aws_sdk_sts::config::{
    AsyncSleep, BehaviorVersion, Builder, Credentials, IdentityCache, Region, Sleep,
    StalledStreamProtectionConfig,
};
use aws_sdk_sts::error::{ErrorMetadata, ProvideErrorMetadata, SdkError};
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::retry::{ErrorKind, ProvideErrorKind};
use http::Request;
use ninefold_retry::aws::OneOwner;
use ninefold_retry::http::{RETRIED, ServerLayer};
use ninefold_retry::{Class, Classify, Reason, Scope};
use tower::{Layer, ServiceExt, service_fn};

use crate::policies::{MINUTE, Waits, ending, minutes, prompt};
use crate::server::{ClosedPort, Reply, Scripted, respond};

/// Notes each wait, and ends it at once.
impl AsyncSleep for Waits {
    fn sleep(&self, time: Duration) -> Sleep {
        self.push(time);
        Sleep::new(async {})
    }
}

/// Notes each timeout, and never ends it.
#[derive(Debug)]
struct Timeouts(Waits);

impl AsyncSleep for Timeouts {
    fn sleep(&self, time: Duration) -> Sleep {
        self.0.push(time);
        Sleep::new(std::future::pending())
    }
}

/// A client with a quota of its own, and no timer but its retries'.
pub(crate) fn config(url: &str) -> Builder {
    // The SDK keeps one quota for each name in a static.
    static PARTITIONS: AtomicU32 = AtomicU32::new(0);
    Builder::new()
        .behavior_version(BehaviorVersion::latest())
        .endpoint_url(url)
        .region(Region::from_static("us-east-1"))
        .credentials_provider(Credentials::new("dummy", "dummy", None, None, "test"))
        .http_client(aws_smithy_http_client::Builder::new().build_http())
        .retry_partition(RetryPartition::new(PARTITIONS.fetch_add(1, Relaxed).to_string()))
        .identity_cache(IdentityCache::no_cache())
        .timeout_config(TimeoutConfig::disabled())
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
}

pub(crate) fn refusal(status: u16, code: &str) -> Reply {
    Reply::text(
        status,
        &format!("<ErrorResponse><Error><Code>{code}</Code></Error></ErrorResponse>"),
    )
}

pub(crate) fn identity() -> Reply {
    let result =
        "<GetCallerIdentityResult><Account>111122223333</Account></GetCallerIdentityResult>";
    Reply::text(200, &format!("<GetCallerIdentityResponse>{result}</GetCallerIdentityResponse>"))
}

/// It makes the SDK's 3 attempts without waiting.
fn plain(url: &str) -> Client {
    Client::from_conf(config(url).sleep_impl(Waits::default()).build())
}

fn with_one_owner(url: &str) -> Client {
    Client::from_conf(config(url).sleep_impl(Waits::default()).interceptor(OneOwner::new()).build())
}

/// How a policy of 5 attempts ends.
async fn under_a_policy(client: &Client) -> (Reason, u32) {
    let policy = prompt().attempts(5).build().unwrap();
    ending(&policy.run(|| client.get_caller_identity().send()).await.unwrap_err())
}

#[tokio::test]
async fn without_one_owner_only_the_sdk_retries() {
    let server = Scripted::statuses(&[503]).await;
    assert_eq!(under_a_policy(&plain(&server.url)).await, (Reason::RetriedElsewhere, 1));
    assert_eq!(server.calls(), 3);
}

#[tokio::test]
async fn with_one_owner_only_the_policy_retries() {
    let server = Scripted::statuses(&[503]).await;
    assert_eq!(under_a_policy(&with_one_owner(&server.url)).await, (Reason::AttemptsSpent, 5));
    assert_eq!(server.calls(), 5);
}

#[tokio::test]
async fn outside_a_policy_the_same_client_retries_by_itself() {
    let server = Scripted::statuses(&[503]).await;
    let client = with_one_owner(&server.url);
    under_a_policy(&client).await;
    client.get_caller_identity().send().await.unwrap_err();
    assert_eq!(server.calls(), 5 + 3);
}

#[tokio::test]
async fn a_policy_of_one_attempt_leaves_the_retries_to_the_sdk() {
    let server = Scripted::statuses(&[503]).await;
    let (client, policy) = (with_one_owner(&server.url), prompt().attempts(1).build().unwrap());
    policy.run(|| client.get_caller_identity().send()).await.unwrap_err();
    assert_eq!(server.calls(), 3);
}

#[tokio::test]
async fn a_scope_without_retries_stops_those_of_the_sdk() {
    let server = Scripted::statuses(&[503]).await;
    let call = with_one_owner(&server.url).get_caller_identity().send();
    Scope::current().without_retries().run(call).await.unwrap_err();
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn the_retry_setting_of_one_operation_does_not_multiply() {
    let server = Scripted::statuses(&[503]).await;
    let (client, policy) = (with_one_owner(&server.url), prompt().build().unwrap());
    let call = || {
        let eager = Builder::new().retry_config(RetryConfig::standard().with_max_attempts(4));
        client.get_caller_identity().customize().config_override(eager).send()
    };
    policy.run(call).await.unwrap_err();
    assert_eq!(server.calls(), 3);
}

#[tokio::test]
async fn a_client_with_one_owner_does_not_speak_for_one_without() {
    let (healthy, failing) =
        (Scripted::start([identity()]).await, Scripted::statuses(&[503]).await);
    let (first, second) = (with_one_owner(&healthy.url), plain(&failing.url));
    let both = || async {
        first.get_caller_identity().send().await?;
        second.get_caller_identity().send().await
    };
    prompt().build().unwrap().run(both).await.unwrap_err();
    assert_eq!(failing.calls(), 3);
}

#[tokio::test]
async fn a_refused_connection_is_retried() {
    let port = ClosedPort::new();
    assert_eq!(under_a_policy(&with_one_owner(&port.url)).await, (Reason::AttemptsSpent, 5));
}

#[tokio::test]
async fn a_server_marks_only_the_failures_that_the_sdk_would_retry() {
    let cases = [
        (Reply::status(503), true),
        (refusal(400, "Throttling"), true),
        (Reply::Disconnect, true),
        (refusal(404, "NoSuchEntity"), false),
        (identity(), false),
    ];
    for (case, (reply, is_marked)) in cases.into_iter().enumerate() {
        let server = Scripted::start([reply]).await;
        let client = with_one_owner(&server.url);
        let handler = service_fn(|_| {
            let call = client.get_caller_identity().send();
            async {
                _ = call.await;
                respond(503)
            }
        });
        let response = ServerLayer::new().layer(handler).oneshot(Request::new(())).await.unwrap();
        assert_eq!(response.headers().contains_key(&RETRIED), is_marked, "case {case}");
    }
}

#[test]
fn an_error_that_its_service_models_as_retryable_is_so() {
    struct Modelled(ErrorKind, ErrorMetadata);
    impl ProvideErrorMetadata for Modelled {
        fn meta(&self) -> &ErrorMetadata {
            &self.1
        }
    }
    impl ProvideErrorKind for Modelled {
        fn retryable_error_kind(&self) -> Option<ErrorKind> {
            Some(self.0)
        }
        fn code(&self) -> Option<&str> {
            self.1.code()
        }
    }
    let cases =
        [(ErrorKind::ClientError, Class::Transient), (ErrorKind::ThrottlingError, Class::Throttle)];
    for (kind, class) in cases {
        let error = Modelled(kind, ErrorMetadata::builder().code("Conflict").build());
        let raw = HttpResponse::new(409.try_into().unwrap(), SdkBody::empty());
        assert_eq!(SdkError::service_error(error, raw).classify().class, class);
    }
}

fn lambda_with(remaining: Duration) -> Scope {
    Scope::for_lambda(SystemTime::now() + remaining)
}

/// The timers, in minutes, that the SDK sets for one call in a Lambda that has 10 minutes left.
async fn timers(of_client: TimeoutConfig, of_operation: Builder) -> Vec<u64> {
    let (server, timers) = (Scripted::start([identity()]).await, Waits::default());
    let config = config(&server.url).timeout_config(of_client).interceptor(OneOwner::new());
    let client = Client::from_conf(config.sleep_impl(Timeouts(timers.clone())).build());
    let call = client.get_caller_identity().customize().config_override(of_operation).send();
    lambda_with(10 * MINUTE).run(call).await.unwrap();
    timers.take().into_iter().map(minutes).collect()
}

#[tokio::test]
async fn the_time_of_a_lambda_can_only_shorten_the_timeout_of_a_client() {
    assert_eq!(timers(TimeoutConfig::disabled(), Builder::new()).await, [10]);
    for (own, expected) in [(2, 2), (30, 10)] {
        let own =
            TimeoutConfig::builder().disable_connect_timeout().operation_timeout(own * MINUTE);
        assert_eq!(timers(own.build(), Builder::new()).await, [expected]);
    }
}

#[tokio::test]
async fn an_operation_keeps_its_own_attempt_timeout() {
    let each = |time| {
        TimeoutConfig::builder().disable_connect_timeout().operation_attempt_timeout(time).build()
    };
    assert_eq!(
        timers(each(5 * MINUTE), Builder::new().timeout_config(each(MINUTE))).await,
        [10, 1]
    );
}

/// Hangs until just before a Lambda with 10 minutes left would be stopped.
async fn hanging() -> (Scripted, Client) {
    let server = Scripted::start([Reply::Hang(10 * MINUTE - Duration::from_millis(500))]).await;
    let client = Client::from_conf(config(&server.url).interceptor(OneOwner::new()).build());
    (server, client)
}

#[tokio::test]
async fn the_sdk_ends_a_call_before_its_lambda_ends() {
    let (server, client) = hanging().await;
    let error =
        lambda_with(10 * MINUTE).run(client.get_caller_identity().send()).await.unwrap_err();
    assert!(matches!(error, SdkError::TimeoutError(_)), "{error:?}");
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn a_policy_ends_a_call_before_its_lambda_ends() {
    let (server, client) = hanging().await;
    assert_eq!(lambda_with(10 * MINUTE).run(under_a_policy(&client)).await, (Reason::Deadline, 1));
    assert_eq!(server.calls(), 1);
}

#[tokio::test]
async fn a_lambda_that_is_out_of_time_calls_nothing() {
    let server = Scripted::start([identity()]).await;
    let (client, late) = (with_one_owner(&server.url), Scope::for_lambda(SystemTime::UNIX_EPOCH));
    assert_eq!(late.run(under_a_policy(&client)).await, (Reason::Deadline, 0));
    assert_eq!(server.calls(), 0);
}
