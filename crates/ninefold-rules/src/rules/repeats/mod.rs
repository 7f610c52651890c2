//! Work that is not safe to do twice, or is lost inside a success.

mod hazards;
mod partial_batch_mismatch;
mod read_after_create;
mod results;
mod swallowed_failure;
mod unchecked_partial_failure;
mod unsafe_repeat;
mod unstable_token;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[
    &swallowed_failure::RULE,
    &partial_batch_mismatch::RULE,
    &unchecked_partial_failure::RULE,
    &unsafe_repeat::RULE,
    &unstable_token::RULE,
    &read_after_create::RULE,
];
