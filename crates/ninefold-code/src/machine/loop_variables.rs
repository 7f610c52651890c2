//! The variables that a loop changes, while one round stands for them all.

use super::{Jump, Kind, Machine, Marks, ObjectId, Value};
use crate::ir::{Name, Node};

impl Machine<'_> {
    /// Marks the unknown values in a loop's variables, to tell later whether a round replaced them.
    pub(super) fn mark_varying(&mut self, names: &[Name]) {
        for name in names {
            let value = self.lookup(name).filter(|value| !value.is_scalar()).cloned();
            if let Some((scope, value)) = self.scope_of(name).zip(value) {
                self.heap.set(scope, name.clone(), value.marked(Marks::VARYING));
            }
        }
    }

    /// Makes a loop's counters and flags unknown. Returns what they were.
    pub(super) fn forget(&mut self, names: &[Name]) -> Vec<(ObjectId, Name, Value)> {
        let mut initial = Vec::new();
        for name in names {
            let Some(scope) = self.scope_of(name) else { continue };
            if let Some(value) = self.heap.field(scope, name).filter(|it| it.is_scalar()).cloned() {
                self.heap.set(
                    scope,
                    name.clone(),
                    value.derive(Value::unknown()).marked(Marks::VARYING),
                );
                initial.push((scope, name.clone(), value));
            }
        }
        initial
    }

    /// Tests a loop's condition as if its counters had not moved, to see what success alone does.
    pub(super) fn holds_with(
        &mut self,
        test: &Node,
        initial: &[(ObjectId, Name, Value)],
    ) -> Result<(Option<bool>, Marks), Jump> {
        self.heap.begin();
        for (scope, name, value) in initial {
            if self
                .heap
                .field(*scope, name)
                .is_some_and(|now| now.is_unknown() && now.marks.varying)
            {
                self.heap.set(*scope, name.clone(), value.clone());
            }
        }
        let verdict = self.holds(test);
        self.heap.take_back();
        verdict
    }

    pub(super) fn flags_among<'n>(&self, names: &'n [Name]) -> Vec<&'n Name> {
        let is_flag = |value: &Value| matches!(value.kind, Kind::Bool(_));
        names.iter().filter(|name| self.lookup(name).is_some_and(is_flag)).collect()
    }

    /// A flag that a finished loop has set is news to a loop around it, not work left over.
    pub(super) fn settle_flags(&mut self, names: &[&Name]) {
        for &name in names {
            if let Some((scope, mut value)) = self.scope_of(name).zip(self.lookup(name).cloned()) {
                value.marks.varying = false;
                self.heap.set(scope, name.clone(), value);
            }
        }
    }
}
