//! The one server that the code can reach: AWS's services, any other HTTP host, and Lambda's Runtime API.

mod answer;
mod ledger;
mod runtime_api;
mod script;
mod writes;

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HOST, HeaderValue, TRANSFER_ENCODING};
use hyper::http::request::Parts;
use hyper::service::service_fn;
use hyper::{Method, StatusCode, Uri, Version};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;

pub(crate) use self::answer::Answer;
pub(crate) use self::ledger::{Entry, Ledger, Source};
pub(crate) use self::runtime_api::{Invocation, RuntimeApi};
pub(crate) use self::script::{Aim, Script};
pub(crate) use self::writes::{Resources, Write};
use crate::aws::{self, Protocol, Request, Response};
use crate::ending::Ending;
use crate::{Target, Upstream};

const LARGEST_BODY: usize = 256 << 20;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// What a run's director needs to know at once.
#[derive(Debug)]
pub(crate) enum Signal {
    /// The run's time has started.
    Began,
    Ended(Ending),
    /// The ledger holds as many requests as it may.
    Full,
}

/// What lasts from one process to the next.
pub(crate) struct Services {
    ledger: Mutex<Ledger>,
    upstream: Option<Upstream>,
    replies: Vec<(Target, Bytes)>,
}

impl Services {
    pub(crate) fn new(
        ledger: Ledger,
        upstream: Option<Upstream>,
        replies: Vec<(Target, Bytes)>,
    ) -> Self {
        Self { ledger: Mutex::new(ledger), upstream, replies }
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The server as one process sees it.
pub(crate) struct Endpoint {
    pub(crate) services: Arc<Services>,
    pub(crate) runtime_api: RuntimeApi,
    pub(crate) signals: mpsc::UnboundedSender<Signal>,
}

impl Endpoint {
    /// Serves until it is dropped, and its connections with it.
    pub(crate) async fn serve(self: Arc<Self>, listener: TcpListener) {
        accept(listener, |stream| Arc::clone(&self).converse(stream)).await;
    }

    async fn converse(self: Arc<Self>, stream: TcpStream) {
        let hang_up = Arc::new(Notify::new());
        let service = service_fn(|request| {
            let (endpoint, hang_up) = (Arc::clone(&self), Arc::clone(&hang_up));
            async move { Ok::<_, Infallible>(endpoint.respond(request, &hang_up).await) }
        });
        // Several SDKs speak only HTTP/2 to Kinesis and Bedrock.
        let server = auto::Builder::new(TokioExecutor::new());
        tokio::select! {
            _ = server.serve_connection(TokioIo::new(stream), service) => {}
            () = hang_up.notified() => {}
        }
    }

    async fn respond(&self, request: hyper::Request<Incoming>, hang_up: &Notify) -> Response {
        let (head, body) = request.into_parts();
        if head.method == Method::CONNECT {
            self.services.ledger().block(format!("https://{}", head.uri));
            return aws::plain(StatusCode::FORBIDDEN, "Blocked by ninefold probe");
        }
        let Ok(body) = Limited::new(body, LARGEST_BODY).collect().await else {
            return aws::plain(StatusCode::PAYLOAD_TOO_LARGE, "");
        };
        let body = body.to_bytes();
        if let Some(path) = head.uri.path().strip_prefix(runtime_api::PREFIX) {
            return self.runtime_call(path, &head, &body).await;
        }
        let request = Request::read(&head, &body);
        let Some((index, answer)) = self.services.ledger().enter(&request, &head, &self.signals)
        else {
            return std::future::pending().await;
        };
        let accept = self.accept_request(index, &request, head, body);
        match answer {
            Answer::Failure(failure) => failure.response(&request),
            Answer::Hang => std::future::pending().await,
            Answer::Late(delay) => {
                let response = accept.await;
                tokio::time::sleep(delay).await;
                response
            }
            Answer::Lost => {
                accept.await;
                hang_up.notify_one();
                std::future::pending().await
            }
            Answer::Success | Answer::Refusal(_) => accept.await,
        }
    }

    /// The answer of a service that works.
    async fn accept_request(
        &self,
        index: usize,
        request: &Request,
        head: Parts,
        body: Bytes,
    ) -> Response {
        let services = &self.services;
        let mut replies = services.replies.iter().rev();
        let given = replies.find(|(call, _)| call.covers(&request.service, &request.operation));
        let upstream = services.upstream.as_ref().filter(|_| {
            given.is_none()
                && request.protocol != Protocol::Http
                && services.ledger().may_reach_upstream(index)
        });
        let Some(upstream) = upstream else {
            return aws::success(request, &head, &body, given.map(|(_, reply)| reply.clone()));
        };
        let response = relay(upstream, head, body).await.unwrap_or_else(|error| {
            let Upstream { host, port } = upstream;
            services.ledger().upstream_error = Some(format!("{host}:{port}: {error}"));
            aws::plain(StatusCode::BAD_GATEWAY, "")
        });
        if !response.status().is_success() {
            services.ledger().refuse(index, response.status());
        }
        response
    }
}

async fn relay(upstream: &Upstream, mut head: Parts, body: Bytes) -> Result<Response, AnyError> {
    let stream = TcpStream::connect((&*upstream.host, upstream.port)).await?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    if let Some(authority) = head.uri.authority() {
        head.headers.insert(HOST, HeaderValue::from_str(authority.as_str())?);
    }
    head.uri = head.uri.path_and_query().cloned().map(Uri::from).unwrap_or_default();
    head.version = Version::HTTP_11;
    head.headers.remove(TRANSFER_ENCODING);
    let response = sender.send_request(hyper::Request::from_parts(head, Full::new(body))).await?;
    let (mut head, body) = response.into_parts();
    head.headers.remove(TRANSFER_ENCODING);
    Ok(Response::from_parts(head, Full::new(body.collect().await?.to_bytes())))
}

/// Joins each connection from inside the isolated network to the same port on this machine.
pub(crate) async fn forward(listener: TcpListener, port: u16) {
    let outside: [SocketAddr; 2] =
        [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    accept(listener, |mut inner| async move {
        let join = async {
            let mut outer = TcpStream::connect(&outside[..]).await?;
            outer.set_nodelay(true)?;
            tokio::io::copy_bidirectional(&mut inner, &mut outer).await
        };
        // The code learns of a failure as its connection closes.
        let _: io::Result<_> = join.await;
    })
    .await;
}

async fn accept<F>(listener: TcpListener, handle: impl Fn(TcpStream) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                _ = stream.set_nodelay(true);
                connections.spawn(handle(stream));
            }
            // Out of descriptors, until a connection ends.
            Err(_) => _ = connections.join_next().await,
        }
        while connections.try_join_next().is_some() {}
    }
}
