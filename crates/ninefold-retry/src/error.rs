//! Why a call was given up, and why a policy could not be built.

use std::fmt;

use crate::{Classify, Failure};

/// Why there was no further attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    Permanent,
    AttemptsSpent,
    /// The deadline has passed, or would during the next wait.
    Deadline,
    QuotaSpent,
    /// The request may have had its effect, and has no idempotency token.
    NotSafeToRepeat,
    /// Another layer owns the retry.
    RetriedElsewhere,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Permanent => "the error is permanent",
            Self::AttemptsSpent => "no attempts are left",
            Self::Deadline => "there is no time left",
            Self::QuotaSpent => "the retry quota is spent",
            Self::NotSafeToRepeat => "the request is not safe to repeat",
            Self::RetriedElsewhere => "another layer has retried it",
        })
    }
}

/// A call that was given up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error<E> {
    pub reason: Reason,
    /// The attempts begun, which is 0 if the deadline had passed already.
    pub attempts: u32,
    /// The last error that the operation returned. `None` if no attempt ended in time.
    pub last: Option<E>,
    /// How an outer policy sees it.
    pub(crate) failure: Failure,
}

impl<E> Error<E> {
    pub fn map<F>(self, convert: impl FnOnce(E) -> F) -> Error<F> {
        Error {
            reason: self.reason,
            attempts: self.attempts,
            last: self.last.map(convert),
            failure: self.failure,
        }
    }
}

impl<E> fmt::Display for Error<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.attempts == 1 { "" } else { "s" };
        write!(f, "gave up after {} attempt{plural}: {}", self.attempts, self.reason)
    }
}

impl<E: std::error::Error + 'static> std::error::Error for Error<E> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.last.as_ref().map(|last| last as _)
    }
}

/// This is how "already retried" reaches an outer policy from another thread or task.
impl<E> Classify for Error<E> {
    fn classify(&self) -> Failure {
        self.failure
    }
}

/// A setting that makes no sense.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingError(pub(crate) String);

impl fmt::Display for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SettingError {}
