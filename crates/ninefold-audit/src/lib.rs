//! Finds a project's files, joins its infrastructure to its code, and runs the rules.

mod cdk;
mod discover;
mod focus;

use std::collections::BTreeMap;
use std::io;

use camino::Utf8PathBuf;
use ninefold_code::CodeReader;
use ninefold_model::{Analysis, App, Coverage, GapKind, Options, Report};
use ninefold_rules::Context;
pub use ninefold_rules::explanations;
use ninefold_syntax::{Files, limits};
use rayon::prelude::*;

#[derive(Debug)]
pub struct Request {
    /// Files and folders, relative to `working_directory` or absolute.
    pub paths: Vec<Utf8PathBuf>,
    pub working_directory: Utf8PathBuf,
    /// Values for template parameters.
    pub variables: BTreeMap<String, String>,
    pub max_attempts: Option<u64>,
    /// Report only on the function or workflow of this name.
    pub function: Option<String>,
}

/// A request that can't be carried out. A file that can't be read is part of the report instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open {path}: {cause}")]
    Path { path: Utf8PathBuf, cause: io::Error },
    #[error("no template has a parameter named {0}")]
    UnknownVariable(String),
    #[error("no function or workflow is named {name}{}", focus::suggest(.similar))]
    UnknownFunction { name: String, similar: Vec<String> },
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

/// Audits the paths. Runs none of their code, and uses no network.
pub fn audit(request: &Request) -> Result<Report, Error> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build()?;
    pool.install(|| run(request))
}

fn run(request: &Request) -> Result<Report, Error> {
    let found = discover::discover(&request.paths, &request.working_directory)?;
    let infrastructure = ninefold_infra::read(&found.files, &found.candidates, &request.variables);
    let (mut app, templates, problems) =
        (infrastructure.app, infrastructure.templates.len(), infrastructure.problems);
    // The parameter may be in a template that could not be read, and then that is the thing to say.
    if let Some(name) =
        infrastructure.unused_variables.first().filter(|_| templates > 0 && problems.is_empty())
    {
        return Err(Error::UnknownVariable(name.clone()));
    }
    app.gaps.extend(found.gaps);
    let coverage = Coverage { templates, ..read_code(&mut app, &found.files) };
    let mut analysis = Analysis::of(&app);
    let mut gaps = std::mem::take(&mut app.gaps);
    gaps.append(&mut analysis.gaps);
    gaps.sort_by(|a, b| (&a.span, a).cmp(&(&b.span, b)));
    gaps.dedup();
    let options = Options { max_attempts: request.max_attempts, ..Options::default() };
    let findings =
        ninefold_rules::check(Context { app: &app, analysis: &analysis, options: &options });
    let mut report = Report { chains: analysis.chains, findings, gaps, problems, coverage };
    if let Some(name) = request.function.as_deref().filter(|_| templates > 0) {
        focus::narrow(name, &app, &mut report)?;
    }
    Ok(report)
}

fn read_code(app: &mut App, files: &Files) -> Coverage {
    let reader = CodeReader::new(files);
    let readings: Vec<_> = app.functions.par_iter().map(|function| reader.read(function)).collect();
    let mut coverage = Coverage {
        functions: app.functions.len(),
        workflows: app.workflows.len(),
        ..Coverage::default()
    };
    for (function, reading) in app.functions.iter_mut().zip(readings) {
        let is_read = reading.calls.is_some();
        coverage.functions_read += usize::from(is_read);
        coverage.functions_resolved +=
            usize::from(is_read && reading.gaps.iter().all(|gap| gap.kind != GapKind::Call));
        function.calls = reading.calls;
        function.batch_reply = reading.batch_reply;
        function.packages = reading.packages;
        app.gaps.extend(reading.gaps);
    }
    coverage
}
