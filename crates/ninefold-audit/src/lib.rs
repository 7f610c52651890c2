//! Finds a project's files, joins its infrastructure to its code, and runs the rules.

mod baseline;
mod cdk;
mod code;
mod config;
mod discover;
mod distributions;
mod error;
mod fix;
mod focus;
mod locate;
mod names;
mod quotas;
mod remedies;
mod repeats;
mod request;
mod scope;
mod shares;
mod suppress;
mod testing;
mod values;
mod walk;

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_infra::Infrastructure;
use ninefold_model::{
    Analysis, App, Comparison, Coverage, Explanation, FunctionId, Gap, Identity, Options, Report,
    SdkUpgrade,
};
use ninefold_rules::Context;
use ninefold_syntax::{Files, Node, Rewrite, limits};

use crate::baseline::Baseline;
use crate::config::{Additions, Config, Excludes};
use crate::discover::Found;
pub use crate::error::Error;
pub use crate::fix::{Fixed, Selection, Suggester, fix};
pub use crate::request::Request;
use crate::scope::Scope;
pub use crate::values::{FailOn, Positive};

/// Every rule, in the manual's order.
pub fn explanations() -> impl Iterator<Item = &'static Explanation> {
    ninefold_rules::explanations().chain([&suppress::EXPLANATION])
}

/// The rule with this id.
pub fn explanation(id: &str) -> Result<&'static Explanation, Error> {
    names::rule(id).map_err(Error::UnknownRule)
}

/// Audits the paths. Runs none of their code, and uses no network.
pub fn audit(request: &Request) -> Result<Report, Error> {
    Ok(examine(request)?.report)
}

/// A report, with the application that its chains point into.
#[derive(Debug)]
pub struct Examined {
    pub app: App,
    pub report: Report,
    pub files: Files,
    pub options: Options,
    trees: Vec<Node>,
}

impl Examined {
    /// The one function that `NAME`, or `TEMPLATE#NAME`, stands for.
    pub fn function(&self, name: &str) -> Result<FunctionId, String> {
        let (folder, all) = (&self.report.working_directory, names::functions(&self.app));
        let instances = names::find(name, "function", folder, all).map_err(|it| it.to_string())?;
        Ok(instances[0])
    }

    /// The functions and workflows that answer to a name, as for `audit --function`.
    pub fn callers(&self, name: &str) -> Result<Vec<Identity>, Error> {
        Ok(focus::named(name, &self.app)?.into_iter().cloned().collect())
    }
}

/// As [`audit`], for commands that go on to run or change the application.
pub fn examine(request: &Request) -> Result<Examined, Error> {
    in_pool(|| run(request, &[]))
}

/// Runs work on threads whose stacks are deep enough for any input. Audits inside it stay on its thread.
pub fn in_pool<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    if rayon::current_thread_index().is_some() {
        return work();
    }
    rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build()?.install(work)
}

/// Audits the files as they would be after `rewrites`.
fn run(request: &Request, rewrites: &[Rewrite]) -> Result<Examined, Error> {
    let mut scope = Scope::new(&request.paths, &request.working_directory)?;
    scope.files = scope.files.with_overlay(rewrites);
    let config = Config::load(&scope, request.config.as_deref())?;
    let mut options = Options {
        owner: request.owner,
        hides_notes: request.hides_notes,
        ..config.options(request, &scope)?
    };
    let baseline = (request.baseline.as_deref())
        .map(|path| Baseline::open(path, request.update_baseline, &scope))
        .transpose()?;
    let excludes = Excludes::of(&config)?;
    let mut found = discover::discover(&scope, &excludes);
    let variables = config.variables().chain(request.variables.clone()).collect();
    let Infrastructure { mut app, trees, templates, problems, unused_variables, .. } =
        ninefold_infra::read(&scope.files, &found.candidates, &variables);
    let mut report = Report {
        problems,
        fail_on: request.fail_on.unwrap_or(config.fail_on()).level(),
        root: scope.root.clone(),
        working_directory: scope.working_directory.clone(),
        ..Report::default()
    };
    app.gaps.append(&mut found.gaps);
    if templates.is_empty() {
        report.gaps = sorted(std::mem::take(&mut app.gaps));
        return Ok(Examined { app, report, files: scope.files, options, trees });
    }
    // A name may be in a template that could not be read, and then that is the thing to say.
    let read_all = report.problems.is_empty();
    if let Some(name) =
        unused_variables.iter().find(|&name| read_all && request.variables.contains_key(name))
    {
        return Err(Error::UnknownVariable(name.clone()));
    }
    let mut additions = Additions::new(&config, &scope, read_all && found.unsynthesized.is_empty());
    additions.check_variables(&unused_variables)?;
    additions.add_resources(&mut app)?;
    options.rates = additions.rates(&request.rates, &app)?;
    report.has_rates = !options.rates.is_empty();
    report.coverage = Coverage {
        templates: templates.len(),
        terraform_files: templates.iter().filter(|it| ninefold_infra::is_module_file(it)).count(),
        ..code::read_code(&mut app, &scope, &excludes)
    };
    additions.link_invokes(&mut app)?;

    let mut analysis = Analysis::of(&app);
    let gaps = [std::mem::take(&mut app.gaps), std::mem::take(&mut analysis.gaps), additions.gaps];
    report.gaps = sorted(gaps.concat());
    report.gaps.iter_mut().for_each(remedies::for_infrastructure);
    let context = Context { app: &app, analysis: &analysis, options: &options };
    report.findings = testing::spare(ninefold_rules::check(context), &app, &scope, &config);
    report.checklists = request
        .checklist
        .then(|| ninefold_rules::checklists(context, &report.findings, &report.gaps));
    config.set_levels(&mut report.findings);
    report.suppressed =
        suppress::apply(&mut report.findings, &app, &scope, &config, report.has_rates);
    report.findings.sort_by_key(|finding| Reverse(finding.level));
    report.chains = analysis.chains;
    report.sdk_upgrade = request.sdk_upgrade.then(|| SdkUpgrade::of(&app));
    if let Some(baseline) = baseline {
        let was_audited = |file: &Utf8Path| was_audited(file, &scope, &found, &templates);
        report.baseline = Some(compare(baseline, request, &mut report, &was_audited)?);
    }
    if let Some(name) = &request.function {
        focus::narrow(name, &app, &mut report)?;
    }
    repeats::drop_repeated(&mut report.chains);
    Ok(Examined { app, report, files: scope.files, options, trees })
}

fn sorted(mut gaps: Vec<Gap>) -> Vec<Gap> {
    gaps.sort_by(|a, b| (&a.span, a).cmp(&(&b.span, b)));
    gaps.dedup();
    gaps
}

fn compare(
    mut baseline: Baseline,
    request: &Request,
    report: &mut Report,
    was_audited: &dyn Fn(&Utf8Path) -> bool,
) -> Result<Comparison, Error> {
    if request.update_baseline {
        if request.function.is_some() {
            return Err(Error::BaselineNotUpdated("--function hides findings".to_owned()));
        }
        baseline.update(report, was_audited)?;
    }
    let comparison = baseline.compare(&mut report.findings, was_audited);
    Ok(Comparison { updated: request.update_baseline, ..comparison })
}

/// Whether this run would have seen a finding in a file: it was read, or has been deleted.
fn was_audited(file: &Utf8Path, scope: &Scope, found: &Found, templates: &[Utf8PathBuf]) -> bool {
    let is_awaited = found.unsynthesized.iter().any(|folder| file.starts_with(folder));
    let is_passed_over = || {
        ninefold_infra::may_hold_template(file)
            && found.candidates.binary_search_by(|it| it.as_path().cmp(file)).is_err()
            && file.try_exists().unwrap_or(true)
    };
    templates.binary_search_by(|it| it.as_path().cmp(file)).is_ok()
        || (scope.covers(file) && !is_awaited && !is_passed_over())
}
