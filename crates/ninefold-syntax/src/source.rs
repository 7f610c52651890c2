//! The text of a file, and places in it.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};

/// A file's decoded text. Cloning is cheap.
#[derive(Clone)]
pub struct Source(Arc<Contents>);

struct Contents {
    path: Utf8PathBuf,
    shown_as: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    embedding: Option<Embedding>,
}

/// Where text that was a value in another file, such as inline code, came from.
struct Embedding {
    host: Span,
    lines_in_host: OnceLock<Vec<Range<usize>>>,
}

impl Source {
    /// A file at `path` that reports call `shown_as`.
    pub fn new(path: Utf8PathBuf, shown_as: String, text: String) -> Self {
        Self(Arc::new(Contents {
            path,
            shown_as,
            text,
            line_starts: OnceLock::new(),
            embedding: None,
        }))
    }

    /// Text that is on no disk.
    pub fn in_memory(name: &str, text: &str) -> Self {
        Self::new(name.into(), name.to_owned(), text.to_owned())
    }

    /// The value of the string at `host`, to be parsed in turn. Its spans point into the host's file.
    pub fn embedded(text: String, host: &Span) -> Self {
        Self(Arc::new(Contents {
            path: host.source.path().to_owned(),
            shown_as: host.source.shown_as().to_owned(),
            text,
            line_starts: OnceLock::new(),
            embedding: Some(Embedding { host: host.clone(), lines_in_host: OnceLock::new() }),
        }))
    }

    /// The absolute path.
    pub fn path(&self) -> &Utf8Path {
        &self.0.path
    }

    /// The path as reports print it.
    pub fn shown_as(&self) -> &str {
        &self.0.shown_as
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The place of a byte range of [`Self::text`], clamped to the text.
    #[inline]
    pub fn span(&self, range: Range<usize>) -> Span {
        let text = self.text();
        let start = text.floor_char_boundary(range.start);
        let end = text.floor_char_boundary(range.end).max(start);
        match &self.0.embedding {
            Some(embedding) => self.span_in_host(embedding, start..end),
            None => Span { source: self.clone(), start: start as u32, end: end as u32 },
        }
    }

    /// The bytes of a line, counted from 1, without its line end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text().len());
        let end = starts.get(line).copied().unwrap_or(self.text().len());
        start..start + self.text()[start..end].trim_end_matches(['\r', '\n']).len()
    }

    fn line_starts(&self) -> &[usize] {
        self.0.line_starts.get_or_init(|| {
            let after_newlines =
                memchr::memchr_iter(b'\n', self.text().as_bytes()).map(|at| at + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    #[cold]
    fn span_in_host(&self, embedding: &Embedding, range: Range<usize>) -> Span {
        let lines =
            embedding.lines_in_host.get_or_init(|| align_lines(self.text(), &embedding.host));
        let in_host = |offset: usize| {
            let line = self.line_of(offset);
            let own = self.line_range(line);
            let content_start = own.end - self.text()[own].trim_start().len();
            let found = &lines[line - 1];
            (found.start + offset.saturating_sub(content_start)).min(found.end)
        };
        embedding.host.source.span(in_host(range.start)..in_host(range.end))
    }
}

/// Finds each line of `text` in the host, in order. Escapes and substitutions change a line, so
/// its first words are enough, and a line that is not found stands where the search has got to.
fn align_lines(text: &str, host: &Span) -> Vec<Range<usize>> {
    const LOOKAHEAD: usize = 400;
    let written = host.text();
    let mut cursor = 0;
    let align = |line: &str| {
        let content = line.trim();
        let window =
            &written[cursor..written.floor_char_boundary(cursor + content.len() + LOOKAHEAD)];
        let opening =
            content.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty());
        let (start, length) = match window.find(content) {
            Some(at) => (cursor + at, content.len()),
            None => match opening.and_then(|word| window.find(word).zip(Some(word.len()))) {
                Some((at, length)) => (cursor + at, length),
                None => (cursor, 0),
            },
        };
        cursor = start + length;
        host.range().start + start..host.range().start + cursor
    };
    text.split('\n').map(align).collect()
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.shown_as())
    }
}

/// A byte range of a file. Spans compare by path and position, and display as `path:line`.
#[derive(Clone)]
pub struct Span {
    source: Source,
    start: u32,
    end: u32,
}

impl Span {
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.source.text()[self.range()]
    }

    /// The first line, counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_of(self.start as usize)
    }

    /// From the start of this span to the end of a later one in the same file.
    #[must_use]
    pub fn through(&self, last: &Span) -> Span {
        let same_file = Arc::ptr_eq(&self.source.0, &last.source.0);
        Span { end: if same_file { self.end.max(last.end) } else { self.end }, ..self.clone() }
    }

    fn key(&self) -> (&str, u32, u32) {
        (self.source.path().as_str(), self.start, self.end)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && self.key() == other.key()
    }
}

impl Eq for Span {}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Span {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.shown_as(), self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
