//! Turning structs into data, and filling them in from data or from the environment.

use crate::library::executable::{computed, converted};
use crate::library::structs::{is_a, of_class, tagged};
use crate::library::values::go::{no_error, short_name, succeeded};
use crate::library::{Answer, Use};
use crate::machine::{At, BUILTIN, Jump, Machine, ObjectId, Shape, Value};

pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    let (first, name, at) = (call.arguments.nth(0), call.name(), call.at);
    Ok(Some(match (short_name(call.package()), name) {
        (BUILTIN, "%decoded") => decoded(m, first, &call.arguments.nth(1)),
        (BUILTIN, "%lent") => lent(m, first, &call.arguments.nth(1)),
        // Each attribute stays under its name, whatever type it is tagged with.
        ("attributevalue" | "dynamodbattribute", _) if name.starts_with("Marshal") => {
            succeeded(m, first)
        }
        (_, "Marshal" | "MarshalIndent" | "MarshalToString") => {
            let data = converted(m, [&first]);
            succeeded(m, data)
        }
        (_, "NewDecoder") => computed(m, [&first]),
        ("envconfig" | "env" | "cleanenv", "Process" | "MustProcess" | "Parse" | "ReadEnv") => {
            let target = call.arguments.positional.last().cloned().into();
            from_environment(m, &target, first.text().unwrap_or_default(), at)?;
            no_error()
        }
        _ => return Ok(None),
    }))
}

/// What a variable holds once a decoder that is not read has filled it in.
fn decoded(m: &mut Machine<'_>, target: Value, result: &Value) -> Value {
    if !result.is_unknown() && result.chain().is_none() {
        return target;
    }
    let data = Value::unknown().descended(result.marks.lineage.blurred());
    let Some(id) = target.object() else { return data };
    let object = m.heap.edit(id);
    object.fields.clear();
    (object.items, object.open) = (vec![data], true);
    target
}

/// What a variable holds once a function has had a pointer to it. What was zero may have been set,
/// except in the SDK's configuration, to which tracing only adds middleware.
fn lent(m: &mut Machine<'_>, target: Value, result: &Value) -> Value {
    let is_zero = |m: &Machine<'_>, it: &Value| match m.items(it) {
        Some(items) => items.is_empty(),
        None => it.is_scalar() && m.truth(it) == Some(false),
    };
    let data = Value::unknown().descended(result.marks.lineage.blurred());
    let is_unread = result.is_unknown() || result.chain().is_some();
    let Some(id) = target.object() else { return if is_zero(m, &target) { data } else { target } };
    if is_zero(m, &target)
        || m.heap.shaped(&target, Shape::Record).is_some_and(|it| it.fields.is_empty())
    {
        let object = m.heap.edit(id);
        (object.items, object.open) = (vec![data], true);
    } else if is_unread && !is_a(m, &target, "Config") {
        let fields = m.heap.get(id).fields.clone();
        let zeros: Vec<_> = fields.into_iter().filter(|(_, it)| is_zero(m, it)).collect();
        m.heap.edit(id).fields.extend(zeros.into_iter().map(|(name, _)| (name, data.clone())));
        m.heap.edit(id).open |= m.heap.get(id).shape != Shape::Instance;
    }
    target
}

/// Fills in a struct by its tags, as envconfig and its kin do.
fn from_environment(m: &mut Machine<'_>, target: &Value, prefix: &str, at: At) -> Result<(), Jump> {
    let Some(object) = m.heap.shaped(target, Shape::Instance).cloned() else { return Ok(()) };
    let tags = object.parent.map_or(Ok(Value::null()), |class| of_class(m, class, "%tags", at))?;
    for (name, zero) in object.fields {
        let tag = m.field_of(&tags, &name).unwrap_or("".into());
        let text = tag.text().unwrap_or_default();
        let own =
            if tagged(text, "split_words").is_some() { words(&name) } else { name.to_string() };
        let key = tagged(text, "envconfig").or(tagged(text, "env")).unwrap_or(&own);
        let keys = [format!("{prefix}_{key}").to_uppercase(), key.to_uppercase()];
        let set = keys.iter().find_map(|key| m.heap.field(ObjectId::ENVIRONMENT, key).cloned());
        let default =
            || ["default", "envDefault", "env-default"].iter().find_map(|key| tagged(text, key));
        let value = match set.or_else(|| Some(tag.derive(default()?))) {
            Some(value) if zero.text().is_some() => value,
            Some(value) if zero.number().is_some() => {
                value.derive(value.text().and_then(super::standard::parse_number))
            }
            _ => Value::unknown(),
        };
        m.set_member(target, &name, value);
    }
    Ok(())
}

/// `AlertQueueURL` as `Alert_Queue_URL`.
fn words(name: &str) -> String {
    let letters: Vec<_> = name.chars().collect();
    let starts_word = |at: usize| {
        at > 0
            && letters[at].is_uppercase()
            && (!letters[at - 1].is_uppercase()
                || letters.get(at + 1).is_some_and(|next| next.is_lowercase()))
    };
    (0..letters.len())
        .flat_map(|at| starts_word(at).then_some('_').into_iter().chain([letters[at]]))
        .collect()
}
