//! Searches the given paths for files that may be templates.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Gap, GapKind};
use ninefold_syntax::{Files, Source};

use crate::cdk;
use crate::config::Excludes;
use crate::scope::Scope;
use crate::walk::{Sighting, walk};

pub(crate) struct Found {
    /// Absolute and sorted.
    pub(crate) candidates: Vec<Utf8PathBuf>,
    /// The folders of CDK apps that have no output yet.
    pub(crate) unsynthesized: Vec<Utf8PathBuf>,
    pub(crate) gaps: Vec<Gap>,
}

pub(crate) fn discover(scope: &Scope, excludes: &Excludes) -> Found {
    let files = &scope.files;
    let mut candidates = Vec::new();
    let (mut unsynthesized, mut gaps) = (Vec::new(), Vec::new());
    for root in &scope.paths {
        if !root.is_dir() {
            candidates.push(root.clone());
            continue;
        }
        let mut synthesized = Vec::new();
        for sighting in walk(files, root, excludes, ninefold_infra::may_hold_template) {
            match sighting {
                Sighting::File(path) if path.ends_with(cdk::SETTINGS_FILE) => {
                    match cdk::synthesized(files, &path) {
                        Ok(templates) => synthesized.extend(templates),
                        Err(gap) => {
                            unsynthesized.extend(path.parent().map(Utf8Path::to_owned));
                            gaps.push(gap);
                        }
                    }
                }
                Sighting::File(path) => candidates.push(path),
                Sighting::Assembly(folder) => synthesized.extend(cdk::templates(files, &folder)),
                Sighting::Unreadable(path, reason) => gaps.push(unreadable(files, &path, reason)),
            }
        }
        // CDK output is found beside the walk, which has applied the excludes to the rest.
        candidates.extend(synthesized.into_iter().filter(|path| !excludes.hide_below(root, path)));
    }
    // The order is the same, but the standard library skips a common start.
    candidates.sort_unstable_by(|a, b| a.as_std_path().cmp(b.as_std_path()));
    candidates.dedup();
    Found { candidates, unsynthesized, gaps }
}

/// The files below the repository's edge that are `wanted` and that nothing hides, sorted.
pub(crate) fn files_in(
    scope: &Scope,
    excludes: &Excludes,
    wanted: fn(&Utf8Path) -> bool,
) -> Vec<Utf8PathBuf> {
    let file = |sighting| if let Sighting::File(path) = sighting { Some(path) } else { None };
    let sightings = walk(&scope.files, &scope.root, excludes, wanted);
    let mut found: Vec<_> = sightings.into_iter().filter_map(file).collect();
    found.sort();
    found
}

fn unreadable(files: &Files, path: &Utf8Path, reason: String) -> Gap {
    let subject = files.show(path);
    let span = Source::in_memory(&subject, "").span(0..0);
    Gap { kind: GapKind::Infrastructure, subject, reason, remedy: None, span }
}
