//! SQS queues.

use ninefold_model::{Given, Queue, Redrive};

use crate::evaluate::{Property, Resource};

pub(super) fn queue(resource: Resource<'_>) -> Queue {
    Queue {
        identity: resource.identity(),
        visibility_timeout: resource.get("VisibilityTimeout").seconds(),
        retention: resource.get("MessageRetentionPeriod").seconds(),
        redrive: redrive(&resource.get("RedrivePolicy").json()),
        holds_failures: false,
    }
}

fn redrive(policy: &Property<'_>) -> Option<Redrive> {
    let count = policy.get("maxReceiveCount");
    if !count.may_be_set() && !policy.get("deadLetterTargetArn").may_be_set() {
        return None;
    }
    let span = policy.span().clone();
    let max_receive_count = match (count.count(), policy.doubt()) {
        (Given::Unset, Some(reason)) => Given::Unknown(reason.to_string(), span.clone()),
        (count, _) => count,
    };
    Some(Redrive { max_receive_count, span })
}
