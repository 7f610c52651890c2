//! Timeouts that do not fit each other.

mod missing_timeout;
mod overlapping_retries;
mod timeout_budget;

use crate::Rule;

pub(super) static RULES: &[&Rule] =
    &[&overlapping_retries::RULE, &timeout_budget::RULE, &missing_timeout::RULE];
