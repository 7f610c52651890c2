//! What the first run, in which nothing fails, learns.

use std::collections::{BTreeSet, HashMap, HashSet};

use ninefold_model::{Call, Gap, GapKind};

use super::branches::Turn;
use super::lineage::Draw;
use super::{At, CallSet, Fault, Key, Machine, Value};

#[derive(Default)]
pub(crate) struct Survey {
    pub found: Vec<Found>,
    pub gaps: BTreeSet<Gap>,
    /// Each call's place in `found`.
    keys: HashMap<Key, usize>,
    /// The call that was made last.
    pub(super) latest: Option<usize>,
    pub(super) draws: Vec<Draw>,
    /// For each call, how many paths for failures lead to it.
    asides_of_requests: HashMap<Key, usize>,
    /// Where a list of failed items is turned into JSON.
    pub dumped_failures: HashSet<At>,
    /// Where middleware adds a list of failed items to the handler's result.
    pub reports_failures: Option<At>,
    /// Recursive calls that are made when nothing fails, and so are not retries.
    pub(super) recursions: HashSet<At>,
    /// Checks that would have thrown on what the template shows, and are taken to pass.
    pub(super) waived: HashSet<At>,
    /// For each call of a function, how many paths for failures lead to it.
    pub(super) asides_of_calls: HashMap<Key, usize>,
    /// The origins of the values that are slept for.
    pub(super) slept: HashSet<At>,
}

/// A call, reached one way.
#[derive(Clone)]
pub(crate) struct Found {
    /// Its wrappers and exits are still to be filled in.
    pub call: Call,
    /// Whether it is made while modules load.
    pub at_start: bool,
    /// The calls whose replies it sends.
    pub uses: CallSet,
    pub(super) key: Key,
    pub(super) route: Vec<Turn>,
    /// How many paths for failures lie on the route.
    pub(super) asides: usize,
    /// The loops around it.
    pub(super) loops: Vec<(Key, OnSuccess)>,
}

/// What a loop does once a call inside it has succeeded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnSuccess {
    GoesOn,
    MayEnd,
    Ends,
}

impl Machine<'_> {
    /// Makes a call. In a trial of this call, returns how it fails.
    pub(crate) fn request(
        &mut self,
        at: At,
        input: &Value,
        describe: impl FnOnce(&mut Self) -> Call,
    ) -> Option<Fault> {
        let key = self.key(("request", at));
        if let Some(trial) = &self.trial {
            let asides = self.survey.asides_of_requests.get(&key);
            if trial.failures > 0
                && key != trial.target.key
                && (asides.is_none_or(|&it| it > trial.target.asides) || self.shows_failure(input))
            {
                self.note_consequence();
            }
            return self.fail_if_tried(key);
        }
        let sent = self.whole_lineage(input);
        self.lose_replies(sent);
        let next = self.survey.found.len();
        let index = *self.survey.keys.entry(key).or_insert(next);
        self.survey.latest = Some(index);
        if index == next {
            self.survey.asides_of_requests.insert(key, self.paths.asides);
            let found = Found {
                call: describe(self),
                at_start: !self.invoked,
                uses: sent.replies,
                key,
                route: self.paths.route.clone(),
                asides: self.paths.asides,
                loops: Vec::new(),
            };
            self.spend(20 + found.route.len());
            self.survey.found.push(found);
        }
        None
    }

    /// Lists something that the handler reaches and the analysis can't follow.
    pub(crate) fn not_followed(&mut self, at: At, reason: impl Into<String>) {
        if self.trial.is_none() {
            let (subject, span) = (self.function.identity.label().to_owned(), self.span(at));
            let gap =
                Gap { kind: GapKind::Call, subject, reason: reason.into(), remedy: None, span };
            // One mention is enough for a client that is used throughout.
            if !self.survey.gaps.iter().any(|known| known.reason == gap.reason) {
                self.survey.gaps.insert(gap);
            }
            self.spend(self.survey.gaps.len());
        }
    }
}
