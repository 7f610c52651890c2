//! `unsafe-repeat`: a repeat duplicates the effect.

use ninefold_model::{Cause, Explanation, Finding, Label, Level, Repeater};

use super::hazards::{self, Wording};
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "unsafe-repeat",
        level: Level::Warning,
        summary: "A repeat duplicates the effect",
        what: "A call that a wrapper or a rerun can repeat sends a message, starts work, adds to a counter, or writes under a \
            key that is new each time. Asynchronous, queue and stream triggers repeat even with retries at 0. A stable token \
            or name clears it. It is a note if only the SDK repeats the call, or if Powertools or a check in the code guards it. \
            It is minor if a repeat only bills or counts again, or leaves a spare object in a bucket that notifies nothing; \
            for a send to a standard queue or topic, a bus, a stream or an Express workflow, whose receivers meet duplicates anyway; \
            for an email or text message that is the last call of a run with no batch; for a new key or execution that only a second \
            delivery can repeat; and for a call with no token that a schedule makes every minute or two anyway.",
        why: "A call can have its effect and still be repeated: the reply is lost, a later step fails, or the event is delivered twice.",
        example: "```python\ntable.update_item(Key=key, UpdateExpression=\"ADD visits :one\", ExpressionAttributeValues={\":one\": 1})\n```",
        fix: "Derive the token, name or key from the event. Where the API takes none, send the event's id along and have the receiver drop what it has seen.",
        sources: &[
            "Amazon Builders' Library: Making retries safe with idempotent APIs",
            "AWS Lambda Developer Guide: best practices, idempotent code",
        ],
    },
};

fn check(context: Context<'_>) -> Vec<Finding> {
    hazards::findings(context, &RULE.explanation, |call, hazard, idiom| {
        let (evidence, advice) = match &hazard.cause {
            Cause::NoToken(Some(parameter)) => (None, format!("pass `{}`, with a value taken from the event", parameter.strip_prefix("headers.").map_or_else(|| idiom.field(parameter), str::to_owned))),
            Cause::NoToken(None) => (None, format!("skip events that are done, {}, or send the event's id for the receiver to drop duplicates by", idiom.guard())),
            Cause::Accumulates(span) => (
                Some(Label::new(span, "builds on the value that is there")),
                "record the event's id in the same write, under a condition that it is not there yet".to_owned(),
            ),
            Cause::FreshKey { parameter, made_at } => {
                (Some(Label::new(made_at, "new on each repeat")), format!("derive `{parameter}` from the event, or skip events that are done if it must be random"))
            }
            Cause::FreshToken { .. } | Cause::TokenExpires { .. } => return None,
        };
        let by = match hazard.repeater {
            Repeater::Rerun => "a rerun of the handler",
            _ => "a retry",
        };
        Some(Wording {
            message: format!("{by} repeats {call}, which {} again", hazard.effect),
            evidence,
            advice,
        })
    })
}
