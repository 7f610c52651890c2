//! `ignored-setting`: a setting governs nothing for any function that has it.

use foldhash::HashSet;
use ninefold_model::{
    AsyncSettings, Change, Client, ClientReview, Entry, Explanation, Finding, Function, FunctionId,
    Holder, Host, Identity, Invocation, Label, Level, QueueId, RUN_TIME_MARKER, Remedy, Sender,
    StartedBy,
};
use ninefold_syntax::Span;

use crate::causes::Causes;
use crate::remedies::Mender;
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "ignored-setting",
        level: Level::Warning,
        summary: "A retry, timeout or failure setting governs nothing",
        what: "No function that has the setting obeys it: async settings or a dead-letter queue on a function that is only \
            polled for or waited on, async settings on another qualifier, a stream's settings on a queue's mapping, or an \
            option or variable that this SDK and version do not read. A dead-letter queue or destination is minor where the \
            queue or stream keeps the failures already, or the caller gets them. So is a timeout that is longer than the function's.",
        why: "The setting is accepted without complaint, so everyone believes that the limit or the safety net is there.",
        example: "```javascript\nnew DynamoDBClient({ maxRetries: 0 });   // v3 reads only maxAttempts\n```",
        fix: "Move the setting to the layer that retries, under the name that it reads. The finding says which.",
        sources: &[
            "AWS Lambda Developer Guide: asynchronous invocation",
            "AWS SDK for JavaScript: migrating from v2 to v3, client constructors",
        ],
    },
};

/// A setting, and what it does for one resource that has it.
struct Sighting<'a> {
    name: String,
    span: Span,
    subject: &'a Identity,
    /// `None` if it is obeyed, or may be.
    ignored: Option<Ignored>,
}

struct Ignored {
    reason: String,
    evidence: Label,
    advice: String,
    assumption: Option<&'static str>,
    minor: Option<&'static str>,
    remedy: Option<Remedy>,
}

fn check(context: Context<'_>) -> Vec<Finding> {
    let mut sightings = Vec::new();
    async_settings(context, &mut sightings);
    stream_settings(context, &mut sightings);
    client_settings(context, &mut sightings);
    module_inputs(context, &mut sightings);
    let obeyed: HashSet<_> =
        sightings.iter().filter(|it| it.ignored.is_none()).map(|it| (&it.name, &it.span)).collect();
    let mut gravest_first: Vec<_> = sightings.iter().collect();
    gravest_first.sort_by_key(|it| it.ignored.as_ref().is_some_and(|it| it.minor.is_some()));
    let mut causes = Causes::new();
    for Sighting { name, span, subject, ignored } in gravest_first {
        let Some(ignored) = ignored.as_ref().filter(|_| !obeyed.contains(&(name, span))) else {
            continue;
        };
        causes.add_mendable((name, span), subject, ignored.remedy.clone(), || {
            Finding::new(
                &RULE.explanation,
                subject,
                format!("{name} governs nothing: {}", ignored.reason),
                Label::new(span, "ignored"),
            )
            .about(name)
            .labelled([ignored.evidence.clone()])
            .advising(&ignored.advice)
            .assuming(ignored.assumption)
            .minor_if(ignored.minor)
        });
    }
    causes.into_findings()
}

fn async_settings<'a>(context: Context<'a>, sightings: &mut Vec<Sighting<'a>>) {
    // An asynchronous invoke whose target is chosen at run time may reach any function near it.
    let is_blind = |call: &ninefold_model::Call| {
        call.operation.as_deref() == Some("Invoke")
            && call.invocation.span().is_some()
            && call.invocation.value() != Some(&Invocation::Synchronous)
            && call.resource.as_deref().is_none_or(|name| name.contains(RUN_TIME_MARKER))
    };
    let blind: HashSet<_> = context
        .calls()
        .filter(|made| is_blind(made.call))
        .map(|made| made.function.identity.deployment)
        .collect();
    let mender = Mender::new(context);
    for (id, function) in context.functions() {
        let is_open = blind.contains(&function.identity.deployment);
        let mut sight = |name: &str, span: &Span, ignored: Option<Ignored>| {
            sightings.push(Sighting {
                name: name.to_owned(),
                span: span.clone(),
                subject: &function.identity,
                ignored: ignored.filter(|_| !is_open),
            });
        };
        let as_destination = |ignored: Ignored| Ignored {
            minor: keeps_failures_anyway(context, id)
                .then_some("the failures are kept elsewhere, or go to the caller"),
            ..ignored
        };
        if let Some(dead_letter) = &function.dead_letter {
            let ignored = never_asynchronous(context, id).map(as_destination);
            sight("the function's dead-letter queue", &dead_letter.span, ignored);
        }
        for settings in &function.async_settings {
            let sets_limit = settings.retries.span().or(settings.max_event_age.span()).is_some();
            let ignored = never_asynchronous(context, id)
                .map(|ignored| if sets_limit { ignored } else { as_destination(ignored) })
                .or_else(|| on_another_qualifier(context, &mender, id, settings));
            if let (None, Some(retries)) = (&ignored, settings.retries.span()) {
                sight(
                    "`MaximumRetryAttempts`",
                    retries,
                    durable(function).filter(|_| settings.retries.value() != Some(&0)),
                );
            }
            sight("the async configuration", &settings.span, ignored);
        }
    }
}

fn module_inputs<'a>(context: Context<'a>, sightings: &mut Vec<Sighting<'a>>) {
    if context.app.switched_inputs.is_empty() {
        return;
    }
    let by_call: foldhash::HashMap<_, _> =
        context.functions().map(|(id, it)| (&it.identity.span, (id, it))).collect();
    let inputs = context.app.switched_inputs.iter();
    let with_destination: HashSet<_> =
        inputs.filter(|it| it.name.starts_with("destination")).map(|it| &it.module).collect();
    let mender = Mender::new(context);
    for input in &context.app.switched_inputs {
        let Some(&(id, function)) = by_call.get(&input.module) else { continue };
        let subject = &function.identity;
        let would_apply =
            |it: &Entry| it.invocation == Invocation::Asynchronous && it.qualifier.is_none();
        let remedy = context.analysis.entries(id).iter().any(would_apply).then(|| {
            let changes = match with_destination.contains(&input.module) {
                true => Ok(vec![Change::SwitchOn(id)]),
                false => mender.guarded(&Holder::Async(id, None), Change::SwitchOn(id)),
            };
            Remedy {
                changes,
                ..Remedy::new(
                    subject,
                    "the module's async inputs do nothing without it",
                    Vec::new(),
                )
            }
        });
        let ignored = input.is_off.then(|| Ignored {
            reason: format!("the module passes it on only with `{}`", input.switch),
            evidence: Label::new(&input.module, format!("has `{}` off", input.switch)),
            advice: format!("set `{}` to true on the module", input.switch),
            assumption: None,
            minor: None,
            remedy,
        });
        let (name, span) = (format!("`{}`", input.name), input.span.clone());
        sightings.push(Sighting { name, span, subject, ignored });
    }
}

fn never_asynchronous(context: Context<'_>, id: FunctionId) -> Option<Ignored> {
    let entries = context.analysis.entries(id);
    let entry = entries
        .first()
        .filter(|_| entries.iter().all(|entry| entry.invocation == Invocation::Synchronous))?;
    let sender = match entry.by {
        StartedBy::Trigger(trigger) => Some(&context.app.triggers[trigger.0].sender),
        _ => None,
    };
    let advice = match (sender, &entry.by) {
        (Some(&Sender::Queue { queue, .. }), _) => advice_behind(context, queue),
        (Some(Sender::Stream(stream)), _)
            if stream.on_failure.is_none() || stream.retries.span().is_none() =>
        {
            "replace it with `MaximumRetryAttempts` and `DestinationConfig.OnFailure` on the mapping"
        }
        (Some(Sender::Stream(_)), _) => {
            "remove it; the mapping's `MaximumRetryAttempts` and `DestinationConfig` do that job"
        }
        (_, StartedBy::Workflow(_)) => "remove it; the state's `Retry` and `Catch` do that job",
        _ => "remove it; the caller gets the error, and decides on retries",
    };
    Some(Ignored {
        reason: "it applies only to asynchronous invocations".to_owned(),
        evidence: invoked_by(entry, "synchronously"),
        advice: advice.to_owned(),
        remedy: None,
        assumption: None,
        minor: None,
    })
}

/// Whether every failure is kept by a queue or a stream, or goes to a caller that waits.
fn keeps_failures_anyway(context: Context<'_>, id: FunctionId) -> bool {
    context.analysis.entries(id).iter().all(|entry| {
        let StartedBy::Trigger(trigger) = entry.by else { return true };
        match &context.app.triggers[trigger.0].sender {
            Sender::Queue { queue, .. } => {
                queue.is_some_and(|id| context.app.queues[id.0].redrive.is_some())
            }
            Sender::Stream(stream) => stream.on_failure.is_some(),
            Sender::Broker(_) => false,
            _ => true,
        }
    })
}

/// Removing a setting is enough only if the queue is seen to have the real one.
fn advice_behind(context: Context<'_>, queue: Option<QueueId>) -> &'static str {
    match queue.and_then(|id| context.app.queues[id.0].redrive.as_ref()) {
        Some(_) => "remove it; the queue's `RedrivePolicy` limits the retries and keeps what fails",
        None => {
            "replace it with a `RedrivePolicy` on the queue, to limit the retries and keep what fails"
        }
    }
}

fn on_another_qualifier(
    context: Context<'_>,
    mender: &Mender<'_>,
    id: FunctionId,
    settings: &AsyncSettings,
) -> Option<Ignored> {
    let qualifier = settings.qualifier.as_deref();
    let mut entries = context
        .analysis
        .entries(id)
        .iter()
        .filter(|entry| entry.invocation == Invocation::Asynchronous);
    let entry = entries
        .clone()
        .next()
        .filter(|_| entries.all(|entry| entry.qualifier.as_deref() != qualifier))?;
    let invoked = entry.qualifier.as_deref().unwrap_or("$LATEST");
    let function = &context.app.functions[id.0];
    // A spare copy for another qualifier misleads nobody, and a marker can't be compared.
    let is_covered =
        function.async_settings.iter().any(|settings| settings.qualifier == entry.qualifier);
    let is_unsettled = invoked.contains("${") || qualifier.is_some_and(|name| name.contains("${"));
    (!is_covered && !is_unsettled).then(|| Ignored {
        reason: format!(
            "it covers {}, and {invoked} is what is invoked",
            qualifier.unwrap_or("$LATEST")
        ),
        evidence: invoked_by(entry, &format!("as {invoked}")),
        advice: format!("set its `Qualifier` to {invoked}"),
        remedy: Some(moved(mender, (id, function), settings, entry)),
        assumption: None,
        minor: None,
    })
}

/// Limits that come into force make events run out sooner.
fn moved(
    mender: &Mender<'_>,
    (id, function): (FunctionId, &Function),
    settings: &AsyncSettings,
    entry: &Entry,
) -> Remedy {
    let to = entry.qualifier.clone();
    let change =
        Change::Qualifier { function: id, settings: settings.span.clone(), to: to.clone() };
    let destination = settings.on_failure.as_ref().or(function.dead_letter.as_ref());
    let changes = mender.guarded_by(destination, &Holder::Async(id, to), change);
    let reason = "settings cover only the alias or version that they are made for";
    Remedy { changes, ..Remedy::new(&function.identity, reason, Vec::new()) }
}

fn durable(function: &Function) -> Option<Ignored> {
    matches!(function.host, Host::DurableLambda { .. }).then(|| Ignored {
        reason: "a durable function is not rerun after an error".to_owned(),
        evidence: Label::new(&function.identity.span, "a durable function"),
        advice: "remove it, and give each step a retry strategy".to_owned(),
        remedy: None,
        assumption: None,
        minor: None,
    })
}

fn invoked_by(entry: &Entry, how: &str) -> Label {
    Label::new(&entry.link.span, format!("{} invokes it {how}", entry.link))
}

fn stream_settings<'a>(context: Context<'a>, sightings: &mut Vec<Sighting<'a>>) {
    for (trigger, hop) in context.app.triggers.iter().zip(&context.analysis.hops) {
        let Sender::Queue { queue, polling } = &trigger.sender else { continue };
        for (name, span) in &polling.stream_settings {
            let ignored = Ignored {
                reason: "it applies only to streams".to_owned(),
                evidence: Label::new(&hop.link.span, "this reads a queue"),
                advice: advice_behind(context, *queue).to_owned(),
                remedy: None,
                assumption: None,
                minor: None,
            };
            sightings.push(Sighting {
                name: format!("`{name}`"),
                span: span.clone(),
                subject: &hop.target,
                ignored: Some(ignored),
            });
        }
    }
}

fn client_settings<'a>(context: Context<'a>, sightings: &mut Vec<Sighting<'a>>) {
    for made in context.calls() {
        let Client::Aws(client) = &made.call.client else { continue };
        for setting in
            ClientReview::of(client, made.call.service.as_deref(), made.function).settings
        {
            let ignored = setting.ignored.map(|ignored| Ignored {
                reason: ignored.reason.to_owned(),
                evidence: made.label(format!("a call through {}", client.sdk.name())),
                advice: ignored.instead,
                remedy: None,
                assumption: ignored
                    .depends_on_release
                    .then_some("the SDK is not pinned, and is taken to be a recent release"),
                minor: ignored
                    .would_never_fire
                    .then_some("the function's own timeout would come first anyway"),
            });
            sightings.push(Sighting {
                name: format!("`{}`", setting.name),
                span: setting.span,
                subject: &made.function.identity,
                ignored,
            });
        }
    }
    // Code that was not read may have a client that obeys the variables.
    for (_, function) in context.functions().filter(|(_, function)| function.calls.is_none()) {
        for (name, value) in
            function.program.environment.iter().filter(|(name, _)| name.starts_with("AWS_"))
        {
            sightings.push(Sighting {
                name: format!("`{name}`"),
                span: value.span.clone(),
                subject: &function.identity,
                ignored: None,
            });
        }
    }
}
