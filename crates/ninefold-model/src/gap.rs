//! What the audit saw and could not follow.

use std::fmt;

use ninefold_syntax::Span;

/// Something that is listed as not analysed. The rest of the report still holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub kind: GapKind,
    /// The resource or file that it concerns.
    pub subject: String,
    /// What is missing, as a clause: "its code is a container image".
    pub reason: String,
    /// What the user can do about it, as an order: "run `cdk synth`".
    pub remedy: Option<String>,
    pub span: Span,
}

impl Gap {
    /// Its subject, and the place if that says more.
    pub fn heading(&self) -> String {
        match (self.subject == self.span.source().shown_as(), self.span.range().end) {
            (true, 0) => self.subject.clone(),
            (true, _) => self.span.to_string(),
            (false, _) => format!("{} ({})", self.subject, self.span),
        }
    }

    /// Its reason and remedy.
    pub fn explanation(&self) -> String {
        self.remedy
            .as_ref()
            .map_or_else(|| self.reason.clone(), |remedy| format!("{}; {remedy}", self.reason))
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.heading(), self.explanation())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    /// A stack, macro, include or definition that could not be read.
    Infrastructure,
    /// A link between resources that is not modelled, or whose other end is unknown.
    Hop,
    /// A function's code is missing, packaged or in a language that is not read.
    Code,
    /// Source that parses only in part.
    Syntax,
    /// A call, client or import that could not be followed.
    Call,
}

/// An infrastructure file that could not be read at all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// The path as reports print it.
    pub file: String,
    pub span: Option<Span>,
    pub message: String,
}
