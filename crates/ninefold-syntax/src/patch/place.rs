//! Places in a YAML or JSON document, and whether it is safe to write at one.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashSet;

use super::style::{Style, is_flow};
use crate::{Entry, Node, Source, Span, SyntaxError, parse_document};

struct Document {
    style: Style,
    /// The keys and values that an alias or a merge key repeats.
    repeated: HashSet<Range<usize>>,
    is_computed: fn(&Node) -> bool,
}

/// A value that is written in a document.
#[derive(Clone)]
pub struct Place {
    document: Rc<Document>,
    pub(super) key: Option<Span>,
    node: Node,
    pub(super) depth: usize,
    /// It is inside brackets or braces.
    pub(super) in_flow: bool,
    is_shared: bool,
}

/// Where a value is, or would be once the keys that lead to it are added.
#[derive(Clone)]
pub struct Slot {
    pub(super) host: Place,
    /// The entry of `host` that the first missing key follows. Without one it comes last.
    pub(super) after: Option<Place>,
    pub(super) missing: Vec<String>,
    /// `host` is a scalar, and is to become the value of this key in a map.
    pub(super) short_for: Option<&'static str>,
}

/// Why a document can't be edited at some place.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Blocked {
    #[error("what is written at {0} is shared through a YAML alias")]
    Shared(Span),
    #[error("the value at {0} is worked out at deployment")]
    Computed(Span),
    #[error("the value at {0} is not written as a {1}")]
    Shape(Span, &'static str),
}

impl Place {
    /// The top of a document. `is_computed` tells the expressions of its language from plain data.
    pub fn root(source: &Source, is_computed: fn(&Node) -> bool) -> Result<Self, SyntaxError> {
        parse_document(source).map(|node| Self::top(node, is_computed))
    }

    /// The same, for a document that has been parsed already.
    pub fn top(node: Node, is_computed: fn(&Node) -> bool) -> Self {
        let style = Style::of(&node);
        let mut repeated = HashSet::default();
        if !style.is_json && node.span.source().text().contains('&') {
            find_repeats(&node, &mut HashSet::default(), &mut repeated);
        }
        let document = Rc::new(Document { style, repeated, is_computed });
        Self { document, key: None, node, depth: 0, in_flow: false, is_shared: false }
    }

    pub fn node(&self) -> &Node {
        &self.node
    }

    /// Its key, or else itself.
    pub fn span(&self) -> &Span {
        self.key.as_ref().unwrap_or(&self.node.span)
    }

    pub fn is_json(&self) -> bool {
        self.style().is_json
    }

    pub fn is_computed(&self) -> bool {
        (self.document.is_computed)(&self.node)
    }

    /// Its text, if it is a scalar that is written out.
    pub fn literal(&self) -> Option<&str> {
        self.node.as_str().filter(|_| !self.is_computed())
    }

    /// What a dotted path leads to.
    pub fn get(&self, path: &str) -> Option<Self> {
        path.split('.').try_fold(self.clone(), |place, key| place.child(key))
    }

    /// One of its own entries.
    pub fn entry(&self, entry: &Entry) -> Self {
        self.inner(Some(&entry.key_span), &entry.value)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Self)> {
        self.node.entries().iter().map(|entry| (&*entry.key, self.entry(entry)))
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        self.node.items().iter().map(|item| self.inner(None, item))
    }

    /// The innermost value that holds a span.
    pub fn around(&self, span: &Span) -> Self {
        let (wanted, mut place) = (span.range(), self.clone());
        loop {
            let entries = place.node.entries().iter().map(|it| (Some(&it.key_span), &it.value));
            let inner = entries.chain(place.node.items().iter().map(|item| (None, item)));
            let start =
                |(key, node): &(Option<&Span>, &Node)| key.unwrap_or(&node.span).range().start;
            match inner.filter(|it| start(it) <= wanted.start).max_by_key(start) {
                Some((key, node)) if place.node.span != *span => place = place.inner(key, node),
                _ => return place,
            }
        }
    }

    /// The slot that a dotted path leads to.
    pub fn slot(&self, path: &str) -> Slot {
        Slot::from(self.clone()).at(path)
    }

    /// A new key of this map, next after one of its entries.
    pub fn slot_after(&self, sibling: &Self, key: &str) -> Slot {
        Slot { after: Some(sibling.clone()), missing: vec![key.to_owned()], ..self.clone().into() }
    }

    /// The map that this scalar is short for, in which it is the value of `key`.
    pub fn as_entry(&self, key: &'static str) -> Slot {
        Slot { short_for: Some(key), ..self.clone().into() }
    }

    /// Fails if a change to this value would show somewhere else too.
    pub fn check_unshared(&self) -> Result<(), Blocked> {
        // A map that is merged into another is not itself repeated, but its keys are.
        let is_merged_elsewhere = || {
            let mut keys = self.own_entries().map(|entry| entry.key_span.range());
            !self.document.repeated.is_empty()
                && keys.any(|it| self.document.repeated.contains(&it))
        };
        match self.is_shared || is_merged_elsewhere() {
            true => Err(Blocked::Shared(self.span().clone())),
            false => Ok(()),
        }
    }

    fn child(&self, key: &str) -> Option<Self> {
        self.node.entry(key).map(|entry| self.entry(entry))
    }

    fn inner(&self, key: Option<&Span>, node: &Node) -> Self {
        let is_repeated = |span: &Span| self.document.repeated.contains(&span.range());
        Self {
            document: self.document.clone(),
            key: key.cloned(),
            node: node.clone(),
            depth: self.depth + 1,
            in_flow: self.in_flow || is_flow(&self.node),
            is_shared: self.is_shared || key.is_some_and(is_repeated) || is_repeated(&node.span),
        }
    }

    /// Those that are not merged in.
    pub(super) fn own_entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        let start = self.node.span.range().start;
        self.node.entries().iter().filter(move |entry| entry.key_span.range().start >= start)
    }

    pub(super) fn source(&self) -> &Source {
        self.node.span.source()
    }

    pub(super) fn style(&self) -> &Style {
        &self.document.style
    }
}

impl From<Place> for Slot {
    fn from(host: Place) -> Self {
        Self { host, after: None, missing: Vec::new(), short_for: None }
    }
}

impl Slot {
    /// The slot that a dotted path leads to from this one.
    #[must_use]
    pub fn at(&self, path: &str) -> Self {
        let mut slot = self.clone();
        for key in path.split('.') {
            let is_data = slot.missing.is_empty() && !slot.host.is_computed();
            match slot.host.child(key).filter(|_| is_data) {
                Some(child) => slot.host = child,
                None => slot.missing.push(key.to_owned()),
            }
        }
        slot
    }

    /// A new key that comes last, spaced as the map's other entries are.
    #[must_use]
    pub fn last(&self, key: &str) -> Self {
        let map = self.written().filter(|it| it.check_unshared().is_ok());
        let sibling = map.and_then(|map| Some(map.entry(map.own_entries().next_back()?)));
        sibling.map_or_else(|| self.at(key), |sibling| self.host.slot_after(&sibling, key))
    }

    /// What is written there now.
    pub fn written(&self) -> Option<&Place> {
        Some(&self.host).filter(|_| self.missing.is_empty())
    }
}

/// An alias is a clone of its anchor, so what it repeats is met twice.
fn find_repeats(
    node: &Node,
    seen: &mut HashSet<(Range<usize>, bool)>,
    repeated: &mut HashSet<Range<usize>>,
) {
    // A map with one key can have the very span of that key.
    let mut is_new = |span: &Span, is_key| {
        let is_new = span.range().is_empty() || seen.insert((span.range(), is_key));
        repeated.extend((!is_new).then(|| span.range()));
        is_new
    };
    if !is_new(&node.span, false) {
        return;
    }
    let entries: Vec<_> = node.entries().iter().filter(|it| is_new(&it.key_span, true)).collect();
    for inner in entries.into_iter().map(|entry| &entry.value).chain(node.items()) {
        find_repeats(inner, seen, repeated);
    }
}
