//! The calls, objects, errors and lengths of time of Java's and C#'s libraries.

mod parts;

pub(in crate::library) use self::parts::{append, kind_of, listed, part, part_with, recast, state};
use super::errors::error_classes;
use crate::ir::Operator;
use crate::machine::{Arguments, At, Machine, Value};

/// Starts the package of a type that no import names. The packages that it may be from follow.
pub(crate) const GUESSED: &str = "*";

/// The field of an error that holds the one which it wraps.
pub(crate) const CAUSE: &str = "%cause";

/// A call of a method, or of a class or its static method.
pub(in crate::library) struct Act<'a> {
    pub receiver: &'a Value,
    /// The kind of the receiver, if it is a part, or its name, if it is a class.
    pub class: &'a str,
    /// Empty unless the receiver is a class.
    pub package: &'a str,
    /// `New` for a constructor.
    pub name: &'a str,
    pub arguments: &'a Arguments,
    pub types: &'a [Value],
    pub at: At,
}

impl Act<'_> {
    pub(in crate::library) fn nth(&self, position: usize) -> Value {
        self.arguments.nth(position)
    }

    pub(in crate::library) fn count(&self) -> usize {
        self.arguments.positional.len()
    }

    /// The first argument that can be called.
    pub(in crate::library) fn function(&self, m: &mut Machine<'_>) -> Option<Value> {
        self.arguments.values().map(|it| m.callable(it)).find(Value::is_function)
    }

    /// The name without `Async`.
    pub(in crate::library) fn verb(&self) -> &str {
        self.name.strip_suffix("Async").unwrap_or(self.name)
    }

    /// The name without the `With` or `Set` of a setter.
    pub(in crate::library) fn setting(&self) -> &str {
        let rests = ["With", "Set"].into_iter().filter_map(|verb| self.name.strip_prefix(verb));
        rests.into_iter().find(|it| it.starts_with(char::is_uppercase)).unwrap_or(self.name)
    }
}

/// An error of these classes, and of the ancestors of the last. `package` is Java's for the first.
pub(in crate::library) fn error_of(
    m: &mut Machine<'_>,
    package: &str,
    own: &[&str],
    message: Value,
    fields: Vec<(&str, Value)>,
) -> Value {
    let (last, first) = own.split_last().unwrap_or((&"Exception", &[]));
    let classes = [first, &error_classes(m, last)].concat();
    let name = match m.is_java() {
        true if package.contains(GUESSED) => Value::unknown(),
        true => format!("{package}.{}", classes[0]).as_str().into(),
        false => classes[0].into(),
    };
    m.error(&classes, message, [("name", name)].into_iter().chain(fields))
}

/// The error that a future, or a library, throws in place of another.
pub(in crate::library) fn wrapped(
    m: &mut Machine<'_>,
    package: &str,
    class: &str,
    cause: Value,
) -> Value {
    let message = m.concatenate(std::slice::from_ref(&cause));
    cause.derive(error_of(m, package, &[class], message, vec![(CAUSE, cause.clone())]))
}

/// The milliseconds in the unit that a name such as `OfSeconds` or `MINUTES` holds.
pub(in crate::library) fn unit_in(name: &str) -> Option<f64> {
    let units = [
        ("nano", 1e-6),
        ("micro", 1e-3),
        ("milli", 1.0),
        ("second", 1e3),
        ("minute", 6e4),
        ("hour", 3.6e6),
        ("day", 8.64e7),
    ];
    let name = name.to_lowercase();
    units.into_iter().find(|it| name.contains(it.0)).map(|it| it.1)
}

pub(in crate::library) fn scaled(m: &mut Machine<'_>, value: &Value, by: f64, at: At) -> Value {
    m.binary(Operator::Multiply, value, &by.into(), at)
}

/// A length of time, given as itself or as a number with a `TimeUnit` or `ChronoUnit`.
pub(in crate::library) fn milliseconds(
    m: &mut Machine<'_>,
    value: &Value,
    unit: &Value,
    at: At,
) -> Value {
    match unit.chain().and_then(|it| unit_in(it.name())) {
        Some(unit) => scaled(m, value, unit, at),
        None => value.clone(),
    }
}
