//! Each chain as a small table, from its trigger down to its call.

use std::io::{self, Write};

use foldhash::HashMap;
use ninefold_model::{Chain, Count, Effect, Factor, Level, Report, counted, fold};

use super::TextOptions;
use super::addresses::Addresses;
use super::headline;
use super::layers::{factor_rows, place, remarks, timeout_rows};
use super::style::{FAINT, PLAIN, paint};
use super::table::{self, Row};
use crate::wording::{call_name, outline, product, route, safety};

const TABLES_SHOWN: usize = 4;
const LINES_SHOWN: usize = 12;
const CALLS_SHOWN: usize = 4;
const COLUMNS: [usize; 4] = [18, 8, 18, 0];

pub(super) fn write<'a>(
    report: &'a Report,
    options: TextOptions,
    addresses: &Addresses,
    out: &mut impl Write,
) -> io::Result<()> {
    // Chains that differ only in the call are one table. What is set at the same place is the same.
    let groups = fold(report.chains.iter().enumerate(), |&(index, chain)| {
        let factor = |f: Factor<'_>| {
            (f.layer.owner.clone(), f.multiplier(), f.policy.attempts.origin.span().cloned())
        };
        let counts = (chain.tally.configured, chain.tally.reachable, chain.is_assumed());
        (
            options.in_full.then_some(index),
            &chain.call.caller,
            route(chain),
            counts,
            chain.factors().map(factor).collect::<Vec<_>>(),
        )
    });
    let distinct_calls = |group: Vec<(usize, &'a Chain)>| -> Vec<&Chain> {
        fold(group, |(_, chain)| &chain.call).iter().map(|same| same[0].1).collect()
    };
    let groups: Vec<_> = groups.into_iter().map(distinct_calls).collect();
    let mut levels = HashMap::default();
    for finding in &report.findings {
        levels.entry(&finding.primary.span).or_insert(finding.level);
    }
    // In a large repository one habit fills the first screen, so show each pattern of layers once.
    let is_crowded = groups.len() > options.at_most(TABLES_SHOWN + LINES_SHOWN);
    let patterns = fold(groups.into_iter().enumerate(), |(index, group)| {
        (
            (!is_crowded).then_some(*index),
            group[0].tally.worst(),
            product(group[0]),
            group[0].factors().next().map(|factor| factor.layer.owner.clone()),
        )
    });
    let (tables, rest) = patterns.split_at(patterns.len().min(options.at_most(TABLES_SHOWN)));
    for pattern in tables {
        let group = &pattern[0].1;
        let chain = group[0];
        let is_endless = chain
            .factors()
            .any(|factor| factor.effect == Effect::Multiplies && factor.policy.is_endless());
        let level = if is_endless {
            Level::Error
        } else {
            levels.remove(&chain.call.caller.span).unwrap_or(Level::Note)
        };
        write_table(group, level, report.coverage.templates > 1, options, addresses, out)?;
        if pattern.len() > 1 {
            writeln!(out, "{}", paint(FAINT, &format!("  = and {} alike", pattern.len() - 1)))?;
        }
        writeln!(out)?;
    }
    if rest.is_empty() {
        return Ok(());
    }
    let (lines, hidden) = rest.split_at(rest.len().min(LINES_SHOWN));
    let mut rows = vec![Row::new(FAINT, ["at worst", "layers", "chain", "at"])];
    rows.extend(
        lines.iter().map(|pattern| one_line(pattern[0].1[0], pattern.len() - 1, addresses)),
    );
    table::write(&rows, [0; 4], 0, out)?;
    let more: usize = hidden.iter().flatten().map(|(_, group)| group.len()).sum();
    let more =
        if more > 0 { format!("and {}; ", counted(more, "more chain")) } else { String::new() };
    writeln!(
        out,
        "{}\n",
        paint(FAINT, &format!("  {more}--all shows every table, --function NAME one function's"))
    )
}

fn one_line(chain: &Chain, alike: usize, addresses: &Addresses) -> Row<4> {
    let alike = if alike > 0 { format!(", and {alike} alike") } else { String::new() };
    let at = chain.call.span.as_ref().unwrap_or(&chain.call.caller.span);
    let at = place(at, TextOptions::default());
    Row::new(
        PLAIN,
        [
            chain.tally.worst().to_string(),
            product(chain),
            addresses.shorten(&outline(chain)),
            at + &alike,
        ],
    )
}

fn write_table(
    group: &[&Chain],
    level: Level,
    names_template: bool,
    options: TextOptions,
    addresses: &Addresses,
    out: &mut impl Write,
) -> io::Result<()> {
    let chain = group[0];
    let mut count = match chain.tally.worst() {
        Count::Unbounded => "no limit on attempts".to_owned(),
        Count::ONE => "1 attempt".to_owned(),
        worst => format!("{worst} attempts at worst"),
    };
    // What is assumed inside a layer with no limit leaves that headline as it is.
    let is_sure_of_no_limit = chain.tally.worst() == Count::Unbounded
        && chain.alternatives.iter().all(|tally| tally.worst() == Count::Unbounded);
    if chain.is_assumed() && !is_sure_of_no_limit {
        count.push_str(", assumed");
    }
    let route = route(chain).into_iter().map(|part| addresses.shorten(&part));
    headline::write(route, &count, level, out)?;
    if names_template {
        writeln!(out, "{}", paint(FAINT, &format!("  in {}", chain.call.caller.span)))?;
    }
    let mut rows = vec![Row::new(FAINT, ["owner", "attempts", "backoff", "set at"])];
    rows.extend(factor_rows(chain, options));
    let shown =
        if group.len() == CALLS_SHOWN + 1 { group.len() } else { options.at_most(CALLS_SHOWN) };
    for Chain { call, safety: verdict, .. } in group.iter().take(shown) {
        let at = call.span.as_ref().map(|span| place(span, options)).unwrap_or_default();
        rows.push(Row::new(
            PLAIN,
            [call_name(call), String::new(), safety(verdict).to_owned(), at],
        ));
    }
    if group.len() > shown {
        rows.push(Row::new(
            FAINT,
            [&format!("and {} more calls", group.len() - shown), "", "", ""],
        ));
    }
    if options.in_full {
        rows.push(Row::new(FAINT, ["timeout of", "limit", "then", "set at"]));
        rows.extend(timeout_rows(chain, options));
    }
    table::write(&rows, COLUMNS, 1, out)?;
    for line in remarks(chain, options) {
        writeln!(out, "  = {}", paint(PLAIN, &line))?;
    }
    Ok(())
}
