//! `ninefold audit`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, bail};
use camino::Utf8PathBuf;
use ninefold_audit::Request;
use ninefold_model::Report;
use ninefold_report::TextOptions;

use crate::arguments::{Audit, Format};
use crate::{FINDINGS, TROUBLE, print};

pub(crate) fn run(options: &Audit) -> anyhow::Result<ExitCode> {
    // Freeing a large report takes time that the end of the process saves.
    let report = std::mem::ManuallyDrop::new(ninefold_audit::audit(&request(options)?)?);
    print(|out| write(&report, options, out))?;
    // A runner reads commands in standard error too, where a broken file would be quoted.
    if options.format != Format::Github {
        _ = ninefold_report::write_problems(&report.problems, &mut anstream::stderr());
    }
    if !report.problems.is_empty() {
        return Ok(ExitCode::from(TROUBLE));
    }
    if report.coverage.templates == 0 {
        let paths: Vec<_> = options.paths.iter().map(|path| path.as_str()).collect();
        let why = report.gaps.first().map(|gap| format!("; {gap}")).unwrap_or_default();
        bail!(
            "no SAM, CloudFormation or synthesized CDK template found in {}{why}",
            paths.join(", ")
        );
    }
    Ok(if report.fails() { ExitCode::from(FINDINGS) } else { ExitCode::SUCCESS })
}

fn request(options: &Audit) -> anyhow::Result<Request> {
    let working_directory = std::env::current_dir().context("cannot find the working directory")?;
    Ok(Request {
        paths: options.paths.clone(),
        working_directory: Utf8PathBuf::try_from(working_directory)
            .context("cannot use the working directory")?,
        config: options.config.clone(),
        variables: options.variables.iter().cloned().collect(),
        max_attempts: options.max_attempts,
        fail_on: options.fail_on,
        rates: options.rates.clone(),
        quotas: options.quotas.clone(),
        baseline: options.baseline.clone(),
        update_baseline: options.update_baseline,
        checklist: options.checklist,
        sdk_upgrade: options.sdk_upgrade,
        function: options.function.clone(),
    })
}

fn write(report: &Report, options: &Audit, out: &mut impl Write) -> io::Result<()> {
    match options.format {
        Format::Json => ninefold_report::write_json(report, out),
        Format::Sarif => {
            let rules = Vec::from_iter(ninefold_audit::explanations());
            ninefold_report::write_sarif(report, &rules, out)
        }
        Format::Github => ninefold_report::write_github(report, options.notes, out),
        Format::Markdown => ninefold_report::write_markdown(report, options.notes, out),
        Format::Text if report.coverage.templates == 0 => Ok(()),
        Format::Text => {
            let text = TextOptions {
                notes: options.notes,
                all: options.all,
                in_full: options.function.is_some(),
            };
            let mut styled = Vec::new();
            ninefold_report::write_text(report, text, &mut styled)?;
            // Stripping styles piece by piece would make a system call of each piece.
            match anstream::AutoStream::choice(&io::stdout()) {
                anstream::ColorChoice::Never => {
                    out.write_all(&anstream::adapter::strip_bytes(&styled).into_vec())
                }
                _ => anstream::stdout().write_all(&styled),
            }
        }
    }
}
