//! What outlasts a run of the handler, such as a client that is built once and then kept.

use std::sync::Arc;

use foldhash::HashSet;

use super::{CallSet, Kind, Machine, ObjectId, Snapshot, Value};
use crate::ir::Function;

impl Snapshot {
    pub(crate) fn has(&self, id: ObjectId) -> bool {
        self.heap.ids().next_back().is_some_and(|last| id <= last)
    }
}

impl Machine<'_> {
    /// Notes that a function's results are cached.
    pub(crate) fn note_memoized(&mut self, function: &Value) {
        if let (Kind::Function(closure), None) = (&function.kind, &self.trial) {
            self.survey.memoized.push(closure.function.clone());
        }
    }

    pub(super) fn note_returned(&mut self, function: &Arc<Function>, result: &Value) {
        if self.trial.is_none() && self.survey.memoized.iter().any(|it| Arc::ptr_eq(it, function)) {
            self.survey.cached.push(result.clone());
        }
    }

    /// The objects and the replies that the next run can reach, given the state before this one.
    pub(crate) fn lasting(&self, before: &Snapshot) -> (HashSet<ObjectId>, CallSet) {
        let mut replies = CallSet::default();
        let mut objects: Vec<_> = before.heap.ids().chain(self.loaded.values().copied()).collect();
        let mut values: Vec<_> = self.survey.cached.iter().collect();
        let (mut lasting, mut seen) = (HashSet::default(), HashSet::default());
        loop {
            while let Some(value) = values.pop() {
                // Values share their parts, which would otherwise be visited once for each way to them.
                if !seen.insert(std::ptr::from_ref(value)) {
                    continue;
                }
                replies = replies | value.marks.lineage.replies;
                match &value.kind {
                    Kind::Object(id) => objects.push(*id),
                    Kind::Function(closure) => objects.push(closure.scope),
                    Kind::Bound(bound) => values.extend([&bound.0].into_iter().chain(&bound.1)),
                    Kind::Promise(settled) => values.extend(settled.as_ref().as_ref().ok()),
                    Kind::OneOf(options) => values.extend(options.iter()),
                    Kind::Foreign(chain) => {
                        for (_, made) in chain.calls().filter(|it| lasting.insert(it.1.state)) {
                            values.extend(made.arguments.values());
                            values.extend(self.heap.get(made.state).fields.values());
                        }
                    }
                    _ => {}
                }
            }
            let Some(id) = objects.pop() else { return (lasting, replies) };
            if lasting.insert(id) {
                let object = self.heap.get(id);
                values.extend(object.fields.values().chain(&object.items));
                objects.extend(object.parent);
            }
        }
    }
}
