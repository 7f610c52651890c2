//! The last lines: what was read, what was assumed and what was not analysed.

use std::cmp::Reverse;
use std::io::{self, Write};

use ninefold_model::{Gap, Report, fold};

use super::TextOptions;
use super::addresses::Addresses;
use super::style::{self, FAINT, PLAIN, STRONG, paint};
use crate::wording::{QUOTAS_UNCHECKED, assumptions, read, verdict};

const ASSUMPTIONS_SHOWN: usize = 5;
const GAPS_SHOWN: usize = 8;

pub(super) fn write(
    report: &Report,
    options: TextOptions,
    addresses: &Addresses,
    out: &mut impl Write,
) -> io::Result<()> {
    if !options.in_full {
        let lines = assumptions(report).into_iter();
        write_list("Assumed", lines, options.at_most(ASSUMPTIONS_SHOWN), out)?;
    }
    let mut gaps = fold(report.gaps.iter().enumerate(), |&(index, gap)| {
        (options.all.then_some(index), &gap.reason, &gap.remedy)
    });
    gaps.sort_by_key(|alike| Reverse(alike.len()));
    let lines = gaps.iter().map(|alike| addresses.shorten(&gap_line(alike[0].1, alike.len() - 1)));
    write_list("Not analysed", lines, options.at_most(GAPS_SHOWN), out)?;
    if !report.has_rates {
        writeln!(out, "{}", paint(FAINT, QUOTAS_UNCHECKED))?;
    }
    let verdict = verdict(report, options.notes, |level, text| paint(style::of_level(level), text));
    writeln!(out, "{} {verdict}", read(report.coverage, report.chains.len()))
}

fn write_list(
    title: &str,
    lines: impl ExactSizeIterator<Item = String>,
    shown: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    let count = lines.len();
    if count == 0 {
        return Ok(());
    }
    writeln!(out, "{}", paint(STRONG, title))?;
    for line in lines.take(shown) {
        writeln!(out, "  - {}", paint(PLAIN, &line))?;
    }
    if count > shown {
        writeln!(
            out,
            "{}",
            paint(FAINT, &format!("  and {} more; --all lists them", count - shown))
        )?;
    }
    writeln!(out)
}

fn gap_line(gap: &Gap, others: usize) -> String {
    let more = if others > 0 { format!(" and {others} more") } else { String::new() };
    format!("{}{more}: {}", gap.heading(), gap.explanation())
}
