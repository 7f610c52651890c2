//! The links that SAM makes from a function's or a state machine's own properties.

use std::sync::Arc;

use ninefold_model::{
    Address, AddressKind, Feed, Filter, FunctionId, GatewayKind, Given, HttpDeliveryPolicy,
    Identity, Invocation, Poller, Queue, QueueId, Sender, Service, StreamKind, Target, WorkflowId,
};

use super::events::{delivery_policy, is_disabled};
use super::feeds::{bus_feed, feed, object_filter, topic_filter};
use super::gateway::{answers_get, gateway_link};
use super::polling::{Polled, SourceKind, polling};
use super::{Link, Linker};
use crate::context::{Named, published_alias};
use crate::evaluate::{Member, Property, Resource};

impl<'a> Linker<'a> {
    pub(super) fn sam_resources(&mut self) {
        let catalog = &self.context.catalog;
        for (at, &function) in catalog.all(Named::Function).iter().enumerate() {
            if function.kind == "AWS::Serverless::Function" {
                let qualifier = published_alias(function);
                let target = Target::Function { id: FunctionId(at), qualifier };
                self.events(function, &target);
                self.function_properties(function, target);
            }
        }
        for (at, &machine) in catalog.all(Named::Workflow).iter().enumerate() {
            self.events(machine, &Target::Workflow(WorkflowId(at)));
        }
    }

    fn function_properties(&mut self, function: Resource<'a>, target: Target) {
        let url = function.get("FunctionUrlConfig");
        if url.is_map() {
            let id = format!("{}Url", function.id());
            let identity = function.scope.identity(&id, url.span());
            let link = Link::new(&identity, Sender::Service(Service::FunctionUrl));
            self.add(
                &Link { served_by: Some(function.scope.generated(&id).into()), ..link },
                target,
            );
        }
        self.destinations(function, &function.get("EventInvokeConfig"));
        if function.get("DeploymentPreference").get("Hooks").is_map() {
            let reason = "CodeDeploy's calls to its deployment hooks are not modelled";
            self.context.remarks.hop(&function.identity(), reason, None);
        }
    }

    fn events(&mut self, owner: Resource<'a>, target: &Target) {
        let events = owner.get("Events");
        if let Some(why) = events.doubt().filter(|_| !events.is_map()) {
            self.context.remarks.hop(
                &owner.identity(),
                format!("its events are unknown: {why}"),
                None,
            );
        }
        for event in events.members() {
            for link in self.event_links(owner, &event) {
                let starts_execution =
                    matches!((target, &link.sender), (Target::Workflow(_), Sender::Gateway { .. }));
                let link = match starts_execution {
                    true => {
                        link.invoking(Given::Set(Invocation::Asynchronous, event.key_span.clone()))
                    }
                    false => link,
                };
                self.add(&link, target.clone());
            }
        }
    }

    fn event_links(&mut self, owner: Resource<'a>, event: &Member<'a>) -> Vec<Link> {
        let identity = owner.scope.identity(&event.key, &event.key_span);
        let settings = event.value.get("Properties");
        let polled = |kind, key| Polled::by_mapping(kind, settings.get(key), settings.clone());
        let stream = |kind, key| polled(SourceKind::Stream(kind), key);
        let rule = |scheduled| Sender::Rule { scheduled, delivery: delivery_policy(&settings) };
        let kind = event.value.get("Type").settled().unwrap_or_default();
        let source = match &*kind {
            "SQS" => Some(polled(SourceKind::Queue, "Queue")),
            "MQ" => Some(polled(SourceKind::Broker, "Broker")),
            "Kinesis" => Some(stream(StreamKind::Kinesis, "Stream")),
            "DynamoDB" => Some(stream(StreamKind::DynamoDb, "Stream")),
            "MSK" | "SelfManagedKafka" => Some(stream(StreamKind::Kafka, "Stream")),
            "DocumentDB" => Some(stream(StreamKind::DocumentDb, "Cluster")),
            _ => None,
        };
        if let Some(source) = source {
            return self.polling_links(&identity, &source);
        }
        let sender = match &*kind {
            "Api" => return self.route(&identity, GatewayKind::Rest, &settings),
            "HttpApi" => return self.route(&identity, GatewayKind::Http, &settings),
            "Cognito" => return cognito_links(&identity, &settings),
            "SNS" => self.topic_sender(owner, &identity, &settings.get("SqsSubscription")),
            "Schedule" => rule(true),
            "CloudWatchEvent" | "EventBridgeRule" => rule(false),
            "ScheduleV2" => Sender::Scheduler(delivery_policy(&settings)),
            "S3" => Sender::Service(Service::Bucket),
            "CloudWatchLogs" => Sender::Service(Service::Logs),
            "IoTRule" => Sender::Service(Service::Iot),
            "AlexaSkill" => Sender::Service(Service::Alexa),
            _ => {
                self.context.remarks.hop(&identity, "its type of event is not known", None);
                return Vec::new();
            }
        };
        let feed = match &*kind {
            "SNS" => self.topic_feed(&identity, &settings, &sender),
            "S3" => bucket_feed(&settings),
            _ => bus_feed(&settings),
        };
        let schedule = settings.get("Schedule").or(|| settings.get("ScheduleExpression"));
        vec![
            Link::new(&identity, sender)
                .fed_by(feed)
                .scheduled_by(&schedule)
                .disabled_if(is_disabled(&settings)),
        ]
    }

    /// What an `SNS` event's function listens to: the topic, or the queue that is subscribed to it.
    fn topic_feed(
        &mut self,
        event: &Identity,
        settings: &Property<'a>,
        sender: &Sender,
    ) -> Option<Feed> {
        let topic = feed(AddressKind::Topic, &settings.get("Topic"), topic_filter(settings));
        let Sender::Queue { queue: Some(id), .. } = sender else { return topic };
        let source = Address::new(AddressKind::Queue, &self.app.queues[id.0].inbox.deployed_name);
        self.pass_on(event, topic, Some(source.clone()));
        Some(Feed { source, filter: Filter::Everything, span: event.span.clone() })
    }

    /// With `SqsSubscription` the function polls a queue, which SAM makes if none is named.
    fn topic_sender(
        &mut self,
        owner: Resource<'a>,
        event: &Identity,
        through: &Property<'a>,
    ) -> Sender {
        let queue = if through.is_map() {
            let arn = through.get("QueueArn").text().unwrap_or_default();
            self.context.catalog.queue(&arn, event)
        } else if through.flag().value() == Some(&true) {
            let id = format!("{}{}Queue", owner.id(), event.name);
            let identity = owner.scope.identity(&id, through.span());
            self.app.queues.push(Queue::plain(identity, owner.scope.generated(&id)));
            Some(QueueId(self.app.queues.len() - 1))
        } else {
            return Sender::Topic(HttpDeliveryPolicy::default());
        };
        Sender::Queue { queue, polling: polling(through, Poller::Mapping) }
    }

    fn route(
        &mut self,
        identity: &Identity,
        kind: GatewayKind,
        settings: &Property<'a>,
    ) -> Vec<Link> {
        let api = self.api_of_event(kind, settings);
        let method =
            settings.get("Method").text().map_or("ANY".into(), |it| it.to_ascii_uppercase());
        let path = settings.get("Path").text().unwrap_or_else(|| "$default".into());
        let mut link = gateway_link(identity, kind, &settings.get("TimeoutInMillis"));
        link.served_by = answers_get(&method).then(|| api.clone());
        if self.routes.contains(&(api, method, path)) { Vec::new() } else { vec![link] }
    }

    /// The id of the API that an event names, or else of the one that SAM makes for it.
    fn api_of_event(&mut self, kind: GatewayKind, settings: &Property<'a>) -> Arc<str> {
        let scope = settings.scope;
        let (key, implicit, section) = match kind {
            GatewayKind::Rest => ("RestApiId", "ServerlessRestApi", "Api"),
            _ => ("ApiId", "ServerlessHttpApi", "HttpApi"),
        };
        if let Some(named) = settings.get(key).text() {
            // SAM takes a bare logical id too.
            return scope.resource(&named).map_or(named, Resource::deployed_name);
        }
        let api: Arc<str> = scope.generated(implicit).into();
        if self.implicit_apis.insert(api.clone())
            && let Some(auth) = scope.global(section, "Auth")
        {
            self.sam_authorizers(&auth, kind);
        }
        api
    }
}

fn bucket_feed(settings: &Property<'_>) -> Option<Feed> {
    let mut feed = feed(AddressKind::Bucket, &settings.get("Bucket"), object_filter(settings))?;
    // SAM takes a bare logical id too.
    if let Some(bucket) = settings.scope.resource(&feed.source.name) {
        feed.source.name = bucket.deployed_name().to_string();
    }
    Some(feed)
}

fn cognito_links(identity: &Identity, settings: &Property<'_>) -> Vec<Link> {
    let service = |trigger: &Property<'_>| {
        let is_sender = trigger.is("CustomEmailSender") || trigger.is("CustomSMSSender");
        if is_sender { Service::CognitoSender } else { Service::Cognito }
    };
    let named: Vec<_> = settings.get("Trigger").items().iter().map(service).collect();
    let services =
        [Service::Cognito, Service::CognitoSender].into_iter().filter(|it| named.contains(it));
    services.map(|service| Link::new(identity, Sender::Service(service))).collect()
}
