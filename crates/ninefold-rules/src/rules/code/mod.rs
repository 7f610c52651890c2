//! How code and its clients retry, and settings that govern nothing.

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[];
