//! Classes, modules and constants, and how a method is found.

use crate::ir::Takes;
use crate::ir::ruby::{BLOCK, class_method, instance_method};
use crate::library::values::ruby::{constant_path, error, options_of};
use crate::library::{Answer, Use, is_error_class};
use crate::machine::{
    Arguments, At, BUILTIN, Chain, Flow, Kind, Machine, Object, ObjectId, Shape, Value,
};

/// The top-level `self`. Its class holds the top-level methods and constants.
const MAIN: &str = "%main";
/// The module that a class is defined in.
const OUTER: &str = "%outer";
pub(super) const EXTENSIONS: &str = "%extended by";
pub(super) const NAME: &str = "__name__";

/// Core classes, under the names by which the shared models know them.
const CORE_CLASSES: [(&str, &str); 6] = [
    ("Float", "float"),
    ("Hash", "dict"),
    ("Integer", "int"),
    ("Numeric", "float"),
    ("String", "str"),
    ("Symbol", "str"),
];

/// Constants of the standard library that have no effect outside the process.
const STANDARD: [&str; 19] = [
    "Array",
    "Base64",
    "BigDecimal",
    "CGI",
    "Class",
    "Data",
    "Date",
    "DateTime",
    "Digest",
    "JSON",
    "Logger",
    "Math",
    "Process",
    "Random",
    "SecureRandom",
    "Set",
    "Struct",
    "Thread",
    "Time",
];

fn main(m: &mut Machine<'_>) -> Value {
    if let Some(main) = m.heap.field(ObjectId::PACKAGE_STATE, MAIN) {
        return main.clone();
    }
    let class = m.heap.add(Object { shape: Shape::Class, ..Object::default() });
    let main = Value::from(instance_of(m, class));
    m.heap.set(ObjectId::PACKAGE_STATE, MAIN, main.clone());
    main
}

fn top_level(m: &mut Machine<'_>) -> Option<ObjectId> {
    let main = main(m).object()?;
    m.heap.get(main).parent
}

fn instance_of(m: &mut Machine<'_>, class: ObjectId) -> ObjectId {
    m.heap.add(Object { shape: Shape::Instance, parent: Some(class), ..Object::default() })
}

/// The built-ins that the front end lowers definitions to.
pub(super) fn call(m: &mut Machine<'_>, call: &Use<'_>) -> Answer {
    if call.package() != BUILTIN {
        return Ok(None);
    }
    let [first, second, third] = [0, 1, 2].map(|position| call.arguments.nth(position));
    Ok(Some(match call.name() {
        "%main" => main(m),
        "%constant" => constant(m, first.object(), second.text().unwrap_or_default()),
        "%open" => open(m, &first, second.text().unwrap_or_default(), third),
        "%error" => raised(m, call.arguments, call.at)?,
        "%super" => inherited(m, first, &second, third.text().unwrap_or_default()),
        "%unread require" => {
            m.not_followed(call.at, "the file of a `require` is chosen at run time");
            Value::unknown()
        }
        _ => return Ok(None),
    }))
}

/// Looks in a class, its ancestors and the modules around it. What none defines is a gem's.
fn constant(m: &mut Machine<'_>, within: Option<ObjectId>, name: &str) -> Value {
    let top = top_level(m);
    let around = std::iter::successors(within, |&class| m.heap.field(class, OUTER)?.object());
    if let Some(found) = around.take(32).chain(top).find_map(|class| m.class_member(class, name)) {
        return found;
    }
    let core = CORE_CLASSES.iter().find(|(own, _)| *own == name).map(|&(_, shared)| shared);
    match core {
        _ if name == "ENV" => ObjectId::ENVIRONMENT.into(),
        None if !is_error_class(name) && !STANDARD.contains(&name) => Chain::package(name).into(),
        _ => Chain::package(BUILTIN).member(core.unwrap_or(name)).into(),
    }
}

/// `path` is such as `Shop::Order`.
pub(super) fn constant_at(
    m: &mut Machine<'_>,
    within: Option<ObjectId>,
    path: &str,
    at: At,
) -> Flow {
    let mut names = path.split("::").filter(|name| !name.is_empty());
    let first = constant(m, within, names.next().unwrap_or_default());
    names.try_fold(first, |holder, name| m.member(&holder, name, at))
}

pub(super) fn new_class(m: &mut Machine<'_>, name: Value, base: Value) -> ObjectId {
    let items = Vec::from_iter(Some(base).filter(|base| !base.is_null()));
    let class = m.heap.add(Object { shape: Shape::Class, items, ..Object::default() });
    m.heap.set(class, NAME, name);
    class
}

/// The class or module of a name, which is made if this is its first definition.
fn open(m: &mut Machine<'_>, outer: &Value, name: &str, base: Value) -> Value {
    // What a program adds to these must not hide the rest of them.
    let holder = outer.object().filter(|_| !matches!(name, "Aws" | "Net" | "Faraday"));
    let known = holder.and_then(|holder| m.heap.field(holder, name));
    if let Some(known) = known.filter(|known| m.heap.shaped(known, Shape::Class).is_some()) {
        return known.clone();
    }
    let prefix = holder.and_then(|holder| m.heap.field(holder, NAME)?.text());
    let path = prefix.map_or(name.to_owned(), |prefix| format!("{prefix}::{name}"));
    let class = new_class(m, path.as_str().into(), base);
    if let Some(holder) = holder {
        m.heap.set(class, OUTER, holder.into());
        m.heap.set(holder, name, class.into());
    }
    class.into()
}

/// What `raise` throws, given a message, a class and a message, or an error.
fn raised(m: &mut Machine<'_>, arguments: &Arguments, at: At) -> Flow {
    let first = arguments.nth(0);
    let message = Arguments::of(arguments.positional.get(1).cloned());
    match &first.kind {
        Kind::Text(_) | Kind::Partial(_) => Ok(error(m, &["RuntimeError"], first, [])),
        Kind::Foreign(class) => Ok(error(m, &[&constant_path(class)], message.nth(0), [])),
        _ if m.heap.shaped(&first, Shape::Class).is_some() => {
            m.call_method(&first, "new", message, at)
        }
        _ => Ok(first),
    }
}

/// The next method of a name after the one that `class` defines.
fn inherited(m: &mut Machine<'_>, this: Value, class: &Value, field: &str) -> Value {
    let ancestry = class_of(m, &this).map(|own| m.ancestry(own)).unwrap_or_default();
    let mut later = ancestry.iter().skip_while(|it| !it.same(class)).skip(1);
    let found = later.find_map(|class| m.heap.field(class.object()?, field)).cloned();
    let makes_instance = field == class_method("new");
    Value::native(move |m, arguments, at| match (&found, this.object()) {
        (Some(method), _) => invoke(m, method, Some(&this), arguments, at),
        (None, Some(class)) if makes_instance => instantiate(m, class, arguments, at),
        _ => Ok(Value::unknown()),
    })
}

/// An instance's class, or a class itself.
pub(super) fn class_of(m: &Machine<'_>, value: &Value) -> Option<ObjectId> {
    let id = value.object()?;
    match m.heap.get(id).shape {
        Shape::Class => Some(id),
        Shape::Instance => m.heap.get(id).parent,
        _ => None,
    }
}

/// Calls a method or a block. One that takes no keywords gets them as a hash.
pub(super) fn invoke(
    m: &mut Machine<'_>,
    function: &Value,
    this: Option<&Value>,
    mut arguments: Arguments,
    at: At,
) -> Flow {
    let block = arguments.keyword(BLOCK).cloned();
    arguments.keywords.retain(|(name, _)| &**name != BLOCK);
    if let Kind::Function(closure) = &function.kind {
        let named = closure.function.parameters.iter().skip_while(|it| it.takes != Takes::Rest);
        let takes_keywords = named.skip(1).any(|parameter| &*parameter.name != BLOCK);
        if !takes_keywords && !arguments.keywords.is_empty() {
            let options = options_of(m, &arguments, usize::MAX);
            arguments.positional.push(options.written_at(at));
            (arguments.keywords, arguments.open) = (Vec::new(), false);
        }
    }
    arguments.keywords.extend(block.map(|block| (BLOCK.into(), block)));
    m.call(function, Arguments { this: this.cloned(), ..arguments }, at)
}

pub(super) fn instantiate(
    m: &mut Machine<'_>,
    class: ObjectId,
    arguments: Arguments,
    at: At,
) -> Flow {
    let instance = Value::from(instance_of(m, class));
    if let Some(initialize) = m.class_member(class, &instance_method("initialize")) {
        invoke(m, &initialize, Some(&instance), arguments, at)?;
    }
    Ok(instance)
}

/// The method of the program's own that a value has under a name.
pub(super) fn own_method(m: &mut Machine<'_>, receiver: &Value, name: &str) -> Option<Value> {
    let class = class_of(m, receiver)?;
    let of_instances = instance_method(name);
    let found = if receiver.object() == Some(class) {
        let ancestry = m.ancestry(class);
        let lists = ancestry.iter().filter_map(|it| m.heap.field(it.object()?, EXTENSIONS));
        let mut modules = lists.filter_map(|list| m.items(list)).flatten();
        let extended =
            || modules.find_map(|module| m.class_member(module.object()?, &of_instances));
        m.class_member(class, &class_method(name)).or_else(extended)
    } else {
        m.class_member(class, &of_instances)
    };
    found.or_else(|| top_level(m).and_then(|top| m.class_member(top, &of_instances)))
}

/// A gem's class or module that the program's own class builds on.
pub(super) fn foreign_base(m: &Machine<'_>, value: &Value) -> Option<Chain> {
    let ancestry = m.ancestry(class_of(m, value)?);
    ancestry.iter().filter_map(Value::chain).find(|chain| &*chain.package != BUILTIN).cloned()
}

/// What `file.method` or `file.Module::Class.method` names.
pub(super) fn handler(m: &mut Machine<'_>, _: Value, at: At) -> Flow {
    let Some((name, path)) = m.project.export.split_last() else { return Ok(Value::unknown()) };
    let holder = match path.first() {
        Some(path) => constant_at(m, None, path, at)?,
        None => main(m),
    };
    let Some(method) = own_method(m, &holder, name) else { return Ok(Value::unknown()) };
    Ok(Value::native(move |m, arguments, at| invoke(m, &method, Some(&holder), arguments, at)))
}
