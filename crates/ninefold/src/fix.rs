//! `ninefold fix`.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use ninefold_audit::{Request, Selection};

use crate::output::{TROUBLE, print, write_styled};
use crate::project::Project;

#[derive(Debug, Args)]
pub(crate) struct Fix {
    #[command(flatten)]
    project: Project,

    /// Change the files, and not only print the diff
    #[arg(long)]
    write: bool,

    /// Mend only this rule's findings; may be repeated
    #[arg(long = "rule", value_name = "RULE")]
    rules: Vec<String>,

    /// Mend only this function's or workflow's findings
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// Leave strictly one layer retrying in every chain: the outermost, or the innermost
    #[arg(long, value_name = "LAYER")]
    owner: Option<Owner>,

    /// The most attempts that layers may multiply to [default: 8, or 10 behind a queue]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_attempts: Option<u64>,

    /// The form of the report
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Owner {
    Platform,
    Sdk,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(crate) fn run(options: &Fix) -> anyhow::Result<ExitCode> {
    let request = Request {
        max_attempts: options.max_attempts,
        function: options.function.clone(),
        owner: options.owner.map(|owner| match owner {
            Owner::Platform => ninefold_model::Owner::Platform,
            Owner::Sdk => ninefold_model::Owner::Sdk,
        }),
        ..options.project.request()?
    };
    let selection = Selection { rules: options.rules.clone(), will_be_written: options.write };
    let fixed = std::mem::ManuallyDrop::new(ninefold_audit::fix(&request, &selection)?);
    let (report, repair) = (&fixed.before.report, &fixed.repair);
    _ = ninefold_report::write_problems(&report.problems, &mut anstream::stderr());
    if report.problems.is_empty() {
        options.project.require_templates(report)?;
    }
    if options.write {
        ninefold_syntax::write_all(&repair.rewrites)?;
    }
    print(|out| match options.format {
        Format::Json => ninefold_report::write_repair_json(repair, options.write, out),
        Format::Text if report.coverage.templates == 0 => Ok(()),
        Format::Text => {
            write_styled(out, |it| ninefold_report::write_repair(repair, options.write, it))
        }
    })?;
    Ok(if report.problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(TROUBLE) })
}
