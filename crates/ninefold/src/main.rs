//! The `ninefold` command: arguments in, a report and an exit status out.

mod arguments;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, bail};
use camino::Utf8PathBuf;
use clap::Parser;
use ninefold_audit::Request;
use ninefold_model::Report;
use ninefold_report::TextOptions;

use crate::arguments::{Arguments, Audit, Command, Format};

/// Trees and the C parsers make many small allocations, which this serves in far less time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FINDINGS: u8 = 1;
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    match arguments.color {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    let Command::Audit(options) = arguments.command;
    audit(&options).unwrap_or_else(|error| {
        // There is nowhere left to report a failure to write this.
        _ = ninefold_report::write_error(&format!("{error:#}"), &mut anstream::stderr());
        ExitCode::from(TROUBLE)
    })
}

fn audit(options: &Audit) -> anyhow::Result<ExitCode> {
    let working_directory = std::env::current_dir().context("cannot find the working directory")?;
    // Freeing a large report takes time that the end of the process saves.
    let report = std::mem::ManuallyDrop::new(ninefold_audit::audit(&Request {
        paths: options.paths.clone(),
        working_directory: Utf8PathBuf::try_from(working_directory)
            .context("cannot use the working directory")?,
        variables: options.variables.iter().cloned().collect(),
        max_attempts: options.max_attempts,
        function: options.function.clone(),
    })?);
    match print(&report, options) {
        // A reader such as `head` has had enough, and the exit status still holds.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        printed => printed.context("cannot write the report")?,
    }
    _ = ninefold_report::write_problems(&report.problems, &mut anstream::stderr());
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
    let fails = report.findings.iter().any(|finding| options.fail_on.is_met_by(finding.level));
    Ok(if fails { ExitCode::from(FINDINGS) } else { ExitCode::SUCCESS })
}

fn print(report: &Report, options: &Audit) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match options.format {
        Format::Json => ninefold_report::write_json(report, &mut out)?,
        Format::Text if report.coverage.templates == 0 => {}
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
                    out.write_all(&anstream::adapter::strip_bytes(&styled).into_vec())?
                }
                _ => anstream::stdout().write_all(&styled)?,
            }
        }
    }
    out.flush()
}
