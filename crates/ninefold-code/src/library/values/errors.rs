//! The names of error classes that the program does not define, in any language.

use crate::library::support;
use crate::machine::Machine;

pub(crate) fn is_error_class(name: &str) -> bool {
    let is_named_so = name.ends_with("Error") || name.ends_with("Exception");
    (is_named_so && name.starts_with(char::is_uppercase))
        || matches!(name, "SystemExit" | "TryAgain")
}

/// A class and its ancestors.
pub(crate) fn error_classes<'n>(m: &Machine<'_>, name: &'n str) -> Vec<&'n str> {
    if is_error_class(name) { (support(m).error_classes)(name) } else { vec![name] }
}
