//! Keeps text from the input from acting on a terminal, or on the CI runner that reads a job's log.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

/// What GitHub's runner obeys after `::`, in any case. Ruby's `::Aws` must stay as it is in a diff.
const WORKFLOW_COMMANDS: &str = "add-mask add-matcher add-path debug echo endgroup error group \
    internal-set-repo-path notice remove-matcher save-state set-env set-output stop-commands warning";

/// The text with each character that would act written as an escape.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, |c| {
        if c.is_ascii_graphic() {
            c.escape_unicode().to_string()
        } else {
            c.escape_default().to_string()
        }
    })
}

/// As [`printable`], for lines whose line ends and styles are our own.
pub(crate) fn printable_lines(styled: &str) -> Cow<'_, str> {
    escaped(styled, |c| {
        if matches!(c, '\n' | '\x1b') { c.to_string() } else { c.escape_unicode().to_string() }
    })
}

/// Writes indented JSON, in which a parser finds every string as it was.
pub(crate) fn write_document(document: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(JsonEscaper(&mut *out), document)?;
    writeln!(out)
}

/// Is given each run of a string's characters in one piece, with C0 controls escaped already.
struct JsonEscaper<W>(W);

impl<W: Write> Write for JsonEscaper<W> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.write_all(piece).map(|()| piece.len())
    }

    #[inline]
    fn write_all(&mut self, piece: &[u8]) -> io::Result<()> {
        if !piece.iter().fold(false, |may_act, &byte| may_act | (byte == b'#') | (byte >= 0x7f)) {
            return self.0.write_all(piece);
        }
        let escape = |c| format!("\\u{:04x}", u32::from(c));
        self.0.write_all(escaped(&String::from_utf8_lossy(piece), escape).as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> Cow<'_, str> {
    let (mut safe, mut done) = (String::new(), 0);
    for (at, c) in text.char_indices().filter(|&(at, c)| acts(text, at, c)) {
        safe.extend([&text[done..at], &escape(c)]);
        done = at + c.len_utf8();
    }
    if done == 0 { text.into() } else { (safe + &text[done..]).into() }
}

#[inline]
fn acts(text: &str, at: usize, c: char) -> bool {
    match c {
        // GitHub's `##[`, Azure's `##vso[` and TeamCity's `##teamcity[` count anywhere in a line.
        '#' => text[at..].strip_prefix("##").is_some_and(|rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_alphabetic()).starts_with('[')
        }),
        ':' => text[at..].strip_prefix("::").is_some_and(|rest| {
            let name = || rest.split([' ', ':']).next().unwrap_or_default();
            text[..at].chars().next_back().is_none_or(|c| c.is_whitespace() && !c.is_control())
                && WORKFLOW_COMMANDS.split(' ').any(|known| known.eq_ignore_ascii_case(name()))
        }),
        // These reverse the text round them.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => c.is_control(),
    }
}
