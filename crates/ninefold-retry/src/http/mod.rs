//! HTTP: what is retried, and the headers that keep one service in charge of the retry.
//!
//! A client retries 429, 500, 502, 503 and 504, and honours `Retry-After` and `x-amz-retry-after`.
//! `POST` and `PATCH` are retried only if they never left, or have an `Idempotency-Key`. When it gives
//! up on a status, the caller gets that response. The client drops the ones before it unread.
//!
//! The last service before the failure retries, and tells those above it. A server trusts the headers
//! only to do less: they can shorten its deadline or stop its retries, and nothing else.

#[cfg(feature = "tower")]
mod client;
mod exchange;
#[cfg(feature = "reqwest")]
mod reqwest;
#[cfg(feature = "tower")]
mod server;
#[cfg(all(feature = "tower", feature = "keyed"))]
mod throttle;

use ::http::HeaderName;

#[cfg(feature = "tower")]
pub use self::client::{Client, ClientLayer};
pub use self::exchange::failure_of;
#[cfg(feature = "reqwest")]
pub use self::reqwest::SendWithRetries;
#[cfg(feature = "tower")]
pub use self::server::{Server, ServerLayer};
#[cfg(all(feature = "tower", feature = "keyed"))]
pub use self::throttle::{Throttle, ThrottleLayer};

/// On a request: the milliseconds for which the caller will wait.
pub static TIME_LEFT: HeaderName = HeaderName::from_static("ninefold-time-left");
/// On a request: it is a retry, so its own calls are not to be retried. On a response: the failure has been retried.
pub static RETRIED: HeaderName = HeaderName::from_static("ninefold-retried");
/// On a request: the server drops repeats with the same value, so any method can be retried.
pub static IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
