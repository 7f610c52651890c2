//! TOML as the same spanned tree that YAML and JSON give.

use ninefold_syntax::{Entry, Node, Source, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// `None` if the text is not valid TOML. The parser limits how deep values nest.
pub(super) fn parse_toml(source: &Source) -> Option<Node> {
    let table = DeTable::parse(source.text()).ok()?;
    Some(Node { value: map(source, table.get_ref()), tag: None, span: source.span(table.span()) })
}

fn map(source: &Source, table: &DeTable) -> Value {
    let entries = table.iter().map(|(key, value)| Entry {
        key: key.get_ref().as_ref().into(),
        key_span: source.span(key.span()),
        value: node(source, value),
    });
    Value::Map(entries.collect())
}

fn node(source: &Source, spanned: &Spanned<DeValue>) -> Node {
    let span = source.span(spanned.span());
    let value = match spanned.get_ref() {
        DeValue::String(text) => Value::Scalar(text.as_ref().into()),
        DeValue::Array(items) => Value::List(items.iter().map(|item| node(source, item)).collect()),
        DeValue::Table(table) => map(source, table),
        _ => Value::Scalar(span.text().into()),
    };
    Node { value, tag: None, span }
}
