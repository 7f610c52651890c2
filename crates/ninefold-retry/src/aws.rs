//! The AWS SDK for Rust, so that exactly one of the two retries.
//!
//! An SDK error implements [`Classify`]. Unless its client has [`OneOwner`], the SDK is taken to have
//! retried it, and a policy adds no attempt. A policy can't know that if the error is sorted by `when`
//! or `classify`, or if its own timeout ends the attempt, so give those clients [`OneOwner`].
//!
//! ```
//! use aws_sdk_sts::config::{BehaviorVersion, Config};
//! use ninefold_retry::{Policy, Scope, aws::OneOwner};
//!
//! let config = Config::builder().behavior_version(BehaviorVersion::latest()).interceptor(OneOwner::new());
//!
//! // `deadline` is the Lambda context's.
//! async fn handle(client: &aws_sdk_sts::Client, policy: &Policy, deadline: std::time::SystemTime) -> bool {
//!     let identity = policy.run(|| client.get_caller_identity().send());
//!     Scope::for_lambda(deadline).run(identity).await.is_ok()
//! }
//! ```
//!
//! Each of a policy's attempts is a new call to the SDK, which fills in a new idempotency token. For
//! an operation that has one, pass your own with [`Policy::run_with_token`](crate::Policy::run_with_token).

use std::time::Duration;

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::{
    BeforeSerializationInterceptorContextRef, FinalizerInterceptorContextRef,
};
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_runtime_api::client::retries::classifiers::ClassifyRetry;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::retry::{ErrorKind, ProvideErrorKind, RetryConfig};
use aws_smithy_types::timeout::{MergeTimeoutConfig, TimeoutConfig};

use crate::drive::scope::{self, Outside, Outward};
use crate::{Classify, Failure, Scope};

/// An interceptor for a client's configuration.
///
/// Inside a policy that can retry, or a scope without retries, the SDK makes one attempt. Anywhere
/// else it retries as it is configured to. Either way, it ends the operation at the scope's deadline.
///
/// Under a deadline, an operation timeout that is set by `config_override` is not seen. The client's is.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct OneOwner;

impl OneOwner {
    pub fn new() -> Self {
        Self
    }
}

impl Intercept for OneOwner {
    fn name(&self) -> &'static str {
        "ninefold_retry::aws::OneOwner"
    }

    fn read_before_execution(
        &self,
        _: &BeforeSerializationInterceptorContextRef<'_>,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if scope::inward().outside.intersects(Outside::HAS_POLICY | Outside::RETRIES) {
            let once = config
                .load::<RetryConfig>()
                .cloned()
                .map_or_else(RetryConfig::disabled, |own| own.with_max_attempts(1));
            config.interceptor_state().store_put(once);
        }
        if let Some(remaining) = Scope::current().remaining() {
            let own = config.load::<MergeTimeoutConfig>();
            let allowed =
                own.operation_timeout().map_or(remaining, |timeout| timeout.min(remaining));
            // What is stored here outranks an operation's settings, so the others are left unset.
            let timeouts = TimeoutConfig::builder().operation_timeout(allowed).build();
            config.interceptor_state().store_put(timeouts);
        }
        Ok(())
    }

    /// Tells the layers outside whether a failure is theirs to retry.
    fn read_after_execution(
        &self,
        context: &FinalizerInterceptorContextRef<'_>,
        components: &RuntimeComponents,
        config: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if context.output_or_error().is_some_and(|result| result.is_ok()) {
            return Ok(());
        }
        if !config.load::<RetryConfig>().is_some_and(RetryConfig::has_retry) {
            scope::report(Outward::SDK_STOOD_ASIDE);
        } else if components
            .retry_classifiers()
            .any(|classifier| classifier.classify_retry(context.inner()).should_retry())
        {
            scope::report(Outward::GAVE_UP);
        }
        Ok(())
    }
}

fn of_service_error(error: &impl ProvideErrorKind, code: &str, status: u16) -> Failure {
    match (error.retryable_error_kind(), code) {
        (Some(ErrorKind::ThrottlingError), _) => Failure::THROTTLE,
        // The SDK drops credentials that have expired, so the next attempt has fresh ones.
        (Some(_), _) | (None, "ExpiredToken" | "ExpiredTokenException") => Failure::TRANSIENT,
        (None, _) => Failure::of_aws(code, status),
    }
}

impl<E: ProvideErrorMetadata + ProvideErrorKind> Classify for SdkError<E, HttpResponse> {
    fn classify(&self) -> Failure {
        let failure = match self {
            SdkError::ServiceError(error) => {
                let (raw, error) = (error.raw(), error.err());
                let hint =
                    raw.headers().get("x-amz-retry-after").and_then(|millis| millis.parse().ok());
                let code = error.meta().code().unwrap_or_default();
                of_service_error(error, code, raw.status().as_u16())
                    .with_retry_after(hint.map(Duration::from_millis))
            }
            SdkError::TimeoutError(_) => Failure::TIMEOUT,
            SdkError::DispatchFailure(failure) if failure.is_timeout() => Failure::TIMEOUT,
            SdkError::DispatchFailure(failure)
                if failure.is_io() || failure.as_other().is_some() =>
            {
                Failure::TRANSIENT
            }
            SdkError::ResponseError(_) => Failure::TRANSIENT,
            SdkError::ConstructionFailure(_) => Failure::PERMANENT.never_sent(),
            _ => Failure::PERMANENT,
        };
        Failure { from_sdk: true, ..failure }
    }
}
