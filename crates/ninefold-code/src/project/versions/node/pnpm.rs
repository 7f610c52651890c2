//! `pnpm-lock.yaml`, versions 5, 6 and 9. A copy's key is `name@version`, then its peers.

use ninefold_syntax::Node;

use super::graph::{Edge, Lock, Release};
use crate::project::versions::bounds::Declared;
use crate::project::versions::{entries_at, text_at};

pub(super) fn read(document: &Node) -> Lock {
    let mut lock = Lock::default();
    // Version 9 moved the dependencies of packages to `snapshots`.
    for entry in ["packages", "snapshots"].iter().flat_map(|section| entries_at(document, section))
    {
        let Some((name, version)) = split_key(&entry.key) else { continue };
        let release = Release {
            name: name.to_owned(),
            version: Declared::pin(version, entry.key_span.clone()),
            dependencies: dependencies(&entry.value).into(),
        };
        lock.releases.insert(format!("{name}@{version}"), release);
    }
    // Before version 9, a package outside a workspace has its dependencies at the top.
    lock.importers.insert(String::new(), dependencies(document));
    for entry in entries_at(document, "importers") {
        let path = if &*entry.key == "." { "" } else { &entry.key };
        lock.importers.insert(path.to_owned(), dependencies(&entry.value));
    }
    lock
}

/// Reads `/name/1.0.0` (version 5), `/name@1.0.0` (6) or `name@1.0.0` (9).
fn split_key(key: &str) -> Option<(&str, &str)> {
    let key = key.trim_start_matches('/');
    let scope_end = if key.starts_with('@') { key.find('/')? + 1 } else { 0 };
    let name_end = scope_end + key[scope_end..].find(['@', '/'])?;
    Some((&key[..name_end], &key[name_end + 1..]))
}

fn dependencies(package: &Node) -> Vec<Edge> {
    let sections = ["dependencies", "optionalDependencies"].iter();
    let edges = sections.flat_map(|section| entries_at(package, section)).filter_map(|entry| {
        let reference = entry.value.as_str().or(text_at(&entry.value, "version"))?;
        // An alias refers to another package by its whole key.
        let is_version = reference.starts_with(|c: char| c.is_ascii_digit());
        let (name, version) =
            if is_version { (&*entry.key, reference) } else { split_key(reference)? };
        Some(Edge { name: entry.key.to_string(), key: format!("{name}@{version}") })
    });
    edges.collect()
}
