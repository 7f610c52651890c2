//! The `ninefold` command: arguments in, a report and an exit status out.

mod arguments;
mod audit;
mod fix;
mod output;
mod probe;
mod project;
mod simulate;
mod values;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::arguments::{Arguments, Command};
use crate::output::{TROUBLE, print};

/// Trees and the C parsers make many small allocations, which this serves in far less time.
/// It is built without huge pages, which added a third to a small audit's peak.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ninefold_probe::supervise_if_asked();
    // Each thread has a heap of its own, so one thread both audits and prints.
    let ended = ninefold_audit::in_pool(|| Ok(run(Arguments::parse())));
    // The allocator would otherwise hand its pages back one by one as the process ends.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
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
