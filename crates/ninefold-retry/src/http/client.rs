//! Retries for any tower service that sends HTTP requests.

use std::task::{Context, Poll};

use http::{Request, Response};
use tower_layer::Layer;
use tower_service::Service;

use super::exchange::{Miss, Safeguard, exchange, failure_of, inform, io_cause};
use crate::tower::{BoxFuture, send};
use crate::{Classify, Error, Failure, Policy};

/// Retries an HTTP client's requests, and passes on the deadline and "already retried".
///
/// An error of the inner service is classed by the I/O error behind it, and is transient if there is none
/// or its kind is unknown.
#[derive(Clone, Debug)]
pub struct ClientLayer(Policy);

impl ClientLayer {
    pub fn new(policy: Policy) -> Self {
        Self(policy)
    }
}

impl<S> Layer<S> for ClientLayer {
    type Service = Client<S>;

    fn layer(&self, inner: S) -> Client<S> {
        Client { inner, policy: self.0.clone() }
    }
}

/// What [`ClientLayer`] makes.
#[derive(Clone, Debug)]
pub struct Client<S> {
    inner: S,
    policy: Policy,
}

impl<S, B, R> Service<Request<B>> for Client<S>
where
    S: Service<
            Request<B>,
            Response = Response<R>,
            Future: Send,
            Error: std::error::Error + Send + 'static,
        > + Clone
        + Send
        + 'static,
    B: Clone + Send + 'static,
    R: Send + 'static,
{
    type Response = Response<R>;
    type Error = Error<S::Error>;
    type Future = BoxFuture<Result<Response<R>, Self::Error>>;

    /// Each attempt waits for the inner service itself.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let Self { inner, policy } = self.clone();
        let safeguard = Safeguard::of(request.method(), request.headers());
        let attempt = move |attempt| {
            let mut request = request.clone();
            inform(request.headers_mut(), attempt);
            let reply = send(inner.clone(), request);
            async {
                Miss::check(
                    reply.await,
                    |response| failure_of(response.status(), response.headers()),
                    |error| by_cause(error),
                )
            }
        };
        Box::pin(async move { exchange(&policy, safeguard, attempt).await })
    }
}

fn by_cause(error: &(dyn std::error::Error + 'static)) -> Failure {
    use std::io::ErrorKind::{InvalidData, InvalidInput, PermissionDenied, Unsupported};
    let Some(cause) = io_cause(error) else { return Failure::TRANSIENT };
    match (cause.classify(), cause.kind()) {
        (failure, InvalidData | InvalidInput | PermissionDenied | Unsupported) => failure,
        // A failed DNS lookup has no kind that can be named.
        (Failure::PERMANENT, _) => Failure::TRANSIENT,
        (failure, _) => failure,
    }
}
