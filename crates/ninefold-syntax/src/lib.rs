//! Source files, spans, and the YAML and JSON tree that every reader works from.

mod files;
mod json;
pub mod limits;
mod parallel;
mod source;
mod tree;
mod yaml;

pub use files::{DIRECTIVE_MARK, Files, ReadError, normalize};
pub use json::{parse_json, parse_json_with_comments};
pub use parallel::{ALONE_FOR, map_in_parallel};
pub use source::{Source, Span};
pub use tree::{Entry, Node, SyntaxError, Value, parse_document};
pub use yaml::parse_yaml;
