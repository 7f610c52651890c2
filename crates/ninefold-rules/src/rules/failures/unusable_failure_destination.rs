//! `unusable-failure-destination`: a failed event can't get to the place that is meant to keep it.

use foldhash::HashSet;
use ninefold_model::{Change, Explanation, Finding, Label, Level, QueueId, Remedy, Sender};

use crate::causes::Causes;
use crate::destinations::{Cure, Obstacle, obstacles};
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "unusable-failure-destination",
        level: Level::Error,
        summary: "A permission, key, queue type or retention defeats a failure destination",
        what: "A dead-letter queue or failure destination is of a kind that its sender can't write to, is FIFO where only a \
            standard one will do, differs in type from its source queue, or refuses that queue in its `RedriveAllowPolicy`. \
            Or the sender's role, or for a rule or an SNS subscription the queue's policy, does not allow the write or the \
            use of the destination's KMS key. Or a message expires before its last receive, or on arrival. A role, policy, \
            key or destination that can't be seen in full is taken to allow it.",
        why: "Some of these fail the deployment. The rest deploy, look safe, and lose each failed event when it matters.",
        example: "```yaml\nWorker:\n  Type: AWS::Serverless::Function\n  Properties:\n    Role: !GetAtt Role.Arn   \
            # has no sqs:SendMessage, and SAM adds none to it\n    DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt Failed.Arn}\n```",
        fix: "Grant what the finding names. For a rule or a subscription, encrypt the queue with `SqsManagedSseEnabled` or a \
            key of your own. Give a dead-letter queue the longest retention, 14 days.",
        sources: &[
            "AWS Lambda Developer Guide: capturing records of asynchronous invocations",
            "Amazon SQS Developer Guide: using dead-letter queues; key management",
            "Amazon EventBridge User Guide: using dead-letter queues",
            "Amazon SNS Developer Guide: dead-letter queues",
        ],
    },
};

fn check(Context { app, .. }: Context<'_>) -> Vec<Finding> {
    let polled: HashSet<QueueId> = (app.triggers.iter())
        .filter_map(|trigger| match &trigger.sender {
            Sender::Queue { queue, polling } if !polling.sets_visibility() => *queue,
            _ => None,
        })
        .collect();
    let mut causes = Causes::new();
    for (at, route) in app.failure_routes.iter().enumerate() {
        for Obstacle { topic, message, labels, help, assumption, mended_by } in
            obstacles(app, route, &polled).into_iter().flatten()
        {
            let remedy = mended_by.map(|cure| {
                let (reason, change) = match cure {
                    Cure::Permission(queue) => {
                        ("without it each failed event is lost", Change::Permit(at, queue))
                    }
                    Cure::Retention(queue) => {
                        ("a message must outlast its receives", Change::Retention(queue))
                    }
                };
                Remedy::new(&route.owner, reason, vec![change])
            });
            let destination = route.declared.as_ref().map(|declared| &declared.identity);
            let cause =
                (topic, labels[0].span.clone(), destination.map(|it| &it.span), message.clone());
            causes.add_mendable(cause, &route.owner, remedy, || {
                let setting = Label::new(&route.destination.span, "failures are sent here");
                Finding::new(&RULE.explanation, &route.owner, message, labels[0].clone())
                    .about(
                        destination
                            .map_or(topic.to_owned(), |it| format!("{topic} {}", it.label())),
                    )
                    .labelled([setting].into_iter().chain(labels))
                    .advising(help)
                    .assuming(assumption)
            });
        }
    }
    causes.into_findings()
}
