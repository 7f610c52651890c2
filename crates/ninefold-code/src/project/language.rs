//! The languages that are read.

use camino::Utf8Path;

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
