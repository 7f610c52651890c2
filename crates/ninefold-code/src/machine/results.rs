//! Errors as values. Inside a function they are thrown, so that the paths which return one count as
//! any other language's do. They become values again as the function ends.

use super::{Flow, Jump, Machine, Marks, Shape, Value};
use crate::ir::Fails;

/// The field of an error that holds the other results which are returned with it.
pub(crate) const OTHER_RESULTS: &str = "%other results";

impl Machine<'_> {
    /// What a function's caller gets. `has_failed` is whether the call under trial failed inside it.
    pub(crate) fn as_results(&mut self, fails: Fails, flow: Flow, has_failed: bool) -> Flow {
        if fails == Fails::ByThrowing || matches!(&flow, Err(Jump::Throw(it)) if self.is_exit(it)) {
            return flow;
        }
        let outcome = match (fails, flow) {
            (Fails::InResult, flow) => self.settled(flow)?,
            (_, Err(Jump::Throw(error))) => Err(error),
            (_, flow) => Ok(flow?),
        };
        let outcome = outcome.map_err(|it| it.marked(Marks::failed_if(has_failed)));
        let Fails::InLastOf(count) = fails else { return Ok(Value::promise(outcome)) };
        let (others, error) = match outcome {
            Ok(others) => (others, Value::null().marked(Marks::USUAL)),
            Err(error) => {
                let others = error.object().and_then(|id| self.heap.field(id, OTHER_RESULTS));
                let marks = Marks::failed_if(error.marks.failed);
                (others.cloned().unwrap_or_else(Value::null).marked(marks), error)
            }
        };
        let mut results = match count {
            0 | 1 => return Ok(error),
            2 => vec![others],
            _ => (0..count - 1).map(|index| self.nth_result(&others, index)).collect(),
        };
        results.push(error);
        Ok(self.heap.list(results, false))
    }

    fn nth_result(&self, results: &Value, index: usize) -> Value {
        let lists = results.options().iter().filter_map(|it| self.heap.shaped(it, Shape::List));
        Value::any_of(lists.filter_map(|list| list.items.get(index).cloned())).marked(results.marks)
    }

    /// What a function that reports its failure as a value returned, or else that failure, thrown.
    pub(crate) fn thrown_from_results(&self, returned: Value) -> Flow {
        let (value, error) = match self.items(&returned).as_deref() {
            Some([value, .., error]) => (value.clone(), error.clone()),
            _ => (Value::null(), returned),
        };
        if self.is_error(&error) { Err(Jump::Throw(error)) } else { Ok(value) }
    }

    /// Whether a value that may be an error is one. One that the failure has not caused, and that
    /// may as well be absent, is taken to be.
    pub(crate) fn is_error(&self, value: &Value) -> bool {
        let is_certain =
            |it: &Value| it.object().is_some() || it.chain().is_some_and(|it| it.made().is_none());
        // Code that is not read is taken to wrap the error that it is given.
        let wraps = |it: &Value| {
            let mut given = it
                .chain()
                .into_iter()
                .flat_map(|it| it.calls())
                .flat_map(|it| it.1.arguments.values());
            given.any(|it| it.marks.failed && self.heap.shaped(it, Shape::Instance).is_some())
        };
        let is_caused =
            |it: &Value| is_certain(it) || wraps(it) || (it.is_unknown() && it.marks.failed);
        let mut options = value.options().iter();
        if value.marks.failed { options.any(is_caused) } else { options.all(is_certain) }
    }
}
