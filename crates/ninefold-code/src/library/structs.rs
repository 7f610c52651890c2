//! Go's and Rust's structs and their methods. One of the program's is an instance of its class, and
//! a package's is a record that `builders` marks with its type.

use memchr::memmem;

use super::{Answer, builders};
use crate::case::camel_case;
use crate::machine::{Arguments, At, Flow, Jump, Machine, Object, ObjectId, Shape, Value};

/// Holds the program's methods by name, each with its type.
const METHODS: &str = "%methods";

/// Methods that packages' types have too often for a name to tell whose is meant.
const COMMON: [&str; 30] = [
    "Add", "Close", "Do", "Error", "Get", "Len", "Read", "Reset", "Scan", "Set", "String",
    "Unwrap", "Write", "add", "build", "cmp", "contains", "eq", "fmt", "from", "get", "insert",
    "is_empty", "len", "new", "next", "parse", "push", "send", "write",
];

/// An instance whose fields are all zero.
pub(super) fn zero(m: &mut Machine<'_>, class: ObjectId, at: At) -> Flow {
    let zeros = of_class(m, class, "%zero", at)?;
    let fields = zeros.object().map(|id| m.heap.get(id).fields.clone()).unwrap_or_default();
    Ok(m.heap
        .add(Object { shape: Shape::Instance, parent: Some(class), fields, ..Object::default() })
        .into())
}

/// What one of the functions that a front end adds to a class returns.
pub(super) fn of_class(m: &mut Machine<'_>, class: ObjectId, name: &str, at: At) -> Flow {
    let function = m.heap.field(class, name).cloned();
    function.map_or(Ok(Value::null()), |function| m.call(&function, Arguments::default(), at))
}

/// A struct of a type, given a record of its fields or a list of them in order.
pub(super) fn compose(m: &mut Machine<'_>, kind: &Value, contents: Value, at: At) -> Flow {
    let Some(mut given) = contents.object().map(|id| m.heap.get(id).clone()) else {
        return Ok(contents);
    };
    given.fields.retain(|name, _| !name.starts_with('%'));
    let made = match (kind.object().map(|id| (id, m.heap.get(id).shape)), kind.chain()) {
        (Some((class, Shape::Class)), _) if given.open => m
            .heap
            .add(Object { shape: Shape::Instance, parent: Some(class), ..Object::default() })
            .into(),
        (Some((class, Shape::Class)), _) => {
            let names =
                m.heap.field(class, "%fields").and_then(|it| m.items(it)).unwrap_or_default();
            given.fields.extend(names.iter().filter_map(Value::key).zip(given.items));
            zero(m, class, at)?
        }
        // An enum's variant.
        (Some((variant, Shape::Instance)), _) => m.heap.copy(variant).into(),
        (_, Some(chain)) if given.shape == Shape::Record => {
            builders::builder(m, &format!("{}.{}", chain.package, chain.name()), at)
        }
        _ => return Ok(contents),
    };
    if let Some(object) = made.object().map(|id| m.heap.edit(id)) {
        object.fields.extend(given.fields);
        object.open |= given.open;
    }
    Ok(made)
}

/// Whether a value is a package's struct of this name.
pub(super) fn is_a(m: &Machine<'_>, value: &Value, name: &str) -> bool {
    builders::class_of(m, value).is_some_and(|class| class.rsplit('.').next() == Some(name))
}

pub(super) fn copy(m: &mut Machine<'_>, value: &Value) -> Value {
    value.object().map_or(value.clone(), |id| value.derive(m.heap.copy(id)))
}

/// Gives a type some methods, and the default ones of a trait.
pub(super) fn implement(m: &mut Machine<'_>, arguments: &Arguments) -> Value {
    let of = |m: &Machine<'_>, value: Value| {
        value.object().map(|id| m.heap.get(id).fields.clone()).unwrap_or_default()
    };
    let mut methods = of(m, arguments.nth(2));
    methods.retain(|name, _| !name.starts_with(['%', '_']));
    methods.extend(of(m, arguments.nth(1)));
    let all = m
        .field_of(&ObjectId::PACKAGE_STATE.into(), METHODS)
        .unwrap_or_else(|| m.heap.record([], false));
    m.heap.set(ObjectId::PACKAGE_STATE, METHODS, all.clone());
    for (name, method) in methods {
        let known = m.field_of(&all, &name).unwrap_or_else(|| m.heap.list(Vec::new(), false));
        let entry = m.heap.list(vec![method.clone(), arguments.nth(0)], false);
        known.object().into_iter().for_each(|id| m.heap.edit(id).push(entry.clone()));
        m.set_member(&all, &name, known);
        if let Some(class) = arguments.nth(0).object() {
            m.heap.set(class, name, method);
        }
    }
    Value::null()
}

/// Calls a method on a value whose type is not known, if few of the program's have its name.
pub(super) fn call_by_name(
    m: &mut Machine<'_>,
    receiver: &Value,
    name: &str,
    arguments: &Arguments,
    at: At,
) -> Answer {
    const MOST: usize = 3;
    let all =
        m.field_of(&ObjectId::PACKAGE_STATE.into(), METHODS).filter(|_| !COMMON.contains(&name));
    let Some(named) = all.and_then(|all| m.items(&m.field_of(&all, name)?)) else {
        return Ok(None);
    };
    let mut entries: Vec<_> = named.iter().filter_map(|it| m.items(it)).collect();
    let count = arguments.positional.len() + 1;
    entries.retain(|it| it[0].closure().is_some_and(|it| it.function.parameters.len() == count));
    // The caller's file is likely to name the type.
    let file = m.span(at).source().clone();
    let is_named = |entry: &Vec<Value>| {
        let class = m.field_of(&entry[1], "__name__");
        class.as_ref().and_then(Value::text).is_some_and(|class| has_word(file.text(), class))
    };
    if entries.len() > 1 && entries.iter().any(is_named) {
        entries.retain(is_named);
    }
    m.spend(named.len() * (1 + file.text().len() / 4_096));
    if entries.len() > MOST
        && arguments.values().any(|it| it.object().is_some() || it.chain().is_some())
    {
        m.not_followed(at, format!("the type that `{name}` is called on could not be found"));
    }
    if !(1..=MOST).contains(&entries.len()) {
        return Ok(None);
    }
    let methods = entries.into_iter().map(|mut entry| entry.swap_remove(0));
    m.call(
        &Value::any_of(methods),
        Arguments { this: Some(receiver.clone()), ..arguments.clone() },
        at,
    )
    .map(Some)
}

fn has_word(text: &str, word: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    memmem::find_iter(text.as_bytes(), word).any(|at| {
        text.get(..at).zip(text.get(at + word.len()..)).is_some_and(|(before, after)| {
            !before.ends_with(is_part) && !after.starts_with(is_part)
        })
    })
}

/// What a field's tag gives under a key, as in `json:"id,omitempty"`.
pub(super) fn tagged<'t>(tag: &'t str, key: &str) -> Option<&'t str> {
    let (_, rest) = tag.split_once(&format!("{key}:\""))?;
    rest.split([',', '"']).next().filter(|it| !it.is_empty())
}

/// A handler's result as Lambda gets it, with each field under its name in JSON.
pub(super) fn as_json(m: &mut Machine<'_>, value: &Value, depth: usize, at: At) -> Flow {
    if value.options().len() > 1 {
        let options: Result<Vec<_>, Jump> =
            value.options().iter().map(|it| as_json(m, it, depth, at)).collect();
        return Ok(value.derive(Value::any_of(options?)));
    }
    let Some(mut object) = value.object().filter(|_| depth > 0).map(|id| m.heap.get(id).clone())
    else {
        return Ok(value.clone());
    };
    let is_foreign = builders::class_of(m, value).is_some();
    let tags = match object.parent.take() {
        Some(class) if object.shape == Shape::Instance => of_class(m, class, "%tags", at)?,
        _ => Value::null(),
    };
    let inner = |m: &mut Machine<'_>, value: &Value| m.nested(|m| as_json(m, value, depth - 1, at));
    for (name, value) in
        std::mem::take(&mut object.fields).iter().filter(|it| !it.0.starts_with('%'))
    {
        let tag = m.field_of(&tags, name);
        let key = match tag.as_ref().and_then(|tag| tagged(tag.text()?, "json")) {
            Some(key) => key.into(),
            None if is_foreign => camel_case(name).into(),
            None => name.clone(),
        };
        object.fields.insert(key, inner(m, value)?);
    }
    object.items = object.items.iter().map(|item| inner(m, item)).collect::<Result<_, _>>()?;
    object.unusual_item =
        object.unusual_item.map(|item| inner(m, &item)).transpose()?.map(Into::into);
    object.shape = if object.shape == Shape::List { Shape::List } else { Shape::Record };
    Ok(value.derive(m.heap.add(object)))
}
