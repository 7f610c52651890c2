//! The options of a `tsconfig.json` that say where modules are.

use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashSet;
use ninefold_syntax::{Node, normalize};

use super::node_package::{Workspace, split_specifier};
use super::pattern::{best_match, expand_glob};
use super::{Cache, Repository};

/// Far more files than a real chain of `extends` has.
const MOST_FILES: usize = 64;

#[derive(Default)]
pub(super) struct TsConfig {
    folder: Utf8PathBuf,
    pub out_dir: Option<Utf8PathBuf>,
    pub base_url: Option<Utf8PathBuf>,
    root_dir: Option<Utf8PathBuf>,
    /// The folders in which the patterns of `include` start.
    included: Vec<Utf8PathBuf>,
    shared_folder: OnceLock<Option<Utf8PathBuf>>,
    /// `paths`, and the folder of the file that sets it.
    paths: Option<(Node, Utf8PathBuf)>,
}

#[derive(Default)]
struct Known {
    tsconfigs: Cache<Option<Arc<TsConfig>>>,
}

impl TsConfig {
    /// The configuration that governs the files in `folder`.
    pub(super) fn nearest(repository: &Repository, folder: &Utf8Path) -> Option<Arc<Self>> {
        repository.files.ancestors(folder).find_map(|folder| {
            let load = |name| Self::load(repository, &folder.join(name));
            load("tsconfig.json").or_else(|| load("jsconfig.json"))
        })
    }

    pub(super) fn load(repository: &Repository, path: &Utf8Path) -> Option<Arc<Self>> {
        if !repository.is_file(path) {
            return None;
        }
        repository.known::<Known>().tsconfigs.get(path, || {
            let mut config = Self { folder: path.parent()?.to_owned(), ..Self::default() };
            let mut pending = vec![path.to_owned()];
            let mut seen = HashSet::default();
            // A file overrides those that it extends, and a later base overrides an earlier one.
            while let Some(file) = pending.pop().filter(|_| seen.len() < MOST_FILES) {
                let Some(document) = repository.document(&file) else { continue };
                let Some(folder) = file.parent().filter(|_| seen.insert(file.clone())) else {
                    continue;
                };
                config.inherit(&document, folder);
                let extends = document.get("extends").into_iter();
                let bases = extends.flat_map(|it| it.items().iter().chain([it]));
                pending.extend(bases.filter_map(|it| find_base(repository, folder, it.as_str()?)));
            }
            Some(Arc::new(config))
        })
    }

    /// The paths that `paths` gives for a specifier, in the order to try them.
    pub(super) fn aliases(&self, specifier: &str) -> Vec<Utf8PathBuf> {
        let Some((paths, folder)) = &self.paths else { return Vec::new() };
        let Some((targets, captured)) = best_match(paths, specifier) else { return Vec::new() };
        let base = self.base_url.as_ref().unwrap_or(folder);
        let targets = targets.items().iter().filter_map(Node::as_str);
        targets.map(|target| self.resolve(base, &target.replacen('*', captured, 1))).collect()
    }

    /// The folders that `outDir` may mirror. Without `rootDir`, it depends on which files exist.
    pub(super) fn source_roots(&self, repository: &Repository) -> Vec<Utf8PathBuf> {
        if let Some(root) = &self.root_dir {
            return vec![root.clone()];
        }
        let mut roots = self.included.clone();
        if roots.is_empty() {
            roots.extend(
                self.shared_folder.get_or_init(|| self.find_shared_folder(repository)).clone(),
            );
        }
        roots.extend([self.folder.join("src"), self.folder.clone()]);
        roots
    }

    /// The deepest folder that holds all the TypeScript, which is what tsc takes as `rootDir`.
    fn find_shared_folder(&self, repository: &Repository) -> Option<Utf8PathBuf> {
        let is_source = |name: &String| name.ends_with(".ts") && !name.ends_with(".d.ts");
        let folders = expand_glob(repository, &self.folder, "**").into_iter();
        folders.filter(|folder| repository.names_in(folder).iter().any(is_source)).reduce(
            |shared, next| {
                shared
                    .ancestors()
                    .find(|it| next.starts_with(it))
                    .unwrap_or(&self.folder)
                    .to_owned()
            },
        )
    }

    /// Takes the options that are not set yet from a file in `folder`.
    fn inherit(&mut self, document: &Node, folder: &Utf8Path) {
        if self.included.is_empty() {
            let patterns = document.get("include").map_or(&[][..], Node::items);
            let starts = patterns.iter().filter_map(|it| it.as_str()?.split('*').next());
            self.included = starts.map(|start| self.resolve(folder, start)).collect();
        }
        let Some(options) = document.get("compilerOptions") else { return };
        let [out_dir, root_dir, base_url] = ["outDir", "rootDir", "baseUrl"]
            .map(|name| Some(self.resolve(folder, options.get(name)?.as_str()?)));
        self.out_dir = self.out_dir.take().or(out_dir);
        self.root_dir = self.root_dir.take().or(root_dir);
        self.base_url = self.base_url.take().or(base_url);
        if self.paths.is_none() {
            self.paths = options.get("paths").map(|paths| (paths.clone(), folder.to_owned()));
        }
    }

    fn resolve(&self, base: &Utf8Path, path: &str) -> Utf8PathBuf {
        normalize(&base.join(path.replace("${configDir}", self.folder.as_str())))
    }
}

fn find_base(repository: &Repository, folder: &Utf8Path, name: &str) -> Option<Utf8PathBuf> {
    let mut stems = vec![folder.join(name)];
    if !name.starts_with('.') {
        let (package, subpath) = split_specifier(name);
        let workspace = Workspace::around(repository, folder);
        let member = workspace.and_then(|it| Some(it.member(package)?.join(subpath)));
        let above = repository.files.ancestors(folder);
        stems =
            member.into_iter().chain(above.map(|it| it.join("node_modules").join(name))).collect();
    }
    let mut files = stems
        .iter()
        .map(|stem| normalize(stem))
        .flat_map(|stem| [stem.clone(), format!("{stem}.json").into(), stem.join("tsconfig.json")]);
    files.find(|file| repository.is_file(file))
}
