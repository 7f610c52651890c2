//! Holds what a macro writes to the limits that a file is held to.

use ninefold_model::Problem;
use ninefold_syntax::{Span, limits};

use crate::remarks::problem;

#[derive(Default)]
pub(super) struct Growth {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

impl Growth {
    /// About the length that it would have if it were written out.
    pub(super) fn size(&self) -> usize {
        const KEY_AND_PUNCTUATION: usize = 16;
        self.bytes + KEY_AND_PUNCTUATION * self.nodes
    }

    /// Counts one node that holds `bytes` of text and lies `depth` levels down.
    pub(super) fn add(&mut self, bytes: usize, depth: usize, span: &Span) -> Result<(), Problem> {
        self.nodes += 1;
        self.depth = depth;
        self.add_text(bytes, span)
    }

    pub(super) fn add_text(&mut self, bytes: usize, span: &Span) -> Result<(), Problem> {
        self.bytes += bytes;
        let limit = if self.nodes > limits::NODES {
            "a million nodes".to_owned()
        } else if self.bytes as u64 > limits::FILE_BYTES {
            format!("{} MiB", limits::FILE_BYTES >> 20)
        } else if self.depth > limits::NESTING {
            format!("{} levels of nesting", limits::NESTING)
        } else {
            return Ok(());
        };
        Err(problem(span, format!("its loops and includes expand past the limit of {limit}")))
    }
}
