//! What starts a function or a workflow, or makes a call with no code in between.

use std::time::Duration;

use ninefold_syntax::Span;

use crate::{Destination, FunctionId, Given, Identity, Invocation, Period, QueueId, WorkflowId};

#[derive(Clone, Debug)]
pub struct Trigger {
    /// The resource or SAM event that declares the link.
    pub identity: Identity,
    pub sender: Sender,
    pub target: Target,
    /// Set only where the link itself chooses: a REST API's `X-Amz-Invocation-Type` header,
    /// `StartExecution` against `StartSyncExecution`, a pipe's or subscriber's `InvocationType`.
    pub invocation: Given<Invocation>,
    /// A CloudFront distribution that forwards GET requests to the sender. The reader gives the
    /// trigger once without it and once for each such distribution.
    pub cdn: Option<Cdn>,
    /// If it is a schedule that can be read.
    pub period: Option<Period>,
    /// Only a permission shows it, which may be left over from a link that is gone.
    pub is_inferred: bool,
}

#[derive(Clone, Debug)]
pub enum Target {
    /// `qualifier` is an alias or version. `$LATEST` is `None`.
    Function {
        id: FunctionId,
        qualifier: Option<String>,
    },
    Workflow(WorkflowId),
    /// An endpoint or AWS API that the sender calls itself. `service` is botocore's name, or `http`.
    Call {
        service: String,
        operation: Option<String>,
    },
}

#[derive(Clone, Debug)]
pub enum Sender {
    /// `queue` is `None` if it is declared outside the audited files.
    Queue {
        queue: Option<QueueId>,
        polling: Polling,
    },
    Stream(Stream),
    /// Amazon MQ.
    Broker(Polling),
    /// SNS. The policy matters only for an HTTP subscription.
    Topic(HttpDeliveryPolicy),
    /// An EventBridge rule, with an event pattern or a schedule.
    Rule {
        scheduled: bool,
        delivery: DeliveryPolicy,
    },
    /// EventBridge Scheduler.
    Scheduler(DeliveryPolicy),
    /// `AWS::EventsV2::Subscriber`.
    Subscriber {
        delivery: DeliveryPolicy,
        wait: Given<Duration>,
    },
    /// API Gateway, for a route or an authorizer.
    Gateway {
        kind: GatewayKind,
        timeout: Given<Duration>,
    },
    Firehose {
        retries: Given<u64>,
    },
    /// A client that no template shows. It waits for the result, and repeats any failure.
    Outside {
        attempts: Given<u64>,
        timeout: Given<Duration>,
    },
    /// A sender with no retry setting of its own.
    Service(Service),
}

impl Sender {
    /// How it is polled, if it is.
    pub fn polling(&self) -> Option<&Polling> {
        match self {
            Self::Queue { polling, .. }
            | Self::Stream(Stream { polling, .. })
            | Self::Broker(polling) => Some(polling),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GatewayKind {
    Rest,
    Http,
    WebSocket,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Alarm,
    Alexa,
    AppSync,
    /// A Bedrock agent's action group, flow or gateway, which is synchronous.
    Bedrock,
    Bucket,
    CodeCommit,
    CodePipeline,
    Cognito,
    /// Cognito's custom email and SMS senders, which are asynchronous.
    CognitoSender,
    Config,
    Connect,
    CustomResource,
    /// Another function's success or failure destination, which is asynchronous.
    Destination,
    /// Lambda@Edge.
    Edge,
    FunctionUrl,
    Iot,
    IotEvents,
    Lex,
    LoadBalancer,
    Logs,
    S3Batch,
    SecretsManager,
    Ses,
}

/// What event source mappings and pipes have in common.
#[derive(Clone, Debug)]
pub struct Polling {
    pub poller: Poller,
    pub batch_size: Given<u64>,
    pub batch_window: Given<Duration>,
    /// How many batches run at once: from a queue in all, and from a stream for each shard.
    pub concurrency: Given<u64>,
    /// A mapping's `ReportBatchItemFailures`.
    pub reports_item_failures: Given<bool>,
    /// The settings that only streams take, if they are written on a mapping that reads a queue.
    pub stream_settings: Vec<(String, Span)>,
}

impl Polling {
    /// A pipe with a batch window hides a message for a time of its own, whatever the queue says.
    pub fn sets_visibility(&self) -> bool {
        self.poller != Poller::Mapping && self.batch_window.value().is_some_and(|it| !it.is_zero())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Poller {
    Mapping,
    /// A pipe, to its target.
    Pipe,
    /// A pipe, to its enrichment.
    PipeEnrichment,
}

#[derive(Clone, Debug)]
pub struct Stream {
    pub kind: StreamKind,
    /// The stream's or table's name for people, where it is declared.
    pub name: Option<String>,
    pub polling: Polling,
    /// `None` is the -1 that means no limit.
    pub retries: Given<Option<u64>>,
    /// `None` is the -1 that means no limit.
    pub max_record_age: Given<Option<Duration>>,
    pub bisect: Given<bool>,
    pub on_failure: Option<Box<Destination>>,
    /// A Kinesis stream's retention. `Unknown` if the stream is declared elsewhere.
    pub retention: Given<Duration>,
    /// A Kinesis stream's, if it is provisioned.
    pub shards: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamKind {
    Kinesis,
    DynamoDb,
    Kafka,
    /// Kafka with `ConsumptionMode: Queue`.
    KafkaQueue,
    DocumentDb,
}

/// An EventBridge `RetryPolicy`.
#[derive(Clone, Debug, Default)]
pub struct DeliveryPolicy {
    pub retries: Given<u64>,
    pub max_event_age: Given<Duration>,
}

/// SNS's `healthyRetryPolicy`, from the subscription or else its topic.
#[derive(Clone, Debug, Default)]
pub struct HttpDeliveryPolicy {
    pub retries: Given<u64>,
    pub immediate_retries: Given<u64>,
    pub min_delay: Given<Duration>,
    pub max_delay: Given<Duration>,
}

#[derive(Clone, Debug)]
pub struct Cdn {
    pub identity: Identity,
    pub connection_attempts: Given<u64>,
    pub read_timeout: Given<Duration>,
}
