//! `weak-backoff`: a layer that could have jitter, or a cap, has none.

use std::time::Duration;

use ninefold_model::{
    Backoff, Count, Explanation, Finding, Identity, Jitter, Label, Level, Role, Schedule, Spoken,
};
use ninefold_syntax::Span;

use crate::causes::Causes;
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "weak-backoff",
        level: Level::Note,
        summary: "A layer that could have jitter, or a cap, has none",
        what: "A wrapper in code or a workflow's retrier sleeps for fixed times, or its waits grow past five minutes with no cap.",
        why: "Callers that failed together retry together, in waves. A wait that keeps doubling goes on long after the dependency is back.",
        example: "```json\n\"Retry\": [{\"ErrorEquals\": [\"States.ALL\"], \"MaxAttempts\": 12}]\n```",
        fix: "Draw each wait at random up to its limit, and cap the limit. In a retrier, set `JitterStrategy` to `FULL`, and `MaxDelaySeconds`.",
        sources: &[
            "AWS Architecture Blog: Exponential Backoff And Jitter",
            "AWS Step Functions Developer Guide: handling errors",
        ],
    },
};

const LONG_WAIT: Duration = Duration::from_mins(5);

fn check(context: Context<'_>) -> Vec<Finding> {
    let mut causes = Causes::new();
    let mut report =
        |cause: &Span, subject: &Identity, owner: &str, at: &Span, flaw: Flaw, advice: &str| {
            causes.add((cause.clone(), flaw == Flaw::NoJitter), subject, || {
                let (message, text) = match flaw {
                    Flaw::NoJitter => (
                        "retries wait with no jitter",
                        format!("{owner}: every caller waits alike"),
                    ),
                    Flaw::NoCap(None) => {
                        ("waits grow with no cap", format!("{owner}: the waits never stop growing"))
                    }
                    Flaw::NoCap(Some(last)) => (
                        "waits grow with no cap",
                        format!("{owner}: the last wait is {}", Spoken(last)),
                    ),
                };
                Finding::new(&RULE.explanation, subject, message, Label::new(at, text))
                    .about(message)
                    .advising(advice)
            });
        };
    for (made, wrapper) in context.wrappers() {
        if let Some(flaw) = Flaw::of(&wrapper.backoff, wrapper.attempts.value) {
            let advice = if flaw == Flaw::NoJitter {
                "draw each wait at random, from zero to its present length"
            } else {
                "cap each wait at 20 s"
            };
            report(
                &wrapper.span,
                &made.function.identity,
                &wrapper.name,
                &wrapper.span,
                flaw,
                advice,
            );
        }
    }
    // A workflow's own chains pass through each of its retriers, and one note covers them all.
    for chain in context
        .analysis
        .chains
        .iter()
        .filter(|chain| chain.call.caller_kind == ninefold_model::CallerKind::Workflow)
    {
        let own = &chain.layers[..chain.layers.len() - chain.route_layers];
        for layer in own.iter().filter(|layer| layer.role == Role::Workflow) {
            for policy in layer.policies().iter().filter(|policy| policy.knob.is_some()) {
                let (Some(flaw), Some(at)) = (
                    Flaw::of(&policy.backoff, policy.attempts.value),
                    policy.attempts.origin.span().or(layer.span.as_ref()),
                ) else {
                    continue;
                };
                let advice = if flaw == Flaw::NoJitter {
                    "set `JitterStrategy` to `FULL` in each retrier"
                } else {
                    "set `MaxDelaySeconds` to 60"
                };
                report(&chain.call.caller.span, &chain.call.caller, &layer.owner, at, flaw, advice);
            }
        }
    }
    causes.into_findings()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    NoJitter,
    /// With the last wait, if there is a last.
    NoCap(Option<Duration>),
}

impl Flaw {
    fn of(backoff: &Backoff, attempts: Count) -> Option<Self> {
        if backoff.is_none() || backoff.schedule == Schedule::Unknown || attempts == Count::ONE {
            return None;
        }
        let last = backoff
            .delay(attempts.finite().map_or(u64::MAX, |attempts| attempts.saturating_sub(2)))
            .most;
        if backoff.cap.is_none() && last > LONG_WAIT && last > backoff.delay(0).most {
            return Some(Self::NoCap(Some(last).filter(|&last| last < Duration::MAX)));
        }
        (backoff.jitter == Jitter::None).then_some(Self::NoJitter)
    }
}
