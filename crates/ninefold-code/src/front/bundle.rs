//! Skips the packages in an esbuild bundle, which are nearly all of its bytes.

use foldhash::HashMap;
use tree_sitter::{Point, Range};

use crate::ir::Name;
use crate::project::ModuleFile;

/// The stretches of a bundle that the user wrote.
pub(super) fn own_ranges(file: &ModuleFile) -> Vec<Range> {
    let length = file.source.text().len();
    let starts = std::iter::once(0).chain(file.vendored.iter().map(|part| part.range.end));
    let ends = file.vendored.iter().map(|part| part.range.start).chain([length]);
    // Only byte offsets are read back, so any increasing rows will do.
    let point = |offset| Point { row: offset, column: 0 };
    let range = |(start, end)| Range {
        start_byte: start,
        end_byte: end,
        start_point: point(start),
        end_point: point(end),
    };
    starts.zip(ends).filter(|&(start, end)| start < end || end == length).map(range).collect()
}

/// The top-level names that each package defines. esbuild indents everything else.
pub(super) fn vendored_names(file: &ModuleFile) -> HashMap<Name, Name> {
    const OPENINGS: [&str; 6] =
        ["var ", "function ", "async function ", "function* ", "async function* ", "class "];
    let mut names = HashMap::default();
    for part in file.vendored.iter() {
        let package: Name = part.package.as_str().into();
        let text = file.source.text().get(part.range.clone()).unwrap_or_default();
        for line in text.lines().filter(|line| !line.starts_with(' ')) {
            let Some(rest) = OPENINGS.iter().find_map(|opening| line.strip_prefix(opening)) else {
                continue;
            };
            let declared = rest.split(['=', '(', '{', ';']).next().unwrap_or_default();
            for name in declared.split(',').filter_map(|name| name.split_whitespace().next()) {
                names.insert(name.into(), package.clone());
            }
        }
    }
    names
}
