//! The links that start functions and workflows, each of which becomes a trigger.

mod appsync;
mod cdn;
mod events;
mod feeds;
mod gateway;
mod openapi;
mod permissions;
mod polling;
mod sam;
mod services;
mod unmodelled;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use ninefold_model::{
    Address, AddressKind, App, Feed, FunctionId, FunctionName, Given, Identity, Invocation, Period,
    Sender, Target, Trigger, firing_period,
};

use self::permissions::Principal;
use crate::arn::Arn;
use crate::context::{Context, remark_outside};
use crate::evaluate::{Property, Resource};

pub(crate) fn link<'a>(context: &'a Context<'a>, resources: &[Resource<'a>], app: &'a mut App) {
    let mut linker = Linker {
        context,
        app,
        reached: HashSet::default(),
        served: HashMap::default(),
        routes: HashSet::default(),
        readable_integrations: gateway::readable_integrations(resources),
        asynchronous_sources: appsync::asynchronous_sources(context, resources),
        implicit_apis: HashSet::default(),
    };
    resources.iter().for_each(|&resource| linker.resource(resource));
    // An OpenAPI document's own integration beats a SAM event's, so documents come first.
    linker.sam_resources();
    for &resource in resources {
        match resource.kind {
            "AWS::CloudFront::Distribution" => linker.distribution(resource),
            "AWS::Lambda::Permission" => linker.permission(resource),
            _ => linker.connector_permissions(resource),
        }
    }
}

struct Linker<'a> {
    context: &'a Context<'a>,
    app: &'a mut App,
    /// The links that are accounted for, so that a permission adds nothing to them.
    reached: HashSet<(FunctionId, Principal)>,
    /// By the id of an API or function URL, the triggers that a GET request can reach.
    served: HashMap<Arc<str>, Vec<usize>>,
    /// The API, method and path of each integration in an OpenAPI document.
    routes: HashSet<(Arc<str>, String, Arc<str>)>,
    readable_integrations: HashSet<Arc<str>>,
    asynchronous_sources: appsync::AsynchronousSources,
    /// The stacks' implicit APIs whose authorizers have been linked.
    implicit_apis: HashSet<Arc<str>>,
}

/// A trigger that lacks only its target.
#[derive(Clone)]
struct Link {
    identity: Identity,
    sender: Sender,
    invocation: Given<Invocation>,
    is_disabled: bool,
    is_inferred: bool,
    /// The API or function URL through which a GET request reaches it.
    served_by: Option<Arc<str>>,
    period: Option<Period>,
    feed: Option<Feed>,
}

impl Link {
    fn new(identity: &Identity, sender: Sender) -> Self {
        Self {
            identity: identity.clone(),
            sender,
            invocation: Given::Unset,
            is_disabled: false,
            is_inferred: false,
            served_by: None,
            period: None,
            feed: None,
        }
    }

    fn invoking(self, invocation: Given<Invocation>) -> Self {
        Self { invocation, ..self }
    }

    fn scheduled_by(self, expression: &Property<'_>) -> Self {
        Self { period: expression.text().as_deref().and_then(firing_period), ..self }
    }

    fn fed_by(self, feed: Option<Feed>) -> Self {
        Self { feed, ..self }
    }

    fn disabled_if(self, is_disabled: bool) -> Self {
        Self { is_disabled, ..self }
    }
}

impl<'a> Linker<'a> {
    fn resource(&mut self, resource: Resource<'a>) {
        match resource.kind.strip_prefix("AWS::").unwrap_or_default() {
            "ApiGateway::Authorizer" | "ApiGatewayV2::Authorizer" => self.authorizer(resource),
            "ApiGateway::Method" => self.rest_method(resource),
            "ApiGateway::RestApi"
            | "ApiGatewayV2::Api"
            | "Serverless::Api"
            | "Serverless::HttpApi" => {
                self.api(resource);
            }
            "ApiGatewayV2::Integration" => self.v2_integration(resource),
            "AppSync::DataSource" => self.data_source(resource),
            "Events::Rule" => self.rule(resource),
            "EventsV2::Subscriber" => self.subscriber(resource),
            "IoT::TopicRule" => self.iot_rule(resource),
            "KinesisFirehose::DeliveryStream" => self.firehose(resource),
            "Lambda::EventInvokeConfig" => self.destinations(resource, &resource.properties()),
            "Lambda::EventSourceMapping" => self.mapping(resource),
            "Lambda::Url" => self.function_url(resource),
            "Pipes::Pipe" => self.pipe(resource),
            "SNS::Subscription" => self.subscription(resource),
            "SNS::Topic" => self.inline_subscriptions(resource),
            "Scheduler::Schedule" => self.schedule(resource),
            "Serverless::WebSocketApi" => self.web_socket_api(resource),
            _ => {
                let first = self.app.triggers.len();
                self.service_links(resource);
                self.remark_on_mentions(resource, first);
            }
        }
    }

    fn add(&mut self, link: &Link, target: Target) {
        if let (Target::Function { id, .. }, Some(principal)) =
            (&target, Principal::of(&link.sender))
        {
            self.reached.insert((*id, principal));
        }
        if link.is_disabled {
            return self.context.remarks.hop(&link.identity, "it is disabled", None);
        }
        if let Some(api) = &link.served_by {
            self.served.entry(api.clone()).or_default().push(self.app.triggers.len());
        }
        let Link { identity, sender, invocation, period, is_inferred, feed, .. } = link.clone();
        if feed.is_some() {
            self.pass_on(&identity, feed, self.address_of(&target));
        }
        self.app.triggers.push(Trigger {
            identity,
            sender,
            target,
            invocation,
            cdn: None,
            period,
            is_inferred,
        });
    }

    fn address_of(&self, target: &Target) -> Option<Address> {
        let (kind, name) = match target {
            Target::Function { id, .. } => {
                (AddressKind::Function, &self.app.functions[id.0].deployed_name)
            }
            Target::Workflow(id) => {
                (AddressKind::Workflow, &self.app.workflows[id.0].deployed_name)
            }
            Target::Call { .. } => return None,
        };
        Some(Address::new(kind, name))
    }

    /// Records that a link hands its events to something that is no trigger's target.
    fn forward(&mut self, link: &Link, arn: &str) {
        let feed = link.feed.clone().filter(|_| !link.is_disabled);
        self.pass_on(&link.identity, feed, Address::of_arn(arn));
    }

    fn add_call(&mut self, link: &Link, service: &str, operation: Option<&str>) {
        let operation = operation.map(str::to_owned);
        self.add(link, Target::Call { service: service.to_owned(), operation });
    }

    fn function_target(&self, reference: &str, from: &Identity) -> Option<Target> {
        let id = self.context.catalog.function(reference, from)?;
        let qualifier = FunctionName::parse(reference.trim()).qualifier.map(str::to_owned);
        Some(Target::Function { id, qualifier })
    }

    /// Links to the function that a property names, or to each that it may name.
    fn add_function(&mut self, link: &Link, function: &Property<'_>) {
        self.add_qualified_function(link, function, None);
    }

    fn add_qualified_function(
        &mut self,
        link: &Link,
        function: &Property<'_>,
        alias: Option<&str>,
    ) {
        for function in function.alternatives() {
            let text = function.text().unwrap_or_default();
            // API Gateway wraps the function's ARN in one of its own.
            let wrapped =
                text.split_once("/functions/").and_then(|(_, rest)| rest.split('/').next());
            let reference = wrapped.unwrap_or(&text).trim();
            let reference =
                alias.map_or(reference.to_owned(), |alias| format!("{reference}:{alias}"));
            match self.function_target(&reference, &link.identity) {
                Some(target) => self.add(link, target),
                None => {
                    self.forward(link, &reference);
                    remark_outside(self.context.remarks, &link.identity, "function", &function);
                }
            }
        }
    }

    fn add_workflow(&mut self, link: &Link, workflow: &Property<'_>) {
        for workflow in workflow.alternatives() {
            let reference = workflow.text().unwrap_or_default();
            match self.context.catalog.workflow(&reference, &link.identity) {
                Some(id) => self.add(link, Target::Workflow(id)),
                None => {
                    remark_outside(
                        self.context.remarks,
                        &link.identity,
                        "state machine",
                        &workflow,
                    );
                }
            }
        }
    }

    /// Links to a function or workflow by ARN, and leaves any other ARN to `otherwise`.
    fn add_by_arn(
        &mut self,
        link: &Link,
        target: &Property<'_>,
        mut otherwise: impl FnMut(&mut Self, Arn<'_>, &str),
    ) {
        for target in target.alternatives() {
            let text = target.text().unwrap_or_default();
            match Arn::parse(&text) {
                Some(Arn { service: "lambda", .. }) => self.add_function(link, &target),
                Some(Arn { service: "states", .. }) => self.add_workflow(link, &target),
                Some(arn) => {
                    self.forward(link, &text);
                    otherwise(self, arn, &text);
                }
                None => {
                    self.forward(link, &text);
                    remark_outside(self.context.remarks, &link.identity, "target", &target);
                }
            }
        }
    }
}
