//! Requests that are put together by setters, and replies that are read by getters. Both are
//! records whose fields are in Pascal case, however the language spells the methods.

use super::{Answer, Method};
use crate::case::pascal_case;
use crate::machine::{Arguments, At, Flow, Jump, Machine, Shape, Value};

/// The field that marks a builder, and holds the name of what it builds.
const BUILDS: &str = "%builds";

/// A builder with nothing set.
pub(super) fn builder(m: &mut Machine<'_>, class: &str, at: At) -> Value {
    builder_with(m, class, &[], at)
}

/// A builder with some fields set.
pub(super) fn builder_with(
    m: &mut Machine<'_>,
    class: &str,
    fields: &[(&str, Value)],
    at: At,
) -> Value {
    m.heap.record(fields.iter().cloned().chain([(BUILDS, class.into())]), false).written_at(at)
}

/// The name of what a value builds, if it is a builder or was built by one.
pub(super) fn class_of<'m>(m: &'m Machine<'_>, value: &Value) -> Option<&'m str> {
    m.heap.field(value.object()?, BUILDS)?.text()
}

/// A request, given as itself or as a function that fills in a builder.
pub(super) fn built(m: &mut Machine<'_>, given: Value, at: At) -> Flow {
    if !given.is_function() {
        return Ok(given);
    }
    let filled = builder(m, "", at);
    m.call(&given, Arguments::of([filled.clone()]), at)?;
    Ok(filled)
}

/// A builder's setter or getter. A setter with two arguments adds to a map.
pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let (receiver, at) = (call.receiver, call.at);
    let Some(id) = receiver.object().filter(|_| class_of(m, receiver).is_some()) else {
        return Ok(None);
    };
    let name = pascal_case(call.name);
    let field = without(&name, &["With", "Set", "Add"]);
    match (call.arguments.positional.as_slice(), name.as_str()) {
        ([], "Build") => {}
        ([], "Clone" | "ToBuilder") => {
            return Ok(Some(receiver.derive(m.heap.copy(id))));
        }
        ([], _) => return get(m, receiver, call.name, at).map(Some),
        ([key, value], _) if key.wording().is_some() || key.is_unknown() => {
            let field = field.strip_suffix("Entry").unwrap_or(field);
            let map = m.heap.field(id, field).filter(|it| it.object().is_some()).cloned();
            let map = map.unwrap_or_else(|| m.heap.record([], false));
            m.set_index(&map, key, value.clone());
            m.heap.set(id, field, map);
        }
        (given, _) => {
            let values = given.iter().map(|value| built(m, value.clone(), at));
            let mut values = values.collect::<Result<Vec<_>, Jump>>()?;
            let is_item = is_plural(field) && class_of(m, &values[0]).is_some();
            let value = if is_item || values.len() > 1 {
                let earlier = m.heap.field(id, field).and_then(|it| m.items(it));
                m.heap.list(earlier.into_iter().flatten().chain(values).collect(), false)
            } else {
                values.swap_remove(0)
            };
            m.heap.set(id, field, value);
        }
    }
    Ok(Some(receiver.clone()))
}

/// What a getter gives: `failed()`, `getFailed()` and `get_failed()` all read `Failed`.
pub(super) fn get(m: &mut Machine<'_>, receiver: &Value, getter: &str, at: At) -> Flow {
    let name = pascal_case(getter);
    let field = m.member(receiver, without(&name, &["Get", "Has"]), at)?;
    if without(&name, &["Has"]) == name {
        return Ok(field);
    }
    let is_list = m.heap.shaped(&field, Shape::List).is_some();
    Ok(field.derive(is_list.then_some(true).or(m.truth(&field))))
}

fn without<'n>(name: &'n str, verbs: &[&str]) -> &'n str {
    let mut rests = verbs.iter().filter_map(|verb| name.strip_prefix(verb));
    rests.find(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(name)
}

fn is_plural(field: &str) -> bool {
    let is_one = ["Options", "Settings", "Parameters", "Details", "Status", "Address"];
    field.ends_with('s') && !is_one.iter().any(|ending| field.ends_with(ending))
}
