//! Runs the core on real time: on a thread, or on tokio.

mod blocking;
mod call;
mod classifier;
#[cfg(feature = "tokio")]
mod future;
mod operation;
mod pilot;
pub(crate) mod scope;

pub use self::call::{Retry, Retryable};
pub use self::classifier::{ByClassify, Classifier, When};
#[cfg(feature = "tokio")]
pub use self::future::RetryFuture;
pub use self::operation::{Attempt, Informed, Operation};
pub use self::scope::Scope;
#[cfg(feature = "tokio")]
pub use self::scope::Scoped;
