//! All that the manifests and lock files of one folder say.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::Version;

use super::Known;
use super::lock::Lock;
use super::pyproject::{PyProject, table_requirements};
use super::requirement::{Requirement, combined};
use super::requirements_file::RequirementsFile;
use crate::project::Repository;
use crate::project::versions::bounds::Declared;
use crate::project::versions::entries_at;

const FILES: [&str; 5] = ["requirements.txt", "uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock"];

pub(super) struct Manifests {
    pip: RequirementsFile,
    /// From `pyproject.toml` and `Pipfile`.
    listed: Vec<Requirement>,
    locked: Vec<Requirement>,
    /// Where the folder's own package keeps its modules.
    pub module_folders: Vec<Utf8PathBuf>,
}

impl Manifests {
    /// `None` if the folder has no manifest. A broken one counts, and lists nothing.
    pub(super) fn of(repository: &Repository, folder: &Utf8Path) -> Option<Arc<Self>> {
        repository.known::<Known>().manifests.get(folder, || {
            let has = |name: &str| repository.is_file(&folder.join(name));
            let project = PyProject::at(repository, folder);
            let is_project =
                has("pyproject.toml") && project.as_ref().is_none_or(PyProject::is_project);
            let project = project.filter(PyProject::is_project);
            (is_project || FILES.into_iter().any(has))
                .then(|| Arc::new(Self::read(repository, folder, project)))
        })
    }

    /// `requirements.txt` comes first, as it is what `sam build` installs.
    pub(super) fn required(&self, name: &str, python: Option<Version>) -> Option<Declared> {
        let find = |list: &[Requirement], name: &str| combined(list, name, python);
        // A lock that its manifest no longer allows is redone before anything is installed.
        let is_stale = |name: &str| {
            let both = find(&self.listed, name).zip(find(&self.locked, name));
            both.is_some_and(|(listed, locked)| !listed.bounds.overlaps(locked.bounds))
        };
        // botocore follows boto3, so the file that decides one decides both.
        let leader = if name == "botocore" { "boto3" } else { name };
        if [name, leader].iter().any(|name| find(&self.pip.requirements, name).is_some()) {
            return find(&self.pip.requirements, name);
        }
        let locked = find(&self.locked, name).filter(|_| !is_stale(name) && !is_stale(leader));
        locked.or_else(|| find(&self.listed, name))
    }

    pub(super) fn constraint(&self, name: &str, python: Option<Version>) -> Option<Declared> {
        combined(&self.pip.constraints, name, python)
    }

    /// The folders of the dependencies that are in the repository.
    pub(super) fn local_packages(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.pip.requirements.iter().chain(&self.listed).filter_map(|it| it.local.as_ref())
    }

    fn read(repository: &Repository, folder: &Utf8Path, project: Option<PyProject>) -> Self {
        let from_project = project.as_ref().map(|project| project.requirements(repository));
        let lock = |name| Lock::read(repository, &folder.join(name));
        let locked = locked_by_uv(repository, folder, project.as_ref().and_then(PyProject::name))
            .or_else(|| {
                let roots = from_project
                    .as_ref()
                    .map(|it| it.iter().flat_map(Requirement::features).collect());
                Some(lock("poetry.lock")?.installed_for(roots))
            })
            .or_else(|| Some(lock("Pipfile.lock")?.installed_for(None)));
        let mut listed = from_project.unwrap_or_default();
        if let Some(pipfile) = repository.document(&folder.join("Pipfile")) {
            let packages = entries_at(&pipfile, "packages").iter();
            listed.extend(packages.flat_map(|entry| table_requirements(entry, folder)));
        }
        Self {
            pip: RequirementsFile::read(repository, folder),
            listed,
            locked: locked.unwrap_or_default(),
            module_folders: project.map(|project| project.module_folders()).unwrap_or_default(),
        }
    }
}

/// What the folder's own `uv.lock`, or that of a workspace that has it as a member, installs for it.
fn locked_by_uv(
    repository: &Repository,
    folder: &Utf8Path,
    name: Option<String>,
) -> Option<Vec<Requirement>> {
    let mut above = repository.files.ancestors(folder);
    let (root, lock) =
        above.find_map(|root| Some((root, Lock::read(repository, &root.join("uv.lock"))?)))?;
    let roots = match name.filter(|name| lock.members().contains(name)) {
        Some(name) => vec![name],
        None => (root == folder).then(|| lock.members().to_vec())?,
    };
    Some(lock.installed_for((!roots.is_empty()).then_some(roots)))
}
