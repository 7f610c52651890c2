//! The driver for a thread.

use super::pilot::Pilot;
use super::{Classifier, Operation, Retry};
use crate::{Error, Step};

impl<O, C> Retry<'_, O, C> {
    /// Makes the call on this thread, which sleeps between the attempts.
    ///
    /// # Errors
    ///
    /// When the policy gives up.
    #[inline]
    pub fn call<T, E>(mut self) -> Result<T, Error<E>>
    where
        O: Operation<Output = Result<T, E>>,
        C: Classifier<E>,
    {
        let mut pilot = Pilot::new(self.policy, self.terms);
        let (mut step, mut last) = (pilot.next(), None);
        loop {
            step = match step {
                Step::Attempt(_) => {
                    let attempt = pilot.attempt();
                    match pilot.enter(|| self.operation.attempt(attempt)) {
                        Ok(value) => {
                            pilot.succeeded();
                            return Ok(value);
                        }
                        Err(error) => pilot.failed(self.classifier.failure(last.insert(error))),
                    }
                }
                #[cfg(feature = "redis")]
                Step::Wait(_) if let Some(question) = pilot.open_question() => {
                    let is_allowed = question.wait_for_answer();
                    pilot.answered(is_allowed)
                }
                Step::Wait(delay) => {
                    if !delay.is_zero() {
                        std::thread::sleep(delay);
                    }
                    pilot.next()
                }
                Step::Stop(reason) => return Err(pilot.give_up(reason, last)),
            };
        }
    }
}
