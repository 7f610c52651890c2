//! The rules by subject. A rule is one file, and one line in its group's list.

mod code;
mod counts;
mod failures;
mod feedback;
mod quotas;
mod repeats;
mod time;

use crate::Rule;

pub(crate) fn all() -> impl Iterator<Item = &'static Rule> {
    [
        counts::RULES,
        time::RULES,
        code::RULES,
        failures::RULES,
        repeats::RULES,
        feedback::RULES,
        quotas::RULES,
    ]
    .into_iter()
    .flatten()
    .copied()
}
