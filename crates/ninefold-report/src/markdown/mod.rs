//! A report for a pull request: the verdict, the worst chains, and the findings.

mod escape;
mod graph;

use std::io::{self, Write};

use ninefold_model::{Chain, Finding, Gap, Label, Problem, Report, counted, fold};
use ninefold_syntax::Span;

use self::escape::prose;
use crate::wording::{self, QUOTAS_UNCHECKED, call_name, product, route};

const CHAINS_LISTED: usize = 10;
const CHAINS_DRAWN: usize = 5;
const LABELS_SHOWN: usize = 8;
// With the graph, which is under 17,000, these stay below the 65,536 characters of a GitHub comment.
const PROBLEM_BYTES: usize = 3_000;
const CHAIN_BYTES: usize = 6_000;
const FINDING_BYTES: usize = 24_000;
const GAP_BYTES: usize = 4_000;

pub fn write_markdown(report: &Report, notes: bool, out: &mut impl Write) -> io::Result<()> {
    let verdict = wording::verdict(report, notes, |_, text| format!("**{text}**"));
    writeln!(out, "## ninefold audit\n\n{verdict}")?;
    let problem = |it: &Problem| format!("- {}\n", prose(&wording::unreadable(it)));
    let problems: Vec<_> = report.problems.iter().collect();
    write_section("### Unreadable files\n", &problems, problem, PROBLEM_BYTES, out)?;

    // The worst chain of each caller and way in, so that one function does not fill the table.
    let ways = fold(&report.chains, |chain| (&chain.call.caller, &chain.route));
    let worst: Vec<_> = ways.iter().take(CHAINS_LISTED).map(|way| way[0]).collect();
    let head =
        "### Worst chains\n\n| At worst | Layers | Chain | Call | At |\n|--:|---|---|---|---|";
    write_section(head, &worst, |chain| chain_row(report, chain), CHAIN_BYTES, out)?;
    if !worst.is_empty() {
        write!(out, "\n{}", graph::flowchart(&worst[..worst.len().min(CHAINS_DRAWN)]))?;
    }

    let findings: Vec<_> = wording::shown(report, notes).collect();
    write_section("### Findings\n", &findings, |it| finding(report, it), FINDING_BYTES, out)?;
    let gap = |it: &Gap| format!("- In {}\n", prose(&it.to_string()));
    let gaps: Vec<_> = report.gaps.iter().collect();
    write_section("### Not analysed\n", &gaps, gap, GAP_BYTES, out)?;
    if !report.has_rates {
        writeln!(out, "\n{QUOTAS_UNCHECKED}")?;
    }
    Ok(())
}

/// Writes as many whole items as fit in `room`, and the number of the rest.
fn write_section<T>(
    head: &str,
    items: &[&T],
    render: impl Fn(&T) -> String,
    mut room: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "\n{head}")?;
    }
    for (written, item) in items.iter().enumerate() {
        let text = render(item);
        let Some(left) = room.checked_sub(text.len()) else {
            let rest = items.len() - written;
            return writeln!(out, "\nAnd {rest} more; `ninefold audit --all` lists them.");
        };
        room = left;
        out.write_all(text.as_bytes())?;
    }
    Ok(())
}

fn chain_row(report: &Report, chain: &Chain) -> String {
    let assumed = if chain.is_assumed() { ", assumed" } else { "" };
    let cells = [
        format!("{}{assumed}", chain.tally.worst()),
        product(chain),
        route(chain).join(" ← "),
        call_name(&chain.call),
        place(report, chain.call.span.as_ref().unwrap_or(&chain.call.caller.span)),
    ];
    format!("| {} |\n", cells.map(|cell| prose(&cell)).join(" | "))
}

fn finding(report: &Report, finding: &Finding) -> String {
    let (level, rule) = (finding.level.name(), finding.rule);
    let mut text = format!("- **{level}** `{rule}` {}\n", prose(&finding.headline()));
    let label = |it: &Label| ("at", format!("{}: {}", place(report, &it.span), it.text));
    let labels = std::iter::once(&finding.primary).chain(finding.related.iter().take(LABELS_SHOWN));
    let hidden = finding.related.len().saturating_sub(LABELS_SHOWN);
    let more = (hidden > 0).then(|| ("and", counted(hidden, "more line")));
    // Each item opens with a word of ours, as the input's text could open a heading or a list.
    for (name, detail) in labels.map(label).chain(more).chain(wording::remarks(finding)) {
        text += &format!("  - *{name}* {}\n", prose(&detail));
    }
    text
}

fn place(report: &Report, span: &Span) -> String {
    format!("`{}:{}`", report.path_in_repository(span.source().path()), span.line())
}
