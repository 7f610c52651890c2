//! `missing-failure-destination`: an event whose retries run out is dropped.

use std::cmp::Reverse;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use ninefold_model::{
    Change, Depositor, Entry, Explanation, Finding, Function, FunctionId, Holder, Host, Identity,
    Label, Level, Poller, Remedy, Sender, Service, Stream, Target, Trigger,
};
use ninefold_syntax::Span;

use crate::causes::Causes;
use crate::destinations::{Safeguard, Safeguards, settings_place, settings_span, stream_place};
use crate::{Context, Rule, stakes};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "missing-failure-destination",
        level: Level::Warning,
        summary: "Events whose retries run out are dropped",
        what: "A function is invoked asynchronously and has neither a failure destination for that alias or version nor a \
            dead-letter queue, or a stream limits its retries and has no destination. It is minor where a replay would gain \
            little: for a schedule of an hour or less, or one whose errors have an alarm; \
            for a Cognito sender or a Config rule, which can be asked again; \
            for a durable function, whose history keeps its input; and for code that only logs, only pushes to live \
            connections, or catches the failure of each call. \
            It asks nothing of a synchronous function, a custom resource, \
            a pipeline action, a queue's consumer, or a function that handles another's failures. A stream with no limit \
            and a queue with no redrive policy get `unbounded-retries` instead.",
        why: "Nothing keeps the event, so it can't be inspected or sent again. A dead-letter queue on a rule's target or on \
            an SNS subscription does not help: it gets only what Lambda refused to accept, never a function's errors.",
        example: "```yaml\nWorker:\n  Type: AWS::Serverless::Function\n  Properties:\n    Events:\n      \
            Order: {Type: SNS, Properties: {Topic: !Ref Orders}}\n```",
        fix: "Set `DestinationConfig.OnFailure` to a standard SQS queue: in the function's `EventInvokeConfig`, or for a \
            stream on its mapping. Then put an alarm on that queue.",
        sources: &[
            "AWS Lambda Developer Guide: capturing records of asynchronous invocations",
            "AWS Lambda Developer Guide: retaining discarded records for Kinesis and DynamoDB event sources",
            "Amazon EventBridge User Guide: using dead-letter queues",
        ],
    },
};

/// A schedule this frequent makes up for a lost run by itself.
const SELF_MENDING: Duration = Duration::from_hours(1);

fn check(context: Context<'_>) -> Vec<Finding> {
    let safeguards = Safeguards::of(context);
    let alarmed = alarmed_on_errors(context);
    let routes = context.app.failure_routes.iter();
    let delivery_queues: HashMap<&Span, &Span> = routes
        .filter(|it| {
            matches!(it.depositor, Depositor::Rule | Depositor::Scheduler | Depositor::Topic)
        })
        .map(|route| (&route.set_on, &route.destination.span))
        .collect();
    // `ignored-setting` reports a destination that is on a qualifier which nothing invokes.
    let is_misplaced = |(id, function): &(FunctionId, &Function)| {
        let entries = context.analysis.entries(*id);
        let mut destinations = function.async_settings.iter().filter(|it| it.on_failure.is_some());
        destinations.any(|settings| entries.iter().all(|it| it.qualifier != settings.qualifier))
    };
    let misplaced: HashSet<_> =
        context.functions().filter(is_misplaced).map(|(id, _)| id).collect();
    let mut found = Vec::new();
    for (id, function, entry) in safeguards.asynchronous() {
        if matches!(safeguards.destination(id, entry), Safeguard::Missing)
            && !misplaced.contains(&id)
        {
            let delivery = delivery_queues.get(&entry.link.span).map(|span| {
                Label::new(span, "gets failed deliveries only, never the function's errors")
            });
            let finding = dropped_event(&safeguards, function, entry, &alarmed).labelled(delivery);
            let holder = Holder::Async(id, entry.qualifier.clone());
            found.push((settings_span(function, entry), &function.identity, holder, finding));
        }
    }
    for (id, stream, reader) in safeguards.limited_streams() {
        let trigger = &context.app.triggers[id.0];
        if stream.on_failure.is_none() {
            found.push((
                &trigger.identity.span,
                reader,
                Holder::Stream(id),
                dropped_records(context, trigger, stream, reader),
            ));
        }
    }
    // The gravest entry speaks for all that one setting would mend.
    found.sort_by_key(|(.., finding)| Reverse(finding.level));
    let mut causes = Causes::new();
    for (cause, subject, holder, finding) in found {
        let reason = "what runs out of retries can then be inspected and sent again";
        let remedy = Remedy::new(subject, reason, vec![Change::KeepFailures(holder)]);
        causes.add_mendable(cause, subject, Some(remedy), || finding);
    }
    causes.into_findings()
}

/// The names of the functions whose errors an alarm watches.
fn alarmed_on_errors(context: Context<'_>) -> HashSet<&str> {
    let metrics = context.app.alarms.iter().flat_map(|alarm| &alarm.metrics);
    let errors = metrics.filter(|it| it.namespace == "AWS/Lambda" && it.name == "Errors");
    errors.flat_map(|it| &it.dimensions).map(|(_, value)| value.as_str()).collect()
}

fn dropped_event(
    safeguards: &Safeguards<'_>,
    function: &Function,
    entry: &Entry,
    alarmed: &HashSet<&str>,
) -> Finding {
    let trigger = safeguards.trigger(entry);
    let is_schedule = trigger.is_some_and(|trigger| {
        matches!(trigger.sender, Sender::Rule { scheduled: true, .. } | Sender::Scheduler(_))
    });
    let period = trigger.and_then(|trigger| trigger.period);
    let unknown_period = (is_schedule && period.is_none())
        .then_some("its schedule is taken to be rarer than hourly");
    let minor = match trigger.map(|trigger| &trigger.sender) {
        _ if period.is_some_and(|period| period.longest <= SELF_MENDING) => {
            Some("the next run soon makes up for a lost one")
        }
        _ if is_schedule && alarmed.contains(function.deployed_name.as_str()) => {
            Some("an alarm tells of its errors, and a schedule's event holds nothing to replay")
        }
        Some(Sender::Service(Service::CognitoSender | Service::Config)) => {
            Some("asking again takes the place of a replay")
        }
        _ if matches!(function.host, Host::DurableLambda { .. }) => {
            Some("a durable execution's history keeps its input for the retention period")
        }
        _ => little_to_keep(function),
    };
    let message = match is_schedule {
        true => "a scheduled run that keeps failing is dropped, and nothing keeps it",
        false => "an event that keeps failing is dropped, and nothing keeps it",
    };
    let elsewhere = function.async_settings.iter().filter_map(|settings| {
        let covered = settings.qualifier.as_deref().unwrap_or("$LATEST");
        Some(Label::new(&settings.on_failure.as_ref()?.span, format!("covers only {covered}")))
    });
    let primary =
        Label::new(settings_span(function, entry), "no failure destination or dead-letter queue");
    Finding::new(&RULE.explanation, &function.identity, message, primary)
        .about(entry.qualifier.as_ref().map_or("async", |_| "async, qualified"))
        .labelled([Label::new(
            &entry.link.span,
            format!("{} invokes it asynchronously", entry.link),
        )])
        .labelled(elsewhere)
        .advising(format!(
            "set `DestinationConfig.OnFailure` to an SQS queue {}{}",
            settings_place(entry),
            if is_schedule { ", or put an alarm on its `Errors`" } else { "" }
        ))
        .assuming(safeguards.doubt(entry))
        .assuming(unknown_period)
        .minor_if(minor)
}

fn little_to_keep(function: &Function) -> Option<&'static str> {
    stakes::leaves_only_logs(function)
        .or_else(|| stakes::pushes_only(function))
        .or_else(|| stakes::hides_every_failure(function))
}

fn dropped_records(
    context: Context<'_>,
    trigger: &Trigger,
    stream: &Stream,
    reader: &Identity,
) -> Finding {
    let limits = [stream.retries.span(), stream.max_record_age.span()].into_iter().flatten();
    let function = match trigger.target {
        Target::Function { id, .. } => Some(&context.app.functions[id.0]),
        _ => None,
    };
    let own = function.and_then(|function| function.dead_letter.as_ref());
    let setting = match stream.polling.poller {
        Poller::Mapping => "DestinationConfig.OnFailure",
        _ => "DeadLetterConfig.Arn",
    };
    let is_last_stop = stream.polling.poller != Poller::PipeEnrichment;
    let message = "records that keep failing are skipped, and nothing keeps them";
    let primary = Label::new(&trigger.identity.span, "no failure destination");
    Finding::new(&RULE.explanation, reader, message, primary)
        .about(format!("stream {}", trigger.identity.label()))
        .labelled(limits.map(|span| Label::new(span, "gives up on a batch")))
        .labelled(own.map(|it| {
            Label::new(&it.span, "gets asynchronous invocations only, never a stream's records")
        }))
        .advising(format!("set `{setting}` to an SQS queue {}", stream_place(stream)))
        .minor_if(function.filter(|_| is_last_stop).and_then(little_to_keep))
}
