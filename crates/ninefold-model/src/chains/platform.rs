//! What AWS's services do on the way to a function, a workflow or an endpoint.

use std::time::Duration;

use super::chain::{CallSite, CallerKind};
use super::defaults::{
    APPSYNC, ASYNC, CLOUDFRONT, COGNITO, FIREHOSE, HTTP_API, IOT_TO_HTTP, LOAD_BALANCER, LOGS,
    PlatformDefault, REST_API, RULE, RULE_TO_HTTP, SCHEDULER, SUBSCRIBER, TOPIC, TOPIC_TO_HTTP,
};
use super::polling;
use super::route::{Link, Route};
use crate::{
    App, Backoff, Behaviour, Cdn, Count, DeliveryPolicy, Function, GatewayKind, Given, Host,
    HttpDeliveryPolicy, Invocation, Knob, Layer, Machinery, Matcher, Origin, Outcome, Policy,
    Poller, Role, Schedule, Sender, Service, Symptom, Target, Trigger, Valued,
};

/// The way from a trigger to its target.
pub(super) fn route(app: &App, trigger: &Trigger) -> Route {
    let invocation = invocation(trigger);
    let mut route = Route::from(link(app, trigger));
    if let Given::Unknown(reason, _) = &trigger.invocation {
        route.assumptions.push(reason.clone());
    }
    let layers = match (&trigger.target, invocation) {
        (Target::Call { service, .. }, _) => calling(app, trigger, service == "http", &mut route),
        (Target::Function { id, .. }, _) if app.functions[id.0].host.is_job() => {
            delivery(&trigger.sender).into_iter().collect()
        }
        (_, Invocation::Synchronous) => waiting(app, trigger, &mut route),
        (Target::Function { id, qualifier }, Invocation::Asynchronous) => {
            if matches!(
                (&trigger.sender, &trigger.invocation),
                (Sender::Subscriber { .. }, Given::Unset)
            ) {
                route.assumptions.push(
                    "the subscriber sets no InvocationType, and is taken to use EVENT".to_owned(),
                );
            }
            let retries = asynchronous(&app.functions[id.0], qualifier.as_deref());
            std::iter::once(retries).chain(delivery(&trigger.sender)).collect()
        }
        (Target::Workflow(_), Invocation::Asynchronous) => {
            delivery(&trigger.sender).into_iter().collect()
        }
    };
    let declared =
        |layer: Layer| if layer.span.is_some() { layer } else { layer.at(&trigger.identity.span) };
    route.layers = Layer::shared(layers.into_iter().map(declared));
    route
}

/// The call that a trigger makes itself, if its retries are more than a delivery's.
pub(super) fn own_call(app: &App, trigger: &Trigger) -> Option<(CallSite, Route)> {
    let hands_over = trigger.invocation.value() == Some(&Invocation::Asynchronous)
        && polling::poller(&trigger.sender).is_some();
    let (service, operation) = match &trigger.target {
        Target::Call { service, operation } => (service.clone(), operation.clone()),
        Target::Function { id, .. } if app.functions[id.0].host.is_job() => {
            ("batch".to_owned(), Some("SubmitJob".to_owned()))
        }
        Target::Function { .. } if hands_over => ("lambda".to_owned(), Some("Invoke".to_owned())),
        Target::Workflow(_) if hands_over => {
            ("stepfunctions".to_owned(), Some("StartExecution".to_owned()))
        }
        _ => return None,
    };
    let target = Target::Call { service: service.clone(), operation: operation.clone() };
    let route = route(app, &Trigger { target, ..trigger.clone() });
    let call = CallSite {
        caller: trigger.identity.clone(),
        caller_kind: CallerKind::Service,
        service: Some(service),
        operation,
        span: Some(trigger.identity.span.clone()),
    };
    (!route.layers.is_empty()).then_some((call, route))
}

/// Lambda's own queue in front of one version or alias.
pub(super) fn asynchronous(function: &Function, qualifier: Option<&str>) -> Layer {
    let settings = function.async_settings_for(qualifier);
    let (retries, age) = settings
        .map(|found| (found.retries.clone(), found.max_event_age.clone()))
        .unwrap_or_default();
    let mut attempts = ASYNC.attempts_from(&retries);
    let elsewhere = function.async_settings.iter().find(|other| other.retries.span().is_some());
    if let (None, Some(other)) = (settings, elsewhere) {
        let covered = other.qualifier.as_deref().unwrap_or("$LATEST");
        attempts.origin =
            Origin::Default(format!("default; the setting covers only {covered}").into());
    }
    if let Host::DurableLambda { .. } = function.host {
        attempts = Valued {
            value: Count::ONE,
            origin: Origin::Default("a durable function is not rerun".into()),
        };
    } else if let Given::Set(0, span) = &function.reserved_concurrency {
        attempts = Valued::set(Count::ONE, span.clone());
    }
    let waits =
        Backoff::new(Schedule::Listed(vec![Duration::from_secs(60), Duration::from_secs(120)]));
    let knob = Knob::retries("MaximumRetryAttempts", "in the function's EventInvokeConfig");
    let layer = ASYNC.retry(ASYNC.policy(Matcher::Failure, attempts, waits, &age).set_by(knob));
    let keeps_failures =
        function.dead_letter.is_some() || settings.is_some_and(|it| it.on_failure.is_some());
    Layer { delivers_at_least_once: true, keeps_request_id: true, ..layer }
        .with(Machinery::AsyncQueue { keeps_failures })
}

pub(super) fn invocation(trigger: &Trigger) -> Invocation {
    trigger.invocation.value().copied().unwrap_or_else(|| usual_invocation(&trigger.sender))
}

fn usual_invocation(sender: &Sender) -> Invocation {
    use Service::*;
    match sender {
        Sender::Topic(_)
        | Sender::Rule { .. }
        | Sender::Scheduler(_)
        | Sender::Subscriber { .. } => Invocation::Asynchronous,
        Sender::Service(
            Alarm | Bucket | CodeCommit | CodePipeline | CognitoSender | Config | CustomResource
            | Destination | Iot | IotEvents | Logs | Ses,
        ) => Invocation::Asynchronous,
        Sender::Service(
            Alexa | AppSync | Bedrock | Cognito | Connect | Edge | FunctionUrl | Lex | LoadBalancer
            | S3Batch | SecretsManager,
        ) => Invocation::Synchronous,
        Sender::Queue { .. }
        | Sender::Stream(_)
        | Sender::Broker(_)
        | Sender::Gateway { .. }
        | Sender::Outside { .. }
        | Sender::Firehose { .. } => Invocation::Synchronous,
    }
}

fn delivery(sender: &Sender) -> Option<Layer> {
    Some(match sender {
        Sender::Topic(_) => TOPIC.deliver(TOPIC.fixed_policy(Matcher::Failure)),
        Sender::Rule { delivery, .. } => RULE.deliver(event_policy(&RULE, delivery)),
        Sender::Scheduler(delivery) => SCHEDULER.deliver(event_policy(&SCHEDULER, delivery)),
        Sender::Subscriber { delivery, .. } => {
            SUBSCRIBER.deliver(event_policy(&SUBSCRIBER, delivery))
        }
        Sender::Service(Service::Logs) => LOGS.deliver(LOGS.fixed_policy(Matcher::Failure)),
        _ => return None,
    })
}

fn event_policy(hop: &PlatformDefault, given: &DeliveryPolicy) -> Policy {
    let name =
        if hop.owner == SUBSCRIBER.owner { "MaxRetryAttempts" } else { "MaximumRetryAttempts" };
    hop.policy(
        Matcher::Failure,
        hop.attempts_from(&given.retries),
        Backoff::UNKNOWN,
        &given.max_event_age,
    )
    .set_by(Knob::retries(name, "in the target's RetryPolicy"))
}

/// The layers of a sender that waits for its target's result.
fn waiting(app: &App, trigger: &Trigger, route: &mut Route) -> Vec<Layer> {
    let gave_up = || Outcome::Failed(Symptom::Timeout);
    // A gateway that gives up answers with an error, which is not a timeout to what is in front of it.
    let gateway = |hop: &PlatformDefault, timeout| vec![hop.wait(timeout, Outcome::Raised(None))];
    let mut layers = match &trigger.sender {
        Sender::Queue { .. } | Sender::Stream(_) | Sender::Broker(_) => {
            polling::layers(app, trigger, route)
        }
        Sender::Gateway { kind: GatewayKind::Http, timeout } => gateway(&HTTP_API, timeout),
        Sender::Gateway { timeout, .. } => gateway(&REST_API, timeout),
        Sender::Service(Service::LoadBalancer) => gateway(&LOAD_BALANCER, &Given::Unset),
        Sender::Service(Service::AppSync) => gateway(&APPSYNC, &Given::Unset),
        Sender::Subscriber { delivery, wait } => {
            vec![
                SUBSCRIBER.wait(wait, gave_up()),
                SUBSCRIBER.retry(event_policy(&SUBSCRIBER, delivery)),
            ]
        }
        Sender::Service(Service::Cognito) => {
            let attempts = Valued::assumed(
                COGNITO.attempts,
                "AWS no longer says how often Cognito retries a timeout",
                None,
            );
            let policy = Policy::new(Matcher::Exactly(gave_up()), attempts, Backoff::UNKNOWN);
            vec![COGNITO.wait(&Given::Unset, gave_up()), COGNITO.retry(policy)]
        }
        Sender::Service(Service::SecretsManager) => {
            let reason = "Secrets Manager retries a failed rotation, and AWS does not say how often; \
                          one run is counted";
            route.assumptions.push(reason.to_owned());
            Vec::new()
        }
        Sender::Outside { attempts, timeout } => {
            let attempts = attempts.clone().or_default(1).map(|count| Count::Finite(count.max(1)));
            let policy = Policy::new(Matcher::Failure, attempts, Backoff::UNKNOWN)
                .set_by(Knob::attempts("attempts", "in the caller"));
            let (owner, limit) =
                (trigger.identity.label(), timeout.clone().map(Some).or_default(None));
            vec![
                Layer::wait(owner, Role::Platform, limit, gave_up()),
                Layer::retry(owner, Role::Platform, vec![policy]),
            ]
        }
        Sender::Firehose { retries } => {
            let policy = |retries_on| {
                Policy::new(retries_on, FIREHOSE.attempts_from(retries), Backoff::UNKNOWN)
                    .set_by(Knob::retries("NumberOfRetries", "in the processor's parameters"))
            };
            let only_timeouts = Behaviour::Retry(vec![policy(Matcher::Exactly(Outcome::TimedOut))]);
            let doubt = crate::Doubt::unless(
                "Firehose is taken to retry a function's errors too",
                only_timeouts,
            );
            let layer = FIREHOSE.retry(policy(Matcher::Failure));
            vec![Layer { doubt: layer.doubt.clone().or(Some(doubt)), ..layer }]
        }
        _ => Vec::new(),
    };
    if let Some(cdn) = &trigger.cdn {
        route.links.push(Link::new("CloudFront", cdn.identity.label(), &cdn.identity.span));
        layers.extend(cloudfront(cdn));
    }
    layers
}

fn cloudfront(cdn: &Cdn) -> [Layer; 2] {
    let timeout = Outcome::Failed(Symptom::Timeout);
    let attempts = cdn
        .connection_attempts
        .clone()
        .map(|count| Count::Finite(count.max(1)))
        .or_default(CLOUDFRONT.attempts);
    let policy = Policy::new(Matcher::Exactly(timeout.clone()), attempts, Backoff::NONE)
        .set_by(Knob::attempts("ConnectionAttempts", "on the origin"));
    [CLOUDFRONT.wait(&cdn.read_timeout, timeout), CLOUDFRONT.retry(policy).at(&cdn.identity.span)]
}

/// The layers of a sender that calls an endpoint or an API. None if that is only a delivery.
fn calling(app: &App, trigger: &Trigger, is_http: bool, route: &mut Route) -> Vec<Layer> {
    let timeout = || Outcome::Failed(Symptom::Timeout);
    match &trigger.sender {
        Sender::Rule { delivery, .. } if is_http => {
            vec![
                RULE_TO_HTTP.wait(&Given::Unset, timeout()),
                RULE_TO_HTTP.retry(event_policy(&RULE_TO_HTTP, delivery)),
            ]
        }
        Sender::Topic(policy) if is_http => {
            vec![
                TOPIC_TO_HTTP.wait(&Given::Unset, timeout()),
                TOPIC_TO_HTTP.retry(topic_policy(policy)),
            ]
        }
        Sender::Service(Service::Iot) if is_http => {
            vec![IOT_TO_HTTP.retry(
                IOT_TO_HTTP.fixed_policy(Matcher::symptoms(&[Symptom::Error, Symptom::Throttle])),
            )]
        }
        Sender::Subscriber { .. } if !is_http => Vec::new(),
        _ => waiting(app, trigger, route),
    }
}

/// SNS's waits rise from the least to the most along one of four curves, so each is taken as that range.
fn topic_policy(given: &HttpDeliveryPolicy) -> Policy {
    const DEFAULT_DELAY: Duration = Duration::from_secs(20);
    const MOST_RETRIES: u64 = 100;
    let least = given.min_delay.value().copied().unwrap_or(DEFAULT_DELAY);
    let most = given.max_delay.value().copied().unwrap_or(DEFAULT_DELAY);
    let mut backoff = Backoff::fixed(least);
    if let Some(&immediate @ 1..) = given.immediate_retries.value() {
        let at_once = std::iter::repeat_n(Duration::ZERO, immediate.min(MOST_RETRIES) as usize);
        backoff.schedule = Schedule::Listed(at_once.chain([least]).collect());
    }
    if most > least {
        backoff.jitter = crate::Jitter::Added(most - least);
    }
    TOPIC_TO_HTTP
        .policy(
            Matcher::Failure,
            TOPIC_TO_HTTP.attempts_from(&given.retries),
            backoff,
            &Given::Unset,
        )
        .set_by(Knob::retries("numRetries", "in the delivery policy"))
}

pub(super) fn link(app: &App, trigger: &Trigger) -> Link {
    let own = &trigger.identity;
    let kind = match &trigger.sender {
        sender if polling::poller(sender).is_some_and(|poller| poller != Poller::Mapping) => {
            if let (Target::Call { .. }, Some(source)) =
                (&trigger.target, polling::source(app, trigger))
            {
                return source;
            }
            "pipe"
        }
        Sender::Queue { .. } | Sender::Stream(_) | Sender::Broker(_) => {
            return polling::source(app, trigger)
                .unwrap_or_else(|| Link::new("mapping", own.label(), &own.span));
        }
        Sender::Topic(_) => "SNS",
        Sender::Rule { scheduled: true, .. } | Sender::Scheduler(_) => "schedule",
        Sender::Rule { .. } => "rule",
        Sender::Subscriber { .. } => "subscriber",
        Sender::Gateway { kind: GatewayKind::WebSocket, .. } => "WebSocket API",
        Sender::Gateway { .. } => "API",
        Sender::Firehose { .. } => "Firehose",
        Sender::Outside { .. } => "caller",
        Sender::Service(service) => service_name(*service),
    };
    Link::new(kind, own.label(), &own.span)
}

fn service_name(service: Service) -> &'static str {
    match service {
        Service::Alarm => "alarm",
        Service::Alexa => "Alexa",
        Service::AppSync => "AppSync",
        Service::Bedrock => "Bedrock",
        Service::Bucket => "S3",
        Service::CodeCommit => "CodeCommit",
        Service::CodePipeline => "CodePipeline",
        Service::Cognito | Service::CognitoSender => "Cognito",
        Service::Config => "Config",
        Service::Connect => "Connect",
        Service::CustomResource => "custom resource",
        Service::Destination => "destination",
        Service::Edge => "Lambda@Edge",
        Service::FunctionUrl => "function URL",
        Service::Iot | Service::IotEvents => "IoT",
        Service::Lex => "Lex",
        Service::LoadBalancer => "load balancer",
        Service::Logs => "log subscription",
        Service::S3Batch => "S3 Batch",
        Service::SecretsManager => "secret rotation",
        Service::Ses => "SES",
    }
}
