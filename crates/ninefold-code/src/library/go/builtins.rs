//! Go's built-in functions, and those that its front end calls.

use super::contexts::{self, DELAY};
use super::errors;
use crate::library;
use crate::library::structs;
use crate::library::values::go::{CODE, SECOND, no_error};
use crate::library::{Answer, Use, builders};
use crate::machine::{Arguments, At, BUILTIN, Flow, Kind, Machine, Shape, Value};

/// Marks the zero value of a package's type, which is nil if that is an interface.
const ZERO: &str = "%is zero";
const CHANNEL: &str = "%channel";

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if call.package() != BUILTIN || call.chain.steps.len() != 1 {
        return Ok(None);
    }
    let (first, second, at) = (call.arguments.nth(0), call.arguments.nth(1), call.at);
    Ok(Some(match call.name() {
        "append" => append(m, first, call.arguments),
        "len" if first.is_null() => first.derive(0.0),
        "panic" => m.exit()?,
        "recover" | "close" | "print" | "println" => Value::null(),
        "%is nil" => is_nil(m, &first, at),
        "%expired" => contexts::expired(m, &first, at),
        "%compose" => compose(m, &first, second, at)?,
        "%overwrite" => overwrite(m, first, second),
        "%zero" => zero(m, &first, at)?,
        "%implement" => structs::implement(m, call.arguments),
        "%named type" => Value::native(move |m, given, at| match given.positional.first() {
            Some(value) => Ok(value.clone()),
            None => m.call(&first, given, at),
        }),
        "%name package" => {
            let (scope, name) =
                (m.module_scope(), m.field_of(&first, "%package").and_then(|it| it.key()));
            if let Some(name) = name.filter(|name| m.field_of(&scope, name).is_none()) {
                m.set_member(&scope, &name, first);
            }
            Value::null()
        }
        "%results" => results(m, first, second.number().unwrap_or_default() as usize),
        "%found" => {
            let is_absent = is_null(&first).map(|it| !it);
            let found = Value::from(is_absent).marked(first.marks.blurred());
            m.heap.list(vec![first, found], false)
        }
        "%assert" => {
            let fits = errors::is_type(m, &first, &second, at);
            m.heap.list(vec![first, fits], false)
        }
        "%error result"
            if !m.is_error(&first) && !first.is_null() && first.options().len() == 1 =>
        {
            no_error()
        }
        "%error result" => first,
        "%part" => {
            let items = m.heap.shaped(&first, Shape::List).map(|list| list.items.clone());
            first.derive(items.map(|items| m.heap.list(items, true)))
        }
        "%channel" => {
            let channel = m.heap.list(Vec::new(), true);
            m.set_member(&channel, CHANNEL, true.into());
            channel
        }
        "%receive" => match m.field_of(&first, DELAY) {
            Some(delay) => {
                m.sleep(&delay, SECOND);
                Value::unknown()
            }
            None => m.any_item(&first, at)?,
        },
        name @ ("%range keys" | "%range values" | "%range pairs") => range(m, name, first, at)?,
        _ => return Ok(None),
    }))
}

/// Adds to the slice itself, since code seldom keeps the shorter one.
fn append(m: &mut Machine<'_>, slice: Value, arguments: &Arguments) -> Value {
    let is_list = |it: &Value| m.heap.shaped(it, Shape::List).is_some();
    let slice = match slice.options().iter().any(is_list) {
        true => slice,
        false => slice.derive(m.heap.list(Vec::new(), !slice.is_null())),
    };
    for id in slice.options().iter().filter_map(Value::object) {
        for item in arguments.positional.iter().skip(1) {
            let item = m.note_added(m.blame(item.clone()));
            m.heap.edit(id).push(item);
        }
        m.heap.edit(id).open |= arguments.open;
    }
    slice
}

/// `*pointer = value`, which whoever else has the pointer sees.
fn overwrite(m: &mut Machine<'_>, pointer: Value, value: Value) -> Value {
    let Some(id) = pointer.object() else { return value };
    match value.object().map(|source| m.heap.get(source).clone()) {
        Some(source) => *m.heap.edit(id) = source,
        None => {
            let object = m.heap.edit(id);
            (object.fields, object.items, object.open) = (Default::default(), vec![value], true);
        }
    }
    pointer
}

fn is_null(value: &Value) -> Option<bool> {
    value.verdict(|it| (!it.is_unknown()).then(|| it.is_null()))
}

fn is_nil(m: &mut Machine<'_>, value: &Value, at: At) -> Value {
    let of_one = |it: &Value| match it.object().map(|id| m.heap.get(id)) {
        Some(list) if list.shape == Shape::List => (!list.open).then_some(list.items.is_empty()),
        Some(map) if map.shape == Shape::Record && !map.open => {
            Some(map.fields.is_empty() || (map.fields.contains_key(ZERO) && map.fields.len() == 2))
        }
        _ if it.chain().is_some_and(|chain| !chain.name().starts_with("New")) => None,
        _ => is_null(it),
    };
    let verdict = value.verdict(of_one);
    let marks = if value.number().is_some() { value.marks.blurred() } else { m.test(value, at).1 };
    if marks.failed && verdict == Some(false) && m.field_of(value, CODE).is_some() {
        m.note_caught(at);
    }
    Value::from(verdict).marked(marks)
}

fn compose(m: &mut Machine<'_>, kind: &Value, contents: Value, at: At) -> Flow {
    match kind.chain().and_then(|it| it.name().strip_prefix("AttributeValueMember")) {
        Some(tag) => {
            Ok(m.heap.record(m.field_of(&contents, "Value").map(|value| (tag, value)), false))
        }
        None => structs::compose(m, kind, contents, at),
    }
}

fn zero(m: &mut Machine<'_>, kind: &Value, at: At) -> Flow {
    match &kind.kind {
        Kind::Object(class) => structs::zero(m, *class, at),
        Kind::Native(_) => m.call(kind, Arguments::default(), at),
        Kind::Foreign(chain) if &*chain.package != BUILTIN => {
            let value = builders::builder(m, &format!("{}.{}", chain.package, chain.name()), at);
            m.set_member(&value, ZERO, true.into());
            Ok(value)
        }
        _ => Ok(Value::null()),
    }
}

/// A call's results as a list. Code that is not read gives only the first.
fn results(m: &mut Machine<'_>, returned: Value, count: usize) -> Value {
    let is_whole = |it: &Value| m.items(it).is_some_and(|items| items.len() == count);
    if returned.options().iter().any(is_whole) {
        return Value::any_of(returned.options().iter().filter(|it| is_whole(it)).cloned())
            .marked(returned.marks);
    }
    let other = Value::unknown().descended(returned.marks.lineage.blurred());
    let others = std::iter::repeat_n(other, count.saturating_sub(1).min(16));
    m.heap.list([returned].into_iter().chain(others).collect(), false)
}

fn range(m: &mut Machine<'_>, view: &str, over: Value, at: At) -> Flow {
    if let Some(delay) = m.field_of(&over, DELAY) {
        m.sleep(&delay, SECOND);
    }
    let is_map = m.heap.shaped(&over, Shape::Record).is_some();
    match view {
        _ if over.is_null() => Ok(m.heap.list(Vec::new(), false)),
        _ if over.number().is_some() => library::standard(m, "range", [over], at),
        "%range keys" if is_map => library::standard(m, "Object.keys", [over], at),
        "%range values" if is_map => library::standard(m, "Object.values", [over], at),
        "%range pairs" if is_map => library::standard(m, "Object.entries", [over], at),
        "%range pairs" => library::standard(m, "enumerate", [over], at),
        "%range keys"
            if m.field_of(&over, CHANNEL).is_none()
                && m.items(&over).is_some_and(|it| !it.is_empty()) =>
        {
            Ok(over.derive(Value::unknown()))
        }
        _ => Ok(over),
    }
}
