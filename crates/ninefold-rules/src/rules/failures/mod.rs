//! Events that are lost, or linger, once retries run out.

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[];
