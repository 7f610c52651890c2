//! `Fn::ForEach`: writes a fragment out once for each item of a collection.

use std::sync::Arc;

use ninefold_model::{Gap, Problem};
use ninefold_syntax::{Entry, Node, Span, Value};

use super::growth::{Growth, MACROS};
use super::{Call, Template};
use crate::remarks::gap_in_file;

pub(super) const PREFIX: &str = "Fn::ForEach::";

/// A collection's items, or why they are unknown.
type Collection = Result<Vec<Arc<str>>, String>;

/// The fragment that an entry repeats, if it is a loop.
pub(crate) fn loop_body(entry: &Entry) -> Option<&Node> {
    entry.value.items().get(2).filter(|_| entry.key.starts_with(PREFIX))
}

/// A loop over an unknown collection stays where it is, and makes its surroundings unknown.
pub(crate) fn expand_loops(
    template: &Template,
    evaluate: &dyn Fn(&Node) -> Collection,
) -> Result<Template, Problem> {
    let gaps = template.gaps.clone();
    let mut expander =
        Expander { evaluate, bindings: Vec::new(), growth: Growth::of(MACROS), gaps };
    let root = expander.expand(&template.root, 0)?;
    Ok(template.rewritten(root, expander.growth.size(), expander.gaps))
}

struct Expander<'a> {
    evaluate: &'a dyn Fn(&Node) -> Collection,
    /// Each enclosing loop's identifier and item, outermost first.
    bindings: Vec<(String, Arc<str>)>,
    growth: Growth,
    gaps: Vec<Gap>,
}

impl Expander<'_> {
    fn expand(&mut self, node: &Node, depth: usize) -> Result<Node, Problem> {
        if let Some(Call { name: "Ref", argument }) = Call::of(node)
            && let Some(item) = argument.as_str().and_then(|name| self.bound(name)).cloned()
        {
            self.growth.add(item.len(), depth, &node.span)?;
            return Ok(Node { value: Value::Scalar(item), tag: None, span: node.span.clone() });
        }
        self.growth.add(node.as_str().map_or(0, str::len), depth, &node.span)?;
        let value = match &node.value {
            Value::Null => Value::Null,
            Value::Scalar(text) => Value::Scalar(self.substitute(text, &node.span)?),
            Value::List(items) => {
                let items = items.iter().map(|item| self.expand(item, depth + 1));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            Value::Map(entries) => {
                let mut expanded = Vec::with_capacity(entries.len());
                self.expand_map(entries, depth, &mut expanded)?;
                Value::Map(expanded.into())
            }
        };
        Ok(Node { value, ..node.clone() })
    }

    fn expand_map(
        &mut self,
        entries: &[Entry],
        depth: usize,
        expanded: &mut Vec<Entry>,
    ) -> Result<(), Problem> {
        for entry in entries {
            let Some(body) = loop_body(entry) else {
                self.growth.add_text(entry.key.len(), &entry.key_span)?;
                expanded.push(Entry {
                    key: self.substitute(&entry.key, &entry.key_span)?,
                    key_span: entry.key_span.clone(),
                    value: self.expand(&entry.value, depth + 1)?,
                });
                continue;
            };
            let identifier = entry.value.items()[0].as_str().unwrap_or_default();
            let collection = self.expand(&entry.value.items()[1], depth + 1)?;
            let items = (self.evaluate)(&collection).unwrap_or_else(|why| {
                let reason = format!("the items of {} are unknown: {why}", entry.key);
                self.gaps.push(gap_in_file(&entry.key_span, reason, None));
                expanded.push(entry.clone());
                Vec::new()
            });
            for item in items {
                self.growth.add(0, depth, &entry.key_span)?;
                self.bindings.push((identifier.to_owned(), item));
                self.expand_map(body.entries(), depth, expanded)?;
                self.bindings.pop();
            }
        }
        Ok(())
    }

    fn bound(&self, identifier: &str) -> Option<&Arc<str>> {
        self.bindings.iter().rev().find(|(name, _)| name == identifier).map(|(_, item)| item)
    }

    /// Replaces `${Name}` with the item, and `&{Name}` with its letters and digits.
    fn substitute(&mut self, text: &Arc<str>, span: &Span) -> Result<Arc<str>, Problem> {
        if self.bindings.is_empty() || !text.contains('{') {
            return Ok(text.clone());
        }
        let mut written = String::with_capacity(text.len());
        for piece in text.split_inclusive('}') {
            let placeholder = piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{'));
            let Some((before, item)) = placeholder
                .filter(|(before, _)| before.ends_with(['$', '&']))
                .and_then(|(before, name)| Some((before, self.bound(name)?.clone())))
            else {
                written.push_str(piece);
                continue;
            };
            self.growth.add_text(item.len(), span)?;
            let (literal, sigil) = before.split_at(before.len() - 1);
            written.push_str(literal);
            written.extend(item.chars().filter(|c| sigil == "$" || c.is_ascii_alphanumeric()));
        }
        Ok(written.into())
    }
}
