//! `control-plane-in-recovery`: a response to failure has to create or change resources.

use foldhash::{HashMap, HashSet};
use ninefold_model::{
    App, Explanation, Finding, Label, Level, Sender, Service, Subscription, Target, call_name,
    changes_resources, control_plane_region,
};
use ninefold_syntax::Span;

use super::MOST_LABELS;
use super::runners::{Runner, Step, runners};
use crate::causes::Causes;
use crate::flows::{Flows, Place, spread};
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "control-plane-in-recovery",
        level: Level::Warning,
        summary: "Code run by an alarm, a health event or a failure path creates or changes resources",
        what: "A function or workflow is run by an alarm (directly, through a topic, or by a rule for alarm state changes), \
            by a rule for `aws.health`, from a failure destination or only after a `Catch` of any failure, \
            and calls a control plane to create or change \
            something. So does anything that it invokes. Reading, tagging, stopping and deleting are left alone, as are \
            billing alarms and services whose planes are not known. It is a note if the call is made only on some runs \
            of a function that is started in other ways too.",
        why: "Control planes are built for consistency and data planes for availability, so in a large outage the control \
            plane is the likelier to fail, and everyone calls it at once. Some, such as those of IAM and Route 53, are in \
            one Region only.",
        example: "```python\ndef handler(event, context):   # an alarm's action\n    ec2.run_instances(ImageId=IMAGE, MinCount=1, MaxCount=1)\n```",
        fix: "Create the spare capacity beforehand, and fail over with a data plane: Route 53 health checks, Application \
            Recovery Controller's routing controls, or a flag that the application reads.",
        sources: &[
            "AWS Fault Isolation Boundaries: control planes and data planes; global services",
            "AWS Well-Architected Framework, REL11-BP04: rely on the data plane and not the control plane during recovery",
        ],
    },
};

/// What sets a recovery off.
#[derive(Clone, Copy)]
struct Distress<'a> {
    /// As a message words it: "an alarm".
    cause: &'static str,
    span: &'a Span,
}

impl<'a> Distress<'a> {
    fn after_catch(step: &Step<'a>) -> Option<Self> {
        Some(Self { cause: "a failed state", span: step.after_catch? })
    }
}

fn check(Context { app, .. }: Context<'_>) -> Vec<Finding> {
    let runners = runners(app);
    let by_place: HashMap<_, _> = runners.iter().map(|runner| (&runner.place, runner)).collect();
    let flows = Flows::of(app);
    let caught = runners.iter().flat_map(|runner| {
        runner.steps.iter().filter_map(|step| {
            let distress = Distress::after_catch(step)?;
            Some((step.callee(runner.identity)?, distress))
        })
    });
    let recoveries = spread(distresses(app).chain(caught), |place| match by_place.get(place) {
        Some(runner) => runner.steps.iter().filter_map(|it| it.callee(runner.identity)).collect(),
        None => flows.failures_onward(place).collect(),
    });
    let routine = routine_work(app, &recoveries);
    let mut causes = Causes::new();
    for runner in &runners {
        let recovery = recoveries.get(&runner.place).copied();
        let recovering =
            runner.steps.iter().filter(|it| recovery.is_some() || it.after_catch.is_some());
        let mut steps: Vec<_> =
            recovering.filter(|it| changes_resources(it.service, it.operation)).collect();
        steps.sort_by_key(|step| step.is_conditional);
        let Some(first) = steps.first() else { continue };
        let Some(distress) = recovery.or_else(|| Distress::after_catch(first)) else { continue };
        let may_be_routine =
            first.is_conditional && first.after_catch.is_none() && routine.contains(&runner.place);
        causes.add(first.span, runner.identity, || {
            finding(runner, &steps, distress)
                .assuming(may_be_routine.then_some("the call is not only for its other triggers"))
        });
    }
    causes.into_findings()
}

fn distresses(app: &App) -> impl Iterator<Item = (Place, Distress<'_>)> {
    let alarms =
        app.alarms.iter().filter(|it| it.metrics.iter().all(|it| it.namespace != "AWS/Billing"));
    let alarms = alarms.flat_map(|alarm| {
        let distress = Distress { cause: "an alarm", span: &alarm.identity.span };
        alarm.notifies.iter().map(move |it| (Place::new(it.clone(), &alarm.identity), distress))
    });
    let rules = app.subscriptions.iter().filter_map(|rule| {
        Some((
            Place::receiver_of(rule)?,
            Distress { cause: watched_by(rule)?, span: &rule.feed.span },
        ))
    });
    let failures = app.failure_routes.iter().filter_map(|route| {
        let place = Place::new(route.destination.address()?, &route.owner);
        Some((place, Distress { cause: "a failed event", span: &route.destination.span }))
    });
    alarms.chain(rules).chain(failures)
}

fn watched_by(rule: &Subscription) -> Option<&'static str> {
    let filter = &rule.feed.filter;
    if filter.asks_for("source", "aws.health") {
        // A leaked key or an abuse report is no outage.
        let is_security = ["RISK", "ABUSE"].iter().any(|it| filter.asks_for("detail.service", it));
        return (!is_security).then_some("a health event");
    }
    filter.asks_for("detail-type", "CloudWatch Alarm State Change").then_some("an alarm")
}

/// What is also started by something that is no sign of trouble.
fn routine_work(app: &App, recoveries: &HashMap<Place, Distress<'_>>) -> HashSet<Place> {
    let triggered = app.triggers.iter().filter_map(|trigger| {
        let Target::Function { id, .. } = trigger.target else { return None };
        let is_routine = matches!(
            trigger.sender,
            Sender::Rule { scheduled: true, .. }
                | Sender::Scheduler(_)
                | Sender::Gateway { .. }
                | Sender::Service(Service::CustomResource)
        );
        is_routine.then(|| Place::of_function(&app.functions[id.0]))
    });
    let subscribed = app.subscriptions.iter().filter(|it| {
        let source = Place::new(it.feed.source.clone(), &it.identity);
        watched_by(it).is_none() && !recoveries.contains_key(&source)
    });
    triggered.chain(subscribed.filter_map(Place::receiver_of)).collect()
}

fn finding(runner: &Runner<'_>, steps: &[&Step<'_>], distress: Distress<'_>) -> Finding {
    let label = |step: &&Step<'_>| match control_plane_region(step.service) {
        Some(region) => {
            Label::new(step.span, format!("needs a control plane that is only in {region}"))
        }
        None => Label::new(step.span, "needs the control plane"),
    };
    let call = call_name(Some(steps[0].service), Some(steps[0].operation));
    let message = format!(
        "it answers {} with {call}, a control-plane call that may fail in the same outage",
        distress.cause
    );
    let help = match steps[0].service {
        "route53" => {
            "create failover records with health checks beforehand, or switch with a routing control"
        }
        _ => "create or change it beforehand, so that recovery needs only data-plane calls",
    };
    Finding::new(&RULE.explanation, runner.identity, message, label(&steps[0]))
        .labelled([Label::new(distress.span, "sets it off")])
        .labelled(steps.iter().take(MOST_LABELS).map(label))
        .advising(help)
}
