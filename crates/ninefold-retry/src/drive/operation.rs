//! What is attempted, and what it can be told.

use std::time::Duration;

use crate::clock;

/// What an operation may want to know about the attempt that it makes.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub(super) number: u32,
    pub(super) until: Option<Duration>,
}

impl Attempt {
    /// Counted from 1.
    pub fn number(self) -> u32 {
        self.number
    }

    /// The time that is left for it, if there is a limit. Give this to a blocking client.
    pub fn timeout(self) -> Option<Duration> {
        self.until.map(|until| until.saturating_sub(clock::now()))
    }
}

/// Something that can be attempted: a closure with no arguments, or an [`Informed`] one.
pub trait Operation {
    /// A `Result`, or a future of one.
    type Output;

    fn attempt(&mut self, attempt: Attempt) -> Self::Output;
}

impl<F: FnMut() -> R, R> Operation for F {
    type Output = R;

    #[inline]
    fn attempt(&mut self, _: Attempt) -> R {
        self()
    }
}

/// A closure that takes the [`Attempt`].
#[derive(Debug)]
pub struct Informed<F>(pub(super) F);

impl<F: FnMut(Attempt) -> R, R> Operation for Informed<F> {
    type Output = R;

    #[inline]
    fn attempt(&mut self, attempt: Attempt) -> R {
        self.0(attempt)
    }
}
