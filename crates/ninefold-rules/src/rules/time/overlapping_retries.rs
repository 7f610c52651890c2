//! `overlapping-retries`: a caller gives up and calls again while its callee still runs.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use ninefold_model::{
    Behaviour, Count, Explanation, Finding, Function, Given, Host, Label, Layer, Level, Policy,
    Role, Route, Spoken,
};

use crate::causes::Causes;
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "overlapping-retries",
        level: Level::Error,
        summary: "A caller stops waiting and calls again while the callee can still run",
        what: "An SDK's read timeout, a task's `TimeoutSeconds` or a service's wait is shorter than the timeout of the \
            function that it invokes, and the retry starts before that function must have ended. It is a warning if \
            what ends the wait is the caller's own timeout.",
        why: "Giving up does not stop a function. The retry runs beside the first run, so the work is done twice at once.",
        example: "```python\n# botocore waits 60 s and tries again; the callee's Timeout is 300\nboto3.client(\"lambda\").invoke(FunctionName=callee)\n```",
        fix: "Make the caller wait longer than the callee can run, or shorten the callee's timeout. For long work, invoke asynchronously.",
        sources: &[
            "AWS Lambda API Reference: Invoke",
            "AWS Step Functions Developer Guide: Task state",
        ],
    },
};

fn check(context: Context<'_>) -> Vec<Finding> {
    let mut causes = Causes::new();
    for (id, callee) in
        context.functions().filter(|(_, function)| matches!(function.host, Host::Lambda))
    {
        let timeout = callee.timeout_or_default();
        if timeout.origin.assumption().is_some() {
            continue;
        }
        for route in context.analysis.routes(id) {
            let Some(overlap) = Overlap::on(&route.layers, timeout.value) else { continue };
            let place = overlap
                .limit_label()
                .map_or_else(|| route.links[0].span.clone(), |label| label.span);
            causes.add((place, callee.timeout.span().cloned()), &callee.identity, || {
                overlap.finding(callee, timeout.value, route)
            });
        }
    }
    causes.into_findings()
}

struct Overlap<'a> {
    /// What stops waiting first, and after how long.
    waiter: &'a Layer,
    wait: Duration,
    retrier: &'a Layer,
    policy: &'a Policy,
}

impl<'a> Overlap<'a> {
    /// Follows the first timeout outwards, to the layer that calls again.
    fn on(layers: &'a [Arc<Layer>], runs_for: Duration) -> Option<Self> {
        let limits = layers
            .iter()
            .enumerate()
            .filter_map(|(at, layer)| Some((layer.time_allowed()?.0?, at)));
        // Of two equal limits the outer one started first, and so ends first.
        let (wait, at) = limits
            .min_by_key(|&(wait, at)| (wait, Reverse(at)))
            .filter(|&(wait, _)| wait < runs_for)?;
        let (Behaviour::Wait { outcome, .. } | Behaviour::Deadline { outcome, .. }) =
            &layers[at].behaviour
        else {
            return None;
        };
        let mut outcomes = vec![outcome.clone()];
        for layer in &layers[at + 1..] {
            let owner =
                |outcome| layer.policies().iter().find(|policy| policy.retries_on.matches(outcome));
            if let Some(policy) =
                outcomes.iter().filter_map(owner).find(|policy| policy.attempts.value > Count::ONE)
            {
                let again = policy.step(1, Duration::ZERO..wait)?.least;
                return (again < runs_for).then_some(Self {
                    waiter: &layers[at],
                    wait,
                    retrier: layer,
                    policy,
                });
            }
            outcomes = outcomes
                .iter()
                .flat_map(|outcome| layer.behaviour.translated(outcome))
                .cloned()
                .collect();
            outcomes.dedup();
        }
        None
    }

    fn limit_label(&self) -> Option<Label> {
        let (_, origin) = self.waiter.time_allowed()?;
        Some(Label::new(
            origin.span()?,
            format!("the caller stops waiting after {}", Spoken(self.wait)),
        ))
    }

    fn finding(&self, callee: &Function, runs_for: Duration, route: &Route) -> Finding {
        let (caller, wait, runs) = (&route.links[0], Spoken(self.wait), Spoken(runs_for));
        let is_own_timeout = matches!(self.waiter.behaviour, Behaviour::Deadline { .. });
        let message = format!(
            "its caller gives up after {wait} and calls again, while it can run for {runs}"
        );
        let gives_up = if self.limit_label().is_some() {
            "the call".to_owned()
        } else {
            format!("{}: waits {wait} by default", self.waiter.owner)
        };
        let timeout = match &callee.timeout {
            Given::Set(_, span) => Label::new(span, format!("it can run for {runs}")),
            _ => Label::new(&callee.identity.span, format!("it can run for {runs} by default")),
        };
        let attempts = self.policy.attempts.origin.span().or(self.retrier.span.as_ref());
        let retry =
            attempts.map(|span| Label::new(span, format!("{} calls again", self.retrier.owner)));
        let enough = Spoken(runs_for + Duration::from_secs(5));
        let longer = match self.waiter.role {
            _ if is_own_timeout => format!("raise the caller's timeout to {enough}, or "),
            Role::Client => format!(
                "set the client's read timeout to {enough}, with the caller's own timeout above that, or "
            ),
            Role::Workflow => format!("raise the task's timeout to {enough}, or "),
            Role::Code | Role::Platform => String::new(),
        };
        let shorter = self.wait.as_secs().saturating_sub(1).max(1);
        let limit_assumed = self.waiter.time_allowed().and_then(|(_, origin)| origin.assumption());
        Finding::new(
            &RULE.explanation,
            &callee.identity,
            message,
            Label::new(&caller.span, gives_up),
        )
        .at_level(if is_own_timeout { Level::Warning } else { Level::Error })
        .about(format!("{} {}", caller.kind, caller.name))
        .labelled(self.limit_label().into_iter().chain([timeout]).chain(retry))
        .advising(format!("{longer}set the function's `Timeout` to {shorter}"))
        .assuming(self.policy.attempts.origin.assumption().into_iter().chain(limit_assumed))
    }
}
