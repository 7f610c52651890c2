//! Sends a method to one of the program's objects or classes, or to an object of a library's.

use super::classes::of_class;
use super::objects::{class_of, constant_at, invoke, own_method};
use crate::library::aws::ruby::reply_field;
use crate::library::values::ruby::block_of;
use crate::library::{Answer, Method};
use crate::machine::{Machine, Object, ObjectId, Shape, Value};

pub(super) fn method(m: &mut Machine<'_>, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    if name.starts_with('@') {
        let stored = receiver.object().map(|id| m.heap.field(id, name).cloned());
        return Ok(Some(stored.map(|it| it.unwrap_or_else(Value::null)).into()));
    }
    if let Some(method) = own_method(m, receiver, name) {
        return invoke(m, &method, Some(receiver), arguments.clone(), at).map(Some);
    }
    if matches!(name, "const_get" | "constantize") {
        let given = if name == "const_get" { arguments.nth(0) } else { receiver.clone() };
        let within = class_of(m, receiver);
        let named = m.for_each_option(&given, at, &mut |m, path| match path.text() {
            Some(path) => constant_at(m, within, path, at),
            None => {
                m.not_followed(at, "a class is chosen at run time");
                Ok(Value::unknown())
            }
        });
        return named.map(Some);
    }
    let Some(id) = receiver.object() else { return Ok(None) };
    let Object { shape, parent, .. } = *m.heap.get(id);
    match (shape, parent) {
        (Shape::Class, _) => of_class(m, id, call),
        (Shape::Instance, Some(class)) if name == "class" => Ok(Some(class.into())),
        // At the top level, `include` adds to every object.
        (Shape::Instance, Some(class)) if name == "include" => of_class(m, class, call),
        (Shape::Instance, None) => of_structure(m, id, call),
        _ => Ok(None),
    }
}

/// An error, a response or a reply of a library's.
fn of_structure(m: &mut Machine<'_>, id: ObjectId, call: &Method<'_>) -> Answer {
    let Method { receiver, name, arguments, at } = *call;
    if let Some(field) = reply_field(m, call)? {
        return Ok(Some(field));
    }
    if let Some(attribute) = name.strip_suffix('=').filter(|it| it.starts_with(char::is_alphabetic))
    {
        m.heap.set(id, attribute, arguments.nth(0));
        return Ok(Some(arguments.nth(0)));
    }
    let name = if name == "class" { "constructor" } else { name };
    if m.heap.field(id, name).is_none() || block_of(arguments).is_some() {
        return Ok(None);
    }
    let field = m.member(receiver, name, at)?;
    if field.is_function() {
        m.call(&field, arguments.clone(), at).map(Some)
    } else {
        Ok(Some(field))
    }
}
