//! Retries for reqwest.

use reqwest::{RequestBuilder, Response};

use super::exchange::{Miss, Safeguard, exchange, failure_of, inform, io_cause};
use crate::{Classify, Error, Failure, Policy, Reason};

impl Classify for reqwest::Error {
    fn classify(&self) -> Failure {
        match self.status() {
            Some(status) => Failure::of_status(status.as_u16()),
            None if self.is_builder() => Failure::PERMANENT.never_sent(),
            // The connection may be for a redirect, after the request itself had its effect.
            None if self.is_connect() => Failure::TRANSIENT,
            None if self.is_timeout() => Failure::TIMEOUT,
            None if self.is_request() || self.is_body() => Failure::TRANSIENT,
            // A body that is cut short is reported as one that can't be decoded.
            None => io_cause(self).map_or(Failure::PERMANENT, Classify::classify),
        }
    }
}

/// Adds [`send_with`](Self::send_with) to reqwest's requests.
///
/// ```no_run
/// use ninefold_retry::{Policy, http::SendWithRetries};
///
/// # async fn example(client: reqwest::Client, policy: Policy) -> Result<(), Box<dyn std::error::Error>> {
/// let response = client.get("http://127.0.0.1:8080/orders").send_with(&policy).await?;
/// # Ok(()) }
/// ```
pub trait SendWithRetries {
    /// Sends the request under a policy. One whose body is a stream is sent once, since it can't be copied.
    ///
    /// A `POST` or `PATCH` needs an `Idempotency-Key` to be retried even when its connection is refused,
    /// since reqwest does not say whether that was before or after a redirect.
    fn send_with(
        self,
        policy: &Policy,
    ) -> impl Future<Output = Result<Response, Error<reqwest::Error>>> + Send;
}

impl SendWithRetries for RequestBuilder {
    async fn send_with(self, policy: &Policy) -> Result<Response, Error<reqwest::Error>> {
        let (client, request) = self.build_split();
        let request = request.map_err(|error| Error {
            reason: Reason::Permanent,
            attempts: 0,
            failure: error.classify(),
            last: Some(error),
        })?;
        let safeguard = Safeguard::of(request.method(), request.headers());
        let once;
        let policy = match request.body().is_some_and(|body| body.as_bytes().is_none()) {
            true => {
                once = Policy { attempts: 1, ..policy.clone() };
                &once
            }
            false => policy,
        };
        let mut original = Some(request);
        let send = |attempt| {
            let copy = original.as_ref().and_then(reqwest::Request::try_clone);
            let mut request = copy
                .or_else(|| original.take())
                .expect("a request that can't be copied has one attempt");
            inform(request.headers_mut(), attempt);
            let reply = client.execute(request);
            async {
                Miss::check(
                    reply.await,
                    |response| failure_of(response.status(), response.headers()),
                    Classify::classify,
                )
            }
        };
        exchange(policy, safeguard, send).await
    }
}
