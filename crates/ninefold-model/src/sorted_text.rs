//! Sorted text that is searched where it lies, so that start-up parses nothing.

use std::cmp::Ordering;

/// Lines sorted by bytes, each a key, a space and a value. Header lines open with `#`, which
/// sorts before every key.
pub struct SortedText(pub &'static str);

impl SortedText {
    pub fn get(&self, key: &str) -> Option<&'static str> {
        let mut rows = self.0;
        while !rows.is_empty() {
            let (before, after) = rows.as_bytes().split_at(rows.len() / 2);
            let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
            let end = memchr::memchr(b'\n', after).map_or(rows.len(), |at| before.len() + at + 1);
            let row = rows[start..end].trim_end();
            let (found, value) = row.split_once(' ').unwrap_or((row, ""));
            match key.cmp(found) {
                Ordering::Equal => return (found != "#").then_some(value),
                Ordering::Less => rows = &rows[..start],
                Ordering::Greater => rows = &rows[end..],
            }
        }
        None
    }
}
