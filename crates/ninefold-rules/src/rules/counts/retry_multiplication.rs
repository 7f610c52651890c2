//! `retry-multiplication`: layers that each retry the same failure multiply.

use foldhash::HashSet;
use ninefold_model::{
    CallerKind, Chain, Count, Effect, Explanation, Factor, Fault, Finding, Label, Level, Options,
    Origin, Role, StartedBy, Tally, Target,
};
use ninefold_syntax::Span;

use crate::causes::Causes;
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "retry-multiplication",
        level: Level::Warning,
        summary: "Layers that each retry the same failure multiply",
        what: "Two or more layers retry one failure, and more than 8 attempts are reachable. Behind a queue the limit \
            is 10, as AWS advises 5 receives. It is an error above 100 attempts, even from one layer alone.",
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

const USUAL_LIMIT: u64 = 8;
/// AWS advises 5 receives, which leaves the SDK two attempts.
const LIMIT_BEHIND_A_QUEUE: u64 = 10;
const ERROR_ABOVE: u64 = 100;

fn check(context: Context<'_>) -> Vec<Finding> {
    let leftovers = leftover_permissions(context);
    let mut excesses: Vec<_> = context
        .analysis
        .chains
        .iter()
        .filter_map(|chain| Excess::of(chain, context.options, &leftovers))
        .collect();
    excesses.sort_by_key(|excess| (std::cmp::Reverse(excess.level), excess.is_lowered));
    let mut reported = HashSet::default();
    let mut named = HashSet::default();
    let mut causes = Causes::new();
    for excess in excesses {
        let chain = excess.chain;
        let caller = &chain.call.caller;
        // The worst call stands for all that one caller makes under the same outer layers. A state's
        // retriers are one such layer, whichever of them a call's error matches.
        let is_outer =
            |factor: &&Factor<'_>| matches!(factor.layer.role, Role::Platform | Role::Workflow);
        let outer: Vec<_> = excess
            .factors
            .iter()
            .filter(is_outer)
            .map(|factor| match factor.layer.role {
                Role::Workflow => {
                    (factor.layer.owner.as_str(), Count::ONE, factor.layer.span.as_ref())
                }
                _ => place(factor),
            })
            .collect();
        if !reported.insert((&caller.span, caller.label(), outer)) {
            continue;
        }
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
        causes.add(cause, caller, || excess.finding());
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

fn place<'a>(factor: &Factor<'a>) -> (&'a str, Count, Option<&'a Span>) {
    (&factor.layer.owner, factor.policy.attempts.value, factor.policy.attempts.origin.span())
}

/// A chain that is over its limit.
struct Excess<'a> {
    chain: &'a Chain,
    limit: u64,
    level: Level,
    /// Its count would deserve more, but for an assumption. A surer chain speaks first.
    is_lowered: bool,
    may_be_unused: bool,
    fault: Fault,
    attempts: Count,
    /// The layers that repeat the call under `fault`, outermost first.
    factors: Vec<Factor<'a>>,
}

impl<'a> Excess<'a> {
    fn of(chain: &'a Chain, options: &Options, leftovers: &HashSet<&Span>) -> Option<Self> {
        let limit = match chain.behind_queue {
            true => options
                .max_attempts_behind_queue
                .or(options.max_attempts)
                .unwrap_or(LIMIT_BEHIND_A_QUEUE),
            false => options.max_attempts.unwrap_or(USUAL_LIMIT),
        };
        let (level, fault) = verdict(&chain.tally, limit)?;
        let if_wrong = chain
            .alternatives
            .iter()
            .map(|tally| verdict(tally, limit).map_or(Level::Note, |(level, _)| level));
        let repeats = |factor: &Factor<'_>| {
            factor.effect == Effect::Multiplies && chain.tally.parts[factor.index].repeats[fault]
        };
        let may_be_unused = chain.route.last().is_some_and(|link| leftovers.contains(&link.span));
        let sure_level = if may_be_unused { Level::Note } else { if_wrong.fold(level, Level::min) };
        Some(Self {
            chain,
            limit,
            level: sure_level,
            is_lowered: sure_level < level,
            may_be_unused,
            fault,
            attempts: chain.tally.reachable[fault],
            factors: chain.factors().filter(repeats).collect(),
        })
    }

    fn finding(&self) -> Finding {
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
            [_] => format!("the limit for one layer is {}", ERROR_ABOVE.max(self.limit)),
            _ => format!("the limit is {}", self.limit),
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
        Finding { related, help: self.help(), ..finding }
            .at_level(self.level)
            .about(trigger.map(|link| format!("{} {}", link.kind, link.name)).unwrap_or_default())
            .measuring(attempts)
            .assuming(chain.assumptions.iter().filter(|_| self.level == Level::Note))
            .assuming(
                self.may_be_unused.then_some("the service that is permitted to invoke it does so"),
            )
    }

    /// Lowers the innermost counts first, each no further than it must go.
    fn help(&self) -> Option<String> {
        let mut changes = Vec::new();
        let mut orders = Vec::new();
        for factor in self.chain.factors().rev().filter(|factor| factor.multiplier() > Count::ONE) {
            let (Some(knob), Some(now)) = (&factor.policy.knob, factor.multiplier().finite())
            else {
                continue;
            };
            let is_enough = |attempts: u64| {
                let changes = [&changes[..], &[(factor.index, attempts)]].concat();
                self.chain.tally_with(&changes).worst() <= Count::Finite(self.limit)
            };
            // Fewer attempts never send more, so the most that fit can be searched for.
            let candidates: Vec<u64> =
                (1..now.min(self.limit.saturating_add(1)).min(ERROR_ABOVE)).collect();
            let enough = candidates[..candidates.partition_point(|&attempts| is_enough(attempts))]
                .last()
                .copied();
            let attempts = enough.unwrap_or(1);
            changes.push((factor.index, attempts));
            let place = match &factor.policy.attempts.origin {
                Origin::Set(_) => String::new(),
                _ => format!(" {}", knob.place),
            };
            orders.push(format!("`{}` to {}{place}", knob.name, knob.value_for(attempts)));
            if enough.is_some() {
                break;
            }
        }
        let mended = self.chain.tally_with(&changes);
        let (left, passes) = (mended.worst(), verdict(&mended, self.limit).is_none());
        let alone = if left > Count::Finite(self.limit) && passes { " in one layer" } else { "" };
        let keep = match self.chain.call.caller_kind {
            CallerKind::Service => {
                "; events then run out sooner, so keep them in a dead-letter queue"
            }
            _ => "",
        };
        (!orders.is_empty())
            .then(|| format!("set {}, which leaves {left}{alone}{keep}", orders.join(" and ")))
    }
}

/// The level that some counts deserve, and the fault that earns it.
fn verdict(tally: &Tally, limit: u64) -> Option<(Level, Fault)> {
    if tally.configured == Count::Unbounded {
        return None;
    }
    if tally.worst() > Count::Finite(ERROR_ABOVE.max(limit)) {
        return Some((Level::Error, tally.worst_fault()));
    }
    let multiplies = |fault: &Fault| {
        tally.reachable[*fault] > Count::Finite(limit) && tally.repeating(*fault).count() > 1
    };
    let fault = Fault::ALL
        .into_iter()
        .rev()
        .filter(multiplies)
        .max_by_key(|&fault| tally.reachable[fault])?;
    Some((Level::Warning, fault))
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
    format!("{}: {} attempts{how}", factor.layer.owner, factor.multiplier())
}
