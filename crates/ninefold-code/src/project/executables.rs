//! Which of a repository's programs a function runs, where a build turns one into `bootstrap`.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Function, Host};
use ninefold_syntax::normalize;

use super::handler::Handler;
use super::layout::{is_archive, is_build_output};
use super::{Cache, Layout, ModuleFile, Repository, Unreadable};

/// What the search needs to know of a language.
pub(super) struct Toolchain {
    pub language: &'static str,
    pub manifest: &'static str,
    /// The programs that a folder defines itself.
    pub programs_in: fn(&Repository, &Utf8Path) -> Vec<Executable>,
    /// The file that has a worker's handler, given its folder and the path of names to it.
    pub worker_file: fn(&Repository, &Utf8Path, &mut Vec<&str>) -> Option<Utf8PathBuf>,
}

#[derive(Clone)]
pub(super) struct Executable {
    /// What a build calls it, and any other names that it goes by.
    pub names: Vec<String>,
    /// The folder that it is built in.
    pub folder: Utf8PathBuf,
    /// The file that has `main`.
    pub file: Utf8PathBuf,
}

const SKIPPED: [&str; 5] = ["cdk.out", "node_modules", "target", "testdata", "vendor"];
/// Names that say nothing of which program is meant.
const COMMON: [&str; 11] =
    ["", "bin", "bootstrap", "build", "cmd", "dist", "lambda", "main", "out", "src", "target"];
const DEEPEST: usize = 10;
const MOST_RULES: usize = 8;

#[derive(Default)]
struct Known {
    executables: Cache<Arc<[Executable]>>,
}

impl Toolchain {
    pub(super) fn find(
        &self,
        repository: &Repository,
        function: &Function,
        code: &Utf8Path,
    ) -> Option<Result<Handler, Unreadable>> {
        let handler = function.program.handler.as_deref().unwrap_or_default();
        let (folder, file, export) = if matches!(function.host, Host::Worker) {
            let mut path: Vec<_> = handler.split(['.', ':']).filter(|it| !it.is_empty()).collect();
            (code.to_owned(), (self.worker_file)(repository, code, &mut path)?, path.join("::"))
        } else {
            match self.choose(repository, function, code)? {
                Ok(program) => (program.folder, program.file, "main".to_owned()),
                Err(unreadable) => return Some(Err(unreadable)),
            }
        };
        let layout = Layout::new(repository, &function.program, Some(&folder));
        Some(ModuleFile::load(repository, &file).map(|file| Handler {
            file: ModuleFile::clone(&file),
            export,
            layout,
        }))
    }

    fn choose(
        &self,
        repository: &Repository,
        function: &Function,
        code: &Utf8Path,
    ) -> Option<Result<Executable, Unreadable>> {
        let handler = function.program.handler.as_deref().unwrap_or_default();
        let is_source = repository.is_file(code) && !is_archive(code);
        let own = |folder: &Utf8Path| (self.programs_in)(repository, folder);
        let mut near = own(if is_source { code.parent()? } else { code });
        near.retain(|it| !is_source || it.file == code || code.extension() == Some("go"));
        let named = Some(normalize(&code.join(handler))).filter(|_| !handler.is_empty());
        let named = named
            .map(|it| own(if repository.is_file(&it) { it.parent().unwrap_or(code) } else { &it }));
        // `sam build` runs a rule for the function, and an archive is the target of its own.
        let (home, target) = match code.parent().zip(code.file_name()).filter(|_| is_archive(code))
        {
            Some((folder, archive)) => (folder, archive.to_owned()),
            None => (code, format!("build-{}", function.identity.name)),
        };
        let recipe = recipe(repository, home, &target);
        if let Some(only) = only(named.unwrap_or_default())
            .or(only(near.clone()))
            .filter(|_| recipe.is_empty() || !near.is_empty())
        {
            return Some(Ok(only));
        }
        // With no runtime, only source that is right there tells the language.
        let all = if near.is_empty() && function.program.runtime.is_some() {
            self.around(repository, code)?
        } else {
            near.into()
        };
        let by_path = |word: &String| {
            let path = normalize(&home.join(word));
            only(
                all.iter()
                    .filter(|it| it.file == path || (it.folder == path && path != home))
                    .cloned()
                    .collect(),
            )
        };
        let by_name = |word: &str| {
            let name = Some(folded(word)).filter(|it| !COMMON.contains(&it.as_str()))?;
            only(
                all.iter()
                    .filter(|it| it.names.iter().any(|own| folded(own) == name))
                    .cloned()
                    .collect(),
            )
        };
        let ends = code.iter().rev().take(3).map(|it| it.trim_end_matches(".zip"));
        let words = recipe.iter().flat_map(|it| it.rsplit('/'));
        let mut names = handler
            .rsplit(['/', '.'])
            .chain(words)
            .chain(ends)
            .chain([function.identity.name.as_str()]);
        let is_built_here = !repository.is_folder(code)
            || is_build_output(code)
            || all.iter().all(|it| it.file.starts_with(code));
        let found = recipe.iter().find_map(by_path).or_else(|| names.find_map(by_name));
        let sole = || {
            only(all.to_vec())
                .filter(|it| is_built_here && !self.is_another(repository, it, code, handler))
        };
        match found.or_else(sole) {
            Some(program) => Some(Ok(program)),
            None if all.len() < 2 || !is_built_here => None,
            None => Some(Err(Unreadable {
                reason: format!(
                    "it could be built from any of {} {} programs",
                    all.len(),
                    self.language
                ),
                remedy: None,
            })),
        }
    }

    /// Whether a program that merely lies near the code goes by another name than the handler's file.
    fn is_another(
        &self,
        repository: &Repository,
        program: &Executable,
        code: &Utf8Path,
        handler: &str,
    ) -> bool {
        let telling = |name: &str| Some(folded(name)).filter(|it| !COMMON.contains(&it.as_str()));
        let Some(wanted) = handler.rsplit_once('/').and_then(|(_, file)| telling(file)) else {
            return false;
        };
        let binary = normalize(&code.join(handler));
        let is_its_project = repository
            .files
            .ancestors(&binary)
            .any(|it| it == program.folder || repository.is_file(&it.join(self.manifest)));
        let differs = |own: String| !own.contains(&wanted) && !wanted.contains(&own);
        let is_below = program
            .folder
            .strip_prefix(code)
            .is_ok_and(|path| path.iter().any(|it| telling(it).is_some()));
        !is_its_project
            && is_below
            && program.names.iter().all(|it| telling(it).is_some_and(differs))
    }

    /// The programs of the project that a path is in, or else those below or beside it.
    fn around(&self, repository: &Repository, code: &Utf8Path) -> Option<Arc<[Executable]>> {
        let folders = || repository.files.ancestors(code).filter(|it| repository.is_folder(it));
        let is_output = |it: &&Utf8Path| {
            it.iter().rev().take(3).any(|name| ["bin", "target"].contains(&name))
                || is_build_output(it)
        };
        let root = folders()
            .find(|it| repository.is_file(&it.join(self.manifest)))
            .or_else(|| folders().find(|it| !is_output(it)))?;
        Some(repository.known::<Known>().executables.get(&root.join(self.manifest), || {
            let (mut found, mut pending) = (Vec::new(), vec![(root.to_owned(), 0)]);
            while let Some((folder, depth)) = pending.pop() {
                let programs = (self.programs_in)(repository, &folder).into_iter();
                found.extend(programs.filter(|it| it.folder == folder));
                let names = repository.names_in(&folder);
                let names = names.iter().filter(|it| {
                    depth < DEEPEST
                        && !it.starts_with(['.', '_'])
                        && !SKIPPED.contains(&it.as_str())
                });
                let inner = names
                    .map(|name| folder.join(name))
                    .filter(|it| repository.real_folder(it).is_some_and(|real| real == *it));
                pending.extend(inner.map(|it| (it, depth + 1)));
            }
            found.into()
        }))
    }
}

fn only(mut programs: Vec<Executable>) -> Option<Executable> {
    programs.pop().filter(|_| programs.is_empty())
}

/// `GetProductFunction` and `get-product` are one name.
fn folded(name: &str) -> String {
    let name: String =
        name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let stem = ["function", "lambda"]
        .iter()
        .fold(name.as_str(), |stem, end| stem.strip_suffix(end).unwrap_or(stem));
    stem.to_owned()
}

/// The words of a Makefile's rule, and then of the rules that it depends on.
fn recipe(repository: &Repository, folder: &Utf8Path, target: &str) -> Vec<String> {
    let Some(makefile) = repository.read(&folder.join("Makefile")) else { return Vec::new() };
    let (mut targets, mut lines) = (vec![target], Vec::new());
    for at in 0..MOST_RULES {
        let Some(&target) = targets.get(at) else { break };
        let needs = |line| {
            let (names, needs) = str::split_once(line, ':')?;
            names.split_whitespace().any(|it| it == target).then_some(needs)
        };
        let rule = makefile.text().lines().skip_while(|&line| needs(line).is_none());
        for line in rule.take_while(|&line| line.starts_with([' ', '\t']) || needs(line).is_some())
        {
            lines.push(line);
            targets.extend(needs(line).into_iter().flat_map(str::split_whitespace));
        }
    }
    let words = lines
        .iter()
        .flat_map(|line| line.split([' ', '\t', '=', '"', '\'', ';', ':', ',', '(', ')']));
    words.filter(|word| !word.is_empty() && *word != target).map(str::to_owned).collect()
}
