//! The dependencies in `pyproject.toml` and `Pipfile`, without groups and extras.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::{Entry, Node, normalize};

use super::Known;
use super::requirement::{Requirement, normalized};
use crate::project::versions::bounds::{Bounds, Declared};
use crate::project::versions::{entries_at, field, items_at, text_at};
use crate::project::{Repository, expand_globs};

pub(super) struct PyProject<'p> {
    folder: &'p Utf8Path,
    document: Node,
}

impl<'p> PyProject<'p> {
    pub(super) fn at(repository: &Repository, folder: &'p Utf8Path) -> Option<Self> {
        Some(Self { folder, document: repository.document(&folder.join("pyproject.toml"))? })
    }

    /// False for a file that only configures tools.
    pub(super) fn is_project(&self) -> bool {
        ["project", "tool.poetry"].iter().any(|path| field(&self.document, path).is_some())
    }

    pub(super) fn name(&self) -> Option<String> {
        text_at(&self.document, "project.name").map(normalized)
    }

    pub(super) fn requirements(&self, repository: &Repository) -> Vec<Requirement> {
        let standard = items_at(&self.document, "project.dependencies").iter().filter_map(|item| {
            let mut requirement =
                Requirement::parse(item.as_str()?, item.span.clone(), self.folder);
            if requirement.local.is_none() {
                requirement.local = self.uv_source(repository, &requirement.name);
            }
            Some(requirement)
        });
        let poetry = entries_at(&self.document, "tool.poetry.dependencies").iter();
        let main = entries_at(&self.document, "tool.poetry.group.main.dependencies");
        standard
            .chain(poetry.chain(main).flat_map(|it| table_requirements(it, self.folder)))
            .collect()
    }

    /// Where the project's own modules may be.
    pub(super) fn module_folders(&self) -> Vec<Utf8PathBuf> {
        let poetry = items_at(&self.document, "tool.poetry.packages").iter();
        let setuptools = items_at(&self.document, "tool.setuptools.packages.find.where").iter();
        let named =
            poetry.filter_map(|it| it.get("from")).chain(setuptools).filter_map(Node::as_str);
        named.chain(["src"]).map(|name| normalize(&self.folder.join(name))).collect()
    }

    /// The folder that `tool.uv.sources`, here or at the workspace's root, gives for a package.
    fn uv_source(&self, repository: &Repository, name: &str) -> Option<Utf8PathBuf> {
        let above = || repository.files.ancestors(self.folder);
        let workspace = || above().find_map(|root| Some((root, uv_members(repository, root)?)));
        [Some(self.folder), workspace().map(|(root, _)| root)].into_iter().flatten().find_map(
            |folder| {
                let project = PyProject::at(repository, folder)?;
                let mut sources = entries_at(&project.document, "tool.uv.sources").iter();
                let source = &sources.find(|entry| normalized(&entry.key) == name)?.value;
                match text_at(source, "path") {
                    Some(path) => Some(normalize(&folder.join(path))),
                    None => workspace()?.1.get(name).cloned(),
                }
            },
        )
    }
}

/// The folders of a uv workspace's members by name, if `root` has one.
fn uv_members(
    repository: &Repository,
    root: &Utf8Path,
) -> Option<Arc<BTreeMap<String, Utf8PathBuf>>> {
    repository.known::<Known>().workspaces.get(root, || {
        let project = PyProject::at(repository, root)?;
        let globs = field(&project.document, "tool.uv.workspace.members")?;
        let folders = expand_globs(repository, root, globs).into_iter().chain([root.to_owned()]);
        let named = folders.filter_map(|it| Some((PyProject::at(repository, &it)?.name()?, it)));
        Some(Arc::new(named.collect()))
    })
}

/// A dependency as Poetry and Pipenv write one: a constraint, a table, or a list of tables.
pub(super) fn table_requirements(entry: &Entry, folder: &Utf8Path) -> Vec<Requirement> {
    let value = &entry.value;
    let choices =
        if value.items().is_empty() { std::slice::from_ref(value) } else { value.items() };
    let requirement = |choice: &Node| {
        let constraint = choice.as_str().or(text_at(choice, "version"));
        let bounds = constraint.map_or(Bounds::ANY, Bounds::poetry);
        // Choices are alternatives whatever selects them, so each needs a marker.
        let selector = if choices.len() > 1 { "unknown" } else { "" };
        Requirement {
            extras: items_at(choice, "extras")
                .iter()
                .filter_map(Node::as_str)
                .map(normalized)
                .collect(),
            marker: text_at(choice, "markers").unwrap_or(selector).to_owned(),
            local: text_at(choice, "path").map(|path| normalize(&folder.join(path))),
            ..Requirement::new(&entry.key, Declared { bounds, span: entry.span() })
        }
    };
    choices.iter().filter(|it| text_at(it, "optional") != Some("true")).map(requirement).collect()
}
