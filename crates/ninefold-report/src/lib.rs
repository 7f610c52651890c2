//! Writes a [`Report`](ninefold_model::Report) for people or for programs. One module a format.

mod json;
mod text;

pub use json::write_json;
pub use text::{TextOptions, write_error, write_problems, write_text};
