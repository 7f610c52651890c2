//! The ways in which a call is made to fail, and the ways in which a layer ends.

use std::sync::Arc;

use crate::Symptom;

/// How the dependency fails, for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fault {
    /// A 500, at once.
    Error,
    /// A throttling error or a 429, at once.
    Throttle,
    /// No reply.
    Hang,
}

impl Fault {
    pub const ALL: [Self; 3] = [Self::Error, Self::Throttle, Self::Hang];

    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Throttle => "throttle",
            Self::Hang => "hang",
        }
    }
}

/// One value for each [`Fault`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByFault<T>([T; 3]);

impl<T> ByFault<T> {
    pub fn from_fn(value: impl FnMut(Fault) -> T) -> Self {
        Self(Fault::ALL.map(value))
    }
}

impl<T> std::ops::Index<Fault> for ByFault<T> {
    type Output = T;

    fn index(&self, fault: Fault) -> &T {
        &self.0[fault as usize]
    }
}

/// What one layer hands the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The call failed, and the code that made it has yet to deal with that.
    Failed(Symptom),
    /// A function or a state ended with an error of this name, if it is known.
    Raised(Option<Arc<str>>),
    /// Lambda stopped the function.
    TimedOut,
    /// The function returned, naming the item in `batchItemFailures`.
    ReportedItem,
    /// The failure was swallowed.
    Succeeded,
    /// Nothing ever comes back.
    Hung,
}

impl Outcome {
    pub(crate) fn named(error: &str) -> Self {
        Self::Raised(Some(error.into()))
    }
}
