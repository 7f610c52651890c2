//! Tells a text templating tool's input from a file that is broken.

use ninefold_model::Gap;
use ninefold_syntax::SyntaxError;

use crate::remarks::gap_in_file;

/// A gap, if a file does not parse because it is another tool's input.
pub(crate) fn unrendered(error: &SyntaxError) -> Option<Gap> {
    has_placeholders(error.span.source().text()).then(|| {
        let reason = "it has placeholders for another tool to fill in";
        gap_in_file(&error.span, reason, Some("audit the rendered template"))
    })
}

fn has_placeholders(text: &str) -> bool {
    let is_directive = |line: &str| {
        let line = line.trim_start();
        let statement = line.strip_prefix("{%").map(|rest| rest.trim_start_matches(['-', ' ']));
        ["{{-", "{{ ", "<%"].iter().any(|opening| line.starts_with(opening))
            || statement.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()))
    };
    ["{{cookiecutter", "{{ cookiecutter"].iter().any(|it| text.contains(it))
        || text.lines().any(is_directive)
}
