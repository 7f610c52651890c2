//! Finds the calls, retry wrappers and SDK versions in handler code.

mod catalog;
mod project;
mod versions;
