//! Markers stand in text for what only a deployment settles.
//!
//! Each reads as an expression in Python and JavaScript, so inline code that has one inside an
//! interpolated string still parses.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

pub(super) use ninefold_model::IN_STACK;
use ninefold_syntax::Node;

use super::Scope;
use super::value::{Shape, Value};

pub(crate) const PSEUDO: &str = "AWS.";

#[derive(Clone, Copy)]
pub(crate) enum Piece<'a> {
    Literal(&'a str),
    /// What is inside `${...}`.
    Placeholder(&'a str),
}

/// Splits text at its placeholders, be they markers or the variables of a substitution.
pub(crate) fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if let Some((name, after)) = rest.strip_prefix("${").and_then(|open| open.split_once('}')) {
            rest = after;
            return Some(Piece::Placeholder(name));
        }
        let end = rest.find("${").filter(|&at| at > 0).unwrap_or(rest.len());
        let (literal, after) = rest.split_at(end);
        rest = after;
        (!literal.is_empty()).then_some(Piece::Literal(literal))
    })
}

/// Splits text at a delimiter, which a marker is taken not to hold.
pub(crate) fn split_outside_markers(text: &str, delimiter: &str) -> Vec<String> {
    let mut items = Vec::new();
    let mut current = String::new();
    for piece in pieces(text) {
        match piece {
            Piece::Placeholder(name) => current.extend(["${", name, "}"]),
            Piece::Literal(literal) => {
                for (at, part) in literal.split(delimiter).enumerate() {
                    if at > 0 {
                        items.push(std::mem::take(&mut current));
                    }
                    current.push_str(part);
                }
            }
        }
    }
    items.push(current);
    items
}

/// A name as a marker may have it.
pub(crate) fn tidy_marker(name: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_';
    if name.bytes().all(|byte| is_kept(byte.into())) {
        return name.to_owned();
    }
    name.chars().map(|c| if is_kept(c) { c } else { '_' }).collect()
}

impl Scope<'_> {
    pub(super) fn marker_text(self, name: &str, reason: impl FnOnce() -> String) -> String {
        let name = tidy_marker(name);
        let mut reasons = self.evaluator.reasons.borrow_mut();
        if !reasons.contains_key(name.as_str()) {
            reasons.insert(name.as_str().into(), reason().into());
        }
        ["${", &name, "}"].concat()
    }

    pub(super) fn marker(self, name: &str, reason: impl FnOnce() -> String) -> Value {
        Value::text(self.marker_text(name, reason))
    }

    /// The name or attribute that CloudFormation makes up for something in this stack.
    pub(crate) fn generated(self, name: &str) -> String {
        let reason = || format!("{name} is known only at deployment");
        self.marker_text(&[name, IN_STACK, &self.id.to_string()].concat(), reason)
    }

    /// An unknown value. Those with the same `content` and reason are the same value.
    pub(super) fn opaque(self, content: impl Hash, reason: &str) -> Value {
        let mut hasher = DefaultHasher::new();
        (self.id, content, reason).hash(&mut hasher);
        self.marker(&format!("unknown_{:x}", hasher.finish()), || reason.to_owned())
    }

    pub(super) fn unknown(self, node: &Node, reason: &str) -> Value {
        self.opaque(node.span.range(), reason)
    }

    pub(super) fn reason_for(self, marker: &str) -> Option<Arc<str>> {
        self.evaluator.reasons.borrow().get(marker).cloned()
    }

    /// Why text is not the deployed value, if it is not. A pseudo parameter is the last resort.
    pub(crate) fn unsettled(self, text: &str) -> Option<Arc<str>> {
        let markers = pieces(text).filter_map(|piece| match piece {
            Piece::Placeholder(name) => Some((name.starts_with(PSEUDO), self.reason_for(name)?)),
            Piece::Literal(_) => None,
        });
        markers.min_by_key(|(is_pseudo, _)| *is_pseudo).map(|(_, reason)| reason)
    }

    /// A value's text, or why it has none that can be relied on.
    pub(super) fn settle(self, value: &Value) -> Result<Arc<str>, Arc<str>> {
        match &value.shape {
            Shape::Text(text) => self.unsettled(text).map_or_else(|| Ok(text.clone()), Err),
            Shape::OneOf(_, reason) => Err(reason.clone()),
            Shape::Absent => Err("it has no value".into()),
            Shape::List(_) | Shape::Map(..) => Err("it is not a single value".into()),
        }
    }
}

/// What is inside the placeholder that is the whole of `text`.
pub(crate) fn sole_placeholder(text: &str) -> Option<&str> {
    text.strip_prefix("${")?.strip_suffix('}').filter(|name| !name.contains('}'))
}

/// Makes JSON of text that has a `${placeholder}` where a number will be.
pub(crate) fn quote_bare_placeholders(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let (mut in_string, mut escaped, mut in_placeholder) = (false, false, false);
    for (at, c) in text.char_indices() {
        if !in_string && !in_placeholder && text[at..].starts_with("${") {
            in_placeholder = true;
            quoted.push('"');
        }
        quoted.push(c);
        if in_placeholder && c == '}' {
            in_placeholder = false;
            quoted.push('"');
        }
        in_string ^= c == '"' && !escaped;
        escaped = in_string && c == '\\' && !escaped;
    }
    quoted
}
