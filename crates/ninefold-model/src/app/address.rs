//! What events are sent to and read from, by kind and deployed name.

use crate::{Arn, FunctionName, name_in_arn};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AddressKind {
    Bucket,
    Bus,
    Function,
    Queue,
    Stream,
    Table,
    Topic,
    Workflow,
}

impl AddressKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Bucket => "bucket",
            Self::Bus => "bus",
            Self::Function => "function",
            Self::Queue => "queue",
            Self::Stream => "stream",
            Self::Table => "table",
            Self::Topic => "topic",
            Self::Workflow => "state machine",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub kind: AddressKind,
    /// With markers as in [`Text`](crate::Text).
    pub name: String,
}

impl Address {
    /// `reference` is a name, an ARN or a queue's URL.
    pub fn new(kind: AddressKind, reference: &str) -> Self {
        let name = match kind {
            AddressKind::Function => FunctionName::parse(reference.trim()).name,
            _ => name_in_arn(reference.trim()),
        };
        Self { kind, name: name.to_owned() }
    }

    pub fn default_bus() -> Self {
        Self::new(AddressKind::Bus, "default")
    }

    pub fn of_arn(text: &str) -> Option<Self> {
        let arn = Arn::parse(text)?;
        let kind = match arn.service {
            "dynamodb" => AddressKind::Table,
            "events" if arn.resource.starts_with("event-bus") => AddressKind::Bus,
            "kinesis" => AddressKind::Stream,
            "lambda" => AddressKind::Function,
            "s3" => AddressKind::Bucket,
            "sns" => AddressKind::Topic,
            "sqs" => AddressKind::Queue,
            "states" => AddressKind::Workflow,
            _ => return None,
        };
        Some(Self::new(kind, text))
    }
}
