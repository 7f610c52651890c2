//! Carries a caller's deadline into a handler, and "already retried" both ways.

use std::task::{Context, Poll};
use std::time::Duration;

use http::{HeaderValue, Request, Response};
use tower_layer::Layer;
use tower_service::Service;

use super::{RETRIED, TIME_LEFT, failure_of};
use crate::Scope;
use crate::drive::scope::Outward;
use crate::tower::BoxFuture;

/// Runs each request in a [`Scope`] made from its headers, and marks a failure that was retried inside.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ServerLayer;

impl ServerLayer {
    pub fn new() -> Self {
        Self
    }
}

impl<S> Layer<S> for ServerLayer {
    type Service = Server<S>;

    fn layer(&self, inner: S) -> Server<S> {
        Server(inner)
    }
}

/// What [`ServerLayer`] makes.
#[derive(Clone, Debug)]
pub struct Server<S>(S);

impl<S, B, R> Service<Request<B>> for Server<S>
where
    S: Service<Request<B>, Response = Response<R>, Future: Send + 'static>,
{
    type Response = Response<R>;
    type Error = S::Error;
    type Future = BoxFuture<Result<Response<R>, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let headers = request.headers();
        let time_left =
            headers.get(&TIME_LEFT).and_then(|millis| millis.to_str().ok()?.parse().ok());
        let mut scope = time_left.map(Duration::from_millis).map(Scope::within).unwrap_or_default();
        if headers.contains_key(&RETRIED) {
            scope = scope.without_retries();
        }
        let mut outward = Outward::default();
        let reply = scope.observe(&mut outward, || self.0.call(request));
        Box::pin(async move {
            let mut reply = std::pin::pin!(reply);
            let mut response = std::future::poll_fn(|context| {
                scope.observe(&mut outward, || reply.as_mut().poll(context))
            })
            .await?;
            if outward.contains(Outward::GAVE_UP)
                && failure_of(response.status(), response.headers()).is_some()
            {
                response.headers_mut().insert(&RETRIED, HeaderValue::from_static("1"));
            }
            Ok(response)
        })
    }
}
