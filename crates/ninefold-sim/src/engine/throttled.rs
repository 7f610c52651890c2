//! The events that Lambda's asynchronous queue puts back because their function has no room.
//!
//! Millions may be waiting, and each is looked at every few minutes. So they hold no frame, and
//! lie in plain queues that are read in order.

use std::collections::VecDeque;
use std::rc::Rc;

use super::Engine;
use super::agenda::FrameId;
use super::frames::{Event, ROOT};
use crate::program::{Kind, REFUSED, Retry};
use crate::time::{NEVER, Nanos, SECOND};

/// How long an event waits after its first refusal, its second and so on.
const WAIT_SECONDS: [u64; 10] = [1, 2, 4, 8, 16, 32, 64, 128, 256, 300];

const LEAST_ROOM: usize = 1 << 12;

/// What is kept of an outermost frame.
struct Parked {
    due: Nanos,
    started: Nanos,
    last_wait: Nanos,
    made: u64,
    stage: usize,
    event: Rc<Event>,
}

pub(super) struct Throttled {
    /// One for each length of wait, so that each is in order of time.
    queues: [VecDeque<Parked>; WAIT_SECONDS.len()],
    /// When the first event is due, and in which queue.
    first: (Nanos, usize),
}

impl Throttled {
    pub(super) fn new() -> Self {
        Self { queues: Default::default(), first: (NEVER, 0) }
    }

    /// [`NEVER`] if none waits.
    #[inline]
    pub(super) fn next_at(&self) -> Nanos {
        self.first.0
    }

    fn add(&mut self, queue: usize, parked: Parked) {
        self.first = self.first.min((parked.due, queue));
        self.queues[queue].push_back(parked);
    }

    fn take(&mut self) -> Option<(usize, Parked)> {
        let queue = self.first.1;
        let parked = self.queues[queue].pop_front()?;
        // A backlog moves from queue to queue, and each would keep room for all of it.
        let rest = &mut self.queues[queue];
        if rest.capacity() > 3 * rest.len() + LEAST_ROOM {
            rest.shrink_to(rest.len() * 3 / 2);
        }
        let dues = self.queues.iter().map(|it| it.front().map_or(NEVER, |first| first.due));
        self.first = dues.zip(0..).min()?;
        Some((queue, parked))
    }
}

impl Engine<'_> {
    /// A throttled event has not run, so it keeps its attempts.
    pub(super) fn requeue(&mut self, id: FrameId, age: Nanos) {
        let frame = &self.frames[id];
        let Some((queue, due)) = self.next_try(frame.refusals, frame.started, age) else {
            return self.leave(id, REFUSED);
        };
        let (started, last_wait, stage) = (frame.started, frame.last_wait, frame.stage);
        let (made, event) = (frame.made - 1, frame.event.clone());
        self.throttled.add(queue, Parked { due, started, last_wait, made, stage, event });
        self.frames.close(id);
    }

    /// Offers the first event that is due to its function again.
    pub(super) fn offer_throttled(&mut self) {
        let Some((queue, parked)) = self.throttled.take() else { return };
        self.advance(parked.due);
        let refusals = queue + 1;
        let stages = &self.program.stages[parked.stage..];
        if let Kind::Retry(Retry { requeues_until: Some(age), .. }) = stages[0].kind
            && let Kind::Run { pool, .. } = stages[1].kind
            && stages[1].outward[REFUSED] == REFUSED
            && !self.fleet.has_room(pool, self.now)
            && let Some((queue, due)) = self.next_try(refusals, parked.started, age)
        {
            self.recorder.refusal();
            return self.throttled.add(queue, Parked { due, ..parked });
        }
        let id = self.frames.open(parked.stage, ROOT, parked.event, parked.started);
        let frame = &mut self.frames[id];
        (frame.made, frame.last_wait, frame.refusals) = (parked.made, parked.last_wait, refusals);
        self.attempt(id);
    }

    /// The queue and the time for an event that is refused once more, unless it would be too old.
    fn next_try(&self, earlier: usize, started: Nanos, age: Nanos) -> Option<(usize, Nanos)> {
        let queue = earlier.min(WAIT_SECONDS.len() - 1);
        let due = self.now.saturating_add(WAIT_SECONDS[queue] * SECOND);
        (due - started < age).then_some((queue, due))
    }
}
