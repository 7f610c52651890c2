//! Finds every dead-letter queue and failure destination, and what writes to it.

use std::cell::LazyCell;

use ninefold_model::{App, Depositor, FailureRoute, FunctionId, QueueId};
use ninefold_syntax::Span;

use super::access::{Access, Writer};
use crate::arn::Arn;
use crate::context::{Catalog, Named, destination};
use crate::evaluate::{Property, Resource};

const ON_FAILURE: &str = "DestinationConfig.OnFailure.Destination";

/// A setting that names a destination.
struct Setting<'a> {
    depositor: Depositor,
    arn: Property<'a>,
    writer: Writer<'a>,
    /// The SAM event that it is in.
    event: Option<Span>,
}

pub(super) fn add_routes<'a>(catalog: &Catalog<'a>, resources: &[Resource<'a>], app: &mut App) {
    let mut access = LazyCell::new(|| Access::new(catalog, resources));
    for &resource in resources {
        for Setting { depositor, arn, writer, event } in settings(catalog, resource) {
            let Some(destination) = destination(&arn) else { continue };
            let owner = resource.identity();
            if let Some(queue) = catalog.queue(&destination.arn, &owner) {
                app.queues[queue.0].holds_failures = true;
            }
            app.failure_routes.push(FailureRoute {
                set_on: event.unwrap_or_else(|| owner.span.clone()),
                role: access.role(&writer, &owner, &destination),
                declared: access.destination(&destination, &owner),
                owner,
                depositor,
                destination,
            });
        }
    }
}

fn settings<'a>(catalog: &Catalog<'a>, resource: Resource<'a>) -> Vec<Setting<'a>> {
    let mut found = Vec::new();
    let mut add = |arns: Vec<Property<'a>>, by: &dyn Fn() -> Option<(Depositor, Writer<'a>)>| {
        for arn in arns {
            found.extend(by().map(|(depositor, writer)| Setting {
                depositor,
                arn,
                writer,
                event: None,
            }));
        }
    };
    let function = |name: &str| {
        let id = catalog.function(name, &resource.identity())?;
        Some((id, Writer::Function(catalog.all(Named::Function)[id.0])))
    };
    let as_function = |name: &str, depositor: fn(FunctionId) -> Depositor| {
        function(name).map(|(id, writer)| (depositor(id), writer))
    };
    let named_function = || resource.get("FunctionName").text().unwrap_or_default();
    let redrive = || resource.get("RedrivePolicy").json().select("deadLetterTargetArn");
    match resource.kind.strip_prefix("AWS::").unwrap_or_default() {
        "Events::Rule" => {
            for target in resource.get("Targets").items() {
                let writer = || Some((Depositor::Rule, Writer::Role(target.get("RoleArn"))));
                add(target.select("DeadLetterConfig.Arn"), &writer);
            }
        }
        "EventsV2::Subscriber" => add(resource.select("OnFailureConfiguration.Arn"), &|| {
            let role = resource.get("InvokeConfiguration").get("RoleArn");
            Some((Depositor::Subscriber, Writer::Role(role)))
        }),
        "Lambda::EventInvokeConfig" => add(resource.select(ON_FAILURE), &|| {
            as_function(&named_function(), Depositor::AsyncDestination)
        }),
        // A mapping that reads a queue has no starting position, and no use for a destination.
        "Lambda::EventSourceMapping" => add(resource.select(ON_FAILURE), &|| {
            let writer = function(&named_function()).map_or(Writer::Service, |(_, it)| it);
            let source = resource.get("EventSourceArn").text().unwrap_or_default();
            let is_stream = resource.get("StartingPosition").may_be_set()
                || Arn::parse(&source)
                    .is_some_and(|arn| matches!(arn.service, "dynamodb" | "kinesis"));
            is_stream.then_some((Depositor::Mapping, writer))
        }),
        "Lambda::Function" => add(resource.select("DeadLetterConfig.TargetArn"), &|| {
            as_function(&resource.deployed_name(), Depositor::DeadLetter)
        }),
        "Pipes::Pipe" => add(resource.select("SourceParameters.*.DeadLetterConfig.Arn"), &|| {
            Some((Depositor::Pipe, Writer::Role(resource.get("RoleArn"))))
        }),
        "SNS::Subscription" => add(redrive(), &|| Some((Depositor::Topic, Writer::Service))),
        "SQS::Queue" => add(redrive(), &|| {
            let at = catalog.position_of(Named::Queue, resource)?;
            Some((Depositor::Redrive(QueueId(at)), Writer::Service))
        }),
        "Scheduler::Schedule" => add(resource.select("Target.DeadLetterConfig.Arn"), &|| {
            Some((Depositor::Scheduler, Writer::Role(resource.get("Target").get("RoleArn"))))
        }),
        "Serverless::Function" => {
            add(resource.select("DeadLetterQueue.TargetArn"), &|| {
                as_function(&resource.deployed_name(), Depositor::DeadLetter)
            });
            add(resource.get("EventInvokeConfig").select(ON_FAILURE), &|| {
                as_function(&resource.deployed_name(), Depositor::AsyncDestination)
            });
            found.extend(event_settings(resource));
        }
        "Serverless::StateMachine" => found.extend(event_settings(resource)),
        _ => {}
    }
    found
}

fn event_settings(owner: Resource<'_>) -> Vec<Setting<'_>> {
    let mut found = Vec::new();
    for event in owner.get("Events").members() {
        let settings = || event.value.get("Properties");
        let dead_letters = || settings().select("DeadLetterConfig.Arn");
        let (depositor, arns, writer) = match event.value.get("Type").text().as_deref() {
            Some("Schedule" | "CloudWatchEvent" | "EventBridgeRule") => {
                (Depositor::Rule, dead_letters(), Writer::Service)
            }
            Some("ScheduleV2") => {
                let role = settings().get("RoleArn");
                let writer =
                    if role.may_be_set() { Writer::Role(role) } else { Writer::SamSchedule };
                (Depositor::Scheduler, dead_letters(), writer)
            }
            Some("SNS") => {
                let arns = settings().get("RedrivePolicy").json().select("deadLetterTargetArn");
                (Depositor::Topic, arns, Writer::Service)
            }
            Some("Kinesis" | "DynamoDB" | "MSK" | "SelfManagedKafka") => {
                (Depositor::Mapping, settings().select(ON_FAILURE), Writer::Function(owner))
            }
            _ => continue,
        };
        let event = Some(event.key_span);
        let setting =
            |arn| Setting { depositor, arn, writer: writer.clone(), event: event.clone() };
        found.extend(arns.into_iter().map(setting));
    }
    found
}
