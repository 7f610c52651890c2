//! YAML events to the shared tree. The parser leaves aliases and merge keys to us.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Tag};

use crate::interning::intern;
use crate::tree::map_of;
use crate::{Entry, Node, Source, SyntaxError, Value, limits};

/// Parses the first document of a YAML stream.
pub fn parse_yaml(source: &Source) -> Result<Node, SyntaxError> {
    let options = granit_parser::options! {
        flow_nesting_limit: limits::NESTING,
        block_nesting_limit: limits::NESTING,
    };
    let mut builder = Builder {
        source,
        open: Vec::new(),
        finished: Vec::new(),
        anchors: HashMap::default(),
        nodes: 0,
        aliased_bytes: 0,
    };
    let mut parser = Parser::new_from_str_with_options(source.text(), options);
    // Events are large, so they are looked at where they lie.
    while let Some(next) = &parser.next_event() {
        match next {
            Ok((Event::DocumentEnd { .. }, _)) => break,
            Ok((event, place)) => builder.take(event, place)?,
            Err(error) => return Err(builder.scan_error(error)),
        }
    }
    Ok(builder.finished.pop().unwrap_or_else(|| Node {
        value: Value::Null,
        tag: None,
        span: source.span(0..0),
    }))
}

struct Builder<'a> {
    source: &'a Source,
    open: Vec<Collection>,
    /// The children of all open collections, outermost first.
    finished: Vec<Node>,
    anchors: HashMap<usize, (Node, Extent)>,
    nodes: usize,
    aliased_bytes: usize,
}

/// The size that a node would have if its aliases were copies.
#[derive(Clone, Copy)]
struct Extent {
    nodes: usize,
    height: usize,
    /// What the aliases inside it stand for.
    aliased_bytes: usize,
}

struct Collection {
    start: usize,
    tag: Option<Arc<str>>,
    anchor: usize,
    first_child: usize,
    nodes_before: usize,
    aliased_before: usize,
    tallest_child: usize,
}

impl Builder<'_> {
    fn take(&mut self, event: &Event<'_>, place: &granit_parser::Span) -> Result<(), SyntaxError> {
        let range = place.byte_range().unwrap_or_default();
        let start =
            place.tag_start().and_then(|marker| marker.byte_offset()).unwrap_or(range.start);
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let opens_line = || {
                    self.source
                        .text()
                        .get(..start)
                        .is_some_and(|it| it.trim_end_matches(' ').ends_with('\n'))
                };
                // YAML takes it as part of the key, which then lands in the wrong map.
                if is_plain && value.starts_with('\u{a0}') && opens_line() {
                    let message = "this is not indented with spaces".to_owned();
                    return Err(SyntaxError { message, span: self.source.span(range) });
                }
                let is_null = is_plain
                    && tag.is_none()
                    && matches!(&**value, "" | "~" | "null" | "Null" | "NULL");
                let value = if is_null { Value::Null } else { Value::Scalar(intern(value)) };
                // A block scalar's span runs on into the next line's indent.
                let written = self.source.text().get(start..range.end).unwrap_or_default();
                let span = self.source.span(start..start + written.trim_ascii_end().len());
                self.count(1, range)?;
                self.finish(
                    Node { value, tag: local_tag(tag.as_deref()), span },
                    Extent { nodes: 1, height: 0, aliased_bytes: 0 },
                    *anchor_id,
                )
            }
            Event::Alias { anchor_id, .. } => {
                let Some((node, extent)) = self.anchors.get(anchor_id).cloned() else {
                    let message = "this alias is inside its own anchor".to_owned();
                    return Err(SyntaxError { message, span: self.source.span(range) });
                };
                self.count(extent.nodes, range.clone())?;
                self.aliased_bytes += node.span.range().len() + extent.aliased_bytes;
                if self.aliased_bytes as u64 > limits::FILE_BYTES {
                    let limit = limits::FILE_BYTES >> 20;
                    let message = format!("its aliases expand past the limit of {limit} MiB");
                    return Err(SyntaxError { message, span: self.source.span(range) });
                }
                self.finish(node, extent, 0)
            }
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                self.open.push(Collection {
                    start,
                    tag: local_tag(tag.as_deref()),
                    anchor: *anchor_id,
                    first_child: self.finished.len(),
                    nodes_before: self.nodes,
                    aliased_before: self.aliased_bytes,
                    tallest_child: 0,
                });
                self.count(1, range)
            }
            Event::SequenceEnd { .. } => {
                self.close(range, |children| Value::List(children.collect()))
            }
            Event::MappingEnd { .. } => self.close(range, merged_map),
            _ => Ok(()),
        }
    }

    fn close(
        &mut self,
        marker: Range<usize>,
        build: impl FnOnce(std::vec::Drain<'_, Node>) -> Value,
    ) -> Result<(), SyntaxError> {
        let Some(collection) = self.open.pop() else { return Ok(()) };
        // A block collection's end marker comes after any trailing comments.
        let is_flow = matches!(self.source.text().get(marker.clone()), Some("]" | "}"));
        let start =
            self.source.span(collection.start..if is_flow { marker.end } else { collection.start });
        let span = match self.finished[collection.first_child..].last() {
            Some(child) if !is_flow => start.through(&child.span),
            _ => start,
        };
        let value = build(self.finished.drain(collection.first_child..));
        let extent = Extent {
            nodes: self.nodes - collection.nodes_before,
            height: collection.tallest_child + 1,
            aliased_bytes: self.aliased_bytes - collection.aliased_before,
        };
        self.finish(Node { value, tag: collection.tag, span }, extent, collection.anchor)
    }

    #[inline]
    fn finish(&mut self, node: Node, extent: Extent, anchor: usize) -> Result<(), SyntaxError> {
        if self.open.len() + extent.height > limits::NESTING {
            return Err(SyntaxError::too_deep(node.span));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), extent));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.tallest_child = parent.tallest_child.max(extent.height);
        }
        self.finished.push(node);
        Ok(())
    }

    fn count(&mut self, nodes: usize, at: Range<usize>) -> Result<(), SyntaxError> {
        self.nodes += nodes;
        if self.nodes > limits::NODES {
            Err(SyntaxError::too_many_nodes(self.source.span(at)))
        } else {
            Ok(())
        }
    }

    fn scan_error(&self, error: &ScanError) -> SyntaxError {
        let at = error.marker().byte_offset().unwrap_or_default();
        let span = self.source.span(at..at + 1);
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => SyntaxError::too_deep(span),
            _ => SyntaxError { message: error.info(), span },
        }
    }
}

fn local_tag(tag: Option<&Tag>) -> Option<Arc<str>> {
    tag.filter(|tag| tag.handle() == "!").map(|tag| intern(tag.suffix()))
}

/// Pairs keys with values. A map's own keys beat merged ones, and an earlier merge beats a later.
fn merged_map(mut children: std::vec::Drain<'_, Node>) -> Value {
    let mut own = Vec::with_capacity(children.len() / 2);
    let mut merged = Vec::new();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        let name = match key.value {
            Value::Scalar(name) => name,
            // No reader looks for such a key, and they may nest.
            _ => key.span.text().chars().take(64).collect::<String>().into(),
        };
        if &*name == "<<" && matches!(value.value, Value::Map(_) | Value::List(_)) {
            let maps = value.items().iter().rev().chain([&value]);
            merged.extend(maps.flat_map(Node::entries).cloned());
        } else {
            own.push(Entry { key: name, key_span: key.span, value });
        }
    }
    if merged.is_empty() {
        return map_of(own);
    }
    merged.append(&mut own);
    map_of(merged)
}
