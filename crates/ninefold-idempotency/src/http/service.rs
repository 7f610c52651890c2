//! One request's way through the layer.

use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::request::Parts;
use http::{Request, Response};
use http_body::Body;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tower_layer::Layer;
use tower_service::Service;

use super::layer::IdempotencyLayer;
use super::refusal::Refusal;
use super::response::{self, ResponseBody, Stored};
use super::uncancellable::Uncancellable;
use crate::canonical::short_hash;
use crate::{Key, Store};

type BoxError = Box<dyn std::error::Error + Send + Sync>;

impl<I, S> Layer<I> for IdempotencyLayer<S> {
    type Service = IdempotencyService<I, S>;

    fn layer(&self, inner: I) -> Self::Service {
        IdempotencyService { inner, layer: self.clone() }
    }
}

/// What [`IdempotencyLayer`] makes.
#[derive(Debug)]
pub struct IdempotencyService<I, S> {
    inner: I,
    layer: IdempotencyLayer<S>,
}

impl<I: Clone, S> Clone for IdempotencyService<I, S> {
    fn clone(&self) -> Self {
        self.layer.layer(self.inner.clone())
    }
}

impl<I, S, B, R> Service<Request<B>> for IdempotencyService<I, S>
where
    I: Service<Request<B>, Response = Response<R>, Future: Send, Error: Send>,
    I: Clone + Send + 'static,
    S: Store + 'static,
    B: Body<Data: Send, Error: Into<BoxError>> + From<Bytes> + Send + 'static,
    R: Body<Data = Bytes, Error: Send> + Send + 'static,
{
    type Response = Response<ResponseBody<R>>;
    type Error = I::Error;
    type Future = BoxFuture<'static, Result<Self::Response, I::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), I::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (request, body) = request.into_parts();
        match self.layer.key_of(&request) {
            Err(refusal) => Box::pin(async { Ok(refusal.into()) }),
            Ok(None) => {
                let response = self.inner.call(Request::from_parts(request, body));
                Box::pin(async { Ok(response.await?.map(ResponseBody::passing)) })
            }
            Ok(Some(key)) => {
                // The one that was made ready must be the one that is called.
                let spare = self.inner.clone();
                let ready = std::mem::replace(&mut self.inner, spare);
                let layer = self.layer.clone();
                Box::pin(async move {
                    // Nothing has begun yet, so an outer timeout can end an upload that stalls.
                    let body = match read_body(body, layer.options.largest_body).await {
                        Ok(body) => body,
                        Err(refusal) => return Ok(refusal.into()),
                    };
                    let guarded = layer.guard::<I, B, R>(ready, key, request, body);
                    Uncancellable::new(guarded).await
                })
            }
        }
    }
}

impl<S: Store> IdempotencyLayer<S> {
    async fn guard<I, B, R>(
        self,
        mut inner: I,
        key: Key,
        mut request: Parts,
        body: Bytes,
    ) -> Result<Response<ResponseBody<R>>, I::Error>
    where
        I: Service<Request<B>, Response = Response<R>>,
        B: From<Bytes>,
        R: Body<Data = Bytes>,
    {
        let target = request.uri.path_and_query().map_or("", |target| target.as_str());
        let payload = [request.method.as_str(), target, &short_hash(&body)].map(str::to_owned);
        let mut first = None;
        let work = |claim| async {
            request.extensions.insert(claim);
            let response =
                inner.call(Request::from_parts(request, body.into())).await.map_err(Some)?;
            if !(self.options.is_final)(response.status()) {
                first = Some(response.map(ResponseBody::passing));
                return Err(None);
            }
            let (response, stored) =
                response::read(response, self.idempotency.settings.largest_result).await;
            first = Some(response);
            Ok::<Stored, _>(stored)
        };
        let result = self.idempotency.run(key, &payload, work).await;
        match (result, first) {
            (Err(crate::Error::Work(Some(error))), _) => Err(error),
            (Err(error @ crate::Error::LeaseLost), _) | (Err(error), None) => {
                Ok(Refusal::of(&error).into())
            }
            (_, Some(response)) => Ok(response),
            (Ok(stored), None) => Ok(stored.replay().unwrap_or_else(|| Refusal::UNREADABLE.into())),
        }
    }
}

async fn read_body<B: Body<Error: Into<BoxError>>>(
    body: B,
    limit: usize,
) -> Result<Bytes, Refusal> {
    match Limited::new(body, limit).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(Refusal::TOO_LARGE),
        Err(_) => Err(Refusal::BROKEN_BODY),
    }
}
