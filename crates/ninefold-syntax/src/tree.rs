//! One tree for YAML and JSON that keeps every span and leaves scalars as text.

use std::sync::Arc;

use crate::{Span, limits};

/// A value and where it is written. Cloning is cheap, and an alias is a clone of its anchor.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// A local YAML tag without its `!`, such as `Ref`.
    pub tag: Option<Arc<str>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    /// A string, number or boolean: `30` and `"30"` are the same, as they are to CloudFormation.
    Scalar(Arc<str>),
    List(Arc<[Node]>),
    /// In written order, with merge keys applied. Of two equal keys the later one is kept.
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Arc<str>,
    pub key_span: Span,
    pub value: Node,
}

impl Entry {
    /// The key and its value.
    pub fn span(&self) -> Span {
        self.key_span.through(&self.value.span)
    }
}

impl Node {
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// A list's items; nothing for any other value.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// A map's entries; nothing for any other value.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Takes time in step with the map's size: index a large map before many look-ups.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| &*entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }
}

/// Why a document could not be parsed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{span}: {message}")]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
}

impl SyntaxError {
    pub(crate) fn too_deep(span: Span) -> Self {
        Self {
            message: format!("nested deeper than the limit of {} levels", limits::NESTING),
            span,
        }
    }

    pub(crate) fn too_many_nodes(span: Span) -> Self {
        Self {
            message: "more than the limit of a million nodes, with aliases expanded".to_owned(),
            span,
        }
    }
}

/// Builds a map in which the last of any equal keys wins.
pub(crate) fn map_of(mut entries: Vec<Entry>) -> Value {
    const SCAN_UP_TO: usize = 16;
    let may_repeat = entries.len() > SCAN_UP_TO
        || entries
            .iter()
            .enumerate()
            .any(|(at, entry)| entries[..at].iter().any(|other| other.key == entry.key));
    if may_repeat {
        let mut seen = foldhash::HashSet::default();
        entries.reverse();
        entries.retain(|entry| seen.insert(entry.key.clone()));
        entries.reverse();
    }
    Value::Map(entries.into())
}
