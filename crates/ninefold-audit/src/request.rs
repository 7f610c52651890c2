//! What an audit is asked to do.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use ninefold_model::Owner;

use crate::values::{FailOn, Positive};

/// What the command line asks for. It wins over the configuration.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files and folders. Each path in a request is relative to `working_directory`, or absolute.
    pub paths: Vec<Utf8PathBuf>,
    pub working_directory: Utf8PathBuf,
    /// Read in place of the nearest `ninefold.toml`.
    pub config: Option<Utf8PathBuf>,
    /// Values for template parameters.
    pub variables: BTreeMap<String, String>,
    pub max_attempts: Option<u64>,
    /// Count it as multiplication whenever a layer besides this one retries.
    pub owner: Option<Owner>,
    pub fail_on: Option<FailOn>,
    /// Peak events a second, by the name of a function.
    pub rates: Vec<(String, Positive)>,
    /// Files that `aws service-quotas list-service-quotas` printed.
    pub quotas: Vec<Utf8PathBuf>,
    pub baseline: Option<Utf8PathBuf>,
    pub update_baseline: bool,
    /// Also work out what the 2026 retry defaults change.
    pub sdk_upgrade: bool,
    /// The report will only count its notes.
    pub hides_notes: bool,
    /// Also judge each function on the seven points.
    pub checklist: bool,
    /// Report only on the function or workflow of this name.
    pub function: Option<String>,
}
