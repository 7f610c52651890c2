//! What a state's catchers do with its failure: try it again, or go on to some end.

use std::time::Duration;

use ninefold_syntax::Span;

use super::onward::{Guard, Paths, WayBack};
use crate::{
    Backoff, Behaviour, Catcher, Count, Doubt, Flow, Layer, Matcher, Origin, Policy, Role, State,
    StateKind, Valued,
};

/// The passes of a loop whose Choice compares nothing with a number.
const ASSUMED_PASSES: u64 = 3;

pub(super) struct Catches<'a> {
    flow: &'a Flow,
    paths: Paths<'a>,
}

impl<'a> Catches<'a> {
    pub(super) fn of(flow: &'a Flow) -> Self {
        Self { flow, paths: Paths::of(flow) }
    }

    /// A catcher that leads back to its state is a retry. What is caught for good ends as its path does.
    pub(super) fn layers(&self, index: usize, limit: Option<&Valued<Duration>>) -> Vec<Layer> {
        let catchers = &self.flow.states[index].catchers;
        let ends = |catcher: &Catcher| (matcher(catcher), self.paths.outcomes(catcher.next));
        let onward = (!catchers.is_empty()).then(|| {
            Layer::translate("Catch", Role::Workflow, catchers.iter().map(ends).collect())
        });
        self.retry(index, limit).into_iter().chain(onward).collect()
    }

    fn retry(&self, index: usize, limit: Option<&Valued<Duration>>) -> Option<Layer> {
        let state = &self.flow.states[index];
        let ways: Vec<_> = state
            .catchers
            .iter()
            .map(|catcher| (catcher, self.paths.way_back(catcher.next, index)))
            .collect();
        let (looping, _) = ways.iter().find(|(_, way)| way.is_some())?;
        let policy = |(catcher, way): &(&Catcher, Option<WayBack>)| {
            let backoff = Backoff::fixed(way.as_ref().map(|way| way.wait).unwrap_or_default());
            let policy =
                Policy::new(matcher(catcher), passes(way.as_ref(), &catcher.span), backoff);
            match limit {
                Some(limit) => policy.until_age(limit.clone()),
                None => Policy {
                    ended_by: Some("until the execution has 25,000 events".to_owned()),
                    ..policy
                },
            }
        };
        let owner = format!("Catch back to \"{}\"", state.name);
        let layer = Layer::retry(owner, Role::Workflow, ways.iter().map(policy).collect());
        let moves_on = ways
            .iter()
            .all(|(catcher, way)| way.is_none() || self.rejoins_a_loop(state, catcher.next));
        Some(if moves_on { over_items(layer, &looping.span) } else { layer }.at(&looping.span))
    }

    /// Whether a failure goes on to the same Choice as a success, and that looks for no failure.
    fn rejoins_a_loop(&self, state: &State, caught: usize) -> bool {
        let choice = self.paths.next_choice(caught).filter(|&at| {
            matches!(self.flow.states[at].kind, StateKind::Choice { tests_failure: false, .. })
        });
        choice.is_some() && state.next.iter().any(|&next| self.paths.next_choice(next) == choice)
    }
}

fn matcher(catcher: &Catcher) -> Matcher {
    Matcher::ErrorNames(catcher.errors.as_slice().into())
}

/// A loop that takes another item on each pass repeats no call.
fn over_items(layer: Layer, catcher: &Span) -> Layer {
    let reason = format!("the loop from {catcher} is taken to go on to another item");
    let attempts = Valued::assumed(Count::ONE, reason.clone(), Some(catcher.clone()));
    let once = |policy: &Policy| Policy { attempts: attempts.clone(), ..policy.clone() };
    let behaviour = Behaviour::Retry(layer.policies().iter().map(once).collect());
    Layer { behaviour, doubt: Some(Doubt::unless(reason, layer.behaviour)), ..layer }
}

fn passes(way: Option<&WayBack>, catcher: &Span) -> Valued<Count> {
    let set = |value| Valued { value, origin: Origin::Set(catcher.clone()) };
    let Some(way) = way else { return set(Count::ONE) };
    let assumed = |value, reason: String| Valued::assumed(value, reason, Some(catcher.clone()));
    match (way.guard, &way.bound) {
        (Guard::None, _) => set(Count::Unbounded),
        (Guard::Function, _) => assumed(
            Count::Unbounded,
            format!("the function on the way back from {catcher} is taken never to end the loop"),
        ),
        (Guard::Unexplored, _) => assumed(
            Count::Unbounded,
            format!("the way on from {catcher} is too long to follow, and is taken to lead back"),
        ),
        (Guard::Decision, Some((bound, span))) => {
            let reason = format!("the Choice at {span} is taken to allow {bound} retries");
            Valued::assumed(Count::from_retries(*bound), reason, Some(span.clone()))
        }
        (Guard::Decision, None) => assumed(
            Count::Finite(ASSUMED_PASSES),
            format!("the loop from {catcher} is taken to end after {ASSUMED_PASSES} passes"),
        ),
    }
}
