//! Lets a trial end early, where one of the same call with another fault went on in the same way.
//!
//! Most code treats every fault alike, and what follows a swallowed failure may be most of the
//! handler. So each trial keeps a hash of what it has run since its call failed, and notes the
//! *milestone* after which it never looked at the fault again. A trial that reaches that milestone
//! with the same hash would run the rest just as that one did.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use foldhash::quality::FixedState;

use super::{Flow, Jump, Kind, Machine, Shape};

/// A hash of all that a trial had done by the start of a statement.
pub(crate) type Milestone = u64;

#[derive(Clone, Default)]
pub(crate) struct Trail {
    hash: u64,
    /// The depth of the outermost code that has looked at the fault, and may yet act on it.
    looking: Cell<Option<usize>>,
    /// The first milestone since the fault was last looked at.
    last: Option<Milestone>,
    /// The last milestones of earlier trials.
    known: Vec<Milestone>,
    /// Which of those this trial has stopped at.
    pub joined: Option<usize>,
    /// The steps that were left when it did.
    pub spare_steps: u64,
}

impl Trail {
    pub(super) fn after(known: Vec<Milestone>) -> Self {
        Self { known, ..Self::default() }
    }

    /// The milestone from which the fault played no part.
    pub(crate) fn last_milestone(&self) -> Option<Milestone> {
        self.last.filter(|_| self.looking.get().is_none())
    }

    fn add(&mut self, detail: impl Hash) {
        self.hash = FixedState::default().hash_one((self.hash, detail));
    }
}

impl Machine<'_> {
    /// Notes that the running code depends on which fault is being tried.
    pub(super) fn look_at_fault(&self) {
        if let Some(trial) = self.trial.as_ref().filter(|trial| trial.failures > 0) {
            let looking = &trial.trail.looking;
            looking.set(Some(looking.get().map_or(self.depth, |depth| depth.min(self.depth))));
        }
    }

    /// Adds something that tells this way through the code from others.
    pub(super) fn add_to_trail(&mut self, detail: impl Hash) {
        if let Some(trial) = self.trial.as_mut().filter(|trial| trial.failures > 0) {
            trial.trail.add(detail);
        }
    }

    /// Adds what a piece of code has given to the code around it.
    pub(super) fn add_flow_to_trail(&mut self, flow: &Flow) {
        let (Ok(value) | Err(Jump::Return(value) | Jump::Throw(value))) = flow else { return };
        self.add_to_trail(flow.is_ok());
        for option in value.options() {
            let (inner, is_rejected) = match &option.kind {
                Kind::Promise(settled) => match &**settled {
                    Ok(inner) => (inner, false),
                    Err(error) => (error, true),
                },
                _ => (option, false),
            };
            let marks = value.marks | inner.marks;
            let holds_failure =
                self.heap.shaped(inner, Shape::List).is_some_and(|it| it.marks().failed);
            let is_marked =
                marks.failed || marks.lineage.tells_of_failure || holds_failure || is_rejected;
            // What the hash holds in full needs no closer look.
            let whole = match inner.kind {
                Kind::Unknown | Kind::Null => Some(0),
                Kind::Bool(truth) => Some(u64::from(truth)),
                Kind::Number(number) => Some(number.to_bits()),
                _ => None,
            };
            self.add_to_trail((discriminant(&inner.kind), whole, is_marked, is_rejected));
            if is_marked && whole.is_none() {
                self.look_at_fault();
            }
        }
    }

    /// Halts the trial if an earlier one has shown how it goes on from this statement.
    pub(super) fn pass_milestone(&mut self) -> Result<(), Jump> {
        let Some(trial) = self.trial.as_mut().filter(|trial| trial.failures > 0) else {
            return Ok(());
        };
        let trail = &mut trial.trail;
        if trail.looking.get().is_none_or(|depth| depth < self.depth) || self.steps_left == 0 {
            return Ok(());
        }
        trail.looking.set(None);
        trail.add((trial.failures, &trial.choices, trial.caught, trial.reported));
        trail.add((trial.rejected, trial.has_consequence));
        trail.last = Some(trail.hash);
        trail.joined = trail.known.iter().position(|&known| known == trail.hash);
        if trail.joined.is_none() {
            return Ok(());
        }
        // Some models go on after a halt, until they find that no steps are left.
        trail.spare_steps = std::mem::take(&mut self.steps_left);
        Err(Jump::Halt)
    }
}
