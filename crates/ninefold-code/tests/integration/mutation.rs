//! Ways to damage a file.

use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use tree_sitter::Parser;

/// No edit makes a file longer than this.
const MOST_BYTES: usize = 200_000;

const NUMBERS: &[&str] = &[
    "0",
    "-1",
    "0.5",
    "41",
    "1e308",
    "1e999",
    "4294967296",
    "18446744073709551615",
    "99999999999999999999999",
    "0xffffffffffffffff",
];
const WORDS: &[&str] = &[
    "",
    ".",
    "..",
    "../",
    "/",
    "*",
    "**/",
    "${",
    "{0}",
    "%s",
    "%",
    "@",
    "::",
    "\\",
    "é",
    "\u{1f600}",
    "\0",
    "\n",
    "__proto__",
    "%class",
];

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    Truncate,
    Delete,
    /// Puts any other piece in its place.
    Splice(Index),
    /// Puts another piece of its kind in its place, which mostly leaves valid code. With names, this
    /// makes recursions and circles of bases.
    Swap(Index),
    /// Puts a piece round one of its parts again and again.
    Nest(Index, usize),
    Repeat(usize, &'static str),
    Number(&'static str),
    /// Adds to the inside of a piece.
    Insert(Index, &'static str, usize),
}

/// Edits, each with the piece that it is made to.
pub(crate) fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let times = || prop_oneof![8 => 1..4_usize, 3 => 4..60_usize, 1 => 60..20_000_usize];
    let edit = prop_oneof![
        1 => Just(Edit::Truncate),
        2 => Just(Edit::Delete),
        2 => any::<Index>().prop_map(Edit::Splice),
        12 => any::<Index>().prop_map(Edit::Swap),
        3 => (any::<Index>(), times()).prop_map(|(part, times)| Edit::Nest(part, times)),
        2 => (times(), select(&["\n", ", ", "; ", " + "][..])).prop_map(|(times, gap)| Edit::Repeat(times, gap)),
        3 => select(NUMBERS).prop_map(Edit::Number),
        2 => (any::<Index>(), select(WORDS), times()).prop_map(|(at, word, times)| Edit::Insert(at, word, times)),
    ];
    prop::collection::vec((any::<Index>(), edit), 1..6)
}

/// A file, cut into the nodes of its syntax tree or else into lines and words.
pub(crate) struct Pieces<'t> {
    text: &'t str,
    all: Vec<(u16, Range<usize>)>,
}

impl<'t> Pieces<'t> {
    pub(crate) fn of(name: &str, text: &'t str) -> Self {
        Self { text, all: nodes(name, text).unwrap_or_else(|| lines_and_words(text)) }
    }

    /// The text once a piece from `start` on is edited. Other pieces come from `donor`.
    pub(crate) fn edited(
        &self,
        start: usize,
        (piece, edit): &(Index, Edit),
        donor: &Pieces<'_>,
    ) -> Option<String> {
        let is_number = |range: &Range<usize>| self.text[range.clone()].parse::<f64>().is_ok();
        let suits = |it: &Range<usize>| {
            it.start >= start && (!matches!(edit, Edit::Number(_)) || is_number(it))
        };
        let (kind, range) = self.pick(piece, |it| suits(&it.1))?;
        let (before, own, after) =
            (&self.text[..range.start], &self.text[range.clone()], &self.text[range.end..]);
        let repeated = |text: &str, times: usize| {
            text.repeat(times.min(MOST_BYTES / text.len().max(own.len()).max(1)))
        };
        let new = match edit {
            Edit::Truncate => return Some(before.to_owned()),
            Edit::Delete => String::new(),
            Edit::Splice(other) => donor.text[donor.pick(other, |_| true)?.1].to_owned(),
            Edit::Swap(other) => donor.text[donor.pick(other, |it| it.0 == kind)?.1].to_owned(),
            Edit::Nest(part, times) => {
                let inner =
                    self.pick(part, |it| range.start <= it.1.start && it.1.end <= range.end)?.1;
                let (open, close) =
                    (&self.text[range.start..inner.start], &self.text[inner.end..range.end]);
                [&repeated(open, *times), own, &repeated(close, *times)].concat()
            }
            Edit::Repeat(times, gap) => repeated(&[own, gap].concat(), *times) + own,
            Edit::Number(number) => (*number).to_owned(),
            Edit::Insert(at, word, times) => {
                let (head, tail) = own.split_at(own.floor_char_boundary(at.index(own.len() + 1)));
                [head, &repeated(word, *times), tail].concat()
            }
        };
        Some([before, &new, after].concat()).filter(|it| it.len() < 2 * MOST_BYTES)
    }

    fn pick(
        &self,
        index: &Index,
        test: impl Fn(&(u16, Range<usize>)) -> bool,
    ) -> Option<(u16, Range<usize>)> {
        let suitable: Vec<_> = self.all.iter().filter(|it| test(it)).collect();
        (!suitable.is_empty()).then(|| (*index.get(&suitable)).clone())
    }
}

fn nodes(name: &str, text: &str) -> Option<Vec<(u16, Range<usize>)>> {
    let grammar = match name.rsplit('.').next()? {
        "py" => tree_sitter_python::LANGUAGE,
        "js" | "mjs" | "ts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "go" => tree_sitter_go::LANGUAGE,
        "rs" => tree_sitter_rust::LANGUAGE,
        "rb" => tree_sitter_ruby::LANGUAGE,
        "java" => tree_sitter_java::LANGUAGE,
        "cs" => tree_sitter_c_sharp::LANGUAGE,
        _ => return None,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).ok()?;
    // Recovery from errors takes quadratic time in what an edit has blown up.
    let tree = parser.parse(Some(text).filter(|it| it.len() < 20_000)?, None)?;
    let (mut found, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        found.push((node.kind_id(), node.byte_range()));
        pending.extend(node.named_children(&mut node.walk()));
    }
    Some(found)
}

fn lines_and_words(text: &str) -> Vec<(u16, Range<usize>)> {
    let ends: [fn(char) -> bool; 3] =
        [|c| c == '\n', |c| "\"<> \n".contains(c), |c| !c.is_alphanumeric()];
    let mut found = Vec::new();
    for (kind, is_end) in (u16::MAX - 2..=u16::MAX).zip(ends) {
        let mut start = 0;
        for piece in text.split_inclusive(is_end) {
            let length = piece.trim_end_matches(is_end).len();
            found.extend((length > 0).then_some((kind, start..start + length)));
            start += piece.len();
        }
    }
    found
}
