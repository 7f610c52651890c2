//! GitHub Actions workflow commands, which become annotations on a pull request.

use std::io::{self, Write};

use ninefold_model::{Label, Level, Report};
use ninefold_syntax::Span;

use crate::inert::printable;
use crate::wording;

/// Writes one command a finding or unreadable file, and then the verdict.
pub fn write_github(report: &Report, notes: bool, out: &mut impl Write) -> io::Result<()> {
    for problem in &report.problems {
        let place = (report.path_in_repository(&problem.file), problem.span.as_ref());
        write_command("error", "ninefold", place, [wording::unreadable(problem)], out)?;
    }
    for finding in wording::shown(report, notes) {
        let name = if finding.level == Level::Note { "notice" } else { finding.level.name() };
        let file = |span: &Span| report.path_in_repository(span.source().path());
        let label = |it: &Label| format!("{}:{}: {}", file(&it.span), it.span.line(), it.text);
        let labels = std::iter::once(&finding.primary).chain(&finding.related).map(label);
        let remarks = wording::remarks(finding).map(|(name, text)| format!("{name}: {text}"));
        let lines = std::iter::once(finding.headline()).chain(labels).chain(remarks);
        let (title, span) = (format!("ninefold ({})", finding.rule), &finding.primary.span);
        write_command(name, &title, (file(span), Some(span)), lines, out)?;
    }
    writeln!(out, "{}", wording::verdict(report, notes, |_, text| text.to_owned()))
}

fn write_command(
    name: &str,
    title: &str,
    (file, span): (String, Option<&Span>),
    lines: impl IntoIterator<Item = String>,
    out: &mut impl Write,
) -> io::Result<()> {
    let line = span.map(|span| format!(",line={}", span.line())).unwrap_or_default();
    let message: Vec<_> = lines.into_iter().map(|line| data(&line)).collect();
    let (title, file) = (property(title), property(&file));
    writeln!(out, "::{name} title={title},file={file}{line}::{}", message.join("%0A"))
}

/// No line end survives, so text from the input can't start a command of its own.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
