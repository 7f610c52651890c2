//! Enums' variants and tuple structs: making them, and matching them.

use crate::library::builders;
use crate::library::structs;
use crate::library::values::rust::ok;
use crate::machine::{Arguments, At, BUILTIN, Flow, Machine, Object, ObjectId, Shape, Value};

/// The field of an enum's value that names its variant.
const VARIANT: &str = "%variant";

/// The field of a derived builder that holds its struct's class.
pub(super) const BUILT: &str = "%class";

/// What a type has without an `impl`: a variant, or what is derived.
pub(crate) fn implied_member(m: &mut Machine<'_>, class: ObjectId, name: &str) -> Option<Value> {
    let variants = m.heap.field(class, "%variants").and_then(Value::object);
    match name {
        _ if variants.is_some_and(|it| m.heap.field(it, name).is_some()) => {
            let fields = [(VARIANT.into(), name.into())].into();
            Some(
                m.heap
                    .add(Object {
                        shape: Shape::Instance,
                        parent: Some(class),
                        fields,
                        ..Object::default()
                    })
                    .into(),
            )
        }
        "default" if variants.is_none() => {
            Some(Value::native(move |m, _, at| structs::zero(m, class, at)))
        }
        "new" => Some(Value::native(move |m, arguments, at| {
            let fields = m.heap.list(arguments.positional, false);
            structs::compose(m, &class.into(), fields, at)
        })),
        "builder" => Some(Value::native(move |m, _, at| {
            let builder = builders::builder(m, "", at);
            m.set_member(&builder, BUILT, class.into());
            Ok(builder)
        })),
        "from" => Some(Value::native(|_, arguments, _| Ok(arguments.nth(0)))),
        _ => None,
    }
}

/// A method that the program defines for a value's own type.
pub(super) fn own_method(m: &Machine<'_>, value: &Value, name: &str) -> Option<Value> {
    let class = m.heap.shaped(value, Shape::Instance)?.parent?;
    m.heap.field(class, name).filter(|it| it.is_function()).cloned()
}

pub(super) fn construct(m: &mut Machine<'_>, kind: &Value, arguments: Arguments, at: At) -> Flow {
    let first = arguments.nth(0);
    let Some(chain) = kind.chain() else {
        let names: Vec<_> =
            (0..arguments.positional.len()).map(|index| index.to_string()).collect();
        let fields =
            m.heap.record(names.iter().map(String::as_str).zip(arguments.positional), false);
        return structs::compose(m, kind, fields, at);
    };
    Ok(match (chain.name_from_end(1), chain.name()) {
        (_, "Ok") => ok(first),
        (_, "Err") => Value::promise(Err(m.blame(first))),
        (_, "Some") => first,
        ("AttributeValue", tag) => m.heap.record([(tag, first)], false),
        _ if &*chain.package == BUILTIN => first,
        _ => m.call(kind, arguments, at)?,
    })
}

/// Whether a value is of a variant or a type, or equals a constant.
pub(super) fn fits(m: &mut Machine<'_>, value: &Value, pattern: &Value, at: At) -> Value {
    if pattern.is_scalar() {
        return m.binary(crate::ir::Operator::Equal, value, pattern, at);
    }
    let parent = |it: &Value| m.heap.shaped(it, Shape::Instance).and_then(|it| it.parent);
    let of_one = |it: &Value| match (m.field_of(pattern, VARIANT), pattern.chain()) {
        _ if m.heap.shaped(pattern, Shape::Class).is_some() => Some(true),
        // Another type's value may have been converted on the way, as `?` does.
        (Some(wanted), _) => {
            Some(m.field_of(it, VARIANT).filter(|_| parent(it) == parent(pattern))?.same(&wanted))
        }
        // A package's type with no variants, such as `LambdaEvent { payload, .. }`.
        (_, Some(kind)) if !kind.name_from_end(1).starts_with(char::is_uppercase) => Some(true),
        (_, Some(_)) if m.heap.shaped(it, Shape::Instance).is_some() && parent(it).is_none() => {
            m.is_instance(it, pattern)
        }
        _ => None,
    };
    let verdict = value.verdict(of_one);
    Value::from(verdict).marked(value.marks.blurred())
}

/// A field that a pattern takes. A package's wrapper, such as `Json(body)`, is what it wraps.
pub(super) fn part(m: &mut Machine<'_>, value: &Value, name: &str, at: At) -> Flow {
    let Ok(index) = name.parse::<f64>() else { return m.member(value, name, at) };
    let is_own =
        |it: &Value| m.heap.shaped(it, Shape::List).is_some() || m.field_of(it, name).is_some();
    if value.options().iter().any(is_own) {
        m.entry(value, &index.into(), at)
    } else {
        Ok(value.clone())
    }
}
