//! A call that is written out again where only its failure leads: in a `catch`, or after a loop.

use std::rc::Rc;

use ninefold_model::{Count, Valued, Wrapper, WrapperKind};

use super::{Arguments, At, Closure, Key, Kind, Machine, Repeater, Value, backoff_of};

/// A call of one of the program's functions, inside which the call under trial failed.
#[derive(Clone)]
pub(super) struct FailedCall {
    function: Value,
    arguments: Arguments,
    caller: Key,
    context: Key,
    /// How many wrappers had been seen when it returned. Later ones are around it.
    repeaters: usize,
    events: usize,
    /// The places that have been counted as repeating it.
    repeated_at: Vec<Key>,
}

impl Machine<'_> {
    pub(super) fn note_failed_call(
        &mut self,
        closure: &Rc<Closure>,
        arguments: Arguments,
        context: Key,
    ) {
        let (caller, events) = (self.here.context, self.event_count());
        let Some(trial) = &mut self.trial else { return };
        if let Some(known) = trial.failed_calls.iter_mut().find(|it| it.context == context) {
            (known.arguments, known.events) = (arguments, events);
            return;
        }
        let (function, repeaters) = (Kind::Function(closure.clone()).into(), trial.repeaters.len());
        let repeated_at = Vec::new();
        trial.failed_calls.push(FailedCall {
            function,
            arguments,
            caller,
            context,
            repeaters,
            events,
            repeated_at,
        });
    }

    /// The context to make a call in. One that repeats a failed call takes that call's, and so
    /// fails as it did.
    pub(super) fn context_of_call(
        &mut self,
        closure: &Rc<Closure>,
        arguments: &Arguments,
        own: Key,
        at: At,
    ) -> Key {
        let Some(trial) = &self.trial else {
            self.survey.asides_of_calls.entry(own).or_insert(self.paths.asides);
            return own;
        };
        let asides = |context| self.survey.asides_of_calls.get(&context);
        let is_repeated = |failed: &FailedCall| {
            (failed.caller == self.here.context || Some(failed.caller) == self.caller_of_callback())
                && asides(own) > asides(failed.context)
                && failed.function.same(&Kind::Function(closure.clone()).into())
                && are_same(&failed.arguments, arguments)
        };
        let Some(index) = trial.failed_calls.iter().position(is_repeated) else { return own };
        let context = trial.failed_calls[index].context;
        self.count_second_try(index, own, at);
        context
    }

    /// Adds an attempt to the loop that has just run out or, with none, makes a wrapper of two.
    fn count_second_try(&mut self, index: usize, place: Key, at: At) {
        let since = self.trial.as_ref().map_or(0, |trial| trial.failed_calls[index].events);
        let (span, sleep, depth) = (self.span(at), self.sleep_since(since), self.depth);
        let Some(trial) = &mut self.trial else { return };
        let failed = &mut trial.failed_calls[index];
        if failed.repeated_at.contains(&place) {
            return;
        }
        failed.repeated_at.push(place);
        let mut around =
            trial.repeaters.iter_mut().skip(failed.repeaters).map(|it| &mut it.wrapper);
        if let Some(wrapper) = around.rfind(|it| it.kind == WrapperKind::HandWritten) {
            if let Count::Finite(attempts) = &mut wrapper.attempts.value {
                *attempts = attempts.saturating_add(1);
            }
            let written = wrapper.attempts.origin.span().and_then(|it| it.text().parse().ok());
            wrapper.counts_retries =
                written.map(Count::from_retries) == Some(wrapper.attempts.value);
            return;
        }
        let attempts = Valued::set(Count::Finite(2), span.clone());
        let wrapper = Wrapper::new("second try", attempts, backoff_of(&[sleep]), span);
        trial.repeaters.push(Repeater { key: place, depth, wrapper, retries: true });
    }
}

/// Values that are not known are the same only if they come from one place.
fn are_same(a: &Arguments, b: &Arguments) -> bool {
    let same = |(a, b): (&Value, &Value)| a.same(b) && (a.is_scalar() || a.origin == b.origin);
    a.values().count() == b.values().count()
        && a.values().zip(b.values()).all(same)
        && a.this.as_ref().and_then(Value::object) == b.this.as_ref().and_then(Value::object)
}
