//! New HCL, written as `terraform fmt` would.

use std::fmt::Write;

/// What a name stands before.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Item {
    /// An expression on one line.
    Value(String),
    Nested(Nest, Content),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Nest {
    Block,
    Object,
    /// An object inside `jsonencode`.
    Json,
    /// A list of one object.
    Listed,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Content(pub(super) Vec<(String, Item)>);

pub(super) fn quoted(text: &str) -> String {
    format!("\"{text}\"")
}

impl Content {
    pub(super) fn of<const N: usize>(values: [(&str, &str); N]) -> Self {
        Self(values.map(|(name, value)| (name.to_owned(), Item::Value(value.to_owned()))).into())
    }

    pub(super) fn with(mut self, name: &str, nest: Nest, inner: Self) -> Self {
        self.0.push((name.to_owned(), Item::Nested(nest, inner)));
        self
    }

    /// Of two values the earlier stands.
    pub(super) fn merge(&mut self, other: Self) {
        for (name, item) in other.0 {
            match (self.0.iter_mut().find(|(known, _)| *known == name), item) {
                (Some((_, Item::Nested(_, own))), Item::Nested(_, more)) => own.merge(more),
                (Some(_), _) => {}
                (None, item) => self.0.push((name, item)),
            }
        }
    }

    /// The longest name of those that have a value on one line.
    pub(super) fn width(&self) -> Option<usize> {
        self.values().map(|(name, _)| name.len()).max()
    }

    fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, item)| match item {
            Item::Value(value) => Some((name.as_str(), value.as_str())),
            Item::Nested(..) => None,
        })
    }

    /// The values with their `=` in one column, then what is nested. Each line follows a `\n`.
    pub(super) fn lines(&self, indent: &str, unit: &str, width: usize) -> String {
        let mut text = String::new();
        for (name, value) in self.values() {
            _ = write!(text, "\n{indent}{name:width$} = {value}");
        }
        for (name, item) in &self.0 {
            let Item::Nested(nest, inner) = item else { continue };
            let (open, close) = brackets(*nest);
            let gap = if text.is_empty() { "" } else { "\n" };
            let inner = inner.lines(&format!("{indent}{unit}"), unit, inner.width().unwrap_or(0));
            _ = write!(text, "{gap}\n{indent}{name} {open}{inner}\n{indent}{close}");
        }
        text
    }

    /// For an object on one line.
    pub(super) fn inline(&self) -> String {
        let member = |(name, item): &(String, Item)| match item {
            Item::Value(value) => format!("{name} = {value}"),
            Item::Nested(nest, inner) => {
                let (open, close) = brackets(*nest);
                format!("{name} {open} {} {close}", inner.inline())
            }
        };
        Vec::from_iter(self.0.iter().map(member)).join(", ")
    }
}

fn brackets(nest: Nest) -> (&'static str, &'static str) {
    match nest {
        Nest::Block => ("{", "}"),
        Nest::Object => ("= {", "}"),
        Nest::Json => ("= jsonencode({", "})"),
        Nest::Listed => ("= [{", "}]"),
    }
}
