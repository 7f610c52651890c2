//! Retries against rate and concurrency quotas.
//!
//! `traffic` says how often each function and workflow starts, `load` what one call makes of that,
//! `demand` which bucket it draws on, and `excess` whether a bucket's calls are too much for it.

mod demand;
mod excess;
mod load;
mod missing_quota_alarm;
mod quota_exceeded;
mod traffic;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[&quota_exceeded::RULE, &missing_quota_alarm::RULE];
