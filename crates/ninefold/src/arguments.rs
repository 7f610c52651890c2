//! The commands. Each one's options are in its own module.

use clap::{ColorChoice, Parser, Subcommand};
use clap_complete::Shell;

/// Counts how many times one failed call is really attempted in an AWS application.
#[derive(Debug, Parser)]
#[command(name = "ninefold", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 100)]
    pub(crate) color: ColorChoice,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Read templates and handlers, count the attempts of each call, and report what is unsafe
    #[command(after_help = "Exit status: 0, nothing at or above --fail-on; 1, something is; \
        2, wrong usage, no infrastructure found, or an infrastructure file that could not be read.")]
    Audit(Box<crate::audit::Audit>),
    /// Run a function or a command against a local endpoint that fails, and count its requests
    Probe(Box<crate::probe::Probe>),
    /// Run the audited chains through an outage, and see the load, the losses and the recovery
    #[command(after_help = "Exit status: 0, it was simulated, however it came out; \
        2, wrong usage, nothing to simulate, or an infrastructure file that could not be read.")]
    Simulate(Box<crate::simulate::Simulate>),
    /// Print the diff that leaves one layer in charge and loses no event, or apply it
    #[command(
        after_help = "Exit status: 0, done, whatever was left; 2, wrong usage, no infrastructure \
        found, or a file that could not be read or written."
    )]
    Fix(Box<crate::fix::Fix>),
    /// Say what a rule finds, why it matters and how to mend it, or list the rules
    Explain {
        /// The rule's id, such as retry-multiplication
        rule: Option<String>,
    },
    /// Print a script that completes ninefold's commands and options in a shell
    Completions { shell: Shell },
}
