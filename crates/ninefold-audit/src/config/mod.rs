//! `ninefold.toml`: a team's limits and levels, and what its other files can't reveal.

mod additions;
mod excludes;
mod file;
mod invokes;
#[cfg(test)]
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Finding, Level, Options};
use ninefold_syntax::{Source, Span, normalize};

pub(crate) use self::additions::Additions;
pub(crate) use self::excludes::Excludes;
use self::file::{File, Placed};
use crate::scope::{Scope, resolve};
use crate::values::FailOn;
use crate::{Error, Request, names, quotas};

const FILE_NAME: &str = "ninefold.toml";

/// Empty if there is no file.
pub(crate) struct Config {
    file: File,
    source: Source,
    /// By rule: its usual level, and the one that it is given, which is `None` if it is off.
    levels: BTreeMap<&'static str, (Level, Option<Level>)>,
}

impl Config {
    /// Reads the file that was chosen, or else the nearest at or above the audited paths.
    pub(crate) fn load(scope: &Scope, chosen: Option<&Utf8Path>) -> Result<Self, Error> {
        let source = match chosen {
            Some(path) => {
                resolve(&scope.working_directory, path).and_then(|_| scope.read_argument(path))?
            }
            None => match nearest(scope)? {
                Some(path) => (scope.files.read(&path))
                    .map_err(|cause| Error::Read { path: scope.files.show(&path).into(), cause })?,
                None => Source::in_memory(FILE_NAME, ""),
            },
        };
        let file = toml::from_str(source.text()).map_err(|error: toml::de::Error| {
            Error::at(&source.span(error.span().unwrap_or_default()), reworded(error.message()))
        })?;
        let mut config = Self { file, source, levels: BTreeMap::new() };
        for (id, level) in &config.file.rules {
            let rule = names::rule(id).map_err(|message| config.error(id, message))?;
            config.levels.insert(rule.id, (rule.level, level.level()));
        }
        Ok(config)
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    pub(crate) fn fail_on(&self) -> FailOn {
        self.file.fail_on.unwrap_or_default()
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (String, String)> {
        self.file.variables.iter().map(|(name, value)| (name.to_string(), value.text()))
    }

    /// The limits and quotas, with the request's over the file's.
    pub(crate) fn options(&self, request: &Request, scope: &Scope) -> Result<Options, Error> {
        let mut options = Options {
            max_attempts: request.max_attempts.or(self.file.max_attempts.map(NonZeroU64::get)),
            max_attempts_behind_queue: (request.max_attempts)
                .or(self.file.max_attempts_behind_queue.map(NonZeroU64::get)),
            rules_off: crate::explanations().map(|it| it.id).filter(|id| self.is_off(id)).collect(),
            ..Options::default()
        };
        if let Some(paths) = &self.file.quotas {
            for path in paths.as_slice() {
                let source = (scope.files.read(&self.path(path)))
                    .map_err(|cause| self.error(paths, format!("cannot read {path}: {cause}")))?;
                options.quotas.extend(quotas::parse(&source)?);
            }
        }
        for path in &request.quotas {
            options.quotas.extend(quotas::parse(&scope.read_argument(path)?)?);
        }
        Ok(options)
    }

    pub(crate) fn sets_level_of(&self, rule: &str) -> bool {
        self.levels.contains_key(rule)
    }

    pub(crate) fn is_off(&self, rule: &str) -> bool {
        matches!(self.levels.get(rule), Some((_, None)))
    }

    /// Gives findings their rules' levels, and drops those of the rules that are off.
    pub(crate) fn set_levels(&self, findings: &mut Vec<Finding>) {
        findings.retain(|finding| !self.is_off(finding.rule));
        for finding in findings {
            if let Some(&(usual, Some(level))) = self.levels.get(finding.rule) {
                // What the rule itself holds to be doubtful or slight is never raised.
                let is_lesser = finding.level < usual || !finding.assumptions.is_empty();
                finding.level = if is_lesser { finding.level.min(level) } else { level };
            }
        }
    }

    fn folder(&self) -> &Utf8Path {
        self.source.path().parent().unwrap_or(self.source.path())
    }

    fn path(&self, written: &str) -> Utf8PathBuf {
        normalize(&self.folder().join(written))
    }

    fn span<T>(&self, value: &Placed<T>) -> Span {
        self.source.span(value.0.span())
    }

    fn error<T>(&self, value: &Placed<T>, message: impl Into<String>) -> Error {
        Error::at(&self.span(value), message)
    }
}

fn nearest(scope: &Scope) -> Result<Option<Utf8PathBuf>, Error> {
    let above = |path: &Utf8PathBuf| {
        let mut places = scope.files.ancestors(path).map(|folder| folder.join(FILE_NAME));
        // A link that leads nowhere is an error to report, and not a reason to look further up.
        places.find(|place| place.symlink_metadata().is_ok())
    };
    let mut found = scope.paths.iter().filter_map(above).collect::<BTreeSet<_>>().into_iter();
    match (found.next(), found.next()) {
        (Some(one), Some(other)) => {
            Err(Error::SeveralConfigurations(scope.files.show(&one), scope.files.show(&other)))
        }
        (only, _) => Ok(only),
    }
}

/// serde's message in TOML's words, with a suggestion in place of its list where one is near.
fn reworded(message: &str) -> String {
    let message = [
        ("unknown field", "unknown key"),
        ("missing field", "missing key"),
        ("unknown variant", "unknown value"),
        ("a nonzero u64", "a whole number above zero"),
        ("expected f64", "expected a number"),
        ("expected a sequence", "expected a list"),
        ("expected a map", "expected a table"),
    ]
    .iter()
    .fold(message.trim().to_owned(), |text, (theirs, ours)| text.replacen(theirs, ours, 1));
    let Some((complaint, choices)) =
        message.split_once("`, expected ").filter(|_| message.starts_with("unknown"))
    else {
        return message;
    };
    let written = complaint.split_once('`').map_or("", |(_, written)| written);
    match names::did_you_mean(written, choices.split('`').skip(1).step_by(2)) {
        hint if hint.is_empty() => message,
        hint => format!("{complaint}`{hint}"),
    }
}
