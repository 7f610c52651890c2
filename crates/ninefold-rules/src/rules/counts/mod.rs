//! Too many attempts.

mod retry_multiplication;
mod unbounded_retries;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[&retry_multiplication::RULE, &unbounded_retries::RULE];
