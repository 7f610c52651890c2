//! Flows as the engine runs them: a stage for each layer that has a state, and outcomes as numbers.
//!
//! A layer that only translates has no stage. It is folded into the table of the stage inside it.

use std::time::Duration;

use ninefold_model::{
    Behaviour, Brakes, Environment, Layer, Machinery, Outcome, Policy, Polled, Role, Symptom,
};

use crate::time::{Nanos, SECOND, nanos};
use crate::{Flow, Model};

/// An index into [`Program::outcomes`].
pub(crate) type Ending = usize;

/// The call went through. The model has no name for it, as it counts only failures.
pub(crate) const DONE: Ending = 0;
/// Lambda had no room to run the function. To most callers that is a throttle.
pub(crate) const REFUSED: Ending = 1;
pub(crate) const SWALLOWED: Ending = 2;
pub(crate) const HUNG: Ending = 3;
pub(crate) const REPORTED_ITEM: Ending = 4;
const FIRST_SYMPTOM: Ending = 5;
const REFUSED_IN_WORKFLOW: Ending = FIRST_SYMPTOM + Symptom::ALL.len();

pub(crate) const fn failed(symptom: Symptom) -> Ending {
    FIRST_SYMPTOM + symptom as usize
}

pub(crate) struct Program<'a> {
    /// Each flow's in turn, outermost first, so that a stage's inner one is the next.
    pub(crate) stages: Vec<Stage<'a>>,
    /// For each traffic, the first stage of each flow.
    pub(crate) entries: Vec<Vec<usize>>,
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) pools: Vec<Pool<'a>>,
    pub(crate) pollers: Vec<Poller<'a>>,
    /// The distinct lengths of the timeouts.
    lanes: Vec<Nanos>,
}

pub(crate) struct Stage<'a> {
    pub(crate) kind: Kind<'a>,
    /// What each of its endings has become when it reaches the stage outside.
    pub(crate) outward: Vec<Ending>,
    pub(crate) flow: &'a Flow,
}

pub(crate) enum Kind<'a> {
    /// With the client's wait for the reply, which saves a frame for each request.
    Request(Option<Timeout>),
    Retry(Retry<'a>),
    Deadline(Timeout),
    Wait(Option<Timeout>),
    /// A function's deadline, with a place in its pool.
    Run {
        timeout: Timeout,
        pool: usize,
    },
    /// The handler's loop over a batch. By ending, a record's verdict if the loop goes on after it.
    Records(Vec<Option<Ending>>),
    Poller(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Timeout {
    pub(crate) after: Nanos,
    pub(crate) lane: usize,
    pub(crate) ending: Ending,
}

pub(crate) struct Retry<'a> {
    /// The policy that owns each ending.
    pub(crate) owners: Vec<Option<&'a Policy>>,
    /// A pool, and a place among its clients.
    pub(crate) client: Option<(usize, usize)>,
    /// Set for Lambda's asynchronous queue: until what age it puts back an event that is refused.
    pub(crate) requeues_until: Option<Nanos>,
}

/// A function's execution environments, or with no `environment` one process that lasts.
pub(crate) struct Pool<'a> {
    pub(crate) environment: Option<&'a Environment>,
    /// Each environment's clients, and whether each calls the dependency itself.
    pub(crate) clients: Vec<(Brakes, bool)>,
}

pub(crate) struct Poller<'a> {
    pub(crate) stage: usize,
    pub(crate) source: &'a Polled,
    pub(crate) policy: &'a Policy,
    /// Set for a queue.
    pub(crate) visibility: Option<Timeout>,
    /// The pool of the function that it invokes. Anything else gets one record at a time.
    pub(crate) feeds: Option<usize>,
}

impl<'a> Program<'a> {
    pub(crate) fn of(model: &'a Model) -> Self {
        let layers = model.traffic.iter().flat_map(|it| &it.flows).flat_map(|it| &it.layers);
        let mut program = Self {
            stages: Vec::new(),
            entries: Vec::new(),
            outcomes: outcomes(layers),
            pools: Vec::new(),
            pollers: Vec::new(),
            lanes: Vec::new(),
        };
        for traffic in &model.traffic {
            let entries = traffic.flows.iter().map(|flow| program.add(flow)).collect();
            program.entries.push(entries);
        }
        program
    }

    fn add(&mut self, flow: &'a Flow) -> usize {
        let first = self.stages.len();
        let (request_timeout, layers) = match flow.layers.split_first() {
            Some((Layer { behaviour: Behaviour::Wait { limit, outcome }, .. }, outer)) => {
                (limit.value.map(|limit| self.timeout(limit, outcome)), outer)
            }
            _ => (None, &flow.layers[..]),
        };
        let unchanged: Vec<Ending> = (0..self.outcomes.len()).collect();
        let mut outward = unchanged.clone();
        let mut pool = None;
        for (index, layer) in layers.iter().enumerate().rev() {
            let kind = match (&layer.behaviour, &layer.machinery) {
                (Behaviour::Deliver(_), _) => continue,
                (Behaviour::Translate(_) | Behaviour::AwaitCallback, _) => {
                    let through = |ending| self.through(layer, layers.get(index + 1), ending);
                    outward = unchanged.iter().map(|&ending| outward[through(ending)]).collect();
                    continue;
                }
                (Behaviour::Retry(policies), Some(Machinery::Poller(source)))
                    if self.stages.len() == first && !policies.is_empty() =>
                {
                    self.poller(source, &policies[0])
                }
                (Behaviour::Retry(_), _) => {
                    let mut retry = self.retry(layer, &mut pool, index == 0);
                    // Like a poller, Lambda's queue starts a chain.
                    retry.requeues_until.take_if(|_| self.stages.len() > first);
                    Kind::Retry(retry)
                }
                (Behaviour::Deadline { limit, outcome }, Some(Machinery::Environment(own))) => {
                    let timeout = self.timeout(limit.value, outcome);
                    Kind::Run { timeout, pool: *pool.insert(self.pool(Some(own))) }
                }
                (Behaviour::Deadline { limit, outcome }, _) => {
                    Kind::Deadline(self.timeout(limit.value, outcome))
                }
                (Behaviour::Wait { limit, outcome }, _) => {
                    pool = None;
                    Kind::Wait(limit.value.map(|limit| self.timeout(limit, outcome)))
                }
            };
            let outward = std::mem::replace(&mut outward, unchanged.clone());
            self.stages.push(Stage { kind, outward, flow });
            if let Some(verdicts) = self.feed(first).filter(|_| flow.calls_for_each_record) {
                self.stages.push(Stage {
                    kind: Kind::Records(verdicts),
                    outward: unchanged.clone(),
                    flow,
                });
            }
        }
        self.stages.push(Stage { kind: Kind::Request(request_timeout), outward, flow });
        first
    }

    /// If the last stage is a function that the flow's poller invokes, the verdicts on its records.
    fn feed(&mut self, first: usize) -> Option<Vec<Option<Ending>>> {
        let [outer, .., last] = &self.stages[first..] else { return None };
        let (&Kind::Poller(poller), &Kind::Run { pool, .. }) = (&outer.kind, &last.kind) else {
            return None;
        };
        let between = &self.stages[first + 1..self.stages.len() - 1];
        let is_platforms = |stage: &Stage<'_>| matches!(stage.kind, Kind::Wait(_));
        if between.len() > 1 || !between.iter().all(is_platforms) {
            return None;
        }
        self.pollers[poller].feeds = Some(pool);
        let goes_on = |&ending: &Ending| matches!(ending, DONE | SWALLOWED | REPORTED_ITEM);
        Some(last.outward.iter().map(|&ending| Some(ending).filter(goes_on)).collect())
    }

    fn through(&self, layer: &Layer, outer: Option<&Layer>, ending: Ending) -> Ending {
        match (ending, &layer.behaviour) {
            (SWALLOWED, Behaviour::AwaitCallback) => HUNG,
            // The platform's one translation is of a callee's reply, and a refusal is no reply.
            (REFUSED, _) if layer.role == Role::Platform => match outer.map(|outer| outer.role) {
                Some(Role::Workflow) => REFUSED_IN_WORKFLOW,
                _ => failed(Symptom::Throttle),
            },
            (DONE | REFUSED, _) => ending,
            (_, behaviour) => {
                let becomes = behaviour.translated(&self.outcomes[ending]).first();
                becomes.map_or(ending, |outcome| self.ending(outcome))
            }
        }
    }

    fn retry(&mut self, layer: &'a Layer, pool: &mut Option<usize>, is_last: bool) -> Retry<'a> {
        let policies = layer.policies();
        let owner = |(ending, outcome)| match ending {
            DONE => None,
            REFUSED if layer.role == Role::Code => None,
            _ => policies.iter().find(|policy| policy.retries_on.matches(outcome)),
        };
        let owners = self.outcomes.iter().enumerate().map(owner).collect();
        let mut retry = Retry { owners, client: None, requeues_until: None };
        match &layer.machinery {
            Some(Machinery::Client(brakes)) if brakes.quota.is_some() || brakes.is_adaptive => {
                let pool = *pool.get_or_insert_with(|| self.pool(None));
                let slot = place(&mut self.pools[pool].clients, (*brakes, is_last));
                retry.client = Some((pool, slot));
            }
            Some(Machinery::AsyncQueue { .. }) => {
                let age = policies.iter().find_map(|policy| policy.time_limit.as_ref());
                retry.requeues_until = age.map(|age| nanos(age.duration()));
            }
            _ => {}
        }
        retry
    }

    fn poller(&mut self, source: &'a Polled, policy: &'a Policy) -> Kind<'a> {
        // With no pause at all, one message would be received without end in no time.
        let hidden_for = policy.backoff.delay(0).least.max(Duration::from_nanos(SECOND));
        let visibility = policy.waits_from_start.then(|| self.timeout(hidden_for, &Outcome::Hung));
        self.pollers.push(Poller {
            stage: self.stages.len(),
            source,
            policy,
            visibility,
            feeds: None,
        });
        Kind::Poller(self.pollers.len() - 1)
    }

    fn pool(&mut self, environment: Option<&'a Environment>) -> usize {
        let is_own = |pool: &Pool<'_>| environment.is_some() && pool.environment == environment;
        self.pools.iter().position(is_own).unwrap_or_else(|| {
            self.pools.push(Pool { environment, clients: Vec::new() });
            self.pools.len() - 1
        })
    }

    fn timeout(&mut self, limit: Duration, outcome: &Outcome) -> Timeout {
        let after = nanos(limit);
        Timeout { after, lane: place(&mut self.lanes, after), ending: self.ending(outcome) }
    }

    fn ending(&self, outcome: &Outcome) -> Ending {
        let named = self.outcomes[SWALLOWED..].iter().position(|known| known == outcome);
        SWALLOWED + named.unwrap_or_default()
    }
}

/// Every outcome that the layers can hand on, after those that have a fixed place.
fn outcomes<'a>(layers: impl Iterator<Item = &'a Layer>) -> Vec<Outcome> {
    let mut all = vec![
        Outcome::Succeeded,
        Outcome::Failed(Symptom::Throttle),
        Outcome::Succeeded,
        Outcome::Hung,
        Outcome::ReportedItem,
    ];
    all.extend(Symptom::ALL.map(Outcome::Failed));
    all.push(Outcome::Raised(Some("Lambda.TooManyRequestsException".into())));
    for layer in layers {
        match &layer.behaviour {
            Behaviour::Deadline { outcome, .. } | Behaviour::Wait { outcome, .. } => {
                place(&mut all, outcome.clone());
            }
            Behaviour::Translate(rules) => {
                for outcome in rules.iter().flat_map(|(_, outcomes)| outcomes) {
                    place(&mut all, outcome.clone());
                }
            }
            _ => {}
        }
    }
    all
}

/// An item's index in a short list, to which it is added if it is new.
fn place<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
