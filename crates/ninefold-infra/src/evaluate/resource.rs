//! A resource of one stack, with SAM's `Globals` applied.

use std::sync::Arc;

use foldhash::HashMap;
use ninefold_model::{Format, Identity};
use ninefold_syntax::{Entry, Node, Span, Value};

use super::value::Dialect;
use super::{Declaration, Evaluator, Property, Scope, shortened};
use crate::cdk;
use crate::template::{Call, IN_REGISTRY_MODULE};

#[derive(Clone, Copy)]
pub(crate) struct Resource<'a> {
    pub(crate) scope: Scope<'a>,
    /// Its `Type`. Empty if it has none.
    pub(crate) kind: &'a str,
    entry: &'a Entry,
    position: usize,
}

impl Evaluator<'_> {
    pub(crate) fn resource(&self, declaration: Declaration) -> Resource<'_> {
        self.scope(declaration.stack).resource_at(declaration.position)
    }
}

impl<'a> Scope<'a> {
    /// All that the template declares, whatever their conditions.
    pub(crate) fn resources(self) -> impl Iterator<Item = Resource<'a>> {
        (0..self.template().resources.entries().len()).map(move |at| self.resource_at(at))
    }

    pub(crate) fn resource(self, id: &str) -> Option<Resource<'a>> {
        self.template().resources.position(id).map(|at| self.resource_at(at))
    }

    fn resource_at(self, position: usize) -> Resource<'a> {
        let entry = &self.template().resources.entries()[position];
        let kind = self.search(entry.value.entries(), "Type").and_then(|it| it.value.as_str());
        Resource { scope: self, kind: kind.unwrap_or_default(), entry, position }
    }

    /// A setting under `Globals`, for an API that SAM makes without being asked.
    pub(crate) fn global(self, section: &str, key: &str) -> Option<Property<'a>> {
        Some(self.property(&self.template().globals.find(section)?.value).get(key))
    }

    /// SAM's rule: maps merge, lists append, and otherwise the resource's own value wins.
    fn merge(self, global: &Node, local: &Node) -> Node {
        const PER_ENTRY: usize = 8;
        let budget = &self.stack().budget;
        budget.spend(PER_ENTRY * (global.items().len() + global.entries().len()));
        if budget.is_spent() || Call::of(global).is_some() || Call::of(local).is_some() {
            return local.clone();
        }
        let value = match (&global.value, &local.value) {
            (Value::List(first), Value::List(second)) => {
                Value::List(first.iter().chain(second.iter()).cloned().collect())
            }
            (Value::Map(inherited), Value::Map(own)) => {
                let mut by_key: HashMap<_, _> =
                    inherited.iter().map(|entry| (&entry.key, entry)).collect();
                let mut merged: Vec<_> = own
                    .iter()
                    .map(|entry| self.merge_entries(by_key.remove(&entry.key), entry))
                    .collect();
                merged.extend(inherited.iter().filter(|it| by_key.contains_key(&it.key)).cloned());
                Value::Map(merged.into())
            }
            _ => return local.clone(),
        };
        Node { value, ..local.clone() }
    }

    fn merge_entries(self, global: Option<&Entry>, local: &Entry) -> Entry {
        match global {
            Some(global) => {
                Entry { value: self.merge(&global.value, &local.value), ..local.clone() }
            }
            None => local.clone(),
        }
    }
}

impl<'a> Resource<'a> {
    /// The logical id.
    pub(crate) fn id(self) -> &'a str {
        &self.entry.key
    }

    pub(crate) fn node(self) -> &'a Node {
        &self.entry.value
    }

    /// Its whole declaration.
    pub(crate) fn extent(self) -> Span {
        self.entry.span()
    }

    pub(crate) fn declaration(self) -> Declaration {
        Declaration { stack: self.scope.id, position: self.position }
    }

    pub(crate) fn identity(self) -> Identity {
        let mut identity = Identity {
            construct_path: self
                .written("Metadata")
                .and_then(|it| self.scope.search(it.entries(), "aws:cdk:path"))
                .and_then(|it| it.value.as_str())
                .map(|path| shortened(cdk::construct(path))),
            ..self.scope.identity(self.id(), &self.entry.key_span)
        };
        if let Some(service) = &self.scope.template().service {
            service.relabel(self.id(), &mut identity);
        }
        if identity.format == Format::Terraform && self.written(IN_REGISTRY_MODULE).is_some() {
            identity.format = Format::RegistryModule;
        }
        identity
    }

    /// The stack that it nests, or why its template was not read.
    pub(crate) fn nested_stack(self) -> Option<&'a Result<usize, String>> {
        self.scope.stack().children.get(&self.position)
    }

    pub(crate) fn may_exist(self) -> bool {
        self.exists() != Ok(false)
    }

    /// Why it may be missing where `other` is there, if it may.
    pub(crate) fn doubt_beside(self, other: Resource<'_>) -> Option<Arc<str>> {
        self.exists()
            .err()
            .filter(|_| (self.scope.id, self.condition()) != (other.scope.id, other.condition()))
    }

    pub(crate) fn condition(self) -> Option<&'a str> {
        self.written("Condition").and_then(Node::as_str)
    }

    fn exists(self) -> Result<bool, Arc<str>> {
        self.written("Condition").map_or(Ok(true), |node| self.scope.condition_at(node))
    }

    fn written(self, key: &str) -> Option<&'a Node> {
        self.scope.search(self.node().entries(), key).map(|entry| &entry.value)
    }

    /// What stands beside `Type`, such as `Metadata`.
    pub(crate) fn section(self, key: &str) -> Property<'a> {
        match self.written(key) {
            Some(node) => self.scope.property(node),
            None => Property::new(self.scope, super::Value::ABSENT, &self.entry.key_span),
        }
    }

    /// Its own properties, without `Globals`.
    pub(crate) fn properties(self) -> Property<'a> {
        self.section("Properties")
    }

    pub(crate) fn get(self, key: &str) -> Property<'a> {
        let scope = self.scope;
        let Some(global) = self.inherited(key) else { return self.own(key) };
        let own = self.written("Properties").and_then(|node| scope.search(node.entries(), key));
        let entry =
            own.map_or_else(|| global.clone(), |own| scope.merge_entries(Some(global), own));
        Property::new(scope, scope.evaluate(&entry.value, Dialect::Template), &entry.span())
    }

    /// This is asked so often that a plain map is read where it lies.
    fn own(self, key: &str) -> Property<'a> {
        let is_plain = |node: &&Node| node.tag.is_none() && node.entries().len() > 1;
        let Some(map) = self.written("Properties").filter(is_plain) else {
            return self.properties().get(key);
        };
        Property::new(
            self.scope,
            self.scope.field_among(map.entries(), Dialect::Template, key),
            &map.span,
        )
    }

    /// As [`Property::select`], from its properties.
    pub(crate) fn select(self, path: &str) -> Vec<Property<'a>> {
        match path.split_once('.') {
            Some(("*", _)) => self.properties().select(path),
            Some((key, rest)) => self.get(key).select(rest),
            None => self.get(path).alternatives(),
        }
    }

    fn inherited(self, key: &str) -> Option<&'a Entry> {
        let section = self.kind.strip_prefix("AWS::Serverless::")?;
        let globals = self.scope.template().globals.find(section)?;
        let global = self.scope.search(globals.value.entries(), key)?;
        let is_ignored = self.written("IgnoreGlobals").is_some_and(|ignored| {
            ignored.as_str() == Some("*")
                || ignored.items().iter().any(|it| it.as_str() == Some(key))
        });
        (!is_ignored).then_some(global)
    }
}
