//! New values, and how to write them as their document writes its own.

use std::fmt::Write;

use crate::{Node, Value};

/// A value to be written.
#[derive(Clone, Debug, PartialEq)]
pub enum Fragment {
    Text(String),
    Number(u64),
    True,
    /// A scalar with a local YAML tag, such as `!Ref Jobs`.
    Tagged(&'static str, String),
    /// A scalar as its document has it already.
    Written(String),
    List(Vec<Fragment>),
    /// A short list, on one line.
    Row(Vec<Fragment>),
    Map(Vec<(String, Fragment)>),
}

impl Fragment {
    pub fn map<const N: usize>(entries: [(&str, Self); N]) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// Takes in another's keys and items. Of two scalars the later stands.
    pub fn merge(&mut self, other: Self) {
        match (self, other) {
            (Self::Map(own), Self::Map(more)) => {
                for (key, value) in more {
                    match own.iter_mut().find(|(known, _)| *known == key) {
                        Some((_, known)) => known.merge(value),
                        None => own.push((key, value)),
                    }
                }
            }
            (Self::List(own), Self::List(mut more)) => {
                more.retain(|item| !own.contains(item));
                own.append(&mut more);
            }
            (own, other) => *own = other,
        }
    }
}

impl From<&str> for Fragment {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<u64> for Fragment {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

/// The habits of one document.
pub(super) struct Style {
    pub(super) is_json: bool,
    pub(super) line_end: &'static str,
    /// One level of indentation. Empty in JSON that is all on one line.
    pub(super) indent: String,
    /// What stands between a key and its value.
    colon: String,
    /// A list's dashes stand further in than its key.
    indents_lists: bool,
}

impl Style {
    pub(super) fn of(root: &Node) -> Self {
        let source = root.span.source();
        let is_json = is_flow(root);
        let first = root.entries().first();
        let nested = root.entries().iter().filter(|it| !is_flow(&it.value));
        let sample = match is_json {
            true => first,
            false => nested.filter_map(|it| it.value.entries().first()).next(),
        };
        let indent = sample.map(|entry| source.indent_at(entry.key_span.range().start));
        let colon = first.filter(|_| is_json).and_then(|entry| {
            source.text().get(entry.key_span.range().end..entry.value.span.range().start)
        });
        Self {
            is_json,
            line_end: source.line_end(),
            indent: indent.filter(|it| is_json || !it.is_empty()).unwrap_or("  ").to_owned(),
            colon: colon.filter(|it| matches!(*it, ":" | " : ")).unwrap_or(": ").to_owned(),
            indents_lists: indents_lists(root).unwrap_or(true),
        }
    }

    /// A map's entries or a list's items in block YAML, each after a line end.
    pub(super) fn block(&self, fragment: &Fragment, indent: &str, out: &mut String) {
        match fragment {
            Fragment::Map(entries) => {
                for (key, value) in entries {
                    _ = write!(out, "{}{indent}{key}:", self.line_end);
                    self.block_value(value, indent, out);
                }
            }
            Fragment::List(items) => {
                for item in items {
                    let (mut lines, inside) = (String::new(), format!("{indent}  "));
                    self.block(item, &inside, &mut lines);
                    _ = write!(out, "{}{indent}- {}", self.line_end, lines.trim_start());
                }
            }
            scalar => out.push_str(&self.scalar(scalar, false)),
        }
    }

    /// What follows the colon of a key that stands at `indent`.
    pub(super) fn block_value(&self, value: &Fragment, indent: &str, out: &mut String) {
        match value {
            Fragment::List(_) if !self.indents_lists => self.block(value, indent, out),
            Fragment::List(_) | Fragment::Map(_) => {
                self.block(value, &format!("{indent}{}", self.indent), out);
            }
            scalar => _ = write!(out, " {}", self.scalar(scalar, false)),
        }
    }

    /// A value in brackets or braces, on lines of its own if it is given an indent.
    pub(super) fn flow(&self, fragment: &Fragment, indent: Option<&str>) -> String {
        let (open, close) = match fragment {
            Fragment::Map(_) => ('{', '}'),
            Fragment::List(_) => ('[', ']'),
            scalar => return self.scalar(scalar, true),
        };
        let inside = indent.map(|indent| format!("{indent}{}", self.indent));
        let members = self.members(fragment, inside.as_deref());
        let last = indent.map(|indent| format!("{}{indent}", self.line_end)).unwrap_or_default();
        format!("{open}{}{last}{close}", members[1..].trim_start_matches(' '))
    }

    /// A map's entries or a list's items, each after a comma.
    pub(super) fn members(&self, fragment: &Fragment, indent: Option<&str>) -> String {
        let gap = match indent {
            Some(indent) => format!(",{}{indent}", self.line_end),
            None if self.colon == ":" => ",".to_owned(),
            None => ", ".to_owned(),
        };
        let value = |value: &Fragment| self.flow(value, indent.filter(|_| self.is_json));
        match fragment {
            Fragment::Map(entries) => {
                let entry = |(key, inner): &(String, Fragment)| {
                    let key = self.scalar(&Fragment::from(key.as_str()), true);
                    format!("{gap}{key}{}{}", self.colon, value(inner))
                };
                entries.iter().map(entry).collect()
            }
            Fragment::List(items) => items.iter().map(|it| gap.clone() + &value(it)).collect(),
            scalar => gap + &value(scalar),
        }
    }

    pub(super) fn scalar(&self, fragment: &Fragment, in_flow: bool) -> String {
        let text = |text: &str| match !self.is_json && is_plain(text, in_flow) {
            true => text.to_owned(),
            false => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        };
        match fragment {
            Fragment::Text(value) => text(value),
            Fragment::Written(written) => written.clone(),
            Fragment::Row(items) => self.flow(&Fragment::List(items.clone()), None),
            Fragment::Number(number) => number.to_string(),
            Fragment::True => "true".to_owned(),
            Fragment::Tagged(tag, value) => format!("!{tag} {}", text(value)),
            Fragment::List(_) | Fragment::Map(_) => self.flow(fragment, None),
        }
    }
}

/// Whether every YAML parser reads it, unquoted, as this very string.
fn is_plain(text: &str, in_flow: bool) -> bool {
    const KEYWORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    let is_safe = |c: char| {
        c.is_ascii_alphanumeric() || "$._-/ ".contains(c) || !in_flow && ":,'".contains(c)
    };
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '$')
        && text.chars().all(is_safe)
        && !text.contains(": ")
        && !text.ends_with([' ', ':'])
        && !KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// As the document's first block list has it.
fn indents_lists(node: &Node) -> Option<bool> {
    node.entries().iter().filter(|entry| !is_flow(&entry.value)).find_map(|entry| {
        let (Value::List(items), None) = (&entry.value.value, &entry.value.tag) else {
            return indents_lists(&entry.value);
        };
        let (key, item) = (entry.key_span.range().start, items.first()?.span.range().start);
        let source = node.span.source();
        (item > key).then(|| source.indent_at(item).len() > source.line_before(key).len())
    })
}

pub(super) fn is_flow(node: &Node) -> bool {
    let text = node.span.text();
    let after_anchor = text.strip_prefix('&').and_then(|it| it.split_once(char::is_whitespace));
    matches!(node.value, Value::Map(_) | Value::List(_))
        && after_anchor.map_or(text, |(_, rest)| rest.trim_start()).starts_with(['{', '['])
}
