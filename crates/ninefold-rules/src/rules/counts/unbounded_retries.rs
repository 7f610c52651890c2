//! `unbounded-retries`: a layer has neither a count limit nor a deadline.

use foldhash::HashMap;
use ninefold_model::{
    Effect, Explanation, Finding, Identity, Label, Layer, Level, Machinery, Policy, Remedy, Role,
    TriggerId,
};

use crate::causes::Causes;
use crate::remedies::{Bound, Mender, USUAL_ATTEMPTS, USUAL_RECEIVES};
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "unbounded-retries",
        level: Level::Error,
        summary: "A layer has no count limit and no deadline",
        what: "A queue has no redrive policy, a stream limits neither retries nor record age, code retries for ever, \
            or a `Catch` always leads back to its state. A queue's retention is not a deadline. A trigger repeats a bug \
            or a timeout too, so it fires even if the handler makes no call. It does not ask a dead-letter queue for \
            one of its own, and such a chain never gets `retry-multiplication` as well.",
        why: "A bad message is received until its retention ends, and then deleted. A bad record blocks its shard until it expires.",
        example: "```yaml\nJobs:\n  Type: AWS::SQS::Queue   # read by a function, with no RedrivePolicy\n```",
        fix: "Give a queue a `RedrivePolicy`. Give a stream `MaximumRetryAttempts` or `MaximumRecordAgeInSeconds`, with a \
            failure destination. Count the attempts in code, and use a `Retry` in place of the `Catch`.",
        sources: &[
            "AWS Lambda Developer Guide: handling errors for SQS, Kinesis and DynamoDB event sources",
        ],
    },
};

fn check(context: Context<'_>) -> Vec<Finding> {
    let (analysis, mender) = (context.analysis, Mender::new(context));
    let mut causes = Causes::new();
    let mut report = |subject: &Identity,
                      layer: &Layer,
                      policy: &Policy,
                      reached: Option<Label>,
                      bound: Option<&Bound>| {
        let Some(span) = policy.attempts.origin.span().or(layer.span.as_ref()) else { return };
        let remedy = bound.map(|Bound { changes, reason, .. }| Remedy {
            subject: subject.clone(),
            changes: changes.clone(),
            reason: reason.clone(),
        });
        causes.add_mendable((span.clone(), layer.owner.clone()), subject, remedy, || {
            let assumption = policy.attempts.origin.assumption();
            let what =
                if layer.role == Role::Platform { "one failing event" } else { "one failed call" };
            let until = policy.ended_by.as_deref().unwrap_or("without end");
            let primary = Label::new(span, format!("{}: no limit on attempts", layer.owner));
            let finding = Finding::new(
                &RULE.explanation,
                subject,
                format!("{what} is retried {until}"),
                primary,
            );
            Finding { help: help(layer, policy, bound.map(|it| it.attempts)), ..finding }
                .about(&layer.owner)
                .labelled(reached)
                .assuming(assumption)
        });
    };
    // A trigger repeats a bug or a timeout too, so it counts whatever calls its target makes.
    let mut bounds = HashMap::default();
    for (at, hop) in analysis.hops.iter().enumerate().filter(|(_, hop)| !hop.reads_failures) {
        for layer in &hop.layers {
            for policy in layer.policies().iter().filter(|policy| policy.is_endless()) {
                let reader = Label {
                    span: hop.link.span.clone(),
                    text: format!("{} reads it", hop.target.label()),
                };
                let holder = policy.knob.as_ref().and_then(|_| mender.holder_of(TriggerId(at)));
                let bound =
                    holder.map(|it| &*bounds.entry(it).or_insert_with_key(|it| mender.bound(it)));
                report(&hop.target, layer, policy, Some(reader), bound);
            }
        }
    }
    for chain in &analysis.chains {
        for factor in chain
            .factors()
            .filter(|factor| factor.effect == Effect::Multiplies && factor.policy.is_endless())
        {
            if factor.layer.role != Role::Platform {
                let call =
                    chain.call.span.clone().map(|span| Label { span, text: "the call".to_owned() });
                report(&chain.call.caller, factor.layer, factor.policy, call, None);
            }
        }
    }
    causes.into_findings()
}

fn help(layer: &Layer, policy: &Policy, attempts: Option<u64>) -> Option<String> {
    Some(match (layer.role, &policy.knob) {
        (Role::Platform, Some(knob)) if policy.waits_from_start => {
            format!(
                "set `{}` to {} {}, with a dead-letter queue as its target",
                knob.name,
                attempts.unwrap_or(USUAL_RECEIVES),
                knob.place
            )
        }
        (Role::Platform, Some(knob)) => {
            let keeps_failures =
                matches!(&layer.machinery, Some(Machinery::Poller(it)) if it.keeps_failures);
            format!(
                "set `{}` to {} {}, {}",
                knob.name,
                knob.value_for(attempts.unwrap_or(USUAL_ATTEMPTS)),
                knob.place,
                if keeps_failures {
                    "so that records reach its failure destination"
                } else {
                    "with a failure destination for the records that run out"
                }
            )
        }
        (Role::Platform, None) => return None,
        (Role::Workflow, _) => {
            "use a `Retry` with `MaxAttempts` of 2 in place of the `Catch` that leads back"
                .to_owned()
        }
        (_, Some(knob)) => format!("set `{}` to {}", knob.name, knob.value_for(USUAL_ATTEMPTS)),
        (_, None) => "count the attempts, and raise the error after the third".to_owned(),
    })
}
