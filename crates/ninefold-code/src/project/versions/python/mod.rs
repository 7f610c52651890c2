//! The versions of Python packages.

mod installed;
mod lock;
mod manifest;
mod marker;
mod pyproject;
mod requirement;
mod requirements_file;

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashSet;
use ninefold_model::Version;

use self::lock::Lock;
use self::manifest::Manifests;
use self::requirement::normalized;
use super::Shipment;
use super::bounds::{Bounds, Declared};
use crate::project::{Cache, Layout, Repository};

/// Far more local packages than one function depends on.
const MOST_LOCAL_PACKAGES: usize = 256;

#[derive(Default)]
struct Known {
    manifests: Cache<Option<Arc<Manifests>>>,
    locks: Cache<Option<Arc<Lock>>>,
    workspaces: Cache<Option<Arc<BTreeMap<String, Utf8PathBuf>>>>,
    installed: Cache<Option<Declared>>,
}

pub(super) fn find(shipment: Shipment, package: &str) -> Option<Declared> {
    let Shipment { repository, layout, .. } = shipment;
    let name = normalized(package);
    let in_folder = |folder: &Utf8Path| {
        with_boto3(&name, |name| installed::version(repository, folder, name)).or_else(|| {
            let manifests = with_local_dependencies(repository, folder);
            declared(&manifests, &name, layout.python)
        })
    };
    let own = layout.root.iter().chain(&layout.python_path).cloned();
    let mut deployed = own.chain(layout.python_layer_folders(repository));
    deployed.find_map(|folder| in_folder(&folder)).or_else(|| {
        let manifests = with_local_dependencies(repository, nearest_manifest(repository, layout)?);
        declared(&manifests, &name, layout.python)
    })
}

/// The folders that hold the modules of the repository's own packages that a function depends on.
pub(crate) fn local_python_folders(repository: &Repository, layout: &Layout) -> Vec<Utf8PathBuf> {
    let layers = layout.python_layer_folders(repository);
    let own = nearest_manifest(repository, layout);
    let mut folders = Vec::new();
    for start in own.into_iter().chain(layers.iter().map(Utf8PathBuf::as_path)) {
        for manifests in with_local_dependencies(repository, start) {
            folders.extend(manifests.module_folders.iter().cloned());
            let packages = manifests.local_packages().flat_map(|it| [it.join("src"), it.clone()]);
            folders.extend(packages);
        }
    }
    let mut seen = HashSet::default();
    folders.retain(|folder| seen.insert(folder.clone()) && repository.is_folder(folder));
    folders
}

fn nearest_manifest<'l>(repository: &'l Repository, layout: &'l Layout) -> Option<&'l Utf8Path> {
    let mut folders = layout.root.as_deref().into_iter().chain(layout.folders_above(repository));
    folders.find(|folder| Manifests::of(repository, folder).is_some())
}

/// The manifests of `folder`, then those of the local packages that it depends on.
fn with_local_dependencies(repository: &Repository, folder: &Utf8Path) -> Vec<Arc<Manifests>> {
    let mut found = Vec::from_iter(Manifests::of(repository, folder));
    let mut seen = HashSet::from_iter([folder.to_owned()]);
    let mut next = 0;
    while let Some(manifests) = found.get(next).filter(|_| next < MOST_LOCAL_PACKAGES).cloned() {
        let unseen = manifests.local_packages().filter(|&package| seen.insert(package.clone()));
        found.extend(unseen.filter_map(|package| Manifests::of(repository, package)));
        next += 1;
    }
    found
}

fn declared(manifests: &[Arc<Manifests>], name: &str, python: Option<Version>) -> Option<Declared> {
    let required = |name: &str| manifests.iter().find_map(|it| it.required(name, python));
    let constraints = |name: &str| manifests.first()?.constraint(name, python);
    let constrained =
        |name: &str, found: Declared| constraints(name).into_iter().fold(found, Declared::and);
    let found = with_boto3(name, |name| Some(constrained(name, required(name)?)))?;
    // A constraint on botocore alone also picks among the releases that one boto3 allows.
    let mut found = constraints(name)
        .filter(|it| it.bounds.is_exact())
        .unwrap_or_else(|| constrained(name, found));
    if let Some(highest) = python
        .filter(|_| name == "botocore")
        .and_then(last_botocore_for)
        .filter(|&last| last >= found.bounds.lowest)
    {
        found.bounds.highest = found.bounds.highest.min(highest);
    }
    Some(found)
}

/// pip picks no release that has dropped the runtime's Python. From each release's `Requires-Python`.
fn last_botocore_for(python: Version) -> Option<Version> {
    match python {
        Version(3, 6, _) => Some(Version(1, 26, 10)),
        Version(3, 7, _) => Some(Version(1, 33, 13)),
        Version(3, 8, _) => Some(Version(1, 37, 38)),
        Version(3, 9, _) => Some(Version(1, 42, 97)),
        _ => None,
    }
}

/// Looks up a package. botocore, unless it is pinned itself, follows boto3.
fn with_boto3(name: &str, look_up: impl Fn(&str) -> Option<Declared>) -> Option<Declared> {
    let own = look_up(name);
    if name != "botocore" || own.as_ref().is_some_and(|it| it.bounds.is_exact()) {
        return own;
    }
    let implied = look_up("boto3").map(|Declared { bounds, span }| Declared {
        bounds: Bounds { lowest: botocore_of(bounds.lowest), highest: botocore_of(bounds.highest) },
        span,
    });
    implied.into_iter().chain(own).reduce(Declared::and)
}

/// boto3 ran three minor versions behind botocore up to its 1.29, then skipped to 1.33 to match.
fn botocore_of(boto3: Version) -> Version {
    match boto3 {
        Version(1, minor @ ..33, patch) => Version(1, (minor + 3).min(32), patch),
        later => later,
    }
}
