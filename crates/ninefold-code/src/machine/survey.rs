//! What the first run, in which nothing fails, learns.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use ninefold_model::{Call, DuplicateGuard, Gap, GapKind};

use super::branches::Turn;
use super::lineage::Draw;
use super::{At, CallSet, Fault, Key, Machine, ObjectId, Value};
use crate::ir::Function;

#[derive(Default)]
pub(crate) struct Survey {
    pub found: Vec<Found>,
    pub gaps: BTreeSet<Gap>,
    /// A package such as a database driver, whose effects are not among the calls.
    pub uses_opaque_package: bool,
    /// The handler's class has no such method in the repository, and extends another.
    pub inherits_handler: bool,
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
    /// Where the Powertools idempotency that guards the current code is applied.
    pub idempotency: Option<At>,
    /// For calls whose client could be built once: the call, the client's state, and where it is built.
    pub clients: Vec<(usize, ObjectId, At)>,
    /// Functions whose results are cached, and those results.
    pub(super) memoized: Vec<Arc<Function>>,
    pub(super) cached: Vec<Value>,
    /// The branches that are decided at run time, with the calls whose replies each tests.
    pub(super) conditions: HashMap<Key, CallSet>,
    /// How many calls had been found at the last sleep.
    pub(super) after_sleep: usize,
    pub(super) sleeps: usize,
    /// Code is being run again only to see if it sleeps, so its calls are not listed.
    pub(super) only_listens: bool,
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
pub(crate) struct Found {
    /// Its wrappers and exits are still to be filled in.
    pub call: Call,
    /// Whether it is made while modules load.
    pub at_start: bool,
    /// The calls whose replies it sends.
    pub uses: CallSet,
    /// The calls that may be made before it in one run.
    pub earlier: CallSet,
    /// The first of the calls that no sleep parts from it.
    pub after_sleep: usize,
    /// If tests decide whether it is made, the calls whose replies they look at.
    pub condition: Option<CallSet>,
    /// A field that it is sent is then set from its own reply.
    pub(super) is_resent: bool,
    pub(super) key: Key,
    pub(super) route: Vec<Turn>,
    /// How many paths for failures lie on the route.
    pub asides: usize,
    /// The calls whose replies the loops around it go through.
    pub(super) works_on: CallSet,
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

impl Found {
    pub(crate) fn is_looped(&self) -> bool {
        !self.loops.is_empty()
    }

    /// Whether it is made until something is ready.
    pub(crate) fn polls(&self) -> bool {
        self.call.conduct.is_waiter || self.loops.iter().any(|it| it.1 == OnSuccess::MayEnd)
    }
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
        if self.survey.only_listens {
            return None;
        }
        let sent = self.whole_lineage(input);
        self.lose_replies(sent);
        let next = self.survey.found.len();
        let index = *self.survey.keys.entry(key).or_insert(next);
        self.survey.latest = Some(index);
        if index == next {
            self.survey.asides_of_requests.insert(key, self.paths.asides);
            let (mut call, condition) = (describe(self), self.condition());
            call.conduct.is_conditional =
                condition.is_some() || sent.is_selected || self.paths.asides > 0;
            call.conduct.duplicate_guard =
                self.survey.idempotency.map(|at| DuplicateGuard::Powertools(self.span(at)));
            let found = Found {
                call,
                earlier: self.earlier_calls(),
                after_sleep: self.survey.after_sleep,
                condition,
                at_start: !self.invoked,
                uses: sent.replies,
                is_resent: false,
                key,
                route: self.paths.route.clone(),
                asides: self.paths.asides,
                works_on: CallSet::default(),
                loops: Vec::new(),
            };
            self.spend(20 + found.route.len());
            self.survey.found.push(found);
        }
        None
    }

    /// Lists a client whose requests or retries are not modelled.
    pub(crate) fn note_uncounted(&mut self, at: At, client: &str) {
        self.not_followed(
            at,
            format!("it uses `{client}`, whose calls and retries are not counted"),
        );
    }

    /// Lists what looks like an SDK's method, on a value that was lost track of.
    pub(crate) fn note_lost_client(&mut self, at: At, method: &str) {
        self.not_followed(
            at,
            format!("the client that `{method}` is called on could not be found"),
        );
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
