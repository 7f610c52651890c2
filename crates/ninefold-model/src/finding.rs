//! What an audit comes to.

use ninefold_syntax::Span;

use crate::{Chain, Gap, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Note,
    Warning,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One cause, with every line that has a part in it.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub level: Level,
    /// The resources that it affects. The first is the one at `primary`.
    pub subjects: Vec<String>,
    /// What is wrong, without naming the resource, so that findings which differ only in that can be folded.
    pub message: String,
    pub primary: Label,
    pub related: Vec<Label>,
    /// What to change, with the value.
    pub help: Option<String>,
    /// What a note holds under.
    pub assumptions: Vec<String>,
}

impl Finding {
    /// The message, with the resources that it is about.
    pub fn headline(&self) -> String {
        match &self.subjects[..] {
            [] => self.message.clone(),
            [only] => format!("{only}: {}", self.message),
            [first, second] => format!("{first} and {second}: {}", self.message),
            [first, others @ ..] => {
                format!("{first} and {} others: {}", others.len(), self.message)
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Report {
    /// Worst first.
    pub chains: Vec<Chain>,
    /// Gravest first.
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    pub problems: Vec<Problem>,
    pub coverage: Coverage,
}

/// How much was read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub templates: usize,
    pub workflows: usize,
    pub functions: usize,
    /// Functions whose code was found and read.
    pub functions_read: usize,
    /// Of those, the ones in which every call was followed.
    pub functions_resolved: usize,
}
