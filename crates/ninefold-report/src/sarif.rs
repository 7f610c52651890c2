//! SARIF 2.1.0, for code scanning.

use std::io::{self, Write};

use foldhash::HashMap;
use ninefold_model::{Explanation, Finding, Fingerprint, Gap, Label, Problem, Report, Suppressed};
use ninefold_syntax::{Edit, Span};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{Suggest, rule_page, wording};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Serialize)]
struct Document<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    column_kind: &'static str,
    #[serde(serialize_with = "Log::results")]
    results: &'a Log<'a>,
}

/// Writes every finding: notes, and those that are suppressed or in the baseline, too.
pub fn write_sarif(
    report: &Report,
    rules: &[&Explanation],
    suggest: Suggest<'_>,
    out: &mut impl Write,
) -> io::Result<()> {
    let log = Log { report, rules, suggest };
    let notifications = (report.problems.iter().map(|problem| log.problem(problem)))
        .chain(report.gaps.iter().map(|gap| log.gap(gap)));
    let run = Run {
        tool: json!({"driver": {
            "name": "ninefold",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules.iter().map(|rule| descriptor(rule)).collect::<Value>(),
        }}),
        invocations: [json!({
            "executionSuccessful": report.problems.is_empty() && report.coverage.templates > 0,
            "toolExecutionNotifications": notifications.collect::<Value>(),
        })],
        column_kind: "unicodeCodePoints",
        results: &log,
    };
    let document = Document { schema: SCHEMA, version: "2.1.0", runs: [run] };
    crate::inert::write_document(&document, out)
}

fn descriptor(rule: &Explanation) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why},
        "help": {"text": format!("{}\n\n{}", rule.what, rule.fix), "markdown": rule_page(rule)},
        "defaultConfiguration": {"level": rule.level.name()},
        "properties": {"tags": ["reliability"]},
    })
}

/// In a message, `[text](target)` would be a link.
fn message(text: &str) -> Value {
    match text.contains("](") {
        true => json!({"text": text.replace('[', "\\[").replace(']', "\\]")}),
        false => json!({"text": text}),
    }
}

struct Log<'a> {
    report: &'a Report,
    rules: &'a [&'a Explanation],
    suggest: Suggest<'a>,
}

impl Log<'_> {
    /// Written one by one, since all of them as trees would take several times the audit's memory.
    fn results<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let report = self.report;
        let state = |finding: &Finding| if finding.was.is_some() { "updated" } else { "new" };
        let known = report.baseline.iter().flat_map(|comparison| &comparison.known);
        let mut all: Vec<(&Finding, &str, Option<&Suppressed>)> = (report.findings.iter())
            .map(|finding| (finding, state(finding), None))
            .chain(known.map(|finding| (finding, "unchanged", None)))
            .chain(report.suppressed.iter().map(|it| (&it.finding, "unchanged", Some(it))))
            .collect();
        // In the order of the source, equal fingerprints keep their numbers when a level changes.
        all.sort_by_key(|(finding, ..)| &finding.primary.span);
        let mut seen = HashMap::default();
        let result = |(finding, state, suppressed): (&Finding, &str, Option<&Suppressed>)| {
            let suggestion =
                suppressed.map_or_else(|| (self.suggest)(finding), |_| Default::default());
            let mut result = self.result(finding, &suggestion.steps);
            if !suggestion.edits.is_empty() {
                result["fixes"] = json!([self.fix(finding, &suggestion.edits)]);
            }
            let fingerprint = self.fingerprint(finding);
            let number = *seen.entry(fingerprint.clone()).and_modify(|it| *it += 1).or_insert(1);
            result["partialFingerprints"] =
                json!({"ninefold/v1": format!("{fingerprint}|{number}")});
            if report.baseline.is_some() {
                result["baselineState"] = state.into();
            }
            // The standard wants the list on all of a run's results or on none.
            if !report.suppressed.is_empty() {
                result["suppressions"] = suppressed.iter().map(|it| self.suppression(it)).collect();
            }
            result
        };
        serializer.collect_seq(all.into_iter().map(result))
    }

    fn result(&self, finding: &Finding, steps: &[String]) -> Value {
        let steps = steps.iter().map(|step| ("fix", step.clone()));
        let remarks =
            wording::remarks(finding).chain(steps).map(|(name, text)| format!("\n{name}: {text}"));
        let related = finding.related.iter().zip(1..).map(|(label, id): (_, u32)| {
            let mut location = self.label(label);
            location["id"] = id.into();
            location
        });
        let rule = self.rules.iter().position(|rule| rule.id == finding.rule);
        json!({
            "ruleId": finding.rule,
            "ruleIndex": rule.map_or(json!(-1), Value::from),
            "level": finding.level.name(),
            "message": message(&(finding.headline() + &remarks.collect::<String>())),
            "locations": [self.label(&finding.primary)],
            "relatedLocations": related.collect::<Value>(),
        })
    }

    fn fix(&self, finding: &Finding, edits: &[Edit]) -> Value {
        let replacement = |Edit { span, text }: &Edit| {
            let (source, range) = (span.source(), span.range());
            let column = |at| source.line_before(at).chars().count() + 1;
            let region = json!({
                "startLine": span.line(),
                "startColumn": column(range.start),
                "endLine": source.span(range.end..range.end).line(),
                "endColumn": column(range.end),
            });
            json!({"deletedRegion": region, "insertedContent": {"text": text}})
        };
        let change = |edits: &[Edit]| {
            let mut file = self.file(edits[0].span.source().path().as_str());
            json!({
                "artifactLocation": file["physicalLocation"]["artifactLocation"].take(),
                "replacements": Edit::joined(edits).iter().map(replacement).collect::<Value>(),
            })
        };
        json!({
            "description": message(finding.help.as_deref().unwrap_or(finding.rule)),
            "artifactChanges": Edit::by_file(edits).map(change).collect::<Value>(),
        })
    }

    fn fingerprint(&self, finding: &Finding) -> String {
        let each = finding.subjects.iter().map(|it| finding.fingerprint(it, &self.report.root));
        each.min().map_or_else(
            || finding.rule.to_owned(),
            |Fingerprint { file, resource, rule, topic }| [rule, file, resource, topic].join("|"),
        )
    }

    fn suppression(&self, suppressed: &Suppressed) -> Value {
        let location = self.location(&suppressed.span);
        json!({"kind": "inSource", "justification": suppressed.reason, "location": location})
    }

    fn problem(&self, problem: &Problem) -> Value {
        let location = match &problem.span {
            Some(span) => self.location(span),
            None => self.file(&problem.file),
        };
        let message = message(&wording::unreadable(problem));
        json!({"level": "error", "message": message, "locations": [location]})
    }

    fn gap(&self, gap: &Gap) -> Value {
        let message = message(&format!("not analysed: {}: {}", gap.subject, gap.explanation()));
        json!({"level": "note", "message": message, "locations": [self.location(&gap.span)]})
    }

    fn label(&self, label: &Label) -> Value {
        let mut location = self.location(&label.span);
        location["message"] = message(&label.text);
        location
    }

    /// The part of a span that is on its first line.
    fn location(&self, span: &Span) -> Value {
        let (source, range) = (span.source(), span.range());
        let line = source.line_range(span.line());
        let column = |at: usize| source.text()[line.start..at.min(line.end)].chars().count() + 1;
        let mut location = self.file(source.path().as_str());
        location["physicalLocation"]["region"] = json!({
            "startLine": span.line(),
            "startColumn": column(range.start),
            "endColumn": column(range.end),
        });
        location
    }

    fn file(&self, path: &str) -> Value {
        let uri = utf8_percent_encode(&self.report.path_in_repository(path), ENCODED).to_string();
        json!({"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}}})
    }
}
