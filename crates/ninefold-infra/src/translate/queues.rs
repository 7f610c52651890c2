//! SQS queues and SNS topics.

use ninefold_model::{Given, Inbox, Queue, Redrive, Topic};

use crate::context::destination;
use crate::evaluate::{Property, Resource};

pub(super) fn queue(resource: Resource<'_>) -> Queue {
    Queue {
        identity: resource.identity(),
        inbox: inbox(resource, "FifoQueue"),
        visibility_timeout: resource.get("VisibilityTimeout").seconds(),
        retention: resource.get("MessageRetentionPeriod").seconds(),
        redrive: redrive(&resource.get("RedrivePolicy").json()),
        holds_failures: false,
    }
}

pub(super) fn topic(resource: Resource<'_>) -> Topic {
    Topic { identity: resource.identity(), inbox: inbox(resource, "FifoTopic") }
}

fn inbox(resource: Resource<'_>, fifo_key: &str) -> Inbox {
    Inbox {
        deployed_name: resource.deployed_name().to_string(),
        is_fifo: resource.get(fifo_key).flag(),
        content_based_deduplication: resource.get("ContentBasedDeduplication").flag(),
    }
}

fn redrive(policy: &Property<'_>) -> Option<Redrive> {
    let count = policy.get("maxReceiveCount");
    let destination = destination(&policy.get("deadLetterTargetArn"));
    if !count.may_be_set() && destination.is_none() {
        return None;
    }
    let span = policy.span().clone();
    let max_receive_count = match (count.count(), policy.doubt()) {
        (Given::Unset, Some(reason)) => Given::Unknown(reason.to_string(), span.clone()),
        (count, _) => count,
    };
    Some(Redrive { max_receive_count, destination, span })
}
