//! A `package.json`, and the workspace that it belongs to.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use ninefold_syntax::{Entry, Node, normalize};

use super::pattern::best_match;
use super::{Cache, Repository, expand_globs};

/// Conditions of `exports` that never lead to what Node runs.
const OTHER_PLATFORMS: [&str; 6] = ["types", "browser", "react-native", "deno", "bun", "workerd"];

/// A package's name, and the path within it, which may be empty.
pub(super) fn split_specifier(specifier: &str) -> (&str, &str) {
    let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    slash.map_or((specifier, ""), |(at, _)| (&specifier[..at], &specifier[at + 1..]))
}

#[derive(Clone)]
pub(crate) struct NodePackage {
    pub folder: Utf8PathBuf,
    pub manifest: Node,
}

impl NodePackage {
    pub(crate) fn at(repository: &Repository, folder: &Utf8Path) -> Option<Self> {
        let manifest = repository.document(&folder.join("package.json"))?;
        Some(Self { folder: folder.to_owned(), manifest })
    }

    pub(super) fn text(&self, field: &str) -> Option<&str> {
        self.manifest.get(field)?.as_str()
    }

    /// The dependencies that a production install takes.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = &Entry> {
        let sections = ["optionalDependencies", "dependencies"].into_iter();
        sections.filter_map(|section| self.manifest.get(section)).flat_map(Node::entries)
    }

    pub(crate) fn dev_dependency(&self, name: &str) -> Option<&Entry> {
        self.manifest.get("devDependencies")?.entry(name)
    }

    /// The range, tag or path that asks for a dependency of any kind.
    pub(super) fn request_for(&self, name: &str) -> Option<&str> {
        let shipped = self.dependencies().find(|entry| &*entry.key == name);
        shipped.or_else(|| self.dev_dependency(name))?.value.as_str()
    }

    /// The folder of a dependency that is part of the repository.
    pub(super) fn local_dependency(
        &self,
        repository: &Repository,
        name: &str,
    ) -> Option<Utf8PathBuf> {
        self.local_folder(repository, name, self.request_for(name).unwrap_or_default())
    }

    /// The folders of the production dependencies that are part of the repository.
    pub(crate) fn local_dependencies(
        &self,
        repository: &Repository,
    ) -> impl Iterator<Item = Utf8PathBuf> {
        self.dependencies()
            .filter_map(|entry| self.local_folder(repository, &entry.key, entry.value.as_str()?))
    }

    fn local_folder(
        &self,
        repository: &Repository,
        name: &str,
        request: &str,
    ) -> Option<Utf8PathBuf> {
        let path = match request.split_once(':') {
            Some(("file" | "link" | "portal", path)) => Some(path),
            Some(("workspace", path)) => path.starts_with('.').then_some(path),
            _ => request.starts_with('.').then_some(request),
        };
        match path {
            Some(path) => Some(normalize(&self.folder.join(path))),
            None => Workspace::around(repository, &self.folder)?.member(name).cloned(),
        }
    }

    /// The paths that importing `subpath` of this package may mean, likeliest first.
    pub(super) fn entry_paths(&self, subpath: &str) -> Vec<Utf8PathBuf> {
        let exports = self.manifest.get("exports");
        let has_subpaths = |it: &Node| it.entries().iter().any(|entry| entry.key.starts_with('.'));
        let key = if subpath.is_empty() { ".".to_owned() } else { format!("./{subpath}") };
        let mut paths = match exports {
            Some(exports) if has_subpaths(exports) => mapped(exports, &key),
            Some(exports) if subpath.is_empty() => targets(exports, ""),
            _ => Vec::new(),
        };
        if subpath.is_empty() {
            let fields = ["source", "main", "module"].iter().filter_map(|field| self.text(field));
            paths.extend(fields.chain(["index", "src/index"]).map(str::to_owned));
        } else {
            paths.extend([subpath.to_owned(), format!("src/{subpath}")]);
        }
        paths.iter().map(|path| normalize(&self.folder.join(path))).collect()
    }

    /// The specifiers that `imports` gives for one that opens with `#`.
    pub(super) fn private_imports(&self, specifier: &str) -> Vec<String> {
        self.manifest.get("imports").map(|map| mapped(map, specifier)).unwrap_or_default()
    }
}

fn mapped(map: &Node, key: &str) -> Vec<String> {
    best_match(map, key).map(|(target, captured)| targets(target, captured)).unwrap_or_default()
}

/// Every path in a target of `exports` or `imports`, whichever its conditions.
fn targets(target: &Node, captured: &str) -> Vec<String> {
    if let Some(path) = target.as_str() {
        return vec![path.replace('*', captured)];
    }
    let conditions = target.entries().iter().filter(|it| !OTHER_PLATFORMS.contains(&&*it.key));
    let alternatives = conditions.map(|entry| &entry.value).chain(target.items());
    alternatives.flat_map(|alternative| targets(alternative, captured)).collect()
}

/// The packages of an npm, Yarn or pnpm workspace.
pub(crate) struct Workspace {
    pub root: Utf8PathBuf,
    folders: BTreeSet<Utf8PathBuf>,
    by_name: HashMap<String, Utf8PathBuf>,
}

#[derive(Default)]
struct Known {
    workspaces: Cache<Option<Arc<Workspace>>>,
}

impl Workspace {
    /// The nearest workspace whose root is `folder` or above it.
    pub(crate) fn around(repository: &Repository, folder: &Utf8Path) -> Option<Arc<Self>> {
        repository.files.ancestors(folder).find_map(|root| {
            repository
                .known::<Known>()
                .workspaces
                .get(root, || Self::read(repository, root).map(Arc::new))
        })
    }

    pub(crate) fn includes(&self, folder: &Utf8Path) -> bool {
        self.root == folder || self.folders.contains(folder)
    }

    pub(super) fn member(&self, name: &str) -> Option<&Utf8PathBuf> {
        self.by_name.get(name)
    }

    fn read(repository: &Repository, root: &Utf8Path) -> Option<Self> {
        let field = |file, key| repository.document(&root.join(file))?.get(key).cloned();
        let globs = field("pnpm-workspace.yaml", "packages")
            .or_else(|| field("package.json", "workspaces"))
            .or_else(|| field("lerna.json", "packages"))?;
        let folders = expand_globs(repository, root, globs.get("packages").unwrap_or(&globs));
        // A build may copy a manifest into a folder below its package, which must not win.
        let named = folders.iter().rev().filter_map(|folder| {
            Some((NodePackage::at(repository, folder)?.text("name")?.to_owned(), folder.clone()))
        });
        Some(Self { root: root.to_owned(), by_name: named.collect(), folders })
    }
}
