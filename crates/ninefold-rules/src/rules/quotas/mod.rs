//! Retries against rate and concurrency quotas.

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[];
