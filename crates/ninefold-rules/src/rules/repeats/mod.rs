//! Work that is not safe to do twice, or is lost inside a success.

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[];
