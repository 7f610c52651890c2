//! Queues and topics.

use std::time::Duration;

use ninefold_syntax::Span;

use crate::{App, Destination, Directory, Given, Identity, Valued, name_in_arn};

/// What queues and topics have in common.
#[derive(Clone, Debug, Default)]
pub struct Inbox {
    /// The name once deployed, with markers as in [`Text`](crate::Text).
    pub deployed_name: String,
    pub is_fifo: Given<bool>,
    pub content_based_deduplication: Given<bool>,
}

impl Inbox {
    /// Whether it is FIFO, if that can be told.
    pub fn fifo_if_known(&self) -> Option<bool> {
        match self.is_fifo {
            Given::Unset => Some(false),
            Given::Set(is_fifo, _) => Some(is_fifo),
            Given::Unknown(..) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Queue {
    pub identity: Identity,
    pub inbox: Inbox,
    pub visibility_timeout: Given<Duration>,
    pub retention: Given<Duration>,
    /// `None` if it has no redrive policy. A policy that can't be evaluated has an unknown count.
    pub redrive: Option<Redrive>,
    /// It is something's dead-letter queue or failure destination.
    pub holds_failures: bool,
}

impl Queue {
    pub const DEFAULT_VISIBILITY: Duration = Duration::from_secs(30);
    pub const DEFAULT_RETENTION: Duration = Duration::from_hours(4 * 24);

    pub fn visibility_or_default(&self) -> Valued<Duration> {
        self.visibility_timeout.clone().or_default(Self::DEFAULT_VISIBILITY)
    }

    pub fn retention_or_default(&self) -> Valued<Duration> {
        self.retention.clone().or_default(Self::DEFAULT_RETENTION)
    }

    /// A queue that sets nothing.
    pub fn plain(identity: Identity, deployed_name: String) -> Self {
        Self {
            identity,
            inbox: Inbox { deployed_name, ..Inbox::default() },
            visibility_timeout: Given::Unset,
            retention: Given::Unset,
            redrive: None,
            holds_failures: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Redrive {
    pub max_receive_count: Given<u64>,
    pub destination: Option<Destination>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Topic {
    pub identity: Identity,
    pub inbox: Inbox,
}

/// An application's queues and topics, by the names that calls give them.
pub struct Inboxes<'a> {
    queues: Directory<&'a Inbox>,
    topics: Directory<&'a Inbox>,
}

impl<'a> Inboxes<'a> {
    pub fn of(app: &'a App) -> Self {
        let (mut queues, mut topics) = (Directory::default(), Directory::default());
        for Queue { inbox, identity, .. } in &app.queues {
            queues.insert(&inbox.deployed_name, inbox, identity);
        }
        for Topic { inbox, identity } in &app.topics {
            topics.insert(&inbox.deployed_name, inbox, identity);
        }
        Self { queues, topics }
    }

    /// `service` is `sqs` or `sns`, and `resource` is a name, an ARN or a queue's URL.
    pub fn find(&self, service: &str, resource: &str, from: &Identity) -> Option<&'a Inbox> {
        match service {
            "sqs" => self.queues.find(name_in_arn(resource), from),
            "sns" => self.topics.find(name_in_arn(resource), from),
            _ => None,
        }
    }
}
