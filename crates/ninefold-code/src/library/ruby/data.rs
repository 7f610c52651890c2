//! The methods of numbers, text, arrays and hashes.

use super::kernel::shared;
use crate::ir::ruby::BLOCK;
use crate::ir::{Operator, Takes};
use crate::library::ask;
use crate::library::values::ruby::{block_of, options_of};
use crate::library::{Answer, Method, call_method};
use crate::machine::{Arguments, At, Flow, Kind, Machine, Marks, Shape, Value};

/// Methods that the shared models know by another name.
const RENAMED: [(&str, &str); 21] = [
    ("all?", "every"),
    ("any?", "some"),
    ("collect", "map"),
    ("detect", "find"),
    ("downcase", "lower"),
    ("each", "forEach"),
    ("end_with?", "endswith"),
    ("flat_map", "flatMap"),
    ("flatten", "flat"),
    ("gsub", "replace"),
    ("has_key?", "has"),
    ("iso8601", "isoformat"),
    ("key?", "has"),
    ("match?", "match"),
    ("select", "filter"),
    ("start_with?", "startswith"),
    ("store", "set"),
    ("sub", "replace"),
    ("to_s", "toString"),
    ("to_sym", "toString"),
    ("upcase", "upper"),
];

/// Methods that are one of the shared models' functions of their receiver.
const CONVERSIONS: [(&str, &str); 9] = [
    ("ceil", "math.ceil"),
    ("count", "len"),
    ("floor", "math.floor"),
    ("length", "len"),
    ("round", "round"),
    ("size", "len"),
    ("to_f", "float"),
    ("to_i", "int"),
    ("to_json", "json.dumps"),
];

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    if let Some(block) = block_of(arguments) {
        return with_block(m, call, block);
    }
    if let Some(result) = ask(m, &[of_number, of_collection, items], call)? {
        return Ok(Some(result));
    }
    if let Some((_, path)) = CONVERSIONS.iter().find(|(own, _)| *own == name) {
        let is_zero = receiver.is_null() && name.starts_with("to_");
        let given = if is_zero { receiver.derive(0.0) } else { receiver.clone() };
        let given = [given].into_iter().chain(arguments.positional.iter().cloned());
        return shared(m, path, Arguments::of(given), at).map(Some);
    }
    match RENAMED.iter().find(|(own, _)| *own == name) {
        Some((_, name)) => call_method(m, receiver, name, arguments.clone(), at).map(Some),
        None => Ok(None),
    }
}

/// A block that the front end did not make a loop of.
fn with_block(m: &mut Machine<'_>, call: &Method<'_>, block: &Value) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    if name == "fetch" {
        let entry = m.entry(receiver, &arguments.nth(0), at)?;
        return if entry.is_null() { m.call(block, Arguments::default(), at) } else { Ok(entry) }
            .map(Some);
    }
    let name = RENAMED.iter().find(|(own, _)| *own == name).map_or(name, |(_, shared)| shared);
    if !["every", "filter", "find", "flatMap", "forEach", "map", "some"].contains(&name) {
        return Ok(None);
    }
    // A block with several parameters takes an item's parts.
    let takes_parts = matches!(&block.kind, Kind::Function(closure)
        if closure.function.parameters.get(1).is_some_and(|it| it.takes == Takes::One && &*it.name != BLOCK));
    let block = block.clone();
    let function = Value::native(move |m, given, at| {
        let item = given.nth(0);
        let parts = takes_parts
            .then(|| m.items(&item).unwrap_or_else(|| vec![item.derive(Value::unknown())]));
        m.call(&block, Arguments::starting(parts.unwrap_or_else(|| vec![item])), at)
    });
    let items = m.call_method(receiver, "each", Arguments::default(), at)?;
    call_method(m, &items, name, Arguments::of([function]), at).map(Some)
}

fn of_number(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    let (operator, other) = match name {
        "zero?" => (Operator::Equal, 0.0.into()),
        "positive?" => (Operator::Greater, 0.0.into()),
        "negative?" => (Operator::Less, 0.0.into()),
        "succ" => (Operator::Add, 1.0.into()),
        "pow" => (Operator::Power, arguments.nth(0)),
        "<<" if receiver.bounds().is_some() => (Operator::ShiftLeft, arguments.nth(0)),
        // ActiveSupport's durations.
        "second" | "seconds" if receiver.bounds().is_some() => (Operator::Multiply, 1.0.into()),
        "minute" | "minutes" if receiver.bounds().is_some() => (Operator::Multiply, 60.0.into()),
        "utc" | "localtime" => return Ok(Some(receiver.clone())),
        "clamp" => {
            let raised = shared(m, "max", Arguments::of([receiver.clone(), arguments.nth(0)]), at)?;
            return shared(m, "min", Arguments::of([raised, arguments.nth(1)]), at).map(Some);
        }
        "between?" => {
            let ends = [(Operator::GreaterOrEqual, 0), (Operator::LessOrEqual, 1)];
            let [low, high] =
                ends.map(|(test, end)| m.binary(test, receiver, &arguments.nth(end), at));
            return Ok(Some(if m.truth(&low) == Some(true) { high } else { low }));
        }
        _ => return Ok(None),
    };
    Ok(Some(m.binary(operator, receiver, &other, at)))
}

fn of_collection(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    let (first, second) = (arguments.nth(0), arguments.nth(1));
    let is_list = m.heap.shaped(receiver, Shape::List).is_some();
    let is_hash = m.heap.shaped(receiver, Shape::Record).is_some();
    Ok(Some(match name {
        "[]" if arguments.positional.len() == 1 && !matches!(first.kind, Kind::Range(_)) => {
            m.entry(receiver, &first, at)?
        }
        "[]" => call_method(m, receiver, "slice", arguments.clone(), at)?,
        "[]=" => {
            let value = m.blame(second);
            m.set_index(receiver, &first, value.clone());
            value
        }
        "dig" => {
            let mut keys = arguments.positional.iter();
            keys.try_fold(receiver.clone(), |found, key| m.entry(&found, key, at))?
        }
        "fetch" => {
            // Without a default it raises, so what is missing must be set somewhere unseen.
            let default: Value = arguments.positional.get(1).cloned().into();
            let entry = m.entry(receiver, &first, at)?;
            let options = entry.options().iter().map(|it| if it.is_null() { &default } else { it });
            Value::any_of(options.cloned()).marked(entry.marks)
        }
        "first" | "last" if first.is_null() => {
            m.entry(receiver, &if name == "first" { 0.0 } else { -1.0 }.into(), at)?
        }
        "<<" | "concat" if is_list => {
            let shared = if name == "<<" { "push" } else { "extend" };
            call_method(m, receiver, shared, arguments.clone(), at)?;
            receiver.clone()
        }
        "include?" | "member?" | "cover?" => m.binary(Operator::In, &first, receiver, at),
        "empty?" | "blank?" | "none?" | "any?" | "present?" if first.is_null() => {
            let length = if receiver.is_null() { receiver.derive(0.0) } else { m.length(receiver) };
            let has_any = length.number().map(|length| length > 0.0);
            let verdict = has_any.map(|has_any| has_any == matches!(name, "any?" | "present?"));
            Value::from(verdict).marked(length.marks.blurred())
        }
        "min" | "max" => match m.items(receiver) {
            Some(values) => shared(m, name, Arguments::of(values), at)?,
            None => return Ok(None),
        },
        "merge" | "merge!" | "update" if is_hash => {
            let target = if name == "merge" { m.heap.record([], false) } else { receiver.clone() };
            let options = options_of(m, arguments, arguments.positional.len());
            for source in [receiver].into_iter().chain(&arguments.positional).chain([&options]) {
                m.copy_fields(&target, source);
            }
            target
        }
        "compact" | "dup" | "clone" if is_list || is_hash => {
            let Some(mut copy) = receiver.object().map(|id| m.heap.get(id).clone()) else {
                return Ok(None);
            };
            if name == "compact" {
                // An item that is nil when all goes well may not be when something fails.
                copy.usual |= copy.items.iter().any(Value::is_null);
                copy.items.retain(|item| !item.is_null());
                copy.fields.retain(|_, value| !value.is_null());
            }
            receiver.derive(m.heap.add(copy))
        }
        "to_h"
        | "to_a"
        | "dup"
        | "clone"
        | "compact"
        | "symbolize_keys"
        | "deep_symbolize_keys"
        | "uniq"
        | "lazy" => receiver.clone(),
        // The class of a library's error.
        "name" if is_hash => m.member(receiver, "__name__", at)?,
        _ => return Ok(None),
    }))
}

/// What an iterator goes through.
fn items(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    let first = arguments.nth(0);
    let range = |m: &mut Machine<'_>, last: &Value, step: Value| {
        let beyond = step.number().map_or(1.0, f64::signum).into();
        let stop = m.binary(Operator::Add, last, &beyond, at);
        shared(m, "range", Arguments::of([receiver.clone(), stop, step]), at)
    };
    let is_hash = m.heap.shaped(receiver, Shape::Record).is_some();
    Ok(Some(match name {
        "times" => shared(m, "range", Arguments::of([receiver.clone()]), at)?,
        "upto" => range(m, &first, 1.0.into())?,
        "downto" => range(m, &first, (-1.0).into())?,
        "step" => {
            let step = arguments.positional.get(1).cloned().unwrap_or(1.0.into());
            range(m, &if first.is_null() { f64::INFINITY.into() } else { first }, step)?
        }
        "each" | "each_pair" if is_hash => {
            call_method(m, receiver, "items", Arguments::default(), at)?
        }
        "each_key" => call_method(m, receiver, "keys", Arguments::default(), at)?,
        "each_value" => call_method(m, receiver, "values", Arguments::default(), at)?,
        "each" | "each_pair" | "each_page" | "reverse_each" => receiver.clone(),
        "each_with_index" | "with_index" => with_index(m, receiver, at)?,
        "each_slice" => {
            let batch = call_method(m, receiver, "slice", Arguments::default(), at)?;
            m.heap.list(vec![batch.marked(Marks { failed: false, ..receiver.marks })], true)
        }
        _ => return Ok(None),
    }))
}

/// Pairs of an item and its number.
fn with_index(m: &mut Machine<'_>, list: &Value, at: At) -> Flow {
    let pairs = shared(m, "enumerate", Arguments::of([list.clone()]), at)?;
    let listed = m.heap.shaped(&pairs, Shape::List).map(|it| it.items.clone()).unwrap_or_default();
    for pair in listed.iter().filter_map(Value::object) {
        m.heap.edit(pair).items.reverse();
    }
    Ok(pairs)
}
