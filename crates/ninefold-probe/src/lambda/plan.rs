//! Chooses the call to fail and the route to play, and says what the audit predicts for them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use ninefold_model::Fault::{Error as Fails, Hang};
use ninefold_model::{
    Analysis, App, Behaviour, Chain, Count, FunctionId, Layer, Link, Maker, Outcome, Route, Safety,
    Sender, StartedBy, Symptom, Tally, Valued,
};

use crate::endpoint::{Aim, Source};
use crate::{Error, Fault, Target};

/// All that the audit knows of one function, through the triggers that may be played.
pub(super) struct Plans<'a> {
    /// Worst first.
    chains: Vec<&'a Chain>,
    /// For a call that the audit has not seen.
    route: Option<&'a Route>,
    fault: Fault,
}

pub(super) struct Plan<'a> {
    pub(super) aim: Aim,
    pub(super) chain: Option<&'a Chain>,
    pub(super) links: &'a [Link],
    /// Those outside the function, innermost first.
    pub(super) layers: &'a [Arc<Layer>],
}

impl<'a> Plans<'a> {
    pub(super) fn of(
        analysis: &'a Analysis,
        function: FunctionId,
        trigger: Option<&str>,
        fault: Fault,
    ) -> Result<Self, Error> {
        let names =
            |links: &'a [Link]| links.iter().flat_map(|it| [&it.name].into_iter().chain(&it.also));
        let is_chosen = |links| trigger.is_none_or(|name| names(links).any(|it| it == name));
        let routes = analysis.routes(function).filter(|route| is_chosen(&route.links));
        let route = routes.min_by_key(|route| Reverse(runs_of(&route.layers)));
        if let (None, Some(name)) = (route, trigger) {
            let known: BTreeSet<_> =
                analysis.routes(function).flat_map(|it| names(&it.links)).collect();
            let known: Vec<_> = known.into_iter().filter(|it| !it.is_empty()).cloned().collect();
            let hint = if known.is_empty() {
                String::new()
            } else {
                format!("; try {}", known.join(", "))
            };
            return Err(Error::Usage(format!("the function has no trigger named {name}{hint}")));
        }
        let is_own =
            |chain: &&Chain| matches!(chain.maker, Maker::Function { id, .. } if id == function);
        let mut chains: Vec<_> =
            analysis.chains.iter().filter(is_own).filter(|it| is_chosen(&it.route)).collect();
        chains.sort_by_cached_key(|chain| {
            // A lost reply matters most where a repeat does harm.
            let harm = match chain.safety {
                _ if fault != Fault::LostReply => 0,
                Safety::Unsafe(_) => 3,
                Safety::Unknown => 2,
                Safety::Safe(_) => u8::from(aim_of(chain).is_some_and(|it| is_write(&it))),
            };
            Reverse((harm, predict(chain, fault)))
        });
        Ok(Self { chains, route, fault })
    }

    pub(super) fn first(&self, target: Option<&Target>) -> Plan<'a> {
        let is_wanted = |chain: &&Chain| {
            let (Some(target), Some(own)) = (target, aim_of(chain)) else { return true };
            own.service == target.service
                && own.operation.is_none_or(|operation| target.covers(&own.service, &operation))
        };
        let chain = self.chains.iter().copied().find(is_wanted);
        let target = target.cloned().or_else(|| aim_of(chain?));
        self.plan(Aim::blind(self.fault, target.as_ref()), chain)
    }

    /// The worst of the calls that a run did make. An HTTP method does not tell which of the
    /// audit's calls was made, if any, so such a call comes last and has no prediction.
    pub(super) fn among(&self, made: &[Source]) -> Option<Plan<'a>> {
        let was_made =
            |it: &Target| made.iter().any(|made| it.covers(&made.service, &made.operation));
        let mut known = self.chains.iter().filter_map(|chain| aim_of(chain));
        let known = known.find(|it| it.service != "http" && was_made(it));
        let first = made.iter().min_by_key(|it| it.service == "http");
        let Source { service, operation, .. } = first?.clone();
        let target = known.unwrap_or(Target { service, operation: Some(operation) });
        Some(match target.service == "http" {
            true => self.plan(Aim::At(target), None),
            false => self.first(Some(&target)),
        })
    }

    fn plan(&self, aim: Aim, chain: Option<&'a Chain>) -> Plan<'a> {
        let (links, layers) = match (chain, self.route) {
            (Some(it), _) => (&it.route[..], &it.layers[it.layers.len() - it.route_layers..]),
            (None, Some(route)) => (&route.links[..], &route.layers[..]),
            (None, None) => Default::default(),
        };
        Plan { aim, chain, links, layers }
    }
}

impl Plan<'_> {
    /// What sends the event, if it is a trigger and not a caller.
    pub(super) fn sender<'a>(
        &self,
        app: &'a App,
        analysis: &Analysis,
        function: FunctionId,
    ) -> Option<&'a Sender> {
        let nearest = self.links.first()?;
        let is_nearest = |link: &Link| (&link.name, &link.span) == (&nearest.name, &nearest.span);
        match analysis.entries(function).iter().find(|entry| is_nearest(&entry.link))?.by {
            StartedBy::Trigger(id) => Some(&app.triggers[id.0].sender),
            _ => None,
        }
    }
}

/// The most runs that layers allow a function which always fails.
pub(super) fn runs_of(layers: &[Arc<Layer>]) -> Count {
    let limits =
        layers.iter().filter_map(|it| it.policies().iter().map(|it| it.attempts.value).max());
    limits.fold(Count::ONE, |product, limit| product * limit)
}

/// The most times that the audit lets one request be sent.
pub(super) fn predict(chain: &Chain, fault: Fault) -> Option<Count> {
    let reachable = &chain.tally.reachable;
    match fault {
        Fault::Counted(fault) => Some(reachable[fault]),
        Fault::Slow(_) => Some(reachable[Hang]),
        // A closed connection comes at once, and code may take it for an error or for a timeout.
        Fault::LostReply => {
            let limit = Valued::by_default(Some(Duration::from_nanos(1)));
            let closes = Behaviour::Wait { limit, outcome: Outcome::Failed(Symptom::Timeout) };
            let layers = chain.layers.iter().map(|layer| &layer.behaviour);
            let as_timeout = Tally::of(&[&closes].into_iter().chain(layers).collect::<Vec<_>>());
            Some(reachable[Fails].max(as_timeout.reachable[Hang]))
        }
        Fault::Replay => None,
    }
}

/// `None` for the call that stands in for unread code, and for one to a service chosen at run time.
fn aim_of(chain: &Chain) -> Option<Target> {
    let service = chain.call.span.as_ref().and(chain.call.service.clone())?;
    Some(Target { service, operation: chain.call.operation.clone() })
}

fn is_write(call: &Target) -> bool {
    Aim::Writes.covers(&call.service, call.operation.as_deref().unwrap_or_default())
}
