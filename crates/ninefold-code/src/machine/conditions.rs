//! What the survey knows of the way to a call: the tests that decide it, and the calls before it.

use super::branches::Turn;
use super::{CallSet, Key, Lineage, Machine, Marks, Value};

/// Whether two routes take different ways at some branch.
pub(super) fn part_ways(a: &[Turn], b: &[Turn]) -> bool {
    a.iter().any(|&(branch, way)| b.iter().any(|it| it.0 == branch && it.1 != way))
}

impl Machine<'_> {
    /// Notes that a branch is decided at run time, by something other than a loop's counter.
    pub(super) fn note_condition(&mut self, branch: Key, test: Marks) {
        let is_counter = test.varying && test.lineage.replies.is_empty();
        if self.trial.is_none() && self.invoked && !is_counter {
            self.survey.conditions.insert(branch, test.lineage.replies);
        }
    }

    /// The routes of the paths that might have come here, and have jumped away instead.
    fn departures(&self) -> impl Iterator<Item = &[Turn]> {
        let pending = self.paths.pending.iter().map(|path| path.route.as_slice());
        let routes = pending.chain(self.paths.thrown.iter().map(Vec::as_slice));
        routes.filter(|route| !part_ways(route, &self.paths.route))
    }

    /// If tests decide whether the current code runs, the calls whose replies they look at.
    pub(super) fn condition(&mut self) -> Option<CallSet> {
        self.spend((self.paths.pending.len() + self.paths.thrown.len()) / 4);
        let turns = self.departures().flatten().chain(&self.paths.route);
        turns.filter_map(|turn| self.survey.conditions.get(&turn.0).copied()).reduce(|a, b| a | b)
    }

    /// Marks an item that is added to a list only if it passes a test.
    pub(crate) fn note_added(&mut self, item: Value) -> Value {
        let is_selected = self.trial.is_none() && self.condition().is_some();
        item.descended(Lineage { is_selected, ..Lineage::NONE })
    }

    /// The calls that may have been made on the way here.
    pub(super) fn earlier_calls(&self) -> CallSet {
        let departures: Vec<_> = self.departures().collect();
        let precedes = |&call: &usize| {
            let found = &self.survey.found[call];
            let is_left = |route: &&[Turn]| found.route.starts_with(route);
            let is_on_the_way = found.asides == 0 || self.paths.route.starts_with(&found.route);
            is_on_the_way
                && !part_ways(&found.route, &self.paths.route)
                && !departures.iter().any(is_left)
        };
        CallSet::of((0..self.survey.found.len().min(CallSet::MOST)).filter(precedes))
    }

    /// Marks a function's verdict, such as "seen before", as coming from the calls that it made.
    pub(super) fn note_verdict(&self, result: Value, first_call: usize) -> Value {
        let options = result.options();
        if options.len() == 1 || !options.iter().all(Value::is_scalar) {
            return result;
        }
        let replies = CallSet::of(first_call..self.survey.found.len());
        result.descended(Lineage { replies, ..Lineage::NONE })
    }
}
