//! Tells JSON from YAML.

use crate::{Node, Source, SyntaxError, parse_json, parse_yaml};

/// Parses JSON or YAML, whichever the text is, whatever the file is called.
pub fn parse_document(source: &Source) -> Result<Node, SyntaxError> {
    if !source.text().trim_start().starts_with(['{', '[']) {
        return parse_yaml(source);
    }
    // YAML may open with a brace too, but JSON's complaint is the likelier cause.
    parse_json(source).or_else(|json_error| match source.path().extension() {
        Some("json") => Err(json_error),
        _ => parse_yaml(source).map_err(|_| json_error),
    })
}
