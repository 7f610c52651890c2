//! Which release of a package a function ships.
//!
//! The places are tried in the order in which the runtime would find the package: the code folder,
//! then the layers, then the nearest manifest above the code. In each, an installed copy beats a
//! lock file, which beats a manifest. A package that none of them has comes from the runtime.

mod bounds;
mod compiled;
mod dotnet;
mod java;
mod node;
mod python;
mod ruby;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use ninefold_model::PackageVersion;
use ninefold_syntax::{Entry, Node};

use self::bounds::Declared;
pub(crate) use self::python::local_python_folders;
use crate::project::{Cache, Dialect, Layout, ModuleFile, Repository};

#[derive(Default)]
struct Known {
    /// What Java and .NET builds say of a package, by their folder and its name.
    builds: Cache<Option<Declared>, (Utf8PathBuf, String)>,
}

/// All that is deployed as one function.
#[derive(Clone, Copy)]
pub(crate) struct Shipment<'s> {
    pub repository: &'s Repository<'s>,
    pub layout: &'s Layout,
    pub entry: &'s ModuleFile,
}

impl Shipment<'_> {
    pub(crate) fn version_of(self, package: &str) -> Option<PackageVersion> {
        self.find(package).map(|shipped| shipped.version.into())
    }

    /// The versions of these client packages, and of the packages that retry on their behalf.
    /// Where clients use different copies of one of those, its version is a range over them all.
    pub(crate) fn versions_behind(
        self,
        clients: BTreeSet<&str>,
    ) -> BTreeMap<String, PackageVersion> {
        let mut versions = BTreeMap::<&str, Declared>::new();
        for client in clients {
            let Some(shipped) = self.find(client) else { continue };
            for (name, version) in shipped.companions.into_iter().chain([(client, shipped.version)])
            {
                let merged = match versions.remove(name) {
                    Some(other) => other.or(version),
                    None => version,
                };
                versions.insert(name, merged);
            }
        }
        versions.into_iter().map(|(name, version)| (name.to_owned(), version.into())).collect()
    }

    fn find(self, package: &str) -> Option<Shipped> {
        match self.entry.language.dialect() {
            Dialect::Python => python::find(self, package).map(Shipped::alone),
            Dialect::Ruby => ruby::find(self, package).map(Shipped::alone),
            Dialect::JavaScript => node::find(self, package),
            Dialect::Java => java::find(self, package).map(Shipped::alone),
            Dialect::CSharp => dotnet::find(self, package).map(Shipped::alone),
            Dialect::Go => compiled::go_module(self, package).map(Shipped::alone),
            Dialect::Rust => compiled::rust_crate(self, package).map(Shipped::alone),
        }
    }
}

#[derive(Clone)]
struct Shipped {
    version: Declared,
    /// The copies of the packages that retry on its behalf, where they are known.
    companions: Vec<(&'static str, Declared)>,
}

impl Shipped {
    fn alone(version: Declared) -> Self {
        Self { version, companions: Vec::new() }
    }
}

/// The value at a path of keys, joined by dots.
fn field<'n>(node: &'n Node, path: &str) -> Option<&'n Node> {
    path.split('.').try_fold(node, Node::get)
}

fn text_at<'n>(node: &'n Node, path: &str) -> Option<&'n str> {
    field(node, path)?.as_str()
}

fn items_at<'n>(node: &'n Node, path: &str) -> &'n [Node] {
    field(node, path).map_or(&[], Node::items)
}

fn entries_at<'n>(node: &'n Node, path: &str) -> &'n [Entry] {
    field(node, path).map_or(&[], Node::entries)
}
