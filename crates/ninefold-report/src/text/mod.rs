//! The report for people: chains, then findings, then what was read, assumed and left out.
//!
//! Everything is written with ANSI styles. The caller's stream strips them for a pipe.

mod addresses;
mod chains;
mod checklist;
mod findings;
mod headline;
mod layers;
mod probe;
mod repair;
mod simulation;
mod style;
mod suggestions;
mod summary;
mod table;
mod upgrade;

use std::io::{self, Write};

use ninefold_model::Report;

use self::addresses::Addresses;
pub use self::findings::{write_error, write_problems};
pub(crate) use self::layers::in_full;
pub use self::probe::write_probe_text;
pub use self::repair::write_repair;
pub use self::simulation::write_simulation_text;
use crate::Suggest;

#[derive(Clone, Copy, Debug, Default)]
pub struct TextOptions {
    /// Show notes, and not only their number.
    pub notes: bool,
    /// Cut no list short.
    pub all: bool,
    /// Show each chain on its own, with its timeouts and its count for each fault.
    pub in_full: bool,
}

pub fn write_text(
    report: &Report,
    options: TextOptions,
    suggest: Suggest<'_>,
    out: &mut impl Write,
) -> io::Result<()> {
    if let Some(checklists) = &report.checklists {
        checklist::write(checklists, options, out)?;
    }
    if let Some(changes) = &report.sdk_upgrade {
        return upgrade::write(changes, report.fails(), options, out);
    }
    let addresses = &if options.all { Addresses::WHOLE } else { Addresses::of(report) };
    if report.checklists.is_none() {
        chains::write(report, options, addresses, out)?;
        findings::write(report, options, addresses, suggest, out)?;
    }
    summary::write(report, options, addresses, out)
}

impl TextOptions {
    /// How many of a list to show, if `usual` is enough for a glance.
    fn at_most(self, usual: usize) -> usize {
        if self.all || self.in_full { usize::MAX } else { usual }
    }
}
