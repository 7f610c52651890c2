//! The names by which Ruby's front end and its library understand each other.

/// The keyword under which a call's block is passed.
pub(crate) const BLOCK: &str = "%block";

/// The built-in whose members are the global and class variables.
pub(crate) const GLOBALS: &str = "%globals";

/// The field in which a class keeps a method of its instances. Constants have their bare names.
pub(crate) fn instance_method(name: &str) -> String {
    format!("#{name}")
}

pub(crate) fn class_method(name: &str) -> String {
    format!(".{name}")
}
