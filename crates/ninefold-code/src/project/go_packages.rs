//! Go's programs, packages and modules.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Source, Span, normalize};

use super::executables::{Executable, Toolchain};
use super::{Cache, Import, ModuleFile, Repository, Unit, Unreadable};

pub(super) static TOOLCHAIN: Toolchain =
    Toolchain { language: "Go", manifest: "go.mod", programs_in, worker_file };

/// The build tags that hold on Lambda.
const TAGS: [&str; 6] = ["amd64", "arm64", "gc", "lambda.norpc", "linux", "unix"];
const OTHER_BUILDS: [&str; 5] = ["_darwin.go", "_freebsd.go", "_js.go", "_test.go", "_windows.go"];

/// A `go.mod` or `go.work`.
pub(crate) struct GoModule {
    folder: Utf8PathBuf,
    /// Each line's words, after those of the block that it is in.
    directives: Vec<(Vec<String>, Span)>,
}

#[derive(Default)]
struct Known {
    go_modules: Cache<Option<Arc<GoModule>>>,
    go_packages: Cache<Arc<Unit>>,
}

impl GoModule {
    /// The nearest file of a name at or above a folder.
    pub(crate) fn nearest(
        repository: &Repository,
        from: &Utf8Path,
        name: &str,
    ) -> Option<Arc<Self>> {
        let path = repository
            .files
            .ancestors(from)
            .map(|it| it.join(name))
            .find(|it| repository.is_file(it))?;
        repository
            .known::<Known>()
            .go_modules
            .get(&path, || Some(Arc::new(Self::parse(&repository.read(&path)?, path.parent()?))))
    }

    fn parse(source: &Source, folder: &Utf8Path) -> Self {
        let (mut directives, mut block, mut start) = (Vec::new(), None, 0);
        for line in source.text().split_inclusive('\n') {
            let code = line.split("//").next().unwrap_or_default().trim_end();
            let words: Vec<_> =
                code.split_whitespace().map(|it| it.trim_matches('"').to_owned()).collect();
            match code.trim().strip_suffix('(') {
                Some(keyword) => block = Some(keyword.trim().to_owned()),
                None if words == [")"] => block = None,
                None => {
                    let span = source
                        .span(start + code.len() - code.trim_start().len()..start + code.len());
                    directives.push((block.iter().cloned().chain(words).collect(), span));
                }
            }
            start += line.len();
        }
        Self { folder: folder.to_owned(), directives }
    }

    /// The words that follow a keyword, on each line that has it.
    pub(crate) fn directives(&self, keyword: &str) -> impl Iterator<Item = (&[String], &Span)> {
        self.directives.iter().filter_map(move |(words, span)| {
            words
                .split_first()
                .filter(|(first, rest)| *first == keyword && !rest.is_empty())
                .map(|(_, rest)| (rest, span))
        })
    }

    /// The modules that it says are in the repository, with their folders.
    fn local_modules(&self, repository: &Repository) -> Vec<(String, Utf8PathBuf)> {
        let path = |written: &String| normalize(&self.folder.join(written));
        let own =
            self.directives("module").map(|(words, _)| (words[0].clone(), self.folder.clone()));
        let replaced = self.directives("replace").filter_map(|(words, _)| {
            words
                .last()
                .filter(|it| it.starts_with('.'))
                .map(|folder| (words[0].clone(), path(folder)))
        });
        let used = self.directives("use").filter_map(|(words, _)| {
            let module = Self::nearest(repository, &path(&words[0]), "go.mod")?;
            Some((module.directives("module").next()?.0[0].clone(), module.folder.clone()))
        });
        own.chain(replaced).chain(used).collect()
    }
}

/// Whether a part of an import path is a major version, such as `v4`.
pub(crate) fn is_major_version(part: &str) -> bool {
    part.strip_prefix('v').is_some_and(|it| it.parse::<u8>().is_ok())
}

/// Resolves an import path. `.` is the package of the importing file.
pub(super) fn resolve(
    repository: &Repository,
    root: &Utf8Path,
    from: &Utf8Path,
    path: &str,
) -> Import {
    let files = [(from, "go.mod"), (root, "go.mod"), (root, "go.work")];
    let modules =
        files.into_iter().filter_map(|(folder, name)| GoModule::nearest(repository, folder, name));
    let inside = |(module, folder): (String, Utf8PathBuf)| {
        let rest =
            path.strip_prefix(&module).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some((module.len(), normalize(&folder.join(rest.trim_start_matches('/')))))
    };
    let local = || {
        modules.flat_map(|it| it.local_modules(repository)).filter_map(inside).max().map(|it| it.1)
    };
    let Some(folder) = (path == ".").then(|| from.to_owned()).or_else(local) else {
        return Import::Package;
    };
    let unit = package(repository, &folder);
    if unit.files.is_empty() && unit.unread.is_empty() {
        return Import::Missing(format!("{} has no Go source", repository.files.show(&folder)));
    }
    Import::Unit(unit)
}

/// A file that is built into its folder's package.
struct GoFile {
    path: Utf8PathBuf,
    /// Of a file that is refused, as much as can be had.
    text: Source,
    loaded: Result<Arc<ModuleFile>, Unreadable>,
}

impl GoFile {
    fn at(repository: &Repository, path: Utf8PathBuf) -> Self {
        let loaded = ModuleFile::load(repository, &path);
        let opening = || repository.files.opening(&path).unwrap_or_default();
        let text = match &loaded {
            Ok(file) => file.source.clone(),
            Err(_) => repository
                .read(&path)
                .unwrap_or_else(|| Source::in_memory(path.as_str(), &opening())),
        };
        Self { path, text, loaded }
    }

    fn has_line(&self, start: &str) -> bool {
        self.text.text().lines().any(|line| line.starts_with(start))
    }
}

fn sources(repository: &Repository, folder: &Utf8Path) -> impl Iterator<Item = GoFile> {
    let is_built = |name: &&String| {
        name.ends_with(".go")
            && !name.starts_with(['.', '_'])
            && !OTHER_BUILDS.iter().any(|end| name.ends_with(end))
    };
    let paths: Vec<_> =
        repository.names_in(folder).iter().filter(is_built).map(|name| folder.join(name)).collect();
    let files = paths.into_iter().map(|path| GoFile::at(repository, path));
    // A folder's name may end in `.go` too.
    files
        .filter(|file| file.loaded.is_ok() || !repository.is_folder(&file.path))
        .filter(|file| meets_constraint(file.text.text()))
}

fn package(repository: &Repository, folder: &Utf8Path) -> Arc<Unit> {
    repository.known::<Known>().go_packages.get(folder, || {
        let mut unit = Unit::default();
        for file in sources(repository, folder) {
            match file.loaded {
                Ok(file) => unit.files.push(ModuleFile::clone(&file)),
                Err(unreadable) => unit.unread.push(unreadable.reason),
            }
        }
        Arc::new(unit)
    })
}

/// Whether a file's `//go:build` line holds. Brackets are passed over.
fn meets_constraint(text: &str) -> bool {
    let mut head = text.lines().take_while(|line| !line.starts_with("package "));
    let Some(constraint) =
        head.find_map(|line| line.strip_prefix("//go:build ").or(line.strip_prefix("// +build ")))
    else {
        return true;
    };
    let holds = |term: &str| {
        let tag = term.trim_matches([' ', '(', ')', '!', '\r']);
        (TAGS.contains(&tag) || tag.starts_with("go1")) != term.contains('!')
    };
    constraint.split("||").any(|all| all.split("&&").all(holds))
}

/// The file that has `main`, or else a refused one that may have it.
fn main_file(repository: &Repository, folder: &Utf8Path) -> Option<GoFile> {
    let (mut is_program, mut refused) = (false, None);
    for file in sources(repository, folder) {
        if file.has_line("package main") {
            is_program = true;
        } else if file.has_line("package ") {
            return None;
        }
        if is_program && file.has_line("func main(") {
            return Some(file);
        }
        refused = refused.or(file.loaded.is_err().then_some(file));
    }
    refused.filter(|file| is_program || file.path.ends_with("main.go"))
}

fn programs_in(repository: &Repository, folder: &Utf8Path) -> Vec<Executable> {
    // A CDK app builds the functions, and is not one.
    let main = main_file(repository, folder).filter(|it| !it.text.text().contains("aws-cdk-go"));
    let own = folder.iter().rev().find(|name| !matches!(*name, "main" | "cmd" | "src" | "lambda"));
    let program = |file: GoFile| Executable {
        names: own.into_iter().map(str::to_owned).collect(),
        folder: folder.to_owned(),
        file: file.path,
    };
    main.map(program).into_iter().collect()
}

/// A worker's handler is a function's name, after that of its package if that is in a folder below.
fn worker_file(
    repository: &Repository,
    code: &Utf8Path,
    path: &mut Vec<&str>,
) -> Option<Utf8PathBuf> {
    let package = path.drain(..path.len().checked_sub(1)?).collect::<Vec<_>>().join("/");
    let folder = code.join(package);
    let any_file = |folder| sources(repository, folder).min_by_key(|file| file.loaded.is_err());
    Some(any_file(&folder).or_else(|| any_file(code))?.path)
}
