//! The audited files, with all that has been learnt from them so far.

use std::any::{Any, TypeId};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Files, Node, Source, parse_json_with_comments, parse_yaml};

use super::Cache;
use super::toml_tree::parse_toml;

/// Linux's limit.
const LONGEST_PATH: usize = 4_096;

/// Reads each file and folder once. Paths are absolute and normalized.
pub(crate) struct Repository<'a> {
    pub files: &'a Files,
    /// These are keyed by text, which hashes and compares far faster than a path's components.
    listings: Cache<Arc<[String]>, String>,
    is_file: Cache<bool, String>,
    is_folder: Cache<bool, String>,
    documents: Cache<Option<Node>>,
    known: Cache<Arc<dyn Any + Send + Sync>, TypeId>,
}

impl<'a> Repository<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        let (listings, is_file, is_folder, documents, known) = Default::default();
        Self { files, listings, is_file, is_folder, documents, known }
    }

    /// What a module has learnt from the files, in a type that is the module's own.
    pub(super) fn known<Known: Any + Default + Send + Sync>(&self) -> Arc<Known> {
        let known = self.known.get(&TypeId::of::<Known>(), || Arc::new(Known::default()));
        known.downcast().unwrap_or_default()
    }

    /// The names in a folder, sorted.
    pub(crate) fn names_in(&self, folder: &Utf8Path) -> Arc<[String]> {
        self.listings.get(folder.as_str(), || {
            let paths = if self.may_exist(folder) { self.files.list(folder) } else { Vec::new() };
            paths.iter().filter_map(|path| path.file_name()).map(str::to_owned).collect()
        })
    }

    /// Most candidates do not exist, and one listing rules them all out.
    pub(crate) fn is_file(&self, path: &Utf8Path) -> bool {
        let Some((folder, name)) = path.as_str().rsplit_once(std::path::is_separator) else {
            return false;
        };
        self.lists(folder, name) && self.is_file.get(path.as_str(), || self.files.is_file(path))
    }

    /// Whether the folder of a path holds a name that starts with the path's own.
    pub(super) fn has_name_starting(&self, path: &Utf8Path) -> bool {
        let Some((folder, start)) = path.as_str().rsplit_once(std::path::is_separator) else {
            return false;
        };
        let names = self.names_in(Utf8Path::new(folder));
        let first = names.partition_point(|name| name.as_str() < start);
        names.get(first).is_some_and(|name| name.starts_with(start))
    }

    pub(crate) fn is_folder(&self, path: &Utf8Path) -> bool {
        self.is_folder.get(path.as_str(), || self.may_exist(path) && self.files.is_folder(path))
    }

    /// Asks the parent's listing, which saves a system call for each guess that is wrong.
    fn may_exist(&self, path: &Utf8Path) -> bool {
        // Other systems match a name in any case.
        if !cfg!(target_os = "linux") {
            return true;
        }
        let Some((parent, name)) = path.as_str().rsplit_once('/') else { return true };
        path.as_str().len() <= LONGEST_PATH
            && (matches!(name, "" | "." | "..")
                || !self.files.holds(parent.into())
                || self.lists(parent, name))
    }

    fn lists(&self, folder: &str, name: &str) -> bool {
        self.names_in(folder.into()).binary_search_by(|listed| listed.as_str().cmp(name)).is_ok()
    }

    /// Where a folder in the repository is once links are followed.
    pub(crate) fn real_folder(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        self.is_folder(path).then(|| path.canonicalize_utf8().ok())?
    }

    /// A file's text, which is not kept.
    pub(crate) fn read(&self, path: &Utf8Path) -> Option<Source> {
        self.is_file(path).then(|| self.files.read(path).ok())?
    }

    /// The text of a file of code, which is not kept, or why it can't be read.
    pub(super) fn read_code(&self, path: &Utf8Path) -> Result<Source, String> {
        let source = self.files.read(path);
        source.map_err(|error| format!("{} can't be read, as {error}", self.files.show(path)))
    }

    /// A JSON, YAML or TOML file. `None` if it is missing or broken.
    pub(crate) fn document(&self, path: &Utf8Path) -> Option<Node> {
        self.is_file(path).then(|| self.documents.get(path, || self.parse(path)))?
    }

    /// As [`Self::document`], for a file that is too large to keep as a tree.
    pub(crate) fn parse(&self, path: &Utf8Path) -> Option<Node> {
        let source = self.read(path)?;
        match (path.file_name()?, path.extension()) {
            ("Cargo.lock" | "Pipfile" | "uv.lock" | "poetry.lock", _) | (_, Some("toml")) => {
                parse_toml(&source)
            }
            (_, Some("yaml" | "yml")) => parse_yaml(&source).ok(),
            _ => parse_json_with_comments(&source).ok(),
        }
    }
}
