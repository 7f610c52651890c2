//! Runs the core on real time: on a thread, or on tokio.

mod call;
pub(crate) mod clock;
#[cfg(feature = "tokio")]
mod future;
mod pilot;
pub(crate) mod scope;

pub use self::call::{
    Attempt, ByClassify, Classifier, Informed, Operation, Retry, Retryable, When,
};
#[cfg(feature = "tokio")]
pub use self::future::RetryFuture;
pub use self::scope::Scope;
#[cfg(feature = "tokio")]
pub use self::scope::Scoped;
