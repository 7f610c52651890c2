//! CloudWatch alarms, and the findings that a resource's metadata sets aside.

use ninefold_model::{Address, Alarm, Metric, Suppression};

use crate::evaluate::{Property, Resource};

pub(super) fn alarm(resource: Resource<'_>) -> Alarm {
    let queries = resource.get("Metrics").items();
    let queried = queries.iter().map(|query| query.get("MetricStat").get("Metric"));
    let actions = resource.get("AlarmActions").items();
    Alarm {
        notifies: actions.iter().filter_map(|arn| Address::of_arn(&arn.text()?)).collect(),
        identity: resource.identity(),
        metrics: queried.chain([resource.properties()]).filter_map(|it| metric(&it)).collect(),
        expressions: queries.iter().filter_map(|query| query.get("Expression").string()).collect(),
    }
}

fn metric(metric: &Property<'_>) -> Option<Metric> {
    let dimension = |it: &Property<'_>| Some((it.get("Name").string()?, it.get("Value").string()?));
    Some(Metric {
        namespace: metric.get("Namespace").string()?,
        name: metric.get("MetricName").string()?,
        dimensions: metric.get("Dimensions").items().iter().filter_map(dimension).collect(),
    })
}

pub(super) fn suppressions(resource: Resource<'_>) -> Vec<Suppression> {
    if resource.node().get("Metadata").and_then(|it| it.get("ninefold")).is_none() {
        return Vec::new();
    }
    let suppression = |entry: &Property<'_>| {
        // A bare id is kept, so that its lack of a reason can be reported.
        let rule = if entry.is_map() { entry.get("rule").string() } else { entry.string() };
        Suppression {
            resource: resource.identity(),
            extent: resource.extent(),
            rule: rule.unwrap_or_default(),
            reason: entry.get("reason").string().filter(|reason| !reason.trim().is_empty()),
            span: entry.span().clone(),
        }
    };
    let entries = resource.section("Metadata").get("ninefold").get("ignore").items();
    entries.iter().map(suppression).collect()
}
