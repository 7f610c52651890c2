//! Which folders make up a deployed function, and how they become its package.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Code, Program, Version};
use ninefold_syntax::normalize;

use super::Repository;
use super::pattern::capture;

pub(super) const OUTPUT_FOLDERS: [&str; 9] =
    ["dist", "build", "built", "out", "bundle", ".build", ".dist", ".esbuild", ".webpack"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// What becomes `/var/task`. Inline code has none.
    pub root: Option<Utf8PathBuf>,
    /// What becomes `/opt`, last layer first, as it overwrites the others.
    pub layers: Vec<Utf8PathBuf>,
    pub packaging: Packaging,
    /// The runtime's version of Python.
    pub python: Option<Version>,
    /// Folders that the function puts on Python's path itself.
    pub python_path: Vec<Utf8PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Packaging {
    /// A build installs what the nearest manifest lists.
    Installed,
    /// A bundler takes in whatever resolves, apart from these patterns.
    Bundled { external: Vec<String> },
    /// The folder is a build's output, so nothing above it ships.
    Built,
}

impl Layout {
    pub(super) fn new(repository: &Repository, program: &Program, root: Option<&Utf8Path>) -> Self {
        let layers = program.layers.iter().rev().filter_map(|layer| match layer {
            Code::Local(path) => [path.clone(), path.with_extension("")]
                .into_iter()
                .find(|folder| repository.is_folder(folder)),
            _ => None,
        });
        let packaging = match &program.bundler {
            Some(bundler) => Packaging::Bundled { external: bundler.external.clone() },
            None if root.is_some_and(is_cdk_asset) => Packaging::Built,
            None => Packaging::Installed,
        };
        let mut layout = Self {
            root: root.map(Utf8Path::to_owned),
            layers: layers.collect(),
            packaging,
            python: program.runtime.as_deref().and_then(python_version),
            python_path: Vec::new(),
        };
        if let Some(variable) = program.environment.get("PYTHONPATH") {
            let folders = variable.text.split(':').flat_map(|folder| layout.local_paths(folder));
            layout.python_path = folders.collect();
        }
        layout
    }

    /// Where a path in the running function, absolute or from `/var/task`, may be in the repository.
    pub(super) fn local_paths(&self, deployed: &str) -> Vec<Utf8PathBuf> {
        let deployed = normalize(&Utf8Path::new("/var/task").join(deployed));
        if let Ok(inside) = deployed.strip_prefix("/var/task") {
            return self.root.iter().map(|root| normalize(&root.join(inside))).collect();
        }
        let Ok(inside) = deployed.strip_prefix("/opt") else { return Vec::new() };
        // `sam build` adds the runtime's folder to a layer that it builds.
        let unbuilt = ["nodejs", "python"].iter().find_map(|added| inside.strip_prefix(added).ok());
        let paths = [inside].into_iter().chain(unbuilt);
        paths.flat_map(|path| self.layers.iter().map(move |layer| layer.join(path))).collect()
    }

    /// The folders above the code whose manifests may say what it ships, nearest first.
    pub(crate) fn folders_above<'s>(&'s self, repository: &'s Repository) -> Vec<&'s Utf8Path> {
        let Some(root) = self.root.as_deref() else { return Vec::new() };
        let above = repository.files.ancestors(root).skip(1);
        match self.packaging {
            Packaging::Built => Vec::new(),
            Packaging::Bundled { .. } => above.collect(),
            // A CDK app's manifest lists what synthesizes the stack, not what runs in it.
            Packaging::Installed => {
                above.take_while(|folder| !repository.is_file(&folder.join("cdk.json"))).collect()
            }
        }
    }

    pub(crate) fn leaves_out(&self, package: &str) -> bool {
        let Packaging::Bundled { external } = &self.packaging else { return false };
        let scope = package.split('/').next().unwrap_or(package);
        external.iter().any(|pattern| pattern == scope || capture(pattern, package).is_some())
    }

    /// The folders of the layers in which Python finds packages, in its order.
    pub(crate) fn python_layer_folders(&self, repository: &Repository) -> Vec<Utf8PathBuf> {
        let wanted = self.python.map(|Version(major, minor, _)| format!("python{major}.{minor}"));
        let mut folders = Vec::new();
        for layer in &self.layers {
            let lib = layer.join("python/lib");
            let versions = repository.names_in(&lib);
            let usable =
                versions.iter().filter(|name| wanted.as_ref().is_none_or(|it| it == *name));
            folders.extend(usable.map(|name| lib.join(name).join("site-packages")));
        }
        folders.extend(self.local_paths("/opt/python"));
        folders.retain(|folder| repository.is_folder(folder));
        folders
    }

    /// The folders of the layers whose `node_modules` Node searches, in its order.
    pub(crate) fn node_layer_folders(&self, repository: &Repository) -> Vec<Utf8PathBuf> {
        let mut folders = Vec::new();
        for nodejs in self.local_paths("/opt/nodejs") {
            let names = repository.names_in(&nodejs);
            let for_one_release = names.iter().filter(|name| {
                name.strip_prefix("node").is_some_and(|major| major.parse::<u8>().is_ok())
            });
            folders.extend(for_one_release.map(|name| nodejs.join(name)));
            folders.push(nodejs);
        }
        folders
    }
}

pub(super) fn is_cdk_asset(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| name.starts_with("asset."))
}

pub(super) fn is_build_output(path: &Utf8Path) -> bool {
    path.iter().rev().take(3).any(|name| OUTPUT_FOLDERS.contains(&name))
}

pub(super) fn is_archive(path: &Utf8Path) -> bool {
    matches!(path.extension(), Some("zip" | "jar"))
}

fn python_version(runtime: &str) -> Option<Version> {
    let (major, minor) = runtime.strip_prefix("python")?.split_once('.')?;
    Some(Version(major.parse().ok()?, minor.parse().ok()?, 0))
}
