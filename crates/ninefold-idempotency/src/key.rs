//! What names a piece of work, and the tokens that follow from that name.

use std::sync::Arc;

use serde_json::Value;

use crate::canonical::{Canonical, short_hash};
use crate::store::Dialect;

/// What tells a repeat from new work. Only its hash is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key(Parts);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Parts {
    Scoped { caller: String, id: String },
    Unscoped(Value),
}

impl Key {
    /// A key that `caller` chose. Another caller's use of the same `id` is other work.
    ///
    /// The caller must be authenticated: whoever can name it can read its results.
    pub fn new(caller: impl Into<String>, id: impl Into<String>) -> Self {
        Self(Parts::Scoped { caller: caller.into(), id: id.into() })
    }

    /// A key that no client chooses, such as the id that AWS gives an event. It can be any JSON value.
    pub fn unscoped(id: impl Into<Value>) -> Self {
        Self(Parts::Unscoped(id.into()))
    }

    /// `None` if the key is empty.
    pub(crate) fn record_id(&self, operation: &str, dialect: Dialect) -> Option<String> {
        let mut text = Canonical::new(dialect);
        match &self.0 {
            Parts::Scoped { caller, id } if caller.is_empty() || id.is_empty() => return None,
            Parts::Scoped { caller, id } => text.list([&**caller, &**id], Canonical::string),
            Parts::Unscoped(id) if is_empty(id) => return None,
            // The brackets keep it from spelling a caller's key. In Powertools, that is how one is made.
            Parts::Unscoped(id) if dialect == Dialect::Native => text.list([id], Canonical::value),
            Parts::Unscoped(id) => text.value(id),
        }
        Some(text.into_hash(&[operation, "#"]))
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(_) | Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(is_empty),
        Value::Object(members) => members.values().all(is_empty),
    }
}

/// What the work is handed. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Claim(pub(crate) Arc<str>);

impl Claim {
    /// A token for a downstream call, such as EC2's `ClientToken`: 32 hexadecimal digits.
    ///
    /// It follows from the operation and the key alone, so a rerun after a crash sends the same one.
    pub fn token(&self) -> String {
        self.token_for("")
    }

    /// A token of its own for each of several downstream calls.
    pub fn token_for(&self, step: &str) -> String {
        short_hash([&self.0, "\n", step].concat().as_bytes())
    }

    /// The id of the stored record, for logs.
    pub fn record_id(&self) -> &str {
        &self.0
    }
}
