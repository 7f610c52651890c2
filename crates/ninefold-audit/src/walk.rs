//! Lists a folder's tree as Git sees it, and follows no link to a folder.
//!
//! The `ignore` crate's own walker opens an ignore file whatever it is, such as a link to
//! `/dev/zero`, so only its matcher is used.

use std::fs::{self, DirEntry};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ninefold_syntax::{Files, Source, limits};

use crate::cdk;
use crate::config::Excludes;
use crate::scope::repository;

/// Dependencies, and the copies that build tools make.
const SKIPPED_FOLDERS: [&str; 16] = [
    ".aws-sam",
    ".git",
    ".gradle",
    ".hg",
    ".next",
    ".serverless",
    ".terraform",
    ".terragrunt-cache",
    ".tox",
    ".venv",
    ".yarn",
    "__pycache__",
    "bower_components",
    "node_modules",
    "site-packages",
    "venv",
];

/// Any `.ignore` beats any `.gitignore`, as in ripgrep.
const IGNORE_FILES: [&str; 2] = [".ignore", ".gitignore"];

pub(crate) enum Sighting {
    /// Anything but a folder.
    File(Utf8PathBuf),
    /// What `cdk synth` writes, whether or not it is ignored. It is not entered.
    Assembly(Utf8PathBuf),
    /// With the reason.
    Unreadable(Utf8PathBuf, String),
}

/// The files that are `wanted` and that nothing hides, in no order.
pub(crate) fn walk(
    files: &Files,
    root: &Utf8Path,
    excludes: &Excludes,
    wanted: fn(&Utf8Path) -> bool,
) -> Vec<Sighting> {
    let mut walk = Walk { files, excludes, wanted, levels: Vec::new(), sightings: Vec::new() };
    // Outside a repository the folder's own ignore files still hold, but not those above it.
    let top = repository(root).unwrap_or(root);
    let above = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    walk.levels = above.map(|folder| Level::read(files, folder, |_| true)).collect();
    walk.levels.reverse();
    walk.enter(root);
    walk.sightings
}

struct Walk<'a> {
    files: &'a Files,
    excludes: &'a Excludes,
    wanted: fn(&Utf8Path) -> bool,
    /// One for each folder on the way down.
    levels: Vec<Level>,
    sightings: Vec<Sighting>,
}

/// The patterns that one folder's files give.
struct Level {
    /// In the order of [`IGNORE_FILES`].
    patterns: [Option<Gitignore>; 2],
    is_repository: bool,
}

impl Level {
    fn read(files: &Files, folder: &Utf8Path, may_have: impl Fn(&str) -> bool) -> Self {
        let read = |name| may_have(name).then(|| files.read(&folder.join(name)).ok()).flatten();
        let [for_tools, for_git] = IGNORE_FILES.map(read);
        let is_repository = may_have(".git") && folder.join(".git").exists();
        let private =
            is_repository.then(|| folder.join(".git/info/exclude")).filter(|it| it.is_file());
        let private = private.and_then(|path| Files::read_argument(&path, folder).ok());
        let patterns = [matcher(folder, [None, for_tools]), matcher(folder, [private, for_git])];
        Self { patterns, is_repository }
    }
}

/// Git passes over a pattern that it can't make sense of.
fn matcher(folder: &Utf8Path, sources: [Option<Source>; 2]) -> Option<Gitignore> {
    sources.iter().flatten().next()?;
    let mut builder = GitignoreBuilder::new(folder);
    let lines = sources.iter().flatten().flat_map(|source| source.text().lines());
    for line in lines.filter(|line| line.len() <= limits::PATTERN_BYTES) {
        _ = builder.add_line(None, line);
    }
    builder.build().ok()
}

impl Walk<'_> {
    fn enter(&mut self, folder: &Utf8Path) {
        let entries = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(entries) => entries,
            Err(cause) => {
                let reason = format!("this folder could not be listed: {cause}");
                return self.sightings.push(Sighting::Unreadable(folder.to_owned(), reason));
            }
        };
        let names: Vec<_> = entries.iter().map(DirEntry::file_name).collect();
        self.levels.push(Level::read(self.files, folder, |name| names.iter().any(|it| it == name)));
        let mut folders = Vec::new();
        for (entry, name) in entries.into_iter().zip(&names) {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let readable = name.to_string_lossy();
            let path = folder.join(&*readable);
            if name == cdk::OUTPUT_FOLDER {
                self.sightings.push(Sighting::Assembly(path));
            } else if !self.is_shown(&path, &readable, is_folder) {
                continue;
            } else if name.to_str().is_none() {
                self.sightings.push(Sighting::Unreadable(path, "its name is not UTF-8".to_owned()));
            } else if is_folder {
                folders.push(path);
            } else {
                self.sightings.push(Sighting::File(path));
            }
        }
        folders.iter().for_each(|inner| self.enter(inner));
        self.levels.pop();
    }

    fn is_shown(&self, path: &Utf8Path, name: &str, is_folder: bool) -> bool {
        let is_wanted = match is_folder {
            true => !SKIPPED_FOLDERS.contains(&name) && !cdk::is_asset(name),
            false => (self.wanted)(path),
        };
        is_wanted && !self.excludes.hide(path, is_folder) && !self.is_ignored(path, is_folder)
    }

    fn is_ignored(&self, path: &Utf8Path, is_folder: bool) -> bool {
        // Git's patterns stop at the edge of a submodule.
        let top = self.levels.iter().rposition(|level| level.is_repository).unwrap_or(0);
        let for_tools = self.levels.iter().rev().flat_map(|level| &level.patterns[0]);
        let for_git = self.levels[top..].iter().rev().flat_map(|level| &level.patterns[1]);
        let mut verdicts =
            for_tools.chain(for_git).map(|patterns| patterns.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}
