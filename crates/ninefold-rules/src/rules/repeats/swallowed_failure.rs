//! `swallowed-failure`: the handler only logs a failed write, so the event is gone.

use foldhash::{HashMap, HashSet};
use ninefold_model::{
    Exit, Explanation, Finding, Label, Level, Sender, StartedBy, Symptom, is_write,
};

use super::results::is_result_ignored;
use crate::calls::Made;
use crate::causes::Causes;
use crate::idiom::Idiom;
use crate::{Context, Rule, stakes};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "swallowed-failure",
        level: Level::Warning,
        summary: "The handler only logs a failed write and returns, so the event is gone",
        what: "A write fails, and the handler returns as if it had not. It is a warning behind a queue or a stream, unless \
            the failure of another write, or of several calls, does leave the handler, which marks this one as optional, \
            or it only stores a secret or parameter beside other work. Elsewhere it is a note. \
            Returning an error status does not help behind a mapping, which never reads it.",
        why: "Lambda takes a normal return for success. The message is deleted or the record passed, with no retry and no dead letter.",
        example: "```python\ntry:\n    table.put_item(Item=item)\nexcept Exception as error:\n    print(error)\n```",
        fix: "Raise the error again, or return the item in `batchItemFailures`.",
        sources: &["AWS Lambda Developer Guide: handling errors for an SQS event source"],
    },
};

const SEVERAL: usize = 3;

fn check(context: Context<'_>) -> Vec<Finding> {
    let writes = |made: &Made<'_>| {
        let (service, operation) = made.service_and_operation();
        is_write(service, operation)
    };
    // A handler that lets a write's failure out, or those of several calls, swallows this one on purpose.
    let mut weight_let_out: HashMap<_, usize> = HashMap::default();
    for made in context.calls().filter(|made| !stakes::is_swallowed(made.call)) {
        *weight_let_out.entry(made.id).or_default() += if writes(&made) { SEVERAL } else { 1 };
    }
    let is_deliberate =
        |made: Made<'_>| weight_let_out.get(&made.id) >= Some(&SEVERAL) || only_caches(made);
    let mut swallowed: Vec<_> = context
        .calls()
        .filter(|made| goes_untold(context, *made) && writes(made))
        .map(|made| (made, polled_by(context, made).filter(|_| !is_deliberate(made))))
        .collect();
    swallowed.sort_by_key(|(_, poller)| poller.is_none());
    let mut warned = HashSet::default();
    let mut causes = Causes::new();
    for (made, poller) in swallowed {
        let Exit::Swallows(caught) = &made.call.exits[Symptom::Error] else { continue };
        // A warning names only the functions that it holds for.
        if poller.is_some() {
            warned.insert(caught);
        } else if warned.contains(caught) {
            continue;
        }
        causes.add(caught, &made.function.identity, || {
            let is_unchecked = *caught == made.call.span;
            let primary = Label::new(
                caught,
                if is_unchecked {
                    "its failure is never looked at"
                } else {
                    "the failure ends here"
                },
            );
            let idiom = Idiom::at(&made.call.span);
            let advice = match (is_unchecked, poller.is_some()) {
                (true, _) => {
                    format!("check the result, and {} an error if the call failed", idiom.raise())
                }
                // Lambda may not be set to look at a list of failed items.
                (false, true) if !is_result_ignored(context, made.id) => {
                    format!("{}, or return the item in `batchItemFailures`", idiom.pass_on())
                }
                (false, true) => idiom.pass_on().to_owned(),
                (false, false) => format!("{}, unless the write is optional", idiom.pass_on()),
            };
            let is_conditional = made.call.parameters.get("ConditionExpression").is_some();
            let advice = if is_conditional {
                format!("{advice}; a failed condition may still be passed over")
            } else {
                advice
            };
            Finding::new(
                &RULE.explanation,
                &made.function.identity,
                "a failed write is taken for success, so the event is gone",
                primary,
            )
            .at_level(if poller.is_some() { Level::Warning } else { Level::Note })
            .about(made.name())
            .labelled([made.label(made.name())].into_iter().chain(poller))
            .advising(advice)
        });
    }
    causes.into_findings()
}

/// A token that is stored for later runs, on the way to the event's own work.
fn only_caches(made: Made<'_>) -> bool {
    matches!(made.service_and_operation().0, "secretsmanager" | "ssm")
        && stakes::does_other_work(made.function, made.call)
}

/// A list of failed items that Lambda ignores is left to `partial-batch-mismatch`.
fn goes_untold(context: Context<'_>, made: Made<'_>) -> bool {
    let conduct = &made.call.conduct;
    conduct.only_logs_failure
        || (conduct.at_most_returns_failure
            && made.function.batch_reply.is_none()
            && is_result_ignored(context, made.id))
}

fn polled_by(context: Context<'_>, made: Made<'_>) -> Option<Label> {
    context.analysis.entries(made.id).iter().find_map(|entry| {
        let StartedBy::Trigger(trigger) = entry.by else { return None };
        let fate = match context.app.triggers[trigger.0].sender {
            Sender::Queue { .. } | Sender::Broker(_) => "the message is then deleted",
            Sender::Stream(_) => "the record is then passed",
            _ => return None,
        };
        Some(Label::new(&entry.link.span, fate))
    })
}
