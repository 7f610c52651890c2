//! API Gateway's integrations and authorizers.

use std::sync::Arc;

use foldhash::HashSet;
use ninefold_model::{GatewayKind, Given, Identity, Invocation, Sender, Target};

use super::{Link, Linker};
use crate::arn::{Arn, embedded_names};
use crate::context::{Named, invocation_type};
use crate::evaluate::{Property, Resource};
use crate::services::{botocore_name, upper_first};

/// The settings of an integration, which OpenAPI and each type of resource name differently.
pub(super) struct Integration<'p> {
    pub(super) kind: Property<'p>,
    pub(super) subtype: Property<'p>,
    pub(super) uri: Property<'p>,
    pub(super) method: Property<'p>,
    pub(super) parameters: Property<'p>,
    pub(super) templates: Property<'p>,
}

pub(super) fn gateway_link(identity: &Identity, kind: GatewayKind, timeout: &Property<'_>) -> Link {
    Link::new(identity, Sender::Gateway { kind, timeout: timeout.milliseconds() })
}

fn untimed_link(identity: &Identity, kind: GatewayKind) -> Link {
    Link::new(identity, Sender::Gateway { kind, timeout: Given::Unset })
}

/// Whether a route's method takes the requests that CloudFront repeats.
pub(super) fn answers_get(method: &str) -> bool {
    ["GET", "HEAD", "ANY", "$default"].iter().any(|known| method.eq_ignore_ascii_case(known))
}

/// The ids of the HTTP API integrations that a GET route leads to.
pub(super) fn readable_integrations(resources: &[Resource<'_>]) -> HashSet<Arc<str>> {
    let routes = resources.iter().filter(|resource| resource.kind == "AWS::ApiGatewayV2::Route");
    let readable = routes.filter_map(|route| {
        let (key, target) = (route.get("RouteKey").text()?, route.get("Target").text()?);
        answers_get(key.split(' ').next()?).then_some(target.rsplit('/').next()?.into())
    });
    readable.collect()
}

fn kind_of_api(api: Resource<'_>) -> GatewayKind {
    match api.kind {
        "AWS::ApiGateway::RestApi" | "AWS::Serverless::Api" => GatewayKind::Rest,
        "AWS::Serverless::WebSocketApi" => GatewayKind::WebSocket,
        _ if api.get("ProtocolType").is("WEBSOCKET") => GatewayKind::WebSocket,
        _ => GatewayKind::Http,
    }
}

impl<'a> Linker<'a> {
    fn kind_of_v2_api(&self, part: Resource<'a>) -> GatewayKind {
        let id = part.get("ApiId").text().unwrap_or_default();
        let api = self.context.catalog.find(Named::Api, &id, &part.identity());
        api.map_or(GatewayKind::Http, kind_of_api)
    }

    pub(super) fn rest_method(&mut self, method: Resource<'a>) {
        let settings = method.get("Integration");
        let timeout = settings.get("TimeoutInMillis");
        let mut link = gateway_link(&method.identity(), GatewayKind::Rest, &timeout);
        let is_get = method.get("HttpMethod").text().is_some_and(|verb| answers_get(&verb));
        link.served_by = method.get("RestApiId").text().filter(|_| is_get);
        let integration = Integration {
            kind: settings.get("Type"),
            subtype: settings.get("IntegrationSubtype"),
            uri: settings.get("Uri"),
            method: settings.get("IntegrationHttpMethod"),
            parameters: settings.get("RequestParameters"),
            templates: settings.get("RequestTemplates"),
        };
        self.integrate(link, &integration);
    }

    pub(super) fn v2_integration(&mut self, resource: Resource<'a>) {
        let timeout = resource.get("TimeoutInMillis");
        let mut link = gateway_link(&resource.identity(), self.kind_of_v2_api(resource), &timeout);
        let is_get = self.readable_integrations.contains(&resource.deployed_name());
        link.served_by = resource.get("ApiId").text().filter(|_| is_get);
        let integration = Integration {
            kind: resource.get("IntegrationType"),
            subtype: resource.get("IntegrationSubtype"),
            uri: resource.get("IntegrationUri"),
            method: resource.get("IntegrationMethod"),
            parameters: resource.get("RequestParameters"),
            templates: resource.get("RequestTemplates"),
        };
        self.integrate(link, &integration);
    }

    pub(super) fn authorizer(&mut self, authorizer: Resource<'a>) {
        let kind = match authorizer.kind {
            "AWS::ApiGateway::Authorizer" => GatewayKind::Rest,
            _ => self.kind_of_v2_api(authorizer),
        };
        self.add_authorizer(&authorizer.identity(), kind, &authorizer.get("AuthorizerUri"));
    }

    pub(super) fn add_authorizer(
        &mut self,
        name: &Identity,
        kind: GatewayKind,
        uri: &Property<'_>,
    ) {
        self.add_function(&untimed_link(name, kind), uri);
    }

    /// The authorizers under a SAM API's `Auth`.
    pub(super) fn sam_authorizers(&mut self, auth: &Property<'_>, kind: GatewayKind) {
        for member in auth.get("Authorizers").members() {
            let identity = auth.scope.identity(&member.key, &member.key_span);
            self.add_authorizer(&identity, kind, &member.value.get("FunctionArn"));
        }
    }

    pub(super) fn api(&mut self, api: Resource<'a>) {
        let kind = kind_of_api(api);
        self.open_api(api, kind);
        self.sam_authorizers(&api.get("Auth"), kind);
        // An HTTP API made by "quick create" sends every request to one target.
        for target in api.select("Target") {
            let link = untimed_link(&api.identity(), kind);
            let link = Link { served_by: Some(api.deployed_name()), ..link };
            match target.text().is_some_and(|text| text.starts_with("http")) {
                true => self.add_call(&link, "http", None),
                false => self.add_function(&link, &target),
            }
        }
    }

    pub(super) fn web_socket_api(&mut self, api: Resource<'a>) {
        let kind = kind_of_api(api);
        for route in api.get("Routes").members() {
            let identity = api.scope.identity(&route.key, &route.key_span);
            let link = gateway_link(&identity, kind, &route.value.get("IntegrationTimeout"));
            self.add_function(&link, &route.value.get("FunctionArn"));
        }
        self.add_authorizer(&api.identity(), kind, &api.get("Auth").get("AuthArn"));
    }

    pub(super) fn integrate(&mut self, link: Link, integration: &Integration<'_>) {
        let Integration { kind, subtype, uri, method, parameters, .. } = integration;
        if kind.is("HTTP") || kind.is("HTTP_PROXY") {
            let method = method.settled().map(|method| method.to_ascii_uppercase());
            return self.add_call(&link, "http", method.as_deref().filter(|&it| it != "ANY"));
        }
        if let Some((service, operation)) =
            subtype.settled().as_deref().and_then(|it| it.split_once('-'))
        {
            return self.add_service_integration(link, service, Some(operation), integration);
        }
        for uri in uri.alternatives().iter().filter(|_| !kind.is("MOCK")) {
            let text = uri.text().unwrap_or_default();
            match Arn::parse(&text) {
                Some(Arn { service: "apigateway", account, resource }) if account != "lambda" => {
                    // A subdomain, such as a bucket's name, may come before the service.
                    let service = account.rsplit('.').next().unwrap_or(account);
                    let action =
                        resource.strip_prefix("action/").and_then(|it| it.split('&').next());
                    self.add_service_integration(link.clone(), service, action, integration);
                }
                _ => {
                    // A proxy integration always waits, whatever the header says.
                    let header = parameters.get("integration.request.header.X-Amz-Invocation-Type");
                    let chosen = kind.is("AWS").then(|| invocation_type(&header));
                    self.add_function(&link.clone().invoking(chosen.unwrap_or_default()), uri);
                }
            }
        }
    }

    fn add_service_integration(
        &mut self,
        link: Link,
        service: &str,
        action: Option<&str>,
        integration: &Integration<'_>,
    ) {
        let (service, operation) = (botocore_name(service), action.map(upper_first));
        let invocation = match (service.as_str(), operation.as_deref()) {
            ("stepfunctions", Some("StartExecution")) => Invocation::Asynchronous,
            ("stepfunctions", Some("StartSyncExecution")) => Invocation::Synchronous,
            _ => return self.add_call(&link, &service, operation.as_deref()),
        };
        let mut workflows = Vec::new();
        for request in [&integration.parameters, &integration.templates] {
            request.visit_texts("", &mut |_, text| {
                let names = embedded_names(text, ":stateMachine:");
                workflows.extend(
                    names.filter_map(|it| self.context.catalog.workflow(it, &link.identity)),
                );
            });
        }
        workflows.sort();
        workflows.dedup();
        if workflows.is_empty() {
            return self.add_call(&link, &service, operation.as_deref());
        }
        let chosen_at = integration.subtype.clone().or(|| integration.uri.clone());
        let link = link.invoking(Given::Set(invocation, chosen_at.span().clone()));
        workflows.into_iter().for_each(|id| self.add(&link, Target::Workflow(id)));
    }
}
