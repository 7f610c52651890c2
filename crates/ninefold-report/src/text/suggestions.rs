//! The edit that mends a finding, as the lines that it takes away and adds.

use ninefold_model::Suggestion;
use ninefold_syntax::Edit;

use crate::wording::LONGEST_QUOTED_LINE;

/// Enough for a setting and the head of its new queue.
const LINES_SHOWN: usize = 14;

pub(super) fn lines(suggestion: &Suggestion, most: impl Fn(usize) -> usize) -> Vec<String> {
    let mut lines = suggestion.steps.clone();
    let is_quotable =
        |edit: &Edit| edit.span.source().line_range(edit.span.line()).len() <= LONGEST_QUOTED_LINE;
    for edit in Edit::by_file(&suggestion.edits).flat_map(Edit::joined).filter(is_quotable) {
        let change = edit.lines();
        lines.push(format!("{}:{}", edit.span.source().shown_as(), change.line));
        for (sign, side) in [('-', change.removed), ('+', change.added)] {
            let shown = |line: &String| {
                format!("{sign} {}", line.replace('\t', "    ")).trim_end().to_owned()
            };
            lines.extend(side.iter().map(shown));
        }
    }
    let shown = most(LINES_SHOWN);
    if lines.len().saturating_sub(1) > shown {
        let rest = lines.split_off(shown).len();
        lines.push(format!("and {rest} more lines; `ninefold fix` prints them all"));
    }
    lines
}
