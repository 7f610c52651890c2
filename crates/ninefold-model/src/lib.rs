//! What an application is made of, what AWS does by default, and how attempts are counted.
//!
//! Readers fill in an [`App`] and decide nothing. What a setting means is decided here, once.

mod app;
mod backoff;
mod count;
mod gap;
mod names;
mod value;

pub use app::*;
pub use backoff::{Backoff, Delay, Jitter, Schedule};
pub use count::Count;
pub use gap::{Gap, GapKind, Problem};
pub use names::{Directory, FunctionName, name_in_arn};
pub use value::{Given, Origin, Text, Valued};
