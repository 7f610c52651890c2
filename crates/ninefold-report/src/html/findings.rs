//! Findings, each with the lines that it is about.

use ninefold_model::{Finding, Label, fold};
use serde_json::{Value, json};

use crate::wording::{self, LONGEST_QUOTED_LINE};

const TAB: &str = "    ";

/// Findings that differ only in the resource share a card.
pub(super) fn cards<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Value> {
    wording::alike(findings).iter().map(|alike| card(alike[0], &alike[1..])).collect()
}

fn card(finding: &Finding, others: &[&Finding]) -> Value {
    let labels = std::iter::once(&finding.primary).chain(&finding.related);
    let file = |mut labels: Vec<&Label>| {
        labels.sort_by_key(|label| label.span.line());
        let lines = labels.iter().map(|&it| line(it, std::ptr::eq(it, &finding.primary)));
        json!({"path": labels[0].span.source().shown_as(), "lines": Vec::from_iter(lines)})
    };
    let place = |other: &&Finding| {
        let name = other.subjects.first().map(|it| it.label()).unwrap_or_default();
        [name.to_owned(), other.primary.span.to_string()]
    };
    let files = fold(labels, |label| label.span.source().path());
    json!({
        "rule": finding.rule,
        "level": finding.level.name(),
        "headline": finding.headline(),
        "files": Vec::from_iter(files.into_iter().map(file)),
        "remarks": Vec::from_iter(wording::remarks(finding)),
        "others": Vec::from_iter(others.iter().map(place)),
    })
}

/// A label's line, in three parts: before its span, within it and after it.
fn line(label: &Label, is_primary: bool) -> Value {
    let (source, span) = (label.span.source(), label.span.range());
    let line = source.line_range(label.span.line());
    let [start, end] = [span.start, span.end].map(|at| at.clamp(line.start, line.end));
    let is_quoted = line.len() <= LONGEST_QUOTED_LINE;
    let [before, marked, after] = [line.start..start, start..end, end..line.end]
        .map(|part| source.text().get(part).filter(|_| is_quoted).unwrap_or_default())
        .map(|part| part.trim_end_matches(['\r', '\n']).replace('\t', TAB));
    json!({
        "number": label.span.line(),
        "before": before.trim_start(),
        "marked": marked,
        "after": after,
        "label": label.text,
        "primary": is_primary,
    })
}
