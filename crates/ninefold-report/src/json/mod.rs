//! The JSON report. `docs/audit.md` describes its fields.

mod chains;
mod checklist;
mod findings;
mod probe;
mod repair;
mod simulation;
mod upgrade;

use std::io::{self, Write};

use ninefold_model::{Chain, Count, Gap, GapKind, Problem, Report};
use ninefold_syntax::Span;
use serde::{Serialize, Serializer};

use self::findings::{JsonFinding, JsonSuppressed, finding, suppressed};
pub use self::probe::write_probe_json;
pub use self::repair::write_repair_json;
pub use self::simulation::write_simulation_json;

const SCHEMA_VERSION: u32 = 1;

/// Writes the whole report, one chain at a time.
pub fn write_json(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let coverage = report.coverage;
    let document = Document {
        schema_version: SCHEMA_VERSION,
        chains: &report.chains,
        findings: report.findings.iter().map(finding).collect(),
        suppressed: report.suppressed.iter().map(suppressed).collect(),
        baseline: report.baseline.as_ref().map(|comparison| JsonBaseline {
            known: comparison.known.iter().map(finding).collect(),
            gone: comparison.gone,
            updated: comparison.updated,
        }),
        quotas_checked: report.has_rates,
        checklist: report
            .checklists
            .as_ref()
            .map(|all| all.iter().map(checklist::checklist).collect()),
        sdk_upgrade: report.sdk_upgrade.as_ref().map(upgrade::upgrade),
        not_analysed: report.gaps.iter().map(gap).collect(),
        errors: report.problems.iter().map(problem).collect(),
        read: Read {
            templates: coverage.templates,
            workflows: coverage.workflows,
            functions: coverage.functions,
            functions_with_code: coverage.functions_read,
            functions_fully_resolved: coverage.functions_resolved,
        },
    };
    crate::inert::write_document(&document, out)
}

#[derive(Serialize)]
struct Document<'a> {
    schema_version: u32,
    #[serde(serialize_with = "chains::serialize")]
    chains: &'a [Chain],
    findings: Vec<JsonFinding<'a>>,
    suppressed: Vec<JsonSuppressed<'a>>,
    baseline: Option<JsonBaseline<'a>>,
    quotas_checked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    checklist: Option<Vec<checklist::JsonChecklist<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sdk_upgrade: Option<upgrade::JsonUpgrade<'a>>,
    not_analysed: Vec<JsonGap<'a>>,
    errors: Vec<JsonProblem<'a>>,
    read: Read,
}

#[derive(Serialize)]
struct Read {
    templates: usize,
    workflows: usize,
    functions: usize,
    functions_with_code: usize,
    functions_fully_resolved: usize,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: usize,
}

fn place(span: &Span) -> Place<'_> {
    Place { file: span.source().shown_as(), line: span.line() }
}

/// A number, or `"unbounded"`.
struct JsonCount(Count);

impl Serialize for JsonCount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Count::Finite(count) => serializer.serialize_u64(count),
            Count::Unbounded => serializer.serialize_str("unbounded"),
        }
    }
}

#[derive(Serialize)]
struct JsonBaseline<'a> {
    known: Vec<JsonFinding<'a>>,
    gone: usize,
    updated: bool,
}

#[derive(Serialize)]
struct JsonGap<'a> {
    kind: &'static str,
    subject: &'a str,
    reason: &'a str,
    remedy: Option<&'a str>,
    #[serde(flatten)]
    place: Place<'a>,
}

fn gap(gap: &Gap) -> JsonGap<'_> {
    let kind = match gap.kind {
        GapKind::Infrastructure => "infrastructure",
        GapKind::Hop => "hop",
        GapKind::Code => "code",
        GapKind::Syntax => "syntax",
        GapKind::Call => "call",
    };
    JsonGap {
        kind,
        subject: &gap.subject,
        reason: &gap.reason,
        remedy: gap.remedy.as_deref(),
        place: place(&gap.span),
    }
}

#[derive(Serialize)]
struct JsonProblem<'a> {
    file: &'a str,
    line: Option<usize>,
    message: &'a str,
}

fn problem(problem: &Problem) -> JsonProblem<'_> {
    JsonProblem {
        file: &problem.file,
        line: problem.span.as_ref().map(Span::line),
        message: &problem.message,
    }
}
