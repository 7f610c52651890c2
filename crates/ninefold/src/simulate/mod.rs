//! `ninefold simulate`.

mod arguments;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use ninefold_audit::{Examined, Fixed, Request, Selection};
use ninefold_sim::{Simulation, Subject};

use self::arguments::Format;
pub(crate) use self::arguments::Simulate;
use crate::output::{TROUBLE, print, write_styled};
use crate::project::Project;

const PROGRESS_STEPS: u64 = 1_000;
const QUIET_FOR: Duration = Duration::from_millis(500);

/// An audited application, with the name that reports give it.
struct Version {
    label: String,
    examined: Examined,
}

pub(crate) fn run(options: &Simulate) -> anyhow::Result<ExitCode> {
    let request = Request { rates: options.named_rates(), ..options.project.request()? };
    let mut versions = match options.against_fix {
        true => Version::with_and_without_fix(&options.project, &request)?,
        false => vec![Version::read(&options.project, &request)?],
    };
    if let Some(path) = &options.against {
        let other = Project { paths: vec![path.clone()], ..options.project.clone() };
        versions.push(Version::read(&other, &other.request()?)?);
    }
    let simulation = simulate(options, &versions)?;
    let reports: Vec<_> = versions.iter().map(|version| &version.examined.report).collect();
    print(|out| match options.format {
        Format::Text => {
            write_styled(out, |styled| ninefold_report::write_simulation_text(&simulation, styled))
        }
        Format::Json => ninefold_report::write_simulation_json(&simulation, out),
        Format::Html => ninefold_report::write_simulation_html(&simulation, &reports, out),
    })?;
    let read_all = reports.iter().all(|report| report.problems.is_empty());
    Ok(if read_all { ExitCode::SUCCESS } else { ExitCode::from(TROUBLE) })
}

/// The first version decides the scenario, and a second is run through the same.
fn simulate(options: &Simulate, versions: &[Version]) -> anyhow::Result<Simulation> {
    let mut settings = options.settings();
    if let Some(name) = &options.function {
        settings.callers = versions[0].examined.callers(name)?;
    }
    // It is drawn only on a terminal, and only once it is moved.
    let style = ProgressStyle::with_template("simulating {bar:40} {percent}%")?;
    let bar = ProgressBar::new(PROGRESS_STEPS).with_style(style);
    let progress = |share: f64| {
        if bar.elapsed() > QUIET_FOR {
            bar.set_position((share * PROGRESS_STEPS as f64) as u64);
        }
    };
    let (own, other) = (versions[0].subject(), versions.get(1).map(Version::subject));
    let simulation = ninefold_sim::simulate(&settings, own, other, &progress);
    bar.finish_and_clear();
    let mut simulation = simulation?;
    for (name, _) in options.named_rates() {
        let callers = versions[0].examined.callers(&name)?;
        let chains = &simulation.versions[0].chains;
        if !chains.iter().any(|loaded| callers.contains(&loaded.chain.call.caller)) {
            simulation.notes.push(format!(
                "--rate {name}=N changes nothing, as {name} is not among the callers of {}",
                simulation.dependency
            ));
        }
    }
    Ok(simulation)
}

impl Version {
    fn read(project: &Project, request: &Request) -> anyhow::Result<Self> {
        Self::of(project, ninefold_audit::examine(request)?)
    }

    fn with_and_without_fix(project: &Project, request: &Request) -> anyhow::Result<Vec<Self>> {
        let Fixed { before, after, .. } = ninefold_audit::fix(request, &Selection::default())?;
        let before = Self::of(project, before)?;
        let examined = after.context("`ninefold fix` would change nothing; run it to see why")?;
        Ok(vec![before, Self { label: "fixed".to_owned(), examined }])
    }

    fn of(project: &Project, examined: Examined) -> anyhow::Result<Self> {
        _ = ninefold_report::write_problems(&examined.report.problems, &mut anstream::stderr());
        project.require_templates(&examined.report)?;
        Ok(Self { label: project.name(&examined.report), examined })
    }

    fn subject(&self) -> Subject<'_> {
        let Examined { app, report, options, .. } = &self.examined;
        Subject { label: &self.label, app, chains: &report.chains, options }
    }
}
