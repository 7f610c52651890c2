//! One graph for the lock files of npm, Yarn and pnpm.

use std::collections::VecDeque;
use std::sync::Arc;

use camino::Utf8Path;
use foldhash::{HashMap, HashSet};

use super::{npm, pnpm, with_companions, yarn};
use crate::project::Repository;
use crate::project::versions::Shipped;
use crate::project::versions::bounds::Declared;

/// A dependency as a manifest asks for it.
pub(super) struct Request {
    pub name: String,
    pub range: String,
}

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
    /// `None` if the folder has no lock file that can be read.
    pub(super) fn in_folder(repository: &Repository, folder: &Utf8Path) -> Option<Arc<Self>> {
        repository.known.versions.node.locks.get(folder, || {
            let parse = |name| repository.parse(&folder.join(name));
            let of_npm = || parse("npm-shrinkwrap.json").or_else(|| parse("package-lock.json"));
            let lock = of_npm()
                .map(|document| npm::read(&document))
                .or_else(|| Some(pnpm::read(&parse("pnpm-lock.yaml")?)))
                .or_else(|| yarn::read(&repository.read(&folder.join("yarn.lock"))?));
            lock.map(Arc::new)
        })
    }

    /// The nearest copy of a package that the importer's production dependencies reach.
    pub(super) fn find(&self, importer: &str, requests: &[Request], name: &str) -> Option<Shipped> {
        let requested: Vec<_> = requests.iter().map(|it| yarn::edge(&it.name, &it.range)).collect();
        let release = self.nearest(self.importers.get(importer).unwrap_or(&requested), name)?;
        Some(with_companions(name, release.version.clone()?, |companion| {
            if release.dependencies.is_empty() {
                // Every client has dependencies, so this lock file does not record them.
                return self.only_copy(companion);
            }
            self.nearest(&release.dependencies, companion)?.version.clone()
        }))
    }

    pub(super) fn mentions(&self, name: &str) -> bool {
        self.releases.values().any(|release| release.name == name)
    }

    fn nearest(&self, start: &[Edge], name: &str) -> Option<&Release> {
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

    fn only_copy(&self, name: &str) -> Option<Declared> {
        let mut copies = self.releases.values().filter(|release| release.name == name);
        copies.next().filter(|_| copies.next().is_none())?.version.clone()
    }
}
