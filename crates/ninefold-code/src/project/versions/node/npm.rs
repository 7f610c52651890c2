//! `package-lock.json` and `npm-shrinkwrap.json`, versions 1 to 3. A copy's key is its path.

use std::collections::BTreeMap;

use ninefold_syntax::Node;

use super::graph::{Edge, Lock, Release};
use crate::project::versions::bounds::Declared;
use crate::project::versions::{entries_at, text_at};

const FOLDER: &str = "node_modules/";

pub(super) fn read(document: &Node) -> Lock {
    let mut packages = BTreeMap::new();
    let sections: &[&str] = if let Some(listed) = document.get("packages") {
        packages.extend(listed.entries().iter().map(|entry| (entry.key.to_string(), &entry.value)));
        &["dependencies", "optionalDependencies", "peerDependencies"]
    } else {
        flatten(document, "", &mut packages);
        &["requires"]
    };
    let mut lock = Lock::default();
    for (path, package) in &packages {
        let names = sections.iter().flat_map(|section| entries_at(package, section));
        let dependencies: Vec<_> =
            names.filter_map(|entry| resolve(&packages, path, &entry.key)).collect();
        if let Some((_, name)) = path.rsplit_once(FOLDER) {
            let version = Declared::version_in(package);
            lock.releases.insert(
                path.clone(),
                Release { name: name.to_owned(), version, dependencies: dependencies.into() },
            );
        } else {
            lock.importers.insert(path.clone(), dependencies);
        }
    }
    // Outside a workspace, all that is not marked as for development is there for the one package.
    if lock.importers.keys().all(String::is_empty) {
        let top_level = packages.keys().filter_map(|path| path.strip_prefix(FOLDER));
        let shipped = top_level
            .filter(|name| !name.contains(FOLDER))
            .filter_map(|name| resolve(&packages, "", name));
        lock.importers.insert(String::new(), shipped.collect());
    }
    lock
}

/// Gives version 1's nested entries the paths that later versions use.
fn flatten<'n>(parent: &'n Node, prefix: &str, packages: &mut BTreeMap<String, &'n Node>) {
    for entry in entries_at(parent, "dependencies") {
        let path = format!("{prefix}{FOLDER}{}", entry.key);
        flatten(&entry.value, &format!("{path}/"), packages);
        packages.insert(path, &entry.value);
    }
}

/// The copy that Node finds from the folder `from`, unless it is only for development.
fn resolve(packages: &BTreeMap<String, &Node>, from: &str, name: &str) -> Option<Edge> {
    let from = format!("{from}/");
    let folders = from.rmatch_indices('/').map(|(at, _)| &from[..=at]).chain([""]);
    let mut paths = folders.map(|folder| format!("{folder}{FOLDER}{name}"));
    let (key, package) = paths.find_map(|path| packages.get_key_value(&path))?;
    (text_at(package, "dev") != Some("true"))
        .then(|| Edge { name: name.to_owned(), key: key.clone() })
}
