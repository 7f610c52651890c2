//! `ninefold probe`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{anyhow, bail};
use camino::Utf8PathBuf;
use clap::{Args, ValueEnum, value_parser};
use ninefold_audit::Examined;
use ninefold_model::{FunctionId, Spoken};
use ninefold_probe::{Fault, Measurement, Options, Selection, Subject, Target, Upstream};

use crate::output::{FINDINGS, TROUBLE, print, write_styled};
use crate::project::Project;
use crate::values::{assignment, time};

const FUNCTIONS_OFFERED: usize = 8;
const CLEAR_LINE: &str = "\r\x1b[2K";

#[derive(Debug, Args)]
#[command(after_help = "Exit status: 0, measured and within the limits; 1, above --max-attempts, \
    or a request was sent more often than the audit predicts; 2, wrong usage, or not measured.")]
pub(crate) struct Probe {
    #[command(flatten)]
    project: Project,

    /// The function to run, unless the application has only one
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// Rerun it as this trigger would [default: the one that repeats it most]
    #[arg(long, value_name = "NAME")]
    trigger: Option<String>,

    /// Its event, or a failure destination's record [default: a sample for the trigger]
    #[arg(long, value_name = "FILE")]
    event: Option<Utf8PathBuf>,

    /// error, throttle, hang, slow=TIME, lost-reply or replay
    #[arg(long, default_value = "error", value_parser = fault, help_heading = "Fault")]
    fault: Fault,

    /// The call that meets the fault [default: the audit's worst, or else every call]
    #[arg(long, value_name = "SERVICE[:OPERATION]", help_heading = "Fault")]
    target: Option<Target>,

    /// Fail only the target's first N requests
    #[arg(long, value_name = "N", group = "selection", help_heading = "Fault")]
    first: Option<u64>,

    /// Fail a random share of them, from 0 to 1
    #[arg(long, group = "selection", value_parser = share, help_heading = "Fault")]
    share: Option<f64>,

    /// Decides which requests --share fails
    #[arg(long, value_name = "N", default_value = "1", requires = "share", help_heading = "Fault")]
    seed: u64,

    /// Fail those that find a token bucket empty: N a second, and BURST at once [default burst: N]
    #[arg(long, value_name = "N[:BURST]", group = "selection", value_parser = bucket, help_heading = "Fault")]
    rate_limit: Option<Selection>,

    /// Send the requests that succeed to an emulator on this machine, such as moto
    #[arg(long, value_name = "URL", help_heading = "Surroundings")]
    upstream: Option<Upstream>,

    /// Answer a call that succeeds with this file
    #[arg(long = "reply", value_name = "SERVICE[:OPERATION]=FILE", value_parser = reply, help_heading = "Surroundings")]
    replies: Vec<(Target, Utf8PathBuf)>,

    /// Set a variable in the code's environment
    #[arg(long = "env", value_name = "NAME=VALUE", value_parser = assignment, help_heading = "Surroundings")]
    environment: Vec<(String, String)>,

    /// Let the code reach this port on this machine, such as a database's
    #[arg(long, value_name = "PORT", value_parser = value_parser!(u16).range(1..), help_heading = "Surroundings")]
    forward: Vec<u16>,

    /// Run without isolation, so that the code can reach whatever this machine can
    #[arg(long, help_heading = "Surroundings")]
    allow_network: bool,

    /// End a run after this long [default: the function's timeout, or 120s for a command]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Limits")]
    timeout: Option<Duration>,

    /// Exit with 1 if one request is sent more often than this
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = "Limits")]
    max_attempts: Option<u64>,

    /// Exit with 1 if a lost reply, a late one or a replay duplicates an effect
    #[arg(long, help_heading = "Limits")]
    fail_on_duplicates: bool,

    /// Stop after this many runs [default: 100, or 10 if the trigger has no limit]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = "Limits")]
    max_runs: Option<u64>,

    /// Stop after this many requests
    #[arg(long, value_name = "N", default_value = "10000", value_parser = value_parser!(u64).range(1..), help_heading = "Limits")]
    max_requests: u64,

    /// Copy what the code prints to standard error
    #[arg(long)]
    logs: bool,

    /// The form of the report
    #[arg(long, default_value = "text")]
    format: Format,

    /// A program to probe, in any language. With --function, it is that function's runtime
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(crate) fn run(arguments: &Probe) -> anyhow::Result<ExitCode> {
    let options = arguments.options()?;
    let measured = arguments.measure(&options);
    if options.on_run.is_some() {
        eprint!("{CLEAR_LINE}");
    }
    let measured = measured?;
    print(|out| match arguments.format {
        Format::Json => ninefold_report::write_probe_json(&measured, out),
        Format::Text => write_styled(out, |out| ninefold_report::write_probe_text(&measured, out)),
    })?;
    Ok(match (&measured.not_measured, &measured.failures[..]) {
        (Some(_), _) => ExitCode::from(TROUBLE),
        (None, []) => ExitCode::SUCCESS,
        (None, _) => ExitCode::from(FINDINGS),
    })
}

impl Probe {
    fn measure(&self, options: &Options) -> anyhow::Result<Measurement> {
        if self.function.is_none() && !self.command.is_empty() {
            let Project { paths, config, variables } = &self.project;
            let names_project = *paths != ["."] || config.is_some() || !variables.is_empty();
            if names_project
                || self.event.is_some()
                || self.trigger.is_some()
                || self.max_runs.is_some()
            {
                bail!(
                    "with a command, PATH, --config, --var, --event, --trigger and --max-runs need --function"
                );
            }
            return Ok(ninefold_probe::probe_command(&self.command, options)?);
        }
        let examined = ninefold_audit::examine(&self.project.request()?)?;
        _ = ninefold_report::write_problems(&examined.report.problems, &mut anstream::stderr());
        self.project.require_templates(&examined.report)?;
        let function = self.function(&examined)?;
        let subject = Subject {
            app: examined.app,
            files: &examined.files,
            function,
            trigger: self.trigger.as_deref(),
            event: self.event.as_deref(),
            command: &self.command,
        };
        Ok(ninefold_probe::probe_function(subject, options)?)
    }

    fn function(&self, examined: &Examined) -> anyhow::Result<FunctionId> {
        if let Some(name) = &self.function {
            return examined.function(name).map_err(|miss| anyhow!(miss));
        }
        let functions = examined.app.functions.iter().enumerate();
        let own: Vec<_> = functions.filter(|(_, function)| !function.is_frameworks_own).collect();
        match own[..] {
            [] => bail!("the application has no function"),
            [(index, _)] => Ok(FunctionId(index)),
            _ => {
                let names = own.iter().take(FUNCTIONS_OFFERED).map(|(_, it)| it.identity.label());
                bail!("choose a function with --function; try {}", Vec::from_iter(names).join(", "))
            }
        }
    }

    fn options(&self) -> anyhow::Result<Options> {
        let share = self.share.map(|share| Selection::Share { share, seed: self.seed });
        let selection = self.first.map(Selection::First).or(share).or(self.rate_limit);
        match self.fault {
            Fault::Replay
                if selection.is_some() || self.max_attempts.or(self.max_runs).is_some() =>
            {
                bail!(
                    "--fault replay takes none of --first, --share, --rate-limit, --max-attempts and --max-runs"
                )
            }
            Fault::Counted(_) if self.fail_on_duplicates => {
                bail!("--fail-on-duplicates needs --fault lost-reply, slow=TIME or replay")
            }
            _ => {}
        }
        let mut forward = self.forward.clone();
        forward.sort_unstable();
        forward.dedup();
        let show_progress: fn(usize, Duration) =
            |run, timeout| eprint!("{CLEAR_LINE}Run {run}, for up to {} ...", Spoken(timeout));
        Ok(Options {
            fault: self.fault,
            selection: selection.unwrap_or(Selection::All),
            target: self.target.clone(),
            timeout: self.timeout,
            upstream: self.upstream.clone(),
            replies: self.replies.clone(),
            forward,
            allow_network: self.allow_network,
            environment: self.environment.clone(),
            max_attempts: self.max_attempts,
            max_runs: self.max_runs,
            max_requests: self.max_requests,
            fail_on_duplicates: self.fail_on_duplicates,
            show_output: self.logs,
            on_run: (io::stderr().is_terminal() && !self.logs).then_some(show_progress),
        })
    }
}

fn fault(text: &str) -> Result<Fault, &'static str> {
    if let Some(delay) = text.strip_prefix("slow=") {
        return time(delay).map(Fault::Slow);
    }
    let counted = ninefold_model::Fault::ALL.map(Fault::Counted);
    let mut all = counted.into_iter().chain([Fault::LostReply, Fault::Replay]);
    all.find(|fault| fault.to_string() == text)
        .ok_or("expected error, throttle, hang, slow=TIME, lost-reply or replay")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("expected a number from 0 to 1")
}

fn bucket(text: &str) -> Result<Selection, &'static str> {
    let number = |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite() && *it > 0.0);
    let (rate, burst) = text.split_once(':').unwrap_or((text, text));
    let (per_second, burst) =
        number(rate).zip(number(burst)).ok_or("expected N or N:BURST, each above zero")?;
    Ok(Selection::Above { per_second, burst: burst.max(1.0) })
}

fn reply(text: &str) -> Result<(Target, Utf8PathBuf), &'static str> {
    let (call, file) = assignment(text).map_err(|_| "expected SERVICE[:OPERATION]=FILE")?;
    Ok((call.parse()?, file.into()))
}
