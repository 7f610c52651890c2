//! Real servers for tests. Each listens on 127.0.0.1, has a data folder of its own, and ends when dropped.
//!
//! A program is taken from `PATH` if it is there, and otherwise installed under the `cache` folder.
//! Everything here panics on a failure, saying what is missing.

pub mod install;
mod process;
mod proxy;
#[cfg(unix)]
mod server;

pub use self::process::{isolate, signal};
pub use self::proxy::Proxy;
#[cfg(unix)]
pub use self::server::Server;
