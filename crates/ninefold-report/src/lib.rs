//! Writes a [`Report`](ninefold_model::Report) for people or for programs. One module a format.

mod diff;
mod github;
mod html;
mod inert;
mod json;
mod manual;
mod markdown;
mod outage;
mod sarif;
mod text;
mod wording;

pub use github::write_github;
pub use html::{write_html, write_simulation_html};
pub use json::{write_json, write_probe_json, write_repair_json, write_simulation_json};
pub use manual::{rule_list, rule_page, rules_manual};
pub use markdown::write_markdown;
pub use sarif::write_sarif;
pub use text::{
    TextOptions, write_error, write_probe_text, write_problems, write_repair,
    write_simulation_text, write_text,
};

/// Works out the edits for a finding. It is asked only about those that are shown.
pub type Suggest<'a> = &'a dyn Fn(&ninefold_model::Finding) -> ninefold_model::Suggestion;
