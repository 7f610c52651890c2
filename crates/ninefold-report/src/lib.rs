//! Writes a [`Report`](ninefold_model::Report) for people or for programs. One module a format.

mod github;
mod json;
mod manual;
mod markdown;
mod sarif;
mod text;
mod wording;

pub use github::write_github;
pub use json::write_json;
pub use manual::{rule_list, rule_page, rules_manual};
pub use markdown::write_markdown;
pub use sarif::write_sarif;
pub use text::{TextOptions, write_error, write_problems, write_text};
