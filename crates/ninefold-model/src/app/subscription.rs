//! How events flow from one resource to the next, and the filters on the way.

use ninefold_syntax::Span;

use crate::{Address, Identity, RUN_TIME_MARKER};

/// A mapping, pipe, rule, subscription or notification that passes events on.
#[derive(Clone, Debug)]
pub struct Subscription {
    pub identity: Identity,
    pub feed: Feed,
    /// `None` for anything else, such as an endpoint or an email address.
    pub receiver: Option<Address>,
}

/// The events that something listens to.
#[derive(Clone, Debug)]
pub struct Feed {
    pub source: Address,
    pub filter: Filter,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Filter {
    Everything,
    /// A bucket's notification. `events` are such as `s3:ObjectCreated:*`.
    Objects {
        events: Vec<String>,
        prefix: String,
        suffix: String,
    },
    /// Event patterns, any one of which must hold in all its fields.
    Patterns(Vec<Vec<FieldTest>>),
    /// There is one, and what it lets through can't be told.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct FieldTest {
    /// Dotted: `detail.bucket.name`.
    pub path: String,
    /// Those of its comparisons that are understood.
    pub any_of: Vec<FieldMatch>,
}

#[derive(Clone, Debug)]
pub enum FieldMatch {
    Equals(String),
    Prefix(String),
    Suffix(String),
    AnythingBut(Vec<String>),
}

/// What is known of an event, by dotted path. Texts have markers as in [`Parameter`](crate::Parameter).
#[derive(Clone, Debug, Default)]
pub struct EventFields(pub Vec<(String, String)>);

impl EventFields {
    /// The kind of a bucket's or a table's event: `s3:ObjectCreated:Put`, `MODIFY`.
    pub const NAME: &'static str = "eventName";
    pub const OBJECT_KEY: &'static str = "detail.object.key";

    fn get(&self, path: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == path).map(|(_, value)| value.as_str())
    }
}

impl Filter {
    /// Whether the event passes, whatever the parts of it that are not known.
    pub fn surely_admits(&self, event: &EventFields) -> bool {
        match self {
            Self::Everything => true,
            Self::Unknown => false,
            Self::Objects { events, prefix, suffix } => {
                let name = event.get(EventFields::NAME).unwrap_or_default();
                let key = event.get(EventFields::OBJECT_KEY).unwrap_or(RUN_TIME_MARKER);
                events.iter().any(|listed| name.starts_with(listed.trim_end_matches('*')))
                    && key.starts_with(prefix)
                    && key.ends_with(suffix)
            }
            Self::Patterns(patterns) => {
                let holds = |test: &FieldTest| {
                    let value = event.get(&test.path);
                    value.is_some_and(|value| test.any_of.iter().any(|it| it.surely_holds(value)))
                };
                patterns.iter().any(|tests| tests.iter().all(holds))
            }
        }
    }

    /// Whether a pattern looks at a field whose path begins so.
    pub fn reads(&self, path: &str) -> bool {
        self.tests().any(|test| test.path.starts_with(path))
    }

    fn tests(&self) -> impl Iterator<Item = &FieldTest> {
        let patterns = if let Self::Patterns(patterns) = self { &patterns[..] } else { &[] };
        patterns.iter().flatten()
    }

    /// Whether a pattern asks for this very value in a field.
    pub fn asks_for(&self, path: &str, value: &str) -> bool {
        let tests = self.tests().filter(|test| test.path == path);
        tests
            .flat_map(|test| &test.any_of)
            .any(|comparison| matches!(comparison, FieldMatch::Equals(asked) if asked == value))
    }
}

impl FieldMatch {
    fn surely_holds(&self, value: &str) -> bool {
        match self {
            Self::Equals(expected) => value == expected,
            Self::Prefix(prefix) => value.starts_with(prefix),
            Self::Suffix(suffix) => value.ends_with(suffix),
            Self::AnythingBut(refused) => {
                !value.contains("${") && refused.iter().all(|it| it != value && !it.contains("${"))
            }
        }
    }
}
