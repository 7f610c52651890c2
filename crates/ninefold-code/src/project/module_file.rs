//! A file of source code, ready to be parsed.

use std::sync::Arc;

use camino::Utf8Path;
use ninefold_syntax::Source;

use super::{Cache, Import, Language, Repository, Unreadable, Vendored, bundle};

/// A syntax tree takes over a hundred times the memory of its text.
const MOST_OWN_MIB: usize = 4;
const UNMINIFY: &str = "build it with esbuild, without minifying";

#[derive(Clone, Debug)]
pub(crate) struct ModuleFile {
    /// One path always gives the same `Source`.
    pub source: Source,
    pub language: Language,
    /// The parts of an esbuild bundle that came from `node_modules`, in order.
    pub vendored: Arc<[Vendored]>,
}

#[derive(Default)]
struct Known {
    modules: Cache<Result<Arc<ModuleFile>, Unreadable>>,
}

impl ModuleFile {
    pub(super) fn new(source: Source, language: Language) -> Self {
        let vendored = match language {
            Language::JavaScript => bundle::vendored(source.text()),
            _ => Vec::new(),
        };
        Self { source, language, vendored: vendored.into() }
    }

    /// Reads a file of code or JSON.
    pub(super) fn load(repository: &Repository, path: &Utf8Path) -> Result<Arc<Self>, Unreadable> {
        repository.known::<Known>().modules.get(path, || {
            let shown = || repository.files.show(path);
            let source = repository.read_code(path)?;
            let is_json = path.extension() == Some("json");
            let file = if is_json {
                Self::from_json(&source)
            } else {
                Self::new(source, Language::of(path).unwrap_or(Language::JavaScript))
            };
            if file.language == Language::JavaScript && !is_json && file.hides_sdk() {
                return Err(Unreadable {
                    reason: format!(
                        "{} is a bundle in which the SDK can't be told from the rest",
                        shown()
                    ),
                    remedy: Some(UNMINIFY),
                });
            }
            if file.own_bytes() > MOST_OWN_MIB << 20 {
                return Err(Unreadable {
                    reason: format!(
                        "{} has over {MOST_OWN_MIB} MiB of code, the limit for one file",
                        shown()
                    ),
                    remedy: (file.language == Language::JavaScript && !is_json).then_some(UNMINIFY),
                });
            }
            Ok(Arc::new(file))
        })
    }

    pub(super) fn import(repository: &Repository, path: &Utf8Path) -> Import {
        match Self::load(repository, path) {
            Ok(file) => Import::Module(Self::clone(&file)),
            Err(unreadable) => Import::Missing(unreadable.reason),
        }
    }

    pub(crate) fn folder(&self) -> Option<&Utf8Path> {
        self.source.path().parent()
    }

    /// Whether esbuild wrote it, and so has already taken in all the packages that it will.
    pub(super) fn is_bundle(&self) -> bool {
        !self.vendored.is_empty()
            || (self.language == Language::JavaScript && bundle::is_output(self.source.text()))
    }

    /// Whether it holds an SDK that can't be told from the code round it. Reading it would find no
    /// calls, and so report that nothing is retried.
    fn hides_sdk(&self) -> bool {
        self.vendored.is_empty() && bundle::holds_sdk(self.source.text())
    }

    /// How much of it would be parsed.
    fn own_bytes(&self) -> usize {
        self.source.text().len() - self.vendored.iter().map(|it| it.range.len()).sum::<usize>()
    }

    fn from_json(json: &Source) -> Self {
        // Lines are found in the file by their first word, so the added one opens with a word that
        // no file has.
        let text = format!("/* json_as_a_module */ module.exports =\n{}", json.text());
        let source = Source::embedded(text, &json.span(0..json.text().len()));
        Self { source, language: Language::JavaScript, vendored: Arc::default() }
    }
}
