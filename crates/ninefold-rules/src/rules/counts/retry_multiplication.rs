//! `retry-multiplication`: layers that each retry the same failure multiply.

use foldhash::HashSet;
use ninefold_model::{
    CallerKind, Chain, Count, Effect, Explanation, Factor, Fault, Finding, Label, Level, Maker,
    Origin, Role, StartedBy, Target, fold,
};
use ninefold_syntax::Span;

use crate::causes::Causes;
use crate::remedies::{Limits, Mender, Plan};
use crate::{Context, Rule, stakes};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "retry-multiplication",
        level: Level::Warning,
        summary: "Layers that each retry the same failure multiply",
        what: "Two or more layers retry one failure, and more than 8 attempts are reachable. Behind a queue the limit \
            is 10, as AWS advises 5 receives. It is an error above 100 attempts, even from one layer alone. Below that, unless you set a limit, it is minor for a \
            function that runs only when infrastructure changes or less than once an hour, \
            for a call that is made as the module loads, or where the handler catches the failure and \
            only an unanswered call is rerun. A service that delivers by its default policy, with no other layer, is minor too.",
        why: "The attempts multiply just when the dependency is weakest, and can keep it from recovering.",
        example: "```yaml\n# 3 async runs x 3 SDK attempts\nEvents:\n  Tick: {Type: Schedule, Properties: {Schedule: rate(1 hour)}}\n```",
        fix: "Leave one layer in charge. The finding lowers the innermost counts first, and gives each value. \
            `AWS_MAX_ATTEMPTS` governs every client of the function, so where the handler swallows a call's error, \
            and the SDK is that call's only retry, set the limit on the other clients instead.",
        sources: &[
            "AWS Lambda Developer Guide: asynchronous invocation, and SQS event sources",
            "AWS SDKs and Tools Reference Guide: retry behavior",
        ],
    },
};

fn check(context: Context<'_>) -> Vec<Finding> {
    let leftovers = leftover_permissions(context);
    let mut excesses: Vec<_> = context
        .analysis
        .chains
        .iter()
        .filter_map(|chain| Excess::of(context, chain, &leftovers))
        .collect();
    excesses.sort_by_key(|excess| (std::cmp::Reverse(excess.level), excess.is_lowered));
    let mender = Mender::new(context);
    let mut named = HashSet::default();
    let mut advised = HashSet::default();
    let mut causes = Causes::new();
    // The worst call stands for all that one caller makes under the same outer layers.
    for alike in fold(&excesses, |excess| excess.caller_and_outer_layers()) {
        let (excess, chain) = (alike[0], alike[0].chain);
        let caller = &chain.call.caller;
        // Callers share a cause when they share every setting, as they do through Globals or a module.
        let places: Vec<_> = excess.factors.iter().map(place).collect();
        // Retriers that are too high by themselves are one cause, for their function's calls and for the invoke.
        let is_named = |factor: &Factor<'_>| factor.span().is_some_and(|span| named.contains(span));
        let is_covered = match places[..] {
            [(_, _, Some(setting))] => named.contains(setting),
            _ => {
                chain.call.caller_kind == CallerKind::Workflow
                    && excess.factors.iter().all(is_named)
            }
        };
        if is_covered {
            continue;
        }
        named.extend(excess.factors.iter().filter_map(Factor::span).cloned());
        let is_shared = places.iter().any(|(_, _, span)| span.is_some());
        let cause = (places, excess.level, excess.attempts, (!is_shared).then_some(&caller.span));
        if excess.level == Level::Note && context.options.hides_notes {
            causes.add(cause, caller, || excess.finding(None));
            continue;
        }
        let mut plan = Plan::new(&mender);
        let own = alike.iter().filter(|it| it.chain.call.caller == *caller);
        own.for_each(|it| plan.fit(it.chain));
        let help = excess.help(&plan);
        // One change in a function may mend it under each of the states that call it.
        if excess.level > Level::Note && help.is_some() && !advised.insert((caller, help.clone())) {
            continue;
        }
        causes.add_mendable(cause, caller, Some(plan.into_remedy(caller)), || excess.finding(help));
    }
    causes.into_findings()
}

/// Permissions that alone show a trigger, on functions that are known to be started in another way.
fn leftover_permissions(Context { app, analysis, .. }: Context<'_>) -> HashSet<&Span> {
    let is_declared =
        |by: &StartedBy| !matches!(by, StartedBy::Trigger(id) if app.triggers[id.0].is_inferred);
    let has_another_way = |target: &Target| matches!(target, Target::Function { id, .. } if analysis.entries(*id).iter().any(|entry| is_declared(&entry.by)));
    let leftovers = app
        .triggers
        .iter()
        .filter(|trigger| trigger.is_inferred && has_another_way(&trigger.target));
    leftovers.map(|trigger| &trigger.identity.span).collect()
}

/// A layer's name and attempts, and where they are set.
type Place<'a> = (&'a str, Count, Option<&'a Span>);

fn place<'a>(factor: &Factor<'a>) -> Place<'a> {
    (&factor.layer.owner, factor.policy.attempts.value, factor.policy.attempts.origin.span())
}

/// A chain that is over its limit.
struct Excess<'a> {
    chain: &'a Chain,
    limits: Limits,
    level: Level,
    /// Its count would deserve more, but for an assumption. A surer chain speaks first.
    is_lowered: bool,
    minor: Option<&'static str>,
    may_be_unused: bool,
    fault: Fault,
    attempts: Count,
    /// The layers that repeat the call under `fault`, outermost first.
    factors: Vec<Factor<'a>>,
}

impl<'a> Excess<'a> {
    fn of(context: Context<'_>, chain: &'a Chain, leftovers: &HashSet<&Span>) -> Option<Self> {
        let limits = Limits::of(context.options, chain);
        let (level, fault) = limits.verdict(&chain.tally)?;
        let if_wrong = chain
            .alternatives
            .iter()
            .map(|tally| limits.verdict(tally).map_or(Level::Note, |(level, _)| level));
        let repeats = |factor: &Factor<'_>| {
            factor.effect == Effect::Multiplies && chain.tally.parts[factor.index].repeats[fault]
        };
        let may_be_unused = chain.route.last().is_some_and(|link| leftovers.contains(&link.span));
        let sure_level = if may_be_unused { Level::Note } else { if_wrong.fold(level, Level::min) };
        let factors: Vec<_> = chain.factors().filter(repeats).collect();
        let minor = is_paced_by_aws(chain, &factors)
            .then_some("AWS spreads these attempts over hours, and no other layer multiplies them")
            .or_else(|| {
                little_load(context, chain, fault)
                    .filter(|_| level < Level::Error && !limits.are_chosen)
            });
        Some(Self {
            chain,
            limits,
            level: if minor.is_some() { Level::Note } else { sure_level },
            is_lowered: sure_level < level,
            minor,
            may_be_unused,
            fault,
            attempts: chain.tally.reachable[fault],
            factors,
        })
    }

    /// A state's retriers are one such layer, whichever of them a call's error matches.
    fn caller_and_outer_layers(&self) -> (&'a Span, &'a str, Vec<Place<'a>>) {
        let outer = self.factors.iter().filter_map(|factor| match factor.layer.role {
            Role::Workflow => Some((&*factor.layer.owner, Count::ONE, factor.layer.span.as_ref())),
            Role::Platform => Some(place(factor)),
            Role::Client | Role::Code => None,
        });
        let caller = &self.chain.call.caller;
        (&caller.span, caller.label(), outer.collect())
    }

    fn finding(&self, help: Option<String>) -> Finding {
        let (chain, attempts) = (self.chain, self.attempts);
        let failed = match self.fault {
            Fault::Error => "failed",
            Fault::Throttle => "throttled",
            Fault::Hang => "unanswered",
        };
        let product: Vec<_> =
            self.factors.iter().map(|factor| factor.multiplier().to_string()).collect();
        let on_paper =
            self.factors.iter().fold(Count::ONE, |product, factor| product * factor.multiplier());
        let cut = if on_paper > attempts {
            let fills_history =
                self.factors.iter().any(|factor| factor.multiplier() > factor.policy.room_for);
            let history = if fills_history { " or the workflow's 25,000 events" } else { "" };
            format!(", cut to {attempts} by time limits{history}")
        } else {
            String::new()
        };
        let limit = match self.factors[..] {
            [_] => format!("the limit for one layer is {}", self.limits.for_one_layer()),
            _ if self.limits.owner.is_some() => "only one layer is to retry".to_owned(),
            _ => format!("the limit is {}", self.limits.attempts),
        };
        let mut related: Vec<_> = self.factors.iter().filter_map(layer_label).collect();
        related.extend(chain.call.span.iter().filter(|&span| *span != chain.call.caller.span).map(
            |span| {
                let client = self.factors.last().filter(|factor| factor.span().is_none());
                let text = client.map_or_else(|| "the call".to_owned(), describe);
                Label { span: span.clone(), text }
            },
        ));
        // A layer that the caller itself declares is told in the first label.
        let mut summary = format!("{} attempts{cut}", product.join(" x "));
        if let ([only], [_]) = (&related[..], &product[..])
            && only.span == chain.call.caller.span
        {
            summary = related.remove(0).text;
        }
        let message = format!("one {failed} call is attempted up to {attempts} times; {limit}");
        let (caller, trigger) = (&chain.call.caller, chain.route.first());
        let finding =
            Finding::new(&RULE.explanation, caller, message, Label::new(&caller.span, summary));
        Finding { related, help, ..finding }
            .at_level(self.level)
            .about(trigger.map(|link| format!("{} {}", link.kind, link.name)).unwrap_or_default())
            .measuring(attempts)
            .assuming(
                chain.assumptions.iter().filter(|_| self.is_lowered && self.level == Level::Note),
            )
            .assuming(
                self.may_be_unused.then_some("the service that is permitted to invoke it does so"),
            )
            .minor_if(self.minor)
    }

    fn help(&self, plan: &Plan<'_, 'a>) -> Option<String> {
        let (orders, mended) = (plan.orders()?, plan.tally(self.chain));
        let (left, passes) = (mended.worst(), self.limits.verdict(&mended).is_none());
        let is_alone = passes && left > Count::Finite(self.limits.attempts);
        let alone = if is_alone { " in one layer" } else { "" };
        let caution = plan.caution().map(|clause| format!("; {clause}")).unwrap_or_default();
        Some(format!("set {orders}, which leaves {left}{alone}{caution}"))
    }
}

/// A service's default delivery policy, with no other layer, multiplies nothing.
fn is_paced_by_aws(chain: &Chain, factors: &[Factor<'_>]) -> bool {
    chain.call.caller_kind == CallerKind::Service
        && matches!(factors, [only] if matches!(only.policy.attempts.origin, Origin::Default(_)))
}

/// Why the attempts add up to little.
fn little_load(context: Context<'_>, chain: &Chain, fault: Fault) -> Option<&'static str> {
    let Maker::Function { id, .. } = chain.maker else { return None };
    let call = chain.call_in(context.app);
    let of_call = call.and_then(|call| match fault {
        _ if call.conduct.is_made_at_load => {
            Some("it is made once for each cold start, and not for each event")
        }
        Fault::Hang if call.wrappers.is_empty() && stakes::is_swallowed(call) => Some(
            "the handler catches its errors, so only a call that gets no answer at all is rerun",
        ),
        _ => None,
    });
    stakes::runs_seldom(context, id).or(of_call)
}

fn layer_label(factor: &Factor<'_>) -> Option<Label> {
    Some(Label { span: factor.span()?.clone(), text: describe(factor) })
}

fn describe(factor: &Factor<'_>) -> String {
    let how = match &factor.policy.attempts.origin {
        Origin::Set(_) => "",
        Origin::Default(_) => " by default",
        Origin::Assumed { .. } => ", assumed",
    };
    let other = factor.layer.doubt.as_ref().and_then(|doubt| doubt.summary.as_ref());
    let other = other.map(|summary| format!(", or {summary}")).unwrap_or_default();
    format!("{}: {} attempts{how}{other}", factor.layer.owner, factor.multiplier())
}
