//! Where events go once their retries have run out.

use std::sync::Arc;

use ninefold_syntax::Span;

use crate::{Address, AddressKind, FunctionId, IamPolicy, IamRole, Identity, QueueId};

/// A dead-letter queue or failure destination, as the setting that names it.
#[derive(Clone, Debug)]
pub struct Destination {
    /// With markers as in [`Text`](crate::Text). Empty if the deployment tool makes it unasked.
    pub arn: String,
    pub span: Span,
}

impl Destination {
    pub fn address(&self) -> Option<Address> {
        Address::of_arn(&self.arn)
    }
}

/// One use of a destination, with all that decides whether an event can get there.
#[derive(Clone, Debug)]
pub struct FailureRoute {
    /// The resource that has the setting.
    pub owner: Identity,
    /// The name of the resource or event that has the setting, as in [`Trigger::identity`](crate::Trigger).
    pub set_on: Span,
    pub depositor: Depositor,
    pub destination: Destination,
    /// `None` if the depositor has no role.
    pub role: Option<IamRole>,
    /// `None` if it is not in the audited files.
    pub declared: Option<DeclaredDestination>,
}

/// What hands a failed event over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Depositor {
    /// Lambda, for a function's asynchronous invocations.
    AsyncDestination(FunctionId),
    /// Lambda, for a function's own dead-letter queue or topic.
    DeadLetter(FunctionId),
    /// Lambda, for a stream.
    Mapping,
    Pipe,
    Rule,
    Scheduler,
    Subscriber,
    Topic,
    Redrive(QueueId),
}

impl Depositor {
    /// The kinds of destination that it can write to.
    pub fn accepts(self) -> &'static [AddressKind] {
        use AddressKind::{Bucket, Bus, Function, Queue, Topic};
        match self {
            Self::AsyncDestination(_) => &[Queue, Topic, Bucket, Function, Bus],
            Self::Mapping => &[Queue, Topic, Bucket],
            Self::DeadLetter(_) | Self::Pipe => &[Queue, Topic],
            Self::Rule | Self::Scheduler | Self::Subscriber | Self::Topic | Self::Redrive(_) => {
                &[Queue]
            }
        }
    }

    /// A queue's or a FIFO topic's dead letters may be FIFO, and a subscriber's are not documented.
    pub fn refuses_fifo(self) -> bool {
        !matches!(self, Self::Redrive(_) | Self::Topic | Self::Subscriber)
    }

    /// The service that it writes as, if it does not use a role.
    pub fn service_principal(self) -> Option<&'static str> {
        match self {
            Self::Rule => Some("events.amazonaws.com"),
            Self::Topic => Some("sns.amazonaws.com"),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct DeclaredDestination {
    pub identity: Identity,
    /// Set if it is a queue.
    pub queue: Option<QueueId>,
    /// Where it is made FIFO, if it is.
    pub fifo: Option<Span>,
    pub policy: Arc<IamPolicy>,
    /// The KMS key that encrypts a queue or topic, if it is one that can be told.
    pub key: Option<(Key, Span)>,
    /// The names or ARNs of the only queues that may redrive to it, if it restricts them.
    pub redrive_sources: Option<(Vec<String>, Span)>,
}

#[derive(Clone, Debug)]
pub enum Key {
    /// Such as `alias/aws/sqs`, whose policy admits the account's roles and no service.
    AwsManaged,
    Customer {
        identity: Identity,
        arn: String,
        policy: Arc<IamPolicy>,
    },
}
