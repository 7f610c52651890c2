//! Sets and adds values in YAML and JSON by editing byte ranges, so that comments, order, quoting,
//! indentation and line ends stay.

mod place;
mod style;

use std::cmp::Reverse;

use foldhash::HashMap;

pub use self::place::{Blocked, Place, Slot};
pub use self::style::Fragment;
use self::style::is_flow;
use crate::{Edit, Node, Span, Value};

/// Changes to any number of documents. Those that need the same missing key share it.
#[derive(Default)]
pub struct Patch {
    replacements: Vec<Edit>,
    additions: Vec<Addition>,
    /// Each addition's position, by its host's key or span, its depth, and what it follows.
    index: HashMap<(Span, usize, Option<Span>), usize>,
}

/// Entries for a map, or items for a list.
struct Addition {
    host: Place,
    after: Option<Place>,
    content: Fragment,
}

impl Patch {
    /// Gives a slot a value. A scalar that is there is replaced, and keeps its quotes.
    pub fn set(&mut self, slot: &Slot, value: impl Into<Fragment>) -> Result<(), Blocked> {
        let value = value.into();
        let Some(place) = slot.written().filter(|it| !is_blank(it.node())) else {
            return self.add(slot, value);
        };
        check_editable(place)?;
        let node = place.node();
        let is_scalar = !matches!(value, Fragment::List(_) | Fragment::Map(_));
        if !is_scalar || node.as_str().is_none() || node.span.text().contains('\n') {
            return Err(Blocked::Shape(place.span().clone(), "plain value"));
        }
        let text = place.style().scalar(&value, place.in_flow);
        let text = match node.span.text().chars().next() {
            Some(quote @ ('"' | '\'')) => format!("{quote}{}{quote}", text.trim_matches('"')),
            _ if node.span.text().parse::<u64>().is_ok() => unquoted_number(text),
            _ => text,
        };
        self.replacements.push(Edit { span: node.span.clone(), text });
        Ok(())
    }

    /// Adds an item to a list, which is made if it is missing.
    pub fn push(&mut self, slot: &Slot, item: impl Into<Fragment>) -> Result<(), Blocked> {
        self.add(slot, Fragment::List(vec![item.into()]))
    }

    fn add(&mut self, slot: &Slot, value: Fragment) -> Result<(), Blocked> {
        let Slot { host, after, missing, short_for } = slot.clone();
        let wrap = |inner, key| Fragment::Map(vec![(key, inner)]);
        let mut content = missing.into_iter().rev().fold(value, wrap);
        if let Some(key) = short_for.filter(|_| !host.node().span.text().contains('\n')) {
            host.check_unshared()?;
            let mut map =
                Fragment::map([(key, Fragment::Written(host.node().span.text().to_owned()))]);
            map.merge(content);
            content = map;
        } else {
            check_open(&host, after.as_ref(), &content)?;
        }
        let key = (host.span().clone(), host.depth, after.as_ref().map(|it| it.span().clone()));
        match self.index.get(&key) {
            Some(&at) => self.additions[at].content.merge(content),
            None => {
                self.index.insert(key, self.additions.len());
                self.additions.push(Addition { host, after, content });
            }
        }
        Ok(())
    }

    /// Where several insertions meet, the innermost comes first.
    pub fn into_edits(mut self) -> Vec<Edit> {
        self.additions.sort_by_key(|it| (Reverse(it.host.depth), it.after.is_none()));
        self.replacements.extend(self.additions.iter().flat_map(Addition::edits));
        self.replacements
    }
}

impl Addition {
    fn edits(&self) -> Vec<Edit> {
        let Self { host, after, content } = self;
        let (source, style) = (host.source(), host.style());
        let Some(last) = last_member(host, after.as_ref()) else { return self.filling() };
        let start = last.span().range().start;
        if host.in_flow || is_flow(host.node()) {
            let before = source.line_before(start);
            let indent = Some(before).filter(|it| it.trim().is_empty());
            let end = last.node().span.range().end;
            return vec![Edit::insert(source, end, style.members(content, indent))];
        }
        let mut text = String::new();
        let (end, column) = match content {
            Fragment::List(_) => (block_end(host), dash_column(host)),
            _ => (block_end(&last), source.line_before(start).len()),
        };
        let indent = " ".repeat(column);
        match content {
            Fragment::Map(entries) if after.is_some() && is_spaced(host, &last) => {
                for entry in entries {
                    text.push_str(style.line_end);
                    style.block(&Fragment::Map(vec![entry.clone()]), &indent, &mut text);
                }
            }
            _ => style.block(content, &indent, &mut text),
        }
        vec![Edit::insert(source, end, text)]
    }

    /// Takes the place of a null, `{}`, `[]` or a short form.
    fn filling(&self) -> Vec<Edit> {
        let (source, style) = (self.host.source(), self.host.style());
        let span = &self.host.node().span;
        let Some(key) = self.host.key.as_ref().filter(|_| !self.host.in_flow) else {
            let spreads = style.is_json && !style.indent.is_empty();
            let indent = spreads.then(|| source.indent_at(span.range().start));
            return vec![Edit { span: span.clone(), text: style.flow(&self.content, indent) }];
        };
        let key_end = key.range().end;
        let colon = key_end + source.text()[key_end..].find(':').map_or(0, |at| at + 1);
        let end = if is_unwritten(&self.host) { colon } else { span.range().end };
        let mut text = String::new();
        let indent = " ".repeat(source.line_before(key.range().start).len());
        style.block_value(&self.content, &indent, &mut text);
        // A comment on the key's line stays there.
        let line_end = if text.starts_with(' ') { end } else { source.end_of_line(end) };
        let rest = &source.text()[end..line_end];
        vec![Edit { span: source.span(colon..line_end), text: format!("{rest}{text}") }]
    }
}

/// Fails unless `host` can take more entries or items.
fn check_open(host: &Place, after: Option<&Place>, content: &Fragment) -> Result<(), Blocked> {
    match after {
        // Checking every key of a large map for each new one would take too long.
        Some(_) if !host.is_computed() => {}
        _ => check_editable(host)?,
    }
    let shape = match (&host.node().value, content) {
        (Value::Map(_), Fragment::Map(_)) | (Value::List(_), Fragment::List(_)) => None,
        (Value::Null, _) if host.key.is_some() && !(host.in_flow && is_unwritten(host)) => None,
        (_, Fragment::List(_)) => Some("list"),
        _ => Some("map"),
    };
    if let Some(shape) = shape {
        return Err(Blocked::Shape(host.span().clone(), shape));
    }
    if !is_blank(host.node()) && last_member(host, after).is_none() {
        return Err(Blocked::Shared(host.span().clone()));
    }
    Ok(())
}

fn check_editable(place: &Place) -> Result<(), Blocked> {
    place.check_unshared()?;
    if place.is_computed() { Err(Blocked::Computed(place.span().clone())) } else { Ok(()) }
}

fn unquoted_number(text: String) -> String {
    text.trim_matches('"').parse::<u64>().map_or(text, |number| number.to_string())
}

fn is_blank(node: &Node) -> bool {
    node.as_str().is_none() && node.items().is_empty() && node.entries().is_empty()
}

/// A key with nothing after it.
fn is_unwritten(place: &Place) -> bool {
    place.node().span.range().is_empty()
}

/// The entry or item that new ones follow. `None` if there is none whose end can be told.
fn last_member(host: &Place, after: Option<&Place>) -> Option<Place> {
    let last_entry = || host.own_entries().next_back().map(|entry| host.entry(entry));
    let last = after.cloned().or_else(last_entry).or_else(|| host.items().last())?;
    // An alias has the span of its anchor.
    let is_in_place = last.node().span.range().start >= last.span().range().start
        && last.check_unshared().is_ok()
        && !is_unwritten(&last);
    (is_in_place || !last.in_flow).then_some(last)
}

/// The end of the last line of a block entry, with the comments that are indented under it.
fn block_end(entry: &Place) -> usize {
    let (source, key) = (entry.source(), entry.span().range());
    let column = source.line_before(key.start).len();
    let mut end = source.end_of_line(written_end(entry.node()).max(key.end));
    let mut next = end;
    for line in source.text()[end..].split_inclusive('\n') {
        let (content, start) = (line.trim(), next);
        next += line.len();
        let indent = line.len() - line.trim_start().len();
        let is_item = indent == column && (content == "-" || content.starts_with("- "));
        match content {
            "" => {}
            _ if indent > column || is_item => end = source.end_of_line(start),
            _ if content.starts_with('#') => {}
            _ => break,
        }
    }
    end
}

/// Quoted text and brackets may go on at any indent, so lines alone don't tell where a value ends.
fn written_end(node: &Node) -> usize {
    let range = node.span.range();
    match (node.entries().last(), node.items().last()) {
        _ if is_flow(node) => range.end,
        (Some(entry), _) => written_end(&entry.value).max(entry.key_span.range().end),
        (_, Some(item)) => written_end(item),
        _ if range.is_empty() => 0,
        _ => range.end,
    }
}

fn dash_column(list: &Place) -> usize {
    let after_key = &list.source().text()[list.span().range().end..];
    let first = after_key.lines().skip(1).find(|line| line.trim_start().starts_with('-'));
    first.map_or(0, |line| line.len() - line.trim_start().len())
}

/// Whether a blank line sets an entry off from those round it, as one should if there are none.
fn is_spaced(map: &Place, entry: &Place) -> bool {
    let text = map.source().text();
    let before = text[..entry.span().range().start].trim_end_matches(' ').lines().rev();
    let mut after = text[block_end(entry)..].lines().skip(1);
    let is_blank = |line: &str| line.trim().is_empty();
    map.own_entries().nth(1).is_none()
        || after.next().is_some_and(is_blank)
        || before.map(str::trim).find(|line| !line.starts_with('#')).is_some_and(is_blank)
}
