//! What a call is given.

use super::{Marks, Value};
use crate::ir::Name;

#[derive(Clone, Default)]
pub(crate) struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Vec<(Name, Value)>,
    /// There may be more than are listed.
    pub open: bool,
    pub this: Option<Value>,
    pub constructs: bool,
    /// The callee is applied as a decorator, so it does not run its argument.
    pub decorates: bool,
}

impl Arguments {
    pub(crate) fn of(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    /// These arguments first, and then any others.
    pub(crate) fn starting(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { open: true, ..Self::of(positional) }
    }

    pub(crate) fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().rev().find(|(known, _)| &**known == name).map(|(_, value)| value)
    }

    /// An argument that may be given by position or by name.
    pub(crate) fn get(&self, position: usize, name: &str) -> Option<&Value> {
        self.positional.get(position).or_else(|| self.keyword(name))
    }

    /// The argument at a position. Unknown if it may be there, and null if it is not.
    pub(crate) fn nth(&self, position: usize) -> Value {
        let absent = if self.open { Value::unknown } else { Value::null };
        self.positional.get(position).cloned().unwrap_or_else(absent)
    }

    /// The arguments without the first few positional ones.
    pub(crate) fn after(&self, count: usize) -> Self {
        let positional = self.positional.iter().skip(count).cloned().collect();
        Self { positional, keywords: self.keywords.clone(), open: self.open, ..Self::default() }
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }

    pub(crate) fn marks(&self) -> Marks {
        self.values().fold(Marks::default(), |marks, value| marks | value.marks)
    }
}
