//! Finding the class that a Java or .NET function's `Handler` names.

mod outline;
mod sources;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Function, Program};

pub(crate) use self::outline::{Declaration, FACTORIES};
pub(crate) use self::sources::{Declared, Sources};
use self::sources::{Module, OUTPUT_FOLDERS, modules_below};
use super::build_files::{manifest_in, project_usings};
use super::handler::Handler;
use super::{Language, Layout, ModuleFile, Project, Repository, Unreadable};

/// What a function's export is if the runtime starts a program, and not a method.
pub(crate) const PROGRAM: &str = "Main";
/// What it is if a framework's handler passes requests to the project's controllers.
pub(crate) const CONTROLLERS: &str = "its controllers";
/// What it is if Spring Cloud Function's handler calls a bean.
pub(crate) const FUNCTION_BEAN: &str = "its function bean";

/// The packages of handlers that are a framework's, and what each runs.
const FRAMEWORKS: [(&str, &str); 4] = [
    ("com.amazonaws.serverless.proxy.", CONTROLLERS),
    ("io.micronaut.function.aws.proxy.", CONTROLLERS),
    ("io.quarkus.amazon.lambda.", CONTROLLERS),
    ("org.springframework.cloud.function.", FUNCTION_BEAN),
];

type Found = Option<Result<Handler, Unreadable>>;

pub(super) fn find_java(repository: &Repository, function: &Function, code: &Utf8Path) -> Found {
    let program = &function.program;
    let written = program.handler.as_deref()?.trim();
    let (class, method) = written.split_once("::").unwrap_or((written, "handleRequest"));
    let search = Search::from(repository, program, code, Language::Java)?;
    Some(match FRAMEWORKS.iter().find(|(package, _)| class.starts_with(package)) {
        Some((_, export)) => {
            search.only(export, |module| module.files.first().map(|it| it.path.clone()))
        }
        None => search.class(class, method, None),
    })
}

pub(super) fn find_dotnet(repository: &Repository, function: &Function, code: &Utf8Path) -> Found {
    let program = &function.program;
    let parts: Vec<_> = program.handler.as_deref()?.trim().split("::").collect();
    let search = Search::from(repository, program, code, Language::CSharp)?;
    Some(match parts[..] {
        [assembly, class, method] => {
            // Lambda Annotations writes a class for each method.
            let generated = class
                .strip_suffix("_Generated")
                .and_then(|it| it.strip_suffix(method)?.strip_suffix('_'));
            search.class(generated.unwrap_or(class), method, Some(assembly))
        }
        _ => search.program(parts[0]),
    })
}

struct Search<'s> {
    repository: &'s Repository<'s>,
    program: &'s Program,
    language: Language,
    root: Utf8PathBuf,
    modules: Vec<(Utf8PathBuf, Arc<Module>)>,
    /// Why a file that may have the handler can't be read.
    unread: Option<String>,
}

impl<'s> Search<'s> {
    /// Searches the folder that a path is, or was built from. `None` if it has no such source.
    fn from(
        repository: &'s Repository<'s>,
        program: &'s Program,
        code: &Utf8Path,
        language: Language,
    ) -> Option<Self> {
        let above: Vec<_> = repository.files.ancestors(code).collect();
        let has_manifest = |it: &&Utf8Path| manifest_in(repository, it, language).is_some();
        let mut to_module = above.iter().take_while(|it| !has_manifest(it));
        let is_output =
            |it: &&Utf8Path| it.file_name().is_some_and(|name| OUTPUT_FOLDERS.contains(&name));
        let skipped = to_module
            .position(|it| is_output(it) && Some(it) != above.last())
            .map_or(0, |at| at + 1);
        let root = above.get(skipped..)?.iter().find(|it| repository.is_folder(it))?;
        // A folder that is missing, and is no build's output, says nothing of those beside it.
        if *root != code && skipped == 0 && code.extension().is_none() {
            return None;
        }
        let folders = modules_below(repository, root, language);
        let modules = folders.iter().map(|it| (it.clone(), Module::at(repository, it, language)));
        let mut modules: Vec<_> = modules.collect();
        let unread = modules.iter().find_map(|(_, module)| module.unread.first().cloned());
        modules.retain(|(_, module)| !module.files.is_empty());
        (!modules.is_empty() || unread.is_some()).then(|| Self {
            repository,
            program,
            language,
            root: (*root).to_owned(),
            modules,
            unread,
        })
    }

    fn class(
        mut self,
        class: &str,
        method: &str,
        assembly: Option<&str>,
    ) -> Result<Handler, Unreadable> {
        let (package, names) = class.rsplit_once('.').unwrap_or(("", class));
        let names: Vec<_> = names.split(['$', '+']).collect();
        let export = format!("{}.{method}", names.join("."));
        self.modules.retain(|(_, module)| !module.find(package, names[0]).is_empty());
        self.prefer(assembly.unwrap_or_default());
        self.only(&export, |module| Some(module.find(package, names[0]).first()?.file.path.clone()))
    }

    fn program(mut self, assembly: &str) -> Result<Handler, Unreadable> {
        self.prefer(assembly);
        // With Lambda Annotations, the `Main` that is generated calls the method of this name.
        if let Some(method) = self.program.environment.get("ANNOTATIONS_HANDLER") {
            let found = self.only(PROGRAM, |module| module.files.first().map(|it| it.path.clone()));
            return found.map(|handler| Handler {
                export: format!("{PROGRAM}.{}", method.text),
                ..handler
            });
        }
        self.only(PROGRAM, |module| {
            module.files.iter().find(|it| it.is_program).map(|it| it.path.clone())
        })
    }

    /// Keeps only the module that the code path is, or else the project of this name, if there is one.
    fn prefer(&mut self, assembly: &str) {
        let is_named = |folder: &Utf8Path| {
            manifest_in(self.repository, folder, self.language)
                .is_some_and(|it| it.file_stem() == Some(assembly))
        };
        let named =
            self.modules.iter().position(|(folder, _)| *folder == self.root || is_named(folder));
        if let Some(position) = named {
            self.modules = vec![self.modules[position].clone()];
        }
    }

    /// The handler in the one module in which `file` finds something.
    fn only(
        &self,
        export: &str,
        file: impl Fn(&Module) -> Option<Utf8PathBuf>,
    ) -> Result<Handler, Unreadable> {
        let found: Vec<_> = self
            .modules
            .iter()
            .filter_map(|(folder, module)| Some((folder, file(module)?)))
            .collect();
        let (shown, name) = (
            self.repository.files.show(&self.root),
            self.program.handler.as_deref().unwrap_or_default(),
        );
        let (home, path) = match &found[..] {
            [only] => only,
            [] => {
                let absence = || format!("{shown} has no source for its handler, `{name}`");
                return Err(self.unread.clone().unwrap_or_else(absence).into());
            }
            _ => {
                return Err(
                    format!("several projects in {shown} have its handler, `{name}`").into()
                );
            }
        };
        let file = ModuleFile::clone(&*ModuleFile::load(self.repository, path)?);
        Ok(Handler {
            file,
            export: export.to_owned(),
            layout: Layout::new(self.repository, self.program, Some(home)),
        })
    }
}

impl Project<'_> {
    /// The files of a Java or C# function.
    pub(crate) fn sources(&self) -> Option<Arc<Sources>> {
        Some(Sources::of(&self.repository, self.layout.root.as_deref()?, self.entry.language))
    }

    /// The namespaces that a C# project opens for all its files.
    pub(crate) fn project_usings(&self) -> Vec<String> {
        let manifest = self
            .layout
            .root
            .as_deref()
            .and_then(|it| manifest_in(&self.repository, it, Language::CSharp));
        manifest.map(|it| project_usings(&self.repository, &it)).unwrap_or_default()
    }
}
