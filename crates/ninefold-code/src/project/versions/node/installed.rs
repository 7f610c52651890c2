//! The version of a package in `node_modules`.

use camino::Utf8Path;

use super::Known;
use super::with_companions;
use crate::project::versions::Shipped;
use crate::project::versions::bounds::Declared;
use crate::project::{NodePackage, Repository};

pub(super) fn find(repository: &Repository, folder: &Utf8Path, package: &str) -> Option<Shipped> {
    repository.known::<Known>().installed.get(&(folder.to_owned(), package.to_owned()), || {
        let client = installed(repository, folder, package)?;
        let version = Declared::version_in(&client.manifest)?;
        Some(with_companions(package, version, |name| {
            // A client from before a companion existed must not take another client's copy.
            let is_needed = client.dependencies().next().is_none()
                || client.dependencies().any(|entry| &*entry.key == name);
            let mut above = repository.files.ancestors(&client.folder).filter(|_| is_needed);
            Declared::version_in(&above.find_map(|it| installed(repository, it, name))?.manifest)
        }))
    })
}

/// Links are followed, since pnpm keeps a package's dependencies beside its real folder.
fn installed(repository: &Repository, folder: &Utf8Path, name: &str) -> Option<NodePackage> {
    NodePackage::at(repository, &repository.real_folder(&folder.join("node_modules").join(name))?)
}
