//! One dependency of a Python project, however it is written.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::Version;
use ninefold_syntax::{Span, normalize};

use super::marker::may_hold;
use crate::project::versions::bounds::{Bounds, Declared};

#[derive(Clone)]
pub(super) struct Requirement {
    /// Normalized. Empty for a bare path.
    pub name: String,
    pub extras: Vec<String>,
    pub declared: Declared,
    /// The environments that it applies in. Empty for all.
    pub marker: String,
    /// The package's folder, if it is in the repository.
    pub local: Option<Utf8PathBuf>,
}

impl Requirement {
    pub(super) fn new(name: &str, declared: Declared) -> Self {
        Self {
            name: normalized(name),
            extras: Vec::new(),
            declared,
            marker: String::new(),
            local: None,
        }
    }

    /// Reads PEP 508's form, or a path from `folder` as pip allows.
    pub(super) fn parse(text: &str, span: Span, folder: &Utf8Path) -> Self {
        let (text, marker) = text.split_once(';').unwrap_or((text, ""));
        let text = text.trim();
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let (mut name, mut rest) = text.split_at(text.find(|c| !is_name(c)).unwrap_or(text.len()));
        let mut location = None;
        if name.starts_with('.') || rest.starts_with(['/', ':', '+']) {
            (name, rest, location) = ("", "", text.split(['[', '#']).next());
        }
        let bracketed = rest.trim_start().strip_prefix('[').and_then(|it| it.split_once(']'));
        let (extras, rest) = bracketed.unwrap_or(("", rest));
        let location = location.or(rest.trim_start().strip_prefix('@'));
        let bounds =
            Bounds::pep440(rest.trim_matches([' ', '\t', '(', ')'])).unwrap_or(Bounds::ANY);
        Self {
            extras: extras.split_terminator(',').map(normalized).collect(),
            marker: marker.to_owned(),
            local: location.and_then(|location| local_folder(location.trim(), folder)),
            ..Self::new(name, Declared { bounds, span })
        }
    }

    /// What it asks a lock file for: the package, and each extra as `name[extra]`.
    pub(super) fn features(&self) -> impl Iterator<Item = String> {
        let extras = self.extras.iter().map(|extra| feature(&self.name, extra));
        extras.chain([self.name.clone()])
    }
}

pub(super) fn feature(name: &str, extra: &str) -> String {
    format!("{name}[{}]", normalized(extra))
}

/// A name as PEP 503 compares it.
pub(super) fn normalized(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace(['_', '.'], "-")
}

/// What a list asks of one package. Requirements with markers are alternatives; the rest all hold.
pub(super) fn combined(
    list: &[Requirement],
    name: &str,
    python: Option<Version>,
) -> Option<Declared> {
    let applying = list.iter().filter(|it| it.name == name && may_hold(&it.marker, python));
    let (always, sometimes): (Vec<_>, Vec<_>) = applying.partition(|it| it.marker.is_empty());
    let alternatives = sometimes.iter().map(|it| it.declared.clone()).reduce(Declared::or);
    always.iter().map(|it| it.declared.clone()).chain(alternatives).reduce(Declared::and)
}

fn local_folder(location: &str, folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let path =
        location.strip_prefix("file://").or(location.strip_prefix("file:")).unwrap_or(location);
    // PDM and Hatch have variables for the project's folder.
    let variables = ["/${PROJECT_ROOT}/", "${PROJECT_ROOT}/", "{root:uri}/"];
    let path = variables.iter().find_map(|it| path.strip_prefix(it)).unwrap_or(path);
    (!path.contains("://")).then(|| normalize(&folder.join(path)))
}
