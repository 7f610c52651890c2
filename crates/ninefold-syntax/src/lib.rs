//! Source files, spans, the YAML and JSON tree that every reader works from, and edits to them.

mod document;
mod edit;
mod encoding;
mod files;
mod interning;
mod json;
pub mod limits;
mod parallel;
mod patch;
mod read_error;
mod rewrite;
mod source;
mod tree;
mod yaml;

pub use document::parse_document;
pub use edit::{Edit, LineChange};
pub use files::{DIRECTIVE_MARK, Files, normalize};
pub use json::{parse_json, parse_json_with_comments};
pub use parallel::map_in_parallel;
pub use patch::{Blocked, Fragment, Patch, Place, Slot};
pub use read_error::ReadError;
pub use rewrite::{Rewrite, WriteError, write_all};
pub use source::{Source, Span};
pub use tree::{Entry, Node, SyntaxError, Value};
pub use yaml::parse_yaml;
