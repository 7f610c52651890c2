//! What an audit comes to.

use ninefold_syntax::Span;

use crate::{Chain, Count, Explanation, Gap, Identity, Problem};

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
    pub subjects: Vec<Identity>,
    /// Tells it from the rule's other findings on the same resource, in words that survive moved
    /// lines and changed values: `dynamodb PutItem`, `queue Jobs`. It may be empty.
    pub topic: String,
    /// What can grow worse while it stays the same finding, such as the attempts.
    pub measure: Option<Count>,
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
    /// A finding at the rule's usual level.
    pub fn new(
        rule: &Explanation,
        subject: &Identity,
        message: impl Into<String>,
        primary: Label,
    ) -> Self {
        Self {
            rule: rule.id,
            level: rule.level,
            subjects: vec![subject.clone()],
            topic: String::new(),
            measure: None,
            message: message.into(),
            primary,
            related: Vec::new(),
            help: None,
            assumptions: Vec::new(),
        }
    }

    #[must_use]
    pub fn at_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    #[must_use]
    pub fn about(self, topic: impl Into<String>) -> Self {
        Self { topic: topic.into(), ..self }
    }

    #[must_use]
    pub fn measuring(self, measure: Count) -> Self {
        Self { measure: Some(measure), ..self }
    }

    /// Adds labels, leaving out any at a place that has one.
    #[must_use]
    pub fn labelled(mut self, labels: impl IntoIterator<Item = Label>) -> Self {
        for label in labels {
            if label.span != self.primary.span
                && self.related.iter().all(|known| known.span != label.span)
            {
                self.related.push(label);
            }
        }
        self
    }

    #[must_use]
    pub fn advising(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Makes it a note if there is anything that it holds only under.
    #[must_use]
    pub fn assuming(mut self, assumptions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.assumptions.extend(assumptions.into_iter().map(Into::into));
        if !self.assumptions.is_empty() {
            self.level = Level::Note;
        }
        self
    }

    /// The message, with the resources that it is about.
    pub fn headline(&self) -> String {
        let message = &self.message;
        let names = crate::fold(self.subjects.iter().map(Identity::label), |&name| name);
        match &names[..] {
            [] => message.clone(),
            [only] => format!("{}: {message}", only[0]),
            [first, second] => format!("{} and {}: {message}", first[0], second[0]),
            [first, others @ ..] => format!("{} and {} others: {message}", first[0], others.len()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

impl Label {
    pub fn new(span: &Span, text: impl Into<String>) -> Self {
        Self { span: span.clone(), text: text.into() }
    }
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
