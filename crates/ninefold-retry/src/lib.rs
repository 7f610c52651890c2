#![doc = include_str!("../README.md")]

#[cfg(feature = "aws")]
pub mod aws;
mod clock;
pub mod codes;
mod core;
mod drive;
mod error;
mod event;
#[cfg(feature = "redis")]
pub mod fleet;
#[cfg(any(feature = "tower", feature = "reqwest"))]
pub mod http;
#[cfg(feature = "keyed")]
mod keyed;
mod policy;
mod run;
mod token;
#[cfg(feature = "tower")]
pub mod tower;
mod waiter;

pub use self::core::{Backoff, Class, Classify, Costs, Failure, Jitter, Limiter, Quota, SendRate};
pub use self::drive::{
    Attempt, ByClassify, Classifier, Informed, Operation, Retry, Retryable, Scope, When,
};
#[cfg(feature = "tokio")]
pub use self::drive::{RetryFuture, Scoped};
pub use self::error::{Error, Reason, SettingError};
pub use self::event::Event;
#[cfg(feature = "keyed")]
pub use self::keyed::{Limiters, TokenBuckets};
pub use self::policy::{Policy, PolicyBuilder};
pub use self::run::{Run, Step, Terms};
pub use self::token::Token;
pub use self::waiter::{Progress, WaitError, Waiter};
