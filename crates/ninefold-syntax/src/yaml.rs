//! YAML events to the shared tree. The parser leaves aliases and merge keys to us.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Tag};

use crate::tree::map_of;
use crate::{Entry, Node, Source, Span, SyntaxError, Value, limits};

/// Parses the first document of a YAML stream.
pub fn parse_yaml(source: &Source) -> Result<Node, SyntaxError> {
    let options = granit_parser::options! {
        flow_nesting_limit: limits::NESTING,
        block_nesting_limit: limits::NESTING,
    };
    let mut builder = Builder { source, open: Vec::new(), anchors: HashMap::new(), nodes: 0 };
    let mut root = None;
    for next in Parser::new_from_str_with_options(source.text(), options) {
        let (event, place) = next.map_err(|error| builder.scan_error(&error))?;
        if matches!(event, Event::DocumentEnd { .. }) {
            break;
        }
        root = builder.take(event, &place)?.or(root);
    }
    Ok(root.unwrap_or_else(|| Node { value: Value::Null, tag: None, span: source.span(0..0) }))
}

struct Builder<'a> {
    source: &'a Source,
    open: Vec<Collection>,
    anchors: HashMap<usize, Measured>,
    nodes: usize,
}

/// A node with the size that it would have if its aliases were copies.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    height: usize,
}

struct Collection {
    start: Span,
    tag: Option<Arc<str>>,
    anchor: usize,
    children: Vec<Node>,
    nodes_before: usize,
    tallest_child: usize,
}

impl Builder<'_> {
    /// Returns the root once it is complete.
    fn take(
        &mut self,
        event: Event<'_>,
        place: &granit_parser::Span,
    ) -> Result<Option<Node>, SyntaxError> {
        let range = place.byte_range().unwrap_or_default();
        let start =
            place.tag_start().and_then(|marker| marker.byte_offset()).unwrap_or(range.start);
        let span = self.source.span(start..range.end);
        let (finished, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && tag.is_none()
                    && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                let value =
                    if is_null { Value::Null } else { Value::Scalar(value.as_ref().into()) };
                // A block scalar's span runs on into the next line's indent.
                let written = self.source.text().get(start..range.end).unwrap_or_default();
                let span = self.source.span(start..start + written.trim_end().len());
                self.count(1, &span)?;
                let node = Node { value, tag: local_tag(tag.as_deref()), span };
                (Measured { node, size: 1, height: 0 }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let Some(target) = self.anchors.get(&anchor_id).cloned() else {
                    return Err(SyntaxError {
                        message: "this alias is inside its own anchor".to_owned(),
                        span,
                    });
                };
                self.count(target.size, &span)?;
                (target, 0)
            }
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                let nodes_before = self.nodes;
                self.count(1, &span)?;
                self.open.push(Collection {
                    start: span,
                    tag: local_tag(tag.as_deref()),
                    anchor: anchor_id,
                    children: Vec::new(),
                    nodes_before,
                    tallest_child: 0,
                });
                return Ok(None);
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(collection) = self.open.pop() else { return Ok(None) };
                let anchor = collection.anchor;
                (self.close(collection, matches!(event, Event::MappingEnd { .. }), &span), anchor)
            }
            _ => return Ok(None),
        };
        if self.open.len() + finished.height > limits::NESTING {
            return Err(SyntaxError::too_deep(finished.node.span));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, finished.clone());
        }
        let Some(parent) = self.open.last_mut() else { return Ok(Some(finished.node)) };
        parent.tallest_child = parent.tallest_child.max(finished.height);
        parent.children.push(finished.node);
        Ok(None)
    }

    fn close(&self, collection: Collection, is_map: bool, end: &Span) -> Measured {
        // A block collection's end marker comes after any trailing comments.
        let last = match collection.children.last() {
            Some(child) if !matches!(end.text(), "]" | "}") => &child.span,
            _ => end,
        };
        let span = collection.start.through(last);
        let value = if is_map {
            merged_map(collection.children)
        } else {
            Value::List(collection.children.into())
        };
        Measured {
            node: Node { value, tag: collection.tag, span },
            size: self.nodes - collection.nodes_before,
            height: collection.tallest_child + 1,
        }
    }

    fn count(&mut self, nodes: usize, span: &Span) -> Result<(), SyntaxError> {
        self.nodes += nodes;
        if self.nodes > limits::NODES {
            Err(SyntaxError::too_many_nodes(span.clone()))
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
    tag.filter(|tag| tag.handle() == "!").map(|tag| tag.suffix().into())
}

/// Pairs keys with values. A map's own keys beat merged ones, and an earlier merge beats a later.
fn merged_map(children: Vec<Node>) -> Value {
    let mut own = Vec::with_capacity(children.len() / 2);
    let mut merged = Vec::new();
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        let name = match key.value {
            Value::Scalar(name) => name,
            _ => key.span.text().into(),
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
