//! Services that push events: EventBridge's rules, schedules and subscribers, SNS and IoT.

use ninefold_model::{
    Address, AddressKind, DeliveryPolicy, Feed, FunctionId, Given, HttpDeliveryPolicy, Identity,
    Invocation, Sender, Service, Target,
};

use super::feeds::{bus_feed, topic_filter};
use super::{Link, Linker};
use crate::arn::Arn;
use crate::context::{Named, invocation_type, remark_outside};
use crate::evaluate::{Property, Resource};
use crate::services::{botocore_name, delivery_operation, upper_first};

/// The `RetryPolicy` of a rule's or a schedule's target.
pub(super) fn delivery_policy(target: &Property<'_>) -> DeliveryPolicy {
    let policy = target.get("RetryPolicy");
    DeliveryPolicy {
        retries: policy.get("MaximumRetryAttempts").count(),
        max_event_age: policy.get("MaximumEventAgeInSeconds").seconds(),
    }
}

pub(super) fn is_disabled(properties: &Property<'_>) -> bool {
    properties.has_literal("State", "DISABLED") || properties.has_literal("Enabled", "false")
}

impl<'a> Linker<'a> {
    pub(super) fn rule(&mut self, rule: Resource<'a>) {
        let identity = rule.identity();
        let scheduled = rule.get("ScheduleExpression").text().is_some_and(|it| !it.is_empty());
        let feed = bus_feed(&rule.properties());
        for target in rule.get("Targets").items() {
            let sender = Sender::Rule { scheduled, delivery: delivery_policy(&target) };
            let link = Link::new(&identity, sender)
                .fed_by(feed.clone())
                .scheduled_by(&rule.get("ScheduleExpression"))
                .disabled_if(is_disabled(&rule.properties()));
            self.add_event_target(&link, &target.get("Arn"), &target);
        }
    }

    pub(super) fn schedule(&mut self, schedule: Resource<'a>) {
        let target = schedule.get("Target");
        let link = Link::new(&schedule.identity(), Sender::Scheduler(delivery_policy(&target)))
            .scheduled_by(&schedule.get("ScheduleExpression"))
            .disabled_if(is_disabled(&schedule.properties()));
        self.add_event_target(&link, &target.get("Arn"), &target);
    }

    pub(super) fn subscriber(&mut self, subscriber: Resource<'a>) {
        let policy = subscriber.get("RetryPolicy");
        let delivery = DeliveryPolicy {
            retries: policy.get("MaxRetryAttempts").count(),
            max_event_age: policy.get("MaxEventAgeInSeconds").seconds(),
        };
        let invoke = subscriber.get("InvokeConfiguration");
        let options = (invoke.get("LambdaParameters"))
            .or(|| invoke.get("StepFunctionsParameters"))
            .or(|| invoke.get("HttpParameters"))
            .or(|| invoke.get("UniversalTargetParameters"));
        let wait = options.get("InvocationTimeoutSeconds").seconds();
        let link = Link::new(&subscriber.identity(), Sender::Subscriber { delivery, wait })
            .invoking(invocation_type(&options.get("InvocationType")))
            .disabled_if(subscriber.properties().has_literal("State", "STOPPED"));
        match options.get("Qualifier").settled() {
            Some(alias) => {
                self.add_qualified_function(&link, &invoke.get("TargetArn"), Some(&alias))
            }
            None => self.add_event_target(&link, &invoke.get("TargetArn"), &options),
        }
    }

    /// `options` holds a universal target's `Input`, or a job's `BatchParameters`.
    fn add_event_target(&mut self, link: &Link, target: &Property<'_>, options: &Property<'_>) {
        self.add_by_arn(link, target, |linker, arn, text| {
            if let Some(api) = arn.resource.strip_prefix("aws-sdk:") {
                linker.add_universal_target(link, api, &options.get("Input").json());
            } else if !linker.add_endpoint(link, arn, text, options)
                && delivery_operation(arn.service).is_none()
            {
                let reason = format!("its target in {} is not modelled", arn.service);
                linker.context.remarks.hop(&link.identity, reason, None);
            }
        });
    }

    /// Links to an API destination or a Batch job, and says whether the target is one.
    pub(super) fn add_endpoint(
        &mut self,
        link: &Link,
        arn: Arn<'_>,
        text: &str,
        options: &Property<'_>,
    ) -> bool {
        let catalog = &self.context.catalog;
        if arn.resource.starts_with("api-destination/") {
            let destination = catalog.find(Named::ApiDestination, text, &link.identity);
            let method = destination.and_then(|it| it.get("HttpMethod").settled());
            self.add_call(link, "http", method.as_deref());
            return true;
        }
        let definition = options.get("BatchParameters").get("JobDefinition");
        let Some(name) = definition.text().filter(|_| arn.service == "batch") else { return false };
        match catalog.position(Named::BatchJob, &name, &link.identity) {
            Some(at) => self.add(link, Target::Function { id: FunctionId(at), qualifier: None }),
            None => remark_outside(self.context.remarks, &link.identity, "job", &definition),
        }
        true
    }

    /// `api` is such as `lambda:invoke`, and `request` is what it is called with.
    fn add_universal_target(&mut self, link: &Link, api: &str, request: &Property<'_>) {
        let (service, action) = api.split_once(':').unwrap_or((api, ""));
        let (service, operation) = (botocore_name(service), upper_first(action));
        let chosen =
            |invocation| link.clone().invoking(Given::Set(invocation, request.span().clone()));
        match (service.as_str(), operation.as_str()) {
            ("lambda", "Invoke") if request.is_map() => {
                // Unlike the service's own Lambda target, this is the plain API, which waits.
                let link = match invocation_type(&request.get("InvocationType")) {
                    Given::Unset => chosen(Invocation::Synchronous),
                    given => link.clone().invoking(given),
                };
                let alias = request.get("Qualifier").text();
                self.add_qualified_function(&link, &request.get("FunctionName"), alias.as_deref());
            }
            ("stepfunctions", "StartExecution") if request.is_map() => {
                self.add_workflow(
                    &chosen(Invocation::Asynchronous),
                    &request.get("StateMachineArn"),
                );
            }
            (service, operation)
                if delivery_operation(service).is_some_and(|it| operation.starts_with(it)) => {}
            (service, operation) => self.add_call(link, service, Some(operation)),
        }
    }

    pub(super) fn subscription(&mut self, subscription: Resource<'a>) {
        let identity = subscription.identity();
        let arn = subscription.get("TopicArn").text().unwrap_or_default();
        let topic = self.context.catalog.find(Named::Topic, &arn, &identity);
        self.subscribe(&identity, &subscription.properties(), &arn, topic);
    }

    pub(super) fn inline_subscriptions(&mut self, topic: Resource<'a>) {
        let identity = topic.identity();
        for subscription in topic.get("Subscription").items() {
            self.subscribe(&identity, &subscription, &topic.deployed_name(), Some(topic));
        }
    }

    fn subscribe(
        &mut self,
        identity: &Identity,
        subscription: &Property<'a>,
        topic_name: &str,
        topic: Option<Resource<'a>>,
    ) {
        let protocol = subscription.get("Protocol");
        let endpoint = subscription.get("Endpoint");
        let feed = Feed {
            source: Address::new(AddressKind::Topic, topic_name),
            filter: topic_filter(subscription),
            span: endpoint.span().clone(),
        };
        let link = |policy| Link::new(identity, Sender::Topic(policy)).fed_by(Some(feed.clone()));
        if protocol.is("http") || protocol.is("https") {
            self.add_call(&link(http_policy(subscription, topic)), "http", Some("POST"));
        } else if protocol.is("lambda") {
            self.add_function(&link(HttpDeliveryPolicy::default()), &endpoint);
        } else if protocol.settled().is_none() {
            self.add_by_arn(&link(HttpDeliveryPolicy::default()), &endpoint, |_, _, _| {});
        } else {
            self.forward(
                &link(HttpDeliveryPolicy::default()),
                &endpoint.text().unwrap_or_default(),
            );
        }
    }

    pub(super) fn iot_rule(&mut self, rule: Resource<'a>) {
        let payload = rule.get("TopicRulePayload");
        let link = Link::new(&rule.identity(), Sender::Service(Service::Iot))
            .disabled_if(payload.has_literal("RuleDisabled", "true"));
        for action in payload.get("Actions").items().iter().chain([&payload.get("ErrorAction")]) {
            self.add_function(&link, &action.get("Lambda").get("FunctionArn"));
            if action.is_map() {
                self.add_workflow(&link, &action.get("StepFunctions").get("StateMachineName"));
            }
            if action.get("Http").is_map() {
                self.add_call(&link, "http", Some("POST"));
            }
        }
    }
}

fn http_policy<'a>(subscription: &Property<'a>, topic: Option<Resource<'a>>) -> HttpDeliveryPolicy {
    let mut policy = subscription.get("DeliveryPolicy").json().get("healthyRetryPolicy");
    if let Some(defaults) = topic.map(|topic| topic.get("DeliveryPolicy").json().get("http"))
        && (!policy.may_be_set() || defaults.get("disableSubscriptionOverrides").is("true"))
    {
        policy = defaults.get("defaultHealthyRetryPolicy");
    }
    HttpDeliveryPolicy {
        retries: policy.get("numRetries").count(),
        immediate_retries: policy.get("numNoDelayRetries").count(),
        min_delay: policy.get("minDelayTarget").seconds(),
        max_delay: policy.get("maxDelayTarget").seconds(),
    }
}
