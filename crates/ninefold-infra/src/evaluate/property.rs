//! A place in a template, through which translators read settings and follow structure.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use ninefold_syntax::{Entry, Node, Source, Span, parse_json};

use super::value::{Dialect, Shape, Value};
use super::{Scope, quote_bare_placeholders};
use crate::template::is_macro_key;

#[derive(Clone)]
pub(crate) struct Property<'a> {
    pub(crate) scope: Scope<'a>,
    pub(super) value: Value,
    span: Span,
}

/// One key of a map.
pub(crate) struct Member<'a> {
    pub(crate) key: Arc<str>,
    pub(crate) key_span: Span,
    pub(crate) value: Property<'a>,
}

impl<'a> Scope<'a> {
    /// A node that may use intrinsic functions.
    pub(crate) fn property(self, node: &Node) -> Property<'a> {
        Property::new(self, self.evaluate(node, Dialect::Template), &node.span)
    }

    /// A document that CloudFormation passes on unread.
    pub(crate) fn data(self, node: &Node) -> Property<'a> {
        Property::new(self, self.evaluate(node, Dialect::Data), &node.span)
    }
}

impl<'a> Property<'a> {
    pub(super) fn new(scope: Scope<'a>, value: Value, site: &Span) -> Self {
        let span = value.origin.as_ref().unwrap_or(site).clone();
        Self { scope, value, span }
    }

    fn with(&self, value: Value) -> Self {
        Self::new(self.scope, value, &self.span)
    }

    /// Its key and value, or the default or mapping that it comes from.
    pub(crate) fn span(&self) -> &Span {
        &self.span
    }

    /// Whether it has a value in at least one deployment.
    pub(crate) fn may_be_set(&self) -> bool {
        !self.value.is_absent()
    }

    pub(crate) fn is_map(&self) -> bool {
        self.value.alternatives().iter().any(|value| matches!(value.shape, Shape::Map(..)))
    }

    pub(crate) fn is_list(&self) -> bool {
        self.value.alternatives().iter().any(|value| matches!(value.shape, Shape::List(_)))
    }

    /// Whether a condition that can't be settled chooses its value, or that of one of its items.
    pub(crate) fn has_alternatives(&self) -> bool {
        let is_choice = |value: &Value| value.alternatives().len() > 1;
        match &self.value.shape {
            Shape::List(items) => items.iter().any(is_choice),
            _ => is_choice(&self.value),
        }
    }

    pub(crate) fn get(&self, key: &str) -> Self {
        self.with(self.scope.field(&self.value, key))
    }

    /// This property, or `other` if this one is not set.
    pub(crate) fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self.may_be_set() { self } else { other() }
    }

    /// Each value that it may have. A link that some deployment has is followed.
    pub(crate) fn alternatives(&self) -> Vec<Self> {
        let present = self.value.alternatives().iter().filter(|value| !value.is_absent());
        present.map(|value| self.with(value.clone())).collect()
    }

    /// Each item that a list may have. Anything else is a list of one.
    pub(crate) fn items(&self) -> Vec<Self> {
        let items = |one: Self| match &one.value.shape {
            Shape::List(items) => {
                items.iter().flat_map(|item| one.with(item.clone()).alternatives()).collect()
            }
            _ => vec![one],
        };
        self.alternatives().into_iter().flat_map(items).collect()
    }

    /// Each key that a map may have, in written order.
    pub(crate) fn members(&self) -> Vec<Member<'a>> {
        let member = |entry: &Entry, value: Value| {
            self.scope.stack().budget.spend(entry.key.len());
            let value = Self::new(self.scope, value, &entry.span());
            let (key, key_span) = (entry.key.clone(), entry.key_span.clone());
            value.may_be_set().then_some(Member { key, key_span, value })
        };
        let budget = &self.scope.stack().budget;
        let entries = self.value.alternatives().iter().flat_map(|value| match &value.shape {
            Shape::Map(entries, _) => &entries[..],
            _ => &[],
        });
        let entries =
            entries.filter(|entry| !is_macro_key(&entry.key)).take_while(|_| !budget.is_spent());
        if let Shape::Map(_, dialect) = self.value.shape {
            let evaluated = |entry| member(entry, self.scope.evaluate_entry(entry, dialect));
            return entries.filter_map(evaluated).collect();
        }
        let mut seen = HashSet::default();
        let distinct = entries.filter(|entry| seen.insert(&entry.key));
        distinct
            .filter_map(|entry| member(entry, self.scope.field(&self.value, &entry.key)))
            .collect()
    }

    /// All that a dotted path may lead to. A `*` is any item of a list or value of a map.
    pub(crate) fn select(&self, path: &str) -> Vec<Self> {
        path.split('.').fold(self.alternatives(), |found, step| {
            let next = found.iter().flat_map(|property| match step {
                "*" if property.is_map() => {
                    property.members().iter().flat_map(|it| it.value.alternatives()).collect()
                }
                "*" => property.items(),
                key => property.get(key).alternatives(),
            });
            next.collect()
        })
    }

    /// Calls `visit` with each text at any depth below, and the nearest key above it.
    pub(crate) fn visit_texts(&self, key: &str, visit: &mut impl FnMut(&str, &str)) {
        for item in self.items() {
            match &item.value.shape {
                Shape::Text(text) => visit(key, text),
                Shape::List(_) => item.visit_texts(key, visit),
                _ => item.members().iter().for_each(|it| it.value.visit_texts(&it.key, visit)),
            }
        }
    }

    /// The structure in a property that may be written as a string of JSON.
    pub(crate) fn json(&self) -> Self {
        let parse = |value: &Value| match &value.shape {
            Shape::Text(text) if text.trim_start().starts_with('{') => {
                match parse_json(&self.embed(&quote_bare_placeholders(text))) {
                    Ok(root) => self.scope.evaluate(&root, Dialect::Data),
                    Err(_) => self.scope.opaque(text, "it is not valid JSON"),
                }
            }
            _ => value.clone(),
        };
        self.with(match &self.value.shape {
            Shape::OneOf(values, reason) => {
                self.scope.one_of(values.iter().map(parse), reason.clone())
            }
            _ => parse(&self.value),
        })
    }

    /// Text to be parsed in turn, whose spans point at this property.
    pub(crate) fn embed(&self, text: &str) -> Source {
        Source::embedded(text.to_owned(), &self.span)
    }

    /// Fills a state machine's `DefinitionSubstitutions` in.
    pub(crate) fn substituted(self, values: &HashMap<Arc<str>, Self>) -> Self {
        match &self.value.shape {
            Shape::Text(text) if text.contains("${") => {
                let value =
                    self.scope.interpolate(text, |name| Some(values.get(name)?.value.clone()));
                self.scope.stack().budget.spend(value.weight());
                self.with(value)
            }
            _ => self,
        }
    }
}
