//! The layers that a workflow puts round each of its tasks.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::sync::Arc;
use std::time::Duration;

use ninefold_syntax::Span;

use crate::{
    Backoff, Behaviour, Catcher, Count, Flow, Given, Jitter, Knob, Layer, Matcher, Origin, Outcome,
    Pattern, Policy, Retrier, Role, State, StateKind, Symptom, Task, Valued, Workflow,
    states_error,
};

const EXPRESS_LIMIT: Duration = Duration::from_secs(300);
const HTTP_TASK_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_RETRIES: u64 = 3;
/// The passes of a loop whose Choice compares nothing with a number.
const ASSUMED_PASSES: u64 = 3;

/// A task, and what is round it.
pub(super) struct Placed<'a> {
    pub(super) state: &'a State,
    pub(super) task: &'a Task,
    /// From the task's own timeout out to the workflow's.
    pub(super) layers: Vec<Arc<Layer>>,
}

pub(super) fn tasks(workflow: &Workflow) -> Vec<Placed<'_>> {
    let limit = match workflow.timeout.clone() {
        Given::Set(limit, span) if !workflow.express || limit < EXPRESS_LIMIT => {
            Some(Valued::set(limit, span))
        }
        _ => workflow.express.then(|| Valued::by_default(EXPRESS_LIMIT)),
    };
    let stop =
        |limit| Behaviour::Deadline { limit, outcome: Outcome::named(states_error::TIMEOUT) };
    let outer: Vec<_> = limit
        .iter()
        .map(|limit| Arc::new(Layer::new("workflow", Role::Workflow, stop(limit.clone()))))
        .collect();
    let mut placed = Vec::new();
    collect(&workflow.flow, &outer, limit.as_ref(), &mut placed);
    placed
}

fn collect<'a>(
    flow: &'a Flow,
    outer: &[Arc<Layer>],
    limit: Option<&Valued<Duration>>,
    placed: &mut Vec<Placed<'a>>,
) {
    for (index, state) in flow.states.iter().enumerate() {
        let round = |own: Vec<Layer>| -> Vec<Arc<Layer>> {
            let own = own.into_iter().chain(retriers(state)).chain(catchers(flow, index, limit));
            own.map(Arc::new).chain(outer.iter().cloned()).collect()
        };
        match &state.kind {
            StateKind::Task(task) => {
                placed.push(Placed { state, task, layers: round(task_wait(task)) })
            }
            StateKind::Parallel(branches) => {
                let layers = round(Vec::new());
                branches.iter().for_each(|branch| collect(branch, &layers, limit, placed));
            }
            StateKind::Map { processor, tolerates_failures } => {
                // A call that fails for good fails every item, and so passes any tolerance.
                let passed = vec![(
                    Matcher::Failure,
                    vec![Outcome::named(states_error::TOO_MANY_FAILED_ITEMS)],
                )];
                let own =
                    tolerates_failures.then(|| Layer::translate("Map", Role::Workflow, passed));
                collect(processor, &round(own.into_iter().collect()), limit, placed);
            }
            _ => {}
        }
    }
}

fn task_wait(task: &Task) -> Vec<Layer> {
    let awaits_token = task.pattern == Pattern::Callback;
    let (limit, error) = match (task.heartbeat.value(), task.timeout.value()) {
        (Some(beat), whole) if awaits_token && whole.is_none_or(|whole| beat < whole) => {
            (&task.heartbeat, states_error::HEARTBEAT_TIMEOUT)
        }
        _ => (&task.timeout, states_error::TIMEOUT),
    };
    let wait = Layer::wait(
        "task",
        Role::Workflow,
        limit.clone().map(Some).or_default(None),
        Outcome::named(error),
    );
    let callback =
        awaits_token.then(|| Layer::new("task", Role::Workflow, Behaviour::AwaitCallback));
    callback.into_iter().chain([wait]).collect()
}

impl Placed<'_> {
    /// The layers that turn a failed direct integration into the names that its retriers look for.
    pub(super) fn integration(&self) -> Vec<Layer> {
        let service = self.task.service.as_deref().unwrap_or_default();
        let matchers = self.layers.iter().flat_map(|layer| -> Vec<&Matcher> {
            match &layer.behaviour {
                Behaviour::Translate(rules) => rules.iter().map(|(matcher, _)| matcher).collect(),
                _ => layer.policies().iter().map(|policy| &policy.retries_on).collect(),
            }
        });
        let listed: BTreeSet<&String> = matchers
            .flat_map(|matcher| match matcher {
                Matcher::ErrorNames(names) => &names[..],
                _ => &[],
            })
            .collect();
        let reported = |symptom| {
            let names =
                listed.iter().filter(|name| states_error::may_report(name, service, symptom));
            let mut outcomes: Vec<_> = names.map(|name| Outcome::named(name)).collect();
            if outcomes.is_empty() {
                outcomes.push(Outcome::named(states_error::unlisted(service, symptom)));
            }
            (Matcher::Exactly(Outcome::Failed(symptom)), outcomes)
        };
        let names = Layer::translate(
            "task",
            Role::Workflow,
            vec![reported(Symptom::Error), reported(Symptom::Throttle)],
        );
        let socket = (service == "http").then(|| {
            let limit = Valued::by_default(Some(HTTP_TASK_TIMEOUT));
            Layer::wait(
                "HTTP task",
                Role::Workflow,
                limit,
                Outcome::named(states_error::HTTP_SOCKET),
            )
        });
        socket.into_iter().chain([names]).collect()
    }
}

fn retriers(state: &State) -> Option<Layer> {
    let policy = |retrier: &Retrier| {
        let interval = retrier.interval.value().copied().unwrap_or(Duration::from_secs(1));
        let backoff = Backoff::exponential(
            interval,
            retrier.backoff_rate.value().map_or(2.0, |rate| rate.max(1.0)),
        )
        .with_cap(retrier.max_delay.value().copied())
        .with_jitter(if retrier.full_jitter { Jitter::FULL } else { Jitter::None });
        let attempts = retrier.retries.clone().or_default(DEFAULT_RETRIES).map(Count::from_retries);
        Policy::new(Matcher::ErrorNames(retrier.errors.as_slice().into()), attempts, backoff)
            .set_by(Knob::retries("MaxAttempts", "in the retrier"))
    };
    let last = state.retriers.last()?;
    let policies = state.retriers.iter().map(policy).collect();
    Some(
        Layer::retry(format!("Retry in \"{}\"", state.name), Role::Workflow, policies)
            .at(&last.span),
    )
}

/// A catcher that leads back to its state is a retry. What is caught for good ends as its path does.
fn catchers(flow: &Flow, index: usize, limit: Option<&Valued<Duration>>) -> Vec<Layer> {
    let state = &flow.states[index];
    let paths: Vec<_> = state
        .catchers
        .iter()
        .map(|catcher| (catcher, Onward::from(flow, catcher.next, index)))
        .collect();
    let matcher = |catcher: &Catcher| Matcher::ErrorNames(catcher.errors.as_slice().into());
    let mut layers = Vec::new();
    if let Some((looping, _)) = paths.iter().find(|(_, onward)| onward.wait_before_return.is_some())
    {
        let policy = |(catcher, onward): &(&Catcher, Onward)| {
            let backoff = Backoff::fixed(onward.wait_before_return.unwrap_or_default());
            let policy = Policy::new(matcher(catcher), onward.passes(&catcher.span), backoff);
            match limit {
                Some(limit) => policy.until_age(limit.clone()),
                None => Policy {
                    ended_by: Some("until the execution has 25,000 events".to_owned()),
                    ..policy
                },
            }
        };
        let owner = format!("Catch back to \"{}\"", state.name);
        layers.push(
            Layer::retry(owner, Role::Workflow, paths.iter().map(policy).collect())
                .at(&looping.span),
        );
    }
    if !paths.is_empty() {
        let rules = paths
            .into_iter()
            .map(|(catcher, onward)| (matcher(catcher), onward.outcomes))
            .collect();
        layers.push(Layer::translate("Catch", Role::Workflow, rules));
    }
    layers
}

/// Where a flow can go from a catcher's `Next`, short of the state that failed.
struct Onward {
    /// How the flow can end.
    outcomes: Vec<Outcome>,
    /// The least time on a way back to the state, if there is one.
    wait_before_return: Option<Duration>,
    /// Some way back passes no Choice.
    returns_unguarded: bool,
    /// What the first Choice that counts compares with.
    bound: Option<(u64, Span)>,
}

impl Onward {
    fn from(flow: &Flow, start: usize, failed: usize) -> Self {
        let mut onward = Self {
            outcomes: Vec::new(),
            wait_before_return: None,
            returns_unguarded: false,
            bound: None,
        };
        let mut seen = BTreeSet::new();
        let mut frontier = BinaryHeap::from([Reverse((Duration::ZERO, false, start))]);
        while let Some(Reverse((waited, is_guarded, index))) = frontier.pop() {
            if index == failed {
                onward.wait_before_return.get_or_insert(waited);
                onward.returns_unguarded |= !is_guarded;
                continue;
            }
            let Some(state) = flow.states.get(index).filter(|_| seen.insert((index, is_guarded)))
            else {
                continue;
            };
            let (mut waited, mut is_guarded) = (waited, is_guarded);
            match &state.kind {
                StateKind::Wait(time) => {
                    waited = waited.saturating_add(time.value().copied().unwrap_or_default())
                }
                StateKind::Choice { bound } => {
                    is_guarded = true;
                    onward.bound = onward.bound.take().or_else(|| bound.clone());
                }
                StateKind::Fail { error } => {
                    onward.end_with(Outcome::Raised(error.as_deref().map(Arc::from)))
                }
                _ if state.next.is_empty() => onward.end_with(Outcome::Succeeded),
                _ => {}
            }
            frontier.extend(state.next.iter().map(|&next| Reverse((waited, is_guarded, next))));
        }
        if onward.outcomes.is_empty() {
            onward.outcomes.push(Outcome::Succeeded);
        }
        onward
    }

    fn end_with(&mut self, outcome: Outcome) {
        if !self.outcomes.contains(&outcome) {
            self.outcomes.push(outcome);
        }
    }

    fn passes(&self, catcher: &Span) -> Valued<Count> {
        let origin = Origin::Set(catcher.clone());
        match (&self.bound, self.wait_before_return) {
            (_, None) => Valued { value: Count::ONE, origin },
            _ if self.returns_unguarded => Valued { value: Count::Unbounded, origin },
            (Some((bound, span)), _) => {
                let reason = format!("the Choice at {span} is taken to allow {bound} retries");
                Valued::assumed(Count::from_retries(*bound), reason, Some(span.clone()))
            }
            (None, _) => {
                let reason = format!(
                    "a Choice is taken to end the loop from {catcher} after {ASSUMED_PASSES} passes"
                );
                Valued::assumed(Count::Finite(ASSUMED_PASSES), reason, Some(catcher.clone()))
            }
        }
    }
}
