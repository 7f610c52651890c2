//! Error classes that the program does not define, which are known by name.

use crate::library::Use;
use crate::library::values::errors::{error_classes, is_error_class};
use crate::library::values::ruby::constant_path;
use crate::machine::{Chain, Machine, Value};

/// Python's classes that have a parent other than `Exception`.
const PARENTS: [(&str, &str); 8] = [
    ("ConnectionError", "OSError"),
    ("FileNotFoundError", "OSError"),
    ("IndexError", "LookupError"),
    ("KeyError", "LookupError"),
    ("NotImplementedError", "RuntimeError"),
    ("PermissionError", "OSError"),
    ("RequestException", "OSError"),
    ("TimeoutError", "OSError"),
];

pub(in crate::library) fn python_error_classes(name: &str) -> Vec<&str> {
    let parent = PARENTS.iter().find(|(child, _)| *child == name).map(|&(_, parent)| parent);
    let usual = (!matches!(name, "SystemExit" | "BaseException")).then_some("Exception");
    [name].into_iter().chain(parent).chain(usual).chain(["BaseException"]).collect()
}

/// Whether a chain that the program uses as a class is the class of this name.
pub(crate) fn names_class(chain: &Chain, class: &str) -> bool {
    match (chain.name(), class) {
        ("IOError" | "EnvironmentError", "OSError") | ("timeout", "TimeoutError") => true,
        // Each JavaScript v3 client has a base class of its own.
        (name, "ServiceException") => name.ends_with(class),
        // Ruby's classes go by their full names, as many gems have an `Error`.
        _ if class.contains("::") => constant_path(chain) == class,
        (name, _) => name == class,
    }
}

pub(super) fn construct(m: &mut Machine<'_>, call: &Use<'_>) -> Option<Value> {
    let name = Some(call.name()).filter(|name| is_error_class(name))?;
    let first = call.arguments.nth(0);
    let mut fields = vec![("%cause", first.clone())];
    fields.extend(m.option(&call.arguments.nth(1), "cause").map(|cause| ("cause", cause)));
    if name == "ClientError" {
        fields.push(("response", first.clone()));
    }
    Some(m.error(&error_classes(m, name), m.concatenate(&[first]), fields))
}
