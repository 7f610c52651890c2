//! `missing-max-event-age`: a stale event is still retried hours later.

use std::time::Duration;

use foldhash::HashMap;
use ninefold_model::{ASYNC_EVENT_AGE, Explanation, Finding, Given, Holder, Label, Level, Spoken};

use crate::causes::Causes;
use crate::destinations::{Safeguard, Safeguards, settings_place, settings_span, stream_place};
use crate::remedies::{Mender, SUGGESTED_AGE};
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "missing-max-event-age",
        level: Level::Note,
        summary: "Stale events are retried for the default hours or days",
        what: "A function is invoked asynchronously with no `MaximumEventAgeInSeconds` for that alias or version, or a \
            stream limits its retries but not the age of its records. A stream with neither limit gets `unbounded-retries` \
            instead. It asks nothing of a synchronous function, a custom resource, a queue's consumer, or a function that \
            handles another's failures.",
        why: "The count of retries covers only a function's own errors. A throttled event is retried until it is 6 hours \
            old, and a throttled record until it expires, so after an outage old work runs ahead of new.",
        example: "```yaml\nEventInvokeConfig:\n  MaximumRetryAttempts: 0   # a throttled event still waits for 6 hours\n```",
        fix: "Set `MaximumEventAgeInSeconds`, or a stream's `MaximumRecordAgeInSeconds`, to the age at which the work is no \
            longer wanted. Keep what expires in a failure destination.",
        sources: &[
            "AWS Lambda Developer Guide: how Lambda handles errors and retries with asynchronous invocation",
            "AWS Lambda Developer Guide: retaining discarded records for Kinesis and DynamoDB event sources",
        ],
    },
};

/// The least that Lambda accepts.
const SHORTEST_AGE: Duration = Duration::from_secs(60);

fn check(context: Context<'_>) -> Vec<Finding> {
    let safeguards = Safeguards::of(context);
    let mender = Mender::new(context);
    let (mut causes, mut ages) = (Causes::new(), HashMap::default());
    for (id, function, entry) in safeguards.asynchronous() {
        if !matches!(safeguards.max_event_age(id, entry), Safeguard::Missing) {
            continue;
        }
        let span = settings_span(function, entry);
        // A scheduled event is stale once the next one is due, but other events share the limit.
        let sharing = context.analysis.entries(id).iter().filter(|other| {
            other.invocation == entry.invocation && other.qualifier == entry.qualifier
        });
        let periods = sharing
            .map(|it| safeguards.trigger(it).and_then(|trigger| Some(trigger.period?.shortest)));
        let age = *ages.entry((id, &entry.qualifier)).or_insert_with(|| {
            let longest = periods.map(|period| period.unwrap_or(SUGGESTED_AGE)).max();
            longest.unwrap_or(SUGGESTED_AGE).clamp(SHORTEST_AGE, SUGGESTED_AGE)
        });
        let holder = Holder::Async(id, entry.qualifier.clone());
        let remedy = mender.age_limit(&function.identity, holder, age);
        causes.add_mendable(span, &function.identity, Some(remedy), || {
            let age = age.as_secs();
            let message =
                format!("a throttled event is retried until it is {} old", Spoken(ASYNC_EVENT_AGE));
            Finding::new(
                &RULE.explanation,
                &function.identity,
                message,
                Label::new(span, "no maximum event age"),
            )
            .about(entry.qualifier.as_ref().map_or("async", |_| "async, qualified"))
            .labelled([Label::new(
                &entry.link.span,
                format!("{} invokes it asynchronously", entry.link),
            )])
            .advising(format!("set `MaximumEventAgeInSeconds` to {age} {}", settings_place(entry)))
            .assuming(safeguards.doubt(entry))
        });
    }
    for (id, stream, reader) in safeguards.limited_streams() {
        if !matches!(stream.max_record_age, Given::Unset | Given::Set(None, _)) {
            continue;
        }
        let trigger = &context.app.triggers[id.0];
        let remedy = mender.age_limit(reader, Holder::Stream(id), SUGGESTED_AGE);
        causes.add_mendable(&trigger.identity.span, reader, Some(remedy), || {
            let message =
                "a throttled record is retried until it expires, while the records behind it wait";
            let primary = Label::new(&trigger.identity.span, "no maximum record age");
            let (age, place) = (SUGGESTED_AGE.as_secs(), stream_place(stream));
            Finding::new(&RULE.explanation, reader, message, primary)
                .about(format!("stream {}", trigger.identity.label()))
                .labelled(
                    stream
                        .retries
                        .span()
                        .map(|span| Label::new(span, "counts errors, not throttles")),
                )
                .advising(format!("set `MaximumRecordAgeInSeconds` to {age} {place}"))
        });
    }
    causes.into_findings()
}
