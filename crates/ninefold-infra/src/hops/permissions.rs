//! Permissions, which show that a service invokes a function when the link is declared elsewhere.

use ninefold_model::{
    DeliveryPolicy, GatewayKind, Given, HttpDeliveryPolicy, Poller, Sender, Service, Stream, Target,
};

use super::{Link, Linker};
use crate::context::connectors;
use crate::evaluate::Resource;

/// A service as a permission names it, less `.amazonaws.com`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Principal {
    Named(&'static str),
    /// Any service that is not modelled.
    Other,
}

/// The first row for a principal is what its permission is taken to mean.
const SERVICES: &[(&str, Service)] = &[
    ("alexa-appkit", Service::Alexa),
    ("alexa-connectedhome", Service::Alexa),
    ("appsync", Service::AppSync),
    ("bedrock", Service::Bedrock),
    ("bedrock-agentcore", Service::Bedrock),
    ("cloudformation", Service::CustomResource),
    ("codecommit", Service::CodeCommit),
    ("cognito-idp", Service::Cognito),
    ("cognito-idp", Service::CognitoSender),
    ("config", Service::Config),
    ("connect", Service::Connect),
    ("edgelambda", Service::Edge),
    ("elasticloadbalancing", Service::LoadBalancer),
    ("iot", Service::Iot),
    ("iotevents", Service::IotEvents),
    ("lambda.alarms", Service::Alarm),
    ("lex", Service::Lex),
    ("lexv2", Service::Lex),
    ("logs", Service::Logs),
    ("replicator", Service::Edge),
    ("s3", Service::Bucket),
    ("secretsmanager", Service::SecretsManager),
    ("ses", Service::Ses),
];

/// Principals whose links need no permission, or are followed from their other end.
const IGNORED: &[&str] =
    &["cloudfront", "dynamodb", "kinesis", "lambda", "pipes", "sqs", "states", "stepfunctions"];

impl Principal {
    pub(super) fn named(service: &str) -> Self {
        sender_for(service).as_ref().and_then(Self::of).unwrap_or(Self::Other)
    }

    /// `None` for a sender that invokes through a role.
    pub(super) fn of(sender: &Sender) -> Option<Self> {
        Some(Self::Named(match sender {
            Sender::Topic(_) => "sns",
            // Templates often grant `events` to a schedule or a pipe, which does not use the grant.
            Sender::Rule { .. } | Sender::Scheduler(_) | Sender::Subscriber { .. } => "events",
            Sender::Queue { polling, .. } | Sender::Stream(Stream { polling, .. })
                if polling.poller != Poller::Mapping =>
            {
                "events"
            }
            Sender::Gateway { .. } => "apigateway",
            Sender::Firehose { .. } => "firehose",
            Sender::Service(service) => SERVICES.iter().find(|(_, it)| it == service)?.0,
            _ => return None,
        }))
    }
}

fn sender_for(principal: &str) -> Option<Sender> {
    Some(match principal {
        "sns" => Sender::Topic(HttpDeliveryPolicy::default()),
        "events" => Sender::Rule { scheduled: false, delivery: DeliveryPolicy::default() },
        "scheduler" => Sender::Scheduler(DeliveryPolicy::default()),
        "apigateway" => Sender::Gateway { kind: GatewayKind::Rest, timeout: Given::Unset },
        "firehose" => Sender::Firehose { retries: Given::Unset },
        _ => Sender::Service(SERVICES.iter().find(|(name, _)| *name == principal)?.1),
    })
}

/// `logs` for `logs.us-east-1.amazonaws.com`. `None` for an account, a role or anyone.
fn service_in(principal: &str) -> Option<&str> {
    let (service, domain) =
        principal.split_once('.').filter(|_| !principal.starts_with(['$', '*']))?;
    let is_alarm = service == "lambda" && domain.starts_with("alarms.");
    (!service.contains(':')).then_some(if is_alarm { "lambda.alarms" } else { service })
}

impl<'a> Linker<'a> {
    pub(super) fn permission(&mut self, permission: Resource<'a>) {
        let principal = permission.get("Principal").text().unwrap_or_default();
        if let Some(service) = service_in(&principal) {
            self.permit(
                permission,
                service,
                &permission.get("FunctionName").text().unwrap_or_default(),
            );
        }
    }

    /// SAM turns a connector that leads to a function into a permission.
    pub(super) fn connector_permissions(&mut self, resource: Resource<'a>) {
        for connector in connectors(resource) {
            let Some(service) = connector.source.service() else { continue };
            let declared = connector.destinations.iter().filter_map(|end| end.declared);
            for function in declared.filter(|it| it.kind.ends_with("::Function")) {
                self.permit(resource, &service, &function.deployed_name());
            }
        }
    }

    fn permit(&mut self, grant: Resource<'a>, service: &str, function: &str) {
        let identity = grant.identity();
        let target = self.function_target(function, &identity);
        let Some(target @ Target::Function { id, .. }) = target else { return };
        if IGNORED.contains(&service) || !self.reached.insert((id, Principal::named(service))) {
            return;
        }
        match sender_for(service) {
            Some(sender) => {
                self.add(&Link { is_inferred: true, ..Link::new(&identity, sender) }, target)
            }
            None => {
                let function = self.app.functions[id.0].identity.label();
                let reason = format!("it lets {service} invoke {function}, which is not modelled");
                self.context.remarks.hop(&identity, reason, None);
            }
        }
    }
}
