//! Findings and unreadable files, in rustc's style.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Element, Group, Renderer, Snippet};
use ninefold_model::{Label, Level, Problem, Report};

use super::addresses::Addresses;
use super::{TextOptions, suggestions};
use crate::Suggest;
use crate::inert::{printable, printable_lines};
use crate::wording::{self, LONGEST_QUOTED_LINE};

const OTHERS_SHOWN: usize = 5;
/// Labels this many lines apart or fewer share a quotation.
const LINES_IN_ONE_QUOTE: usize = 300;

pub(super) fn write(
    report: &Report,
    options: TextOptions,
    addresses: &Addresses,
    suggest: Suggest<'_>,
    out: &mut impl Write,
) -> io::Result<()> {
    let shown = wording::shown(report, options.notes);
    for alike in wording::alike(shown) {
        let (finding, others) = (alike[0], &alike[1..]);
        let level = match finding.level {
            Level::Error => annotate_snippets::Level::ERROR,
            Level::Warning => annotate_snippets::Level::WARNING,
            Level::Note => annotate_snippets::Level::NOTE,
        };
        let headline = addresses.shorten(&finding.headline());
        let title = level.primary_title(printable(&headline).into_owned()).id(finding.rule);
        let short = |it: &Label| Label::new(&it.span, addresses.shorten(&it.text));
        let (primary, related) =
            (short(&finding.primary), Vec::from_iter(finding.related.iter().map(short)));
        let remarks = wording::remarks(finding);
        let mut group = Group::with_title(title)
            .elements(quotations(&primary, &related))
            .elements(remarks.map(|(name, text)| remark(name, [addresses.shorten(&text)])));
        let edit = suggestions::lines(&suggest(finding), |usual| options.at_most(usual));
        if !edit.is_empty() {
            group = group.element(remark("fix", edit));
        }
        if !others.is_empty() {
            let shown = others.len().min(options.at_most(OTHERS_SHOWN));
            let places = others[..shown].iter().map(|other| {
                format!(
                    "{} at {}",
                    addresses.shorten(other.subjects[0].label()),
                    other.primary.span
                )
            });
            let rest = (others.len() > shown)
                .then(|| format!("and {} more; --all lists them", others.len() - shown));
            group = group.element(remark("likewise", places.chain(rest)));
        }
        writeln!(out, "{}\n", rendered(group))?;
    }
    Ok(())
}

/// Names each infrastructure file that could not be read, with the line and the cause.
pub fn write_problems(problems: &[Problem], out: &mut impl Write) -> io::Result<()> {
    for problem in problems {
        let title = printable(&wording::unreadable(problem)).into_owned();
        let label = problem.span.clone().map(|span| Label { span, text: String::new() });
        let group = Group::with_title(annotate_snippets::Level::ERROR.primary_title(title))
            .elements(label.iter().flat_map(|label| quotations(label, &[])));
        writeln!(out, "{}", rendered(group))?;
    }
    Ok(())
}

/// Says why a command could not be carried out.
pub fn write_error(message: &str, out: &mut impl Write) -> io::Result<()> {
    let title = annotate_snippets::Level::ERROR.primary_title(printable(message));
    writeln!(out, "{}", rendered(Group::with_title(title)))
}

/// The renderer replaces only some of what could act in a quoted line.
fn rendered(group: Group<'_>) -> String {
    printable_lines(&Renderer::styled().render(&[group])).into_owned()
}

fn remark(name: &'static str, lines: impl IntoIterator<Item = String>) -> Element<'static> {
    let lines: Vec<_> = lines.into_iter().map(|line| printable(&line).into_owned()).collect();
    annotate_snippets::Level::NOTE.with_name(name).message(lines.join("\n")).into()
}

/// The labelled lines, nearby ones together. Only those lines are handed over, as files can be huge.
fn quotations<'a>(primary: &'a Label, related: &'a [Label]) -> Vec<Element<'a>> {
    let labels = std::iter::once(primary).chain(related);
    let (quoted, named): (Vec<_>, Vec<_>) = labels.partition(|label| {
        label.span.source().line_range(label.span.line()).len() <= LONGEST_QUOTED_LINE
    });
    let mut clusters: Vec<Vec<&Label>> = Vec::new();
    for label in quoted {
        // In Terraform's files, a line between two labels may hold a sensitive value.
        let is_hcl =
            matches!(label.span.source().path().extension(), Some("tf" | "tofu" | "tfvars"))
                || label
                    .span
                    .source()
                    .path()
                    .file_stem()
                    .is_some_and(|it| it.ends_with(".tf") || it.ends_with(".tfvars"));
        let reach = if is_hcl { 1 } else { LINES_IN_ONE_QUOTE };
        let is_near = |first: &Label| {
            first.span.source().path() == label.span.source().path()
                && first.span.line().abs_diff(label.span.line()) <= reach
        };
        match clusters.iter_mut().find(|cluster| is_near(cluster[0])) {
            Some(cluster) => cluster.push(label),
            None => clusters.push(vec![label]),
        }
    }
    let quote = |cluster: Vec<&'a Label>| {
        let source = cluster[0].span.source();
        let lines = cluster.iter().map(|label| label.span.line());
        let (first, last) = (lines.clone().min().unwrap_or(1), lines.max().unwrap_or(1));
        let start = source.line_range(first).start;
        let annotation = |label: &&'a Label| {
            let (range, line_end) = (label.span.range(), source.line_range(label.span.line()).end);
            let kind = if std::ptr::eq(*label, primary) {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            let text = Some(printable(&label.text)).filter(|text| !text.is_empty());
            kind.span(range.start.min(line_end) - start..range.end.min(line_end) - start)
                .label(text)
        };
        Snippet::source(&source.text()[start..source.line_range(last).end])
            .line_start(first)
            .path(printable(source.shown_as()))
            .annotations(cluster.iter().map(annotation))
            .into()
    };
    let name = |label: &Label| {
        remark("at", [format!("{}: {}", label.span, label.text).trim_end_matches(": ").to_owned()])
    };
    clusters.into_iter().map(quote).chain(named.into_iter().map(name)).collect()
}
