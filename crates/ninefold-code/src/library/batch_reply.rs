//! The list of a batch's failed items that a handler returns, and the shapes that Lambda rejects.

use ninefold_model::BatchReply;

use crate::machine::{At, Machine, Object, Shape, Value};

const LIST: &str = "batchItemFailures";
const IDENTIFIER: &str = "itemIdentifier";

/// Why Lambda would reject or overlook a list. `None` if it would not.
type Flaw = Option<String>;

/// What a library's batch processor returns.
pub(super) fn sound(m: &mut Machine<'_>, at: At) -> Value {
    let item = m.heap.record([(IDENTIFIER, Value::unknown())], false);
    let list = m.heap.list(vec![item], true);
    m.heap.record([(LIST, list)], false).written_at(at)
}

/// Notes where a list of failed items is turned into JSON, which hides what it is.
pub(super) fn note_dump(m: &mut Machine<'_>, value: &Value, at: At) {
    if value.options().iter().any(|it| judge(m, it).is_some()) {
        m.survey.dumped_failures.insert(at);
    }
}

/// The list in a handler's result, if that can name any item.
pub(crate) fn in_result(m: &Machine<'_>, result: &Value, entry: At) -> Option<BatchReply> {
    let added = m.survey.reports_failures.map(|at| BatchReply { span: m.span(at), flaw: None });
    let returned = result
        .options()
        .iter()
        .filter_map(|it| Some(BatchReply { flaw: judge(m, it)?, span: m.span_of(it, entry) }));
    soundest(added.into_iter().chain(returned))
}

/// A handler that serves several triggers may have other shapes for the others.
pub(crate) fn soundest(replies: impl Iterator<Item = BatchReply>) -> Option<BatchReply> {
    replies.min_by_key(|reply| reply.flaw.is_some())
}

fn judge(m: &Machine<'_>, result: &Value) -> Option<Flaw> {
    let flawed = |flaw: String| Some(Some(flaw));
    if is_dumped(m, result) {
        return flawed("it is returned as a JSON string, not as an object".to_owned());
    }
    if names_items(m, result) {
        return flawed(format!("the list is returned bare, not under `{LIST}`"));
    }
    let object = m.heap.get(result.object()?);
    if let Some(list) = object.fields.get(LIST) {
        return judge_list(m, list);
    }
    object.fields.iter().filter(|_| !object.open).find_map(|(key, value)| {
        let folded = key.replace(['_', '-'], "").to_lowercase();
        let is_meant = folded.starts_with("batchitem") && folded.contains("fail");
        let inner = || m.heap.field(value.object()?, LIST);
        if (is_meant && judge_list(m, value).is_some()) || names_items(m, value) {
            flawed(format!("its key is `{key}`, not `{LIST}`"))
        } else if is_dumped(m, value) || inner().and_then(|it| judge_list(m, it)).is_some() {
            flawed(format!("it is nested under `{key}`, not at the top level"))
        } else {
            None
        }
    })
}

fn judge_list(m: &Machine<'_>, list: &Value) -> Option<Flaw> {
    let may_have_items = |it: &Value| match m.heap.shaped(it, Shape::List) {
        Some(list) => list.open || list.usual || !list.items.is_empty(),
        None => !it.is_scalar(),
    };
    let flaw = |item: &Value| {
        let is_text =
            item.wording().is_some() || (item.is_unknown() && item.marks.lineage.names_item);
        let record = m.heap.shaped(item, Shape::Record);
        if is_text {
            Some(format!("its items are plain strings, not objects with `{IDENTIFIER}`"))
        } else {
            let lacks_it = record.is_some_and(|it| !it.open && !it.fields.contains_key(IDENTIFIER));
            lacks_it.then(|| format!("its items have no `{IDENTIFIER}`"))
        }
    };
    list.options().iter().any(may_have_items).then(|| items(m, list).find_map(flaw))
}

/// Whatever a list may hold, when something fails or when nothing does.
fn items<'v>(m: &'v Machine<'_>, list: &'v Value) -> impl Iterator<Item = &'v Value> {
    let all = |list: &'v Object| list.items.iter().chain(list.unusual_item.as_deref());
    let lists = list.options().iter().filter_map(|it| m.heap.shaped(it, Shape::List));
    lists.flat_map(all).flat_map(Value::options)
}

fn names_items(m: &Machine<'_>, list: &Value) -> bool {
    items(m, list)
        .any(|item| item.object().is_some_and(|id| m.heap.field(id, IDENTIFIER).is_some()))
}

fn is_dumped(m: &Machine<'_>, value: &Value) -> bool {
    let is_text = value.is_unknown() || value.chain().is_some_and(|it| it.name() == "dumps");
    is_text && value.origin.is_some_and(|at| m.survey.dumped_failures.contains(&at))
}
