//! Lists, records, maps and sets.

use super::{Method, Standard};
use crate::ir::Operator;
use crate::library::{Answer, error_classes};
use crate::machine::{
    Arguments, At, Flow, Jump, Kind, Lineage, Machine, Marks, Object, ObjectId, Shape, Value,
};

pub(super) fn function(m: &mut Machine<'_>, call: &Standard<'_>) -> Answer {
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    Ok(Some(match call.path {
        "os.getenv" => return get(m, &ObjectId::ENVIRONMENT.into(), call.arguments, at).map(Some),
        "len" => m.length(&first),
        "bool" | "Boolean" => {
            let (truth, marks) = m.test(&first, at);
            Value::from(truth).marked(marks)
        }
        "Array" => blanks(m, &first),
        "Array.from" if second.is_function() => {
            let source = m
                .option(&first, "length")
                .filter(|_| m.heap.shaped(&first, Shape::Record).is_some());
            let source = source.map_or(first, |length| blanks(m, &length));
            transform(m, &source, "map", &second, at)?
        }
        "list" | "tuple" | "set" | "frozenset" | "sorted" | "iter" | "Set" | "Array.from"
        | "collections.deque" => copy_list(m, first, at)?,
        "reversed" => reversed(m, first, at)?,
        // An iterator over delays runs out.
        "next" if m.failures() > 0 && m.items(&first).is_some() => {
            take_next(m, &first, call.arguments)?
        }
        "next" => m.any_item(&first, at)?,
        "dict" | "Object.assign" | "__assign" | "__spreadValues" | "__spreadProps" | "Map" => {
            let fresh = matches!(call.path, "dict" | "Map") || first.object().is_none();
            let target = if fresh { m.heap.record([], call.arguments.open) } else { first };
            for source in &call.arguments.positional[usize::from(!fresh)..] {
                merge(m, &target, source);
            }
            for (name, value) in &call.arguments.keywords {
                m.set_member(&target, name, value.clone());
            }
            target
        }
        "Object.freeze"
        | "copy.copy"
        | "copy.deepcopy"
        | "structuredClone"
        | "__rest"
        | "__objRest"
        | "__asyncValues"
        | "types.MappingProxyType" => first,
        // Each attribute stays under its name, whatever type it is tagged with.
        "@aws-sdk/util-dynamodb.marshall" | "aws-sdk.DynamoDB.Converter.marshall" => first,
        "typing.cast" => second,
        "Object.keys" | "%keys" => view(m, &first, "keys"),
        "Object.values" => view(m, &first, "values"),
        "Object.entries" => view(m, &first, "items"),
        "Array.isArray" => {
            first.derive(first.object().map(|id| m.heap.get(id).shape == Shape::List))
        }
        "enumerate" => {
            let start = call.arguments.get(1, "start").map_or(Some(0.0), Value::number);
            numbered(m, &first, start, at)?
        }
        "zip" => {
            let items = call.arguments.positional.iter().map(|list| m.any_item(list, at));
            let items = items.collect::<Result<_, _>>()?;
            let row = m.heap.list(items, false);
            m.heap.list(vec![row], true)
        }
        "map" => transform(m, &second, "map", &first, at)?,
        "filter" => transform(m, &second, "filter", &first, at)?,
        "any" => transform(m, &first, "some", &identity(), at)?,
        "all" => transform(m, &first, "every", &identity(), at)?,
        _ => return Ok(None),
    }))
}

/// An array of some length. Its items are their own indices, so that loops take it for attempts.
fn blanks(m: &mut Machine<'_>, length: &Value) -> Value {
    let Some(count) = length.number().filter(|&count| count <= 256.0) else {
        return Value::unknown();
    };
    length.derive(
        m.heap.list((0..count as u32).map(|index| f64::from(index).into()).collect(), false),
    )
}

fn identity() -> Value {
    Value::native(|_, arguments, _| Ok(arguments.nth(0)))
}

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (receiver, first, at) = (call.receiver, call.arguments.nth(0), call.at);
    let takes_callback = matches!(
        call.name,
        "map" | "flatMap" | "forEach" | "filter" | "find" | "some" | "every" | "reduce"
    );
    let is_callback = first.is_function() || (call.name == "filter" && first.chain().is_some());
    if takes_callback && is_callback && !m.is_python() {
        if call.name == "reduce" {
            let start = call.arguments.nth(1);
            let step = Value::native(move |m, item, at| {
                m.call(&first, Arguments::starting([start.clone(), item.nth(0)]), at)
            });
            let (results, open) = each(m, receiver, &step, at)?;
            let results = results.into_iter().map(|(_, result)| result);
            return Ok(Some(Value::any_of(results.chain(open.then(Value::unknown)))));
        }
        return transform(m, receiver, call.name, &first, at).map(Some);
    }
    match receiver.object().map(|id| (id, m.heap.get(id).shape)) {
        Some((id, Shape::List)) => Ok(list_method(m, id, call)),
        Some((_, Shape::Record)) => record_method(m, call),
        // The default is what the author expects, and the only client in sight.
        _ if call.name == "get" && m.is_python() && !call.arguments.nth(1).is_scalar() => {
            Ok(Some(Value::unknown().join(call.arguments.nth(1))))
        }
        _ => Ok(None),
    }
}

fn list_method(m: &mut Machine<'_>, id: ObjectId, call: &Method<'_>) -> Option<Value> {
    let (receiver, first) = (call.receiver, call.arguments.nth(0));
    Some(match call.name {
        "append" | "push" | "add" | "unshift" => {
            for item in &call.arguments.positional {
                let item = m.note_added(m.blame(item.clone()));
                m.heap.edit(id).push(item);
            }
            m.heap.edit(id).open |= call.arguments.open;
            Value::unknown()
        }
        "extend" | "update" => {
            extend(m, id, &first);
            Value::null()
        }
        "concat" => {
            let copy = m.heap.copy(id);
            extend(m, copy, &first);
            copy.into()
        }
        "includes" | "has" => m.contains(receiver, &first).marked(first.marks),
        "indexOf" => {
            let found = m.truth(&m.contains(receiver, &first));
            first.derive(found.map(|found| if found { 0.0 } else { -1.0 }))
        }
        "flat" => flattened(m, m.heap.get(id).items.clone(), m.heap.get(id).open),
        "keys" => blanks(m, &m.length(receiver)),
        // A list of delays runs out.
        "pop" | "shift" | "popleft" if m.failures() > 0 && !m.heap.get(id).open => {
            let from_front = call.name != "pop" || first.number() == Some(0.0);
            let items = &mut m.heap.edit(id).items;
            let taken =
                if from_front && !items.is_empty() { Some(items.remove(0)) } else { items.pop() };
            taken.unwrap_or_else(Value::null)
        }
        "copy" | "values" | "fill" | "sort" | "reverse" => receiver.clone(),
        "slice" => {
            let list = m.heap.get(id);
            let is_tail = !list.open && call.arguments.positional.len() == 1;
            let skipped = first.number().filter(|&start| is_tail && start >= 0.0);
            let items = list.items.iter().skip(skipped.unwrap_or(0.0) as usize).cloned().collect();
            m.heap.list(items, skipped.is_none())
        }
        "entries" => numbered(m, receiver, Some(0.0), call.at).ok()?,
        "pop" | "shift" | "popleft" | "remove" | "splice" | "clear" | "insert" | "delete" => {
            m.heap.edit(id).open = true;
            m.heap.get(id).any_value()
        }
        _ => return None,
    })
}

fn record_method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (receiver, first, second) = (call.receiver, call.arguments.nth(0), call.arguments.nth(1));
    Ok(Some(match call.name {
        "get" => get(m, receiver, call.arguments, call.at)?,
        "pop" | "setdefault" => {
            let value = get(m, receiver, call.arguments, call.at)?;
            match (call.name, receiver.object().zip(first.key())) {
                ("setdefault", _) => m.set_index(receiver, &first, value.clone()),
                (_, Some((id, key))) => _ = m.heap.edit(id).fields.remove(&key),
                _ => {}
            }
            value
        }
        "set" => {
            m.set_index(receiver, &first, second);
            receiver.clone()
        }
        "has" | "hasOwnProperty" => m.binary(Operator::In, &first, receiver, call.at),
        "keys" | "values" | "items" | "entries" => view(m, receiver, call.name),
        "update" | "copy" if m.is_python() => {
            let target =
                if call.name == "copy" { m.heap.record([], false) } else { receiver.clone() };
            merge(m, &target, if call.name == "copy" { receiver } else { &first });
            for (name, value) in &call.arguments.keywords {
                m.set_member(&target, name, value.clone());
            }
            target
        }
        _ => return Ok(None),
    }))
}

/// An entry of a record, or the default that the call gives.
fn get(m: &mut Machine<'_>, record: &Value, arguments: &Arguments, at: At) -> Flow {
    let entry = m.entry(record, &arguments.nth(0), at)?;
    let Some(default) = arguments.get(1, "default") else { return Ok(entry) };
    let options = entry.options().iter().map(|it| if it.is_null() { default } else { it }.clone());
    Ok(Value::any_of(options).marked(entry.marks))
}

/// Adds a record's fields, or a list's pairs, to a record.
fn merge(m: &mut Machine<'_>, target: &Value, source: &Value) {
    let Some(pairs) = m.items(source) else { return m.copy_fields(target, source) };
    for pair in pairs {
        let mut pair = m.items(&pair).unwrap_or_default().into_iter();
        m.set_index(target, &pair.next().into(), pair.next().into());
    }
}

fn extend(m: &mut Machine<'_>, id: ObjectId, more: &Value) {
    let source = m.heap.shaped(more, Shape::List).map(|list| (list.items.clone(), list.open));
    let (items, open) = source.unwrap_or_else(|| (vec![more.derive(Value::unknown())], true));
    m.spend(items.len() / 4);
    for item in items {
        let item = m.blame(item);
        m.heap.edit(id).push(item);
    }
    m.heap.edit(id).open |= open;
}

fn flattened(m: &mut Machine<'_>, items: Vec<Value>, open: bool) -> Value {
    let id = m.heap.add(Object { shape: Shape::List, open, ..Object::default() });
    for item in items {
        match m.heap.shaped(&item, Shape::List).is_some() || item.is_unknown() {
            true => extend(m, id, &item),
            false => m.heap.edit(id).push(item),
        }
    }
    id.into()
}

fn copy_list(m: &mut Machine<'_>, source: Value, at: At) -> Flow {
    let source = m.settle(source).map_err(Jump::Throw)?;
    Ok(match m.heap.shaped(&source, Shape::List).cloned() {
        Some(list) => source.derive(m.heap.add(list)),
        None if source.is_null() => m.heap.list(Vec::new(), false),
        None if matches!(source.kind, Kind::Range(_)) => source,
        None => {
            let item = m.any_item(&source, at)?;
            m.heap.list(vec![item], true)
        }
    })
}

fn take_next(m: &mut Machine<'_>, iterator: &Value, arguments: &Arguments) -> Flow {
    let items = iterator.object().map(|id| &mut m.heap.edit(id).items);
    let taken = items.filter(|items| !items.is_empty()).map(|items| items.remove(0));
    taken.or_else(|| arguments.positional.get(1).cloned()).ok_or_else(|| {
        let error = m.error(&error_classes(m, "StopIteration"), Value::unknown(), []);
        Jump::Throw(m.blame(error))
    })
}

fn reversed(m: &mut Machine<'_>, source: Value, at: At) -> Flow {
    if let Kind::Range(range) = &source.kind
        && let [Some(start), Some(stop), Some(1.0)] = range.each_ref().map(Value::number)
    {
        let ends = [range[1].derive(stop - 1.0), range[0].derive(start - 1.0), (-1.0).into()];
        return Ok(Kind::Range(ends.into()).into());
    }
    let copy = copy_list(m, source, at)?;
    copy.object().into_iter().for_each(|id| m.heap.edit(id).items.reverse());
    Ok(copy)
}

/// A record's keys, values or pairs, as a list.
fn view(m: &mut Machine<'_>, record: &Value, part: &str) -> Value {
    m.note_read(record, None);
    let Some(record) = m.heap.shaped(record, Shape::Record).cloned() else {
        return record.derive(Value::unknown());
    };
    let listed = record.fields.into_iter().map(|(name, value)| (Kind::Text(name).into(), value));
    let unlisted = record.items.into_iter().map(|value| (Value::unknown(), value));
    let items = listed.chain(unlisted).map(|(key, value)| match part {
        "keys" => key,
        "values" => value,
        _ => m.heap.list(vec![key, value], false),
    });
    let items = items.collect();
    m.heap.list(items, record.open || record.usual)
}

fn numbered(m: &mut Machine<'_>, list: &Value, start: Option<f64>, at: At) -> Flow {
    let (items, start, open) = match m.items(list) {
        Some(items) => (items, start, false),
        None => (vec![m.any_item(list, at)?], None, true),
    };
    let number = |index: usize| Value::from(start.map(|start| start + index as f64));
    let pairs =
        items.into_iter().enumerate().map(|(at, it)| m.heap.list(vec![number(at), it], false));
    let pairs = pairs.collect();
    let marks = m.test(list, at).1;
    Ok(list.derive(m.heap.list(pairs, open)).marked(marks))
}

/// Calls a function on a collection's items. Returns items with results, and whether there may be
/// more or fewer.
pub(super) fn each(
    m: &mut Machine<'_>,
    collection: &Value,
    function: &Value,
    at: At,
) -> Result<(Vec<(Value, Value)>, bool), Jump> {
    let mut results = Vec::new();
    if let Some(items) = m.unrolled(collection, at) {
        for (index, item) in items.into_iter().enumerate() {
            let arguments = Arguments::starting([item.clone(), (index as f64).into()]);
            results.push((item, m.in_case(index, |m| m.call(function, arguments, at))?));
        }
        return Ok((results, false));
    }
    let (item, failures) = (m.any_item(collection, at)?, m.failures());
    m.fork(at, 2, &mut |m, way| {
        if way == 0 {
            results
                .push((item.clone(), m.call(function, Arguments::starting([item.clone()]), at)?));
        }
        Ok(Value::null())
    })?;
    // Counts are for one item, so the one that fails stands for them all.
    Ok((results, m.failures() == failures))
}

fn transform(
    m: &mut Machine<'_>,
    collection: &Value,
    name: &str,
    function: &Value,
    at: At,
) -> Flow {
    let (results, open) = each(m, collection, function, at)?;
    let marks = results.iter().fold(collection.marks, |marks, (_, result)| marks | result.marks);
    let truths: Vec<_> = results.iter().map(|(_, result)| m.truth(result)).collect();
    let certain = !open && !truths.contains(&None);
    let passed = results.iter().zip(&truths).filter(|(_, truth)| **truth != Some(false));
    let selected = Lineage { is_selected: !certain, ..Lineage::NONE };
    let passed: Vec<_> = passed
        .map(|((item, test), _)| item.clone().marked(test.marks.blurred()).descended(selected))
        .collect();
    let results = results.into_iter().map(|(item, result)| result.marked(item.marks.blurred()));
    let result = match name {
        "map" => m.heap.list(results.collect(), open),
        "flatMap" => flattened(m, results.collect(), open),
        "filter" => m.heap.list(passed, !certain),
        "find" if certain => passed.into_iter().next().unwrap_or_else(Value::null),
        "find" => Value::any_of(passed.into_iter().chain([Value::unknown()])),
        "some" => certain.then(|| truths.contains(&Some(true))).into(),
        "every" => certain.then(|| !truths.contains(&Some(false))).into(),
        _ => Value::null(),
    };
    let is_list = matches!(name, "map" | "flatMap" | "filter");
    let lineage = if is_list { Lineage::NONE } else { marks.lineage.blurred() };
    Ok(result.marked(Marks { failed: marks.failed && !is_list, varying: false, lineage, ..marks }))
}
