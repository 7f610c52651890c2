//! The event that a function is given: a sample for its trigger, a file, or a failure's record.

use camino::{Utf8Path, Utf8PathBuf};
use hyper::body::Bytes;
use ninefold_model::{Function, GatewayKind, Poller, Sender, Service, StreamKind};
use serde_json::Value;
use uuid::Uuid;

use super::names;
use crate::Error;
use crate::aws::{ACCOUNT, REGION};
use crate::endpoint::Invocation;
use crate::error::read_argument;

const SAMPLES: &str = include_str!("../../data/events.json");

#[derive(Clone)]
pub(super) struct Event {
    value: Value,
    /// A file's own text, which keeps its order and its numbers, while nothing in it has changed.
    text: Option<String>,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    /// With the fields that were added because the handler missed them.
    Sample(Vec<String>),
    File,
    /// The file at this path is a failure's record.
    Record(Utf8PathBuf),
}

impl Event {
    pub(super) fn sample(sender: Option<&Sender>) -> Self {
        let mut value = sample(sample_name(sender));
        let poller = match sender {
            Some(Sender::Queue { polling, .. }) => polling.poller,
            Some(Sender::Stream(stream)) => stream.polling.poller,
            _ => Poller::Mapping,
        };
        // A pipe hands over the bare list.
        if let Some(records) = value.get_mut("Records").filter(|_| poller != Poller::Mapping) {
            value = records.take();
        }
        Self { value, text: None, origin: Origin::Sample(Vec::new()) }
    }

    pub(super) fn read(path: &Utf8Path, sender: Option<&Sender>) -> Result<Self, Error> {
        let refuse = |why: String| Error::Usage(format!("{path} {why}"));
        let source = read_argument(path)?;
        let value: Value = serde_json::from_str(source.text())
            .map_err(|error| refuse(format!("is not JSON: {error}")))?;
        // To a function that is itself a destination, a failure's record is the event.
        let takes_records = matches!(sender, Some(Sender::Service(Service::Destination)));
        Ok(match failed_event(&value, sender).map_err(refuse)?.filter(|_| !takes_records) {
            Some(value) => Self { value, text: None, origin: Origin::Record(path.to_owned()) },
            None => Self { value, text: Some(source.text().to_owned()), origin: Origin::File },
        })
    }

    /// A sample, with the fields that it has gained so far.
    pub(super) fn as_sample(&mut self) -> Option<(&mut Value, &mut Vec<String>)> {
        let Origin::Sample(added) = &mut self.origin else { return None };
        Some((&mut self.value, added))
    }

    /// What the reader should know of it, as a sentence.
    pub(super) fn note(&self) -> Option<String> {
        match &self.origin {
            Origin::Sample(added) if !added.is_empty() => Some(format!(
                "The sample event was given made-up values for `{}`.",
                added.join("`, `")
            )),
            Origin::Record(path) => {
                Some(format!("The event is the one that failed, taken from {path}."))
            }
            _ => None,
        }
    }

    pub(super) fn invocation(&self, to: &Function, earlier: usize, request_id: Uuid) -> Invocation {
        let name = names::settle(&to.deployed_name);
        Invocation {
            event: self.delivered(earlier),
            request_id: request_id.to_string(),
            function_arn: format!("arn:aws:lambda:{REGION}:{ACCOUNT}:function:{name}"),
        }
    }

    /// As it is delivered after `earlier` deliveries, which SQS counts in each message.
    fn delivered(&self, earlier: usize) -> Bytes {
        let mut value = self.value.clone();
        let records = if value.is_array() { Some(&mut value) } else { value.get_mut("Records") };
        for record in records.and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(count) = record.pointer_mut("/attributes/ApproximateReceiveCount") {
                let first = count.as_str().and_then(|it| it.parse::<usize>().ok()).unwrap_or(1);
                *count = first.saturating_add(earlier).to_string().into();
            }
        }
        let unchanged = self.text.clone().filter(|_| value == self.value);
        unchanged.unwrap_or_else(|| value.to_string()).into()
    }
}

/// The event inside what a failure destination or a dead-letter queue holds. `None` for anything else.
fn failed_event(record: &Value, sender: Option<&Sender>) -> Result<Option<Value>, String> {
    if record["requestContext"]["condition"].is_string() {
        // Lambda's own queue writes the first, and a stream that fails to S3 the second.
        let payload = record.get("requestPayload").cloned().or_else(|| parsed(&record["payload"]));
        return payload.map(Some).ok_or_else(|| {
            "says where in a stream a failed batch is, but does not hold its records".to_owned()
        });
    }
    if record["Type"] == "Notification" {
        return parsed(&record["Message"]).map_or(Ok(None), |inner| failed_event(&inner, sender));
    }
    // What `aws sqs receive-message` prints.
    let message = &record["Messages"][0];
    if !message["ReceiptHandle"].is_string() {
        return Ok(None);
    }
    if let Some(Sender::Queue { .. }) = sender {
        let mut event = sample("queue");
        event["Records"][0]["body"] = message["Body"].clone();
        event["Records"][0]["messageId"] = message["MessageId"].clone();
        return Ok(Some(event));
    }
    let body = parsed(&message["Body"]).ok_or("holds a message whose body is not JSON")?;
    Ok(Some(failed_event(&body, sender)?.unwrap_or(body)))
}

/// The JSON inside a string.
pub(super) fn parsed(text: &Value) -> Option<Value> {
    serde_json::from_str(text.as_str()?).ok()
}

fn sample(name: &str) -> Value {
    serde_json::from_str::<Value>(SAMPLES).unwrap_or_default()[name].take()
}

fn sample_name(sender: Option<&Sender>) -> &'static str {
    match sender {
        Some(Sender::Queue { .. }) => "queue",
        Some(Sender::Stream(stream)) => match stream.kind {
            StreamKind::Kinesis => "kinesis",
            StreamKind::DynamoDb => "table",
            StreamKind::Kafka | StreamKind::KafkaQueue => "kafka",
            StreamKind::DocumentDb => "other",
        },
        Some(Sender::Topic(_)) => "topic",
        Some(Sender::Rule { scheduled: true, .. } | Sender::Scheduler(_)) => "schedule",
        Some(Sender::Rule { .. } | Sender::Subscriber { .. }) => "rule",
        Some(
            Sender::Gateway { kind: GatewayKind::Http, .. } | Sender::Service(Service::FunctionUrl),
        ) => "http-api",
        Some(Sender::Gateway { .. } | Sender::Service(Service::LoadBalancer)) => "rest-api",
        Some(Sender::Firehose { .. }) => "firehose",
        Some(Sender::Service(Service::AppSync)) => "appsync",
        Some(Sender::Service(Service::Bucket)) => "bucket",
        Some(Sender::Service(Service::Cognito)) => "cognito",
        Some(Sender::Service(Service::CustomResource)) => "custom-resource",
        _ => "other",
    }
}
