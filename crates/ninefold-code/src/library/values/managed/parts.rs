//! A library's object as a record, called a *part*, that says its kind.

use crate::machine::{At, Machine, ObjectId, Value};

const KIND: &str = "%part";

pub(in crate::library) fn part(m: &mut Machine<'_>, kind: &str, at: At) -> Value {
    m.heap.record([(KIND, kind.into())], false).written_at(at)
}

pub(in crate::library) fn part_with<'n>(
    m: &mut Machine<'_>,
    kind: &str,
    fields: impl IntoIterator<Item = (&'n str, Value)>,
    at: At,
) -> Value {
    let part = part(m, kind, at);
    fields.into_iter().for_each(|(name, value)| m.set_member(&part, name, value));
    part
}

pub(in crate::library) fn kind_of<'m>(m: &'m Machine<'_>, value: &Value) -> Option<&'m str> {
    m.heap.field(value.object()?, KIND)?.text()
}

/// Adds to the list in a part's field. Copies of the part keep the list that they had.
pub(in crate::library) fn append(
    m: &mut Machine<'_>,
    part: &Value,
    name: &str,
    more: impl IntoIterator<Item = Value>,
) {
    let items = listed(m, part, name).into_iter().chain(more).collect();
    let list = m.heap.list(items, false);
    m.set_member(part, name, list);
}

pub(in crate::library) fn listed(m: &Machine<'_>, part: &Value, name: &str) -> Vec<Value> {
    let lists = m.field_of(part, name).map(|it| it.usable_options()).unwrap_or_default();
    lists.iter().filter_map(|it| m.items(it)).max_by_key(Vec::len).unwrap_or_default()
}

/// A copy of a part, as one of another kind.
pub(in crate::library) fn recast(m: &mut Machine<'_>, part: &Value, kind: &str) -> Value {
    let copy = part.derive(part.object().map(|id| m.heap.copy(id)));
    m.set_member(&copy, KIND, kind.into());
    copy
}

/// What has been put by for the whole process.
pub(in crate::library) fn state() -> Value {
    ObjectId::PACKAGE_STATE.into()
}
