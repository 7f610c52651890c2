//! Maven's and MSBuild's files, as lists of elements.

use camino::Utf8Path;
use ninefold_syntax::Span;

use super::Repository;

pub(super) struct Element {
    pub name: String,
    pub parent: String,
    /// Its attributes and its children's texts, by name in lower case. Its own text has no name.
    values: Vec<(String, String, Span)>,
}

impl Element {
    pub(super) fn get(&self, name: &str) -> Option<(&str, &Span)> {
        self.values.iter().find(|it| it.0 == name).map(|(_, text, span)| (text.as_str(), span))
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.get(name).map_or("", |it| it.0)
    }
}

/// A file's elements. A missing or broken file has none.
pub(super) fn elements(repository: &Repository, path: &Utf8Path) -> Vec<Element> {
    let Some(source) = repository.read(path).filter(|it| is_shallow(it.text())) else {
        return Vec::new();
    };
    let Ok(document) = roxmltree::Document::parse(source.text()) else { return Vec::new() };
    let element = |node: roxmltree::Node| {
        let text = |name: &str, holder: roxmltree::Node| {
            let inner = holder.first_child().filter(roxmltree::Node::is_text)?;
            Some((name.to_lowercase(), inner.text()?.trim().to_owned(), source.span(inner.range())))
        };
        let attributes = node
            .attributes()
            .map(|it| (it.name().to_lowercase(), it.value().to_owned(), source.span(it.range())));
        let children = node.children().filter_map(|it| text(it.tag_name().name(), it));
        Element {
            name: node.tag_name().name().to_owned(),
            parent: node.parent().map_or("", |it| it.tag_name().name()).to_owned(),
            values: attributes.chain(children).chain(text("", node)).collect(),
        }
    };
    document.descendants().filter(roxmltree::Node::is_element).map(element).collect()
}

/// The parser recurses for each level.
fn is_shallow(text: &str) -> bool {
    let mut depth = 0_usize;
    text.split('<').all(|tag| {
        let closes_itself = tag.split('>').next().is_some_and(|it| it.ends_with('/'))
            || tag.starts_with(['!', '?']);
        depth = if tag.starts_with('/') {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(!closes_itself)
        };
        depth < 256
    })
}

/// A value with the properties in it filled in. Its place is where the number is written.
pub(super) fn expanded<'e>(
    value: (&'e str, &'e Span),
    property: &dyn Fn(&str) -> Option<(&'e str, &'e Span)>,
) -> (&'e str, &'e Span) {
    const MOST_STEPS: usize = 8;
    let next = |(text, _): &(&str, _)| {
        property(text.strip_prefix('$')?.trim_matches(['{', '}', '(', ')']))
    };
    std::iter::successors(Some(value), next).take(MOST_STEPS).last().unwrap_or(value)
}
