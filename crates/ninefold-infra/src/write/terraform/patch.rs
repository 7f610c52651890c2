//! Sets and adds values in HCL by editing byte ranges. No line that is there is laid out anew.

use foldhash::HashMap;
use ninefold_syntax::{Blocked, Edit, Span};

use super::content::{Content, Item, Nest};
use crate::terraform::syntax::{Block, Expr, Form};

/// Where a value is, or would be once the blocks and objects that lead to it are added.
#[derive(Clone)]
pub(super) struct Cursor<'b> {
    host: Host<'b>,
    missing: Vec<(String, Nest)>,
}

#[derive(Clone, Copy)]
enum Host<'b> {
    Block(&'b Block),
    /// An object that is written out.
    Object(&'b Expr),
    /// A map that is worked out, which `merge` can add to.
    Merged(&'b Expr),
    /// The file, after a block.
    After(&'b Block),
}

/// Changes to any number of files. Those that need the same missing block share it.
#[derive(Default)]
pub(crate) struct Patch {
    replacements: Vec<Edit>,
    additions: Vec<Addition>,
    index: HashMap<(Span, bool), usize>,
}

struct Addition {
    kind: Kind,
    /// What it goes in or after.
    extent: Span,
    /// The first name and the last member in that.
    members: Option<(Span, Span)>,
    content: Content,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Block,
    Object,
    Merged,
    After,
}

impl<'b> Cursor<'b> {
    pub(super) fn inside(block: &'b Block) -> Self {
        Self { host: Host::Block(block), missing: Vec::new() }
    }

    /// A new resource that follows a block.
    pub(super) fn after(block: &'b Block, kind: &str, name: &str) -> Self {
        let header = format!("resource \"{kind}\" \"{name}\"");
        Self { host: Host::After(block), missing: vec![(header, Nest::Block)] }
    }

    pub(super) fn get(&self, name: &str) -> Option<&'b Expr> {
        match self.host {
            _ if !self.missing.is_empty() => None,
            Host::Block(block) => block.body.attribute(name).map(|it| &it.value),
            Host::Object(Expr { form: Form::Object(members), .. }) => {
                let is_it = |key: &Expr| matches!(&key.form, Form::Text(text) if **text == *name);
                members.iter().rev().find(|(key, _)| is_it(key)).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    /// `nest` says how to write it if it is missing.
    pub(super) fn enter(&self, name: &str, nest: Nest) -> Result<Self, Blocked> {
        let at = |host| Ok(Self { host, missing: Vec::new() });
        if let (Host::Block(outer), true) = (self.host, self.missing.is_empty())
            && let Some(block) = outer.body.blocks.iter().find(|block| block.name() == name)
        {
            let is_dynamic = &*block.kind == "dynamic";
            return if is_dynamic {
                Err(Blocked::Computed(block.header.clone()))
            } else {
                at(Host::Block(block))
            };
        }
        match self.get(name) {
            Some(value) => written_object(value)
                .map_or(Err(Blocked::Computed(value.span.clone())), |it| at(Host::Object(it))),
            None => {
                let missing = [&self.missing[..], &[(name.to_owned(), nest)]].concat();
                Ok(Self { host: self.host, missing })
            }
        }
    }

    pub(super) fn block(&self, path: &str) -> Result<Self, Blocked> {
        path.split('.').try_fold(self.clone(), |at, name| at.enter(name, Nest::Block))
    }

    /// A map whose entries are to be overridden here, wherever the others come from.
    pub(super) fn overriding(&self, name: &str) -> Result<Self, Blocked> {
        self.enter(name, Nest::Object).or_else(|blocked| match self.get(name) {
            Some(value) => Ok(Self { host: Host::Merged(value), missing: Vec::new() }),
            None => Err(blocked),
        })
    }
}

/// The object whose entries win: itself, or the last argument of `merge` or `jsonencode`.
fn written_object(value: &Expr) -> Option<&Expr> {
    match &value.form {
        Form::Object(_) if value.span.text().starts_with('{') => Some(value),
        Form::Call(call) if matches!(&*call.name, "merge" | "jsonencode") && !call.expands => {
            written_object(call.arguments.last()?)
        }
        _ => None,
    }
}

fn is_literal(value: &Expr) -> bool {
    matches!(value.form, Form::Null | Form::Bool(_) | Form::Number(_) | Form::Text(_))
        || value.span.text() == "-1"
}

impl Patch {
    pub(super) fn set(
        &mut self,
        at: &Cursor<'_>,
        name: &str,
        value: impl ToString,
    ) -> Result<(), Blocked> {
        let value = value.to_string();
        let Some(old) = at.get(name) else {
            self.add(at, Content::of([(name, &value)]));
            return Ok(());
        };
        let (bare, span) = (value.trim_matches('"'), old.span.clone());
        let text = match (&old.form, bare.parse::<u64>()) {
            _ if span.text() == value => return Ok(()),
            _ if !is_literal(old) => return Err(Blocked::Computed(span)),
            (Form::Text(_), Ok(_)) => format!("\"{bare}\""),
            (Form::Number(_), Ok(_)) => bare.to_owned(),
            _ => value,
        };
        self.replacements.push(replacement(span, text));
        Ok(())
    }

    /// Adds an item to a list, which is made if it is missing.
    pub(super) fn push(&mut self, at: &Cursor<'_>, name: &str, item: &str) -> Result<(), Blocked> {
        let Some(list) = at.get(name) else { return self.set(at, name, format!("[{item}]")) };
        let (Form::List(items), source) = (&list.form, list.span.source()) else {
            return Err(Blocked::Computed(list.span.clone()));
        };
        let edit = match items.last().map(|last| last.span.range()) {
            Some(last) if source.line_before(last.start).trim().is_empty() => {
                let text =
                    format!(",{}{}{item}", source.line_end(), source.line_before(last.start));
                Edit::insert(source, last.end, text)
            }
            Some(last) => Edit::insert(source, last.end, format!(", {item}")),
            None => Edit::insert(source, list.span.range().start + 1, item.to_owned()),
        };
        if !self.replacements.contains(&edit) {
            self.replacements.push(edit);
        }
        Ok(())
    }

    /// For names that are not there yet.
    pub(super) fn add(&mut self, at: &Cursor<'_>, content: Content) {
        let wrap =
            |inner, (name, nest): &(String, Nest)| Content::default().with(name, *nest, inner);
        let content = at.missing.iter().rev().fold(content, wrap);
        let (kind, extent, mut members): (_, _, Vec<Span>) = match at.host {
            Host::Block(block) => {
                let blocks = block.body.blocks.iter().map(|it| it.extent.clone());
                (
                    Kind::Block,
                    &block.extent,
                    block.body.attributes.iter().map(|it| it.span()).chain(blocks).collect(),
                )
            }
            Host::Object(Expr { form: Form::Object(members), span }) => (
                Kind::Object,
                span,
                members.iter().map(|(key, value)| key.span.through(&value.span)).collect(),
            ),
            Host::Object(value) | Host::Merged(value) => (Kind::Merged, &value.span, Vec::new()),
            Host::After(block) => (Kind::After, &block.extent, Vec::new()),
        };
        members.sort();
        let next = self.additions.len();
        match self
            .additions
            .get_mut(*self.index.entry((extent.clone(), kind == Kind::After)).or_insert(next))
        {
            Some(known) => known.content.merge(content),
            None => {
                let members = members.first().cloned().zip(members.last().cloned());
                self.additions.push(Addition { kind, extent: extent.clone(), members, content });
            }
        }
    }

    /// Where several insertions meet, the innermost comes first.
    pub(crate) fn into_edits(mut self) -> Vec<Edit> {
        self.additions.sort_by_key(|it| (it.kind == Kind::After, it.extent.range().len()));
        self.replacements.extend(self.additions.iter().flat_map(Addition::edits));
        self.replacements
    }
}

impl Addition {
    fn edits(&self) -> Vec<Edit> {
        let (source, range) = (self.extent.source(), self.extent.range());
        let edit = |range, text: String| Edit {
            span: source.span(range),
            text: text.replace('\n', source.line_end()),
        };
        let insert = |at: usize, text| edit(at..at, text);
        let (close, outer) = (range.end - 1, source.indent_at(range.start));
        let before_close = source.text()[..close].trim_end().len();
        let is_spread =
            self.extent.text().contains('\n') && source.line_before(close).trim().is_empty();
        let unit = indent_unit(source.text());
        let (deeper, width) = (format!("{outer}{unit}"), self.content.width().unwrap_or(0));
        match (self.kind, &self.members) {
            (Kind::After, _) => {
                let text = format!("\n{}", self.content.lines("", unit, 0));
                vec![insert(source.end_of_line(range.end), text)]
            }
            (Kind::Merged, _) => {
                let more = format!(", {{ {} }})", self.content.inline());
                vec![insert(range.start, "merge(".to_owned()), insert(range.end, more)]
            }
            (_, Some((_, last))) if is_spread => {
                let indent = source.indent_at(last.range().start);
                let follows = source.end_of_line(last.range().end)
                    <= source.end_of_line(before_close)
                    && !source.text()[last.range().end..before_close].contains('\n');
                let (gap, width) =
                    match column_of(last).filter(|&it| follows && (1..=it).contains(&width)) {
                        Some(column) => ("", column),
                        None => ("\n", width),
                    };
                vec![insert(
                    source.end_of_line(before_close),
                    format!("{gap}{}", self.content.lines(indent, unit, width)),
                )]
            }
            (_, None) if is_spread => {
                vec![insert(
                    source.end_of_line(before_close),
                    self.content.lines(&deeper, unit, width),
                )]
            }
            (Kind::Object, Some((_, last))) => {
                vec![insert(last.range().end, format!(", {}", self.content.inline()))]
            }
            (Kind::Object, None) => {
                vec![edit(before_close..close, format!(" {} ", self.content.inline()))]
            }
            // A block on one line may hold one attribute at most.
            (Kind::Block, members) => {
                let opening = members.as_ref().map(|(first, _)| {
                    let start = first.range().start;
                    edit(source.text()[..start].trim_end().len()..start, format!("\n{deeper}"))
                });
                let gap = if opening.is_some() { "\n" } else { "" };
                let rest = format!("{gap}{}\n{outer}", self.content.lines(&deeper, unit, width));
                opening.into_iter().chain([edit(before_close..close, rest)]).collect()
            }
        }
    }
}

/// How wide the name of an attribute on one line is, with its padding.
fn column_of(member: &Span) -> Option<usize> {
    let (name, _) = member.text().split_once(" = ").filter(|_| !member.text().contains('\n'))?;
    (!name.contains('{')).then_some(name.len())
}

/// That of the first line in the file's first resource or module.
fn indent_unit(text: &str) -> &str {
    let opens = |line: &&str| {
        line.ends_with('{') && (line.starts_with("resource ") || line.starts_with("module "))
    };
    let mut inside = text.lines().skip_while(|line| !opens(line)).skip(1);
    let first = inside.find(|line| !line.trim().is_empty()).unwrap_or_default();
    Some(&first[..first.len() - first.trim_start().len()])
        .filter(|it| !it.is_empty())
        .unwrap_or("  ")
}

/// Replaces a value, keeping a comment that is lined up after it in its column.
fn replacement(old: Span, text: String) -> Edit {
    let (source, range) = (old.source(), old.range());
    let rest = &source.text()[range.end..source.end_of_line(range.end)];
    let gap = rest.len() - rest.trim_start_matches(' ').len();
    match gap > 1 && rest[gap..].starts_with(['#', '/']) {
        true => {
            let text = format!("{text:width$} ", width = range.len() + gap - 1);
            Edit { span: source.span(range.start..range.end + gap), text }
        }
        false => Edit { span: old, text },
    }
}

impl From<(&str, String)> for Content {
    fn from((name, value): (&str, String)) -> Self {
        Self(vec![(name.to_owned(), Item::Value(value))])
    }
}
