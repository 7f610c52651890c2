//! The build file of a Java module or a C# project, and what a C# project is built from.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::normalize;

use super::xml::elements;
use super::{Language, Repository};

pub(super) fn manifest_in(
    repository: &Repository,
    folder: &Utf8Path,
    language: Language,
) -> Option<Utf8PathBuf> {
    let is_manifest = |name: &&String| match language {
        Language::Java => matches!(name.as_str(), "pom.xml" | "build.gradle" | "build.gradle.kts"),
        _ => name.ends_with(".csproj"),
    };
    repository.names_in(folder).iter().find(is_manifest).map(|name| folder.join(name))
}

/// A C# project's folder, and those of the projects and linked files that it is built from.
pub(super) fn projects_used(repository: &Repository, home: &Utf8Path) -> Vec<Utf8PathBuf> {
    let (mut folders, mut next) = (vec![home.to_owned()], 0);
    while let Some(folder) = folders.get(next).cloned() {
        next += 1;
        let manifest = manifest_in(repository, &folder, Language::CSharp);
        for written in manifest.iter().flat_map(|it| project_references(repository, it)) {
            let path = normalize(&folder.join(written.replace('\\', "/").replace("**/", "")));
            let used = path
                .parent()
                .filter(|it| repository.is_folder(it) && !folders.iter().any(|known| known == it));
            folders.extend(used.map(Utf8Path::to_owned));
        }
    }
    folders
}

pub(super) fn project_usings(repository: &Repository, project: &Utf8Path) -> Vec<String> {
    included(repository, project, &["Using"])
}

/// The paths of the projects and the linked files that a project is built from, as written.
fn project_references(repository: &Repository, project: &Utf8Path) -> Vec<String> {
    included(repository, project, &["ProjectReference", "Compile"])
}

fn included(repository: &Repository, project: &Utf8Path, kinds: &[&str]) -> Vec<String> {
    let all = elements(repository, project);
    let wanted = all.iter().filter(|it| kinds.contains(&it.name.as_str()));
    wanted.filter_map(|it| Some(it.get("include")?.0.to_owned())).collect()
}
