//! Finds the source of a function whose package is built elsewhere, by its handler's export.
//!
//! Wrong code would give wrong counts, so only a match that nothing else competes with is taken.

use std::cell::RefCell;
use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use ninefold_model::{Bundler, Code, Function, Program, fold};
use ninefold_syntax::Files;

use crate::config::Excludes;
use crate::discover;
use crate::scope::Scope;

/// Names that so many handlers have that they tell nothing.
const COMMON_EXPORTS: [&str; 6] =
    ["default", "handle", "handler", "lambdaHandler", "lambda_handler", "main"];
const COMMON_MODULES: [&str; 8] =
    ["app", "function", "handler", "index", "lambda", "lambda_function", "lambda_handler", "main"];
const SCRIPT_EXTENSIONS: [&str; 6] = ["cjs", "cts", "js", "mjs", "mts", "ts"];
const SCRIPT_EXPORTS: [&str; 6] = [
    "export async function ",
    "export function ",
    "export const ",
    "export let ",
    "exports.",
    "module.exports.",
];
const NOT_SOURCE: [&str; 7] =
    ["__mocks__", "__tests__", "build", "dist", "fixtures", "test", "tests"];

/// What is searched for, and from where.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Wanted<'a> {
    is_python: bool,
    /// The path of the handler's file, without an extension.
    module: String,
    export: &'a str,
    /// The archive or the folder that the function names.
    package: Option<&'a Utf8Path>,
    declared_in: &'a Utf8Path,
    is_terraform: bool,
}

struct Search<'a> {
    files: &'a Files,
    sources: Vec<Utf8PathBuf>,
    exports: RefCell<HashMap<Utf8PathBuf, BTreeSet<String>>>,
    /// The code of the functions that were read, which is no other's unless its export says so.
    taken: Vec<&'a Utf8Path>,
}

pub(crate) struct Located {
    pub(crate) function: usize,
    pub(crate) program: Program,
    /// Only the module's name ties it to the function.
    pub(crate) is_guess: bool,
}

/// The programs that were found for the functions, by index, that are not yet `is_read`.
pub(crate) fn find_programs(
    functions: &[Function],
    is_read: &[bool],
    scope: &Scope,
    excludes: &Excludes,
) -> Vec<Located> {
    let unread = functions.iter().enumerate().filter(|&(at, _)| !is_read[at]);
    let alike = fold(unread.filter_map(|(at, it)| Some((at, wanted(it)?))), |(_, it)| it.clone());
    let sources =
        if alike.is_empty() { Vec::new() } else { discover::files_in(scope, excludes, is_source) };
    if sources.is_empty() {
        return Vec::new();
    }
    let read = functions.iter().zip(is_read).filter(|(_, is_read)| **is_read);
    let search = Search {
        files: &scope.files,
        sources,
        exports: RefCell::default(),
        taken: read.filter_map(|(function, _)| local(&function.program)).collect(),
    };
    let found = alike.iter().filter_map(|group| Some((search.find(&group[0].1)?, group)));
    let mut programs = Vec::new();
    for rivals in fold(found, |(file, group)| (*file, group[0].1.export)) {
        // Packages of different names are not both made from one `index.js`.
        let names: BTreeSet<_> = rivals
            .iter()
            .map(|(_, group)| group[0].1.package.and_then(Utf8Path::file_name))
            .collect();
        let is_sure = |wanted: &Wanted<'_>| wanted.is_distinctive() || names.len() == 1;
        for (file, group) in rivals.iter().filter(|(_, group)| is_sure(&group[0].1)) {
            programs.extend(group.iter().map(|(at, it)| Located {
                function: *at,
                program: it.program(&functions[*at].program, file),
                is_guess: !it.is_tied_to(file),
            }));
        }
    }
    programs
}

fn local(program: &Program) -> Option<&Utf8Path> {
    if let Code::Local(path) = &program.code { Some(path) } else { None }
}

fn wanted(function: &Function) -> Option<Wanted<'_>> {
    let (program, runtime) = (&function.program, function.program.runtime.as_deref()?);
    let is_python = runtime.starts_with("python");
    let is_searched = function.identity.construct_path.is_none()
        && matches!(program.code, Code::Local(_) | Code::Elsewhere(_))
        && (is_python || runtime.starts_with("nodejs"));
    let (module, export) = program.handler.as_deref().filter(|_| is_searched)?.rsplit_once('.')?;
    Some(Wanted {
        is_python,
        module: if is_python { module.replace('.', "/") } else { module.to_owned() },
        export,
        package: local(program),
        declared_in: function.identity.span.source().path().parent()?,
        is_terraform: function.identity.format.is_terraform(),
    })
}

fn is_source(path: &Utf8Path) -> bool {
    let is_test = [".test.", ".spec.", ".d.ts"].iter().any(|part| path.as_str().contains(part));
    !is_test && path.extension().is_some_and(|it| it == "py" || SCRIPT_EXTENSIONS.contains(&it))
}

impl Wanted<'_> {
    fn is_distinctive(&self) -> bool {
        !COMMON_EXPORTS.contains(&self.export)
    }

    /// A template often deploys what another repository builds, so something must tie it to a file.
    fn is_tied_to(&self, file: &Utf8Path) -> bool {
        let package = self.package.and_then(Utf8Path::file_stem);
        let folder = self.root_of(file).and_then(Utf8Path::file_name);
        self.is_terraform || self.is_distinctive() || (folder.is_some() && folder == package)
    }

    fn has_a_telling_name(&self, file: &Utf8Path) -> bool {
        let module = self.module.rsplit('/').next().unwrap_or_default();
        self.root_of(file).is_some() && !COMMON_MODULES.contains(&module)
    }

    /// The folder from which a file has the handler's path, if it has.
    fn root_of<'f>(&self, file: &'f Utf8Path) -> Option<&'f Utf8Path> {
        let has_path = file.with_extension("").ends_with(&self.module);
        file.ancestors().nth(Utf8Path::new(&self.module).iter().count()).filter(|_| has_path)
    }

    fn program(&self, written: &Program, file: &Utf8Path) -> Program {
        let mut program = written.clone();
        program.code = Code::Local(self.root_of(file).or(file.parent()).unwrap_or(file).to_owned());
        // Only a bundler gives a file another name.
        if let (None, Some(stem)) = (self.root_of(file), file.file_stem()) {
            program.handler = Some(format!("{stem}.{}", self.export));
            program.bundler = Some(Bundler::default());
        }
        program
    }
}

impl Search<'_> {
    fn find(&self, wanted: &Wanted<'_>) -> Option<&Utf8Path> {
        self.nearest(wanted)
            .filter(|file| wanted.is_tied_to(file) || wanted.has_a_telling_name(file))
    }

    /// Looks in the package's own folder, and then in ever wider ones, until something matches.
    fn nearest(&self, wanted: &Wanted<'_>) -> Option<&Utf8Path> {
        // What a build has written there was found to be unreadable.
        let is_output = |path: &Utf8Path| path.iter().rev().take(2).any(|it| it == "dist");
        if let Some(folder) =
            wanted.package.filter(|path| self.files.is_folder(path) && !is_output(path))
        {
            return only(self.matches(wanted, folder, true), None);
        }
        let start = wanted.package.and_then(Utf8Path::parent).unwrap_or(wanted.declared_in);
        // A build leaves its archive beside its manifest.
        let is_project =
            wanted.package.is_some() && self.files.is_file(&start.join("package.json"));
        let mut levels = self
            .files
            .ancestors(start)
            .map(|folder| self.matches(wanted, folder, is_project && folder == start));
        only(levels.find(|found| !found.is_empty())?, wanted.package.and_then(Utf8Path::file_stem))
    }

    fn matches(&self, wanted: &Wanted<'_>, folder: &Utf8Path, is_own: bool) -> Vec<&Utf8Path> {
        let sources = &self.sources;
        let first = sources.partition_point(|path| path.as_path() < folder);
        let below =
            sources[first..].iter().map_while(|path| Some((path, path.strip_prefix(folder).ok()?)));
        let may_be_renamed = !wanted.is_python && (is_own || wanted.is_distinctive());
        let fits = |&(file, inside): &(&Utf8PathBuf, &Utf8Path)| {
            (file.extension() == Some("py")) == wanted.is_python
                && (may_be_renamed || wanted.root_of(file).is_some())
                && inside.iter().all(|name| !NOT_SOURCE.contains(&name))
                && self.has_export(file, wanted.export)
                && (wanted.is_distinctive()
                    || is_own
                    || !self.taken.iter().any(|it| file.starts_with(it)))
        };
        let mut found: Vec<_> = below.filter(fits).map(|(file, _)| file.as_path()).collect();
        if found.iter().any(|file| wanted.root_of(file).is_some()) {
            found.retain(|file| wanted.root_of(file).is_some());
        }
        found
    }

    fn has_export(&self, file: &Utf8Path, name: &str) -> bool {
        let read = || {
            let Ok(source) = self.files.read(file) else { return BTreeSet::new() };
            let is_python = file.extension() == Some("py");
            let openings: &[&str] =
                if is_python { &["def ", "async def ", ""] } else { &SCRIPT_EXPORTS };
            let named = source.text().lines().filter_map(|line| {
                let rest = openings.iter().find_map(|opening| line.strip_prefix(opening))?;
                rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').next()
            });
            named.map(str::to_owned).collect()
        };
        self.exports.borrow_mut().entry(file.to_owned()).or_insert_with(read).contains(name)
    }
}

/// The one file, or else the one in a folder that is named as the archive is.
fn only<'f>(mut files: Vec<&'f Utf8Path>, archive: Option<&str>) -> Option<&'f Utf8Path> {
    if files.len() > 1 {
        files.retain(|file| archive.is_some_and(|name| file.iter().any(|part| part == name)));
    }
    if let [file] = files[..] { Some(file) } else { None }
}
