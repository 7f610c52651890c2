//! `uv.lock`, `poetry.lock` and `Pipfile.lock`.

use std::sync::Arc;

use camino::Utf8Path;
use foldhash::{HashMap, HashSet};
use ninefold_syntax::Node;

use super::Known;
use super::pyproject::table_requirements;
use super::requirement::{Requirement, feature, normalized};
use crate::project::Repository;
use crate::project::versions::bounds::Declared;
use crate::project::versions::{entries_at, field, items_at, text_at};

#[derive(Default)]
pub(super) struct Lock {
    releases: Vec<Requirement>,
    /// What each package, and each `name[extra]`, needs in production.
    needs: HashMap<String, Vec<String>>,
    /// The packages that are part of the repository.
    members: Vec<String>,
}

impl Lock {
    pub(super) fn read(repository: &Repository, path: &Utf8Path) -> Option<Arc<Self>> {
        repository.known::<Known>().locks.get(path, || {
            let document = repository.parse(path)?;
            let mut lock = Self::default();
            let packages = items_at(&document, "package").iter();
            match path.file_name()? {
                "uv.lock" => packages.for_each(|package| lock.add_from_uv(package)),
                "poetry.lock" => packages.for_each(|package| lock.add_from_poetry(package, path)),
                _ => entries_at(&document, "default").iter().for_each(|entry| {
                    lock.add(&entry.key, &entry.value, text_at(&entry.value, "markers"));
                }),
            }
            Some(Arc::new(lock))
        })
    }

    pub(super) fn members(&self) -> &[String] {
        &self.members
    }

    /// The releases that installing `roots` takes, or every release if the roots are not known.
    pub(super) fn installed_for(&self, roots: Option<Vec<String>>) -> Vec<Requirement> {
        let Some(mut pending) = roots else { return self.releases.clone() };
        let mut reached = HashSet::default();
        while let Some(next) = pending.pop() {
            if !reached.contains(&next) {
                pending.extend(self.needs.get(&next).into_iter().flatten().cloned());
                reached.insert(next);
            }
        }
        self.releases.iter().filter(|release| reached.contains(&release.name)).cloned().collect()
    }

    /// A lock may hold several releases of a package. They are alternatives, so each has a marker.
    fn add(&mut self, name: &str, package: &Node, marker: Option<&str>) {
        let Some(declared) = Declared::version_in(package) else { return };
        let marker = marker.filter(|it| !it.is_empty()).unwrap_or("unknown").to_owned();
        self.releases.push(Requirement { marker, ..Requirement::new(name, declared) });
    }

    fn add_from_uv(&mut self, package: &Node) {
        let Some(name) = text_at(package, "name").map(normalized) else { return };
        let markers: Vec<_> =
            items_at(package, "resolution-markers").iter().filter_map(Node::as_str).collect();
        self.add(&name, package, Some(&markers.join(" or ")));
        let extras = entries_at(package, "optional-dependencies").iter();
        let lists = extras.map(|extra| (feature(&name, &extra.key), extra.value.items()));
        for (owner, dependencies) in
            lists.chain([(name.clone(), items_at(package, "dependencies"))])
        {
            let needs = self.needs.entry(owner).or_default();
            for dependency in dependencies {
                let Some(needed) = text_at(dependency, "name").map(normalized) else { continue };
                let extras = items_at(dependency, "extra").iter().filter_map(Node::as_str);
                needs.extend(extras.map(|extra| feature(&needed, extra)));
                needs.push(needed);
            }
        }
        if ["source.editable", "source.virtual"].iter().any(|path| field(package, path).is_some()) {
            self.members.push(name);
        }
    }

    fn add_from_poetry(&mut self, package: &Node, path: &Utf8Path) {
        let Some(name) = text_at(package, "name").map(normalized) else { return };
        // Poetry 1.5 to 1.8 mark neither, which leaves it to what the project's dependencies reach.
        let groups = items_at(package, "groups");
        let is_main = groups.is_empty() || groups.iter().any(|it| it.as_str() == Some("main"));
        if !is_main || text_at(package, "category") == Some("dev") {
            return;
        }
        self.add(&name, package, text_at(package, "markers").or(text_at(package, "markers.main")));
        for extra in entries_at(package, "extras") {
            let listed = extra.value.items().iter();
            let needed = listed
                .filter_map(|it| Some(Requirement::parse(it.as_str()?, it.span.clone(), path)));
            self.need(feature(&name, &extra.key), needed);
        }
        let dependencies = entries_at(package, "dependencies").iter();
        self.need(name, dependencies.flat_map(|entry| table_requirements(entry, path)));
    }

    fn need(&mut self, owner: String, requirements: impl Iterator<Item = Requirement>) {
        let needs = self.needs.entry(owner).or_default();
        requirements.for_each(|requirement| needs.extend(requirement.features()));
    }
}
