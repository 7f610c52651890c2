//! A folder's lock file, and the copy of a package that it gives an importer.

use std::sync::Arc;

use camino::Utf8Path;

use super::graph::Lock;
use super::{Known, npm, pnpm, with_companions, yarn};
use crate::project::Repository;
use crate::project::versions::Shipped;

/// A dependency as a manifest asks for it.
pub(super) struct Request {
    pub name: String,
    pub range: String,
}

impl Lock {
    /// `None` if the folder has no lock file that can be read.
    pub(super) fn in_folder(repository: &Repository, folder: &Utf8Path) -> Option<Arc<Self>> {
        repository.known::<Known>().locks.get(folder, || {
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
}
