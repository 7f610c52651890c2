#![doc = include_str!("../README.md")]

mod ask;
mod canonical;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
#[cfg(feature = "tower")]
pub mod http;
mod key;
#[cfg(feature = "lambda")]
pub mod lambda;
mod lease;
mod owner;
mod run;
mod settings;
pub mod store;
#[cfg(feature = "postgres")]
mod transaction;

pub use self::error::{Error, SettingError};
pub use self::key::{Claim, Key};
pub use self::run::{Origin, Reply};
pub use self::settings::{Idempotency, IdempotencyBuilder};
pub use self::store::Store;
