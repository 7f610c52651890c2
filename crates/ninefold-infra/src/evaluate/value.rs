//! What a node evaluates to. A map's values are left until they are asked for.

use std::rc::Rc;
use std::sync::Arc;

use ninefold_syntax::{Entry, Span};

use super::Scope;
use crate::template::is_macro_key;

/// Past this many alternatives a value is simply unknown.
const ALTERNATIVES: usize = 8;

#[derive(Clone)]
pub(super) struct Value {
    pub(super) shape: Shape,
    /// Where a user would change it.
    pub(super) origin: Option<Span>,
}

#[derive(Clone)]
pub(super) enum Shape {
    /// Missing, null or `AWS::NoValue`.
    Absent,
    /// A scalar. What is unknown, of whatever type, is text with a marker in it.
    Text(Arc<str>),
    List(Rc<[Value]>),
    Map(Arc<[Entry]>, Dialect),
    /// Two or more alternatives, none of them a `OneOf`, and why the choice is unknown.
    OneOf(Rc<[Value]>, Arc<str>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Template,
    /// A mapping, or a document that CloudFormation passes on unread.
    Data,
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Self {
        Self { shape, origin: None }
    }
}

impl Value {
    pub(super) const ABSENT: Self = Self { shape: Shape::Absent, origin: None };

    pub(super) fn text(text: impl Into<Arc<str>>) -> Self {
        Shape::Text(text.into()).into()
    }

    pub(super) fn is_absent(&self) -> bool {
        matches!(self.shape, Shape::Absent)
    }

    /// Gives it an origin, unless it has one further back.
    pub(super) fn at(mut self, span: &Span) -> Self {
        self.origin.get_or_insert_with(|| span.clone());
        self
    }

    /// The value itself, or each of its alternatives.
    pub(super) fn alternatives(&self) -> &[Value] {
        match &self.shape {
            Shape::OneOf(alternatives, _) => alternatives,
            _ => std::slice::from_ref(self),
        }
    }

    /// The work of handling it once, in the budget's units.
    pub(super) fn weight(&self) -> usize {
        const PER_VALUE: usize = 8;
        PER_VALUE
            + match &self.shape {
                Shape::Text(text) => text.len(),
                Shape::List(items) | Shape::OneOf(items, _) => items.iter().map(Self::weight).sum(),
                Shape::Absent | Shape::Map(..) => 0,
            }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (&self.shape, &other.shape) {
            (Shape::Absent, Shape::Absent) => true,
            (Shape::Text(a), Shape::Text(b)) => a == b,
            _ => false,
        }
    }
}

impl Scope<'_> {
    /// A value that is one of several, which is no choice at all if they agree.
    pub(super) fn one_of(self, values: impl Iterator<Item = Value>, reason: Arc<str>) -> Value {
        let mut distinct: Vec<Value> = Vec::new();
        for value in values {
            for alternative in value.alternatives() {
                if !distinct.iter().any(|other| other.is_same(alternative)) {
                    distinct.push(alternative.clone());
                }
            }
            if distinct.len() > ALTERNATIVES {
                return self.opaque(value.origin.map(|span| span.range()), &reason);
            }
        }
        match distinct.len() {
            0 | 1 => distinct.pop().unwrap_or(Value::ABSENT),
            _ => Shape::OneOf(distinct.into(), reason).into(),
        }
    }

    /// A map's value. Any key of something unknown is unknown, not absent.
    pub(super) fn field(self, value: &Value, key: &str) -> Value {
        match &value.shape {
            _ if self.stack().budget.is_spent() => Value::ABSENT,
            Shape::Map(entries, dialect) => self.field_among(entries, *dialect, key),
            Shape::OneOf(alternatives, reason) => {
                self.one_of(alternatives.iter().map(|value| self.field(value, key)), reason.clone())
            }
            Shape::Text(text) => match self.unsettled(text) {
                Some(reason) => self.opaque((text, key), &reason),
                None => Value::ABSENT,
            },
            Shape::Absent | Shape::List(_) => Value::ABSENT,
        }
    }

    pub(super) fn field_among(self, entries: &[Entry], dialect: Dialect, key: &str) -> Value {
        match self.search(entries, key) {
            Some(entry) => self.evaluate_entry(entry, dialect),
            None => match entries.iter().find(|entry| is_macro_key(&entry.key)) {
                Some(entry) => self.unknown(&entry.value, "a macro may set it"),
                None => Value::ABSENT,
            },
        }
    }

    /// A value as one string, as a parameter or an environment variable would hold it.
    pub(super) fn flatten(self, value: &Value) -> Option<Arc<str>> {
        match &value.shape {
            Shape::Absent => None,
            Shape::Text(text) => Some(text.clone()),
            Shape::List(items) => {
                let items: Vec<_> = items.iter().filter_map(|item| self.flatten(item)).collect();
                Some(items.join(",").into())
            }
            Shape::Map(..) => Some(self.to_json(value).into()),
            Shape::OneOf(alternatives, reason) => {
                let texts: Vec<_> = alternatives.iter().map(|value| self.flatten(value)).collect();
                self.flatten(&self.opaque(texts, reason))
            }
        }
    }

    /// The tree does not tell `3` from `"3"`, so whatever reads as a number is written as one.
    pub(super) fn to_json(self, value: &Value) -> String {
        let quote = |text: &str| serde_json::Value::from(text).to_string();
        match &value.shape {
            Shape::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.to_json(item)).collect();
                format!("[{}]", items.join(","))
            }
            Shape::Map(entries, dialect) => {
                let members = entries.iter().filter_map(|entry| {
                    let value = self.evaluate(&entry.value, *dialect);
                    (!value.is_absent())
                        .then(|| format!("{}:{}", quote(&entry.key), self.to_json(&value)))
                });
                format!("{{{}}}", members.collect::<Vec<_>>().join(","))
            }
            _ => match self.flatten(value).as_deref() {
                None => "null".to_owned(),
                Some(text @ ("true" | "false")) => text.to_owned(),
                Some(text) if text.parse::<serde_json::Number>().is_ok() => text.to_owned(),
                Some(text) => quote(text),
            },
        }
    }

    /// A value as it passes to another stack, where a map's references would mean something else.
    pub(super) fn portable(self, value: Value) -> Value {
        let is_scalar = |value: &Value| matches!(value.shape, Shape::Absent | Shape::Text(_));
        if value.alternatives().iter().all(is_scalar) {
            return value;
        }
        Value { shape: self.flatten(&value).map_or(Shape::Absent, Shape::Text), ..value }
    }
}
