//! Values that one stack publishes and another reads: outputs, exports and SSM parameters.

use std::sync::Arc;

use ninefold_model::{Directory, Identity};

use super::markers::{IN_STACK, PSEUDO, sole_placeholder};
use super::value::{Dialect, Shape, Value};
use super::{Declaration, Evaluator, Question, Scope};
use crate::arn::Arn;

/// Opens a value that CloudFormation looks up inside any text.
pub(crate) const DYNAMIC_REFERENCE: &str = "{{resolve:";

pub(crate) fn ssm_in_text(name: &str) -> String {
    format!("{DYNAMIC_REFERENCE}ssm:{name}}}}}")
}

/// `Ref` or `Fn::GetAtt`, for a format whose variables can put one inside any text.
pub(crate) fn reference_in_text(name: &str) -> String {
    format!("{DYNAMIC_REFERENCE}ref:{name}}}}}")
}

/// `stack` is a stack's name or a service's folder.
pub(crate) fn stack_output_in_text(stack: &str, output: &str) -> String {
    format!("{DYNAMIC_REFERENCE}output:{output}:{stack}}}}}")
}

/// A [`Directory`] that does not join unrelated deployments over a parameter that both leave unset.
pub(crate) struct Names<T>(Directory<(T, usize)>);

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self(Directory::default())
    }
}

impl<T: Clone> Names<T> {
    pub(crate) fn insert(&mut self, name: &str, item: T, identity: &Identity) {
        self.0.insert(name, (item, identity.deployment), identity);
    }

    pub(crate) fn find(&self, name: &str, from: &Identity) -> Option<T> {
        let (item, deployment) = self.0.find(name, from)?;
        let says_nothing = sole_placeholder(name).is_some_and(|name| !name.contains(IN_STACK));
        (deployment == from.deployment || !says_nothing).then_some(item)
    }
}

#[derive(Default)]
pub(super) struct Shared {
    /// The stack and output behind each export.
    exports: Names<(usize, Arc<str>)>,
    /// Exports named `${AWS::StackName}-Something`, by what follows the stack's name.
    prefixed_exports: Names<(usize, Arc<str>)>,
    ssm_parameters: Names<Declaration>,
    stacks: Names<usize>,
}

impl Shared {
    pub(super) fn collect(evaluator: &Evaluator<'_>) -> Self {
        let mut shared = Self::default();
        for scope in evaluator.deployed() {
            let identity = scope.own_identity();
            if let Some(name) = &scope.stack().name {
                shared.stacks.insert(name, scope.id, &identity);
            }
            if scope.template().service.is_some() {
                shared.stacks.insert(scope.template().folder().as_str(), scope.id, &identity);
            }
            shared.add_exports(scope, &identity);
            for resource in scope.resources().filter(|it| it.kind == "AWS::SSM::Parameter") {
                if resource.may_exist() {
                    let name = resource.deployed_name();
                    shared.ssm_parameters.insert(ssm_key(&name), resource.declaration(), &identity);
                }
            }
        }
        shared
    }

    fn add_exports(&mut self, scope: Scope<'_>, identity: &Identity) {
        let outputs = scope.template().outputs.entries();
        scope.stack().budget.spend(outputs.len());
        for output in outputs.iter().take_while(|_| !scope.stack().budget.is_spent()) {
            let Some(export) = output.value.get("Export") else { continue };
            let condition = output.value.get("Condition").map(|node| scope.condition_at(node));
            let name = scope.property(export).get("Name").text();
            let Some(name) = name.filter(|_| condition != Some(Ok(false))) else { continue };
            let exported = (scope.id, output.key.clone());
            if let Some((marker, rest)) = split_leading_marker(&name)
                && marker.starts_with(&format!("{PSEUDO}StackName"))
            {
                self.prefixed_exports.insert(rest, exported.clone(), identity);
            }
            self.exports.insert(&name, exported, identity);
        }
    }
}

fn split_leading_marker(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("${")?.split_once('}').filter(|(_, rest)| !rest.is_empty())
}

/// A parameter may be named by its ARN, and with or without its leading slash.
fn ssm_key(name: &str) -> &str {
    let path = Arn::parse(name).and_then(|arn| arn.resource.strip_prefix("parameter"));
    path.unwrap_or(name).trim_start_matches('/')
}

impl Scope<'_> {
    fn own_identity(self) -> Identity {
        self.identity("", &self.template().start())
    }

    pub(super) fn output(self, name: &str) -> Option<Value> {
        let entry = self.template().outputs.find(name)?.value.entry("Value")?;
        Some(self.remember(Question::Output, name, || {
            self.portable(self.evaluate_entry(entry, Dialect::Template))
        }))
    }

    pub(super) fn import(self, name: &str) -> Value {
        let from = self.own_identity();
        let exported = self.evaluator.shared.get().and_then(|shared| {
            shared.exports.find(name, &from).or_else(|| {
                // The importer is told the other stack's name through a parameter.
                let rest = match split_leading_marker(name) {
                    Some((marker, rest)) => Some(rest).filter(|_| !marker.starts_with(PSEUDO)),
                    None => self.after_stack_name(name),
                };
                shared.prefixed_exports.find(rest?, &from).filter(|(id, _)| *id != self.id)
            })
        });
        let value = exported.and_then(|(id, output)| self.evaluator.scope(id).output(&output));
        value.unwrap_or_else(|| self.opaque(name, "it is imported from a stack that was not read"))
    }

    /// What follows the value of a parameter such as `NetworkStackName`, if a text starts with one.
    fn after_stack_name(self, text: &str) -> Option<&str> {
        let parameters = self.template().parameters.entries();
        self.stack().budget.spend(parameters.len());
        parameters
            .iter()
            .take_while(|_| !self.stack().budget.is_spent())
            .filter(|parameter| parameter.key.to_ascii_lowercase().contains("stack"))
            .filter_map(|parameter| self.flatten(&self.reference(&parameter.key)))
            .filter_map(|stack| text.strip_prefix(&*stack).filter(|_| !stack.is_empty()))
            .min_by_key(|rest| rest.len())
    }

    pub(super) fn stack_output(self, stack: &str, output: &str) -> Value {
        let shared = self.evaluator.shared.get();
        let id = shared.and_then(|shared| shared.stacks.find(stack, &self.own_identity()));
        id.and_then(|id| self.evaluator.scope(id).output(output)).unwrap_or_else(|| {
            self.opaque((stack, output), "it is an output of a stack that was not read")
        })
    }

    /// The value that one of the stacks stores under this name.
    pub(super) fn ssm_parameter(self, name: &str) -> Option<Value> {
        let stored = &self.evaluator.shared.get()?.ssm_parameters;
        let resource = self.evaluator.resource(stored.find(ssm_key(name), &self.own_identity())?);
        let (scope, name) = (resource.scope, format!("{}.Value", resource.id()));
        Some(scope.remember(Question::Reference, &name, || resource.stored_value()))
    }

    /// Replaces each `{{resolve:...}}`, which is unknown unless a stack stores it in SSM.
    pub(super) fn resolve_dynamic_references(self, value: Value) -> Value {
        const OPENING: &str = DYNAMIC_REFERENCE;
        let text = match &value.shape {
            Shape::Text(text) if text.contains(OPENING) => text,
            _ => return value,
        };
        let resolve = |reference: &str| {
            let stored = match reference.split_once(':') {
                Some(("ssm", name)) => self.ssm_parameter(name),
                Some(("ref", name)) => Some(self.reference(name)),
                Some(("output", of)) => {
                    of.split_once(':').map(|(output, stack)| self.stack_output(stack, output))
                }
                _ => None,
            };
            stored.unwrap_or_else(|| self.opaque(reference, "it is resolved at deployment"))
        };
        let mut parts = text.split(OPENING);
        let start = parts.next().map(Arc::from);
        let rest = parts.flat_map(|part| match part.split_once("}}") {
            // In `${Name}}}` the first brace closes a marker.
            Some((open, after)) if after.starts_with('}') && open.contains("${") => {
                [self.flatten(&resolve(&part[..=open.len()])), Some(after[1..].into())]
            }
            Some((reference, after)) => [self.flatten(&resolve(reference)), Some(after.into())],
            None => [Some(OPENING.into()), Some(part.into())],
        });
        self.concatenate(start.into_iter().chain(rest.flatten()))
    }
}
