//! One call, everything that can repeat it, and how sure the count is.

use std::sync::Arc;

use ninefold_syntax::Span;

use super::route::{Link, Route};
use crate::{
    App, Behaviour, Call, Count, Fault, FunctionId, Identity, Layer, Policy, Safety, Tally, Task,
    TriggerId, WorkflowId,
};

/// Each doubt costs a count of the whole chain, so past this many they are tested only together.
const DOUBTS_TESTED_ALONE: usize = 8;

/// From a trigger to one outgoing call.
#[derive(Clone, Debug)]
pub struct Chain {
    pub call: CallSite,
    pub maker: Maker,
    /// What leads to the caller, nearest first. Empty if nothing is known to.
    pub route: Vec<Link>,
    /// Innermost first.
    pub layers: Vec<Arc<Layer>>,
    /// How many of the last layers are outside the caller.
    pub route_layers: usize,
    pub safety: Safety,
    pub tally: Tally,
    /// The counts if an assumption is wrong.
    pub alternatives: Vec<Tally>,
    /// The assumptions that decide the count.
    pub assumptions: Vec<String>,
    pub behind_queue: bool,
}

/// Where in the [`App`] a chain's call is.
#[derive(Clone, Debug)]
pub enum Maker {
    /// `call` is an index into the function's calls, or `None` if its code was not read.
    Function {
        id: FunctionId,
        call: Option<usize>,
    },
    Task {
        workflow: WorkflowId,
        task: Arc<Task>,
    },
    Trigger(TriggerId),
}

/// The call that is made to fail.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub caller: Identity,
    pub caller_kind: CallerKind,
    pub service: Option<String>,
    pub operation: Option<String>,
    /// `None` for the call that stands in for code which can't be read.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallerKind {
    Function,
    Workflow,
    /// A rule, subscription, pipe or API that makes the call itself.
    Service,
}

/// A layer that has attempts, as a row of the chain's table.
#[derive(Clone, Copy, Debug)]
pub struct Factor<'a> {
    /// Its place in [`Chain::layers`].
    pub index: usize,
    pub layer: &'a Layer,
    pub policy: &'a Policy,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Multiplies,
    /// It is handed no outcome that it retries.
    Idle,
    /// It retries only a refused hand-over.
    Delivery,
}

impl Factor<'_> {
    /// What it multiplies `configured` by.
    pub fn multiplier(&self) -> Count {
        if self.effect == Effect::Multiplies { self.policy.attempts.value } else { Count::ONE }
    }

    /// Where its attempts are set, or else where it is declared.
    pub fn span(&self) -> Option<&Span> {
        self.policy.attempts.origin.span().or(self.layer.span.as_ref())
    }
}

impl Chain {
    /// The chains of one call over several ways and routes, without those that another outdoes on every count.
    pub(super) fn worst_of(
        call: &CallSite,
        ways: &[(Maker, Vec<Arc<Layer>>)],
        routes: &[Route],
    ) -> Vec<Self> {
        let outdoes = |a: &Self, b: &Self| {
            a.tally.configured >= b.tally.configured
                && Fault::ALL
                    .into_iter()
                    .all(|fault| a.tally.reachable[fault] >= b.tally.reachable[fault])
        };
        let mut worst: Vec<Self> = Vec::new();
        for chain in ways.iter().flat_map(|(maker, inner)| {
            routes.iter().map(|route| Self::count(call, maker, inner, route))
        }) {
            if !worst.iter().any(|kept| outdoes(kept, &chain)) {
                worst.retain(|kept| !outdoes(&chain, kept));
                worst.push(chain);
            }
        }
        worst
    }

    fn count(call: &CallSite, maker: &Maker, inner: &[Arc<Layer>], route: &Route) -> Self {
        let layers: Vec<_> = inner.iter().chain(&route.layers).cloned().collect();
        let doubts: Vec<_> = layers
            .iter()
            .enumerate()
            .filter_map(|(index, layer)| Some((index, layer.doubt.as_ref()?)))
            .collect();
        let tally_if = |is_wrong: &dyn Fn(usize, &crate::Doubt) -> bool| {
            let mut behaviours: Vec<&Behaviour> =
                layers.iter().map(|layer| &layer.behaviour).collect();
            for &(index, doubt) in doubts.iter().filter(|(index, doubt)| is_wrong(*index, doubt)) {
                behaviours[index] = &doubt.instead;
            }
            Tally::of(&behaviours)
        };
        let as_read = tally_if(&|_, _| false);
        let mut tally = as_read.clone();
        if doubts.iter().any(|(_, doubt)| doubt.as_likely) {
            tally = tally.higher(&tally_if(&|_, doubt| doubt.as_likely));
        }
        let mut alternatives = Vec::new();
        let mut assumptions = route.assumptions.clone();
        if (2..=DOUBTS_TESTED_ALONE).contains(&doubts.len()) {
            for &(index, doubt) in &doubts {
                let other = tally_if(&|at, _| at == index);
                if !other.has_counts_of(&as_read) {
                    assumptions.push(doubt.reason.clone());
                    alternatives.push(other);
                }
            }
        }
        if !doubts.is_empty() {
            let all_wrong = tally_if(&|_, _| true);
            if !all_wrong.has_counts_of(&as_read) {
                if alternatives.is_empty() {
                    assumptions.extend(doubts.iter().map(|(_, doubt)| doubt.reason.clone()));
                }
                alternatives.push(all_wrong);
            }
        }
        if call.span.is_none() {
            assumptions.push(super::code::UNREAD.to_owned());
        }
        if !tally.has_counts_of(&as_read) {
            alternatives.push(as_read);
        }
        assumptions.sort();
        assumptions.dedup();
        let (call, behind_queue) = (call.clone(), route.behind_queue);
        Self {
            call,
            maker: maker.clone(),
            route: route.links.clone(),
            route_layers: route.layers.len(),
            safety: Safety::Unknown,
            layers,
            tally,
            alternatives,
            assumptions,
            behind_queue,
        }
    }

    /// The call in a function's code, if it was read.
    pub fn call_in<'a>(&self, app: &'a App) -> Option<&'a Call> {
        let Maker::Function { id, call } = self.maker else { return None };
        app.functions[id.0].calls.as_ref()?.get(call?)
    }

    pub fn is_assumed(&self) -> bool {
        !self.assumptions.is_empty()
    }

    /// The layers that have attempts, outermost first.
    pub fn factors(&self) -> impl DoubleEndedIterator<Item = Factor<'_>> {
        self.layers.iter().enumerate().rev().filter_map(|(index, layer)| {
            let (policy, effect) = match (&layer.behaviour, self.tally.parts[index].policy) {
                (Behaviour::Retry(policies), Some(used)) => (&policies[used], Effect::Multiplies),
                (Behaviour::Retry(policies), None) => {
                    (policies.iter().max_by_key(|policy| policy.attempts.value)?, Effect::Idle)
                }
                (Behaviour::Deliver(policy), _) => (&**policy, Effect::Delivery),
                _ => return None,
            };
            Some(Factor { index, layer, policy, effect })
        })
    }

    /// The counts with other attempts for some layers, each given by its index.
    pub fn tally_with(&self, changes: &[(usize, u64)]) -> Tally {
        let change = |&(index, attempts): &(usize, u64)| {
            let lower = |policy: &Policy| {
                policy.with_attempts(policy.attempts.value.min(Count::Finite(attempts)))
            };
            (index, Behaviour::Retry(self.layers[index].policies().iter().map(lower).collect()))
        };
        let changed: Vec<_> = changes.iter().map(change).collect();
        let mut behaviours: Vec<&Behaviour> =
            self.layers.iter().map(|layer| &layer.behaviour).collect();
        for (index, behaviour) in &changed {
            behaviours[*index] = behaviour;
        }
        Tally::of(&behaviours)
    }
}
