//! Why little may be at stake in a function. Each answer is a clause for [`Finding::minor`].
//!
//! [`Finding::minor`]: ninefold_model::Finding::minor

use std::time::Duration;

use ninefold_model::{
    Call, Entry, Exit, Function, FunctionId, Sender, Service, StartedBy, Symptom, Trigger,
    only_observes, only_pushes,
};

use crate::Context;

/// Inline code that makes no call is passed over, as it often stands in for what a pipeline deploys.
pub(crate) fn leaves_only_logs(function: &Function) -> Option<&'static str> {
    let calls = all_effects(function)?;
    let is_stand_in = calls.is_empty() && function.program.is_inline();
    (!is_stand_in && calls.iter().all(|call| is(call, only_observes)))
        .then_some("the handler writes nothing but logs and metrics")
}

pub(crate) fn pushes_only(function: &Function) -> Option<&'static str> {
    let mut effects = all_effects(function)?.iter().filter(|call| !is(call, only_observes));
    let pushes = |call: &Call| is(call, only_pushes) && call.parameters.get("retain").is_none();
    (pushes(effects.next()?) && effects.all(pushes)).then_some(
        "the handler only pushes to live connections, which a replay would reach too late",
    )
}

pub(crate) fn hides_every_failure(function: &Function) -> Option<&'static str> {
    let calls = all_effects(function).filter(|calls| !calls.is_empty())?;
    calls.iter().all(is_swallowed).then_some(
        "the handler catches the failure of each call, so a destination would get only timeouts and bugs",
    )
}

pub(crate) fn is_swallowed(call: &Call) -> bool {
    matches!(call.exits[Symptom::Error], Exit::Swallows(_))
}

/// Too few events for their attempts to add up to a load.
pub(crate) fn runs_seldom(context: Context<'_>, id: FunctionId) -> Option<&'static str> {
    let reason = |trigger: &Trigger| match trigger.sender {
        Sender::Service(Service::CustomResource | Service::CodePipeline | Service::Config) => {
            Some("it runs when infrastructure changes, which is too seldom to overload anything")
        }
        _ => trigger
            .period
            .filter(|period| period.shortest > Duration::from_hours(1))
            .map(|_| "it runs less than once an hour, which is too seldom to overload anything"),
    };
    for_every_trigger(context, id, reason)
}

/// Lambda's second retry comes two minutes after its first.
pub(crate) fn ticks_as_often_as_it_retries(
    context: Context<'_>,
    id: FunctionId,
) -> Option<&'static str> {
    for_every_trigger(context, id, |trigger| {
        (trigger.period?.longest <= Duration::from_mins(2))
            .then_some("its schedule runs it again as soon as a retry would")
    })
}

/// It changes nothing but through `batch`, so what failed is still there to be listed.
pub(crate) fn sweeps(context: Context<'_>, id: FunctionId, batch: &Call) -> Option<&'static str> {
    let mut others =
        all_effects(&context.app.functions[id.0])?.iter().filter(|call| call.span != batch.span);
    let lists = others.clone().all(|call| is(call, only_observes))
        && others.any(|call| is(call, |_, operation| operation.starts_with("List")));
    for_every_trigger(context, id, |trigger| {
        (lists && trigger.period.is_some())
            .then_some("it lists its work afresh on each scheduled run")
    })
}

/// The first reason, if only triggers start the function, and each has one.
fn for_every_trigger(
    context: Context<'_>,
    id: FunctionId,
    reason: impl Fn(&Trigger) -> Option<&'static str>,
) -> Option<&'static str> {
    let of_entry = |entry: &Entry| match entry.by {
        StartedBy::Trigger(trigger) => reason(&context.app.triggers[trigger.0]),
        _ => None,
    };
    context.analysis.entries(id).iter().map(of_entry).reduce(|all, one| one.and(all))?
}

pub(crate) fn does_other_work(function: &Function, besides: &Call) -> bool {
    let mut others = function.calls.iter().flatten().filter(|call| call.span != besides.span);
    others.any(|call| !is(call, only_observes))
}

/// A function's calls, if they are all that it does.
fn all_effects(function: &Function) -> Option<&[Call]> {
    function.calls.as_deref().filter(|_| function.has_no_other_effects)
}

fn is(call: &Call, kind: fn(&str, &str) -> bool) -> bool {
    let named = call.service.as_deref().zip(call.operation.as_deref());
    named.is_some_and(|(service, operation)| kind(service, operation))
}
