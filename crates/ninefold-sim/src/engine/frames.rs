//! The state of each layer that an event is inside, linked from the outermost to its request.

use std::cell::Cell;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use ninefold_retry::Run;

use super::agenda::{FrameId, Timer};
use crate::program::{DONE, Ending};
use crate::time::{NEVER, Nanos};

/// As a child, none. As a parent, a caller that has stopped waiting.
pub(super) const NOBODY: FrameId = FrameId::MAX;
/// The parent of an event's outermost frame.
pub(super) const ROOT: FrameId = FrameId::MAX - 1;

#[derive(Default)]
pub(super) struct Event {
    pub(super) arrived: Nanos,
    pub(super) requests: Cell<u64>,
    /// From a queue.
    pub(super) receives: Cell<u32>,
    pub(super) has_had_effect: Cell<bool>,
    pub(super) has_ended: Cell<bool>,
    /// Set if it only stands for these, as one call serves them all.
    pub(super) records: Option<Batch>,
}

impl Event {
    /// Visits the events that a request made for this one carries.
    #[inline]
    pub(super) fn for_each_carried(&self, mut visit: impl FnMut(&Self)) {
        match &self.records {
            None => visit(self),
            Some(batch) => batch.iter().for_each(|(record, _)| visit(record)),
        }
    }
}

/// The records of one invocation by a poller, each with what the handler made of it.
pub(super) type Batch = Rc<[(Rc<Event>, Cell<Ending>)]>;

pub(super) struct Frame<'a> {
    pub(super) stage: usize,
    pub(super) parent: FrameId,
    pub(super) child: FrameId,
    /// The execution environment that it runs in, within its function's pool.
    pub(super) environment: usize,
    pub(super) event: Rc<Event>,
    pub(super) started: Nanos,
    /// When its timer fires. A timer for any other time is no longer awaited.
    pub(super) due: Nanos,
    /// The attempts of a retry, or the records that a handler has finished.
    pub(super) made: u64,
    pub(super) attempt_started: Nanos,
    pub(super) last_wait: Nanos,
    pub(super) refusals: usize,
    /// How a request ends when its timer fires, unless it has a note for the dependency.
    pub(super) ending: Ending,
    pub(super) note: Option<u64>,
    /// An SDK call's dealings with its quota and limiter. Few frames have one, and it would
    /// double the size of all.
    pub(super) run: Option<Box<Run<'a>>>,
    pub(super) batch: Option<Batch>,
    pub(super) shard: usize,
}

#[derive(Default)]
pub(super) struct Frames<'a> {
    all: Vec<Frame<'a>>,
    free: Vec<FrameId>,
}

impl<'a> Frames<'a> {
    #[inline]
    pub(super) fn open(
        &mut self,
        stage: usize,
        parent: FrameId,
        event: Rc<Event>,
        now: Nanos,
    ) -> FrameId {
        let id = self.free.pop().unwrap_or_else(|| self.add(&event));
        let environment = self.all.get_mut(parent as usize).map_or(0, |parent| {
            parent.child = id;
            parent.environment
        });
        let frame = &mut self[id];
        (frame.stage, frame.parent, frame.environment) = (stage, parent, environment);
        (frame.child, frame.event, frame.started) = (NOBODY, event, now);
        (frame.made, frame.last_wait, frame.refusals, frame.note) = (0, 0, 0, None);
        id
    }

    #[cold]
    fn add(&mut self, event: &Rc<Event>) -> FrameId {
        self.all.push(Frame {
            stage: 0,
            parent: NOBODY,
            child: NOBODY,
            environment: 0,
            event: event.clone(),
            started: 0,
            due: NEVER,
            made: 0,
            attempt_started: 0,
            last_wait: 0,
            refusals: 0,
            ending: DONE,
            note: None,
            run: None,
            batch: None,
            shard: 0,
        });
        (self.all.len() - 1) as FrameId
    }

    #[inline]
    pub(super) fn close(&mut self, id: FrameId) {
        let frame = &mut self[id];
        (frame.due, frame.run, frame.batch) = (NEVER, None, None);
        self.free.push(id);
    }

    #[inline]
    pub(super) fn awaits(&self, timer: Timer) -> bool {
        let frame = &self[timer.frame()];
        frame.due == timer.at() && frame.stage == timer.stage()
    }

    pub(super) fn in_use(&self) -> usize {
        self.all.len() - self.free.len()
    }
}

impl<'a> Index<FrameId> for Frames<'a> {
    type Output = Frame<'a>;

    #[inline]
    fn index(&self, id: FrameId) -> &Frame<'a> {
        &self.all[id as usize]
    }
}

impl IndexMut<FrameId> for Frames<'_> {
    #[inline]
    fn index_mut(&mut self, id: FrameId) -> &mut Self::Output {
        &mut self.all[id as usize]
    }
}
