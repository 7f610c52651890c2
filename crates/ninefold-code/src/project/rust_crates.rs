//! Rust's programs, modules, crates and workspaces.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Node, normalize};

use super::executables::{Executable, Toolchain};
use super::{Import, ModuleFile, Repository};

pub(super) static TOOLCHAIN: Toolchain =
    Toolchain { language: "Rust", manifest: MANIFEST, programs_in, worker_file };

const MANIFEST: &str = "Cargo.toml";

/// A `Cargo.toml`.
pub(crate) struct CargoManifest {
    folder: Utf8PathBuf,
    document: Node,
}

impl CargoManifest {
    fn at(repository: &Repository, folder: &Utf8Path) -> Option<Self> {
        Some(Self {
            document: repository.document(&folder.join(MANIFEST))?,
            folder: folder.to_owned(),
        })
    }

    /// The manifests at and above a folder, nearest first.
    pub(crate) fn above<'r>(
        repository: &'r Repository<'_>,
        folder: &'r Utf8Path,
    ) -> impl Iterator<Item = Self> + 'r {
        repository.files.ancestors(folder).filter_map(|it| Self::at(repository, it))
    }

    fn text(&self, table: &str, key: &str) -> Option<&str> {
        self.document.get(table)?.get(key)?.as_str()
    }

    /// What it, or else its workspace, says of a dependency, and the folder that this is said in.
    pub(crate) fn dependency(
        &self,
        repository: &Repository,
        name: &str,
    ) -> Option<(Node, Utf8PathBuf)> {
        let listed = |table: &Node| {
            let entries = table.get("dependencies")?.entries().iter();
            entries
                .into_iter()
                .find(|it| it.key.replace('-', "_") == name.replace('-', "_"))
                .map(|it| it.value.clone())
        };
        let own = listed(&self.document)?;
        if own.get("workspace").is_none() {
            return Some((own, self.folder.clone()));
        }
        Self::above(repository, &self.folder)
            .find_map(|it| Some((listed(it.document.get("workspace")?)?, it.folder)))
    }

    fn library(&self) -> Utf8PathBuf {
        normalize(&self.folder.join(self.text("lib", "path").unwrap_or("src/lib.rs")))
    }
}

/// Resolves a crate's name or, after `./`, the path of a module that a file declares.
pub(super) fn resolve(repository: &Repository, from: &Utf8Path, specifier: &str) -> Import {
    let folder = from.parent().unwrap_or(from);
    let Some(module) = specifier.strip_prefix("./") else {
        let library = library_of(repository, folder, specifier).filter(|it| repository.is_file(it));
        return library.map_or(Import::Package, |it| ModuleFile::import(repository, &it));
    };
    // A crate's root has its modules beside it, and so has a `mod.rs`.
    let folders = [from.with_extension(""), folder.to_owned()];
    let names = if module.ends_with(".rs") {
        vec![module.to_owned()]
    } else {
        vec![format!("{module}.rs"), format!("{module}/mod.rs")]
    };
    let mut paths =
        folders.iter().flat_map(|folder| names.iter().map(|name| normalize(&folder.join(name))));
    match paths.find(|path| path != from && repository.is_file(path)) {
        Some(path) => ModuleFile::import(repository, &path),
        None => Import::Missing("its file was not found".to_owned()),
    }
}

fn library_of(repository: &Repository, folder: &Utf8Path, name: &str) -> Option<Utf8PathBuf> {
    let manifest = CargoManifest::above(repository, folder).next()?;
    let own = manifest.text("lib", "name").or(manifest.text("package", "name"));
    if own.is_some_and(|own| own.replace('-', "_") == name) {
        return Some(manifest.library());
    }
    // These have models, even where they are in the repository.
    let (dependency, base) =
        manifest.dependency(repository, name).filter(|_| !name.starts_with("ninefold_"))?;
    Some(
        CargoManifest::at(repository, &normalize(&base.join(dependency.get("path")?.as_str()?)))?
            .library(),
    )
}

fn programs_in(repository: &Repository, folder: &Utf8Path) -> Vec<Executable> {
    // A source file may be given in place of its crate's folder.
    let is_inside =
        |it: &CargoManifest| it.folder == folder || folder.starts_with(it.folder.join("src"));
    let Some(manifest) = CargoManifest::above(repository, folder).next().filter(is_inside) else {
        return Vec::new();
    };
    let Some(package) = manifest.text("package", "name") else { return Vec::new() };
    let (root, bin) = (&manifest.folder, manifest.folder.join("src/bin"));
    let usual = |name: &str| {
        [bin.join(format!("{name}.rs")), bin.join(name).join("main.rs"), root.join("src/main.rs")]
    };
    let declared =
        manifest.document.get("bin").map_or(&[][..], Node::items).iter().filter_map(|it| {
            let name = it.get("name")?.as_str()?;
            let path =
                it.get("path").and_then(Node::as_str).map(|path| normalize(&root.join(path)));
            Some((
                name.to_owned(),
                path.or_else(|| usual(name).into_iter().find(|it| repository.is_file(it)))?,
            ))
        });
    let listed = repository.names_in(&bin);
    let implied = listed
        .iter()
        .map(|it| it.trim_end_matches(".rs"))
        .flat_map(|name| usual(name).into_iter().take(2).map(move |path| (name.to_owned(), path)));
    let mut programs: Vec<Executable> = Vec::new();
    for (name, file) in
        declared.chain([(package.to_owned(), root.join("src/main.rs"))]).chain(implied)
    {
        if repository.is_file(&file)
            && file.starts_with(folder)
            && programs.iter().all(|it| it.file != file)
        {
            programs.push(Executable { names: vec![name], folder: root.clone(), file });
        }
    }
    if let [only] = &mut programs[..] {
        only.names.extend([package, root.file_name().unwrap_or_default()].map(str::to_owned));
    }
    programs
}

/// A worker's handler is a path from its crate's root.
fn worker_file(
    repository: &Repository,
    code: &Utf8Path,
    path: &mut Vec<&str>,
) -> Option<Utf8PathBuf> {
    let manifest = CargoManifest::at(repository, code)?;
    let roots = [code.join("src/main.rs"), manifest.library()];
    let declares = |file: &&Utf8PathBuf| {
        let (keyword, first) =
            (if path.len() > 1 { "mod" } else { "fn" }, path.first().unwrap_or(&""));
        repository.read(file).is_some_and(|it| it.text().contains(&format!("{keyword} {first}")))
    };
    // Opening one that can't be read gives the cause.
    let is_refused =
        |file: &&Utf8PathBuf| repository.is_file(file) && repository.read(file).is_none();
    roots.iter().find(declares).or_else(|| roots.iter().find(is_refused)).cloned()
}
