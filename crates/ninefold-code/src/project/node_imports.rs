//! Resolving a JavaScript or TypeScript specifier, as Node, tsc and bundlers do between them.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::normalize;

use super::node_files::{Prefer, module_at};
use super::node_package::split_specifier;
use super::tsconfig::TsConfig;
use super::{Import, Language, Layout, ModuleFile, NodePackage, Packaging, Repository, unbuilt};

/// Packages that are known by name, and so are never read wherever a copy lies.
const WELL_KNOWN: [&str; 12] = [
    "@aws-lambda-powertools",
    "@aws-sdk",
    "@middy",
    "@smithy",
    "async-retry",
    "aws-sdk",
    "aws-xray-sdk",
    "aws-xray-sdk-core",
    "axios",
    "axios-retry",
    "got",
    "p-retry",
];

/// `folder` and `language` are those of the importing file. Inline code has no folder.
pub(super) fn resolve(
    repository: &Repository,
    layout: &Layout,
    folder: Option<&Utf8Path>,
    language: Language,
    specifier: &str,
) -> Import {
    let prefer = if language == Language::JavaScript { Prefer::Output } else { Prefer::Source };
    let resolver = Resolver { repository, layout, prefer };
    let found = match folder {
        _ if specifier.starts_with("node:") || is_well_known(specifier) => Some(Import::Package),
        Some(folder) if specifier.starts_with('.') => resolver.file(&folder.join(specifier)),
        Some(folder) => {
            resolver.aliased(folder, specifier).or_else(|| resolver.own_package(folder, specifier))
        }
        None => None,
    };
    found.or_else(|| resolver.deployed(specifier)).unwrap_or_else(|| {
        let is_own = specifier.starts_with(['.', '/', '#', '~']) || specifier.starts_with("@/");
        if is_own && !specifier.contains("/node_modules/") {
            Import::Missing(format!("no file was found for `{specifier}`"))
        } else {
            Import::Package
        }
    })
}

/// A handler that is a package in a layer.
pub(super) fn in_layers(repository: &Repository, layout: &Layout, module: &str) -> Option<Import> {
    Resolver { repository, layout, prefer: Prefer::Output }.deployed(module)
}

fn is_well_known(specifier: &str) -> bool {
    specifier.split('/').next().is_some_and(|first| WELL_KNOWN.contains(&first))
}

struct Resolver<'r> {
    repository: &'r Repository<'r>,
    layout: &'r Layout,
    prefer: Prefer,
}

impl Resolver<'_> {
    fn file(&self, path: &Utf8Path) -> Option<Import> {
        let (repository, path) = (self.repository, normalize(path));
        if let Some((parent, specifier)) = path.as_str().rsplit_once("node_modules/")
            && self.is_third_party(Utf8Path::new(parent), split_specifier(specifier).0)
        {
            return Some(Import::Package);
        }
        let main = || self.first_module(&NodePackage::at(repository, &path)?.entry_paths(""));
        self.first_module(std::slice::from_ref(&path)).or_else(main).or_else(|| {
            // Bundlers import text and templates, and declarations hold only types.
            let declarations = Utf8PathBuf::from(format!("{}.d.ts", path.with_extension("")));
            let is_not_code = repository.is_file(&path) || repository.is_file(&declarations);
            is_not_code.then_some(Import::Package)
        })
    }

    fn first_module(&self, paths: &[Utf8PathBuf]) -> Option<Import> {
        let repository = self.repository;
        let file = paths.iter().find_map(|path| {
            module_at(repository, path, self.prefer)
                .or_else(|| unbuilt::source_of(repository, path))
        })?;
        Some(ModuleFile::import(repository, &file))
    }

    /// A specifier that `package.json` or `tsconfig.json` maps to a file.
    fn aliased(&self, folder: &Utf8Path, specifier: &str) -> Option<Import> {
        if specifier.starts_with('#')
            && let Some(package) = self.packages_around(folder).next()
            && let Some(import) = package.private_imports(specifier).iter().find_map(|target| {
                if target.starts_with('.') {
                    self.file(&package.folder.join(target))
                } else {
                    self.own_package(folder, target).or(Some(Import::Package))
                }
            })
        {
            return Some(import);
        }
        if self.layout.packaging == Packaging::Built {
            return None;
        }
        let config = TsConfig::nearest(self.repository, folder)?;
        let from_base = config.base_url.as_ref().map(|base| base.join(specifier));
        config.aliases(specifier).into_iter().chain(from_base).find_map(|path| self.file(&path))
    }

    /// The importing package itself, a member of its workspace, or a dependency on a folder.
    fn own_package(&self, folder: &Utf8Path, specifier: &str) -> Option<Import> {
        let (name, subpath) = split_specifier(specifier);
        let found = self.packages_around(folder).find_map(|package| {
            let is_itself =
                package.text("name") == Some(name) && package.manifest.get("exports").is_some();
            let itself = is_itself.then(|| package.folder.clone());
            itself.or_else(|| package.local_dependency(self.repository, name))
        })?;
        self.repository.is_folder(&found).then(|| self.in_package(&found, subpath, specifier))
    }

    fn in_package(&self, folder: &Utf8Path, subpath: &str, specifier: &str) -> Import {
        let found = match NodePackage::at(self.repository, folder) {
            Some(package) => {
                // Another package's output is read only if its source can't be found.
                let paths = package.entry_paths(subpath);
                let sources = paths.first().and_then(|it| unbuilt::source_of(self.repository, it));
                self.first_module(&[Vec::from_iter(sources), paths].concat())
            }
            None => self.first_module(&[normalize(&folder.join(subpath))]),
        };
        found.unwrap_or_else(|| {
            let shown = self.repository.files.show(folder);
            Import::Missing(format!("{shown} has no source for `{specifier}`"))
        })
    }

    /// An absolute path in the running function, or the project's own package in a layer.
    fn deployed(&self, specifier: &str) -> Option<Import> {
        if specifier.starts_with('/') {
            return self.layout.local_paths(specifier).iter().find_map(|path| self.file(path));
        }
        if specifier.starts_with('.') {
            return None;
        }
        let (name, subpath) = split_specifier(specifier);
        self.layout.node_layer_folders(self.repository).iter().find_map(|folder| {
            let declared = NodePackage::at(self.repository, folder)
                .and_then(|layer| layer.local_dependency(self.repository, name))
                .filter(|local| self.repository.is_folder(local));
            let installed = folder.join("node_modules").join(name);
            match declared {
                Some(local) => Some(self.in_package(&local, subpath, specifier)),
                None if self.is_third_party(folder, name) => None,
                None if self.repository.is_folder(&installed) => {
                    Some(self.in_package(&installed, subpath, specifier))
                }
                None => self.first_module(&[installed]),
            }
        })
    }

    /// Whether `node_modules/{name}` in `folder` came from a registry. People put their own
    /// modules there only in layers, where nothing else lets them be imported by name.
    fn is_third_party(&self, folder: &Utf8Path, name: &str) -> bool {
        let is_in_layer = self.layout.layers.iter().any(|layer| folder.starts_with(layer));
        let is_requested = NodePackage::at(self.repository, folder).is_some_and(|layer| {
            layer.request_for(name).is_some()
                && layer.local_dependency(self.repository, name).is_none()
        });
        let installed = NodePackage::at(self.repository, &folder.join("node_modules").join(name));
        let is_published = installed.is_some_and(|package| {
            package.text("private") != Some("true")
                && ["repository", "_resolved"].iter().any(|it| package.manifest.get(it).is_some())
        });
        !is_in_layer || is_well_known(name) || is_requested || is_published
    }

    fn packages_around<'s>(&'s self, folder: &'s Utf8Path) -> impl Iterator<Item = NodePackage> {
        let folders = self.repository.files.ancestors(folder);
        folders.filter_map(|folder| NodePackage::at(self.repository, folder))
    }
}
