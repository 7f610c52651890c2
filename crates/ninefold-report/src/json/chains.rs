//! A chain, with its route, layers and timeouts.

use std::time::Duration;

use ninefold_model::{Behaviour, CallerKind, Chain, Effect, Factor, Fault, Origin};
use serde::{Serialize, Serializer};

use super::{JsonCount, Place, place};

#[derive(Serialize)]
pub(super) struct JsonChain<'a> {
    caller: &'a str,
    caller_kind: &'static str,
    construct_path: Option<&'a str>,
    #[serde(flatten)]
    declared: Place<'a>,
    service: Option<&'a str>,
    operation: Option<&'a str>,
    call: Option<Place<'a>>,
    assumed: bool,
    assumptions: &'a [String],
    configured: JsonCount,
    reachable: Reachable,
    safe_to_repeat: JsonSafety,
    route: Vec<JsonLink<'a>>,
    layers: Vec<JsonLayer<'a>>,
    timeouts: Vec<JsonTimeout<'a>>,
}

#[derive(Serialize)]
struct JsonSafety {
    verdict: &'static str,
    reason: Option<String>,
}

#[derive(Serialize)]
struct Reachable {
    error: JsonCount,
    throttle: JsonCount,
    hang: JsonCount,
}

#[derive(Serialize)]
struct JsonLink<'a> {
    kind: &'a str,
    name: &'a str,
    also: &'a [String],
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize)]
struct JsonLayer<'a> {
    owner: &'a str,
    attempts: JsonCount,
    effect: &'static str,
    repeats_on: Vec<&'static str>,
    backoff: String,
    origin: JsonOrigin<'a>,
    setting: Option<&'a str>,
    setting_counts_retries: Option<bool>,
    time_limit_seconds: Option<f64>,
    ended_by: Option<&'a str>,
    note: Option<&'a str>,
}

#[derive(Serialize)]
struct JsonTimeout<'a> {
    owner: &'a str,
    seconds: Option<f64>,
    stops_the_work: bool,
    origin: JsonOrigin<'a>,
}

#[derive(Serialize)]
struct JsonOrigin<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(flatten)]
    place: Option<Place<'a>>,
}

pub(super) fn serialize<S: Serializer>(
    chains: &&[Chain],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(chains.iter().map(chain))
}

pub(super) fn chain(chain: &Chain) -> JsonChain<'_> {
    let (call, reachable) = (&chain.call, |fault| JsonCount(chain.tally.reachable[fault]));
    JsonChain {
        caller: &call.caller.name,
        caller_kind: match call.caller_kind {
            CallerKind::Function => "function",
            CallerKind::Workflow => "workflow",
            CallerKind::Service => "service",
        },
        construct_path: call.caller.construct_path.as_deref(),
        declared: place(&call.caller.span),
        service: call.service.as_deref(),
        operation: call.operation.as_deref(),
        call: call.span.as_ref().map(place),
        safe_to_repeat: JsonSafety { verdict: chain.safety.name(), reason: chain.safety.reason() },
        assumed: chain.is_assumed(),
        assumptions: &chain.assumptions,
        configured: JsonCount(chain.tally.configured),
        reachable: Reachable {
            error: reachable(Fault::Error),
            throttle: reachable(Fault::Throttle),
            hang: reachable(Fault::Hang),
        },
        route: (chain.route.iter())
            .map(|link| JsonLink {
                kind: link.kind,
                name: &link.name,
                also: &link.also,
                place: place(&link.span),
            })
            .collect(),
        layers: chain.factors().map(|factor| layer(chain, factor)).collect(),
        timeouts: (chain.layers.iter().rev())
            .filter_map(|layer| {
                let (limit, from) = layer.time_allowed()?;
                let stops_the_work = matches!(layer.behaviour, Behaviour::Deadline { .. });
                let seconds = limit.as_ref().map(Duration::as_secs_f64);
                Some(JsonTimeout {
                    owner: &layer.owner,
                    seconds,
                    stops_the_work,
                    origin: origin(from),
                })
            })
            .collect(),
    }
}

fn layer<'a>(chain: &Chain, factor: Factor<'a>) -> JsonLayer<'a> {
    let (policy, repeats) = (factor.policy, chain.tally.parts[factor.index].repeats);
    JsonLayer {
        owner: &factor.layer.owner,
        attempts: JsonCount(policy.attempts.value),
        effect: match factor.effect {
            Effect::Multiplies => "multiplies",
            Effect::Idle => "idle",
            Effect::Delivery => "delivery",
        },
        repeats_on: Fault::ALL
            .into_iter()
            .filter(|&fault| repeats[fault])
            .map(Fault::name)
            .collect(),
        backoff: policy.backoff.to_string(),
        origin: origin(&policy.attempts.origin),
        setting: policy.knob.as_ref().map(|knob| chain.call.caller.format.setting(&knob.name)),
        setting_counts_retries: policy.knob.as_ref().map(|knob| knob.counts_retries),
        time_limit_seconds: policy.time_limit.as_ref().map(|limit| limit.duration().as_secs_f64()),
        ended_by: policy.ended_by.as_deref(),
        note: factor.layer.doubt.as_ref().and_then(|doubt| doubt.summary.as_deref()),
    }
}

fn origin(origin: &Origin) -> JsonOrigin<'_> {
    let (kind, reason) = match origin {
        Origin::Set(_) => ("set", None),
        Origin::Default(which) => ("default", Some(&**which).filter(|&which| which != "default")),
        Origin::Assumed { reason, .. } => ("assumed", Some(reason.as_str())),
    };
    JsonOrigin { kind, reason, place: origin.span().map(place) }
}
