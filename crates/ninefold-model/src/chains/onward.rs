//! Where a flow can go from one of its states.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::sync::Arc;
use std::time::Duration;

use ninefold_syntax::Span;

use crate::{Flow, Outcome, Pattern, State, StateKind};

/// Past this many errors that a state can lead to, the rest are left unnamed.
const MOST_NAMED_ENDS: usize = 32;

/// The states that the searches from all of a flow's catchers may visit, which is enough for a loop
/// of a thousand that each have a catcher. Each search may visit the lesser number in any case.
const VISITS_A_FLOW: usize = 3_000_000;
const VISITS_A_CATCHER: usize = 64;

/// What may end a loop, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Guard {
    None,
    /// A function, which may count the passes and throw.
    Function,
    /// A Choice, or a task that waits for someone's answer.
    Decision,
    /// The search gave up, so there may be no way back.
    Unexplored,
}

/// The paths from a catcher's `Next` to the state that failed.
pub(super) struct WayBack {
    /// The least time on any of them.
    pub(super) wait: Duration,
    /// That of the least guarded.
    pub(super) guard: Guard,
    /// What the first Choice that counts compares with.
    pub(super) bound: Option<(u64, Span)>,
}

/// What is worked out once for a flow, so that a long line of catchers is not walked from each.
pub(super) struct Paths<'a> {
    states: &'a [State],
    /// The states whose `Next` is each state.
    before: Vec<Vec<usize>>,
    ends: Vec<Vec<Outcome>>,
    next_choice: Vec<Option<usize>>,
    /// False for a state that no loop leads to, or that leads to none.
    may_loop: Vec<bool>,
    visits_a_catcher: usize,
}

impl<'a> Paths<'a> {
    pub(super) fn of(flow: &'a Flow) -> Self {
        let states = &flow.states[..];
        let mut before = vec![Vec::new(); states.len()];
        for (index, state) in states.iter().enumerate() {
            state.next.iter().for_each(|&next| before[next].push(index));
        }
        let catchers: usize = states.iter().map(|state| state.catchers.len()).sum();
        let mut paths = Self {
            visits_a_catcher: (VISITS_A_FLOW / catchers.max(1)).max(VISITS_A_CATCHER),
            states,
            before,
            ends: vec![Vec::new(); states.len()],
            next_choice: vec![None; states.len()],
            may_loop: between_loops(states),
        };
        for (index, state) in states.iter().enumerate() {
            match &state.kind {
                StateKind::Choice { .. } => paths.spread_choice(index),
                StateKind::Fail { error } => {
                    paths.spread_end(index, Outcome::Raised(error.as_deref().map(Arc::from)))
                }
                _ if state.next.is_empty() => paths.spread_end(index, Outcome::Succeeded),
                _ => {}
            }
        }
        paths
    }

    fn spread_end(&mut self, end: usize, outcome: Outcome) {
        let mut pending = vec![(end, outcome)];
        while let Some((index, mut outcome)) = pending.pop() {
            let ends = &mut self.ends[index];
            if ends.len() >= MOST_NAMED_ENDS && outcome != Outcome::Succeeded {
                outcome = Outcome::Raised(None);
            }
            if !ends.contains(&outcome) {
                pending.extend(self.before[index].iter().map(|&from| (from, outcome.clone())));
                ends.push(outcome);
            }
        }
    }

    fn spread_choice(&mut self, choice: usize) {
        let mut pending = vec![choice];
        while let Some(index) = pending.pop() {
            let is_choice = matches!(self.states[index].kind, StateKind::Choice { .. });
            if self.next_choice[index].is_none() && (index == choice || !is_choice) {
                self.next_choice[index] = Some(choice);
                pending.extend(&self.before[index]);
            }
        }
    }

    /// How the flow can end from a state. Never empty.
    pub(super) fn outcomes(&self, start: usize) -> Vec<Outcome> {
        match &self.ends[start][..] {
            [] => vec![Outcome::Succeeded],
            ends => ends.to_vec(),
        }
    }

    /// The first Choice at or after a state.
    pub(super) fn next_choice(&self, start: usize) -> Option<usize> {
        self.next_choice[start]
    }

    pub(super) fn way_back(&self, start: usize, failed: usize) -> Option<WayBack> {
        if !self.may_loop[failed] {
            return None;
        }
        let mut way: Option<(Duration, Guard)> = None;
        let mut bound = None;
        let mut seen = BTreeSet::new();
        let mut frontier = BinaryHeap::from([Reverse((Duration::ZERO, Guard::None, start))]);
        while let Some(Reverse((mut waited, guard, index))) = frontier.pop() {
            if index == failed {
                way = Some(way.map_or((waited, guard), |(wait, least)| (wait, least.min(guard))));
                continue;
            }
            if !self.may_loop[index] || !seen.insert((index, guard)) {
                continue;
            }
            if seen.len() > self.visits_a_catcher {
                way = way.or(Some((waited, Guard::Unexplored)));
                break;
            }
            let state = &self.states[index];
            match &state.kind {
                StateKind::Wait(time) => {
                    waited = waited.saturating_add(time.value().copied().unwrap_or_default())
                }
                StateKind::Choice { bound: own, .. } => bound = bound.or_else(|| own.clone()),
                _ => {}
            }
            let guard = guard.max(guard_of(state));
            frontier.extend(state.next.iter().map(|&next| Reverse((waited, guard, next))));
        }
        way.map(|(wait, guard)| WayBack { wait, guard, bound })
    }
}

fn guard_of(state: &State) -> Guard {
    match &state.kind {
        StateKind::Choice { .. } => Guard::Decision,
        StateKind::Task(task) if task.pattern == Pattern::Callback => Guard::Decision,
        StateKind::Task(task) if task.service.as_deref() == Some("lambda") => Guard::Function,
        _ => Guard::None,
    }
}

fn between_loops(states: &[State]) -> Vec<bool> {
    let (mut onward, mut back) = (Vec::new(), vec![Vec::new(); states.len()]);
    for (index, state) in states.iter().enumerate() {
        let next = state.next.iter().copied().chain(state.catchers.iter().map(|it| it.next));
        onward.push(Vec::from_iter(next.inspect(|&next| back[next].push(index))));
    }
    reached_from_loops(&onward).zip(reached_from_loops(&back)).map(|(a, b)| a && b).collect()
}

/// What is left once states that nothing leads to are taken away, one after another.
fn reached_from_loops(ways_on: &[Vec<usize>]) -> impl Iterator<Item = bool> {
    let mut ways_in = vec![0_usize; ways_on.len()];
    ways_on.iter().flatten().for_each(|&next| ways_in[next] += 1);
    let mut free: Vec<_> = (0..ways_on.len()).filter(|&index| ways_in[index] == 0).collect();
    while let Some(index) = free.pop() {
        for &next in &ways_on[index] {
            ways_in[next] -= 1;
            if ways_in[next] == 0 {
                free.push(next);
            }
        }
    }
    ways_in.into_iter().map(|count| count > 0)
}
