//! The command line.

use camino::Utf8PathBuf;
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use ninefold_model::Level;

/// Counts how many times one failed call is really attempted in an AWS application.
#[derive(Debug, Parser)]
#[command(name = "ninefold", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub(crate) color: ColorChoice,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Read templates and handlers, count the attempts of each call, and report what is unsafe
    #[command(after_help = "Exit status: 0, nothing at or above --fail-on; 1, something is; \
        2, wrong usage, no infrastructure found, or an infrastructure file that could not be read.")]
    Audit(Audit),
}

#[derive(Debug, Args)]
pub(crate) struct Audit {
    /// Folders to search for SAM, CloudFormation and synthesized CDK templates, or the templates themselves
    #[arg(value_name = "PATH", default_value = ".")]
    pub(crate) paths: Vec<Utf8PathBuf>,

    /// Give a template parameter a value in place of its default
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    pub(crate) variables: Vec<(String, String)>,

    /// Show one function's or workflow's chains in full, with timeouts and the count for each fault
    #[arg(long, value_name = "NAME")]
    pub(crate) function: Option<String>,

    /// Show every chain as a table, and cut no list short
    #[arg(long)]
    pub(crate) all: bool,

    /// Show notes: findings that hold only under an assumption
    #[arg(long)]
    pub(crate) notes: bool,

    /// The most attempts that layers may multiply to [default: 8, or 10 behind a queue]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub(crate) max_attempts: Option<u64>,

    /// The lowest level of finding that gives exit status 1
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    pub(crate) fail_on: FailOn,

    /// The form of the report
    #[arg(long, default_value = "text")]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum FailOn {
    Error,
    Warning,
    Note,
    Never,
}

impl FailOn {
    pub(crate) fn is_met_by(self, level: Level) -> bool {
        match self {
            Self::Error => level >= Level::Error,
            Self::Warning => level >= Level::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
