//! A run in which one call fails every time that it is made.

use std::rc::Rc;

use foldhash::HashSet;
use ninefold_model::{Client, Symptom, Wrapper};

use super::events::Event;
use super::second_tries::FailedCall;
use super::trail::{Milestone, Trail};
use super::{Arguments, At, Fault, Found, Key, Machine, Repeater, Value};

#[derive(Clone)]
pub(crate) struct Trial {
    pub(super) target: Rc<Found>,
    fault: Fault,
    /// Loops' variables are unknown, as in the survey. For a call that no first round reaches.
    pub(super) any_round: bool,
    /// The way to take at each undecidable branch that matters, in the order that they are met.
    script: Vec<usize>,
    /// Those branches, with the way taken and the number of ways.
    pub choices: Vec<(At, usize, usize)>,
    pub failures: usize,
    pub(super) events: Vec<Event>,
    /// Loops and recursions that have been run to the cap once already.
    pub(super) capped: HashSet<Key>,
    pub(super) last_error: Option<Value>,
    pub(super) failed_calls: Vec<FailedCall>,
    /// The call of a generator or paginator that the failure has just come out of.
    pub(super) failed_lazily: Option<At>,
    pub trail: Trail,
    pub repeaters: Vec<Repeater>,
    /// Whether the failure has rejected a promise.
    pub rejected: bool,
    /// Where the failure was last caught.
    pub caught: Option<At>,
    /// Where a library added the item to the batch's failures.
    pub reported: Option<At>,
    /// Whether the failure has led to another call, or to one that can't be followed.
    pub has_consequence: bool,
    /// Whether the handler returns something that it would not if nothing had failed.
    pub changes_result: bool,
}

impl Trial {
    pub(crate) fn new(
        target: &Rc<Found>,
        fault: Fault,
        script: Vec<usize>,
        any_round: bool,
        milestones: Vec<Milestone>,
    ) -> Self {
        Self {
            target: target.clone(),
            fault,
            any_round,
            script,
            choices: Vec::new(),
            failures: 0,
            events: Vec::new(),
            capped: HashSet::default(),
            last_error: None,
            failed_calls: Vec::new(),
            failed_lazily: None,
            trail: Trail::after(milestones),
            repeaters: Vec::new(),
            rejected: false,
            caught: None,
            reported: None,
            has_consequence: false,
            changes_result: false,
        }
    }

    /// This trial, as it would be at the point that an earlier one had come to.
    pub(super) fn resumed_from(self, earlier: &Self) -> Self {
        let Self { target, fault, script, trail, .. } = self;
        Self { target, fault, script, trail, ..earlier.clone() }
    }
}

impl Machine<'_> {
    pub(super) fn fail_if_tried(&mut self, key: Key) -> Option<Fault> {
        let is_tried = self.ask_target(key)?.key == key;
        let trial = self.trial.as_mut().filter(|_| is_tried)?;
        trial.failures += 1;
        trial.events.push(Event::Failure);
        // Paths that left earlier never made the call.
        self.paths.pending.clear();
        let fault = trial.fault;
        // Where a failure comes as a reply, nothing marks the reply itself.
        let is_http = matches!(trial.target.call.client, Client::Http { .. });
        self.add_to_trail(
            (is_http || fault.symptom == Symptom::CalleeFailed).then_some(fault.symptom as u8),
        );
        self.look_at_fault();
        Some(fault)
    }

    /// How many times the call under trial has failed.
    pub(crate) fn failures(&self) -> usize {
        self.trial.as_ref().map_or(0, |trial| trial.failures)
    }

    /// The symptom that the call under trial has shown, if it has been made.
    pub(crate) fn symptom(&self) -> Option<Symptom> {
        self.look_at_fault();
        self.trial.as_ref().filter(|trial| trial.failures > 0).map(|trial| trial.fault.symptom)
    }

    /// Whether the call under trial is refused for what it asks.
    pub(crate) fn is_refused(&self) -> bool {
        self.look_at_fault();
        self.trial.as_ref().is_some_and(|trial| trial.fault.is_refusal)
    }

    pub(super) fn note_consequence(&mut self) {
        if let Some(trial) = &mut self.trial {
            trial.has_consequence = true;
        }
    }

    /// Notes a call into code that is not read, which may tell someone of a failure.
    pub(crate) fn note_outside_call(&mut self, arguments: &Arguments) {
        let tells = || arguments.values().any(|it| self.shows_failure(it));
        if self.failures() > 0 && (self.here.after_failure || tells()) {
            self.note_consequence();
        }
    }

    /// Picks one of several ways, the same each time in one trial. Other trials take the others.
    pub(crate) fn choose(&mut self, at: At, ways: usize) -> usize {
        self.look_at_fault();
        let Some(trial) = &mut self.trial else { return 0 };
        let way = match trial.choices.iter().find(|choice| choice.0 == at) {
            Some(choice) => choice.1,
            None => {
                let way = trial.script.get(trial.choices.len()).copied().unwrap_or(0);
                trial.choices.push((at, way, ways));
                way
            }
        };
        way.min(ways.saturating_sub(1))
    }

    pub(crate) fn choices_made(&self) -> usize {
        self.trial.as_ref().map_or(0, |trial| trial.choices.len())
    }

    pub(crate) fn note_caught(&mut self, at: At) {
        self.look_at_fault();
        if let Some(trial) = self.trial.as_mut().filter(|trial| trial.failures > 0) {
            trial.caught = Some(at);
        }
    }

    pub(crate) fn note_reported(&mut self, at: At) {
        self.look_at_fault();
        if let Some(trial) = &mut self.trial {
            trial.reported = Some(at);
        }
    }

    /// Notes that the failing call is inside a wrapper, and whether that repeats it.
    pub(crate) fn note_wrapper(&mut self, at: At, wrapper: Wrapper, retries: bool) {
        self.look_at_fault();
        let repeater = Repeater { key: self.key(at), depth: self.depth, wrapper, retries };
        if let Some(trial) = &mut self.trial {
            repeater.add_to(&mut trial.repeaters);
        }
    }
}
