//! Runs a model.

use crate::dependency::Running;
use crate::program::Program;
use crate::{Dependency, Error, Model, Results, engine};

impl Model {
    /// One run. The same seed gives the same results, and the same arrivals whatever the flows.
    /// `progress` is given the share that is done, now and then.
    pub fn run(&self, seed: u64, progress: &dyn Fn(f64)) -> Result<Results, Error> {
        let mut service = Running::new(&self.scenario.service, &self.scenario.outage);
        let results = self.run_on(&mut service, seed, progress)?;
        Ok(Results { over_the_limit: service.over_the_limit, ..results })
    }

    /// The same, with another dependency in place of the scenario's service.
    pub fn run_on(
        &self,
        dependency: &mut dyn Dependency,
        seed: u64,
        progress: &dyn Fn(f64),
    ) -> Result<Results, Error> {
        engine::run(self, &Program::of(self), dependency, seed, progress)
    }
}
