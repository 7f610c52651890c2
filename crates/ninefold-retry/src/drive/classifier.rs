//! The ways in which a call site can sort its errors.

use crate::{Classify, Failure};

/// Decides what kind of failure an error is.
pub trait Classifier<E> {
    fn failure(&mut self, error: &E) -> Failure;
}

/// Asks the error itself, through [`Classify`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ByClassify;

impl<E: Classify> Classifier<E> for ByClassify {
    #[inline]
    fn failure(&mut self, error: &E) -> Failure {
        error.classify()
    }
}

impl<E, F: FnMut(&E) -> Failure> Classifier<E> for F {
    #[inline]
    fn failure(&mut self, error: &E) -> Failure {
        self(error)
    }
}

/// Takes the errors that a predicate accepts as transient, and the rest as permanent.
#[derive(Clone, Copy, Debug)]
pub struct When<P>(pub(super) P);

impl<E, P: FnMut(&E) -> bool> Classifier<E> for When<P> {
    #[inline]
    fn failure(&mut self, error: &E) -> Failure {
        if self.0(error) { Failure::TRANSIENT } else { Failure::PERMANENT }
    }
}
