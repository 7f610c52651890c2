//! The layers that a workflow puts round each of its tasks.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::catchers::Catches;
use crate::{
    Backoff, Behaviour, Count, Flow, Given, Jitter, Knob, Layer, Matcher, Outcome, Pattern, Policy,
    Retrier, Role, State, StateKind, Symptom, Task, Valued, Workflow, states_error,
};

const EXPRESS_LIMIT: Duration = Duration::from_secs(300);
const HTTP_TASK_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_RETRIES: u64 = 3;
/// A Standard execution fails at 25,000 events, and an attempt writes three: scheduled, started and failed.
const ATTEMPTS_IN_A_HISTORY: Count = Count::Finite(25_000 / 3);

/// A task, and what is round it.
pub(super) struct Placed<'a> {
    pub(super) state: &'a State,
    pub(super) task: &'a Arc<Task>,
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
    let outer: Vec<_> = limit.iter().cloned().map(deadline).map(Arc::new).collect();
    let mut placed = Vec::new();
    collect(&workflow.flow, &outer, limit.as_ref(), workflow.express, &mut placed);
    placed
}

fn deadline(limit: Valued<Duration>) -> Layer {
    let outcome = Outcome::named(states_error::TIMEOUT);
    Layer::new("workflow", Role::Workflow, Behaviour::Deadline { limit, outcome })
}

fn collect<'a>(
    flow: &'a Flow,
    outer: &[Arc<Layer>],
    limit: Option<&Valued<Duration>>,
    is_express: bool,
    placed: &mut Vec<Placed<'a>>,
) {
    let catches = Catches::of(flow);
    for (index, state) in flow.states.iter().enumerate() {
        let round = |own: Vec<Layer>| -> Vec<Arc<Layer>> {
            let own = own
                .into_iter()
                .chain(retriers(state, is_express))
                .chain(catches.layers(index, limit));
            own.map(Arc::new).chain(outer.iter().cloned()).collect()
        };
        match &state.kind {
            StateKind::Task(task) => {
                placed.push(Placed { state, task, layers: round(task_wait(task)) })
            }
            StateKind::Parallel(branches) => {
                let layers = round(Vec::new());
                branches
                    .iter()
                    .for_each(|branch| collect(branch, &layers, limit, is_express, placed));
            }
            StateKind::Map { processor, tolerates_failures, express } => {
                // A call that fails for good fails every item, and so passes any tolerance.
                let passed = vec![(
                    Matcher::Failure,
                    vec![Outcome::named(states_error::TOO_MANY_FAILED_ITEMS)],
                )];
                let tolerance =
                    tolerates_failures.then(|| Layer::translate("Map", Role::Workflow, passed));
                let item_limit = express.then(|| Valued::by_default(EXPRESS_LIMIT));
                let own = item_limit.clone().map(deadline).into_iter().chain(tolerance).collect();
                collect(
                    processor,
                    &round(own),
                    item_limit.as_ref().or(limit),
                    is_express || *express,
                    placed,
                );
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

fn retriers(state: &State, is_express: bool) -> Option<Layer> {
    let room_for = if is_express { Count::Unbounded } else { ATTEMPTS_IN_A_HISTORY };
    let policy = |retrier: &Retrier| {
        let interval = retrier.interval.value().copied().unwrap_or(Duration::from_secs(1));
        let backoff = Backoff::exponential(
            interval,
            retrier.backoff_rate.value().map_or(2.0, |rate| rate.max(1.0)),
        )
        .with_cap(retrier.max_delay.value().copied())
        .with_jitter(if retrier.full_jitter { Jitter::FULL } else { Jitter::None });
        let attempts = retrier.retries.clone().or_default(DEFAULT_RETRIES).map(Count::from_retries);
        let policy =
            Policy::new(Matcher::ErrorNames(retrier.errors.as_slice().into()), attempts, backoff);
        Policy { room_for, ..policy.set_by(Knob::retries("MaxAttempts", "in the retrier")) }
    };
    let last = state.retriers.last()?;
    let policies = state.retriers.iter().map(policy).collect();
    Some(
        Layer::retry(format!("Retry in \"{}\"", state.name), Role::Workflow, policies)
            .at(&last.span),
    )
}
