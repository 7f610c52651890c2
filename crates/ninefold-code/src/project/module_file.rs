//! A file of source code, ready to be parsed.

use std::sync::Arc;

use camino::Utf8Path;
use ninefold_syntax::Source;

use super::{Import, Repository, Unreadable, Vendored, bundle};

/// A syntax tree takes over a hundred times the memory of its text.
const MOST_OWN_MIB: usize = 4;
const UNMINIFY: &str = "build it with esbuild, without minifying";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Ruby,
    Java,
    CSharp,
    Go,
    Rust,
}

/// The few ways in which the shared form means different things in different languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Python,
    JavaScript,
    Ruby,
    Java,
    CSharp,
    Go,
    Rust,
}

impl Language {
    pub(crate) fn dialect(self) -> Dialect {
        match self {
            Self::Python => Dialect::Python,
            Self::Ruby => Dialect::Ruby,
            Self::Java => Dialect::Java,
            Self::CSharp => Dialect::CSharp,
            Self::Go => Dialect::Go,
            Self::Rust => Dialect::Rust,
            Self::JavaScript | Self::TypeScript | Self::Tsx => Dialect::JavaScript,
        }
    }

    pub(super) fn of(path: &Utf8Path) -> Option<Self> {
        match path.extension()? {
            "py" => Some(Self::Python),
            "rb" => Some(Self::Ruby),
            "js" | "mjs" | "cjs" | "jsx" => Some(Self::JavaScript),
            "ts" | "mts" | "cts" => Some(Self::TypeScript),
            "tsx" => Some(Self::Tsx),
            "java" => Some(Self::Java),
            "cs" => Some(Self::CSharp),
            "go" => Some(Self::Go),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ModuleFile {
    /// One path always gives the same `Source`.
    pub source: Source,
    pub language: Language,
    /// The parts of an esbuild bundle that came from `node_modules`, in order.
    pub vendored: Arc<[Vendored]>,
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
        repository.known.modules.get(path, || {
            let shown = || repository.files.show(path);
            let source = repository.read_code(path)?;
            let is_json = path.extension() == Some("json");
            let file = if is_json {
                Self::from_json(&source)
            } else {
                Self::new(source, Language::of(path).unwrap_or(Language::JavaScript))
            };
            if file.language == Language::JavaScript && !is_json && bundle::hides_sdk(&file) {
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
