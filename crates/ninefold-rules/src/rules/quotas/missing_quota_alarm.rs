//! `missing-quota-alarm`: retries can use over half of an adjustable quota, and no alarm watches it.

use ninefold_model::{Alarm, Explanation, Finding, Level, Metric, Scope};

use super::demand::{Holder, demands};
use super::excess::Excess;
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "missing-quota-alarm",
        level: Level::Note,
        summary: "Retries can use over half of an adjustable quota, and no alarm watches it",
        what: "The load that `quota-exceeded` works out is over half of a quota that can be raised, and no alarm in \
            the audited files reads its `AWS/Usage` metric or the service's own metric for it. Any threshold and any \
            metric math will do, with or without `PERIOD`. An alarm on one function's concurrency does not watch the \
            account's.",
        why: "Raising a quota takes hours or days, so it has to be asked for before the outage that needs it.",
        example: "```python\n# --rate Worker=50: 50/s x 3 async runs x 3 SDK attempts = 450/s of 600/s\n\
            def handler(event, context):\n    sts.assume_role(RoleArn=ROLE, RoleSessionName=\"worker\")\n```",
        fix: "Add an alarm on the metric that the finding names. For a service that is tied to Service Quotas, \
            `m1/SERVICE_QUOTA(m1)*100` above 80 follows the applied value.",
        sources: &["Amazon CloudWatch User Guide: AWS usage metrics, and service quota alarms"],
    },
};

const USAGE: &str = "AWS/Usage";
const SHARE_WORTH_AN_ALARM: f64 = 0.5;
/// Where AWS's own example puts the threshold.
const ALARM_AT: f64 = 0.8;

fn check(context: Context<'_>) -> Vec<Finding> {
    let can_be_raised = demands(context).into_iter().filter(|demand| {
        demand.bucket.quota.adjustable.can_be_raised()
            && !matches!(demand.bucket.holder, Holder::Reservation { .. })
    });
    let finding = |excess: Excess<'_>| {
        let message = format!("no alarm watches a load of {}", excess.arithmetic());
        Finding { help: help(&excess), ..excess.finding(&RULE.explanation, message) }
    };
    can_be_raised
        .filter_map(|demand| Excess::of(demand, SHARE_WORTH_AN_ALARM, context.options))
        .filter(|excess| !context.app.alarms.iter().any(|alarm| watches(alarm, excess)))
        .map(finding)
        .collect()
}

fn watches(alarm: &Alarm, excess: &Excess<'_>) -> bool {
    let quota = excess.bucket.quota;
    let is_own = |metric: &Metric| {
        let is_listed = quota.own_metrics.is_some_and(|(namespace, names)| {
            metric.namespace == namespace && names.contains(&metric.name.as_str())
        });
        let is_whole = !excess.counts_runs() || metric.dimensions.is_empty();
        let is_this = match excess.bucket.holder {
            Holder::Resource { name, .. } => {
                metric.dimensions.is_empty() || metric.dimensions.iter().any(|(_, it)| it == name)
            }
            _ => true,
        };
        is_listed && is_whole && is_this
    };
    let is_usage = |metric: &Metric| {
        let Some((service, resources)) = usage_metric(excess) else { return false };
        // What a deployment settles may be anything.
        let allows = |dimension: &str, wanted: &[&str]| {
            let mut given = metric.dimensions.iter().filter(|(name, _)| name == dimension);
            given.all(|(_, it)| it.contains("${") || wanted.iter().any(|name| is_alike(it, name)))
        };
        metric.namespace == USAGE && allows("Service", &[service]) && allows("Resource", &resources)
    };
    // A query or a search may take in the metric, and what it selects is not worked out.
    let is_query = |text: &String| {
        text.contains(USAGE)
            || quota.own_metrics.is_some_and(|(namespace, names)| {
                text.contains(namespace) && names.iter().any(|name| text.contains(name))
            })
    };
    alarm.metrics.iter().any(|metric| is_own(metric) || is_usage(metric))
        || alarm.expressions.iter().any(is_query)
}

/// Services spell their own names in `AWS/Usage` as they please.
fn is_alike(given: &str, wanted: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().replace(' ', "");
    plain(given).contains(&plain(wanted))
}

/// The `Service`, and each `Resource` that the loads count towards.
fn usage_metric<'a>(excess: &Excess<'a>) -> Option<(&'static str, Vec<&'a str>)> {
    let (service, resource) = excess.bucket.quota.usage_metric?;
    let operations = excess.loads.iter().filter_map(|load| load.operation);
    Some((service, resource.map_or_else(|| operations.collect(), |resource| vec![resource])))
}

fn help(excess: &Excess<'_>) -> Option<String> {
    let quota = excess.bucket.quota;
    // A table's metrics count the quota's own units, and the rest count requests.
    let cost = if quota.scope == Scope::Table { quota.cost } else { 1.0 };
    let threshold = excess.with_unit(excess.limit * cost * ALARM_AT);
    let metric = match (quota.own_metrics, usage_metric(excess)) {
        (Some((namespace, [name, ..])), _) if excess.counts_runs() => {
            format!("`{name}` in `{namespace}`, with no dimensions,")
        }
        (Some((namespace, [name, ..])), _) => format!("`{name}` in `{namespace}`"),
        (_, Some((service, resources))) => {
            format!("`CallCount` in `{USAGE}` (Service {service}, Resource {})", resources.first()?)
        }
        _ => return None,
    };
    let code = quota.code.map_or("the quota".to_owned(), |code| format!("quota {code}"));
    Some(format!("add an alarm on {metric} at {threshold}, which is 80% of {code}"))
}
