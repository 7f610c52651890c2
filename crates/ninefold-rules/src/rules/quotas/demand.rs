//! Which bucket each load draws on.

use ninefold_model::{
    App, Chain, Circumstance, Directory, FunctionId, Given, Identity, Inboxes, Invocation,
    LAMBDA_CONCURRENCY, Maker, Parameters, Provenance, QUOTAS, Quota, RUN_TIME_MARKER, Scope,
    Sender, StartedBy, UsedBy, fold, name_in_arn,
};
use ninefold_syntax::Span;

use super::load::Load;
use super::traffic::{Rate, Traffic};
use crate::Context;

/// One allowance: a quota, for one action or resource if it is counted so.
#[derive(Clone)]
pub(super) struct Bucket<'a> {
    pub(super) quota: &'static Quota,
    pub(super) operation: Option<&'a str>,
    pub(super) holder: Holder<'a>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Holder<'a> {
    Account,
    /// A name that a deployment settles is that deployment's own.
    Resource {
        name: &'a str,
        deployment: Option<usize>,
    },
    /// Whatever one call names, which is not known to be what any other does.
    Call(&'a Span),
    /// A function's reserved concurrency.
    Reservation {
        function: FunctionId,
        runs: u64,
        span: &'a Span,
    },
}

/// All that draws on one bucket.
pub(super) struct Demand<'a> {
    pub(super) bucket: Bucket<'a>,
    pub(super) loads: Vec<Load<'a>>,
}

pub(super) fn demands(context: Context<'_>) -> Vec<Demand<'_>> {
    let Some(traffic) = Traffic::of(context) else { return Vec::new() };
    let resources = Resources::of(context.app);
    // Each with what it is counted once for.
    let mut drawn = Vec::new();
    for chain in &context.analysis.chains {
        let Some((rate, way)) = traffic.of_chain(chain) else { continue };
        let once = |call| (&chain.call.caller, call, way);
        let requests = resources.requests(chain, &rate);
        drawn.extend(requests.into_iter().map(|it| (it, once(Some(&chain.call)))));
        drawn.extend(runs(context.app, chain, rate).map(|it| (it, once(None))));
    }
    let worst = fold(drawn, |((bucket, _), once)| (bucket.key(), *once)).into_iter();
    let worst = worst.filter_map(|chains| {
        let weight = |load: &Load<'_>| (load.certain, load.amount());
        let loads = chains.into_iter().map(|(drawn, _)| drawn);
        loads.reduce(|kept, next| if weight(&next.1) > weight(&kept.1) { next } else { kept })
    });
    let all = worst.chain(senders(context, &traffic));
    fold(all, |(bucket, _)| bucket.key()).into_iter().flat_map(by_account).collect()
}

/// Unrelated deployments may be in different accounts. Stating their rates together says that they are not.
fn by_account<'a>(drawn: Vec<(Bucket<'a>, Load<'a>)>) -> impl Iterator<Item = Demand<'a>> {
    let bucket = drawn[0].0.clone();
    let deployments = fold(drawn.into_iter().map(|(_, load)| load), |load| load.caller.deployment);
    let accounts = fold(deployments, |loads| {
        loads.iter().all(|load| !load.rate.is_stated).then_some(loads[0].caller.deployment)
    });
    accounts.into_iter().map(move |loads| Demand { bucket: bucket.clone(), loads: loads.concat() })
}

impl<'a> Bucket<'a> {
    fn whole(quota: &'static Quota) -> Self {
        Self { quota, operation: None, holder: Holder::Account }
    }

    fn key(&self) -> (&'static str, Option<&'a str>, Holder<'a>) {
        (self.quota.id, self.operation, self.holder.clone())
    }
}

fn buckets_of<'a>(used_by: UsedBy) -> impl Iterator<Item = Bucket<'a>> {
    QUOTAS.iter().filter(move |quota| quota.used_by == used_by).map(Bucket::whole)
}

fn runs<'a>(app: &'a App, chain: &'a Chain, rate: Rate) -> Option<(Bucket<'a>, Load<'a>)> {
    let Maker::Function { id, .. } = chain.maker else { return None };
    let function = Some(&app.functions[id.0]).filter(|function| function.host.is_lambda())?;
    let mut load = Load::of_runs(chain, rate)?;
    let holder = match &function.reserved_concurrency {
        Given::Unset => Holder::Account,
        // It is turned off, or has a share of its own that can't be read.
        Given::Set(0, _) | Given::Unknown(..) => return None,
        Given::Set(runs, span) => {
            if !load.rate.is_stated {
                load = load.assuming("the reservation is not there to make scheduled runs wait");
            }
            Holder::Reservation { function: id, runs: *runs, span }
        }
    };
    Some((Bucket { holder, ..Bucket::whole(&LAMBDA_CONCURRENCY) }, load))
}

/// What a function's stated rate takes of the one service that starts it.
fn senders<'a>(context: Context<'a>, traffic: &Traffic<'a>) -> Vec<(Bucket<'a>, Load<'a>)> {
    let mut drawn = Vec::new();
    for &id in context.options.rates.keys() {
        let mut senders = context.analysis.entries(id).iter().map(|entry| match entry.by {
            StartedBy::Trigger(trigger) => match context.app.triggers[trigger.0].sender {
                Sender::Gateway { .. } => Some(UsedBy::GatewayRequests),
                Sender::Rule { .. } => Some(UsedBy::RuleTargets),
                _ => None,
            },
            _ => None,
        });
        let first = senders.next().flatten();
        let only = first.filter(|_| senders.all(|other| other == first));
        let Some((sender, rate)) = only.zip(traffic.stated(id)) else { continue };
        let link = &context.analysis.entries(id)[0].link;
        let load = Load::of_events(&context.app.functions[id.0].identity, &link.span, rate);
        drawn.extend(buckets_of(sender).map(|bucket| (bucket, load.clone())));
    }
    drawn
}

/// What is needed to tell which quota a call's resource falls under.
struct Resources<'a> {
    app: &'a App,
    inboxes: Inboxes<'a>,
    is_express: Directory<bool>,
}

impl<'a> Resources<'a> {
    fn of(app: &'a App) -> Self {
        let mut is_express = Directory::default();
        for workflow in &app.workflows {
            is_express.insert(&workflow.deployed_name, workflow.express, &workflow.identity);
        }
        Self { app, inboxes: Inboxes::of(app), is_express }
    }

    fn requests(&self, chain: &'a Chain, rate: &Rate) -> Vec<(Bucket<'a>, Load<'a>)> {
        let call = &chain.call;
        let mut buckets = Vec::new();
        let (resource, parameters, invocation) = match &chain.maker {
            Maker::Function { id, call: Some(at) } => {
                let calls = self.app.functions[id.0].calls.as_deref().unwrap_or_default();
                (&calls[*at].resource, &calls[*at].parameters, &calls[*at].invocation)
            }
            Maker::Task { workflow, task } => {
                if !self.app.workflows[workflow.0].express {
                    buckets.extend(buckets_of(UsedBy::Transitions));
                }
                (&task.resource, &task.parameters, &task.invocation)
            }
            _ => return Vec::new(),
        };
        let resource = resource.as_deref().filter(|name| !name.contains(RUN_TIME_MARKER));
        let is_express =
            || resource.and_then(|arn| self.is_express.find(name_in_arn(arn), &call.caller));
        let holds = |circumstance| match circumstance {
            Circumstance::Unfiltered => parameters.complete && parameters.given.is_empty(),
            Circumstance::FixedKey => resource.is_some() && has_fixed_key(parameters),
            Circumstance::Synchronous => {
                matches!(invocation, Given::Unset | Given::Set(Invocation::Synchronous, _))
            }
            Circumstance::FifoQueue => resource.is_some_and(|url| self.is_fifo(url, &call.caller)),
            Circumstance::ExpressWorkflow => is_express() == Some(true),
        };
        let (Some(span), Some(service), Some(operation)) =
            (&call.span, &call.service, &call.operation)
        else {
            return Vec::new();
        };
        buckets.extend(Quota::used_by_call(service, operation, holds).into_iter().map(|quota| {
            let holder = match resource.map(name_in_arn) {
                _ if !quota.scope.is_per_resource() => Holder::Account,
                Some(name) if quota.scope != Scope::Partition => {
                    let deployment = name.contains("${").then_some(call.caller.deployment);
                    Holder::Resource { name, deployment }
                }
                _ => Holder::Call(span),
            };
            Bucket { quota, operation: quota.scope.is_per_action().then_some(operation), holder }
        }));
        let loaded = |bucket: Bucket<'a>| {
            let mut load = Load::of_requests(chain, rate.clone());
            if bucket.quota.scope.is_per_resource() && resource.is_none() {
                load = load.assuming(&format!("the call at {span} always names the same resource"));
            }
            let is_call = matches!(bucket.quota.used_by, UsedBy::Calls { .. });
            if is_call && operation == "StartExecution" && is_express().is_none() {
                load = load.assuming(&format!("the call at {span} starts a Standard workflow"));
            }
            (bucket, load)
        };
        buckets.into_iter().map(loaded).collect()
    }

    fn is_fifo(&self, url: &str, caller: &Identity) -> bool {
        let declared = self.inboxes.find("sqs", url, caller);
        url.ends_with(".fifo") || declared.is_some_and(|queue| queue.is_fifo.value() == Some(&true))
    }
}

fn has_fixed_key(parameters: &Parameters) -> bool {
    parameters.given.get("Key").is_some_and(|key| key.provenance == Provenance::Constant)
}
