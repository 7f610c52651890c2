//! The versions of Go modules and Rust crates.

use ninefold_syntax::Node;

use super::bounds::{Bounds, Declared};
use super::{Shipment, items_at, text_at};
use crate::project::{CargoManifest, GoModule, is_major_version};

/// The release that `go.mod` requires, which is the one that is built. A path may leave out the major version.
pub(super) fn go_module(shipment: Shipment, path: &str) -> Option<Declared> {
    let module =
        GoModule::nearest(shipment.repository, shipment.layout.root.as_deref()?, "go.mod")?;
    let is_it = |written: &str| {
        written.strip_prefix(path).is_some_and(|rest| {
            rest.is_empty() || rest.strip_prefix('/').is_some_and(is_major_version)
        })
    };
    let lines = module.directives("replace").chain(module.directives("require"));
    lines
        .filter(|(words, _)| is_it(&words[0]))
        .find_map(|(words, span)| Declared::pin(words.last()?.strip_prefix('v')?, span.clone()))
}

/// The release in `Cargo.lock` or, with none, those that `Cargo.toml` allows.
pub(super) fn rust_crate(shipment: Shipment, name: &str) -> Option<Declared> {
    let (repository, root) = (shipment.repository, shipment.layout.root.as_deref()?);
    let manifest = CargoManifest::above(repository, root).next()?;
    let required = manifest.dependency(repository, name).and_then(|(dependency, _)| {
        let version = dependency.get("version").unwrap_or(&dependency);
        Some(Declared { bounds: cargo_bounds(version.as_str()?), span: version.span.clone() })
    });
    let lock =
        repository.files.ancestors(root).find_map(|it| repository.document(&it.join("Cargo.lock")));
    let packages = lock.iter().flat_map(|lock| items_at(lock, "package"));
    let locked = packages
        .filter(|it: &&Node| text_at(it, "name") == Some(name))
        .filter_map(Declared::version_in);
    let allowed = locked
        .filter(|it| required.as_ref().is_none_or(|required| required.bounds.overlaps(it.bounds)));
    allowed.max_by_key(|it| it.bounds.highest).or(required)
}

/// Cargo's requirements are npm's, but for their commas and a bare version being a caret one.
fn cargo_bounds(requirement: &str) -> Bounds {
    let clause = |text: &str| {
        let is_bare = text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains('*');
        Bounds::npm(&format!("{}{text}", if is_bare { "^" } else { "" }))
    };
    requirement.split(',').map(str::trim).map(clause).fold(Bounds::ANY, Bounds::and)
}
