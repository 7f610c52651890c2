//! The parts of a decision, with no clock, sleep or randomness of their own.
//!
//! A time is a `Duration` since any one starting point, and a random source is a function that gives
//! uniform `u64`s. A simulation can run the very code that the drivers do.

mod backoff;
mod failure;
mod quota;
mod send_rate;

pub use self::backoff::{Backoff, Jitter};
pub use self::failure::{Class, Classify, Failure};
pub use self::quota::{Costs, Quota};
pub use self::send_rate::{Limiter, SendRate};
