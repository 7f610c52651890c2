//! What a rule has to say.

use camino::Utf8Path;
use ninefold_syntax::Span;

use crate::{Count, Explanation, Identity, Level, Remedy};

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
    /// The same as changes of setting, for each subject. Empty if no setting mends it.
    pub remedies: Vec<Remedy>,
    /// What a note holds under.
    pub assumptions: Vec<String>,
    /// Why little is at stake, if that is what makes it a note.
    pub minor: Option<&'static str>,
    /// How grave it was in the baseline, if it has grown worse since.
    pub was: Option<Gravity>,
}

/// The two ways in which a finding can grow worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gravity {
    pub level: Level,
    pub measure: Option<Count>,
}

impl Gravity {
    /// A measure that only one of the two has says nothing.
    pub fn is_worse_than(self, other: Self) -> bool {
        self.level > other.level
            || self.measure.zip(other.measure).is_some_and(|(own, other)| own > other)
    }
}

/// What makes a finding on one resource the same from commit to commit: no line, value or message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint {
    /// The file that declares the resource.
    pub file: String,
    pub resource: String,
    pub rule: String,
    pub topic: String,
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
            remedies: Vec::new(),
            assumptions: Vec::new(),
            minor: None,
            was: None,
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

    /// Makes it a note if there is a reason why little is at stake.
    #[must_use]
    pub fn minor_if(self, reason: Option<&'static str>) -> Self {
        let level = if reason.is_some() { Level::Note } else { self.level };
        Self { level, minor: self.minor.or(reason), ..self }
    }

    pub fn gravity(&self) -> Gravity {
        Gravity { level: self.level, measure: self.measure }
    }

    /// Its fingerprint for one of its subjects, with the file's path relative to `folder`.
    pub fn fingerprint(&self, subject: &Identity, folder: &Utf8Path) -> Fingerprint {
        Fingerprint {
            file: relative(subject.span.source().path(), folder),
            resource: subject.label().to_owned(),
            rule: self.rule.to_owned(),
            topic: self.topic.clone(),
        }
    }

    /// How it has grown worse than in the baseline: `9 -> 30`, `warning -> error`, or both.
    pub fn worsening(&self) -> Option<String> {
        let was = self.was?;
        let measures = was.measure.zip(self.measure).filter(|(was, now)| was != now);
        let measure = measures.map(|(was, now)| format!("{was} -> {now}"));
        let level = (was.level != self.level)
            .then(|| format!("{} -> {}", was.level.name(), self.level.name()));
        Some(measure.into_iter().chain(level).collect::<Vec<_>>().join(", "))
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

/// One absolute path from another, with `/` on every system.
pub(crate) fn relative(path: &Utf8Path, folder: &Utf8Path) -> String {
    let shared = path.iter().zip(folder).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..");
    up.chain(path.iter().skip(shared)).collect::<Vec<_>>().join("/")
}
