//! The call site: an operation, a policy, and what is particular to this call.

use super::{Attempt, ByClassify, Informed, Operation, When};
use crate::{Failure, Limiter, Policy, Terms, Token};

/// Adds [`retry`](Self::retry) to functions and closures.
pub trait Retryable: Operation + Sized {
    /// Await the result, or [`call`](Retry::call) it to block.
    #[inline]
    fn retry(self, policy: &Policy) -> Retry<'_, Self> {
        Retry { policy, operation: self, classifier: ByClassify, terms: Terms::default() }
    }
}

impl<O: Operation> Retryable for O {}

impl Policy {
    /// The same as `operation.retry(policy)`, for a closure that is written in place.
    #[inline]
    pub fn run<F: FnMut() -> R, R>(&self, operation: F) -> Retry<'_, F> {
        operation.retry(self)
    }

    /// Tells the operation each attempt's number and time limit.
    #[inline]
    pub fn run_informed<F: FnMut(Attempt) -> R, R>(&self, operation: F) -> Retry<'_, Informed<F>> {
        Informed(operation).retry(self)
    }

    /// Gives every attempt the same token, which makes a write safe to repeat.
    pub fn run_with_token<F: FnMut(Token) -> R, R>(
        &self,
        token: impl Into<Token>,
        mut operation: F,
    ) -> Retry<'_, impl FnMut() -> R> {
        let token = token.into();
        self.run(move || operation(token.clone())).carrying_a_token()
    }
}

/// A call that is ready to be made: await it, or [`call`](Self::call) it.
///
/// The error must implement [`Classify`](crate::Classify), or else be given to [`when`](Self::when) or
/// [`classify`](Self::classify). Nothing retries every error by default.
#[derive(Debug)]
#[must_use = "nothing is attempted until this is awaited or called"]
pub struct Retry<'a, O, C = ByClassify> {
    pub(super) policy: &'a Policy,
    pub(super) operation: O,
    pub(super) classifier: C,
    pub(super) terms: Terms<'a>,
}

impl<'a, O, C> Retry<'a, O, C> {
    /// Retries only the errors that `is_transient` accepts.
    #[inline]
    pub fn when<E, P: FnMut(&E) -> bool>(self, is_transient: P) -> Retry<'a, O, When<P>> {
        self.with_classifier(When(is_transient))
    }

    /// Says of each error whether it is transient, a throttle or permanent, and passes on a server's hint.
    #[inline]
    pub fn classify<E, F: FnMut(&E) -> Failure>(self, classify: F) -> Retry<'a, O, F> {
        self.with_classifier(classify)
    }

    #[inline]
    pub(crate) fn with_classifier<D>(self, classifier: D) -> Retry<'a, O, D> {
        Retry { policy: self.policy, operation: self.operation, classifier, terms: self.terms }
    }

    /// Retries only if the request surely never left. With a token, use [`Policy::run_with_token`].
    #[inline]
    pub fn not_safe_to_repeat(mut self) -> Self {
        self.terms.not_safe_to_repeat = true;
        self
    }

    pub(crate) fn carrying_a_token(mut self) -> Self {
        self.terms.has_token = true;
        self
    }

    /// Adaptive mode under this limiter, such as one tenant's, in place of the policy's.
    #[inline]
    pub fn limited_by(mut self, limiter: &'a Limiter) -> Self {
        self.terms.limiter = Some(limiter);
        self
    }
}
