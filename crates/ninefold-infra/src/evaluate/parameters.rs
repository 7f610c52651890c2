//! Parameters: from the parent stack, the command line or their defaults.

use std::sync::Arc;

use ninefold_syntax::{Entry, Node};

use super::Scope;
use super::markers::{IN_STACK, PSEUDO};
use super::value::{Dialect, Shape, Value};

const PSEUDO_PARAMETERS: &[&str] =
    &["AccountId", "NotificationARNs", "Partition", "Region", "StackId", "StackName", "URLSuffix"];

pub(crate) fn is_pseudo_parameter(name: &str) -> bool {
    name.strip_prefix("AWS::").is_some_and(|name| PSEUDO_PARAMETERS.contains(&name))
}

impl Scope<'_> {
    /// `name` is without its `AWS::`.
    pub(super) fn pseudo_parameter(self, name: &str) -> String {
        let full_name = format!("AWS::{name}");
        let given = match name {
            "StackName" if self.stack().name.is_some() => self.stack().name.as_ref(),
            "StackName" if self.stack().parent.is_some() => None,
            _ => self.evaluator.variables.get(&full_name),
        };
        given.cloned().unwrap_or_else(|| {
            let marker = match name {
                "StackName" | "StackId" => format!("{PSEUDO}{name}{IN_STACK}{}", self.id),
                _ => format!("{PSEUDO}{name}"),
            };
            self.marker_text(&marker, || {
                format!("{full_name} is known only at deployment; pass --var {full_name}=VALUE")
            })
        })
    }

    pub(super) fn parameter(self, declaration: &Entry) -> Value {
        let name = &*declaration.key;
        let attribute = |key| declaration.value.get(key).and_then(Node::as_str).unwrap_or_default();
        let given = self.evaluator.variables.get(name).map(|text| Value::text(text.as_str()));
        let passed = self.passed_by_parent(name);
        let is_from_user = passed.is_none() && given.is_some();
        let default = || {
            let entry = declaration.value.entry("Default")?;
            Some(self.evaluate_entry(entry, Dialect::Data)).filter(|value| !value.is_absent())
        };
        let Some(mut value) = passed.or(given).or_else(default) else {
            // Stacks that are deployed together usually share such a value, and so its marker.
            return self.marker(&format!("parameter.{name}"), || {
                format!("parameter {name} has no value; pass --var {name}=VALUE")
            });
        };
        let kind = attribute("Type");
        if kind.starts_with("AWS::SSM::Parameter::Value") {
            let path = self.flatten(&value).unwrap_or_default();
            value = match self.ssm_parameter(&path) {
                Some(stored) => stored,
                None if is_from_user && !path.starts_with('/') => value,
                None => {
                    let reason =
                        format!("parameter {name} is read from SSM; pass --var {name}=VALUE");
                    self.opaque(path, &reason)
                }
            };
        }
        if attribute("NoEcho").eq_ignore_ascii_case("true") {
            value = self.conceal(name, value);
        }
        value = self.resolve_dynamic_references(value);
        if kind.contains("List") { self.comma_delimited(&value) } else { value }
    }

    fn passed_by_parent(self, name: &str) -> Option<Value> {
        let parent = self.evaluator.resource(self.stack().parent?);
        let passed = parent.get("Parameters").get(name);
        (!passed.value.is_absent()).then(|| parent.scope.portable(passed.value))
    }

    /// Keeps a secret's value and line out of every report. Only that it is empty may be known.
    fn conceal(self, name: &str, value: Value) -> Value {
        match self.settle(&value) {
            Ok(text) if !text.is_empty() => self
                .marker(&format!("secret.{name}{IN_STACK}{}", self.id), || {
                    format!("parameter {name} is NoEcho, so its value is not used")
                }),
            _ => Value { origin: None, ..value },
        }
    }

    fn comma_delimited(self, value: &Value) -> Value {
        let mut list = self.split(value, ",");
        if let Shape::List(items) = &list.shape {
            let trimmed = items.iter().map(|item| {
                let text: Arc<str> = self.flatten(item).unwrap_or_default().trim().into();
                Value { shape: Shape::Text(text), origin: item.origin.clone() }
            });
            list.shape = Shape::List(trimmed.collect());
        }
        list
    }
}
