//! Retries that turn out to have no pause: a sleep that nothing waits for, and a loop or
//! recursion that resends a batch's failed items.

use ninefold_model::partial_failure_fields;

use super::branches::Turn;
use super::{Arguments, At, CallSet, Flow, Kind, Machine, Value};
use crate::ir::{Name, Node};

impl Machine<'_> {
    /// Evaluates something whose result is not used. If that is a promise, its sleeps delay nothing,
    /// unless it goes on to make a call or to settle a promise that was made before.
    pub(super) fn drop_promise(&mut self, work: &Node) -> Flow {
        let progress = |m: &Self| (m.failures(), m.survey.found.len());
        let (first, before, newest) =
            (self.event_count(), progress(self), self.heap.ids().next_back());
        let (sleeps, outer) =
            ((self.survey.sleeps, self.survey.after_sleep), self.oldest_settled.take());
        let flow = self.eval(work);
        let is_awaited = self.oldest_settled.is_some() && self.oldest_settled <= newest;
        self.oldest_settled = self.oldest_settled.into_iter().chain(outer).min();
        if matches!(flow?.kind, Kind::Promise(_)) && !is_awaited && progress(self) == before {
            (first..self.event_count()).for_each(|event| self.cancel_sleep(event));
            (self.survey.sleeps, self.survey.after_sleep) = sleeps;
        }
        Ok(Value::null())
    }

    /// Notes a value that is put in a field, in case a call's reply is becoming its next request.
    pub(super) fn note_stored(&mut self, field: &str, value: &Value) {
        let latest = self.survey.latest.filter(|&call| value.marks.lineage.replies.has(call));
        if let Some(found) = latest.and_then(|call| self.survey.found.get_mut(call)) {
            found.is_resent |= found.call.parameters.given.contains_key(field);
        }
    }

    /// Whether a loop's next round may send a call's reply: in its request, or in these variables.
    pub(super) fn resends_reply(&self, names: &[&Name], call: usize) -> bool {
        let mut values = names.iter().filter_map(|name| self.lookup(name));
        self.survey.found.get(call).is_some_and(|found| {
            found.is_resent
                || (found.polls() && values.any(|it| self.whole_lineage(it).replies.has(call)))
        })
    }

    /// Marks the one call of a function that calls itself with that call's reply, and for the sake
    /// of it. The next round, which `run` makes, may be the first to sleep.
    pub(super) fn note_hasty_recursion(
        &mut self,
        call: usize,
        arguments: &Arguments,
        at: At,
        run: impl FnOnce(&mut Self) -> Flow,
    ) {
        let [found] = self.survey.found.get(call..).unwrap_or_default() else { return };
        let names = found.call.service.as_deref().zip(found.call.operation.as_deref());
        if names.is_none_or(|(service, operation)| {
            partial_failure_fields(service, operation).is_empty()
        }) || !arguments.values().any(|it| self.whole_lineage(it).replies.has(call))
            || !self.condition().is_some_and(|replies| replies.has(call))
        {
            return;
        }
        let (sleeps, returned_aside) = (self.survey.sleeps, self.paths.returned_aside);
        self.survey.only_listens = true;
        self.aside(self.aside_turn(at, 0), run);
        (self.survey.only_listens, self.paths.returned_aside) = (false, returned_aside);
        if self.survey.sleeps == sleeps {
            self.note_hasty(call, at);
        }
    }

    fn note_hasty(&mut self, call: usize, at: At) {
        let span = self.span(at);
        self.survey.found[call].call.conduct.repeated_at_once_by.get_or_insert(span);
    }

    /// Marks the one call of a loop that never slept, if its reply decides whether the loop ends:
    /// in the loop's own test, which looks at `tested`, or on the way to one of its `exits`.
    pub(super) fn note_hasty_loop(
        &mut self,
        call: usize,
        tested: CallSet,
        exits: &[(usize, Vec<Turn>)],
        at: At,
    ) {
        let turns = exits.iter().flat_map(|(_, route)| route);
        let mut tests = turns.filter_map(|(key, _)| self.survey.conditions.get(key));
        if self.survey.found.len() == call + 1
            && (tested.has(call) || tests.any(|replies| replies.has(call)))
        {
            self.note_hasty(call, at);
        }
    }
}
