//! Why an audit can't be carried out.

use std::io;

use camino::Utf8PathBuf;
use ninefold_syntax::{ReadError, Source, Span};

/// A request that can't be carried out. A template that can't be read is part of the report instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open {path}: {cause}")]
    Path { path: Utf8PathBuf, cause: io::Error },
    #[error("cannot read {path}: {cause}")]
    Read { path: Utf8PathBuf, cause: ReadError },
    #[error("cannot read {0}: it is a pipe or a device; save what it gives to a file")]
    Pipe(Utf8PathBuf),
    /// A mistake in the configuration, a baseline or a file of quotas.
    #[error("{span}: {message}")]
    Input { span: Span, message: String },
    #[error("the paths fall under both {0} and {1}; audit them apart, or choose one with --config")]
    SeveralConfigurations(String, String),
    #[error("no template has a parameter named {0}")]
    UnknownVariable(String),
    #[error("no function or workflow is named {name}{}", suggest(.similar))]
    UnknownFunction { name: String, similar: Vec<String> },
    #[error("{0}")]
    UnknownRule(String),
    #[error("--rate: {0}")]
    Rate(String),
    #[error("the baseline {0} does not exist; --update-baseline makes it")]
    MissingBaseline(Utf8PathBuf),
    #[error("the baseline was not updated: {0}")]
    BaselineNotUpdated(String),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Error {
    pub(crate) fn at(span: &Span, message: impl Into<String>) -> Self {
        Self::Input { span: span.clone(), message: message.into() }
    }

    /// A JSON file that is not the `expected` kind of file.
    pub(crate) fn in_json(source: &Source, expected: &str, error: &serde_json::Error) -> Self {
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        let line = source.span(source.line_range(error.line()));
        Self::at(&line, format!("this is not {expected}: {cause}"))
    }
}

fn suggest(similar: &[String]) -> String {
    if similar.is_empty() { String::new() } else { format!("; try {}", similar.join(", ")) }
}
