//! The `ninefold` command: arguments in, a report and an exit status out.

mod arguments;
mod audit;
mod fix;
mod probe;
mod project;
mod simulate;

use std::io::{self, BufWriter, StdoutLock, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::{CommandFactory, Parser};

use crate::arguments::{Arguments, Command};

/// Trees and the C parsers make many small allocations, which this serves in far less time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FINDINGS: u8 = 1;
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    ninefold_probe::supervise_if_asked();
    // Each thread has a heap of its own, so one thread both audits and prints.
    let ended = ninefold_audit::in_pool(|| Ok(run(Arguments::parse())));
    ended.unwrap_or_else(|error| Err(error.into())).unwrap_or_else(|error| {
        // There is nowhere left to report a failure to write this.
        _ = ninefold_report::write_error(&format!("{error:#}"), &mut anstream::stderr());
        ExitCode::from(TROUBLE)
    })
}

fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    match arguments.color {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    let text = match arguments.command {
        Command::Audit(options) => return audit::run(&options),
        Command::Simulate(options) => return simulate::run(&options),
        Command::Fix(options) => return fix::run(&options),
        Command::Probe(options) => return probe::run(&options),
        Command::Explain { rule: Some(id) } => {
            ninefold_report::rule_page(ninefold_audit::explanation(&id)?).into_bytes()
        }
        Command::Explain { rule: None } => {
            ninefold_report::rule_list(&Vec::from_iter(ninefold_audit::explanations())).into_bytes()
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ninefold", &mut script);
            script
        }
    };
    print(|out| out.write_all(&text))?;
    Ok(ExitCode::SUCCESS)
}

fn print(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader such as `head` has had enough, and the exit status still holds.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot write the output"),
    }
}

/// Writes text that has styles, keeping them only if standard output should have colour.
fn write_styled(
    out: &mut impl Write,
    write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let mut styled = Vec::new();
    write(&mut styled)?;
    // Stripping styles piece by piece would make a system call of each piece.
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => {
            out.write_all(&anstream::adapter::strip_bytes(&styled).into_vec())
        }
        _ => anstream::stdout().write_all(&styled),
    }
}
