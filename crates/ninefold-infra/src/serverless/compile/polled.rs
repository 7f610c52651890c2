//! Events that become event source mappings.

use super::Compiler;
use super::events::Event;
use super::roles::Grant;
use crate::serverless::naming::{alphanumeric, source_token};
use crate::serverless::setting::Setting;
use crate::services::upper_first;
use crate::template::READS_TABLE;

impl Compiler<'_, '_> {
    pub(super) fn add_queue_mapping(&mut self, event: &Event<'_>) {
        let arn = event.config.get_or_itself("arn");
        let name = format!("SQS{}", source_token(&arn, |arn| arn.rsplit(':').next()));
        self.add_mapping(&name, event, vec![("EventSourceArn", arn)]);
    }

    pub(super) fn add_stream(&mut self, event: &Event<'_>) -> Option<Grant> {
        let (config, at) = (&event.config, event.config.heading());
        let (arn, kind) = (config.get_or_itself("arn"), config.get("type"));
        let kind = kind.text().or_else(|| arn.text()?.split(':').nth(2)).unwrap_or_default();
        let name = upper_first(kind) + &source_token(&arn, |arn| arn.split('/').nth(1));
        let (on_failure, action) = self.destination(&config.get("destinations").get("onFailure"));
        let destinations = on_failure.under("Destination").under("OnFailure");
        let properties = vec![
            ("EventSourceArn", arn.clone()),
            (READS_TABLE, if kind == "dynamodb" { at.scalar("true") } else { at.clone() }),
            ("StartingPosition", at.scalar("TRIM_HORIZON")),
            // Lambda's own default for a stream is 100.
            ("BatchSize", config.get("batchSize").or(at.scalar("10"))),
            ("MaximumBatchingWindowInSeconds", config.get("batchWindow")),
            ("MaximumRetryAttempts", config.get("maximumRetryAttempts")),
            ("MaximumRecordAgeInSeconds", config.get("maximumRecordAgeInSeconds")),
            ("BisectBatchOnFunctionError", config.get("bisectBatchOnFunctionError")),
            ("ParallelizationFactor", config.get("parallelizationFactor")),
            ("DestinationConfig", destinations),
        ];
        self.add_mapping(&name, event, properties);
        on_failure.is_set().then_some(Grant::Destination(action, on_failure))
    }

    pub(super) fn add_broker_mapping(&mut self, kind: &str, event: &Event<'_>) {
        let (config, at) = (&event.config, event.config.heading());
        let arn = config.get("arn");
        let (word, list, key) = match kind {
            "kafka" => ("Kafka".to_owned(), "Topics", "topic"),
            "msk" => {
                let cluster = source_token(&arn, |arn| arn.split('/').nth(1));
                (format!("MSK{cluster}"), "Topics", "topic")
            }
            "activemq" => ("ActiveMQ".to_owned(), "Queues", "queue"),
            _ => ("RabbitMQ".to_owned(), "Queues", "queue"),
        };
        let read = config.get(key);
        let name = word + &alphanumeric(read.text().unwrap_or_default());
        self.add_mapping(&name, event, vec![("EventSourceArn", arn), (list, at.list([read]))]);
    }

    /// Adds the settings that all mappings share, unless `properties` has its own.
    fn add_mapping(&mut self, name: &str, event: &Event<'_>, mut properties: Vec<(&str, Setting)>) {
        let config = &event.config;
        let patterns = config.get("filterPatterns");
        let filters = patterns.list(patterns.items().iter().map(|it| it.under("Pattern")));
        let shared = [
            ("FunctionName", event.target()),
            ("Enabled", event.if_disabled("false")),
            ("BatchSize", config.get("batchSize")),
            ("MaximumBatchingWindowInSeconds", config.get("maximumBatchingWindow")),
            ("ScalingConfig", config.get("maximumConcurrency").under("MaximumConcurrency")),
            ("FunctionResponseTypes", config.get("functionResponseType").in_list()),
            ("FilterCriteria", if patterns.is_set() { filters.under("Filters") } else { patterns }),
        ];
        for (key, value) in shared {
            if properties.iter().all(|(own, _)| *own != key) {
                properties.push((key, value));
            }
        }
        let id = format!("{}EventSourceMapping{name}", event.owner.stem);
        self.add(&event.resource(&id, "Lambda::EventSourceMapping"), properties);
    }
}
