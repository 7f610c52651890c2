//! How code and its clients retry, and settings that govern nothing.

mod ignored_setting;
mod missing_backoff;
mod retries_permanent_error;
mod retry_mode;
mod weak_backoff;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[
    &missing_backoff::RULE,
    &weak_backoff::RULE,
    &retries_permanent_error::RULE,
    &ignored_setting::RULE,
    &retry_mode::RULE,
];
