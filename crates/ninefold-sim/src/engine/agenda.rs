//! What is due, in order of time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::time::Nanos;

pub(super) type FrameId = u32;

/// A time, a stage and a frame, in that order of rank. So of two timers for one instant the outer
/// fires first, and a deadline stops an attempt that would start just as it runs out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Timer(u128);

impl Timer {
    const NONE: Self = Self(u128::MAX);

    #[inline]
    pub(super) fn new(at: Nanos, stage: usize, frame: FrameId) -> Self {
        Self(u128::from(at) << 64 | (stage as u128) << 32 | u128::from(frame))
    }

    #[inline]
    pub(super) fn at(self) -> Nanos {
        (self.0 >> 64) as Nanos
    }

    #[inline]
    pub(super) fn stage(self) -> usize {
        (self.0 >> 32) as u32 as usize
    }

    #[inline]
    pub(super) fn frame(self) -> FrameId {
        self.0 as FrameId
    }
}

/// Timeouts of one length fall due in the order in which they are set, so each length has a plain
/// queue, its lane. Only sleeps and replies pay for the heap.
#[derive(Default)]
pub(super) struct Agenda {
    heap: BinaryHeap<Reverse<Timer>>,
    lanes: Vec<VecDeque<Timer>>,
}

impl Agenda {
    #[inline]
    pub(super) fn add(&mut self, timer: Timer) {
        self.heap.push(Reverse(timer));
    }

    /// Most timeouts are never reached. A full lane drops those before it grows, so that its size
    /// follows the work in flight.
    #[inline]
    pub(super) fn add_in_lane(
        &mut self,
        lane: usize,
        timer: Timer,
        is_awaited: impl Fn(Timer) -> bool,
    ) {
        const LEAST_ROOM: usize = 64;
        if lane >= self.lanes.len() {
            self.lanes.resize_with(lane + 1, VecDeque::new);
        }
        let lane = &mut self.lanes[lane];
        if lane.len() == lane.capacity() {
            lane.retain(|&timer| is_awaited(timer));
            lane.reserve(lane.len().max(LEAST_ROOM));
        }
        lane.push_back(timer);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.heap.is_empty() && self.lanes.iter().all(VecDeque::is_empty)
    }

    /// Takes the first timer, if it is due before `limit`.
    #[inline]
    pub(super) fn next_before(&mut self, limit: Nanos) -> Option<Timer> {
        let mut first = (self.heap.peek().map_or(Timer::NONE, |first| first.0), None);
        for lane in &mut self.lanes {
            if let Some(&front) = lane.front().filter(|&&front| front < first.0) {
                first = (front, Some(lane));
            }
        }
        match first {
            (timer, _) if timer.at() >= limit => None,
            (_, Some(lane)) => lane.pop_front(),
            (_, None) => self.heap.pop().map(|first| first.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lane_keeps_the_timeouts_that_are_awaited_and_little_else() {
        let mut agenda = Agenda::default();
        let is_awaited = |timer: Timer| timer.at().is_multiple_of(10_000);
        (0..1_000_000).for_each(|at| agenda.add_in_lane(0, Timer::new(at, 0, 0), is_awaited));
        assert!(agenda.lanes[0].capacity() < 1_000);
        let left = std::iter::from_fn(|| agenda.next_before(Nanos::MAX));
        assert!(
            left.filter(|&it| is_awaited(it)).map(Timer::at).eq((0..1_000_000).step_by(10_000))
        );
    }
}
