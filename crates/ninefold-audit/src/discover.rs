//! Walks the given paths for files that may be templates.

use std::collections::BTreeSet;
use std::sync::mpsc;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::{DirEntry, WalkBuilder, WalkState};
use ninefold_model::{Gap, GapKind};
use ninefold_syntax::{Files, Source};

use crate::{Error, cdk};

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

pub(crate) struct Found {
    pub(crate) files: Files,
    /// Absolute and sorted.
    pub(crate) candidates: Vec<Utf8PathBuf>,
    pub(crate) gaps: Vec<Gap>,
}

pub(crate) fn discover(
    paths: &[Utf8PathBuf],
    working_directory: &Utf8Path,
) -> Result<Found, Error> {
    let canonical = |path: &Utf8Path| {
        working_directory
            .join(path)
            .canonicalize_utf8()
            .map_err(|cause| Error::Path { path: path.to_owned(), cause })
    };
    let working_directory = canonical(Utf8Path::new("."))?;
    let paths = paths.iter().map(|path| canonical(path)).collect::<Result<Vec<_>, _>>()?;
    let roots = paths.iter().map(|path| edge(path, &working_directory).to_owned()).collect();
    let files = Files::new(roots, working_directory);
    let mut candidates = BTreeSet::new();
    let mut gaps = Vec::new();
    for path in paths {
        if !path.is_dir() {
            candidates.insert(path);
            continue;
        }
        for sighting in walk(&path) {
            match sighting {
                Sighting::Candidate(path) => _ = candidates.insert(path),
                Sighting::Link(path) => candidates.extend(files.is_file(&path).then_some(path)),
                Sighting::Assembly(folder) => candidates.extend(cdk::templates(&files, &folder)),
                Sighting::CdkApp(settings) => match cdk::synthesized(&files, &settings) {
                    Ok(templates) => candidates.extend(templates),
                    Err(gap) => gaps.push(gap),
                },
                Sighting::Unreadable(cause) => gaps.push(unreadable(&files, &path, cause)),
            }
        }
    }
    Ok(Found { files, candidates: candidates.into_iter().collect(), gaps })
}

/// The folder outside which nothing is read: the repository, or else the widest that the user chose.
fn edge<'a>(path: &'a Utf8Path, working_directory: &'a Utf8Path) -> &'a Utf8Path {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let is_inside = folder.starts_with(working_directory) && working_directory.parent().is_some();
    repository(folder).unwrap_or(if is_inside { working_directory } else { folder })
}

fn repository(folder: &Utf8Path) -> Option<&Utf8Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

enum Sighting {
    Candidate(Utf8PathBuf),
    Link(Utf8PathBuf),
    Assembly(Utf8PathBuf),
    CdkApp(Utf8PathBuf),
    Unreadable(String),
}

fn walk(root: &Utf8Path) -> Vec<Sighting> {
    // Outside a repository the folder's own ignore files still hold, but not those above it.
    let in_repository = repository(root).is_some();
    let mut builder = WalkBuilder::new(root);
    builder
        .hidden(false)
        .git_global(false)
        .require_git(in_repository)
        .parents(in_repository)
        .filter_entry(is_wanted);
    let (sender, receiver) = mpsc::channel();
    builder.build_parallel().run(|| {
        Box::new(|entry| {
            let sighting = match entry {
                Ok(entry) => sight(&entry),
                Err(error) => error.io_error().map(|_| Sighting::Unreadable(error.to_string())),
            };
            match sighting.map(|sighting| sender.send(sighting)) {
                Some(Err(_)) => WalkState::Quit,
                _ => WalkState::Continue,
            }
        })
    });
    drop(sender);
    receiver.into_iter().collect()
}

fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_str().unwrap_or_default();
    let is_skipped =
        SKIPPED_FOLDERS.contains(&name) || name == cdk::OUTPUT_FOLDER || cdk::is_asset(name);
    !(is_skipped && entry.file_type().is_some_and(|kind| kind.is_dir()))
}

fn sight(entry: &DirEntry) -> Option<Sighting> {
    let (path, kind) = (Utf8Path::from_path(entry.path())?, entry.file_type()?);
    if kind.is_dir() {
        let assembly = path.join(cdk::OUTPUT_FOLDER);
        return assembly.is_dir().then_some(Sighting::Assembly(assembly));
    }
    if path.file_name() == Some(cdk::SETTINGS_FILE) {
        return Some(Sighting::CdkApp(path.to_owned()));
    }
    let sighting = if kind.is_file() { Sighting::Candidate } else { Sighting::Link };
    ninefold_infra::may_hold_template(path).then(|| sighting(path.to_owned()))
}

fn unreadable(files: &Files, root: &Utf8Path, cause: String) -> Gap {
    let subject = files.show(root);
    let span = Source::in_memory(&subject, "").span(0..0);
    Gap {
        kind: GapKind::Infrastructure,
        subject,
        reason: format!("a folder could not be listed: {cause}"),
        remedy: None,
        span,
    }
}
