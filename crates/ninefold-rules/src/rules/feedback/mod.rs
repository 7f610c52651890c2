//! Work that sets itself off again, or that leans on what an outage takes away.

mod control_plane_in_recovery;
mod cycles;
mod recursive_loop;
mod runners;
mod sends;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[&recursive_loop::RULE, &control_plane_in_recovery::RULE];
