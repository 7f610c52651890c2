//! What `unsafe-repeat` and `unstable-token` share: each unsafe call once, at its gravest.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use ninefold_model::{
    CallerKind, Cause, Chain, Count, DuplicateGuard, Explanation, Factor, Finding, Hazard, Label,
    Level, Maker, Repeater, Role, Safety, call_name,
};
use ninefold_syntax::Span;

use crate::causes::Causes;
use crate::idiom::Idiom;
use crate::{Context, stakes};

const CALLS_LABELLED: usize = 5;

/// What a rule has to say of one hazard.
pub(super) struct Wording {
    pub(super) message: String,
    pub(super) evidence: Option<Label>,
    pub(super) advice: String,
}

/// `word` gives `None` for a hazard that is the other rule's.
pub(super) fn findings(
    context: Context<'_>,
    rule: &Explanation,
    word: impl Fn(&str, &Hazard, Idiom) -> Option<Wording>,
) -> Vec<Finding> {
    let hazard_of = |chain: &'_ Chain| matches!(&chain.safety, Safety::Unsafe(hazard) if hazard.repeater != Repeater::Nothing);
    // A pipe or a rule that makes the call itself has no code or token to change.
    let mut hazards: Vec<_> = context
        .analysis
        .chains
        .iter()
        .filter(|chain| hazard_of(chain) && chain.call.caller_kind != CallerKind::Service)
        .collect();
    hazards.sort_by_key(|chain| std::cmp::Reverse(level(context, chain)));
    let mut alike: HashMap<_, Vec<&Span>> = HashMap::default();
    for (remedy, span) in hazards
        .iter()
        .filter_map(|chain| shared_remedy(context, chain).zip(chain.call.span.as_ref()))
    {
        alike.entry(remedy).or_default().push(span);
    }
    let mut warned = HashSet::default();
    let mut causes = Causes::new();
    for chain in hazards {
        let (Safety::Unsafe(hazard), Some(span)) = (&chain.safety, &chain.call.span) else {
            continue;
        };
        let name = call_name(chain.call.service.as_deref(), chain.call.operation.as_deref());
        let Some(Wording { message, evidence, advice }) = word(&name, hazard, Idiom::at(span))
        else {
            continue;
        };
        match level(context, chain) {
            Level::Note if warned.contains(span) => continue,
            Level::Note => {}
            _ => _ = warned.insert(span),
        }
        let sites = shared_remedy(context, chain).map_or(&[][..], |remedy| &alike[&remedy]);
        causes.add(sites.first().copied().unwrap_or(span), &chain.call.caller, || {
            let guard = hazard.guard.as_ref().map(|guard| match guard {
                DuplicateGuard::Powertools(span) => {
                    Label::new(span, "stops most repeats, but not one after a failure or a timeout")
                }
                DuplicateGuard::Check(span) => Label::new(
                    span,
                    "stops some repeats, but not one that races it or follows a failure",
                ),
            });
            let primary = Label::new(span, format!("each repeat {} again", hazard.effect));
            Finding::new(rule, &chain.call.caller, message, primary)
                .at_level(level(context, chain))
                .about(name)
                .labelled(evidence.into_iter().chain(repeater(chain, hazard)).chain(guard))
                .labelled(
                    sites
                        .iter()
                        .take(CALLS_LABELLED)
                        .map(|site| Label::new(site, "and so does this")),
                )
                .advising(advice)
                .assuming(assumption(chain, hazard))
                .minor_if(minor(context, chain, hazard))
        });
    }
    causes.into_findings()
}

/// Equal for a handler's calls of one operation that one check against duplicates would mend.
fn shared_remedy(context: Context<'_>, chain: &Chain) -> Option<impl Eq + Hash> {
    let (Safety::Unsafe(hazard), call) = (&chain.safety, &chain.call) else { return None };
    (hazard.cause == Cause::NoToken(None) && hazard.repeater == Repeater::Rerun)
        .then(|| (&call.caller, &call.service, &call.operation, level(context, chain)))
}

fn level(context: Context<'_>, chain: &Chain) -> Level {
    match &chain.safety {
        Safety::Unsafe(hazard)
            if hazard.repeater > Repeater::Client
                && hazard.guard.is_none()
                && minor(context, chain, hazard).is_none()
                && assumption(chain, hazard).is_none() =>
        {
            Level::Warning
        }
        _ => Level::Note,
    }
}

fn minor(context: Context<'_>, chain: &Chain, hazard: &Hazard) -> Option<&'static str> {
    let Maker::Function { id, .. } = chain.maker else { return hazard.minor };
    let is_copy = matches!(hazard.cause, Cause::FreshKey { .. } | Cause::NoToken(Some("name")));
    let rare = (is_copy && needs_second_delivery(context, chain))
        .then_some("no failure is retried, so only a rare second delivery makes a copy");
    let is_tokenless = hazard.cause == Cause::NoToken(None);
    let routine = || stakes::ticks_as_often_as_it_retries(context, id).filter(|_| is_tokenless);
    hazard.minor.or(rare).or_else(routine)
}

/// No layer outside the client retries, or the run cannot fail once it has come to the call.
fn needs_second_delivery(context: Context<'_>, chain: &Chain) -> bool {
    let own = chain.layers.len() - chain.route_layers;
    let ends_well = chain
        .call_in(context.app)
        .is_some_and(|call| call.conduct.is_last && stakes::is_swallowed(call));
    let repeats = |it: &Factor<'_>| it.layer.role == Role::Code || (it.index >= own && !ends_well);
    chain.factors().filter(repeats).all(|factor| factor.multiplier() == Count::ONE)
}

/// What it takes for the hazard to be real, if that is open.
fn assumption<'a>(chain: &'a Chain, hazard: &'a Hazard) -> Option<&'a str> {
    let layer = hazard.layer.map(|at| &chain.layers[at]).filter(|layer| layer.role != Role::Client);
    let doubt = layer.and_then(|layer| {
        layer
            .doubt
            .as_ref()
            .filter(|doubt| !layer.delivers_at_least_once || doubt.instead.is_inert())
    });
    hazard.assumption.or(doubt.map(|doubt| doubt.reason.as_str()))
}

fn repeater(chain: &Chain, hazard: &Hazard) -> Option<Label> {
    let factor = chain.factors().find(|factor| Some(factor.index) == hazard.layer)?;
    let text = match factor.multiplier() {
        Count::ONE => {
            format!("{}: can deliver an event twice, even with no retries", factor.layer.owner)
        }
        Count::Unbounded => format!("{}: repeats it with no limit", factor.layer.owner),
        attempts => format!("{}: up to {attempts} attempts", factor.layer.owner),
    };
    Some(Label::new(factor.span()?, text))
}
