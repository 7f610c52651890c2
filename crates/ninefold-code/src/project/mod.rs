//! Where a function's code is: its handler's file, and the file behind each import.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Call, Code, Function, Gap, GapKind, PackageVersion};
use ninefold_syntax::{Files, Source, normalize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
}

#[derive(Clone, Debug)]
pub(crate) struct ModuleFile {
    pub source: Source,
    pub language: Language,
    pub vendored: Vec<Vendored>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Vendored {
    pub range: Range<usize>,
    pub package: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Import {
    Module(ModuleFile),
    Namespace,
    Package,
    Missing(String),
}

pub(crate) struct Projects<'a> {
    files: &'a Files,
    modules: Arc<Mutex<HashMap<Utf8PathBuf, Source>>>,
}

pub(crate) struct Project<'a> {
    pub entry: ModuleFile,
    pub export: Vec<String>,
    root: Utf8PathBuf,
    projects: Projects<'a>,
}

impl<'a> Projects<'a> {
    pub(crate) fn new(files: &'a Files) -> Self {
        Self { files, modules: Arc::default() }
    }

    pub(crate) fn open(&self, function: &Function) -> Result<Project<'a>, Gap> {
        let program = &function.program;
        let python = program.runtime.as_ref().is_some_and(|name| name.starts_with("python"));
        let find = || {
            let (module, export) = program.handler.as_ref()?.rsplit_once('.')?;
            let (root, entry) = match &program.code {
                Code::Local(root) => {
                    (root.clone(), self.module(&root.join(module.replace('.', "/")))?)
                }
                Code::Inline(source) => {
                    let language = if python { Language::Python } else { Language::JavaScript };
                    (
                        Utf8PathBuf::new(),
                        ModuleFile { source: source.clone(), language, vendored: Vec::new() },
                    )
                }
                _ => return None,
            };
            let projects = Self { files: self.files, modules: self.modules.clone() };
            Some(Project { entry, export: vec![export.to_owned()], root, projects })
        };
        find().ok_or_else(|| Gap {
            kind: GapKind::Code,
            subject: function.identity.label().to_owned(),
            reason: "its handler's file was not found".to_owned(),
            remedy: None,
            span: function.identity.span.clone(),
        })
    }

    fn module(&self, stem: &Utf8Path) -> Option<ModuleFile> {
        [".py", "/__init__.py", ".ts", ".js", ".mjs", "/index.ts", "/index.js", ""].iter().find_map(
            |suffix| {
                let path = normalize(Utf8Path::new(&format!("{stem}{suffix}")));
                let language = match path.extension()? {
                    "py" => Language::Python,
                    "ts" => Language::TypeScript,
                    "tsx" => Language::Tsx,
                    _ => Language::JavaScript,
                };
                let source = self.files.read(&path).ok()?;
                let source = self.modules.lock().ok()?.entry(path).or_insert(source).clone();
                Some(ModuleFile { source, language, vendored: Vec::new() })
            },
        )
    }
}

impl Project<'_> {
    pub(crate) fn import(&self, from: &ModuleFile, specifier: &str) -> Import {
        let name = specifier.trim_start_matches('.');
        let dots = specifier.len() - name.len();
        let above = |levels| from.source.path().ancestors().nth(levels).unwrap_or(&self.root);
        let stem = match (from.language, dots) {
            (Language::Python, 0) => self.root.join(name.replace('.', "/")),
            (Language::Python, _) => above(dots).join(name.replace('.', "/")),
            (_, 0) => return Import::Package,
            _ => above(1).join(specifier.trim_end_matches(".js")),
        };
        match self.projects.module(&stem) {
            Some(module) => Import::Module(module),
            None if self.projects.files.is_folder(&stem) => Import::Namespace,
            None if dots == 0 => Import::Package,
            None => Import::Missing("no such file".to_owned()),
        }
    }

    pub(crate) fn packages(&self, _calls: &[Call]) -> BTreeMap<String, PackageVersion> {
        BTreeMap::new()
    }

    pub(crate) fn version_of(&self, _package: &str) -> Option<PackageVersion> {
        None
    }
}
