//! The Java or C# files that are built into one function, and the types that they declare.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;

use super::outline::{Declaration, Outline};
use crate::project::build_files::{manifest_in, projects_used};
use crate::project::{Cache, Language, Repository};

/// What builds and tools write.
pub(super) const OUTPUT_FOLDERS: [&str; 8] =
    ["bin", "build", "cdk.out", "dist", "node_modules", "obj", "out", "target"];

#[derive(Default)]
struct Known {
    modules_below: Cache<Arc<[Utf8PathBuf]>, (Utf8PathBuf, Language)>,
    modules: Cache<Arc<Module>, (Utf8PathBuf, Language)>,
    sources: Cache<Arc<Sources>, (Utf8PathBuf, Language)>,
}

type Index = HashMap<String, Vec<(usize, usize)>>;

/// The files of one Maven or Gradle module, or of one C# project.
#[derive(Default)]
pub(super) struct Module {
    pub files: Vec<Outline>,
    /// Why each of its other files can't be read, as a clause.
    pub unread: Vec<String>,
    /// The file and the position in it of each type, by its name and by those of its extension methods.
    by_name: Index,
    /// The same, by the names of its bases.
    by_base: Index,
}

/// A function's own module, then those that it may use.
pub(crate) struct Sources {
    modules: Vec<Arc<Module>>,
}

/// A type, with the file that it is in.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'s> {
    pub file: &'s Outline,
    pub declaration: &'s Declaration,
}

impl Module {
    pub(super) fn at(repository: &Repository, folder: &Utf8Path, language: Language) -> Arc<Self> {
        repository.known::<Known>().modules.get(&(folder.to_owned(), language), || {
            let mut module = Self::default();
            walk(repository, folder, language, &mut |inner| {
                let is_own = inner == folder || manifest_in(repository, inner, language).is_none();
                let names = repository.names_in(inner);
                let paths = names.iter().filter(|_| is_own).map(|name| inner.join(name));
                for path in paths.filter(|path| Language::of(path) == Some(language)) {
                    match repository.read_code(&path) {
                        Ok(source) => module.add(Outline::of(path, source.text())),
                        Err(_) if repository.is_folder(&path) => {}
                        Err(cause) => module.unread.push(cause),
                    }
                }
                is_own
            });
            Arc::new(module)
        })
    }

    fn add(&mut self, file: Outline) {
        for (position, declaration) in file.types.iter().enumerate() {
            let place = (self.files.len(), position);
            let add = |index: &mut Index, name: &String| {
                let places = index.entry(name.clone()).or_default();
                places.extend((places.last() != Some(&place)).then_some(place));
            };
            for name in declaration.extension_methods.iter().chain([&declaration.name]) {
                add(&mut self.by_name, name);
            }
            declaration.bases.iter().for_each(|base| add(&mut self.by_base, base));
        }
        self.files.push(file);
    }

    fn with_name<'s>(&'s self, name: &str) -> impl Iterator<Item = Declared<'s>> + use<'s> {
        self.by_name.get(name).into_iter().flatten().map(|&place| self.declared(place))
    }

    fn declared(&self, (file, position): (usize, usize)) -> Declared<'_> {
        Declared { file: &self.files[file], declaration: &self.files[file].types[position] }
    }

    fn extending(&self, bases: &[String]) -> impl Iterator<Item = Declared<'_>> + use<'_> {
        let places: BTreeSet<_> =
            bases.iter().filter_map(|base| self.by_base.get(base)).flatten().collect();
        places.into_iter().map(|&place| self.declared(place))
    }

    /// The parts of a type.
    pub(super) fn find(&self, package: &str, name: &str) -> Vec<Declared<'_>> {
        self.with_name(name)
            .filter(|it| it.declaration.name == name && it.declaration.package == package)
            .collect()
    }

    pub(super) fn types(&self) -> impl Iterator<Item = Declared<'_>> {
        self.files.iter().flat_map(|file| {
            file.types.iter().map(move |declaration| Declared { file, declaration })
        })
    }
}

impl Sources {
    pub(crate) fn of(repository: &Repository, home: &Utf8Path, language: Language) -> Arc<Self> {
        repository.known::<Known>().sources.get(&(home.to_owned(), language), || {
            let mut folders = vec![home.to_owned()];
            if language == Language::Java {
                let mut others =
                    modules_below(repository, build_root(repository, home), language).to_vec();
                let distance = |other: &Utf8PathBuf| {
                    std::cmp::Reverse(other.iter().zip(home).take_while(|(a, b)| a == b).count())
                };
                others.sort_by_key(distance);
                folders.extend(others.into_iter().filter(|it| it != home));
            } else {
                folders = projects_used(repository, home);
            }
            Arc::new(Self {
                modules: folders.iter().map(|it| Module::at(repository, it, language)).collect(),
            })
        })
    }

    /// The parts of a type, from the nearest module that has it.
    pub(crate) fn find(&self, package: &str, name: &str) -> Vec<Declared<'_>> {
        self.modules
            .iter()
            .map(|it| it.find(package, name))
            .find(|it| !it.is_empty())
            .unwrap_or_default()
    }

    /// The types that pass a test: those of the function's own module, or else those of any.
    pub(crate) fn nearest(&self, test: impl Fn(&Declaration) -> bool) -> Vec<Declared<'_>> {
        let own: Vec<_> = self
            .modules
            .iter()
            .take(1)
            .flat_map(|it| it.types())
            .filter(|it| test(it.declaration))
            .collect();
        if own.is_empty() { self.all(test) } else { own }
    }

    /// The types that name any of these among their bases.
    pub(crate) fn extending(&self, bases: &[String]) -> Vec<Declared<'_>> {
        self.modules.iter().flat_map(|it| it.extending(bases)).collect()
    }

    fn all(&self, test: impl Fn(&Declaration) -> bool) -> Vec<Declared<'_>> {
        self.modules.iter().flat_map(|it| it.types()).filter(|it| test(it.declaration)).collect()
    }

    pub(crate) fn with_extension(&self, method: &str) -> Vec<Declared<'_>> {
        let named = self.modules.iter().flat_map(|it| it.with_name(method));
        named.filter(|it| it.declaration.name != method).collect()
    }

    /// Why files can't be read. Any of them may declare a type that the function uses.
    pub(crate) fn unread(&self) -> Vec<String> {
        self.modules.iter().flat_map(|it| &it.unread).cloned().collect()
    }

    pub(crate) fn global_usings(&self) -> impl Iterator<Item = &str> {
        let files = self.modules.iter().flat_map(|it| &it.files);
        files.flat_map(|it| &it.global_usings).map(String::as_str)
    }
}

/// Visits a folder and, where `visit` says so, those in it that may hold deployed source.
fn walk(
    repository: &Repository,
    root: &Utf8Path,
    language: Language,
    visit: &mut dyn FnMut(&Utf8Path) -> bool,
) {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        if !visit(&folder) {
            continue;
        }
        // Below `src/main`, these are only the names of packages.
        let is_package = language == Language::Java && folder.as_str().contains("/src/main");
        let is_skipped = |name: &str| {
            let is_tests = language == Language::Java
                && folder.ends_with("src")
                && name.to_lowercase().contains("test");
            name.starts_with('.') || is_tests || (!is_package && OUTPUT_FOLDERS.contains(&name))
        };
        let names = repository.names_in(&folder);
        let inner =
            names.iter().rev().filter(|name| !is_skipped(name)).map(|name| folder.join(name));
        // A link could lead round in a circle.
        pending.extend(inner.filter(|it| {
            Language::of(it).is_none() && repository.is_folder(it) && !it.is_symlink()
        }));
    }
}

/// A folder, and those below it that have a build file.
pub(super) fn modules_below(
    repository: &Repository,
    root: &Utf8Path,
    language: Language,
) -> Arc<[Utf8PathBuf]> {
    repository.known::<Known>().modules_below.get(&(root.to_owned(), language), || {
        let mut found = vec![root.to_owned()];
        walk(repository, root, language, &mut |folder| {
            if folder != root && manifest_in(repository, folder, language).is_some() {
                found.push(folder.to_owned());
            }
            !folder.ends_with("src/main")
        });
        found.into()
    })
}

/// The folder of the build that a Java module is part of.
fn build_root<'p>(repository: &'p Repository, home: &'p Utf8Path) -> &'p Utf8Path {
    let above = || repository.files.ancestors(home);
    let has_settings = |it: &&Utf8Path| {
        ["settings.gradle", "settings.gradle.kts"]
            .iter()
            .any(|name| repository.is_file(&it.join(name)))
    };
    let has_modules = |it: &&Utf8Path| {
        repository.read(&it.join("pom.xml")).is_some_and(|pom| pom.text().contains("<module>"))
    };
    above().find(has_settings).or_else(|| above().filter(has_modules).last()).unwrap_or(home)
}
