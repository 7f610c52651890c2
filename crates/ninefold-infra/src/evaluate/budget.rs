//! Keeps evaluation in step with the input's size, however often its parts refer to each other.

use std::cell::Cell;

use crate::template::Template;

/// Work is counted in bytes of text. Real templates use a few for each byte that they have.
const PER_BYTE: usize = 64;
const LEAST: usize = 1 << 20;
const MOST: usize = 1 << 28;

#[derive(Default)]
pub(crate) struct Budget {
    allowed: Cell<usize>,
    spent: Cell<usize>,
}

impl Budget {
    pub(crate) fn allow_template(&self, template: &Template) {
        // A function that is short may still inherit a lot from `Globals`.
        const BYTES_A_RESOURCE: usize = 256;
        self.allow(template.size + BYTES_A_RESOURCE * template.resources.entries().len());
    }

    /// Makes room for this much more input.
    pub(crate) fn allow(&self, bytes: usize) {
        if !self.is_spent() {
            self.allowed.update(|allowed| MOST.min(allowed + bytes.saturating_mul(PER_BYTE)));
        }
    }

    /// Forgets the work done so far, unless it was too much.
    pub(crate) fn renew(&self) {
        if !self.is_spent() {
            self.spent.set(0);
        }
    }

    pub(crate) fn spend(&self, work: usize) {
        self.spent.update(|spent| spent.saturating_add(work));
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.spent.get() > LEAST + self.allowed.get()
    }
}
