//! What a rule is about. `ninefold explain`, SARIF and the manual all come from this.

use crate::Level;

/// The texts are Markdown.
#[derive(Debug)]
pub struct Explanation {
    /// In kebab case. It never changes.
    pub id: &'static str,
    /// The usual level.
    pub level: Level,
    /// One line, with no full stop.
    pub summary: &'static str,
    /// When it fires, at which levels, and when it stays silent.
    pub what: &'static str,
    pub why: &'static str,
    /// A fenced block that would be reported.
    pub example: &'static str,
    pub fix: &'static str,
    /// Documents by title.
    pub sources: &'static [&'static str],
}
