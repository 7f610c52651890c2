//! SAM's connectors, which grant one resource the use of others.

use std::sync::Arc;

use crate::evaluate::{Property, Resource};
use crate::services::botocore_name;

pub(crate) struct Connector<'a> {
    pub(crate) source: End<'a>,
    pub(crate) destinations: Vec<End<'a>>,
}

pub(crate) struct End<'a> {
    /// `None` if it is given by type and ARN.
    pub(crate) declared: Option<Resource<'a>>,
    kind: Arc<str>,
}

/// The resource itself if it is a connector, or else those that it embeds.
pub(crate) fn connectors(resource: Resource<'_>) -> Vec<Connector<'_>> {
    let connector = |source, properties: &_| {
        let destinations = Property::get(properties, "Destination").items();
        Connector { source, destinations: destinations.iter().map(End::described_by).collect() }
    };
    if resource.kind == "AWS::Serverless::Connector" {
        return vec![connector(End::described_by(&resource.get("Source")), &resource.properties())];
    }
    let embedded = resource.section("Connectors").select("*.Properties");
    embedded.iter().map(|properties| connector(End::of(resource), properties)).collect()
}

impl<'a> End<'a> {
    fn of(resource: Resource<'a>) -> Self {
        Self { declared: Some(resource), kind: resource.kind.into() }
    }

    fn described_by(end: &Property<'a>) -> Self {
        let declared = end.get("Id").settled().and_then(|id| end.scope.resource(&id));
        let undeclared =
            || Self { declared: None, kind: end.get("Type").settled().unwrap_or_default() };
        declared.map_or_else(undeclared, Self::of)
    }

    /// botocore's name for its service.
    pub(crate) fn service(&self) -> Option<String> {
        let service = match self.kind.strip_prefix("AWS::")?.split_once("::")? {
            ("Serverless", "Function") => "lambda",
            ("Serverless", "SimpleTable") => "dynamodb",
            ("Serverless", "StateMachine") => "stepfunctions",
            ("Serverless", "Api" | "HttpApi") | ("ApiGatewayV2", _) => "apigateway",
            ("Serverless", "GraphQLApi") => "appsync",
            (service, _) => service,
        };
        Some(botocore_name(service))
    }
}
