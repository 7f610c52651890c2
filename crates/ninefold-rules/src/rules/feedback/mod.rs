//! Work that feeds itself, or needs what an outage takes away.

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[];
