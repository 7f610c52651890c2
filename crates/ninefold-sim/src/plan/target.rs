//! The dependency that is made to fail, and the chains that call it.

use std::time::Duration;

use ninefold_model::{
    Adjustable, Allowance, App, Chain, Circumstance, Fault, IN_STACK, Machinery, Maker, Quota,
    RUN_TIME_MARKER, Scope, call_name, fold, is_generated_name, name_in_arn, only_observes,
    service_name,
};

use super::{Settings, Subject};
use crate::{Error, Limit};

/// A dependency, as the chain that stands for it calls it.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) chain: &'a Chain,
}

impl<'a> Target<'a> {
    pub(super) fn chosen(subject: Subject<'a>, settings: &Settings) -> Result<Self, Error> {
        let name = settings.callers.first().map_or(subject.label, |caller| caller.label());
        let is_asked_for = |chain: &&Chain| {
            settings.callers.is_empty() || settings.callers.contains(&chain.call.caller)
        };
        let mut chains: Vec<_> = subject.chains.iter().filter(is_asked_for).collect();
        if let (Some(wanted), false) = (&settings.call, chains.is_empty()) {
            const OFFERED: usize = 12;
            let known = fold(chains.iter().filter_map(|chain| spelled(chain)), Clone::clone);
            chains.retain(|chain| answers_to(chain, wanted));
            if chains.is_empty() {
                let known = known.into_iter().take(OFFERED).filter_map(|mut same| same.pop());
                let (caller, wanted) = (name.to_owned(), wanted.clone());
                return Err(Error::UnknownCall { caller, wanted, known: known.collect() });
            }
        }
        // Left to choose, take steady traffic over a schedule, whose few events show little.
        let is_steady = |chain: &&Chain| {
            period(subject.app, chain).is_none()
                && !serves_deployment(subject.app, chain)
                && turned_off(chain).is_none()
        };
        if settings.callers.is_empty() && settings.events.is_none() && chains.iter().any(is_steady)
        {
            chains.retain(is_steady);
        }
        let first = chains.first().ok_or_else(|| Error::NoCall(name.to_owned()))?;
        let off = turned_off(first).unwrap_or(name);
        Self::worst(subject, chains, settings.disruption.fault())
            .ok_or_else(|| Error::TurnedOff(off.to_owned()))
    }

    /// The same call in another version of the application.
    pub(super) fn counterpart(self, other: Subject<'a>, fault: Fault) -> Result<Self, Error> {
        let own = &self.chain.call;
        let likeness = |chain: &Chain| {
            let call = &chain.call;
            (call.caller.label() == own.caller.label() && call.service == own.service)
                .then_some((call.operation == own.operation, call.caller.stack == own.caller.stack))
        };
        let best = other.chains.iter().filter_map(likeness).max();
        let alike = other.chains.iter().filter(|chain| best.is_some() && likeness(chain) == best);
        Self::worst(other, alike.collect(), fault).ok_or_else(|| Error::NoCounterpart {
            version: other.label.to_owned(),
            caller: own.caller.label().to_owned(),
            dependency: self.name(),
        })
    }

    /// Of the chains that carry traffic, the one that repeats its call most.
    fn worst(subject: Subject<'a>, chains: Vec<&'a Chain>, fault: Fault) -> Option<Self> {
        let app = subject.app;
        let weight = |chain: &&Chain| {
            let (service, operation) = (&chain.call.service, &chain.call.operation);
            let observes = service.as_ref().zip(operation.as_ref());
            (
                !serves_deployment(app, chain),
                chain.call.span.is_some(),
                !chain.call_in(app).is_some_and(|call| call.conduct.is_cached),
                chain.tally.reachable[fault],
                !observes.is_some_and(|(service, operation)| only_observes(service, operation)),
            )
        };
        let running = chains.into_iter().filter(|chain| turned_off(chain).is_none());
        running.rev().max_by_key(weight).map(|chain| Self { subject, chain })
    }

    /// For each caller of the dependency, the worst chain through each way in. The chosen one is first.
    pub(super) fn callers(self, fault: Fault) -> Vec<Vec<&'a Chain>> {
        let others = self.subject.chains.iter().filter(|chain| self.is_called_by(chain));
        let ways = fold(std::iter::once(self.chain).chain(others), |chain| {
            (&chain.call.caller, &chain.route)
        });
        let worst = |(index, way): (usize, Vec<&'a Chain>)| match index {
            0 => Some(self.chain),
            _ => way.into_iter().rev().max_by_key(|chain| chain.tally.reachable[fault]),
        };
        fold(ways.into_iter().enumerate().filter_map(worst), |chain| &chain.call.caller)
    }

    fn is_called_by(self, chain: &Chain) -> bool {
        let (app, own, call) = (self.subject.app, &self.chain.call, &chain.call);
        let is_named = match own.service.as_deref() {
            None => false,
            Some("http") => resource(app, self.chain).is_some(),
            Some(_) => true,
        };
        let is_same = is_named
            && call.caller.deployment == own.caller.deployment
            && call.service == own.service
            && resource(app, chain) == resource(app, self.chain)
            && (!self.is_per_action() || call.operation == own.operation)
            && !serves_deployment(app, chain)
            && !chain.call_in(app).is_some_and(|call| call.conduct.is_cached);
        (is_same || call == own) && turned_off(chain).is_none()
    }

    /// `DynamoDB "Orders"`, or with no resource `SQS`, or `EC2 RunInstances` for a bucket of its own.
    pub(super) fn name(self) -> String {
        let call = &self.chain.call;
        let resource = resource(self.subject.app, self.chain).and_then(|name| {
            match name.strip_prefix("${").filter(|_| is_generated_name(name)) {
                Some(marker) => marker.split(IN_STACK).next(),
                None => Some(name).filter(|name| !name.contains("${")),
            }
        });
        match (call.service.as_deref(), resource) {
            (Some("http"), Some(host)) => host.to_owned(),
            (Some("http"), None) => "The HTTP endpoint".to_owned(),
            (Some(service), Some(resource)) => format!("{} \"{resource}\"", service_name(service)),
            (Some(service), None) if self.is_per_action() => {
                call_name(Some(service), call.operation.as_deref())
            }
            (Some(service), None) => service_name(service),
            (None, _) => "The AWS service".to_owned(),
        }
    }

    fn is_per_action(self) -> bool {
        self.quota().is_some_and(|(quota, _)| quota.scope == Scope::Action)
    }

    pub(super) fn is_cached(self) -> bool {
        self.chain.call_in(self.subject.app).is_some_and(|call| call.conduct.is_cached)
    }

    /// The token bucket that AWS puts in front of the call, and what must be so for it to bind.
    pub(super) fn limit(self) -> Option<(Limit, Option<&'static str>)> {
        let (quota, rate) = self.quota()?;
        let burst = quota.burst.map_or(rate.max(1.0), |tokens| tokens as f64);
        let grows = quota.adjustable == Adjustable::Grows;
        Some((Limit { rate, burst, grows, quota: Some(quota.name) }, quota.assumes))
    }

    /// The tightest quota that needs no guess, but for S3's, and its requests a second.
    fn quota(self) -> Option<(&'static Quota, f64)> {
        let call = &self.chain.call;
        let parameters = self.chain.call_in(self.subject.app).map(|call| &call.parameters);
        let holds = |circumstance| {
            circumstance == Circumstance::Unfiltered
                && parameters.is_some_and(|it| it.complete && it.given.is_empty())
        };
        let rate = |quota: &'static Quota| {
            let default = match quota.default {
                Allowance::Everywhere(rate) | Allowance::ByRegion { most: rate, .. } => Some(rate),
                Allowance::Unknown => None,
            };
            let binds = quota.assumes.is_none() || quota.scope == Scope::Prefix;
            let rate = quota.applied(&self.subject.options.quotas).or(default).filter(|_| binds)?;
            Some((quota, rate / quota.cost))
        };
        let used = Quota::used_by_call(call.service.as_ref()?, call.operation.as_ref()?, holds);
        used.into_iter().filter_map(rate).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// The time between firings, if a schedule starts the chain.
pub(super) fn period(app: &App, chain: &Chain) -> Option<Duration> {
    let link = chain.route.last().filter(|link| link.kind == "schedule")?;
    app.triggers
        .iter()
        .find(|trigger| trigger.identity.span == link.span)?
        .period
        .map(|it| it.shortest)
}

/// The table, bucket, queue or host that a call names, if that is settled before it runs.
fn resource<'a>(app: &'a App, chain: &'a Chain) -> Option<&'a str> {
    let named = match &chain.maker {
        Maker::Task { task, .. } => task.resource.as_deref(),
        _ => chain.call_in(app)?.resource.as_deref(),
    }?;
    let name = match chain.call.service.as_deref() {
        Some("http") => named.split_once("://").map_or(named, |it| it.1).split('/').next()?,
        _ => name_in_arn(named),
    };
    Some(name).filter(|name| !name.is_empty() && !name.contains(RUN_TIME_MARKER))
}

/// It runs when the stack changes, and not for the application's events.
fn serves_deployment(app: &App, chain: &Chain) -> bool {
    matches!(chain.maker, Maker::Function { id, .. } if app.functions[id.0].is_frameworks_own)
        || chain.route.last().is_some_and(|link| link.kind == "custom resource")
}

/// A function on the chain that has no concurrency at all.
fn turned_off(chain: &Chain) -> Option<&str> {
    chain.layers.iter().find_map(|layer| match &layer.machinery {
        Some(Machinery::Environment(it)) if it.reserved == Some(0) => Some(it.function.label()),
        _ => None,
    })
}

fn spelled(chain: &Chain) -> Option<String> {
    let service = chain.call.service.as_ref()?;
    Some(chain.call.operation.as_ref().map_or(service.clone(), |it| format!("{service}:{it}")))
}

fn answers_to(chain: &Chain, wanted: &str) -> bool {
    let names = [chain.call.service.clone(), chain.call.operation.clone(), spelled(chain)];
    names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(wanted))
}
