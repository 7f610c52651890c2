//! Work that sets itself off again, or that leans on what an outage takes away.

mod control_plane_in_recovery;
mod cycles;
mod failure_paths;
mod recursive_loop;
mod runners;
mod sends;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[&recursive_loop::RULE, &control_plane_in_recovery::RULE];

/// A longer loop or list of calls is labelled only this far.
const MOST_LABELS: usize = 12;
