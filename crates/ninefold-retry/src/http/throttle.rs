//! Answers 429 to callers that pass their rate.

use std::hash::Hash;
use std::task::{Context, Poll};

use http::header::RETRY_AFTER;
use http::{Request, Response, StatusCode};
use tower_layer::Layer;
use tower_service::Service;

use crate::TokenBuckets;
use crate::tower::BoxFuture;

/// Takes a token for each request from the bucket of its key, or answers 429 with `Retry-After`.
#[derive(Clone, Debug)]
pub struct ThrottleLayer<K, F> {
    buckets: TokenBuckets<K>,
    key_of: F,
}

impl<K, F> ThrottleLayer<K, F> {
    /// `key_of` should give something that a caller can't choose freely, such as its authenticated account.
    pub fn new<B>(buckets: TokenBuckets<K>, key_of: F) -> Self
    where
        F: Fn(&Request<B>) -> K,
    {
        Self { buckets, key_of }
    }
}

impl<S, K: Clone, F: Clone> Layer<S> for ThrottleLayer<K, F> {
    type Service = Throttle<S, K, F>;

    fn layer(&self, inner: S) -> Self::Service {
        Throttle { inner, layer: self.clone() }
    }
}

/// What [`ThrottleLayer`] makes.
#[derive(Clone, Debug)]
pub struct Throttle<S, K, F> {
    inner: S,
    layer: ThrottleLayer<K, F>,
}

impl<S, K, F, B, R> Service<Request<B>> for Throttle<S, K, F>
where
    S: Service<Request<B>, Response = Response<R>, Future: Send + 'static>,
    K: Hash + Eq + Clone,
    F: Fn(&Request<B>) -> K,
    R: Default + Send + 'static,
{
    type Response = Response<R>;
    type Error = S::Error;
    type Future = BoxFuture<Result<Response<R>, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let Err(wait) = self.layer.buckets.try_take(&(self.layer.key_of)(&request)) else {
            return Box::pin(self.inner.call(request));
        };
        let mut refusal = Response::<R>::default();
        *refusal.status_mut() = StatusCode::TOO_MANY_REQUESTS;
        // The header counts whole seconds, and coming back early would be refused again.
        refusal
            .headers_mut()
            .insert(RETRY_AFTER, (wait.as_secs_f64().ceil().max(1.0) as u64).into());
        Box::pin(async { Ok(refusal) })
    }
}
