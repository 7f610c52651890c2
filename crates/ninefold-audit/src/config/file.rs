//! What `ninefold.toml` may hold. The comments on its keys become the descriptions in the JSON schema.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use ninefold_model::Level;
use serde::Deserialize;

use crate::values::{FailOn, Positive};

/// Configuration for `ninefold audit`. Paths are relative to this file.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "ninefold.toml"))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct File {
    /// The most attempts that layers may multiply to. The default is 8, or 10 behind a queue.
    pub(super) max_attempts: Option<NonZeroU64>,
    /// The same behind a queue. Without it, `max-attempts` holds there too.
    pub(super) max_attempts_behind_queue: Option<NonZeroU64>,
    pub(super) fail_on: Option<FailOn>,
    /// Templates and folders that are not searched, written as in `.gitignore`.
    pub(super) exclude: Vec<Name>,
    /// A file that `aws service-quotas list-service-quotas` printed, or a list of them.
    pub(super) quotas: Option<Placed<Paths>>,
    /// Levels by rule id.
    pub(super) rules: BTreeMap<Name, RuleLevel>,
    /// Values for template parameters.
    pub(super) variables: BTreeMap<Name, Scalar>,
    /// Peak events a second, by function.
    pub(super) rates: BTreeMap<Name, Positive>,
    /// Where code is that a template does not point at, by function.
    pub(super) functions: BTreeMap<Name, FunctionCode>,
    pub(super) callers: Vec<Caller>,
    pub(super) links: Vec<Link>,
    pub(super) workers: Vec<Worker>,
}

/// The source of a function that is deployed from S3, an archive or an image.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with `source`")]
pub(super) struct FunctionCode {
    /// The folder that holds its code.
    pub(super) source: Name,
    /// Such as `app.handler`, if the template has none or another.
    pub(super) handler: Option<String>,
}

/// A client that no template shows. It waits for the result, and repeats any failure.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a `[[callers]]` table")]
pub(super) struct Caller {
    /// What reports call it.
    pub(super) name: Name,
    /// The function or workflow that it calls.
    pub(super) calls: Name,
    /// Its attempts, the first included.
    pub(super) attempts: Placed<NonZeroU64>,
    /// How long it waits for each attempt. The default is for ever.
    pub(super) timeout_seconds: Option<Placed<Positive>>,
}

/// A hop that the templates do not show, as between two stacks.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a `[[links]]` table")]
pub(super) struct Link {
    pub(super) kind: LinkKind,
    /// The queue; the function or workflow that invokes; or any name for a publisher.
    pub(super) from: Name,
    /// The function or workflow that is started.
    pub(super) to: Name,
    /// The state that invokes, if `from` is a workflow in which several could.
    pub(super) state: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum LinkKind {
    /// A function reads a queue.
    Queue,
    /// A function or workflow invokes another.
    Invoke,
    /// A topic, bus or bucket starts a function asynchronously.
    Event,
}

/// A process outside Lambda that reads a queue, and deletes a message once its handler returns.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a `[[workers]]` table")]
pub(super) struct Worker {
    /// What reports call it.
    pub(super) name: Name,
    /// The folder that holds its code.
    pub(super) source: Name,
    /// The function that handles one message, such as `worker.process`.
    pub(super) handler: String,
    /// The queue that it reads.
    pub(super) queue: Name,
    /// The resource that runs its container, which is then no longer listed as not analysed.
    pub(super) container: Option<Name>,
    /// After how long it stops work on one message. The default is never.
    pub(super) timeout_seconds: Option<Placed<Positive>>,
    /// Its environment variables, such as `AWS_MAX_ATTEMPTS`.
    #[serde(default)]
    pub(super) environment: BTreeMap<Name, Scalar>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum RuleLevel {
    Off,
    Note,
    Warning,
    Error,
}

impl RuleLevel {
    pub(super) fn level(self) -> Option<Level> {
        match self {
            Self::Off => None,
            Self::Note => Some(Level::Note),
            Self::Warning => Some(Level::Warning),
            Self::Error => Some(Level::Error),
        }
    }
}

// A float is refused, since `1.10` would reach the template as `1.1`.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected text in quotes, a whole number, true or false")]
pub(super) enum Scalar {
    Text(String),
    Number(i64),
    Bool(bool),
}

impl Scalar {
    pub(super) fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
            Self::Bool(value) => value.to_string(),
        }
    }
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a path in quotes, or a list of them")]
pub(super) enum Paths {
    One(String),
    Several(Vec<String>),
}

impl Paths {
    pub(super) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Several(paths) => paths,
        }
    }
}

pub(super) type Name = Placed<String>;

/// A value and where it is written. The schema shows only the value.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub(super) struct Placed<T>(pub(super) toml::Spanned<T>);

impl<T> std::ops::Deref for Placed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_ref()
    }
}
