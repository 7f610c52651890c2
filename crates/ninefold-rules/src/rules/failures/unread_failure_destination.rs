//! `unread-failure-destination`: failures are kept where nobody looks.

use ninefold_model::{
    AddressKind, Change, Depositor, Explanation, Finding, Invocation, Label, Level, Remedy,
};

use crate::causes::Causes;
use crate::destinations::{Readers, Reading};
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "unread-failure-destination",
        level: Level::Note,
        summary: "No consumer, subscription or alarm watches a failure destination",
        what: "A dead-letter queue or failure destination is declared in the audited files, and no mapping, pipe, \
            subscription, rule, notification, polling code or alarm in them names it. It is silent on a destination that \
            is declared elsewhere, and on a queue whose name is given to code that could not be read.",
        why: "A queue deletes what it holds once its retention ends, and a topic with no subscription drops it at once. \
            The event is lost as surely as with no destination.",
        example: "```yaml\nFailed:\n  Type: AWS::SQS::Queue   # a dead-letter queue that no alarm names\n```",
        fix: "Put an alarm on a queue's `ApproximateNumberOfMessagesVisible`, and subscribe something to a topic, bus or bucket.",
        sources: &[
            "Amazon SQS Developer Guide: creating alarms for dead-letter queues using Amazon CloudWatch",
        ],
    },
};

fn check(context: Context<'_>) -> Vec<Finding> {
    let readers = Readers::of(context);
    let mut causes = Causes::new();
    for route in context.app.failure_routes.iter().filter(|it| is_in_use(context, it.depositor)) {
        let (Some(declared), Some(address), Reading::Nobody) = (
            &route.declared,
            route.destination.address(),
            readers.of_destination(&route.destination, &route.owner),
        ) else {
            continue;
        };
        let (subject, noun) = (&declared.identity, address.kind.noun());
        let reason = "someone must hear of a failed event before the queue deletes it";
        let remedy = declared.queue.map(|id| Remedy::new(subject, reason, vec![Change::Alarm(id)]));
        let blind = readers.blind_alarm(&address, subject);
        let remedy = remedy.map(|remedy| match blind {
            Some(alarm) => {
                let why = format!("{} is meant to watch it, and needs mending", alarm.label());
                Remedy { changes: Err(why), ..remedy }
            }
            None => remedy,
        });
        causes.add_mendable(&subject.span, subject, remedy, || {
            let help = match address.kind {
                _ if blind.is_some() => "set the alarm's `QueueName` to the queue's name",
                AddressKind::Queue => "add an alarm on its `ApproximateNumberOfMessagesVisible`, with a threshold of 1",
                AddressKind::Bucket => "add a notification for `s3:ObjectCreated:*`",
                AddressKind::Bus => "add a rule for its failure records",
                _ => "subscribe a queue or an email address to it",
            };
            let message = format!("nothing reads this {noun} of failed events, and no alarm watches it");
            let sender = format!("{} sends its failures there", route.owner.label());
            Finding::new(&RULE.explanation, subject, message, Label::new(&subject.span, "no reader"))
                .labelled([Label::new(&route.destination.span, sender)])
                .labelled(blind.map(|it| Label::new(&it.span, "its `QueueName` is an ARN or a URL, so it never fires")))
                .advising(help)
        });
    }
    causes.into_findings()
}

/// A function that is only ever waited for sends nothing to its destination.
fn is_in_use(context: Context<'_>, depositor: Depositor) -> bool {
    match depositor {
        Depositor::AsyncDestination(id) | Depositor::DeadLetter(id) => {
            context.analysis.entries(id).iter().any(|it| it.invocation == Invocation::Asynchronous)
        }
        _ => true,
    }
}
