//! Keeps text from the input from acting as Markdown, HTML or Mermaid.

use crate::inert::printable;

const LONGEST_TEXT: usize = 500;
const LONGEST_NODE: usize = 60;

/// Text for a paragraph or a table's cell. What stands between backticks is shown as code.
pub(super) fn prose(text: &str) -> String {
    let text = clipped(text, LONGEST_TEXT);
    if text.matches('`').count() % 2 == 1 {
        return literal(&text);
    }
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => literal(part),
        _ => format!("<code>{}</code>", literal(part)),
    };
    text.split('`').enumerate().map(part).collect()
}

fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let starts_link = match c {
            ':' => text[at..].starts_with("://"),
            '.' => text[..at].ends_with("www"),
            _ => false,
        };
        match c {
            // GitHub finds mentions, references and links after it has undone escapes.
            _ if starts_link || matches!(c, '@' | '#') => escaped.extend([c, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Text for a quoted label in a Mermaid graph.
pub(super) fn node(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_alphanumeric() || matches!(c, ' ' | ',' | '.' | '/' | '-') => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    clipped(text, LONGEST_NODE).chars().map(escape).collect()
}

fn clipped(text: &str, longest: usize) -> String {
    let text = printable(text);
    match text.char_indices().nth(longest) {
        Some((at, _)) => format!("{}...", &text[..at]),
        None => text.into_owned(),
    }
}
