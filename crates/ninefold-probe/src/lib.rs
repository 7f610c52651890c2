//! Runs real code against a local endpoint that fails on purpose, and counts its requests.
//!
//! `process` starts the code where it can reach nothing but `endpoint`, which speaks the protocols
//! in `aws` and writes each request in a ledger. A `stage` plays one run at a time, `lambda` says
//! which runs a trigger would make, and `summary` turns the ledger into a [`Measurement`].

mod aws;
mod command;
mod ending;
mod endpoint;
mod error;
mod lambda;
mod measurement;
mod options;
mod process;
mod replay;
mod stage;
mod summary;

pub use command::probe_command;
pub use error::Error;
pub use lambda::{Subject, probe_function};
pub use measurement::*;
pub use options::{Fault, Options, Selection, Target, Upstream};
pub use process::supervise_if_asked;
