//! The event loop.
//!
//! An event *enters* each stage in turn, down to its request. A stage that ends *leaves*, and the
//! one outside it *resumes* with the ending. Whatever takes time sets a timer, and *wakes* at it.

mod agenda;
mod arrivals;
mod fleet;
mod frames;
mod pollers;
mod requests;
mod retries;
mod throttled;

use std::rc::Rc;

use fastrand::Rng;
use typed_arena::Arena;

use self::agenda::{Agenda, FrameId, Timer};
use self::arrivals::Incoming;
use self::fleet::Fleet;
use self::frames::{Event, Frames, NOBODY, ROOT};
use self::pollers::{FIRST_SHARD, Shards};
use self::throttled::Throttled;
use crate::program::{
    DONE, Ending, HUNG, Kind, Program, REFUSED, REPORTED_ITEM, SWALLOWED, Timeout,
};
use crate::recorder::{Gauges, Recorder};
use crate::time::{NEVER, Nanos, SECOND, duration, nanos};
use crate::{Dependency, Error, Fate, Model, Results, Until};

/// Once arrivals have ended, events get this long to end: more than any queue keeps a message.
const LONGEST_DRAIN: Nanos = 15 * 86_400 * SECOND;
/// They also get as many steps as the run has taken, or this many.
const STEPS_TO_DRAIN: u64 = 10_000_000;
const STEPS_BETWEEN_CHECKS: u64 = 1 << 16;
const MOST_PENDING: u64 = 10_000_000;

struct Engine<'a> {
    program: &'a Program<'a>,
    dependency: &'a mut dyn Dependency,
    now: Nanos,
    random: Rng,
    agenda: Agenda,
    frames: Frames<'a>,
    fleet: Fleet<'a>,
    /// By poller.
    shards: Vec<Shards>,
    throttled: Throttled,
    recorder: Recorder,
}

pub(crate) fn run(
    model: &Model,
    program: &Program<'_>,
    dependency: &mut dyn Dependency,
    seed: u64,
    progress: &dyn Fn(f64),
) -> Result<Results, Error> {
    let clients = Arena::new();
    let mut seeds = Rng::with_seed(seed);
    let mut engine = Engine {
        program,
        dependency,
        now: 0,
        random: seeds.fork(),
        agenda: Agenda::default(),
        frames: Frames::default(),
        fleet: Fleet::new(&program.pools, model.scenario.concurrency, &clients),
        shards: (program.pollers.iter())
            .map(|it| Shards::new(it, program.stages[it.stage].flow.pollers))
            .collect(),
        throttled: Throttled::new(),
        recorder: Recorder::new(model),
    };
    let mut incoming = Incoming::new(model, &mut seeds);
    let (mut steps, mut last_step, mut next_arrival) = (0, u64::MAX, incoming.next_at());
    let mut stop_at = NEVER;
    while steps < last_step {
        if next_arrival == NEVER && stop_at == NEVER {
            stop_at = engine.now.saturating_add(LONGEST_DRAIN);
            last_step = steps + steps.max(STEPS_TO_DRAIN);
        }
        let (limit, next_offer) = (next_arrival.min(stop_at), engine.throttled.next_at());
        if let Some(timer) = engine.agenda.next_before(limit.min(next_offer)) {
            engine.fire(timer);
        } else if next_offer < limit {
            engine.offer_throttled();
        } else if next_arrival < NEVER
            && let Some((caller, sent)) = incoming.take()
        {
            let flows = &program.entries[caller];
            engine.advance(next_arrival);
            engine.arrive(flows[sent % flows.len()]);
            next_arrival = incoming.next_at();
        } else {
            break;
        }
        steps += 1;
        if steps % STEPS_BETWEEN_CHECKS == 0 {
            engine.check_memory()?;
            progress(engine.share_done(model.scenario.until));
        }
    }
    let last = engine.now;
    engine.advance(engine.recorder.last_tick(last));
    let was_cut = !engine.agenda.is_empty() || engine.throttled.next_at() < NEVER;
    Ok(engine.recorder.finish(last, was_cut, seed))
}

impl Engine<'_> {
    fn check_memory(&self) -> Result<(), Error> {
        if self.recorder.open().max(self.frames.in_use() as u64) > MOST_PENDING {
            let at = duration(self.now - self.now % SECOND);
            return Err(Error::TooManyPending { limit: MOST_PENDING, at });
        }
        Ok(())
    }

    fn share_done(&self, until: Until) -> f64 {
        match until {
            Until::Time(time) => (self.now as f64 / nanos(time) as f64).min(1.0),
            Until::Events(events) => self.recorder.ended() as f64 / events as f64,
        }
    }

    #[inline]
    fn advance(&mut self, to: Nanos) {
        while let Some(at) = self.recorder.tick_due(to) {
            let (queued, running) = (self.dependency.queued(at), self.fleet.running());
            self.recorder.tick(Gauges { queued, running });
        }
        self.now = to;
    }

    #[inline]
    fn fire(&mut self, timer: Timer) {
        if timer.frame() >= FIRST_SHARD {
            self.poll_on_timer(timer);
        } else if self.frames.awaits(timer) {
            self.advance(timer.at());
            self.wake(timer.frame());
        }
    }

    fn arrive(&mut self, stage: usize) {
        self.recorder.arrival(self.now);
        self.enter(stage, ROOT, Rc::new(Event { arrived: self.now, ..Event::default() }));
    }

    fn enter(&mut self, stage: usize, parent: FrameId, event: Rc<Event>) {
        let kind = &self.program.stages[stage].kind;
        if let Kind::Poller(poller) = kind {
            return self.enqueue(*poller, event);
        }
        let id = self.frames.open(stage, parent, event, self.now);
        match kind {
            Kind::Request(timeout) => self.send(id, timeout),
            Kind::Retry(retry) => self.start_retrying(id, retry),
            Kind::Deadline(timeout) | Kind::Wait(Some(timeout)) => {
                self.set_timeout(id, timeout);
                self.descend(id);
            }
            Kind::Run { timeout, pool } => match self.fleet.acquire(*pool, self.now) {
                Some(environment) => {
                    self.frames[id].environment = environment;
                    self.recorder.invocation(self.fleet.running());
                    self.set_timeout(id, timeout);
                    self.descend(id);
                }
                None => {
                    self.recorder.refusal();
                    self.leave(id, REFUSED);
                }
            },
            Kind::Records(_) => self.start_records(id),
            Kind::Wait(None) | Kind::Poller(_) => self.descend(id),
        }
    }

    #[inline]
    fn descend(&mut self, id: FrameId) {
        let frame = &self.frames[id];
        self.enter(frame.stage + 1, id, frame.event.clone());
    }

    fn leave(&mut self, id: FrameId, ending: Ending) {
        let frame = &self.frames[id];
        let (stage, parent) = (&self.program.stages[frame.stage], frame.parent);
        let ending = stage.outward[ending];
        if parent == ROOT && ending != HUNG {
            let fate = match ending {
                DONE => Fate::Succeeded,
                SWALLOWED | REPORTED_ITEM => stage.flow.on_swallowing,
                _ => stage.flow.on_failure,
            };
            settle(&mut self.recorder, &frame.event, fate, self.now);
        }
        self.frames.close(id);
        if parent < ROOT {
            self.frames[parent].child = NOBODY;
            if ending != HUNG {
                self.resume(parent, ending);
            }
        }
    }

    fn resume(&mut self, id: FrameId, ending: Ending) {
        match &self.program.stages[self.frames[id].stage].kind {
            Kind::Retry(retry) => self.attempt_ended(id, retry, ending),
            Kind::Records(verdicts) => self.record_ended(id, verdicts[ending], ending),
            Kind::Poller(poller) => self.batch_ended(id, *poller, ending),
            Kind::Run { pool, .. } => {
                self.end_run(id, *pool, false);
                self.leave(id, ending);
            }
            Kind::Request(_) | Kind::Deadline(_) | Kind::Wait(_) => self.leave(id, ending),
        }
    }

    #[inline]
    fn wake(&mut self, id: FrameId) {
        let frame = &mut self.frames[id];
        frame.due = NEVER;
        match &self.program.stages[frame.stage].kind {
            Kind::Request(timeout) => self.hear(id, timeout),
            Kind::Retry(_) => self.attempt(id),
            Kind::Poller(poller) => self.wake_batch(id, *poller),
            Kind::Deadline(timeout) | Kind::Wait(Some(timeout)) | Kind::Run { timeout, .. } => {
                self.stop_inside(id);
                self.leave(id, timeout.ending);
            }
            Kind::Wait(None) | Kind::Records(_) => {}
        }
    }

    /// Stops what a frame is doing. What a wait was waiting for goes on, with nobody to answer.
    fn stop_inside(&mut self, id: FrameId) {
        let frame = &self.frames[id];
        let (kind, child) = (&self.program.stages[frame.stage].kind, frame.child);
        match kind {
            _ if child == NOBODY => {}
            Kind::Wait(_) => self.frames[child].parent = NOBODY,
            _ => {
                self.stop_inside(child);
                self.frames.close(child);
            }
        }
        match kind {
            Kind::Run { pool, .. } => self.end_run(id, *pool, true),
            Kind::Request(_) => self.recorder.failed_request(),
            _ => {}
        }
    }

    fn end_run(&mut self, id: FrameId, pool: usize, was_stopped: bool) {
        let frame = &self.frames[id];
        self.fleet.release(pool, frame.environment, was_stopped);
        let lambda = self.program.pools[pool].environment.filter(|it| it.is_lambda);
        let megabytes = lambda.map_or(0, |it| it.megabytes);
        self.recorder.run_ended(self.now - frame.started, megabytes, was_stopped);
    }

    #[inline]
    fn set_timer(&mut self, id: FrameId, at: Nanos) {
        let frame = &mut self.frames[id];
        frame.due = at;
        self.agenda.add(Timer::new(at, frame.stage, id));
    }

    #[inline]
    fn set_timeout(&mut self, id: FrameId, timeout: &Timeout) {
        let frame = &mut self.frames[id];
        frame.due = self.now.saturating_add(timeout.after);
        let timer = Timer::new(frame.due, frame.stage, id);
        self.agenda.add_in_lane(timeout.lane, timer, |timer| self.frames.awaits(timer));
    }
}

/// Only an event's first end counts. Two runs may overlap, and each may end it.
#[inline]
fn settle(recorder: &mut Recorder, event: &Event, fate: Fate, now: Nanos) {
    if !event.has_ended.replace(true) {
        recorder.end(fate, event.arrived, now);
    }
}
