//! What a policy needs to know about an error.

use std::io;
use std::time::Duration;

use crate::codes;

/// Whether a retry can help, and at what cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// A 5xx or a broken connection.
    Transient,
    /// No answer in time.
    Timeout,
    /// The caller is asked to slow down.
    Throttle,
    /// The same request would get the same answer.
    Permanent,
}

/// One failed attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    pub class: Class,
    /// `false` only if the request surely never left, as when a connection is refused.
    pub may_have_been_sent: bool,
    /// How long the server asked the caller to wait.
    pub retry_after: Option<Duration>,
    /// A layer further in has given up on it, so retrying here would multiply.
    pub already_retried: bool,
    /// It came from an AWS SDK, which has retried it unless it was told not to.
    pub(crate) from_sdk: bool,
    /// A layer further in left a write in doubt, which no layer outside it can repeat safely.
    pub(crate) write_in_doubt: bool,
}

impl Failure {
    pub const TRANSIENT: Self = Self::new(Class::Transient);
    pub const TIMEOUT: Self = Self::new(Class::Timeout);
    pub const THROTTLE: Self = Self::new(Class::Throttle);
    pub const PERMANENT: Self = Self::new(Class::Permanent);

    pub const fn new(class: Class) -> Self {
        Self {
            class,
            may_have_been_sent: true,
            retry_after: None,
            already_retried: false,
            from_sdk: false,
            write_in_doubt: false,
        }
    }

    /// By an HTTP status: 429 is a throttle, and 500, 502, 503 and 504 are transient.
    pub const fn of_status(status: u16) -> Self {
        Self::new(match status {
            429 => Class::Throttle,
            500 | 502 | 503 | 504 => Class::Transient,
            _ => Class::Permanent,
        })
    }

    /// By an AWS error code and then its status, so that a 503 `SlowDown` is a throttle.
    pub fn of_aws(code: &str, status: u16) -> Self {
        match code {
            _ if codes::is_throttle(code) => Self::THROTTLE,
            _ if codes::is_transient(code) => Self::TRANSIENT,
            _ => Self::of_status(status),
        }
    }

    /// The request never left, so even one that is not safe to repeat can be sent again.
    #[must_use]
    pub const fn never_sent(self) -> Self {
        Self { may_have_been_sent: false, ..self }
    }

    #[must_use]
    pub const fn with_retry_after(self, retry_after: Option<Duration>) -> Self {
        Self { retry_after, ..self }
    }
}

/// An error that knows its own class, so that a call site needs no classifier.
pub trait Classify {
    fn classify(&self) -> Failure;
}

impl Classify for Failure {
    #[inline]
    fn classify(&self) -> Failure {
        *self
    }
}

impl Classify for io::Error {
    fn classify(&self) -> Failure {
        use io::ErrorKind::*;
        match self.kind() {
            ConnectionRefused | HostUnreachable | NetworkUnreachable | AddrNotAvailable => {
                Failure::TRANSIENT.never_sent()
            }
            BrokenPipe | ConnectionAborted | ConnectionReset | Interrupted | NetworkDown
            | NotConnected | UnexpectedEof => Failure::TRANSIENT,
            // A socket's read timeout is `WouldBlock` on Unix.
            TimedOut | WouldBlock => Failure::TIMEOUT,
            _ => Failure::PERMANENT,
        }
    }
}

impl Classify for std::convert::Infallible {
    fn classify(&self) -> Failure {
        match *self {}
    }
}
