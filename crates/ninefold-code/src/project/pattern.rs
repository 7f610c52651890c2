//! The patterns that manifests use for module names and workspace folders.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Entry, Node, normalize};

use super::Repository;

/// How far `**` descends, which also ends a loop of links.
const GLOB_DEPTH: usize = 6;

/// What the `*` in `pattern` stands for in `text`. A pattern without one must equal the text.
pub(super) fn capture<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    match pattern.split_once('*') {
        Some((prefix, suffix)) => text.strip_prefix(prefix)?.strip_suffix(suffix),
        None => (pattern == text).then_some(""),
    }
}

/// The value of the key that matches best, as Node and TypeScript choose: an exact key, or else the
/// one with the most before its `*`. With it comes what the `*` stands for.
pub(super) fn best_match<'n, 't>(map: &'n Node, text: &'t str) -> Option<(&'n Node, &'t str)> {
    let precision = |entry: &Entry| (entry.key.find('*').unwrap_or(usize::MAX), entry.key.len());
    map.entries()
        .iter()
        .filter_map(|entry| Some((entry, capture(&entry.key, text)?)))
        .max_by_key(|(entry, _)| precision(entry))
        .map(|(entry, captured)| (&entry.value, captured))
}

/// The folders that a list of globs names, without those that a glob opening with `!` names.
pub(crate) fn expand_globs(
    repository: &Repository,
    base: &Utf8Path,
    globs: &Node,
) -> BTreeSet<Utf8PathBuf> {
    let globs = || globs.items().iter().filter_map(Node::as_str);
    let expand = |glob| expand_glob(repository, base, glob);
    let included: BTreeSet<_> =
        globs().filter(|glob| !glob.starts_with('!')).flat_map(expand).collect();
    let excluded = globs().filter_map(|glob| glob.strip_prefix('!')).flat_map(expand).collect();
    &included - &excluded
}

pub(super) fn expand_glob(
    repository: &Repository,
    base: &Utf8Path,
    glob: &str,
) -> BTreeSet<Utf8PathBuf> {
    let mut folders = BTreeSet::from([base.to_owned()]);
    for segment in glob.split('/') {
        if segment == "**" {
            for _ in 0..GLOB_DEPTH {
                let mut deeper = subfolders(repository, &folders, "*");
                // Links are not followed: several in one loop would multiply at each level.
                deeper.retain(|folder| folders.contains(folder) || !folder.is_symlink());
                folders.extend(deeper);
            }
        } else if segment.contains('*') {
            folders = subfolders(repository, &folders, segment);
        } else {
            folders = folders.iter().map(|folder| normalize(&folder.join(segment))).collect();
        }
    }
    folders
}

fn subfolders(
    repository: &Repository,
    folders: &BTreeSet<Utf8PathBuf>,
    pattern: &str,
) -> BTreeSet<Utf8PathBuf> {
    let mut found = BTreeSet::new();
    for folder in folders {
        let names = repository.names_in(folder);
        let matching = names.iter().filter(|name| {
            !name.starts_with('.') && *name != "node_modules" && capture(pattern, name).is_some()
        });
        let paths = matching.map(|name| folder.join(name));
        found.extend(paths.filter(|path| repository.is_folder(path)));
    }
    found
}
