//! The events that a call gives rise to, and where.

use ninefold_model::{Address, AddressKind, EventFields, Parameter, Provenance, RUN_TIME_MARKER};

use super::runners::Step;

pub(super) struct Send {
    pub(super) to: Address,
    /// It is one of these, so a filter must pass them all.
    pub(super) events: Vec<EventFields>,
    pub(super) assumption: Option<&'static str>,
}

/// The operations that write an object, and the name of their event after `s3:ObjectCreated:`.
const OBJECT_WRITES: [(&str, &str); 3] = [
    ("PutObject", "Put"),
    ("CopyObject", "Copy"),
    ("CompleteMultipartUpload", "CompleteMultipartUpload"),
];

fn fields<const N: usize>(known: [(&str, &str); N]) -> EventFields {
    EventFields(known.map(|(path, value)| (path.to_owned(), value.to_owned())).into())
}

impl Step<'_> {
    /// `trigger` is the bucket whose events are all that the caller is started by, if there is one.
    pub(super) fn send(&self, trigger: Option<&Address>) -> Option<Send> {
        let plain = |kind, keys: &[&str], event| {
            Some(Send { to: self.address(kind, keys)?, events: vec![event], assumption: None })
        };
        match (self.service, self.operation) {
            ("sqs", "SendMessage" | "SendMessageBatch") => {
                plain(AddressKind::Queue, &["QueueUrl"], fields([]))
            }
            ("sns", "Publish" | "PublishBatch") => {
                plain(AddressKind::Topic, &["TopicArn"], self.message_attributes())
            }
            ("kinesis", "PutRecord" | "PutRecords") => {
                plain(AddressKind::Stream, &["StreamName", "StreamARN"], fields([]))
            }
            ("events", "PutEvents") => self.bus_event(),
            ("dynamodb", "PutItem" | "UpdateItem") => self.item_change(),
            ("s3", _) => self.new_object(trigger),
            _ => None,
        }
    }

    /// Its message may be an item of a listing, and a loop over those stops once one is empty.
    pub(super) fn may_fan_out(&self) -> bool {
        let bodies = ["MessageBody", "Message", "Payload", "Data", "Entries", "Records", "input"];
        let mut given = bodies.into_iter().filter_map(|name| self.parameter(name));
        given.any(|body| body.provenance == Provenance::Unknown)
    }

    fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.given.get(name)
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.parameter(name)?.text.as_deref()
    }

    fn address(&self, kind: AddressKind, keys: &[&str]) -> Option<Address> {
        let named = self.resource.or_else(|| keys.iter().find_map(|key| self.text(key)))?;
        Some(Address::new(kind, named)).filter(|address| !address.name.contains(RUN_TIME_MARKER))
    }

    fn message_attributes(&self) -> EventFields {
        let attributes = self.parameters.given.iter().filter_map(|(name, value)| {
            let name = name.strip_prefix("MessageAttributes.")?.strip_suffix(".StringValue")?;
            Some((name.to_owned(), value.text.clone()?))
        });
        EventFields(attributes.collect())
    }

    fn bus_event(&self) -> Option<Send> {
        let source = self.text("Entries.*.Source")?;
        let detail_type = self.text("Entries.*.DetailType").unwrap_or(RUN_TIME_MARKER);
        let to = match self.parameter("Entries.*.EventBusName") {
            Some(_) => self.address(AddressKind::Bus, &["Entries.*.EventBusName"])?,
            None => self.parameters.complete.then(Address::default_bus)?,
        };
        let events = vec![fields([("source", source), ("detail-type", detail_type)])];
        Some(Send { to, events, assumption: None })
    }

    /// A write that leaves an item as it was makes no record, and a condition is a guard.
    fn item_change(&self) -> Option<Send> {
        if !self.parameters.complete || self.parameter("ConditionExpression").is_some() {
            return None;
        }
        let written = ["Item", "Key", "ExpressionAttributeValues"].map(|name| self.parameter(name));
        let least_stable = written.into_iter().flatten().map(|it| &it.provenance).max()?;
        let update = self.text("UpdateExpression").unwrap_or_default().to_ascii_lowercase();
        let accumulates = update.contains('+')
            || update.contains("list_append")
            || update.split_whitespace().any(|word| word == "add");
        let amount = self.parameter("ExpressionAttributeValues").map(|it| &it.provenance);
        let changes = match (least_stable, accumulates) {
            (Provenance::Fresh { .. }, _) => true,
            (_, true) if amount == Some(&Provenance::Constant) => true,
            // An amount that is worked out from the records is how a stream keeps totals, and it comes to nothing.
            (_, true) | (Provenance::Unknown, _) => return None,
            _ => false,
        };
        Some(Send {
            to: self.address(AddressKind::Table, &["TableName"])?,
            events: ["INSERT", "MODIFY"].map(|name| fields([(EventFields::NAME, name)])).into(),
            assumption: (!changes).then_some("each write changes the item"),
        })
    }

    fn new_object(&self, trigger: Option<&Address>) -> Option<Send> {
        let (_, name) = OBJECT_WRITES.iter().find(|(operation, _)| *operation == self.operation)?;
        if self.parameter("IfNoneMatch").is_some() {
            return None;
        }
        let is_from_event = self.parameter("Bucket").is_some_and(|bucket| {
            bucket.provenance == Provenance::Event
                && bucket.text.as_deref() == Some(RUN_TIME_MARKER)
        });
        let (to, assumption) = match self.address(AddressKind::Bucket, &["Bucket"]) {
            Some(bucket) => (bucket, None),
            None if self.uses_event_bucket => (trigger?.clone(), None),
            // The code may have derived another name from the event's.
            None => (
                trigger.filter(|_| is_from_event)?.clone(),
                Some("the bucket that it takes from its event is the one that sent the event"),
            ),
        };
        let event = fields([
            (EventFields::NAME, &format!("s3:ObjectCreated:{name}")),
            (EventFields::OBJECT_KEY, self.text("Key").unwrap_or(RUN_TIME_MARKER)),
            ("source", "aws.s3"),
            ("detail-type", "Object Created"),
            ("detail.bucket.name", &to.name),
        ]);
        Some(Send { to, events: vec![event], assumption })
    }
}
