//! The release of the .NET SDK, from project files and NuGet's lock file.

use camino::Utf8Path;
use ninefold_model::Version;

use super::bounds::{Bounds, Declared};
use super::java::bounds_of;
use super::{Known, Shipment, entries_at};
use crate::project::build_files::{manifest_in, projects_used};
use crate::project::xml::{elements, expanded};
use crate::project::{Language, Repository};

const CORE: &str = "AWSSDK.Core";
/// From here on, a service's package may need a core that has the 2026 rules.
const LATE_SERIES: Version = Version(4, 0, 100);

/// The release of `AWSSDK.Core` or, as each series of packages moves together, of a service's.
pub(super) fn find(shipment: Shipment<'_>, package: &str) -> Option<Declared> {
    let (repository, home) = (shipment.repository, shipment.layout.root.as_deref()?);
    repository.known::<Known>().builds.get(&(home.to_owned(), package.to_owned()), || {
        locked(repository, home, package).or_else(|| {
            let projects = projects_used(repository, home);
            let used: Vec<_> = projects.iter().flat_map(|it| references(repository, it)).collect();
            let is_wanted =
                |name: &str| name == package || (package == CORE && name.starts_with("AWSSDK."));
            let wanted = used.iter().filter(|(name, _)| is_wanted(name));
            // NuGet takes the least release that suits every project.
            let (name, newest) = wanted.max_by_key(|(name, it)| {
                (it.bounds.highest.0, name == package, it.bounds.highest)
            })?;
            let is_open = name != package && newest.bounds.highest >= LATE_SERIES;
            let later = Bounds {
                lowest: newest.bounds.lowest.min(LATE_SERIES),
                highest: Version(newest.bounds.highest.0, u64::MAX, u64::MAX),
            };
            Some(Declared {
                bounds: if is_open { later } else { newest.bounds },
                span: newest.span.clone(),
            })
        })
    })
}

fn locked(repository: &Repository, home: &Utf8Path, package: &str) -> Option<Declared> {
    let lock = repository.document(&home.join("packages.lock.json"))?;
    let version = entries_at(&lock, "dependencies")
        .iter()
        .find_map(|it| it.value.get(package)?.get("resolved"))?;
    Declared::pin(version.as_str()?, version.span.clone())
}

/// The packages that a project names, with what the files above it say of them.
fn references(repository: &Repository, folder: &Utf8Path) -> Vec<(String, Declared)> {
    let shared = ["Directory.Build.props", "Directory.Packages.props"];
    let nearest = |name| {
        repository.files.ancestors(folder).map(|it| it.join(name)).find(|it| repository.is_file(it))
    };
    let paths = manifest_in(repository, folder, Language::CSharp)
        .into_iter()
        .chain(shared.into_iter().filter_map(nearest));
    let all: Vec<_> = paths.flat_map(|path| elements(repository, &path)).collect();
    let property =
        |name: &str| all.iter().find(|it| it.parent == "PropertyGroup" && it.name == name)?.get("");
    let central = |name: &str| {
        all.iter()
            .find(|it| it.name == "PackageVersion" && it.text("include") == name)?
            .get("version")
    };
    let used = all.iter().filter(|it| it.name == "PackageReference").filter_map(|it| {
        let name = it.text("include");
        let (text, span) = expanded(
            it.get("versionoverride").or(it.get("version")).or_else(|| central(name))?,
            &property,
        );
        let mut bounds = bounds_of(text);
        if text.contains(',') && !text.contains('*') && text.starts_with('[') {
            bounds.highest = bounds.lowest;
        }
        Some((name.to_owned(), Declared { bounds, span: span.clone() }))
    });
    used.collect()
}
