//! What a `package.json` and its lock file would install for production.

use std::collections::VecDeque;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashSet;
use ninefold_syntax::{Entry, Node};

use super::Known;
use super::graph::Lock;
use super::lock::Request;
use crate::project::versions::bounds::{Bounds, Declared};
use crate::project::versions::{Shipped, field};
use crate::project::{NodePackage, Repository, Workspace};

/// Far more local packages than one function depends on.
const MOST_LOCAL_PACKAGES: usize = 256;

/// Whether the folder has a manifest or a lock file, even a broken one.
pub(super) fn is_in(repository: &Repository, folder: &Utf8Path) -> bool {
    repository.is_file(&folder.join("package.json"))
        || Lock::in_folder(repository, folder).is_some()
}

/// Looks in the folder's package, then in the local packages that it depends on, nearest first.
pub(super) fn find(repository: &Repository, folder: &Utf8Path, name: &str) -> Option<Shipped> {
    repository.known::<Known>().declared.get(&(folder.to_owned(), name.to_owned()), || {
        let Some(package) = NodePackage::at(repository, folder) else {
            return Lock::in_folder(repository, folder)?.find("", &[], name);
        };
        let mut seen = HashSet::from_iter([package.folder.clone()]);
        let mut pending = VecDeque::from([package]);
        while let Some(package) = pending.pop_front() {
            if let Some(shipped) = Member::new(repository, &package).find(name) {
                return Some(shipped);
            }
            let local = package.local_dependencies(repository);
            let unseen =
                local.filter(|it| seen.len() < MOST_LOCAL_PACKAGES && seen.insert(it.clone()));
            pending.extend(unseen.filter_map(|folder| NodePackage::at(repository, &folder)));
        }
        None
    })
}

/// A package, seen from the folder in which it is installed.
struct Member<'m> {
    repository: &'m Repository<'m>,
    package: &'m NodePackage,
    /// The root of its workspace, or its own folder.
    root: Utf8PathBuf,
}

impl<'m> Member<'m> {
    fn new(repository: &'m Repository, package: &'m NodePackage) -> Self {
        let folder = &package.folder;
        let workspace = Workspace::around(repository, folder).filter(|it| it.includes(folder));
        let root = workspace.map_or_else(|| folder.clone(), |workspace| workspace.root.clone());
        Self { repository, package, root }
    }

    fn find(&self, name: &str) -> Option<Shipped> {
        let entry = self.package.dependencies().find(|entry| &*entry.key == name);
        let listed = entry.map(|entry| {
            let range = self.range_of(entry);
            let text = range.as_str().unwrap_or_default();
            let text = text.strip_prefix(&format!("npm:{name}@")).unwrap_or(text);
            Declared { bounds: Bounds::npm(text.trim_start_matches("npm:")), span: range.span }
        });
        // A lock that its manifest no longer allows is redone before anything is installed.
        let is_current = |locked: &Shipped| {
            listed.as_ref().is_none_or(|it| it.bounds.overlaps(locked.version.bounds))
        };
        self.locked(name).filter(is_current).or(listed.map(Shipped::alone))
    }

    fn locked(&self, name: &str) -> Option<Shipped> {
        let folder = &self.package.folder;
        let (root, lock) = [folder, &self.root]
            .into_iter()
            .find_map(|it| Some((it, Lock::in_folder(self.repository, it)?)))?;
        let importer: Vec<_> = folder.strip_prefix(root).ok()?.iter().collect();
        let requests = self.package.dependencies().flat_map(|entry| {
            let ranges = [self.range_of(entry), entry.value.clone()].into_iter();
            ranges.filter_map(|range| {
                Some(Request { name: entry.key.to_string(), range: range.as_str()?.to_owned() })
            })
        });
        lock.find(&importer.join("/"), &requests.collect::<Vec<_>>(), name)
    }

    /// A dependency's range, once the workspace's overrides and catalogs have had their say.
    fn range_of(&self, dependency: &Entry) -> Node {
        let name = &*dependency.key;
        let setting = |file: &str, path: &str| {
            field(&self.repository.document(&self.root.join(file))?, path)?.get(name).cloned()
        };
        let overrides = [
            ("package.json", "resolutions"),
            ("package.json", "overrides"),
            ("package.json", "pnpm.overrides"),
            ("pnpm-workspace.yaml", "overrides"),
        ];
        let range = overrides
            .iter()
            .filter_map(|(file, path)| setting(file, path))
            .find(|range| range.as_str().is_some_and(|text| !text.starts_with('$')))
            .unwrap_or_else(|| dependency.value.clone());
        let paths = match range.as_str().and_then(|text| text.strip_prefix("catalog:")) {
            None => return range,
            Some("" | "default") => vec!["catalog".to_owned(), "catalogs.default".to_owned()],
            Some(catalog) => vec![format!("catalogs.{catalog}")],
        };
        let in_file = |file| paths.iter().find_map(|path| setting(file, path));
        in_file("pnpm-workspace.yaml").or_else(|| in_file(".yarnrc.yml")).unwrap_or(range)
    }
}
