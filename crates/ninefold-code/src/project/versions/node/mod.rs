//! The versions of npm packages.

mod bundled;
mod graph;
mod installed;
mod lock;
mod manifest;
mod npm;
mod pnpm;
mod yarn;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use self::graph::Lock;
use super::bounds::Declared;
use super::{Shipment, Shipped};
use crate::project::{Cache, NodePackage, Packaging, Repository};

/// What retries and times out on behalf of a v3 client.
const COMPANIONS: [&str; 2] = ["@smithy/core", "@smithy/node-http-handler"];

#[derive(Default)]
struct Known {
    locks: Cache<Option<Arc<Lock>>>,
    declared: Cache<Option<Shipped>, (Utf8PathBuf, String)>,
    installed: Cache<Option<Shipped>, (Utf8PathBuf, String)>,
}

pub(super) fn find(shipment: Shipment, package: &str) -> Option<Shipped> {
    let Shipment { repository, layout, entry } = shipment;
    if let Some(shipped) = bundled::find(entry, package) {
        return Some(shipped);
    }
    let in_layers = || {
        let folders = layout.node_layer_folders(repository);
        folders.iter().find_map(|folder| in_folder(repository, folder, package, false))
    };
    let Some(root) = layout.root.as_deref().filter(|_| !layout.leaves_out(package)) else {
        return in_layers();
    };
    let start = entry.folder().filter(|folder| folder.starts_with(root)).unwrap_or(root);
    let is_built = layout.packaging == Packaging::Built;
    let mut inside = start.ancestors().take_while(|folder| folder.starts_with(root));
    inside.find_map(|folder| in_folder(repository, folder, package, is_built)).or_else(|| {
        let mut above = layout.folders_above(repository).into_iter();
        let declared = |folder| manifest::find(repository, folder, package);
        if matches!(layout.packaging, Packaging::Bundled { .. }) {
            return above.find_map(declared).or_else(in_layers);
        }
        let nearest = [root].into_iter().chain(above).find(|it| manifest::is_in(repository, it));
        in_layers().or_else(|| declared(nearest?))
    })
}

/// Unless the folder is a build's output, its `node_modules` is a developer's, with their tools.
fn in_folder(
    repository: &Repository,
    folder: &Utf8Path,
    package: &str,
    is_built: bool,
) -> Option<Shipped> {
    let declared = manifest::find(repository, folder, package);
    let is_for_development = || {
        let listed = NodePackage::at(repository, folder)
            .is_some_and(|it| it.dev_dependency(package).is_some());
        listed || Lock::in_folder(repository, folder).is_some_and(|lock| lock.mentions(package))
    };
    let installed = installed::find(repository, folder, package);
    installed.filter(|_| is_built || declared.is_some() || !is_for_development()).or(declared)
}

/// A package, with the copies of its companions that `look_up` finds if it is a v3 client.
fn with_companions(
    package: &str,
    version: Declared,
    look_up: impl Fn(&str) -> Option<Declared>,
) -> Shipped {
    let names = COMPANIONS.into_iter().filter(|_| package.starts_with("@aws-sdk/"));
    Shipped { version, companions: names.filter_map(|name| Some((name, look_up(name)?))).collect() }
}
