//! The JSON report. `docs/audit.md` describes its fields.

mod checklist;
pub(crate) mod probe;
mod repair;
mod simulation;
mod upgrade;

use std::io::{self, Write};
use std::time::Duration;

use ninefold_model::{
    Behaviour, CallerKind, Chain, Count, Effect, Factor, Fault, Finding, Gap, GapKind, Identity,
    Label, Origin, Problem, Report, Suppressed,
};
use ninefold_syntax::Span;
use serde::{Serialize, Serializer};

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
    #[serde(serialize_with = "chains")]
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
struct JsonChain<'a> {
    caller: &'a str,
    caller_kind: &'static str,
    construct_path: Option<&'a str>,
    #[serde(flatten)]
    declared: Place<'a>,
    service: Option<&'a str>,
    operation: Option<&'a str>,
    call: Option<Place<'a>>,
    assumed: bool,
    assumptions: &'a [String],
    configured: JsonCount,
    reachable: Reachable,
    safe_to_repeat: JsonSafety,
    route: Vec<JsonLink<'a>>,
    layers: Vec<JsonLayer<'a>>,
    timeouts: Vec<JsonTimeout<'a>>,
}

#[derive(Serialize)]
struct JsonSafety {
    verdict: &'static str,
    reason: Option<String>,
}

#[derive(Serialize)]
struct Reachable {
    error: JsonCount,
    throttle: JsonCount,
    hang: JsonCount,
}

#[derive(Serialize)]
struct JsonLink<'a> {
    kind: &'a str,
    name: &'a str,
    also: &'a [String],
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize)]
struct JsonLayer<'a> {
    owner: &'a str,
    attempts: JsonCount,
    effect: &'static str,
    repeats_on: Vec<&'static str>,
    backoff: String,
    origin: JsonOrigin<'a>,
    setting: Option<&'a str>,
    setting_counts_retries: Option<bool>,
    time_limit_seconds: Option<f64>,
    ended_by: Option<&'a str>,
    note: Option<&'a str>,
}

#[derive(Serialize)]
struct JsonTimeout<'a> {
    owner: &'a str,
    seconds: Option<f64>,
    stops_the_work: bool,
    origin: JsonOrigin<'a>,
}

#[derive(Serialize)]
struct JsonOrigin<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(flatten)]
    place: Option<Place<'a>>,
}

fn chains<S: Serializer>(chains: &&[Chain], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(chains.iter().map(chain))
}

fn chain(chain: &Chain) -> JsonChain<'_> {
    let (call, reachable) = (&chain.call, |fault| JsonCount(chain.tally.reachable[fault]));
    JsonChain {
        caller: &call.caller.name,
        caller_kind: match call.caller_kind {
            CallerKind::Function => "function",
            CallerKind::Workflow => "workflow",
            CallerKind::Service => "service",
        },
        construct_path: call.caller.construct_path.as_deref(),
        declared: place(&call.caller.span),
        service: call.service.as_deref(),
        operation: call.operation.as_deref(),
        call: call.span.as_ref().map(place),
        safe_to_repeat: JsonSafety { verdict: chain.safety.name(), reason: chain.safety.reason() },
        assumed: chain.is_assumed(),
        assumptions: &chain.assumptions,
        configured: JsonCount(chain.tally.configured),
        reachable: Reachable {
            error: reachable(Fault::Error),
            throttle: reachable(Fault::Throttle),
            hang: reachable(Fault::Hang),
        },
        route: (chain.route.iter())
            .map(|link| JsonLink {
                kind: link.kind,
                name: &link.name,
                also: &link.also,
                place: place(&link.span),
            })
            .collect(),
        layers: chain.factors().map(|factor| layer(chain, factor)).collect(),
        timeouts: (chain.layers.iter().rev())
            .filter_map(|layer| {
                let (limit, from) = layer.time_allowed()?;
                let stops_the_work = matches!(layer.behaviour, Behaviour::Deadline { .. });
                let seconds = limit.as_ref().map(Duration::as_secs_f64);
                Some(JsonTimeout {
                    owner: &layer.owner,
                    seconds,
                    stops_the_work,
                    origin: origin(from),
                })
            })
            .collect(),
    }
}

fn layer<'a>(chain: &Chain, factor: Factor<'a>) -> JsonLayer<'a> {
    let (policy, repeats) = (factor.policy, chain.tally.parts[factor.index].repeats);
    JsonLayer {
        owner: &factor.layer.owner,
        attempts: JsonCount(policy.attempts.value),
        effect: match factor.effect {
            Effect::Multiplies => "multiplies",
            Effect::Idle => "idle",
            Effect::Delivery => "delivery",
        },
        repeats_on: Fault::ALL
            .into_iter()
            .filter(|&fault| repeats[fault])
            .map(Fault::name)
            .collect(),
        backoff: policy.backoff.to_string(),
        origin: origin(&policy.attempts.origin),
        setting: policy.knob.as_ref().map(|knob| chain.call.caller.format.setting(&knob.name)),
        setting_counts_retries: policy.knob.as_ref().map(|knob| knob.counts_retries),
        time_limit_seconds: policy.time_limit.as_ref().map(|limit| limit.duration().as_secs_f64()),
        ended_by: policy.ended_by.as_deref(),
        note: factor.layer.doubt.as_ref().and_then(|doubt| doubt.summary.as_deref()),
    }
}

fn origin(origin: &Origin) -> JsonOrigin<'_> {
    let (kind, reason) = match origin {
        Origin::Set(_) => ("set", None),
        Origin::Default(which) => ("default", Some(&**which).filter(|&which| which != "default")),
        Origin::Assumed { reason, .. } => ("assumed", Some(reason.as_str())),
    };
    JsonOrigin { kind, reason, place: origin.span().map(place) }
}

#[derive(Serialize)]
struct JsonFinding<'a> {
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
struct JsonSuppressed<'a> {
    #[serde(flatten)]
    finding: JsonFinding<'a>,
    reason: &'a str,
    suppressed_at: Place<'a>,
}

fn suppressed(it: &Suppressed) -> JsonSuppressed<'_> {
    JsonSuppressed {
        finding: finding(&it.finding),
        reason: &it.reason,
        suppressed_at: place(&it.span),
    }
}

#[derive(Serialize)]
struct JsonBaseline<'a> {
    known: Vec<JsonFinding<'a>>,
    gone: usize,
    updated: bool,
}

#[derive(Serialize)]
struct JsonLabel<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    text: &'a str,
}

fn finding(finding: &Finding) -> JsonFinding<'_> {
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
