//! Servers on 127.0.0.1, which end with the runtime of the test that starts them.

use std::convert::Infallible;
use std::future::{pending, poll_fn};
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{HeaderMap, HeaderName, Request, Response};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket};
use tower::{BoxError, Service, service_fn};

/// Serves on a free port, and gives the URL.
pub(crate) async fn serve<S>(service: S) -> String
where
    S: Service<Request<Incoming>, Response = Response<String>> + Clone + Send + 'static,
    S::Future: Send,
    S::Error: Into<BoxError>,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let service = TowerToHyperService::new(service.clone());
            // A pooled connection has an idle timer, to which a paused clock would jump.
            let connection = http1::Builder::new()
                .keep_alive(false)
                .serve_connection(TokioIo::new(stream), service);
            tokio::spawn(async { _ = connection.await });
        }
    });
    url
}

/// A port that refuses connections. It stays bound, so that no other server can take it.
pub(crate) struct ClosedPort {
    pub(crate) url: String,
    _socket: TcpSocket,
}

impl ClosedPort {
    pub(crate) fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self { url: format!("http://{}", socket.local_addr().unwrap()), _socket: socket }
    }
}

/// Moves a running clock on. One that stayed paused would time out a request that is on its way.
pub(crate) async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

pub(crate) fn respond(status: u16) -> Result<Response<String>, Infallible> {
    Ok(Response::builder().status(status).body(String::new()).unwrap())
}

#[derive(Clone)]
pub(crate) enum Reply {
    Answer(Response<String>),
    /// Skips this much time, and never answers.
    Hang(Duration),
    /// Reads the request, and closes the connection.
    Disconnect,
}

impl Reply {
    pub(crate) fn status(status: u16) -> Self {
        Self::text(status, "")
    }

    pub(crate) fn text(status: u16, body: &str) -> Self {
        Self::Answer(Response::builder().status(status).body(body.to_owned()).unwrap())
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        let Self::Answer(response) = &mut self else { panic!("only an answer has headers") };
        response.headers_mut().insert(name, value.parse().unwrap());
        self
    }
}

/// Gives its replies in order and then repeats the last, and keeps the requests.
pub(crate) struct Scripted {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<(HeaderMap, String)>>>,
}

impl Scripted {
    pub(crate) async fn start(script: impl Into<Vec<Reply>>) -> Self {
        let (script, requests) = (Arc::new(script.into()), Arc::new(Mutex::new(Vec::new())));
        let log = requests.clone();
        let handle = move |request: Request<Incoming>| {
            let (script, log) = (script.clone(), log.clone());
            async move {
                let (head, body) = request.into_parts();
                let body = read(body).await;
                let turn = {
                    let mut log = log.lock().unwrap();
                    log.push((head.headers, body));
                    log.len().min(script.len()) - 1
                };
                match script[turn].clone() {
                    Reply::Answer(response) => Ok(response),
                    Reply::Hang(time) => {
                        skip(time).await;
                        pending().await
                    }
                    Reply::Disconnect => Err(io::Error::other("scripted")),
                }
            }
        };
        Self { url: serve(service_fn(handle)).await, requests }
    }

    pub(crate) async fn statuses(statuses: &[u16]) -> Self {
        Self::start(statuses.iter().copied().map(Reply::status).collect::<Vec<_>>()).await
    }

    pub(crate) fn calls(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// One header of each request, or "" where it was missing.
    pub(crate) fn headers(&self, name: &HeaderName) -> Vec<String> {
        let text = |(headers, _): &(HeaderMap, _)| {
            headers.get(name).map_or("", |value| value.to_str().unwrap()).to_owned()
        };
        self.requests.lock().unwrap().iter().map(text).collect()
    }

    pub(crate) fn bodies(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }
}

async fn read(mut body: Incoming) -> String {
    let mut bytes = Vec::new();
    while let Some(frame) = poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await {
        bytes.extend(frame.unwrap().into_data().unwrap());
    }
    String::from_utf8(bytes).unwrap()
}
