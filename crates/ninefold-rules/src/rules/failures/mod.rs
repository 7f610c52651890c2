//! Events that are lost, or linger, once retries run out.

mod missing_failure_destination;
mod missing_max_event_age;
mod unread_failure_destination;
mod unusable_failure_destination;
mod visibility_timeout;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[
    &visibility_timeout::RULE,
    &missing_failure_destination::RULE,
    &unusable_failure_destination::RULE,
    &unread_failure_destination::RULE,
    &missing_max_event_age::RULE,
];
