//! Finding the file and the export that a function's `Handler` names.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Code, Function, Host, Program};
use ninefold_syntax::{Source, normalize};

use super::handler::{Handler, Runtime, Target, targets};
use super::layout::{is_archive, is_build_output, is_cdk_asset};
use super::node_files::{self, Prefer};
use super::{
    Cache, Dialect, Import, Language, Layout, ModuleFile, Packaging, Repository, Unreadable,
};
use super::{go_packages, managed, node_imports, python_imports, ruby, rust_crates, unbuilt};

/// Monitoring wrappers: a word in their handler, and the variable that names the real one.
const WRAPPERS: [(&str, &str); 4] = [
    ("datadog", "DD_LAMBDA_HANDLER"),
    ("newrelic", "NEW_RELIC_LAMBDA_HANDLER"),
    ("lumigo", "LUMIGO_ORIGINAL_HANDLER"),
    ("sentry", "SENTRY_INITIAL_HANDLER"),
];

/// Finds the source of a function that is built from, or into, a path. `None` if there is no sign
/// of the finder's language there.
type Finder = fn(&Repository, &Function, &Utf8Path) -> Option<Result<Handler, Unreadable>>;

/// The languages whose handler is not named by a file, with how their runtimes' names start.
const FINDERS: &[(&[&str], Finder)] = &[
    (&["java"], managed::find_java),
    (&["dotnet", "provided"], managed::find_dotnet),
    (&["go", "provided"], |repository, function, code| {
        go_packages::TOOLCHAIN.find(repository, function, code)
    }),
    (&["provided", "rust"], |repository, function, code| {
        rust_crates::TOOLCHAIN.find(repository, function, code)
    }),
    (&["ruby"], ruby::find_handler),
];

const UNREAD_RUNTIMES: [(&str, &str); 5] = [
    ("java", "Java"),
    ("go", "Go"),
    ("dotnet", ".NET"),
    ("ruby", "Ruby"),
    ("provided", "for a custom runtime"),
];

/// All that decides which files may be a handler's. Functions that agree on it share one search.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Query {
    layout: Layout,
    runtime: Runtime,
    module: String,
    entry_point: Option<String>,
}

/// Files that may be the handler's, best first, each with the folder that its code starts from.
type Candidates = Vec<(Utf8PathBuf, Utf8PathBuf)>;

#[derive(Default)]
struct Known {
    handlers: Cache<Candidates, Query>,
}

pub(super) fn find(repository: &Repository, function: &Function) -> Result<Handler, Unreadable> {
    let program = &function.program;
    match function.host {
        Host::BatchJob { .. } => return Err("it is a Batch job, whose code is not read".into()),
        Host::GlueJob { .. } => return Err("it is a Glue job, whose script is not read".into()),
        Host::Lambda | Host::DurableLambda { .. } | Host::Worker => {}
    }
    let search = || -> Result<_, Unreadable> {
        let runtimes = runtimes(program)?;
        let name = handler_name(program)?;
        let targets = runtimes.iter().flat_map(|&runtime| targets(runtime, name)).collect();
        Ok(Search { repository, program, name, targets })
    };
    match &program.code {
        Code::Container => Err("its code is a container image".into()),
        Code::Elsewhere(place) => Err(format!("its code is in {place}").into()),
        Code::Inline(source) => search()?.inline(source),
        Code::Local(path) => search()
            .and_then(|search| search.local(path))
            .or_else(|unreadable| by_finder(repository, function, path).unwrap_or(Err(unreadable))),
    }
}

/// What the finders for a runtime make of a path: all of them, if the runtime is not known.
fn by_finder(
    repository: &Repository,
    function: &Function,
    code: &Utf8Path,
) -> Option<Result<Handler, Unreadable>> {
    let runtime = function.program.runtime.as_deref();
    let serves =
        |starts: &[&str]| runtime.is_none_or(|it| starts.iter().any(|start| it.starts_with(start)));
    let finders = FINDERS.iter().filter(|(starts, _)| serves(starts));
    finders.filter_map(|(_, find)| find(repository, function, code)).min_by_key(Result::is_err)
}

/// The runtimes to try: both, if the template does not settle it.
fn runtimes(program: &Program) -> Result<&'static [Runtime], Unreadable> {
    let name = program.runtime.as_deref().unwrap_or_default();
    match UNREAD_RUNTIMES.iter().find(|(prefix, _)| name.starts_with(prefix)) {
        Some(("go", _)) => Err("no Go program was found for it".into()),
        Some(("provided", _)) => {
            Err("it has a custom runtime, and no Go or Rust program was found for it".into())
        }
        Some((_, kind)) => Err(format!("no {kind} source was found for it"))?,
        None if name.starts_with("python") => Ok(&[Runtime::Python]),
        None if name.starts_with("nodejs") => Ok(&[Runtime::Node]),
        None => Ok(&[Runtime::Python, Runtime::Node]),
    }
}

fn handler_name(program: &Program) -> Result<&str, Unreadable> {
    let written = program.handler.as_deref().ok_or("it names no handler")?;
    let wrapped = WRAPPERS
        .iter()
        .filter(|(word, _)| written.contains(word))
        .find_map(|(_, variable)| program.environment.get(*variable));
    let name = wrapped.map_or(written, |variable| &variable.text).trim();
    if name.ends_with(".sh") {
        return Err(format!("its handler, `{name}`, is a shell script").into());
    }
    Ok(name)
}

struct Search<'s> {
    repository: &'s Repository<'s>,
    program: &'s Program,
    name: &'s str,
    targets: Vec<Target<'s>>,
}

impl Search<'_> {
    fn inline(&self, source: &Source) -> Result<Handler, Unreadable> {
        let is_python = source.text().lines().any(|line| line.starts_with("def "));
        let likely = self.targets.iter().find(|it| (it.runtime == Runtime::Python) == is_python);
        let target = likely.or(self.targets.first()).ok_or_else(|| self.malformed())?;
        let language = match target.runtime {
            Runtime::Python => Language::Python,
            Runtime::Node => Language::JavaScript,
        };
        Ok(self.handler(ModuleFile::new(source.clone(), language), target, None))
    }

    fn local(&self, code: &Utf8Path) -> Result<Handler, Unreadable> {
        let mut failure = None;
        for target in &self.targets {
            for (root, path) in self.candidates(code, target) {
                match ModuleFile::load(self.repository, &path) {
                    Ok(file) => {
                        return Ok(self.handler(ModuleFile::clone(&file), target, Some(&root)));
                    }
                    Err(unreadable) => failure = failure.or(Some(unreadable)),
                }
            }
        }
        Err(failure.unwrap_or_else(|| self.explain_absence(code)))
    }

    fn candidates(&self, code: &Utf8Path, target: &Target) -> Candidates {
        let query = Query {
            layout: Layout::new(self.repository, self.program, Some(code)),
            runtime: target.runtime,
            module: target.module.clone(),
            entry_point: self.entry_point(target).map(str::to_owned),
        };
        self.repository
            .known::<Known>()
            .handlers
            .get(&query, || self.search(code, &query.layout, target))
    }

    fn search(&self, code: &Utf8Path, layout: &Layout, target: &Target) -> Candidates {
        let repository = self.repository;
        if let (Some(language), Some(folder)) = (Language::of(code), code.parent())
            && repository.is_file(code)
        {
            let fits = language.dialect() == target.runtime.dialect();
            return fits.then(|| (folder.to_owned(), code.to_owned())).into_iter().collect();
        }
        let deployed = self.deployed_file(code, layout, target);
        let is_bundle = |path: &Utf8PathBuf| {
            ModuleFile::load(repository, path).is_ok_and(|file| file.is_bundle())
        };
        let is_final = is_cdk_asset(code) || deployed.as_ref().is_some_and(is_bundle);
        let deployed = deployed.map(|path| (code.to_owned(), path));
        if is_final {
            return deployed.into_iter().collect();
        }
        // What tsc compiled is what people edit, and is never stale. A twin is only a good guess.
        let compiled_from = unbuilt::compiled_handler(repository, code, target);
        let is_readable = |(_, path): &(_, Utf8PathBuf)| ModuleFile::load(repository, path).is_ok();
        let needs_twin = !deployed.as_ref().is_some_and(is_readable);
        let twin = needs_twin.then(|| unbuilt::twin_of_handler(repository, code, target)).flatten();
        [compiled_from, deployed, twin].into_iter().flatten().collect()
    }

    /// The file that the runtime, or the bundler, would load.
    fn deployed_file(
        &self,
        root: &Utf8Path,
        layout: &Layout,
        target: &Target,
    ) -> Option<Utf8PathBuf> {
        let repository = self.repository;
        let own_module = |import| match import {
            Import::Module(file) => Some(file.source.path().to_owned()),
            _ => None,
        };
        if target.runtime == Runtime::Python {
            let at_path = |stem: &Utf8PathBuf| python_imports::module_at(repository, stem);
            return layout.local_paths(&target.module).iter().find_map(at_path).or_else(|| {
                let dotted = target.module.replace('/', ".");
                own_module(python_imports::resolve(repository, layout, None, &dotted))
            });
        }
        let prefer = if self.program.bundler.is_some() { Prefer::Source } else { Prefer::Output };
        let entry_point = self.entry_point(target).map(|entry| normalize(&root.join(entry)));
        let mut paths = entry_point.into_iter().chain(layout.local_paths(&target.module));
        paths
            .find_map(|path| node_files::module_at(repository, &path, prefer))
            .filter(|path| Language::of(path).is_some_and(|it| it.dialect() == Dialect::JavaScript))
            .or_else(|| own_module(node_imports::in_layers(repository, layout, &target.module)?))
    }

    /// The bundler's entry whose output the handler names. The output keeps the entry's file name,
    /// and only those folders that tell it from the other entries.
    fn entry_point(&self, target: &Target) -> Option<&str> {
        let entries = &self.program.bundler.as_ref()?.entry_points;
        let shared_ending = |entry: &&String| {
            let stem = Utf8Path::new(entry).with_extension("");
            let pairs = stem.iter().rev().zip(target.module.rsplit('/'));
            pairs.take_while(|(ours, theirs)| ours == theirs).count()
        };
        let best = entries.iter().rev().max_by_key(shared_ending)?;
        let is_only_reading = entries.len() == 1 && !target.export.contains('.');
        (shared_ending(&best) > 0 || is_only_reading).then_some(best)
    }

    fn handler(&self, file: ModuleFile, target: &Target, root: Option<&Utf8Path>) -> Handler {
        let mut layout = Layout::new(self.repository, self.program, root);
        if layout.packaging == Packaging::Installed && file.is_bundle() {
            layout.packaging = Packaging::Built;
        }
        // A handler in a subfolder can import its neighbours only by adding that folder itself.
        if root.is_some() && target.runtime == Runtime::Python {
            let edits_path = file.source.text().contains("sys.path.");
            layout.python_path.extend(file.folder().filter(|_| edits_path).map(Utf8Path::to_owned));
        }
        Handler { file, export: target.export.to_owned(), layout }
    }

    fn malformed(&self) -> Unreadable {
        format!("its handler, `{}`, does not name a file and a function", self.name).into()
    }

    fn explain_absence(&self, code: &Utf8Path) -> Unreadable {
        let files = self.repository.files;
        let shown = files.show(code);
        if self.targets.is_empty() {
            self.malformed()
        } else if files.ancestors(code).next().is_none() {
            format!("its code, {shown}, is outside the repository").into()
        } else if self.repository.is_folder(code) {
            format!("{shown} has no file for its handler, `{}`", self.name).into()
        } else if is_archive(code) {
            format!("its code is an archive, {shown}").into()
        } else if self.repository.is_file(code) {
            format!("its code, {shown}, is not source for its runtime").into()
        } else {
            let remedy = if is_cdk_asset(code) {
                Some("run `cdk synth`")
            } else {
                is_build_output(code).then_some("build the project")
            };
            Unreadable { reason: format!("its code folder, {shown}, does not exist"), remedy }
        }
    }
}
