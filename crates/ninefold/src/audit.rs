//! `ninefold audit`.

use std::io::{self, Write};
use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use ninefold_audit::{Examined, FailOn, Positive, Request, Suggester};
use ninefold_model::Finding;
use ninefold_report::TextOptions;

use crate::output::{FINDINGS, TROUBLE, print, write_styled};
use crate::project::Project;
use crate::values::assignment;

#[derive(Debug, Args)]
pub(crate) struct Audit {
    #[command(flatten)]
    project: Project,

    /// Show one function's or workflow's chains in full, with timeouts and the count for each fault
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// Show every chain as a table, and cut no list short
    #[arg(long)]
    all: bool,

    /// Show notes, which are otherwise only counted
    #[arg(long)]
    notes: bool,

    /// The most attempts that layers may multiply to [default: 8, or 10 behind a queue]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_attempts: Option<u64>,

    /// State a function's peak events a second, so that its calls are compared with quotas
    #[arg(long = "rate", value_name = "FUNCTION=N", value_parser = rate)]
    rates: Vec<(String, Positive)>,

    /// Take an account's quotas from the JSON that `aws service-quotas list-service-quotas` prints
    #[arg(long, value_name = "FILE")]
    quotas: Vec<Utf8PathBuf>,

    /// Show seven points for each function as met, not met or unknown, as text or in the JSON
    #[arg(long)]
    checklist: bool,

    /// Show what moving each SDK to the 2026 retry defaults changes, as text or in the JSON
    #[arg(long)]
    sdk_upgrade: bool,

    /// Show and fail on only the findings that this file lacks, or that have grown worse
    #[arg(long, value_name = "FILE")]
    baseline: Option<Utf8PathBuf>,

    /// Record the present findings in the baseline
    #[arg(long, requires = "baseline", conflicts_with = "function")]
    update_baseline: bool,

    /// The lowest level of finding that gives exit status 1 [default: error]
    #[arg(long, value_name = "LEVEL")]
    #[arg(value_parser = PossibleValuesParser::new(FailOn::NAMES).try_map(|it| it.parse::<FailOn>()))]
    fail_on: Option<FailOn>,

    /// The form of the report
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Markdown,
    Html,
}

pub(crate) fn run(options: &Audit) -> anyhow::Result<ExitCode> {
    // Freeing a large report takes time that the end of the process saves.
    let examined = std::mem::ManuallyDrop::new(ninefold_audit::examine(&request(options)?)?);
    let report = &examined.report;
    print(|out| write(&examined, options, out))?;
    // A runner reads commands in standard error too, where a broken file would be quoted.
    if options.format != Format::Github {
        _ = ninefold_report::write_problems(&report.problems, &mut anstream::stderr());
    }
    if !report.problems.is_empty() {
        return Ok(ExitCode::from(TROUBLE));
    }
    options.project.require_templates(report)?;
    Ok(if report.fails() { ExitCode::from(FINDINGS) } else { ExitCode::SUCCESS })
}

fn request(options: &Audit) -> anyhow::Result<Request> {
    Ok(Request {
        max_attempts: options.max_attempts,
        fail_on: options.fail_on,
        rates: options.rates.clone(),
        quotas: options.quotas.clone(),
        baseline: options.baseline.clone(),
        update_baseline: options.update_baseline,
        checklist: options.checklist,
        sdk_upgrade: options.sdk_upgrade,
        hides_notes: options.format == Format::Text && !options.notes,
        function: options.function.clone(),
        ..options.project.request()?
    })
}

fn write(examined: &Examined, options: &Audit, out: &mut impl Write) -> io::Result<()> {
    let (report, suggester) =
        (&examined.report, std::mem::ManuallyDrop::new(Suggester::new(examined)));
    let suggest = &|finding: &Finding| suggester.suggest(finding);
    match options.format {
        Format::Json => ninefold_report::write_json(report, out),
        Format::Sarif => {
            let rules = Vec::from_iter(ninefold_audit::explanations());
            ninefold_report::write_sarif(report, &rules, suggest, out)
        }
        Format::Github => ninefold_report::write_github(report, options.notes, out),
        Format::Markdown => ninefold_report::write_markdown(report, options.notes, out),
        Format::Text | Format::Html if report.coverage.templates == 0 => Ok(()),
        Format::Html => {
            ninefold_report::write_html(report, &options.project.name(report), options.notes, out)
        }
        Format::Text => {
            let text = TextOptions {
                notes: options.notes,
                all: options.all,
                in_full: options.function.is_some(),
            };
            write_styled(out, |styled| ninefold_report::write_text(report, text, suggest, styled))
        }
    }
}

fn rate(text: &str) -> Result<(String, Positive), &'static str> {
    let (function, rate) = assignment(text).map_err(|_| "expected FUNCTION=N")?;
    Ok((function, rate.parse()?))
}
