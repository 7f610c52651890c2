//! Collects what could not be read or followed, each thing once.

use std::cell::RefCell;
use std::collections::BTreeSet;

use camino::Utf8Path;
use ninefold_model::{Gap, GapKind, Identity, Problem};
use ninefold_syntax::{Files, ReadError, Span, SyntaxError};

#[derive(Clone, Default)]
pub(crate) struct Remarks {
    gaps: RefCell<BTreeSet<Gap>>,
    problems: RefCell<BTreeSet<Problem>>,
}

impl Remarks {
    pub(crate) fn add_gap(&self, gap: Gap) {
        self.gaps.borrow_mut().insert(gap);
    }

    /// A link that is not followed.
    pub(crate) fn hop(&self, from: &Identity, reason: impl Into<String>, remedy: Option<&str>) {
        self.add_gap(gap(GapKind::Hop, from.label(), reason, remedy, &from.span));
    }

    /// A part of a resource that is not read.
    pub(crate) fn unread(&self, owner: &Identity, reason: impl Into<String>, remedy: Option<&str>) {
        self.add_gap(gap(GapKind::Infrastructure, owner.label(), reason, remedy, &owner.span));
    }

    pub(crate) fn add_problem(&self, problem: Problem) {
        self.problems.borrow_mut().insert(problem);
    }

    pub(crate) fn problem(&self, span: &Span, message: impl Into<String>) {
        self.add_problem(problem(span, message));
    }

    pub(crate) fn finish(self) -> (Vec<Gap>, Vec<Problem>) {
        (Vec::from_iter(self.gaps.into_inner()), Vec::from_iter(self.problems.into_inner()))
    }
}

pub(crate) fn gap(
    kind: GapKind,
    subject: &str,
    reason: impl Into<String>,
    remedy: Option<&str>,
    span: &Span,
) -> Gap {
    Gap {
        kind,
        subject: subject.to_owned(),
        reason: reason.into(),
        remedy: remedy.map(str::to_owned),
        span: span.clone(),
    }
}

/// A part of a file that is not read.
pub(crate) fn gap_in_file(span: &Span, reason: impl Into<String>, remedy: Option<&str>) -> Gap {
    gap(GapKind::Infrastructure, span.source().shown_as(), reason, remedy, span)
}

pub(crate) fn problem(span: &Span, message: impl Into<String>) -> Problem {
    Problem {
        file: span.source().shown_as().to_owned(),
        span: Some(span.clone()),
        message: message.into(),
    }
}

pub(crate) fn syntax_problem(SyntaxError { mut message, span }: SyntaxError) -> Problem {
    // Text that was copied from a web page has them, and they look like any other space.
    let (source, line) = (span.source(), span.line());
    let has_one = |line: &usize| source.text()[source.line_range(*line)].contains('\u{a0}');
    if let Some(line) = [line, line.max(2) - 1].into_iter().find(has_one) {
        message += &format!("; line {line} has a no-break space (U+00A0)");
    }
    problem(&span, message)
}

pub(crate) fn read_problem(files: &Files, path: &Utf8Path, error: &ReadError) -> Problem {
    Problem { file: files.show(path), span: None, message: error.to_string() }
}
