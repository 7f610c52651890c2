//! A finding, reported or suppressed.

use ninefold_model::{Finding, Identity, Label, Suppressed};
use serde::Serialize;

use super::{JsonCount, Place, place};

#[derive(Serialize)]
pub(super) struct JsonFinding<'a> {
    rule: &'a str,
    level: &'static str,
    #[serde(flatten)]
    place: Place<'a>,
    message: String,
    resources: Vec<&'a str>,
    labels: Vec<JsonLabel<'a>>,
    help: Option<&'a str>,
    assumptions: &'a [String],
    minor: Option<&'a str>,
    measure: Option<JsonCount>,
    was: Option<JsonGravity>,
}

#[derive(Serialize)]
struct JsonGravity {
    level: &'static str,
    measure: Option<JsonCount>,
}

#[derive(Serialize)]
pub(super) struct JsonSuppressed<'a> {
    #[serde(flatten)]
    finding: JsonFinding<'a>,
    reason: &'a str,
    suppressed_at: Place<'a>,
}

pub(super) fn suppressed(it: &Suppressed) -> JsonSuppressed<'_> {
    JsonSuppressed {
        finding: finding(&it.finding),
        reason: &it.reason,
        suppressed_at: place(&it.span),
    }
}

#[derive(Serialize)]
struct JsonLabel<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    text: &'a str,
}

pub(super) fn finding(finding: &Finding) -> JsonFinding<'_> {
    fn label(label: &Label) -> JsonLabel<'_> {
        JsonLabel { place: place(&label.span), text: &label.text }
    }
    JsonFinding {
        rule: finding.rule,
        level: finding.level.name(),
        place: place(&finding.primary.span),
        message: finding.headline(),
        resources: finding.subjects.iter().map(Identity::label).collect(),
        labels: std::iter::once(&finding.primary).chain(&finding.related).map(label).collect(),
        help: finding.help.as_deref(),
        assumptions: &finding.assumptions,
        minor: finding.minor,
        measure: finding.measure.map(JsonCount),
        was: (finding.was).map(|was| JsonGravity {
            level: was.level.name(),
            measure: was.measure.map(JsonCount),
        }),
    }
}
