//! Runs audited chains through an outage, on virtual time.
//!
//! [`simulate`] chooses the chains and fills in what the user left open. Below it, a [`Model`] is
//! any layers under any traffic. Each layer decides by the model's own `Policy::step`, and each
//! SDK client pays for its retries through `ninefold-retry`'s `Run`.

mod bucket;
mod dependency;
mod engine;
mod error;
mod model;
mod plan;
mod program;
mod recorder;
mod recovery;
mod results;
mod run;
mod time;

pub use dependency::{Answer, Dependency, Disruption, Limit, Outage, Service};
pub use error::Error;
pub use fastrand::Rng;
pub use model::{Arrivals, Draw, Fate, Flow, Model, Scenario, Traffic, Until};
pub use plan::{Loaded, Settings, Simulation, Subject, Version, simulate};
pub use results::{Latency, Point, Recovery, Results};
pub use time::Nanos;
