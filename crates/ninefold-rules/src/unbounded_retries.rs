//! `unbounded-retries`: a layer has neither a count limit nor a deadline.

use ninefold_model::{Analysis, Effect, Finding, Identity, Label, Layer, Level, Policy, Role};

use crate::Limits;
use crate::causes::Causes;

const RULE: &str = "unbounded-retries";

pub(crate) fn check(analysis: &Analysis, _: Limits) -> Vec<Finding> {
    let mut causes = Causes::new();
    let mut report = |subject: &Identity,
                      layer: &Layer,
                      policy: &Policy,
                      reached: Option<Label>| {
        let Some(span) = policy.attempts.origin.span().or(layer.span.as_ref()) else { return };
        causes.add((span.clone(), layer.owner.clone()), subject.label(), || {
            let assumption = policy.attempts.origin.assumption();
            let what =
                if layer.role == Role::Platform { "one failing event" } else { "one failed call" };
            let until = policy.ended_by.as_deref().unwrap_or("without end");
            Finding {
                rule: RULE,
                level: if assumption.is_some() { Level::Note } else { Level::Error },
                subjects: vec![subject.label().to_owned()],
                message: format!("{what} is retried {until}"),
                primary: Label {
                    span: span.clone(),
                    text: format!("{}: no limit on attempts", layer.owner),
                },
                related: reached.into_iter().filter(|label| label.span != *span).collect(),
                help: help(layer, policy),
                assumptions: assumption.map(str::to_owned).into_iter().collect(),
            }
        });
    };
    // A trigger repeats a bug or a timeout too, so it counts whatever calls its target makes.
    for hop in analysis.hops.iter().filter(|hop| !hop.reads_failures) {
        for layer in &hop.layers {
            for policy in layer.policies().iter().filter(|policy| policy.is_endless()) {
                let reader = Label {
                    span: hop.link.span.clone(),
                    text: format!("{} reads it", hop.target.label()),
                };
                report(&hop.target, layer, policy, Some(reader));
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
                report(&chain.call.caller, factor.layer, factor.policy, call);
            }
        }
    }
    causes.into_findings()
}

fn help(layer: &Layer, policy: &Policy) -> Option<String> {
    Some(match (layer.role, &policy.knob) {
        (Role::Platform, Some(knob)) if policy.waits_from_start => {
            format!(
                "set `{}` to 5 {}, with a dead-letter queue as its target",
                knob.name, knob.place
            )
        }
        (Role::Platform, Some(knob)) => format!(
            "set `{}` to {} {}, with a failure destination for the records that run out",
            knob.name,
            knob.value_for(3),
            knob.place
        ),
        (Role::Platform, None) => return None,
        (Role::Workflow, _) => {
            "use a `Retry` with `MaxAttempts` of 2 in place of the `Catch` that leads back"
                .to_owned()
        }
        (_, Some(knob)) => format!("set `{}` to {}", knob.name, knob.value_for(3)),
        (_, None) => "count the attempts, and raise the error after the third".to_owned(),
    })
}
