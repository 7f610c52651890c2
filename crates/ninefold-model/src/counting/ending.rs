//! The ways in which each level of a chain can end, under one fault.

use std::ops::Range;
use std::time::Duration;

use super::pace::{Pace, longest};
use crate::{Behaviour, Count, Fault, Outcome, Policy, Symptom};

/// One outcome of a level, with the most requests and the range of time that lead to it.
#[derive(Clone, Debug)]
struct Ending {
    outcome: Outcome,
    requests: Count,
    fastest: Duration,
    slowest: Duration,
}

impl Ending {
    fn at(outcome: Outcome, requests: Count, time: Duration) -> Self {
        Self { outcome, requests, fastest: time, slowest: time }
    }

    fn widened(self, other: Self) -> Self {
        Self {
            outcome: self.outcome,
            requests: self.requests.max(other.requests),
            fastest: self.fastest.min(other.fastest),
            slowest: self.slowest.max(other.slowest),
        }
    }

    fn hung(requests: Count) -> Self {
        Self::at(Outcome::Hung, requests, Duration::MAX)
    }
}

/// Level 0 is one request, and level `n` is the first `n` layers round it.
pub(super) struct Levels<'a> {
    layers: &'a [&'a Behaviour],
    endings: Vec<Vec<Ending>>,
}

impl<'a> Levels<'a> {
    pub(super) fn new(layers: &'a [&'a Behaviour], fault: Fault) -> Self {
        let request = match fault {
            Fault::Error => Ending::at(Outcome::Failed(Symptom::Error), Count::ONE, Duration::ZERO),
            Fault::Throttle => {
                Ending::at(Outcome::Failed(Symptom::Throttle), Count::ONE, Duration::ZERO)
            }
            Fault::Hang => Ending::hung(Count::ONE),
        };
        let mut levels = Self { layers, endings: Vec::with_capacity(layers.len() + 1) };
        levels.endings.push(vec![request]);
        for index in 0..layers.len() {
            let endings = merged(levels.through(index));
            levels.endings.push(endings);
        }
        levels
    }

    /// The policies of a layer that own an outcome which it is handed.
    pub(super) fn policies_used(&self, layer: usize) -> impl Iterator<Item = usize> {
        let policies = match self.layers[layer] {
            Behaviour::Retry(policies) => policies.as_slice(),
            _ => &[],
        };
        self.endings[layer].iter().filter_map(|ending| owner(policies, ending))
    }

    /// The most requests that a level starts if it is stopped after `budget`.
    pub(super) fn within(&self, level: usize, budget: Duration) -> Count {
        if budget.is_zero() {
            return Count::ZERO;
        }
        let Some(inner) = level.checked_sub(1) else { return Count::ONE };
        match self.layers[inner] {
            _ if budget == Duration::MAX => self.most(level),
            Behaviour::Wait { .. } => self.most(level),
            Behaviour::Deadline { limit, .. } => self.within(inner, budget.min(limit.value)),
            Behaviour::Retry(policies) => {
                // Taking the best of each part on its own keeps this linear, and can only overcount.
                let mut before_last = Count::ZERO;
                let mut left = None;
                for (policy, attempt) in retried(policies, &self.endings[inner]) {
                    let pace = Pace::fastest(policy, attempt.fastest, budget);
                    before_last = before_last.max(pace.retries * attempt.requests);
                    left = left.max(Some(budget.saturating_sub(pace.last_start)));
                }
                (before_last + self.within(inner, left.unwrap_or(budget)))
                    .max(self.within_one_pass(inner, budget, left))
            }
            _ => self.within(inner, budget),
        }
    }

    /// With several endings, one that is not retried may send more in one pass than the rest in many.
    fn within_one_pass(&self, inner: usize, budget: Duration, left: Option<Duration>) -> Count {
        let fits = |ending: &&Ending| left.is_some() && ending.fastest < budget;
        self.endings[inner]
            .iter()
            .filter(fits)
            .map(|ending| ending.requests)
            .max()
            .unwrap_or(Count::ZERO)
    }

    /// The least and the most time that all the layers take.
    pub(super) fn time(&self) -> Range<Duration> {
        let endings = self.endings[self.layers.len()].iter().cloned();
        endings.reduce(Ending::widened).map_or_else(Range::default, |any| any.fastest..any.slowest)
    }

    fn most(&self, level: usize) -> Count {
        self.endings[level].iter().map(|ending| ending.requests).max().unwrap_or(Count::ZERO)
    }

    /// The endings of a layer, from those that it is handed.
    fn through(&self, layer: usize) -> Vec<Ending> {
        let handed = &self.endings[layer];
        let cut = |limit: Duration| {
            let in_time = handed.iter().filter(move |ending| ending.fastest < limit);
            in_time
                .map(move |ending| Ending { slowest: ending.slowest.min(limit), ..ending.clone() })
        };
        match self.layers[layer] {
            Behaviour::Retry(policies) => after_retries(policies, handed),
            Behaviour::Deliver(_) => handed.clone(),
            Behaviour::Deadline { limit, outcome } => {
                let limit = limit.value;
                let can_pass =
                    handed.iter().any(|ending| ending.slowest > limit || ending.fastest >= limit);
                let requests = self.within(layer, limit);
                let stopped = can_pass.then(|| Ending::at(outcome.clone(), requests, limit));
                let fit =
                    |ending: Ending| Ending { requests: ending.requests.min(requests), ..ending };
                cut(limit).map(fit).chain(stopped).collect()
            }
            Behaviour::Wait { limit, outcome } => {
                let Some(limit) = limit.value else { return handed.clone() };
                let late = handed
                    .iter()
                    .filter(|ending| ending.slowest > limit || ending.fastest >= limit);
                cut(limit)
                    .chain(late.map(|ending| Ending::at(outcome.clone(), ending.requests, limit)))
                    .collect()
            }
            behaviour @ Behaviour::Translate(_) => {
                let mut endings = Vec::with_capacity(handed.len());
                for ending in handed {
                    let outcomes = behaviour.translated(&ending.outcome).iter().cloned();
                    endings.extend(outcomes.map(|outcome| Ending { outcome, ..*ending }));
                }
                endings
            }
            Behaviour::AwaitCallback => {
                let stall = |ending: &Ending| match ending.outcome {
                    Outcome::Succeeded => Ending::hung(ending.requests),
                    _ => ending.clone(),
                };
                handed.iter().map(stall).collect()
            }
        }
    }
}

fn owner(policies: &[Policy], ending: &Ending) -> Option<usize> {
    policies.iter().position(|policy| policy.retries_on.matches(&ending.outcome))
}

/// Each policy that is used, with one ending as wide as all that are retried: a run may mix them.
fn retried<'a>(
    policies: &'a [Policy],
    handed: &'a [Ending],
) -> impl Iterator<Item = (&'a Policy, Ending)> {
    let owned =
        handed.iter().filter_map(|ending| Some((&policies[owner(policies, ending)?], ending)));
    let any = owned.clone().map(|(_, ending)| ending.clone()).reduce(Ending::widened);
    owned.filter_map(move |(policy, ending)| {
        Some((policy, Ending { outcome: ending.outcome.clone(), ..any.clone()? }))
    })
}

/// The attempts before the last all end in a retried outcome. The last may end in any.
fn after_retries(policies: &[Policy], handed: &[Ending]) -> Vec<Ending> {
    let mut requests_before = Count::ZERO;
    let mut latest_start = Duration::ZERO;
    let mut earliest_starts = Vec::with_capacity(handed.len());
    for (policy, attempt) in retried(policies, handed) {
        let pace = Pace::fastest(policy, attempt.fastest, Duration::MAX);
        requests_before = requests_before.max(pace.retries * attempt.requests);
        latest_start = latest_start.max(longest(policy, pace.retries, attempt.slowest));
        earliest_starts
            .push((pace.gives_up_from(policy, attempt.fastest..attempt.slowest), attempt.outcome));
    }
    let finish = |ending: &Ending| {
        let exhausted = earliest_starts.iter().find(|(_, outcome)| *outcome == ending.outcome);
        let earliest_start = exhausted.map_or(Duration::ZERO, |&(start, _)| start);
        let requests = requests_before + ending.requests;

        if earliest_start == Duration::MAX {
            return Ending::hung(requests);
        }
        Ending {
            outcome: ending.outcome.clone(),
            requests,
            fastest: earliest_start.saturating_add(ending.fastest),
            slowest: latest_start.max(earliest_start).saturating_add(ending.slowest),
        }
    };
    handed.iter().map(finish).collect()
}

/// One ending for each outcome, wide enough to hold all that led to it.
fn merged(mut endings: Vec<Ending>) -> Vec<Ending> {
    for at in (1..endings.len()).rev() {
        if let Some(first) = endings[..at].iter().position(|it| it.outcome == endings[at].outcome) {
            endings[first] = endings.remove(at).widened(endings[first].clone());
        }
    }
    endings
}
