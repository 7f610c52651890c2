//! Event source mappings and pipes, which poll a queue, a stream or a broker.

use std::time::Duration;

use ninefold_model::{
    Address, AddressKind, Feed, Filter, Given, Identity, Poller, Polling, Sender, Stream,
    StreamKind,
};
use ninefold_syntax::Span;

use super::feeds::record_filter;
use super::{Link, Linker};
use crate::arn::Arn;
use crate::context::{Named, destination, invocation_type};
use crate::evaluate::{Property, Resource};
use crate::services::{botocore_name, delivery_operation};
use crate::template::READS_TABLE;

#[derive(Clone, Copy)]
pub(super) enum SourceKind {
    Queue,
    Broker,
    Stream(StreamKind),
}

impl SourceKind {
    fn of_arn(source: &Property<'_>) -> Option<Self> {
        let text = source.text()?;
        Some(match Arn::parse(&text)?.service {
            "sqs" => Self::Queue,
            "mq" => Self::Broker,
            "kinesis" => Self::Stream(StreamKind::Kinesis),
            "dynamodb" => Self::Stream(StreamKind::DynamoDb),
            "kafka" => Self::Stream(StreamKind::Kafka),
            "rds" => Self::Stream(StreamKind::DocumentDb),
            _ => return None,
        })
    }
}

/// Properties that only one kind of source takes, for a mapping whose source is unknown.
const MAPPING_TELLS: &[(&str, SourceKind)] = &[
    ("Topics", SourceKind::Stream(StreamKind::Kafka)),
    ("SelfManagedEventSource", SourceKind::Stream(StreamKind::Kafka)),
    ("DocumentDBEventSourceConfig", SourceKind::Stream(StreamKind::DocumentDb)),
    ("Queues", SourceKind::Broker),
    (READS_TABLE, SourceKind::Stream(StreamKind::DynamoDb)),
    ("StartingPosition", SourceKind::Stream(StreamKind::Kinesis)),
];

const PIPE_SOURCES: &[(&str, SourceKind)] = &[
    ("SqsQueueParameters", SourceKind::Queue),
    ("KinesisStreamParameters", SourceKind::Stream(StreamKind::Kinesis)),
    ("DynamoDBStreamParameters", SourceKind::Stream(StreamKind::DynamoDb)),
    ("ManagedStreamingKafkaParameters", SourceKind::Stream(StreamKind::Kafka)),
    ("SelfManagedKafkaParameters", SourceKind::Stream(StreamKind::Kafka)),
    ("ActiveMQBrokerParameters", SourceKind::Broker),
    ("RabbitMQBrokerParameters", SourceKind::Broker),
];

/// What is polled, and with which settings. Mappings, SAM events and pipes share their names.
pub(super) struct Polled<'p> {
    pub(super) kind: SourceKind,
    pub(super) source: Property<'p>,
    pub(super) settings: Property<'p>,
    pub(super) poller: Poller,
    pub(super) filter: Filter,
}

impl<'p> Polled<'p> {
    pub(super) fn by_mapping(
        kind: SourceKind,
        source: Property<'p>,
        settings: Property<'p>,
    ) -> Self {
        let filter = record_filter(&settings.get("FilterCriteria"));
        Self { kind, source, settings, poller: Poller::Mapping, filter }
    }

    fn feed(&self, source: &str) -> Option<Feed> {
        let kind = match self.kind {
            SourceKind::Queue => AddressKind::Queue,
            SourceKind::Stream(StreamKind::Kinesis) => AddressKind::Stream,
            SourceKind::Stream(StreamKind::DynamoDb) => AddressKind::Table,
            _ => return None,
        };
        let (filter, span) = (self.filter.clone(), self.source.span().clone());
        Some(Feed { source: Address::new(kind, source), filter, span })
    }
}

impl<'a> Linker<'a> {
    pub(super) fn mapping(&mut self, mapping: Resource<'a>) {
        let settings = mapping.properties();
        let told = MAPPING_TELLS.iter().find(|(key, _)| settings.get(key).may_be_set());
        let source = settings.get("EventSourceArn");
        // Every kind but a queue requires one of those properties.
        let kind = SourceKind::of_arn(&source).or(told.map(|(_, kind)| *kind));
        let kind = kind.unwrap_or(SourceKind::Queue);
        let polled = Polled::by_mapping(kind, source, settings);
        for link in self.polling_links(&mapping.identity(), &polled) {
            self.add_function(&link, &mapping.get("FunctionName"));
        }
    }

    pub(super) fn pipe(&mut self, pipe: Resource<'a>) {
        let identity = pipe.identity();
        let (source, parameters) = (pipe.get("Source"), pipe.get("SourceParameters"));
        let told = PIPE_SOURCES.iter().find(|(key, _)| parameters.get(key).is_map());
        let (key, told) = told.copied().unwrap_or(PIPE_SOURCES[0]);
        let kind = SourceKind::of_arn(&source).unwrap_or(told);
        let mut polled = Polled {
            kind,
            source,
            settings: parameters.get(key),
            poller: Poller::Pipe,
            filter: record_filter(&parameters.get("FilterCriteria")),
        };
        let is_stopped = pipe.properties().has_literal("DesiredState", "STOPPED");

        let options = pipe.get("TargetParameters");
        let runs = options.get("LambdaFunctionParameters");
        let runs = runs.or(|| options.get("StepFunctionStateMachineParameters"));
        let invocation = invocation_type(&runs.get("InvocationType"));
        let stages = [
            (Poller::PipeEnrichment, pipe.get("Enrichment"), Given::Unset),
            (Poller::Pipe, pipe.get("Target"), invocation),
        ];
        for (poller, target, invocation) in stages {
            if target.text().is_none_or(|text| text.is_empty()) {
                continue;
            }
            polled.poller = poller;
            for link in self.polling_links(&identity, &polled) {
                let link = link.invoking(invocation.clone()).disabled_if(is_stopped);
                self.add_by_arn(&link, &target, |linker, arn, text| {
                    if !linker.add_endpoint(&link, arn, text, &options) {
                        let (service, operation) = piped_call(arn.service);
                        linker.add_call(&link, &service, operation);
                    }
                });
            }
            // An enrichment may drop any record before the target sees it.
            polled.filter = Filter::Unknown;
        }
    }

    /// One link for each source that it may poll.
    pub(super) fn polling_links(&self, identity: &Identity, polled: &Polled<'_>) -> Vec<Link> {
        let mut sources: Vec<_> = polled.source.alternatives().iter().map(Property::text).collect();
        sources.resize(sources.len().max(1), None);
        let link = |source: &str| {
            Link::new(identity, self.polling_sender(identity, polled, source))
                .fed_by(polled.feed(source))
                .disabled_if(polled.settings.has_literal("Enabled", "false"))
        };
        sources.iter().map(|source| link(source.as_deref().unwrap_or_default())).collect()
    }

    fn polling_sender(&self, from: &Identity, polled: &Polled<'_>, source: &str) -> Sender {
        let Polled { settings, poller, .. } = polled;
        let catalog = &self.context.catalog;
        let polling = polling(settings, *poller);
        let kind = match polled.kind {
            SourceKind::Queue => {
                let polling = Polling { stream_settings: stream_settings(settings), ..polling };
                return Sender::Queue { queue: catalog.queue(source, from), polling };
            }
            SourceKind::Broker => return Sender::Broker(polling),
            SourceKind::Stream(StreamKind::Kafka) if is_in_queue_mode(settings) => {
                StreamKind::KafkaQueue
            }
            SourceKind::Stream(kind) => kind,
        };
        let declared = match kind {
            StreamKind::Kinesis => catalog.find(Named::Stream, source, from),
            StreamKind::DynamoDb => catalog.find(Named::Table, source, from),
            _ => None,
        };
        let retention = match (kind, declared) {
            (StreamKind::Kinesis, Some(stream)) => {
                stream.get("RetentionPeriodHours").count().map(Duration::from_hours)
            }
            (StreamKind::Kinesis, None) => Given::Unknown(
                "the stream is not in the audited files".to_owned(),
                polled.source.span().clone(),
            ),
            _ => Given::Unset,
        };
        let on_partial_failure = settings.get("OnPartialBatchItemFailure");
        let on_failure = settings.get("DestinationConfig").get("OnFailure");
        Sender::Stream(Stream {
            kind,
            name: declared.map(|resource| resource.identity().label().to_owned()),
            polling,
            retries: settings.get("MaximumRetryAttempts").limit(),
            max_record_age: (settings.get("MaximumRecordAgeInSeconds").limit())
                .map(|age| age.map(Duration::from_secs)),
            bisect: (settings.get("BisectBatchOnFunctionError").flag())
                .or(on_partial_failure.given("", |text| Some(text == "AUTOMATIC_BISECT"))),
            on_failure: destination(&on_failure.get("Destination"))
                .or_else(|| destination(&settings.get("DeadLetterConfig").get("Arn")))
                .map(Box::new),
            retention,
            shards: declared.and_then(|stream| stream.get("ShardCount").count().value().copied()),
        })
    }
}

pub(super) fn polling(settings: &Property<'_>, poller: Poller) -> Polling {
    let types = settings.get("FunctionResponseTypes");
    let span = types.span().clone();
    let reports_item_failures = match types.settled_items() {
        _ if !types.may_be_set() => Given::Unset,
        Ok(types) => Given::Set(types.iter().any(|it| &**it == "ReportBatchItemFailures"), span),
        Err(reason) => Given::Unknown(reason, span),
    };
    Polling {
        poller,
        batch_size: settings.get("BatchSize").count(),
        batch_window: settings.get("MaximumBatchingWindowInSeconds").seconds(),
        concurrency: (settings.get("ScalingConfig").get("MaximumConcurrency").count())
            .or(settings.get("ParallelizationFactor").count()),
        reports_item_failures,
        stream_settings: Vec::new(),
    }
}

fn stream_settings(settings: &Property<'_>) -> Vec<(String, Span)> {
    const KEYS: [&str; 4] = [
        "MaximumRetryAttempts",
        "MaximumRecordAgeInSeconds",
        "BisectBatchOnFunctionError",
        "DestinationConfig",
    ];
    let written = |key: &str| {
        let setting = settings.get(key);
        // What a macro or a condition may set is not known to be written.
        let is_written = setting.may_be_set() && setting.doubt().is_none();
        is_written.then(|| (key.to_owned(), setting.span().clone()))
    };
    KEYS.into_iter().filter_map(written).collect()
}

fn is_in_queue_mode(settings: &Property<'_>) -> bool {
    let configs = ["SelfManagedKafkaEventSourceConfig", "AmazonManagedKafkaEventSourceConfig"];
    let mut holders = configs.iter().map(|key| settings.get(key)).chain([settings.clone()]);
    holders.any(|holder| holder.get("ConsumptionMode").is("Queue"))
}

/// The API that a pipe calls, by the service in its target's ARN.
fn piped_call(service: &str) -> (String, Option<&'static str>) {
    let (service, operation) = match service {
        "execute-api" => ("http", None),
        "batch" => (service, Some("SubmitJob")),
        "ecs" => (service, Some("RunTask")),
        "sagemaker" => (service, Some("StartPipelineExecution")),
        "redshift" | "redshift-serverless" => ("redshift-data", None),
        "timestream" => ("timestream-write", Some("WriteRecords")),
        _ => (service, delivery_operation(service)),
    };
    (botocore_name(service), operation)
}
