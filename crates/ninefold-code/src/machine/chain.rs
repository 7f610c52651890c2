//! Values from code that is never read, such as `boto3.Session().client("s3")`.

use std::rc::Rc;

use super::{Arguments, At, ObjectId};
use crate::ir::Name;

/// The package of the names that a language has without any import.
pub(crate) const BUILTIN: &str = "";

/// The members and calls that lead from a package to a value. Library models read it when the value
/// is used, so they need no types of their own for sessions, configurations and commands.
#[derive(Clone)]
pub(crate) struct Chain {
    pub package: Name,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub(crate) struct Step {
    /// Empty if the step calls the package itself, or what the step before returned.
    pub name: Name,
    pub call: Option<Rc<Made>>,
}

/// A call in a chain.
pub(crate) struct Made {
    pub arguments: Arguments,
    pub at: At,
    /// Holds what is later done to the result, such as mounting an adapter.
    pub state: ObjectId,
}

impl Chain {
    /// A longer chain is data, not a client.
    pub(crate) const LONGEST: usize = 16;

    pub(crate) fn package(name: &str) -> Self {
        Self { package: name.into(), steps: Vec::new() }
    }

    pub(crate) fn member(&self, name: &str) -> Self {
        let step = Step { name: name.into(), call: None };
        Self {
            package: self.package.clone(),
            steps: self.steps.iter().cloned().chain([step]).collect(),
        }
    }

    pub(crate) fn called(&self, made: Made) -> Self {
        let mut longer = self.clone();
        let call = Some(Rc::new(made));
        match longer.steps.last_mut() {
            Some(last) if last.call.is_none() => last.call = call,
            _ => longer.steps.push(Step { name: "".into(), call }),
        }
        longer
    }

    /// The chain as it was some steps before its end.
    pub(crate) fn before(&self, steps: usize) -> Self {
        let kept = &self.steps[..self.steps.len().saturating_sub(steps)];
        Self { package: self.package.clone(), steps: kept.to_vec() }
    }

    /// The last step's name.
    pub(crate) fn name(&self) -> &str {
        self.name_from_end(0)
    }

    pub(crate) fn name_from_end(&self, back: usize) -> &str {
        self.steps.iter().rev().nth(back).map_or("", |step| &step.name)
    }

    /// The last step's call.
    pub(crate) fn made(&self) -> Option<&Rc<Made>> {
        self.steps.last()?.call.as_ref()
    }

    /// The calls in order, with their names.
    pub(crate) fn calls(&self) -> impl DoubleEndedIterator<Item = (&str, &Rc<Made>)> {
        self.steps.iter().filter_map(|step| Some((&*step.name, step.call.as_ref()?)))
    }

    /// The last call with one of these names.
    pub(crate) fn call_named(&self, names: &[&str]) -> Option<&Rc<Made>> {
        self.calls().rfind(|(name, _)| names.contains(name)).map(|(_, made)| made)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.steps.iter().any(|step| &*step.name == name)
    }

    /// Where assignments to the chain's members go: the last call's state or the package's, and the
    /// prefix of their keys.
    pub(crate) fn store(&self) -> (ObjectId, String) {
        let last_call = self.steps.iter().rposition(|step| step.call.is_some());
        let members = self.steps.iter().skip(last_call.map_or(0, |index| index + 1));
        let path: String = members.flat_map(|step| [&*step.name, "."]).collect();
        match self.calls().next_back() {
            Some((_, made)) => (made.state, path),
            None => (ObjectId::PACKAGE_STATE, format!("{}.{path}", self.package)),
        }
    }

    pub(crate) fn same(&self, other: &Self) -> bool {
        let state = |step: &Step| step.call.as_ref().map(|made| made.state);
        self.package == other.package
            && self.steps.len() == other.steps.len()
            && self
                .steps
                .iter()
                .zip(&other.steps)
                .all(|(a, b)| a.name == b.name && state(a) == state(b))
    }
}
