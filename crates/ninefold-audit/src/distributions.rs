//! Finds the repository's own Python packages that reach a function in a layer built elsewhere.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Code, Function};
use ninefold_syntax::Files;

const MANIFESTS: [&str; 2] = ["pyproject.toml", "setup.py"];

/// A folder that pip can install, and the package of the same name inside it.
struct Distribution<'a> {
    folder: &'a Utf8Path,
    package: String,
    /// Holds the package: `folder`, or its `src`.
    home: Utf8PathBuf,
}

pub(crate) fn is_manifest(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| MANIFESTS.contains(&name))
}

/// If a handler imports such a package, it gets that one and those beside it as layers.
pub(crate) fn add_as_layers(
    functions: &mut [Function],
    files: &Files,
    manifests: impl FnOnce() -> Vec<Utf8PathBuf>,
) {
    let handlers = functions.iter_mut().filter_map(|it| Some((handler_file(it)?, it)));
    let handlers: Vec<_> = handlers.collect();
    if handlers.is_empty() {
        return;
    }
    let manifests = manifests();
    let mut all: Vec<_> = manifests.iter().filter_map(|it| Distribution::of(it, files)).collect();
    all.dedup_by_key(|it| it.folder);
    for (file, function) in handlers {
        let Ok(source) = files.read(&file) else { continue };
        let imported: Vec<_> = source.text().lines().filter_map(imported_package).collect();
        let is_imported = |it: &&Distribution<'_>| imported.contains(&it.package.as_str());
        let groups: Vec<_> = all.iter().filter(is_imported).map(|it| it.folder.parent()).collect();
        let shipped = all.iter().filter(|it| groups.contains(&it.folder.parent()));
        function.program.layers.splice(0..0, shipped.map(|it| Code::Local(it.home.clone())));
    }
}

/// Only for a Python function that has a layer from elsewhere.
fn handler_file(function: &Function) -> Option<Utf8PathBuf> {
    let program = &function.program;
    let Code::Local(root) = &program.code else { return None };
    let (module, _) = program.handler.as_ref()?.rsplit_once('.')?;
    let has_unread_layer = program.layers.iter().any(|it| matches!(it, Code::Elsewhere(_)));
    (has_unread_layer && program.runtime.as_ref()?.starts_with("python"))
        .then(|| root.join(module.replace('.', "/") + ".py"))
}

fn imported_package(line: &str) -> Option<&str> {
    let path = line.strip_prefix("import ").or(line.strip_prefix("from "))?;
    path.split([' ', '.', ',']).next()
}

impl<'a> Distribution<'a> {
    fn of(manifest: &'a Utf8Path, files: &Files) -> Option<Self> {
        let folder = manifest.parent()?;
        let package = folder.file_name()?.replace('-', "_");
        let has_package = |home: &Utf8PathBuf| files.is_folder(&home.join(&package));
        let home = [folder.to_owned(), folder.join("src")].into_iter().find(has_package)?;
        Some(Self { folder, package, home })
    }
}
