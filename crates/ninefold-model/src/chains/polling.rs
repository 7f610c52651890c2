//! Queues, streams and brokers, as event source mappings and pipes read them.

use std::time::Duration;

use super::defaults::{PIPE, QUEUE, STREAM};
use super::route::{Link, Route};
use crate::{
    App, Backoff, Behaviour, Count, Doubt, Given, Knob, Layer, Machinery, Matcher, Origin, Outcome,
    Policy, Polled, Poller, Polling, Queue, Role, Sender, Spoken, Stream, StreamKind, Trigger,
    Valued,
};

/// What a pipe with a batch window sets, besides the window, whatever the queue says.
const PIPE_VISIBILITY: Duration = Duration::from_secs(450);
/// What AWS advises, and so the likeliest count for a queue that can't be seen.
const ADVISED_RECEIVES: u64 = 5;
const DEFAULT_QUEUE_BATCH: u64 = 10;
/// The most batches that a mapping takes from a queue at once, unless it is told otherwise.
const MOST_QUEUE_RUNS: u64 = 1_250;
/// Kafka's default, which also stands for that of any source whose retention templates don't show.
const BROKER_RETENTION: Duration = Duration::from_hours(7 * 24);
const DEFAULT_STREAM_BATCH: u64 = 100;
/// What Lambda turns unlimited retries into for Kafka, once there is a failure destination.
const KAFKA_RETRIES_WITH_DESTINATION: u64 = 10;
const ASSUMED_BROKER_DELIVERIES: u64 = 5;

pub(super) fn poller(sender: &Sender) -> Option<Poller> {
    sender.polling().map(|polling| polling.poller)
}

/// What is being read, if it has a name.
pub(super) fn source(app: &App, trigger: &Trigger) -> Option<Link> {
    let own = &trigger.identity;
    let (kind, name) = match &trigger.sender {
        Sender::Queue { queue, .. } => ("queue", queue.map(|id| app.queues[id.0].identity.label())),
        Sender::Stream(Stream { kind: StreamKind::Kafka | StreamKind::KafkaQueue, .. }) => {
            ("Kafka", None)
        }
        Sender::Stream(stream) => ("stream", stream.name.as_deref()),
        Sender::Broker(_) => ("broker", None),
        _ => return None,
    };
    Some(Link::new(kind, name.unwrap_or(own.label()), &own.span))
}

pub(super) fn layers(app: &App, trigger: &Trigger, route: &mut Route) -> Vec<Layer> {
    let Some(polling) = trigger.sender.polling() else { return Vec::new() };
    let reads_items = match polling.poller {
        Poller::Mapping => {
            !matches!(polling.reports_item_failures, Given::Unset | Given::Set(false, _))
        }
        Poller::Pipe => true,
        Poller::PipeEnrichment => false,
    };
    let retries_on = if reads_items { Matcher::FailureOrItem } else { Matcher::Failure };
    let retry = match &trigger.sender {
        Sender::Queue { queue, .. } => {
            route.behind_queue = true;
            receives(queue.map(|id| &app.queues[id.0]), polling, retries_on)
        }
        Sender::Stream(stream) => stream_retries(stream, retries_on),
        _ => until_expiry(
            "MQ poller",
            "the broker is taken to set no limit on redelivery",
            retries_on,
        ),
    };
    let pipe = (polling.poller != Poller::Mapping)
        .then(|| PIPE.wait(&Given::Unset, Outcome::Raised(None)));
    let retry = retry.with(Machinery::Poller(Box::new(polled(app, &trigger.sender, polling))));
    pipe.into_iter().chain([Layer { delivers_at_least_once: true, ..retry }]).collect()
}

fn polled(app: &App, sender: &Sender, polling: &Polling) -> Polled {
    let (batch, concurrency) = (polling.batch_size.value(), polling.concurrency.value().copied());
    let broker = Polled {
        is_stream: true,
        shards: None,
        runs_per_shard: 1,
        batch: batch.copied().unwrap_or(DEFAULT_STREAM_BATCH),
        window: polling.batch_window.value().copied().unwrap_or_default(),
        retention: BROKER_RETENTION,
        keeps_failures: false,
    };
    match sender {
        Sender::Queue { queue, .. } => {
            let queue = queue.map(|id| &app.queues[id.0]);
            Polled {
                is_stream: false,
                shards: Some(1),
                runs_per_shard: concurrency.unwrap_or(MOST_QUEUE_RUNS).max(1),
                batch: batch.copied().unwrap_or(DEFAULT_QUEUE_BATCH),
                retention: queue
                    .map_or(Queue::DEFAULT_RETENTION, |it| it.retention_or_default().value),
                keeps_failures: queue.is_none_or(|queue| queue.redrive.is_some()),
                ..broker
            }
        }
        Sender::Stream(stream) => {
            let usual = STREAM
                .age
                .filter(|_| matches!(stream.kind, StreamKind::Kinesis | StreamKind::DynamoDb));
            Polled {
                shards: stream.shards.map(|it| it.saturating_mul(concurrency.unwrap_or(1)).max(1)),
                retention: stream.retention.value().copied().or(usual).unwrap_or(BROKER_RETENTION),
                keeps_failures: stream.on_failure.is_some(),
                ..broker
            }
        }
        _ => broker,
    }
}

fn receives(queue: Option<&Queue>, polling: &Polling, retries_on: Matcher) -> Layer {
    let (visibility, retention) =
        queue.map(|q| (q.visibility_timeout.clone(), q.retention.clone())).unwrap_or_default();
    let retention = retention.or_default(Queue::DEFAULT_RETENTION);
    let visibility = match polling.batch_window.value() {
        Some(window) if polling.sets_visibility() => PIPE_VISIBILITY.saturating_add(*window),
        _ => visibility.or_default(Queue::DEFAULT_VISIBILITY).value,
    };
    let advised = Count::Finite(ADVISED_RECEIVES);
    let attempts = match queue.map(|queue| &queue.redrive) {
        None => Valued::assumed(
            advised,
            "the queue is declared elsewhere, and is taken to allow 5 receives",
            None,
        ),
        Some(None) => {
            Valued { value: QUEUE.attempts, origin: Origin::Default("no redrive policy".into()) }
        }
        Some(Some(redrive)) => {
            match redrive.max_receive_count.clone().map(|count| Count::Finite(count.max(1))) {
                Given::Unset => Valued::by_default(Count::Finite(10)),
                given => given.or_default(advised),
            }
        }
    };
    let mut policy = Policy {
        waits_from_start: true,
        ..Policy::new(retries_on, attempts, Backoff::fixed(visibility))
    }
    .set_by(Knob::attempts("maxReceiveCount", "in the queue's RedrivePolicy"));
    // Retention cuts a count short, but is no deadline: nobody chose to retry for days.
    if policy.attempts.value == Count::Unbounded {
        let kept = Spoken(retention.value);
        policy.ended_by = Some(match retention.value.as_secs().checked_div(visibility.as_secs()) {
            Some(receives) => format!("for {kept}, about {} receives", Count::Finite(receives)),
            None => format!("for {kept}, with no pause"),
        });
    } else {
        policy = policy.until_age(retention);
    }
    Layer {
        span: queue.map(|queue| queue.identity.span.clone()),
        ..Layer::retry(QUEUE.owner, Role::Platform, vec![policy])
    }
}

fn stream_retries(stream: &Stream, retries_on: Matcher) -> Layer {
    let mut attempts = match stream
        .retries
        .clone()
        .map(|retries| retries.map_or(Count::Unbounded, Count::from_retries))
    {
        Given::Unknown(reason, span) => Valued::assumed(Count::Finite(3), reason, Some(span)),
        given => given.or_default(STREAM.attempts),
    };
    match stream.kind {
        StreamKind::DocumentDb => {
            return until_expiry(
                STREAM.owner,
                "a change stream is taken to be retried as other streams are",
                retries_on,
            );
        }
        StreamKind::KafkaQueue => {
            let per_delivery =
                if attempts.value == Count::Unbounded { Count::ONE } else { attempts.value };
            let reason = "the broker is taken to deliver a record 5 times";
            let at = attempts.origin.span().cloned();
            attempts = Valued::assumed(
                per_delivery * Count::Finite(ASSUMED_BROKER_DELIVERIES),
                reason,
                at,
            );
        }
        StreamKind::Kafka if stream.on_failure.is_some() && attempts.value == Count::Unbounded => {
            let origin = Origin::Default("default with a destination".into());
            attempts =
                Valued { value: Count::from_retries(KAFKA_RETRIES_WITH_DESTINATION), origin };
        }
        _ => {}
    }
    let place = match (stream.polling.poller, stream.kind) {
        (Poller::Mapping, StreamKind::Kafka) => "on the mapping, in provisioned mode",
        (Poller::Mapping, _) => "on the mapping",
        _ => "in the pipe's SourceParameters",
    };
    let is_kafka = matches!(stream.kind, StreamKind::Kafka | StreamKind::KafkaQueue);
    if is_kafka && stream.polling.poller != Poller::Mapping {
        return until_expiry(
            STREAM.owner,
            "the topic is taken to keep a record until it is handled",
            retries_on,
        );
    }
    let mut policy = Policy::new(retries_on, attempts, Backoff::UNKNOWN)
        .set_by(Knob::retries("MaximumRetryAttempts", place));
    let retention = stream.retention.clone().or_default(STREAM.age.unwrap_or_default());
    let knows_retention = !is_kafka && retention.origin.assumption().is_none();
    match stream.max_record_age.clone() {
        Given::Set(Some(age), span) => policy = policy.until_age(Valued::set(age, span)),
        Given::Unknown(reason, span) => {
            policy = policy.until_age(Valued::assumed(retention.value, reason, Some(span)))
        }
        _ if policy.attempts.value == Count::Unbounded => {
            let kept = if knows_retention {
                format!("for {}", Spoken(retention.value))
            } else {
                "until it expires".into()
            };
            policy.ended_by = Some(format!("{kept}, while the records behind it wait"));
        }
        _ if knows_retention => policy = policy.until_age(retention),
        _ => {}
    }
    let mut layer = Layer::retry(STREAM.owner, Role::Platform, vec![policy.clone()]);
    let batch = stream.polling.batch_size.value().copied().unwrap_or(DEFAULT_STREAM_BATCH);
    if stream.bisect.value() == Some(&true)
        && batch > 1
        && policy.attempts.value != Count::Unbounded
    {
        let splits = u64::from((batch - 1).ilog2() + 1);
        let reason = format!("bisecting a batch of {batch} is taken to add {splits} runs");
        let summary = Some(format!("{splits} of them from bisecting"));
        let bisected = Policy {
            knob: None,
            ..policy.with_attempts(policy.attempts.value + Count::Finite(splits))
        };
        let plain = std::mem::replace(&mut layer.behaviour, Behaviour::Retry(vec![bisected]));
        layer.doubt = layer.doubt.or(Some(Doubt { summary, ..Doubt::unless(reason, plain) }));
    }
    layer
}

/// A source whose limit, if it has one, is set where templates don't show it.
fn until_expiry(owner: &str, reason: &str, retries_on: Matcher) -> Layer {
    let policy =
        Policy::new(retries_on, Valued::assumed(Count::Unbounded, reason, None), Backoff::UNKNOWN);
    Layer::retry(
        owner,
        Role::Platform,
        vec![Policy { ended_by: Some("until it expires".to_owned()), ..policy }],
    )
}
