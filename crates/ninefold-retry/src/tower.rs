//! A retry layer for any tower service whose requests can be cloned. For HTTP, see [`crate::http`].
//!
//! ```
//! use ninefold_retry::{Failure, Policy, tower::RetryLayer};
//! use tower::{ServiceBuilder, ServiceExt};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() {
//! let service = ServiceBuilder::new()
//!     .layer(RetryLayer::new(Policy::standard()))
//!     .service_fn(|order: u32| async move { Ok::<_, Failure>(order + 1) });
//! assert_eq!(service.oneshot(1).await, Ok(2));
//! # }
//! ```

use std::pin::Pin;
use std::task::{Context, Poll};

use tower_layer::Layer;
use tower_service::Service;

use crate::{ByClassify, Classifier, Error, Failure, Policy};

pub(crate) type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// One attempt, which waits until the service is ready for it.
pub(crate) async fn send<S: Service<R>, R>(
    mut service: S,
    request: R,
) -> Result<S::Response, S::Error> {
    std::future::poll_fn(|context| service.poll_ready(context)).await?;
    service.call(request).await
}

/// Retries a service's errors. Every request is taken to be safe to repeat.
#[derive(Clone, Debug)]
pub struct RetryLayer<C = ByClassify> {
    policy: Policy,
    classifier: C,
}

impl RetryLayer {
    /// For a service whose error implements [`Classify`](crate::Classify).
    pub fn new(policy: Policy) -> Self {
        Self { policy, classifier: ByClassify }
    }

    /// For any other error.
    pub fn classify<E, F: FnMut(&E) -> Failure>(self, classifier: F) -> RetryLayer<F> {
        RetryLayer { policy: self.policy, classifier }
    }
}

impl<S, C: Clone> Layer<S> for RetryLayer<C> {
    type Service = RetryService<S, C>;

    fn layer(&self, inner: S) -> Self::Service {
        RetryService { inner, layer: self.clone() }
    }
}

/// What [`RetryLayer`] makes.
#[derive(Clone, Debug)]
pub struct RetryService<S, C = ByClassify> {
    inner: S,
    layer: RetryLayer<C>,
}

impl<S, C, R> Service<R> for RetryService<S, C>
where
    S: Service<R, Future: Send, Error: Send> + Clone + Send + 'static,
    C: Classifier<S::Error> + Clone + Send + 'static,
    R: Clone + Send + 'static,
{
    type Response = S::Response;
    type Error = Error<S::Error>;
    type Future = BoxFuture<Result<S::Response, Self::Error>>;

    /// Each attempt waits for the inner service itself.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: R) -> Self::Future {
        let (inner, RetryLayer { policy, classifier }) = (self.inner.clone(), self.layer.clone());
        Box::pin(async move {
            policy
                .run(move || send(inner.clone(), request.clone()))
                .with_classifier(classifier)
                .await
        })
    }
}
