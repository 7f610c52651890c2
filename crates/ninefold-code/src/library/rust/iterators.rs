//! Collections, iterators, streams and tasks. Each is a list, whose work is done at once.

use super::apply;
use crate::ir::Operator;
use crate::library;
use crate::library::structs::is_a;
use crate::library::values::rust::{limited, ok, tail};
use crate::library::{Answer, Method, Use, builders};
use crate::machine::{Arguments, At, Flow, Kind, Machine, Marks, Shape, Value, seconds};
use ninefold_model::Symptom;

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    Ok(Some(match tail(call) {
        (
            "Vec" | "VecDeque" | "HashSet" | "BTreeSet" | "JoinSet" | "FuturesUnordered",
            "new" | "with_capacity" | "default",
        ) => m.heap.list(Vec::new(), false),
        ("HashMap" | "BTreeMap" | "Map", "new" | "with_capacity" | "default") => {
            m.heap.record([], false)
        }
        ("HashMap" | "BTreeMap", "from") => library::standard(m, "dict", [first], at)?,
        (_, "join_all") | ("stream", "iter") => first,
        (_, "try_join_all") => collect(m, first),
        ("future", "join" | "try_join") => {
            let both = m.heap.list(vec![first, second], false);
            if call.name() == "join" { both } else { collect(m, both) }
        }
        ("tokio" | "task" | "thread", "spawn" | "spawn_blocking") => task(m, first, at)?,
        ("time", "timeout") => within(m, &first, &second, at)?,
        _ => return Ok(None),
    }))
}

/// A task's handle, which gives `Ok` of whatever its work does.
fn task(m: &mut Machine<'_>, work: Value, at: At) -> Flow {
    Ok(ok(if work.is_function() { apply(m, &work, [], at)? } else { work }))
}

/// `tokio::time::timeout`, whose limit ends both the calls inside it and the loops that repeat them.
fn within(m: &mut Machine<'_>, limit: &Value, work: &Value, at: At) -> Flow {
    let (failures, wrappers) = (m.failures(), m.trial.as_ref().map_or(0, |it| it.repeaters.len()));
    let result = limited(m, limit, |m| match m.call(work, Arguments::default(), at)? {
        put_off if put_off.is_function() => m.call(&put_off, Arguments::default(), at),
        result => Ok(result),
    })?;
    let allowed = limit.number().map(seconds);
    for repeater in m.trial.iter_mut().flat_map(|it| it.repeaters.iter_mut().skip(wrappers)) {
        repeater.wrapper.give_up_after =
            repeater.wrapper.give_up_after.into_iter().chain(allowed).min();
    }
    if m.failures() == failures || m.symptom() != Some(Symptom::Timeout) {
        return Ok(ok(result));
    }
    let error = m.error(&["Elapsed"], "deadline has elapsed".into(), []);
    Ok(Value::promise(Err(error.marked(Marks::FAILED))))
}

/// Some of a list's items.
pub(super) fn part(m: &mut Machine<'_>, list: &Value) -> Value {
    let items = m.heap.shaped(list, Shape::List).map(|list| list.items.clone());
    list.derive(items.map(|items| m.heap.list(items, true)))
}

/// A list of `Result`s as one, which has the first error. Any other list stays as it is.
fn collect(m: &mut Machine<'_>, list: Value) -> Value {
    let is_result = |it: &Value| it.options().iter().any(|it| matches!(it.kind, Kind::Promise(_)));
    let Some(object) =
        m.heap.shaped(&list, Shape::List).filter(|it| it.items.iter().any(is_result)).cloned()
    else {
        return list;
    };
    let results: Vec<_> = object.items.into_iter().map(|it| m.settle(it)).collect();
    match results.iter().find_map(|it| it.as_ref().err().filter(|error| error.marks.failed)) {
        Some(error) => Value::promise(Err(error.clone())),
        None => {
            ok(m.heap.list(results.into_iter().map(|it| it.ok().into()).collect(), object.open))
        }
    }
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, at, .. } = *call;
    let first = call.arguments.nth(0);
    let is_map = m
        .heap
        .shaped(receiver, Shape::Record)
        .is_some_and(|it| !it.fields.contains_key("%builds") && it.reply_of.is_none());
    let is_list =
        m.heap.shaped(receiver, Shape::List).is_some() || matches!(receiver.kind, Kind::Range(_));
    let is_data =
        receiver.is_unknown() || receiver.chain().is_some() || receiver.wording().is_some();
    Ok(Some(match name {
        "iter" | "into_iter" | "iter_mut" | "drain" if is_map => {
            library::standard(m, "Object.entries", [receiver.clone()], at)?
        }
        "iter" | "into_iter" | "iter_mut" | "par_iter" | "into_par_iter" | "drain" | "values"
        | "lines"
            if is_list || is_data =>
        {
            if is_list {
                receiver.clone()
            } else {
                library::standard(m, "list", [receiver.clone()], at)?
            }
        }
        "chunks" | "par_chunks" if is_list || is_data => {
            let chunk = part(m, receiver);
            m.heap.list(vec![chunk], true)
        }
        "len" | "count" if is_list || is_map || is_data => m.length(receiver),
        "is_empty" if is_list || is_map || is_data => {
            let length = m.length(receiver);
            m.binary(Operator::Equal, &length, &0.0.into(), at)
        }
        "contains" | "contains_key" if is_list || is_map || is_data => {
            m.binary(Operator::In, &first, receiver, at)
        }
        "insert" if is_map => {
            m.set_index(receiver, &first, call.arguments.nth(1));
            Value::unknown()
        }
        "entry" if is_map => {
            let entry = builders::builder(m, "Entry", at);
            m.set_member(&entry, "%map", receiver.clone());
            entry
        }
        _ if is_a(m, receiver, "Entry") && name.starts_with("or_") => {
            let value = match name {
                "or_default" => m.heap.list(Vec::new(), true),
                _ if first.is_function() || first.chain().is_some() => apply(m, &first, [], at)?,
                _ => first,
            };
            m.set_index(&m.field_of(receiver, "%map").into(), &Value::unknown(), value.clone());
            value
        }
        "into_values" | "values_mut" if is_map => {
            library::standard(m, "Object.values", [receiver.clone()], at)?
        }
        "get" | "remove" if is_map => m.entry(receiver, &first, at)?,
        "get" if is_list => m.entry(receiver, &first, at)?,
        _ if is_list => return of_list(m, call),
        _ => return Ok(None),
    }))
}

fn of_list(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, at, .. } = *call;
    let function = call.arguments.positional.last().cloned().into();
    let each = Value::native(move |m, given, _| apply(m, &function, [given.nth(0)], at));
    let by = |m: &mut Machine<'_>, name| {
        m.call_method(receiver, name, Arguments::of([each.clone()]), at)
    };
    Ok(Some(match name {
        "map" | "then" => by(m, "map")?,
        "filter" | "find" => by(m, name)?,
        "any" => by(m, "some")?,
        "all" => by(m, "every")?,
        "for_each" | "for_each_concurrent" => by(m, "forEach")?,
        "try_for_each" | "try_for_each_concurrent" => {
            let results = by(m, "map")?;
            collect(m, results)
        }
        "filter_map" => {
            let results = by(m, "map")?;
            present(m, &results, |_, item| Some(item))
        }
        "flat_map" | "flatten" => {
            let results = if name == "flatten" { receiver.clone() } else { by(m, "map")? };
            let results = present(m, &results, |m, item| {
                m.settle(item).inspect_err(|error| m.note_handled(error, at)).ok()
            });
            m.call_method(&results, "flat", Arguments::default(), at)?
        }
        "collect" | "try_collect" => collect(m, receiver.clone()),
        "partition" => {
            let half = part(m, receiver);
            m.heap.list(vec![half.clone(), half], false)
        }
        "enumerate" => library::standard(m, "enumerate", [receiver.clone()], at)?,
        "zip" => library::standard(m, "zip", [receiver.clone(), call.arguments.nth(0)], at)?,
        "rev" => library::standard(m, "reversed", [receiver.clone()], at)?,
        "buffered" | "buffer_unordered" | "join_all" | "peekable" | "items" | "by_ref" => {
            receiver.clone()
        }
        "take" | "skip" | "step_by" | "take_while" | "skip_while" | "chain" => part(m, receiver),
        "push_back" | "insert" | "spawn" => {
            let item = call.arguments.positional.last().cloned().into();
            let item = if name == "spawn" { ok(item) } else { item };
            m.call_method(receiver, "push", Arguments::of([item]), at)?
        }
        "append" | "extend_from_slice" => {
            m.call_method(receiver, "extend", call.arguments.clone(), at)?
        }
        "next" | "try_next" | "first" | "last" | "join_next" | "pop_front" => {
            let item = m.any_item(receiver, at)?;
            match m.items(receiver).as_deref() {
                Some([]) => Value::null().marked(m.test(receiver, at).1),
                Some(_) => item,
                None => item.join(Value::unknown()),
            }
        }
        _ => return Ok(None),
    }))
}

/// What is left of a list's items once they are opened, without those that are `None`.
fn present(
    m: &mut Machine<'_>,
    list: &Value,
    open: impl Fn(&mut Machine<'_>, Value) -> Option<Value>,
) -> Value {
    let Some(object) = m.heap.shaped(list, Shape::List).cloned() else { return list.clone() };
    let kept = object
        .items
        .into_iter()
        .filter_map(|item| open(m, item))
        .filter(|it| !it.is_null())
        .collect();
    m.heap.list(kept, true)
}

/// An iterator or a stream that was not known for one until this method was called on it. Its
/// `map` has given the item itself.
pub(super) fn as_iterator(m: &mut Machine<'_>, value: &Value, method: &str) -> Option<Value> {
    let only_iterators = [
        "buffer_unordered",
        "buffered",
        "enumerate",
        "filter_map",
        "flat_map",
        "for_each",
        "for_each_concurrent",
        "try_for_each",
    ];
    let is_list =
        |it: &Value| m.heap.shaped(it, Shape::List).is_some() || matches!(it.kind, Kind::Range(_));
    let is_mapped = value.options().len() > 1;
    let is_lost = if is_mapped {
        !value.options().iter().all(is_list)
    } else {
        value.is_unknown() || value.chain().is_some()
    };
    if !is_lost || !(only_iterators.contains(&method) || (is_mapped && method == "collect")) {
        return None;
    }
    let known = value.options().iter().filter(|it| is_mapped && !it.is_unknown()).cloned();
    Some(m.heap.list(vec![Value::any_of(known).marked(value.marks)], true))
}
