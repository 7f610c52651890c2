//! `unchecked-partial-failure`: the failed items inside a batch call's 200 are never read.

use foldhash::HashSet;
use ninefold_model::{Explanation, Finding, Level, Provenance, Reply, partial_failure_fields};

use super::results::is_result_ignored;
use crate::calls::Made;
use crate::causes::Causes;
use crate::idiom::Idiom;
use crate::{Context, Rule, stakes};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "unchecked-partial-failure",
        level: Level::Warning,
        summary: "The failed items inside a batch call's 200 are never read",
        what: "The code calls `PutEvents`, `SendMessageBatch`, `PublishBatch`, `PutRecords`, `PutRecordBatch`, `BatchWriteItem`, \
            `BatchGetItem`, `DeleteObjects` or `RunTask`, and reads none of the reply's fields that tell of failed items. \
            It is minor for a batch that only deletes and is not behind a queue or stream, for a scheduled sweep that lists its work again, and for a function with no known \
            trigger that sends only constant or random data.",
        why: "These calls answer 200 even if every item was throttled. The SDK sees nothing to retry, and the items are lost without an error.",
        example: "```python\nevents.put_events(Entries=entries)\n```",
        fix: "Read the field that the finding names. Send the failed items again with backoff, or raise an error.",
        sources: &[
            "Amazon EventBridge User Guide: handling failures with PutEvents",
            "Amazon DynamoDB Developer Guide: batch operations and error handling",
        ],
    },
};

fn check(context: Context<'_>) -> Vec<Finding> {
    let batches = || {
        context.calls().filter_map(|made| {
            let (service, operation) = made.service_and_operation();
            let fields = partial_failure_fields(service, operation);
            let is_unread = matches!(&made.call.conduct.reply, Reply::Read(read) if !read.iter().any(|field| fields.iter().any(|it| it.eq_ignore_ascii_case(field))));
            let field = *fields.first()?;
            let is_handed_on = made.call.conduct.returns_reply && !is_result_ignored(context, made.id);
            Some((made, field, is_unread && !is_handed_on))
        })
    };
    // A helper that returns the reply is judged by the callers that look at it too.
    let checked: HashSet<_> = batches()
        .filter(|&(_, _, is_unread)| !is_unread)
        .map(|(made, ..)| (made.id, &made.call.span))
        .collect();
    let mut causes = Causes::new();
    for (made, field, _) in
        batches().filter(|(made, ..)| !checked.contains(&(made.id, &made.call.span)))
    {
        causes.add(&made.call.span, &made.function.identity, || {
            let message = format!(
                "{} can answer 200 with failed items inside, which are never read",
                made.name()
            );
            let idiom = Idiom::at(&made.call.span);
            let field = idiom.field(field);
            // An error would only be caught.
            let or_fail = match stakes::is_swallowed(made.call) {
                true => String::new(),
                false => format!(" or {} an error", idiom.raise()),
            };
            Finding::new(
                &RULE.explanation,
                &made.function.identity,
                message,
                made.label(format!("`{field}` is not read")),
            )
            .minor_if(
                (only_deletes(made) && !is_result_ignored(context, made.id))
                    .then_some("what is not deleted only stays"),
            )
            .minor_if(
                sends_made_up_items(context, made)
                    .then_some("nothing is known to start it, and it makes up what it sends"),
            )
            .minor_if(stakes::sweeps(context, made.id, made.call))
            .about(made.name())
            .advising(format!("read `{field}` from the reply, and send those items again{or_fail}"))
        });
    }
    causes.into_findings()
}

fn only_deletes(made: Made<'_>) -> bool {
    let has = |request: &str| made.call.parameters.given.keys().any(|name| name.contains(request));
    match made.service_and_operation() {
        ("s3", "DeleteObjects") => true,
        ("dynamodb", "BatchWriteItem") => has(".DeleteRequest") && !has(".PutRequest"),
        _ => false,
    }
}

/// As a generator of test events does, which is run by hand.
fn sends_made_up_items(context: Context<'_>, made: Made<'_>) -> bool {
    let parameters = &made.call.parameters;
    let mut sources = parameters.given.values().map(|it| &it.provenance);
    context.analysis.entries(made.id).is_empty()
        && parameters.complete
        && !parameters.given.is_empty()
        && sources.all(|it| matches!(it, Provenance::Constant | Provenance::Fresh { .. }))
}
