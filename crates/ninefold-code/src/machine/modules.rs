//! Loading modules, and the names and environment that they start with.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ninefold_model::{Gap, GapKind};
use ninefold_syntax::{Source, Span};

use super::branches::is_failure;
use super::members::DELEGATE;
use super::{At, BUILTIN, Chain, Dialect, Flow, Here, Jump, Kind, Machine, ObjectId, Value};
use crate::ir::Module;
use crate::project::{Cache, Import, ModuleFile};
use crate::{front, library};

/// Lowered files, shared by all functions.
pub(crate) type ModuleCache = Cache<Arc<Module>>;

/// The files that an [`At`] can point into.
pub(super) struct Files<'a> {
    cache: &'a ModuleCache,
    sources: Vec<Source>,
    code: HashMap<u32, (ModuleFile, Arc<Module>)>,
    /// Keyed by text, which hashes and compares far faster than a path does.
    by_path: HashMap<String, u32>,
    imports: HashMap<u32, HashMap<String, Import>>,
}

impl<'a> Files<'a> {
    pub(super) fn new(cache: &'a ModuleCache) -> Self {
        let (code, by_path, imports) = Default::default();
        Self { cache, sources: Vec::new(), code, by_path, imports }
    }

    pub(super) fn source(&self, file: u32) -> &Source {
        &self.sources[file as usize]
    }

    fn add_source(&mut self, source: &Source) -> u32 {
        self.sources.push(source.clone());
        self.sources.len() as u32 - 1
    }

    fn locate(&mut self, span: &Span) -> At {
        let file = self.add_source(span.source());
        At { file, start: span.range().start as u32, end: span.range().end as u32 }
    }

    fn add_module(&mut self, file: &ModuleFile, is_inline: bool) -> (u32, Arc<Module>) {
        if let Some(&index) = self.by_path.get(file.source.path().as_str()) {
            return (index, self.code[&index].1.clone());
        }
        // Inline code has its template's path, which other functions' inline code shares.
        let lower = || Arc::new(front::lower(file));
        let module = if is_inline { lower() } else { self.cache.get(file.source.path(), lower) };
        let index = self.add_source(&file.source);
        self.by_path.insert(file.source.path().to_string(), index);
        self.code.insert(index, (file.clone(), module.clone()));
        (index, module)
    }
}

/// The variables that Lambda sets.
const RUNTIME_VARIABLES: [&str; 21] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_DEFAULT_REGION",
    "AWS_EXECUTION_ENV",
    "AWS_LAMBDA_FUNCTION_MEMORY_SIZE",
    "AWS_LAMBDA_FUNCTION_NAME",
    "AWS_LAMBDA_FUNCTION_VERSION",
    "AWS_LAMBDA_INITIALIZATION_TYPE",
    "AWS_LAMBDA_LOG_GROUP_NAME",
    "AWS_LAMBDA_LOG_STREAM_NAME",
    "AWS_LAMBDA_RUNTIME_API",
    "AWS_REGION",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_XRAY_DAEMON_ADDRESS",
    "LAMBDA_RUNTIME_DIR",
    "LAMBDA_TASK_ROOT",
    "LANG",
    "PATH",
    "TZ",
    "_HANDLER",
    "_X_AMZN_TRACE_ID",
];

/// The field of a Rust module that holds its file, whose crate its imports are resolved from.
pub(super) const FILE: &str = "%file";

/// The field of a Python module that holds how it was imported.
const IMPORTED_AS: &str = "%imported as";

impl Machine<'_> {
    pub(super) fn set_environment(&mut self) {
        for name in RUNTIME_VARIABLES {
            self.heap.set(
                ObjectId::ENVIRONMENT,
                name,
                Kind::Partial(format!("${{{name}}}").into()).into(),
            );
        }
        let own_name = Kind::Partial(self.function.deployed_name.as_str().into());
        self.heap.set(ObjectId::ENVIRONMENT, "AWS_LAMBDA_FUNCTION_NAME", own_name.into());
        for (name, given) in &self.function.program.environment {
            let text = given.text.as_str().into();
            let kind =
                if given.unsettled.is_some() { Kind::Partial(text) } else { Kind::Text(text) };
            let origin = Some(self.files.locate(&given.span));
            self.heap.set(ObjectId::ENVIRONMENT, name.as_str(), Value { origin, ..kind.into() });
        }
    }

    /// Runs the handler's module. Returns its exports, and a place that stands for the file.
    pub(crate) fn load_entry(&mut self) -> (Flow, At) {
        let is_inline = matches!(self.function.program.code, ninefold_model::Code::Inline(_));
        let (file, module) = self.files.add_module(&self.project.entry, is_inline);
        let at = At { file, start: 0, end: 0 };
        match self.dialect {
            Dialect::Go => (self.import(file, ".", at), at),
            _ => (self.loading(|machine| machine.run_modules(&[(file, module)])), at),
        }
    }

    pub(crate) fn import(&mut self, from: u32, specifier: &str, at: At) -> Flow {
        self.loading(|machine| machine.import_only(from, specifier, at))
    }

    /// Imports a module, and leaves what that puts off to the one that is loading.
    pub(super) fn import_only(&mut self, from: u32, specifier: &str, at: At) -> Flow {
        match self.try_import(from, specifier, at)? {
            Ok(module) => Ok(module),
            Err(reason) => {
                self.not_followed(
                    at,
                    format!("the import of `{specifier}` was not followed: {reason}"),
                );
                Ok(Value::unknown())
            }
        }
    }

    /// A module, or why it is missing.
    fn try_import(
        &mut self,
        from: u32,
        specifier: &str,
        at: At,
    ) -> Result<Result<Value, String>, Jump> {
        let Some((importer, _)) = self.files.code.get(&from) else {
            return Ok(Ok(Value::unknown()));
        };
        let known = self.files.imports.entry(from).or_default();
        let resolved = known.get(specifier).cloned().unwrap_or_else(|| {
            let resolved = self.project.import(importer, specifier);
            known.insert(specifier.to_owned(), resolved.clone());
            resolved
        });
        let module = match resolved {
            Import::Module(file) => {
                let module = self.files.add_module(&file, false);
                self.run_modules(&[module])?
            }
            Import::Unit(unit) => {
                self.note_unread(&unit.unread, at);
                let files = &unit.files;
                let first =
                    files.first().and_then(|it| self.files.by_path.get(it.source.path().as_str()));
                if let Some(&scope) = first.and_then(|file| self.loaded.get(file)) {
                    return Ok(Ok(scope.into()));
                }
                let modules: Vec<_> =
                    files.iter().map(|file| self.files.add_module(file, false)).collect();
                self.run_modules(&modules)?
            }
            Import::Namespace => self.heap.scope(None).into(),
            Import::Package => return Ok(Ok((library::support(self).package)(self, specifier))),
            Import::Missing(reason) => return Ok(Err(reason)),
        };
        if let Some(id) = module.object().filter(|_| self.is_python()) {
            let origin = Some(At { file: from, start: 0, end: 0 });
            self.heap.set(id, IMPORTED_AS, Value { origin, ..specifier.into() });
        }
        Ok(Ok(module))
    }

    /// Lists files that are built into the function and can't be read, given the cause for each.
    pub(crate) fn note_unread(&mut self, causes: &[String], at: At) {
        for cause in causes {
            self.not_followed(at, format!("calls may be missing: {cause}"));
        }
    }

    /// What a module's scope gives for a name that it does not define.
    pub(super) fn submodule(&mut self, scope: ObjectId, name: &str) -> Flow {
        let imported = self.heap.field(scope, IMPORTED_AS);
        let Some((package, from)) = imported.and_then(|it| it.text().zip(it.origin)) else {
            return Ok(Value::unknown());
        };
        let dot = if package.ends_with('.') { "" } else { "." };
        let specifier = format!("{package}{dot}{name}");
        Ok(self
            .try_import(from.file, &specifier, from)?
            .ok()
            .filter(|it| it.object().is_some())
            .into())
    }

    /// Runs files that share one scope, unless they have been run.
    fn run_modules(&mut self, modules: &[(u32, Arc<Module>)]) -> Flow {
        if let Some(&scope) = modules.first().and_then(|(file, _)| self.loaded.get(file)) {
            return Ok(self.exports_of(scope));
        }
        let scope = self.heap.scope(None);
        Rc::make_mut(&mut self.loaded).extend(modules.iter().map(|&(file, _)| (file, scope)));
        if self.is_python() {
            self.heap.set(scope, "__name__", "module".into());
        } else if self.is_javascript() {
            let exports = self.heap.record([], false);
            let module = self.heap.record([("exports", exports.clone())], false);
            self.heap
                .edit(scope)
                .fields
                .extend([("exports".into(), exports), ("module".into(), module)]);
        }
        for (file, module) in modules {
            let flow = self.run_module(*file, module, scope);
            if is_failure(&flow) || matches!(flow, Err(Jump::Halt)) {
                return flow;
            }
        }
        Ok(self.exports_of(scope))
    }

    fn run_module(&mut self, file: u32, module: &Module, scope: ObjectId) -> Flow {
        if let Some(place) = module.syntax_error {
            let span = self.span(At { file, start: place.start, end: place.end });
            self.survey.gaps.insert(Gap {
                kind: GapKind::Syntax,
                subject: span.source().shown_as().to_owned(),
                reason: "it has a syntax error, and was read only as far as it parses".to_owned(),
                remedy: None,
                span,
            });
        }
        if self.dialect == Dialect::Rust {
            self.heap.set(scope, FILE, f64::from(file).into());
        }
        let inner = Here::start(file, scope, file.into());
        let (outer, serial) = (std::mem::replace(&mut self.here, inner), self.paths.serial);
        let flow = self.eval(&module.body);
        let flow = self.land(serial, flow, |jump| matches!(jump, Jump::Return(_)));
        (self.here, self.paths.detour) = (outer, None);
        flow
    }

    /// The scope of the module that is running.
    pub(crate) fn module_scope(&self) -> Value {
        self.loaded.get(&self.here.file).copied().into()
    }

    fn exports_of(&self, scope: ObjectId) -> Value {
        if !self.is_javascript() {
            return scope.into();
        }
        let module = self.heap.field(scope, "module").and_then(Value::object);
        let exports = module.and_then(|module| self.heap.field(module, "exports"));
        exports.or(self.heap.field(scope, "exports")).cloned().into()
    }

    pub(crate) fn import_all(&mut self, into: &Value, module: &Value) {
        let Some(target) = into.object() else { return };
        let Some(source) = module.object() else {
            return self.heap.set(target, DELEGATE, module.clone());
        };
        let mut fields = self.heap.get(source).fields.clone();
        fields.retain(|name, _| !matches!(&**name, "default" | IMPORTED_AS));
        self.spend(fields.len() / 4);
        self.heap.edit(target).fields.extend(fields);
    }

    /// A name that no scope has: from a bundled package, a `*` import, or the language.
    pub(super) fn free_name(&mut self, name: &str) -> Value {
        let module = self.files.code.get(&self.here.file).map(|(_, module)| module);
        if let Some(package) = module.and_then(|module| module.vendored.get(name)).cloned() {
            return library::bundled_name(self, &package, name);
        }
        match self.lookup(DELEGATE).and_then(Value::chain) {
            Some(package) if library::is_star_export(package, name) => package.member(name).into(),
            _ => Chain::package(BUILTIN).member(name).into(),
        }
    }
}
