//! A layer that tries again: by its policy's step, and for an SDK within its quota and send rate.

use ninefold_model::{Delay, Outcome, Policy, Symptom, TimeLimit};
use ninefold_retry::{Failure, Run, Step, Terms};

use super::Engine;
use super::agenda::FrameId;
use crate::program::{Ending, REFUSED, Retry};
use crate::time::{Nanos, SECOND, duration, nanos};

/// What an attempt that is refused at once is taken to last, so that time passes in every loop.
const LEAST_ATTEMPT: Nanos = SECOND / 1_000;

impl Engine<'_> {
    #[inline]
    pub(super) fn start_retrying(&mut self, id: FrameId, retry: &Retry<'_>) {
        if let Some(client) = retry.client {
            let frame = &mut self.frames[id];
            let policy = self.fleet.client(client, frame.environment);
            frame.run = Some(Box::new(Run::new(policy, Terms::default(), duration(self.now))));
        }
        self.attempt(id);
    }

    #[inline]
    pub(super) fn attempt(&mut self, id: FrameId) {
        let frame = &mut self.frames[id];
        if let Some(run) = &mut frame.run
            && let Step::Wait(turn) = run.next(duration(self.now), || self.random.u64(..))
        {
            return self.set_timer(id, self.now.saturating_add(nanos(turn)));
        }
        frame.made += 1;
        frame.attempt_started = self.now;
        self.descend(id);
    }

    #[inline]
    pub(super) fn attempt_ended(&mut self, id: FrameId, retry: &Retry<'_>, ending: Ending) {
        if let (REFUSED, Some(age)) = (ending, retry.requeues_until) {
            return self.requeue(id, age);
        }
        let since = self.frames[id].started;
        let next = retry.owners[ending].and_then(|policy| self.next_start(id, policy, since));
        match (self.pay(id, ending), next) {
            (true, Some(at)) if at <= self.now => self.attempt(id),
            (true, Some(at)) => self.set_timer(id, at),
            (false, Some(_)) => {
                self.recorder.denied_retry();
                self.leave(id, ending);
            }
            (_, None) => self.leave(id, ending),
        }
    }

    /// When a frame's next attempt starts, if there is one. The policy's times run from `since`.
    #[inline]
    pub(super) fn next_start(
        &mut self,
        id: FrameId,
        policy: &Policy,
        since: Nanos,
    ) -> Option<Nanos> {
        let frame = &mut self.frames[id];
        let last = duration(frame.attempt_started - since)..duration(self.now - since);
        let start = policy.step(frame.made, last.clone())?;
        let range = Delay {
            least: start.least.saturating_sub(last.end),
            most: start.most.saturating_sub(last.end),
        };
        let draw = self.program.stages[frame.stage].flow.draw;
        frame.last_wait = nanos(draw(range, duration(frame.last_wait), self.random.f64()));
        let least = if frame.attempt_started == self.now { LEAST_ATTEMPT } else { 0 };
        let at = self.now.saturating_add(frame.last_wait.max(least));
        let is_too_old = matches!(&policy.time_limit, Some(TimeLimit::Age(age)) if at - since >= nanos(age.value));
        (!is_too_old).then_some(at)
    }

    /// Tells an SDK client how its attempt went, and says whether it can afford another.
    /// If it can and makes none, closing the frame gives the tokens back.
    #[inline]
    fn pay(&mut self, id: FrameId, ending: Ending) -> bool {
        let Some(run) = &mut self.frames[id].run else { return true };
        let now = duration(self.now);
        let failure = match self.program.outcomes[ending] {
            Outcome::Failed(Symptom::Error) => Failure::TRANSIENT,
            Outcome::Failed(Symptom::Throttle) => Failure::THROTTLE,
            Outcome::Failed(Symptom::Timeout) => Failure::TIMEOUT,
            // A callee's failure too is a 200 to the client.
            _ => {
                run.succeeded(now);
                return true;
            }
        };
        !matches!(run.failed(failure, now, || self.random.u64(..)), Step::Stop(_))
    }
}
