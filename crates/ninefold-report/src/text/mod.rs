//! The report for people: chains, then findings, then what was read, assumed and left out.
//!
//! Everything is written with ANSI styles. The caller's stream strips them for a pipe.

mod chains;
mod findings;
mod style;
mod summary;
mod table;

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};

use ninefold_model::Report;

pub use self::findings::{write_error, write_problems};

#[derive(Clone, Copy, Debug, Default)]
pub struct TextOptions {
    /// Show notes, and not only their number.
    pub notes: bool,
    /// Cut no list short.
    pub all: bool,
    /// Show each chain on its own, with its timeouts and its count for each fault.
    pub in_full: bool,
}

pub fn write_text(report: &Report, options: TextOptions, out: &mut impl Write) -> io::Result<()> {
    chains::write(report, options, out)?;
    findings::write(&report.findings, options, out)?;
    summary::write(report, options, out)
}

/// Groups items by a key, in the order in which each key first appears.
fn fold<T, Key: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> Key,
) -> Vec<Vec<T>> {
    let mut index = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let at = *index.entry(key(&item)).or_insert(groups.len());
        if at == groups.len() {
            groups.push(Vec::new());
        }
        groups[at].push(item);
    }
    groups
}

impl TextOptions {
    /// How many of a list to show, if `usual` is enough for a glance.
    fn at_most(self, usual: usize) -> usize {
        if self.all || self.in_full { usize::MAX } else { usual }
    }
}
