//! Lists, maps, streams and LINQ. An `Optional` is a list of one item or none.

use super::standard;
use crate::ir::Operator;
use crate::library::Answer;
use crate::library::builders::class_of;
use crate::library::values::managed::{Act, error_of};
use crate::machine::{Arguments, Flow, Jump, Machine, Marks, Shape, Value};

/// Methods that take a function, and what JavaScript calls each.
const WITH_FUNCTIONS: [(&str, &[&str]); 7] = [
    ("map", &["Map", "MapToObj", "MapToInt", "MapToLong", "Select", "ConvertAll"]),
    ("flatMap", &["FlatMap", "SelectMany"]),
    ("filter", &["Filter", "Where", "FindAll", "TakeWhile", "SkipWhile"]),
    ("forEach", &["ForEach", "ForEachOrdered", "ForEachRemaining", "IfPresent"]),
    (
        "find",
        &["Find", "First", "FirstOrDefault", "Single", "SingleOrDefault", "Last", "LastOrDefault"],
    ),
    ("some", &["AnyMatch", "Any", "Exists"]),
    ("every", &["AllMatch", "All", "TrueForAll"]),
];

/// Methods whose result has the same items.
const SAME_ITEMS: [&str; 23] = [
    "AsEnumerable",
    "AsParallel",
    "AsReadOnly",
    "Boxed",
    "Cast",
    "Distinct",
    "FindAny",
    "FindFirst",
    "Iterator",
    "OrderBy",
    "OrderByDescending",
    "Parallel",
    "ParallelStream",
    "Peek",
    "Sequential",
    "Sorted",
    "Spliterator",
    "Stream",
    "ThenBy",
    "ToArray",
    "ToHashSet",
    "ToList",
    "ToListAsync",
];

pub(super) fn function(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (first, given, at) = (act.nth(0), &act.arguments.positional, act.at);
    let is_list = ["List", "Set", "Queue", "Deque", "Stack", "Bag", "Stream", "Collection"]
        .iter()
        .any(|it| act.class.ends_with(it))
        && !["putStream", "MemoryStream", "FileStream", "ZipStream"]
            .iter()
            .any(|it| act.class.ends_with(it));
    let is_map = act.class.ends_with("Map")
        || act.class.ends_with("Dictionary")
        || act.class == "JSONObject";
    let source = Some(first.clone())
        .filter(|it| it.number().is_none() && !it.is_null() && it.chain().is_none());
    Ok(Some(match (act.class, act.name) {
        (_, "New" | "CopyOf") if is_list => standard(m, "list", source, at)?,
        (_, "New" | "CopyOf")
            if is_map && source.as_ref().is_some_and(|it| it.object().is_none()) =>
        {
            first.derive(Value::unknown())
        }
        (_, "New" | "CopyOf") if is_map => standard(m, "dict", source, at)?,
        ("Optional", "Of" | "Empty")
        | ("Collections", "SingletonList" | "Singleton" | "EmptyList" | "EmptySet")
        | ("Array" | "Enumerable", "Empty") => m.heap.list(given.clone(), false),
        ("Optional", "OfNullable") => {
            let (present, is_known) =
                (first.usable_options(), m.truth(&first).is_some() || first.is_scalar());
            let items = Vec::from_iter((!present.is_empty()).then(|| Value::any_of(present)));
            first.derive(m.heap.list(items, !is_known))
        }
        ("Arrays", "AsList") | ("Stream", "Of")
            if given.len() == 1 && m.heap.shaped(&first, Shape::List).is_some() =>
        {
            first
        }
        ("Arrays", "AsList") => m.heap.list(given.clone(), false),
        (_, "Of" | "Empty") if is_list => m.heap.list(given.clone(), false),
        ("Map", "Entry") => m.heap.list(given.clone(), false),
        ("Map", "OfEntries") => {
            let pairs = m.heap.list(given.clone(), false);
            standard(m, "dict", [pairs], at)?
        }
        ("Map" | "ImmutableMap", "Of") | ("Collections", "SingletonMap" | "EmptyMap") => {
            let map = m.heap.record([], false);
            given.chunks_exact(2).for_each(|pair| m.set_index(&map, &pair[0], pair[1].clone()));
            map
        }
        ("Arrays" | "StreamSupport", "Stream") => first,
        ("Collections", name)
            if name.starts_with("Unmodifiable") || name.starts_with("Synchronized") =>
        {
            first
        }
        ("Collectors", _) => act.name.starts_with("To").then(|| !act.name.ends_with("Map")).into(),
        ("Lists", "Partition") => m.heap.list(vec![first], true),
        ("IntStream", "Range") => standard(m, "range", [first, act.nth(1)], at)?,
        ("IntStream", "RangeClosed") | ("Enumerable", "Range") => {
            let more = if act.name == "Range" { first.clone() } else { 1.0.into() };
            let stop = m.binary(Operator::Add, &act.nth(1), &more, at);
            standard(m, "range", [first, stop], at)?
        }
        _ => return Ok(None),
    }))
}

pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (receiver, first, at) = (act.receiver, act.nth(0), act.at);
    let shape = receiver.object().map(|id| m.heap.get(id).shape);
    if !act.class.is_empty()
        || class_of(m, receiver).is_some()
        || matches!(shape, Some(Shape::Instance | Shape::Class))
    {
        return Ok(None);
    }
    if shape == Some(Shape::Record)
        && let Some(result) = map_method(m, act)?
    {
        return Ok(Some(result));
    }
    let shared = WITH_FUNCTIONS.iter().find(|it| it.1.contains(&act.name)).map(|it| it.0);
    if let Some((shared, function)) = shared.zip(act.function(m)) {
        let items = if shape == Some(Shape::Record) {
            act.as_shared(m, receiver, "items", &Arguments::default())?.into()
        } else {
            receiver.clone()
        };
        return act.as_shared(m, &items, shared, &Arguments::of([function]));
    }
    let is_list = shape == Some(Shape::List);
    Ok(Some(match (act.name, act.count()) {
        (name, _) if SAME_ITEMS.contains(&name) && receiver.chain().is_none() => receiver.clone(),
        ("Collect", _) if m.truth(&first) == Some(true) => receiver.clone(),
        ("Size" | "Count" | "Length", 0) => m.length(receiver),
        ("IsEmpty" | "IsPresent" | "Any", 0) => {
            let has_any = has_any(m, receiver);
            has_any.derive(m.truth(&has_any).map(|it| it != (act.name == "IsEmpty")))
        }
        ("OrElse" | "OrElseGet" | "OrElseThrow" | "Or" | "IfPresentOrElse", _) => optional(m, act)?,
        ("Get" | "Next" | "First" | "GetFirst" | "Single" | "Last" | "Poll" | "Dequeue", 0)
            if is_list =>
        {
            item_of(m, act)?
        }
        ("FirstOrDefault" | "SingleOrDefault" | "LastOrDefault", 0) => m.any_item(receiver, at)?,
        (
            "Get" | "ElementAt" | "GetValueOrDefault" | "GetOrDefault" | "TryGetValue" | "Path",
            1..,
        ) if receiver.chain().is_none() => m.entry(receiver, &first, at)?,
        ("Chunk", 1) => m.heap.list(vec![receiver.clone()], true),
        _ if !is_list => return Ok(None),
        ("GetKey" | "GetValue", 0) => {
            m.entry(receiver, &f64::from(u8::from(act.name == "GetValue")).into(), at)?
        }
        ("HasNext", 0) => receiver.derive(Value::unknown()),
        (name, _) => {
            let shared = match name {
                "Add" | "Offer" | "Enqueue" | "Push" | "AddLast" => "append",
                "AddAll" | "AddRange" => "extend",
                "Contains" => "includes",
                "Concat" | "Append" => "concat",
                "Remove" | "RemoveAt" | "RemoveAll" | "RemoveIf" | "RemoveRange" | "Clear" => {
                    "remove"
                }
                "SubList" | "Take" | "Skip" | "Limit" | "GetRange" => {
                    return act.as_shared(m, receiver, "slice", &Arguments::default());
                }
                _ => return Ok(None),
            };
            return act.as_shared(m, receiver, shared, act.arguments);
        }
    }))
}

fn has_any(m: &mut Machine<'_>, collection: &Value) -> Value {
    m.note_read(collection, None);
    let length = m.length(collection);
    let is_listed =
        m.heap.shaped(collection, Shape::Record).is_some_and(|it| !it.fields.is_empty());
    length.derive(length.number().map(|it| it > 0.0).or(is_listed.then_some(true)))
}

/// One of the items that are listed, which any others are taken to be like.
fn item_of(m: &mut Machine<'_>, act: &Act<'_>) -> Flow {
    match m
        .heap
        .shaped(act.receiver, Shape::List)
        .map(|it| it.items.clone())
        .filter(|it| !it.is_empty())
    {
        Some(items) => Ok(Value::any_of(items).marked(act.receiver.marks.blurred())),
        None => m.any_item(act.receiver, act.at),
    }
}

fn optional(m: &mut Machine<'_>, act: &Act<'_>) -> Flow {
    let (is_present, at) = (has_any(m, act.receiver), act.at);
    let fallback = act.arguments.positional.last().cloned().unwrap_or_else(Value::null);
    m.branch_on(&is_present, at, &mut |m, way| match (way, act.name) {
        (0, "Or") => Ok(act.receiver.clone()),
        (0, "IfPresentOrElse") => {
            let item = item_of(m, act)?;
            m.call(&act.nth(0), Arguments::of([item]), at)
        }
        (0, _) => item_of(m, act),
        (_, "OrElse") => Ok(m.blame(fallback.clone())),
        (_, "OrElseThrow") => {
            let error = match fallback.is_null() {
                true => error_of(
                    m,
                    "java.util",
                    &["NoSuchElementException"],
                    Value::unknown(),
                    Vec::new(),
                ),
                false => m.call(&fallback, Arguments::default(), at)?,
            };
            Err(Jump::Throw(m.blame(error)))
        }
        _ => m.call(&fallback, Arguments::default(), at),
    })
}

fn map_method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (map, key, at) = (act.receiver, act.nth(0), act.at);
    let shared = match (act.name, act.count()) {
        ("Get" | "GetOrDefault" | "GetValueOrDefault", 1 | 2) => "get",
        ("Put" | "Add" | "TryAdd" | "PutIfAbsent", 2) => "set",
        ("ContainsKey" | "Has", 1) => "has",
        ("Remove", 1) => "pop",
        ("KeySet", 0) => "keys",
        ("Values", 0) => "values",
        ("EntrySet", 0) => "items",
        ("PutAll", 1) => {
            m.copy_fields(map, &key);
            return Ok(Some(Value::null()));
        }
        ("ComputeIfAbsent" | "GetOrAdd", 2) => {
            let factory = act.nth(1);
            let value = if factory.is_function() {
                m.call(&factory, Arguments::of([key.clone()]), at)?
            } else {
                factory
            };
            m.set_index(map, &key, value.clone());
            return Ok(Some(value));
        }
        ("ForEach", 1) => {
            let pairs = act.as_shared(m, map, "items", &Arguments::default())?.into();
            let with_both = Value::native(move |m, given, at| {
                m.call(
                    &key,
                    m.items(&given.nth(0)).map_or(Arguments::starting([]), Arguments::of),
                    at,
                )
            });
            return act.as_shared(m, &pairs, "forEach", &Arguments::of([with_both]));
        }
        _ => return Ok(None),
    };
    let blamed = act
        .arguments
        .positional
        .iter()
        .map(|it| if shared == "set" { m.blame(it.clone()) } else { it.clone() });
    let arguments = Arguments::of(blamed.collect::<Vec<_>>());
    act.as_shared(m, map, shared, &arguments)
}

pub(super) fn property(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let value = act.receiver;
    let object = value.object().map(|id| m.heap.get(id));
    if object.is_some_and(|it| it.fields.contains_key(act.name) || it.reply_of.is_some())
        || !act.class.is_empty()
        || class_of(m, value).is_some()
    {
        return Ok(None);
    }
    Ok(Some(match (act.name, object.map(|it| it.shape)) {
        ("Count" | "Length", Some(Shape::List | Shape::Record) | None) => m.length(value),
        ("Keys" | "Values", Some(Shape::Record)) => {
            return act.as_shared(m, value, &act.name.to_lowercase(), act.arguments);
        }
        ("Key" | "Item1", Some(Shape::List)) => m.entry(value, &0.0.into(), act.at)?,
        ("Value" | "Item2", Some(Shape::List)) => m.entry(value, &1.0.into(), act.at)?,
        // A tuple's names are not kept.
        (_, Some(Shape::List)) => m.any_item(value, act.at)?.marked(Marks::USUAL),
        _ => return Ok(None),
    }))
}
