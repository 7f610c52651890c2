//! Reads CloudFormation, SAM, CDK output and state machines into ninefold's model.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{App, Problem};
use ninefold_syntax::Files;

/// What a set of files declares.
#[derive(Debug, Default)]
pub struct Infrastructure {
    pub app: App,
    /// The templates that were read, nested ones included, sorted.
    pub templates: Vec<Utf8PathBuf>,
    pub problems: Vec<Problem>,
    /// The variables that no template declares as a parameter.
    pub unused_variables: Vec<String>,
}

/// Whether a file is worth opening, going by its name alone.
pub fn may_hold_template(path: &Utf8Path) -> bool {
    matches!(path.extension(), Some("yaml" | "yml" | "json" | "template" | "cfn" | "cft"))
}

/// Reads the templates among `candidates`, which are absolute and sorted.
pub fn read(
    _files: &Files,
    _candidates: &[Utf8PathBuf],
    _variables: &BTreeMap<String, String>,
) -> Infrastructure {
    Infrastructure::default()
}
