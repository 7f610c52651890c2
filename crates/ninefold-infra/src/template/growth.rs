//! Holds what a macro writes to the limits that a file is held to.

use ninefold_model::Problem;
use ninefold_syntax::{Span, limits};

use crate::remarks::problem;

#[derive(Default)]
pub(super) struct Growth {
    nodes: usize,
    pub(super) bytes: usize,
}

impl Growth {
    /// Counts one node that holds `bytes` of text and lies `depth` levels down.
    pub(super) fn add(&mut self, bytes: usize, depth: usize, span: &Span) -> Result<(), Problem> {
        self.nodes += 1;
        self.bytes = self.bytes.saturating_add(bytes + 1);
        let limit = if self.nodes > limits::NODES {
            "a million nodes".to_owned()
        } else if self.bytes as u64 > limits::FILE_BYTES {
            format!("{} MiB", limits::FILE_BYTES >> 20)
        } else if depth > limits::NESTING {
            format!("{} levels of nesting", limits::NESTING)
        } else {
            return Ok(());
        };
        Err(problem(span, format!("its loops and includes expand past the limit of {limit}")))
    }
}
