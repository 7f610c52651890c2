//! A place in a template, through which translators read settings and follow structure.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use ninefold_model::{Given, Text};
use ninefold_syntax::{Entry, Node, Source, Span, parse_json};

use super::Scope;
use super::value::{Dialect, Shape, Value};
use crate::template::is_macro_key;

/// No setting in AWS comes near this, and sums of such numbers can't overflow.
const LARGEST_NUMBER: f64 = u32::MAX as f64;

/// Why a JSONPath or JSONata expression has no value here.
pub(crate) const AT_RUN_TIME: &str = "it is chosen at run time";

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

/// Structure.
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
        let mut seen = HashSet::new();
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

/// Scalars.
impl Property<'_> {
    /// Its text, with markers for what is unknown.
    pub(crate) fn text(&self) -> Option<Arc<str>> {
        self.scope.flatten(&self.value)
    }

    /// Its text, if that is the deployed value.
    pub(crate) fn settled(&self) -> Option<Arc<str>> {
        self.scope.settle(&self.value).ok()
    }

    /// Why its text is not the deployed value, if it is not.
    pub(crate) fn doubt(&self) -> Option<Arc<str>> {
        match &self.value.shape {
            Shape::Text(_) | Shape::OneOf(..) => self.scope.settle(&self.value).err(),
            _ => None,
        }
    }

    pub(crate) fn is(&self, expected: &str) -> bool {
        self.settled().is_some_and(|text| text.eq_ignore_ascii_case(expected))
    }

    /// Whether a map's key is written out as this value, so that no deployment can change it.
    pub(crate) fn has_literal(&self, key: &str, expected: &str) -> bool {
        let Shape::Map(entries, _) = &self.value.shape else { return false };
        let written = self.scope.search(entries, key).filter(|entry| entry.value.tag.is_none());
        written.and_then(|it| it.value.as_str()).is_some_and(|it| it.eq_ignore_ascii_case(expected))
    }

    pub(crate) fn to_text(&self) -> Option<Text> {
        let text = self.text()?;
        let unsettled = self.scope.unsettled(&text).map(|reason| reason.to_string());
        Some(Text { text: text.to_string(), unsettled, span: self.span.clone() })
    }

    /// The items of a list that is known in full, or why it is not.
    pub(crate) fn settled_items(&self) -> Result<Vec<Arc<str>>, String> {
        let items = match &self.value.shape {
            Shape::List(items) => items,
            _ => std::slice::from_ref(&self.value),
        };
        items.iter().map(|item| self.scope.settle(item).map_err(|why| why.to_string())).collect()
    }

    /// A setting that `parse` reads. `expected` words what it should be: "a number".
    pub(crate) fn given<T>(&self, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Given<T> {
        if !self.may_be_set() {
            return Given::Unset;
        }
        let span = self.span.clone();
        match self.scope.settle(&self.value).map(|text| (parse(text.trim()), text)) {
            Ok((Some(value), _)) => Given::Set(value, span),
            Ok((None, text)) if text.starts_with("{%") => {
                Given::Unknown(AT_RUN_TIME.to_owned(), span)
            }
            Ok(_) => Given::Unknown(format!("the value is not {expected}"), span),
            Err(reason) => Given::Unknown(reason.to_string(), span),
        }
    }

    pub(crate) fn decimal(&self) -> Given<f64> {
        self.given("a number", parse_number)
    }

    pub(crate) fn count(&self) -> Given<u64> {
        self.decimal().map(|number| number as u64)
    }

    /// A number for which -1 means no limit.
    pub(crate) fn limit(&self) -> Given<Option<u64>> {
        self.given("a number", |text| match text {
            "-1" => Some(None),
            _ => parse_number(text).map(|number| Some(number as u64)),
        })
    }

    pub(crate) fn seconds(&self) -> Given<Duration> {
        self.decimal().map(Duration::from_secs_f64)
    }

    pub(crate) fn milliseconds(&self) -> Given<Duration> {
        self.count().map(Duration::from_millis)
    }

    pub(crate) fn flag(&self) -> Given<bool> {
        // CloudFormation reads YAML 1.1, which has more words for these.
        self.given("true or false", |text| match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        })
    }
}

fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number| (0.0..=LARGEST_NUMBER).contains(number)).map(f64::abs)
}

/// Makes JSON of text that has a `${placeholder}` where a number will be.
pub(crate) fn quote_bare_placeholders(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let (mut in_string, mut escaped, mut in_placeholder) = (false, false, false);
    for (at, c) in text.char_indices() {
        if !in_string && !in_placeholder && text[at..].starts_with("${") {
            in_placeholder = true;
            quoted.push('"');
        }
        quoted.push(c);
        if in_placeholder && c == '}' {
            in_placeholder = false;
            quoted.push('"');
        }
        in_string ^= c == '"' && !escaped;
        escaped = in_string && c == '\\' && !escaped;
    }
    quoted
}
