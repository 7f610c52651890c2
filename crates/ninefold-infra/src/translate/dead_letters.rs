//! Finds the queues that hold what failed elsewhere.

use ninefold_model::{App, Destination};

use super::Catalog;
use crate::evaluate::{Property, Resource};

const ON_FAILURE: &str = "DestinationConfig.OnFailure.Destination";

/// Where each kind of resource names a queue for its failures.
fn settings(kind: &str) -> &'static [&'static str] {
    match kind.strip_prefix("AWS::").unwrap_or_default() {
        "Events::Rule" => &["Targets.*.DeadLetterConfig.Arn"],
        "EventsV2::Subscriber" => &["OnFailureConfiguration.Arn"],
        "Lambda::EventInvokeConfig" | "Lambda::EventSourceMapping" => &[ON_FAILURE],
        "Lambda::Function" => &["DeadLetterConfig.TargetArn"],
        "Pipes::Pipe" => &["SourceParameters.*.DeadLetterConfig.Arn"],
        "Scheduler::Schedule" => &["Target.DeadLetterConfig.Arn"],
        "Serverless::Function" | "Serverless::StateMachine" => &[
            "DeadLetterQueue.TargetArn",
            "EventInvokeConfig.DestinationConfig.OnFailure.Destination",
            "Events.*.Properties.DeadLetterConfig.Arn",
            "Events.*.Properties.DestinationConfig.OnFailure.Destination",
            "Events.*.Properties.RedrivePolicy.deadLetterTargetArn",
        ],
        _ => &[],
    }
}

/// The destination whose ARN a setting holds, if it is set.
pub(crate) fn destination(arn: &Property<'_>) -> Option<Destination> {
    Some(Destination { arn: arn.string().filter(|arn| !arn.is_empty())?, span: arn.span().clone() })
}

pub(super) fn mark<'a>(catalog: &Catalog<'a>, resource: Resource<'a>, app: &mut App) {
    let mut targets: Vec<Property<'a>> =
        settings(resource.kind).iter().flat_map(|path| resource.select(path)).collect();
    if matches!(resource.kind, "AWS::SQS::Queue" | "AWS::SNS::Subscription") {
        targets.extend(resource.get("RedrivePolicy").json().select("deadLetterTargetArn"));
    }
    for target in targets.iter().filter_map(Property::text) {
        if let Some(queue) = catalog.queue(&target, &resource.identity()) {
            app.queues[queue.0].holds_failures = true;
        }
    }
}
