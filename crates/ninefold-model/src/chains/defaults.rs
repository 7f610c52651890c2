//! What each of AWS's services does on a hop when nothing is set.

use std::time::Duration;

use crate::{
    Backoff, Behaviour, Count, Given, Layer, Matcher, Outcome, Policy, Queue, Role, Valued,
};

/// What one hop does when nothing is set.
#[derive(Debug)]
pub struct PlatformDefault {
    /// As reports name the layer.
    pub owner: &'static str,
    pub attempts: Count,
    /// The age at which it gives up.
    pub age: Option<Duration>,
    /// How long it waits for each reply.
    pub wait: Option<Duration>,
    /// What it retries, for the manual.
    pub retries: &'static str,
    pub source: &'static str,
}

const fn hop(
    owner: &'static str,
    attempts: u64,
    retries: &'static str,
    source: &'static str,
) -> PlatformDefault {
    PlatformDefault {
        owner,
        attempts: Count::Finite(attempts),
        age: None,
        wait: None,
        retries,
        source,
    }
}

impl PlatformDefault {
    const fn aged(self, seconds: u64) -> Self {
        Self { age: Some(Duration::from_secs(seconds)), ..self }
    }

    const fn waiting(self, seconds: u64) -> Self {
        Self { wait: Some(Duration::from_secs(seconds)), ..self }
    }

    const fn without_limit(self) -> Self {
        Self { attempts: Count::Unbounded, ..self }
    }

    pub(super) fn attempts_from(&self, retries: &Given<u64>) -> Valued<Count> {
        retries.clone().map(Count::from_retries).or_default(self.attempts)
    }

    pub(super) fn policy(
        &self,
        retries_on: Matcher,
        attempts: Valued<Count>,
        backoff: Backoff,
        age: &Given<Duration>,
    ) -> Policy {
        let policy = Policy::new(retries_on, attempts, backoff);
        match self.age {
            Some(default) => policy.until_age(age.clone().or_default(default)),
            None => policy,
        }
    }

    pub(super) fn fixed_policy(&self, retries_on: Matcher) -> Policy {
        self.policy(retries_on, Valued::by_default(self.attempts), Backoff::UNKNOWN, &Given::Unset)
    }

    pub(super) fn retry(&self, policy: Policy) -> Layer {
        Layer::retry(self.owner, Role::Platform, vec![policy])
    }

    pub(super) fn deliver(&self, policy: Policy) -> Layer {
        Layer::new(self.owner, Role::Platform, Behaviour::Deliver(Box::new(policy)))
    }

    pub(super) fn wait(&self, limit: &Given<Duration>, outcome: Outcome) -> Layer {
        Layer::wait(
            self.owner,
            Role::Platform,
            limit.clone().map(Some).or_default(self.wait),
            outcome,
        )
    }
}

const REFUSED: &str = "a refused hand-over only";
const NOTHING: &str = "nothing";
const HOUR: u64 = 3_600;

pub(super) const ASYNC: PlatformDefault =
    hop("Lambda, async", 3, "errors and timeouts", "Lambda guide, asynchronous invocation")
        .aged(crate::ASYNC_EVENT_AGE.as_secs());
pub(super) const QUEUE: PlatformDefault =
    hop("SQS", 1, "errors, timeouts, reported items", "Lambda guide, SQS error handling")
        .without_limit()
        .aged(Queue::DEFAULT_RETENTION.as_secs());
pub(super) const STREAM: PlatformDefault =
    hop("stream poller", 1, "errors, timeouts, reported items", "Lambda guide, stream errors")
        .without_limit()
        .aged(24 * HOUR);
pub(super) const PIPE: PlatformDefault =
    hop("pipe", 1, "as its source does", "EventBridge guide, pipes").waiting(300);
pub(super) const TOPIC: PlatformDefault =
    hop("SNS delivery", 100_015, REFUSED, "SNS guide, delivery retries").aged(23 * 24 * HOUR);
pub(super) const TOPIC_TO_HTTP: PlatformDefault =
    hop("SNS to HTTP", 4, "5xx, 429, timeouts", "SNS guide, delivery retries")
        .aged(HOUR)
        .waiting(15);
pub(super) const RULE: PlatformDefault =
    hop("rule delivery", 186, REFUSED, "EventBridge guide, retry policy").aged(24 * HOUR);
pub(super) const RULE_TO_HTTP: PlatformDefault =
    hop("API destination", 186, "5xx, 429, timeouts", "EventBridge guide, API destinations")
        .aged(24 * HOUR)
        .waiting(5);
pub(super) const SCHEDULER: PlatformDefault =
    hop("Scheduler delivery", 186, REFUSED, "what CDK and Terraform write; the API gives none")
        .aged(24 * HOUR);
pub(super) const SUBSCRIBER: PlatformDefault =
    hop("bus subscriber", 6, "every failure, if it waits for the result", "EventBridge API model")
        .aged(300)
        .waiting(30);
pub(super) const LOGS: PlatformDefault =
    hop("Logs delivery", 1, REFUSED, "CloudWatch Logs guide, subscriptions")
        .without_limit()
        .aged(24 * HOUR);
pub(super) const REST_API: PlatformDefault =
    hop("API Gateway", 1, NOTHING, "API Gateway API model").waiting(29);
pub(super) const HTTP_API: PlatformDefault =
    hop("HTTP API", 1, NOTHING, "API Gateway API model").waiting(30);
pub(super) const LOAD_BALANCER: PlatformDefault =
    hop("load balancer", 1, NOTHING, "ALB guide").waiting(60);
pub(super) const APPSYNC: PlatformDefault = hop("AppSync", 1, NOTHING, "assumed").waiting(30);
pub(super) const CLOUDFRONT: PlatformDefault =
    hop("CloudFront", 3, "timeouts of GET and HEAD", "CloudFront guide, origin settings")
        .waiting(30);
pub(super) const COGNITO: PlatformDefault =
    hop("Cognito", 3, "timeouts", "older editions of the Cognito guide").waiting(5);
pub(super) const FIREHOSE: PlatformDefault =
    hop("Firehose", 4, "timeouts; errors, by assumption", "Firehose guide, transformation");
pub(super) const IOT_TO_HTTP: PlatformDefault =
    hop("IoT HTTP action", 3, "5xx, 429", "IoT guide, HTTP action");

/// Every hop, for the manual.
pub static PLATFORM_DEFAULTS: [PlatformDefault; 19] = [
    ASYNC,
    QUEUE,
    STREAM,
    PIPE,
    TOPIC,
    TOPIC_TO_HTTP,
    RULE,
    RULE_TO_HTTP,
    SCHEDULER,
    SUBSCRIBER,
    LOGS,
    REST_API,
    HTTP_API,
    LOAD_BALANCER,
    APPSYNC,
    CLOUDFRONT,
    COGNITO,
    FIREHOSE,
    IOT_TO_HTTP,
];
