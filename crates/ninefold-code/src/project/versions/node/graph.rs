//! One graph for the lock files of npm, Yarn and pnpm.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::project::versions::bounds::Declared;

/// A dependency as it was resolved.
pub(super) struct Edge {
    pub name: String,
    /// The key of the release in [`Lock::releases`].
    pub key: String,
}

pub(super) struct Release {
    pub name: String,
    pub version: Option<Declared>,
    pub dependencies: Arc<[Edge]>,
}

#[derive(Default)]
pub(super) struct Lock {
    /// By whatever identifies a copy in the lock file's format.
    pub releases: HashMap<String, Release>,
    /// The production dependencies of each of the repository's packages, by its path from the
    /// lock file. Yarn has none, as its keys are what manifests ask for.
    pub importers: HashMap<String, Vec<Edge>>,
}

impl Lock {
    pub(super) fn mentions(&self, name: &str) -> bool {
        self.releases.values().any(|release| release.name == name)
    }

    pub(super) fn nearest(&self, start: &[Edge], name: &str) -> Option<&Release> {
        let mut pending = VecDeque::from_iter(start);
        let mut seen = HashSet::default();
        while let Some(edge) = pending.pop_front() {
            let Some(release) = self.releases.get(&edge.key) else { continue };
            if edge.name == name {
                return Some(release);
            }
            if seen.insert(&edge.key) {
                pending.extend(release.dependencies.iter());
            }
        }
        None
    }

    pub(super) fn only_copy(&self, name: &str) -> Option<Declared> {
        let mut copies = self.releases.values().filter(|release| release.name == name);
        copies.next().filter(|_| copies.next().is_none())?.version.clone()
    }
}
