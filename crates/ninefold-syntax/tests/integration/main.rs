//! Trees, spans and the reading of files.

mod files;
mod trees;
