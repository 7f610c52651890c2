//! What moving each SDK to the 2026 retry rules changes.
//!
//! Two copies of the application are counted, one on the old releases and one on the new, and
//! their chains are paired by call.

use std::time::Duration;

use foldhash::HashMap;

use crate::sdk::upgrade::{self, Move};
use crate::{
    Analysis, App, Backoff, Behaviour, CallSite, Chain, Client, Count, Fault, Function, Identity,
    Maker, Origin, Role, Sdk, Tally, Version, fold,
};

/// The faults on which an SDK sleeps at once, in the order of its policies.
const FAULTS: [Fault; 2] = [Fault::Error, Fault::Throttle];

#[derive(Debug, Default)]
pub struct SdkUpgrade {
    /// In the order of the functions.
    pub clients: Vec<ClientUpgrade>,
    /// Functions whose code was not read, or whose SDK's releases are not known.
    pub not_compared: Vec<Identity>,
}

/// The calls of one function that an upgrade changes in the same way.
#[derive(Debug)]
pub struct ClientUpgrade {
    pub function: Identity,
    pub calls: Vec<CallSite>,
    pub sdk: Sdk,
    pub step: Move,
    /// The first release that has the 2026 rules.
    pub target: Version,
    pub before: Retrying,
    pub after: Retrying,
}

/// How a call is retried on one release.
#[derive(Clone, Debug, PartialEq)]
pub struct Retrying {
    pub client: ClientRetries,
    /// The largest `reachable` of the call's worst chain.
    pub chain_attempts: Count,
    /// The attempts on an error, if no other layer of that chain repeats an error or a throttle.
    pub attempts_alone: Option<Count>,
    /// The client stops waiting for a reply before anything ends the run.
    pub notices_a_hang: bool,
    /// The nearest time limit that sleeping alone can pass, on an error and on a throttle.
    pub overruns: [Option<Overrun>; 2],
}

/// What a client does by itself.
#[derive(Clone, Debug, PartialEq)]
pub struct ClientRetries {
    pub attempts: Count,
    /// The code or the environment sets the attempts.
    pub is_set: bool,
    /// On an error, and on a throttle.
    pub sleeps: [Sleeps; 2],
    /// How long one attempt waits for a reply. `None` is for ever.
    pub read_timeout: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sleeps {
    pub backoff: Backoff,
    /// The most that one call sleeps in all.
    pub longest: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overrun {
    /// The most that the layers inside the limit take, with every failure instant.
    pub sleeps: Duration,
    pub limit: Duration,
    /// Whose limit it is: `function`, `API Gateway`.
    pub owner: String,
}

impl SdkUpgrade {
    pub fn of(app: &App) -> Self {
        let [before, after] = [upgrade::hold_back, upgrade::move_on].map(|change| {
            let mut app = app.clone();
            app.functions.iter_mut().for_each(change);
            Analysis::of(&app)
        });
        // Chains come worst first, so the first of each call stands for it.
        let mut upgraded = HashMap::default();
        for chain in &after.chains {
            upgraded.entry(&chain.call).or_insert(chain);
        }
        let mut pairs = vec![Vec::new(); app.functions.len()];
        for chain in &before.chains {
            if let (Maker::Function { id, call }, Some(new)) =
                (&chain.maker, upgraded.remove(&chain.call))
            {
                pairs[id.0].push((*call, chain, new));
            }
        }
        let mut upgrade = Self::default();
        for (function, mut pairs) in app.functions.iter().zip(pairs) {
            pairs.sort_by_key(|(call, ..)| *call);
            upgrade.add(function, &pairs);
        }
        upgrade
    }

    fn add(&mut self, function: &Function, pairs: &[(Option<usize>, &Chain, &Chain)]) {
        let mut is_compared = true;
        let mut calls = Vec::new();
        for &(call, old, new) in pairs {
            let client = match call.zip(function.calls.as_ref()).map(|(at, all)| &all[at].client) {
                Some(Client::Http { .. }) => continue,
                Some(Client::Aws(client)) => Some(client),
                None => None,
            };
            let compared = client.and_then(|client| {
                let (step, target) = upgrade::next_move(client, function)?;
                Some(ClientUpgrade {
                    function: function.identity.clone(),
                    calls: vec![old.call.clone()],
                    sdk: client.sdk,
                    step,
                    target,
                    before: Retrying::of(old)?,
                    after: Retrying::of(new)?,
                })
            });
            is_compared &= compared.is_some();
            calls.extend(compared);
        }
        if !is_compared {
            self.not_compared.push(function.identity.clone());
        }
        // Backoffs hold floats, which have no hash.
        let change =
            |it: &ClientUpgrade| (it.sdk, it.step, format!("{:?}", (&it.before, &it.after)));
        self.clients.extend(fold(calls, change).into_iter().filter_map(|alike| {
            alike.into_iter().reduce(|mut all, mut next| {
                all.calls.append(&mut next.calls);
                all
            })
        }));
    }
}

impl ClientUpgrade {
    /// Whether the client itself behaves differently.
    pub fn changes(&self) -> bool {
        self.before.client != self.after.client
    }

    /// The SDK gives up sooner, and nothing else tries again.
    pub fn loses_its_only_retries(&self) -> bool {
        self.after.attempts_alone.is_some_and(|left| {
            left < self.before.attempts_alone.unwrap_or(self.before.client.attempts)
        })
    }

    /// A hang used to be retried, and now lasts until the run is stopped.
    pub fn loses_its_timeout(&self) -> bool {
        self.before.notices_a_hang && !self.after.notices_a_hang
    }

    /// For an error and for a throttle, the limit that is passed before and after.
    pub fn overruns(&self) -> impl Iterator<Item = (Fault, Option<&Overrun>, Option<&Overrun>)> {
        let both = self.before.overruns.iter().zip(&self.after.overruns);
        FAULTS.into_iter().zip(both).map(|(fault, (old, new))| (fault, old.as_ref(), new.as_ref()))
    }
}

impl Retrying {
    fn of(chain: &Chain) -> Option<Self> {
        let sdk = chain.factors().next_back().filter(|factor| factor.layer.role == Role::Client)?;
        let behaviours: Vec<&Behaviour> = chain.layers.iter().map(|it| &it.behaviour).collect();
        let longest = |layers: usize, fault| Tally::time(&behaviours[..layers], fault).end;
        let [on_error, on_throttle] = sdk.layer.policies() else { return None };
        let sleeps =
            [(on_error, Fault::Error), (on_throttle, Fault::Throttle)].map(|(policy, fault)| {
                // The backoff of a client that never retries is no part of what it does.
                let retries = policy.attempts.value > Count::ONE;
                let backoff = if retries { policy.backoff.clone() } else { Backoff::NONE };
                Sleeps { backoff, longest: longest(sdk.index + 1, fault) }
            });
        let overrun = |fault| {
            chain.layers.iter().enumerate().skip(sdk.index).find_map(|(index, layer)| {
                let (limit, sleeps) = (layer.time_allowed()?.0?, longest(index, fault));
                (sleeps > limit).then(|| Overrun { sleeps, limit, owner: layer.owner.clone() })
            })
        };
        let read_timeout = chain.layers[..sdk.index].last()?.time_allowed()?.0;
        let deadline = behaviours.iter().find_map(|behaviour| match behaviour {
            Behaviour::Deadline { limit, .. } => Some(limit.value),
            _ => None,
        });
        let mut repeating = FAULTS.into_iter().flat_map(|fault| chain.tally.repeating(fault));
        Some(Self {
            client: ClientRetries {
                attempts: sdk.policy.attempts.value,
                is_set: matches!(sdk.policy.attempts.origin, Origin::Set(_)),
                sleeps,
                read_timeout,
            },
            chain_attempts: chain.tally.worst(),
            attempts_alone: repeating
                .all(|layer| layer == sdk.index)
                .then_some(chain.tally.reachable[Fault::Error]),
            notices_a_hang: read_timeout.is_some_and(|wait| deadline.is_none_or(|end| wait < end)),
            overruns: FAULTS.map(overrun),
        })
    }
}
