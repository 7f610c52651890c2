//! Timeouts that do not fit each other.

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[];
