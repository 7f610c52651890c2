//! Where a function's code is: its handler's file, the file behind each import, and the releases
//! of the packages that it ships.

mod build_files;
mod bundle;
mod cache;
mod executables;
mod go_packages;
mod handler;
mod handler_search;
mod language;
mod layout;
mod location;
mod managed;
mod module_file;
mod node_files;
mod node_imports;
mod node_package;
mod pattern;
mod python_imports;
mod repository;
mod ruby;
mod rust_crates;
#[cfg(test)]
pub(crate) mod sample;
#[cfg(test)]
mod tests;
mod toml_tree;
mod tsconfig;
mod unbuilt;
mod versions;
mod xml;

use std::collections::BTreeMap;
use std::sync::Arc;

use ninefold_model::{Call, Client, Function, Gap, GapKind, PackageVersion};
use ninefold_syntax::Files;

use self::bundle::Vendored;
pub(crate) use self::cache::Cache;
use self::go_packages::GoModule;
pub(crate) use self::go_packages::is_major_version;
pub(crate) use self::language::{Dialect, Language};
use self::layout::{Layout, Packaging};
pub use self::location::Location;
pub(crate) use self::managed::{
    CONTROLLERS, Declaration, Declared, FACTORIES, FUNCTION_BEAN, PROGRAM, Sources,
};
pub(crate) use self::module_file::ModuleFile;
use self::node_package::{NodePackage, Workspace};
use self::pattern::expand_globs;
use self::repository::Repository;
pub(crate) use self::ruby::BESIDE_IMPORTER;
use self::rust_crates::CargoManifest;
use self::versions::Shipment;

/// What an import names.
#[derive(Clone, Debug)]
pub(crate) enum Import {
    Module(ModuleFile),
    Unit(Arc<Unit>),
    /// A Python folder with no `__init__.py`.
    Namespace,
    /// A third party's package, the standard library or a file that is not code. It is never parsed.
    Package,
    /// The project's own module, which can't be read. The text says why, as a clause.
    Missing(String),
}

/// Files that share their names, as those of a Go package do.
#[derive(Debug, Default)]
pub(crate) struct Unit {
    pub files: Vec<ModuleFile>,
    /// Why each of its other files can't be read, as a clause.
    pub unread: Vec<String>,
}

/// Why code can't be read, in the words of a `Gap`.
#[derive(Clone)]
struct Unreadable {
    reason: String,
    remedy: Option<&'static str>,
}

impl<Reason: Into<String>> From<Reason> for Unreadable {
    fn from(reason: Reason) -> Self {
        Self { reason: reason.into(), remedy: None }
    }
}

/// Opens functions' code. Functions that share files share the work of reading them.
pub(crate) struct Projects<'a> {
    repository: Arc<Repository<'a>>,
}

/// One function's code.
pub(crate) struct Project<'a> {
    pub entry: ModuleFile,
    /// The handler's name in `entry`, and then the properties that lead to it if it is nested.
    pub export: Vec<String>,
    layout: Layout,
    repository: Arc<Repository<'a>>,
}

impl<'a> Projects<'a> {
    pub(crate) fn new(files: &'a Files) -> Self {
        Self { repository: Arc::new(Repository::new(files)) }
    }

    /// Finds the handler's file, or says why the function's code can't be read.
    pub(crate) fn open(&self, function: &Function) -> Result<Project<'a>, Gap> {
        let handler =
            handler_search::find(&self.repository, function).map_err(|unreadable| Gap {
                kind: GapKind::Code,
                subject: function.identity.label().to_owned(),
                reason: unreadable.reason,
                remedy: unreadable.remedy.map(str::to_owned),
                span: function.identity.span.clone(),
            })?;
        Ok(Project {
            entry: handler.file,
            export: handler.export.split('.').map(str::to_owned).collect(),
            layout: handler.layout,
            repository: Arc::clone(&self.repository),
        })
    }
}

impl Project<'_> {
    /// Resolves a specifier as written in `from`: `./a`, `@app/b`, `pkg.mod`, `..mod`.
    pub(crate) fn import(&self, from: &ModuleFile, specifier: &str) -> Import {
        // Each of a path's folders is looked at, so a long one takes quadratic time.
        const LONGEST_PATH: usize = 1024;
        if specifier.len() > LONGEST_PATH {
            return Import::Missing("it is too long to be a path".to_owned());
        }
        let (repository, layout) = (&*self.repository, &self.layout);
        let folder = from.folder().filter(|_| !self.is_inline(from));
        match from.language.dialect() {
            Dialect::Go => match layout.root.as_deref().zip(folder) {
                Some((root, folder)) => go_packages::resolve(repository, root, folder, specifier),
                None => Import::Package,
            },
            // A type has been found in its file by then.
            Dialect::Java | Dialect::CSharp => ModuleFile::import(repository, specifier.as_ref()),
            Dialect::Rust => rust_crates::resolve(repository, from.source.path(), specifier),
            Dialect::Python => python_imports::resolve(repository, layout, folder, specifier),
            Dialect::Ruby => ruby::resolve(repository, layout, folder, specifier),
            Dialect::JavaScript => {
                node_imports::resolve(repository, layout, folder, from.language, specifier)
            }
        }
    }

    /// The versions of the shipped packages that decide how these calls' clients retry.
    pub(crate) fn packages(&self, calls: &[Call]) -> BTreeMap<String, PackageVersion> {
        let clients = calls.iter().filter_map(|call| match &call.client {
            Client::Aws(client) => Some(client.package.as_str()),
            Client::Http { .. } => None,
        });
        self.shipment().versions_behind(clients.collect())
    }

    /// The version of a package, by its name in PyPI or npm, if the function ships it.
    pub(crate) fn version_of(&self, package: &str) -> Option<PackageVersion> {
        self.shipment().version_of(package)
    }

    fn shipment(&self) -> Shipment<'_> {
        Shipment { repository: &self.repository, layout: &self.layout, entry: &self.entry }
    }

    fn is_inline(&self, file: &ModuleFile) -> bool {
        self.layout.root.is_none() && file.source.path() == self.entry.source.path()
    }
}
