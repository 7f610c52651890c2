//! A record as an item, in Powertools' layout.

use std::collections::HashMap;
use std::time::Duration;

use aws_sdk_dynamodb::types::AttributeValue;
use serde_json::Value;

use crate::store::{Dialect, FORMAT, Outcome, Record, Request, StoreError, millis};

pub(super) type Item = HashMap<String, AttributeValue>;

pub(super) const IN_PROGRESS: &str = "INPROGRESS";
pub(super) const COMPLETED: &str = "COMPLETED";
/// Powertools passes over these three, and its takeover erases them.
const OWNER: &str = "ninefold_owner";
const FORMAT_VERSION: &str = "ninefold_format";
pub(super) const NOT_STORED: &str = "ninefold_not_stored";

/// The names of a table's attributes. The defaults are Powertools'.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attributes {
    pub key: String,
    /// The sort key's name, and the fixed value that the partition key then has.
    pub sort_key: Option<(String, String)>,
    pub status: String,
    pub expiration: String,
    pub in_progress_expiration: String,
    pub data: String,
    pub validation: String,
}

impl Default for Attributes {
    fn default() -> Self {
        Self {
            key: "id".into(),
            sort_key: None,
            status: "status".into(),
            expiration: "expiration".into(),
            in_progress_expiration: "in_progress_expiration".into(),
            data: "data".into(),
            validation: "validation".into(),
        }
    }
}

pub(super) fn text(text: &str) -> AttributeValue {
    AttributeValue::S(text.to_owned())
}

pub(super) fn number(number: impl Into<i64>) -> AttributeValue {
    AttributeValue::N(number.into().to_string())
}

fn has(item: &Item, name: &str, value: &str) -> bool {
    matches!(item.get(name), Some(AttributeValue::S(text)) if text == value)
}

pub(super) fn number_in(item: &Item, name: &str) -> Option<i64> {
    item.get(name)?.as_n().ok()?.parse().ok()
}

/// In whole seconds, as the time to live needs, and never early.
pub(super) fn expiry(now: i64, lifetime: Duration) -> i64 {
    (now + millis(lifetime) + 999) / 1_000
}

/// A map that takes a few more attributes without growing, which would hash them all again.
pub(super) fn roomy<const N: usize>(attributes: [(&str, AttributeValue); N]) -> Item {
    let mut item = Item::with_capacity(N + 3);
    item.extend(attributes.map(|(name, value)| (name.to_owned(), value)));
    item
}

impl Attributes {
    /// The item that a claim writes at `now`.
    pub(super) fn claim_of(&self, request: Request<'_>, now: i64) -> Item {
        let mut item = roomy([
            (&self.status, text(IN_PROGRESS)),
            (&self.expiration, number(expiry(now, request.lifetime()))),
            (&self.validation, text(request.fingerprint)),
            (OWNER, text(request.owner)),
            (FORMAT_VERSION, number(FORMAT)),
        ]);
        let lease_end = request.lease.map(|lease| number(now + millis(lease)));
        item.extend(lease_end.map(|end| (self.in_progress_expiration.clone(), end)));
        item.extend(self.key_attributes(request.id));
        item
    }

    pub(super) fn has_lapsed(&self, item: &Item, now: i64) -> bool {
        has(item, &self.status, IN_PROGRESS)
            && number_in(item, &self.in_progress_expiration).is_some_and(|end| end <= now)
    }

    pub(super) fn is_held_by(&self, item: &Item, owner: &str) -> bool {
        has(item, OWNER, owner) && has(item, &self.status, IN_PROGRESS)
    }

    pub(super) fn key_of(&self, id: &str) -> Item {
        self.key_attributes(id).collect()
    }

    fn key_attributes(&self, id: &str) -> impl Iterator<Item = (String, AttributeValue)> {
        let (name, partition) = match &self.sort_key {
            None => (&self.key, None),
            Some((name, partition)) => (name, Some((self.key.clone(), text(partition)))),
        };
        partition.into_iter().chain([(name.clone(), text(id))])
    }

    pub(super) fn record_of(&self, mut item: Item, dialect: Dialect) -> Result<Record, StoreError> {
        let foreign = |name: &str| {
            StoreError::permanent(format!("the attribute {name} is not as {dialect:?} writes it"))
        };
        let format = match item.get(FORMAT_VERSION) {
            None => Some(FORMAT),
            Some(format) => format.as_n().ok().and_then(|digits| digits.parse().ok()),
        };
        let format = format.ok_or_else(|| foreign(FORMAT_VERSION))?;
        if format != FORMAT {
            return Ok(Record { format, fingerprint: None, outcome: None });
        }
        let mut take_text = |name: &str| match item.remove(name) {
            Some(AttributeValue::S(text)) => Some(text),
            _ => None,
        };
        let fingerprint = take_text(&self.validation).filter(|hash| !hash.is_empty());
        let (status, not_stored) = (take_text(&self.status), take_text(NOT_STORED));
        let outcome = match (status.as_deref(), item.remove(&self.data)) {
            (Some(IN_PROGRESS), _) => None,
            // Powertools for TypeScript leaves out a result that is `undefined`.
            (Some(COMPLETED), None) => {
                Some(not_stored.map_or_else(|| Outcome::Result("null".into()), Outcome::NotStored))
            }
            (Some(COMPLETED), Some(data)) => {
                Some(Outcome::Result(json_of(data, dialect).ok_or_else(|| foreign(&self.data))?))
            }
            _ => return Err(foreign(&self.status)),
        };
        Ok(Record { format, fingerprint, outcome })
    }
}

/// Powertools for TypeScript keeps a result as a native value, and the others as JSON text.
pub(super) fn data_of(json: &str, dialect: Dialect) -> Result<AttributeValue, StoreError> {
    if !dialect.is_typescript() {
        return Ok(text(json));
    }
    serde_json::from_str(json).map(attribute_of).map_err(StoreError::permanent)
}

fn json_of(data: AttributeValue, dialect: Dialect) -> Option<String> {
    match data {
        data if dialect.is_typescript() => Some(value_of(data)?.to_string()),
        AttributeValue::S(json) => Some(json),
        _ => None,
    }
}

fn attribute_of(value: Value) -> AttributeValue {
    match value {
        Value::Null => AttributeValue::Null(true),
        Value::Bool(truth) => AttributeValue::Bool(truth),
        Value::Number(number) => AttributeValue::N(number.to_string()),
        Value::String(text) => AttributeValue::S(text),
        Value::Array(items) => AttributeValue::L(items.into_iter().map(attribute_of).collect()),
        Value::Object(members) => AttributeValue::M(
            members.into_iter().map(|(name, value)| (name, attribute_of(value))).collect(),
        ),
    }
}

/// `None` for binary data, which JSON lacks.
fn value_of(attribute: AttributeValue) -> Option<Value> {
    let number = |digits: String| digits.parse().ok().map(Value::Number);
    Some(match attribute {
        AttributeValue::Null(_) => Value::Null,
        AttributeValue::Bool(truth) => truth.into(),
        AttributeValue::N(digits) => number(digits)?,
        AttributeValue::S(text) => text.into(),
        AttributeValue::Ss(texts) => texts.into(),
        AttributeValue::Ns(numbers) => numbers.into_iter().map(number).collect::<Option<_>>()?,
        AttributeValue::L(items) => items.into_iter().map(value_of).collect::<Option<_>>()?,
        AttributeValue::M(members) => members
            .into_iter()
            .map(|(name, value)| Some((name, value_of(value)?)))
            .collect::<Option<_>>()?,
        _ => return None,
    })
}
