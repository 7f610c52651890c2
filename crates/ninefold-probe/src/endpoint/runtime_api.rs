//! Lambda's Runtime API, through which a runtime takes an event and gives its result.

use std::time::SystemTime;

use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::http::request::Parts;
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};

use super::{Endpoint, Signal};
use crate::aws::{Response, header, plain, set_header};
use crate::ending::Ending;

pub(super) const PREFIX: &str = "/2018-06-01/runtime/";
const TRACE: &str = "Root=1-00000000-000000000000000000000000;Parent=0000000000000000;Sampled=0";

#[derive(Debug)]
pub(crate) struct Invocation {
    pub(crate) event: Bytes,
    pub(crate) request_id: String,
    pub(crate) function_arn: String,
}

pub(crate) struct RuntimeApi(Mutex<mpsc::UnboundedReceiver<Invocation>>);

impl RuntimeApi {
    pub(crate) fn new() -> (mpsc::UnboundedSender<Invocation>, Self) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (sender, Self(Mutex::new(receiver)))
    }
}

impl Endpoint {
    pub(super) async fn runtime_call(&self, path: &str, head: &Parts, body: &[u8]) -> Response {
        let result = || serde_json::from_slice::<Value>(body).unwrap_or_default();
        let ending = match path.rsplit('/').next() {
            Some("next") => return self.next_invocation().await,
            // Only the probe's own shims call this.
            Some("missed") => {
                self.services.ledger().missed = serde_json::from_slice(body).unwrap_or_default();
                return plain(StatusCode::ACCEPTED, "");
            }
            Some("response") => {
                let failed =
                    result()["batchItemFailures"].as_array().is_some_and(|it| !it.is_empty());
                if failed { Ending::ReportedItems } else { Ending::Returned }
            }
            Some("error") => {
                let error = result();
                let stated = header(head, "lambda-runtime-function-error-type");
                Ending::Raised {
                    name: error["errorType"].as_str().or(stated).unwrap_or("Unknown").to_owned(),
                    message: error["errorMessage"].as_str().unwrap_or_default().to_owned(),
                    is_fatal: path == "init/error" || stated == Some("Runtime.Fatal"),
                }
            }
            _ => return plain(StatusCode::NOT_FOUND, ""),
        };
        _ = self.signals.send(Signal::Ended(ending));
        plain(StatusCode::ACCEPTED, r#"{"status":"OK"}"#)
    }

    async fn next_invocation(&self) -> Response {
        let Some(invocation) = self.runtime_api.0.lock().await.recv().await else {
            return std::future::pending().await;
        };
        let deadline = SystemTime::now() + self.services.ledger().time_left();
        let deadline = deadline.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        _ = self.signals.send(Signal::Began);
        let mut response = plain(StatusCode::OK, invocation.event);
        for (name, value) in [
            ("content-type", "application/json"),
            ("lambda-runtime-aws-request-id", &invocation.request_id),
            ("lambda-runtime-deadline-ms", &deadline.as_millis().to_string()),
            ("lambda-runtime-invoked-function-arn", &invocation.function_arn),
            ("lambda-runtime-trace-id", TRACE),
        ] {
            set_header(&mut response, name, value);
        }
        response
    }
}
