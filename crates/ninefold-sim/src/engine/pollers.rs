//! Queues and streams, and the batches that pollers take from them.
//!
//! A queue is one shard from which many batches run at once, and a failed message comes back by
//! itself. A stream's shard runs one batch, and everything behind it waits until that has ended.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use ninefold_model::{Count, TimeLimit};

use super::agenda::FrameId;
use super::agenda::Timer;
use super::frames::{Batch, Event, NOBODY};
use super::{Engine, settle};
use crate::Fate;
use crate::program::{DONE, Ending, Kind, Poller, REFUSED};
use crate::time::{NEVER, Nanos, SECOND, duration, nanos};

/// How long a poller waits for room in its function before it looks again.
const PAUSE: Nanos = SECOND;
/// Lambda adds up to 300 a minute for a queue in which messages wait.
const BETWEEN_NEW_POLLERS: Nanos = 60 * SECOND / 300;
/// A timer for a frame from here on stands for a shard, which is to be polled.
pub(super) const FIRST_SHARD: FrameId = 1 << 31;

pub(super) struct Shards {
    all: Vec<Shard>,
    /// Records are dealt out in turn.
    next: usize,
}

#[derive(Clone)]
struct Shard {
    waiting: VecDeque<Rc<Event>>,
    running: u64,
    /// How many may run, and when that can next be raised.
    pollers: u64,
    scales_at: Nanos,
    looks_again_at: Nanos,
}

impl Shards {
    pub(super) fn new(poller: &Poller<'_>, pollers: u64) -> Self {
        let count = poller.source.shards.unwrap_or(1).max(1) as usize;
        let shard = Shard {
            waiting: VecDeque::new(),
            running: 0,
            pollers,
            scales_at: 0,
            looks_again_at: NEVER,
        };
        Self { all: vec![shard; count], next: 0 }
    }
}

fn batch_of(events: impl Iterator<Item = Rc<Event>>) -> Batch {
    events.map(|event| (event, Cell::new(DONE))).collect()
}

impl Poller<'_> {
    fn on_giving_up(&self) -> Fate {
        if self.source.keeps_failures { Fate::DeadLettered } else { Fate::Lost }
    }

    /// What has become of a record that is too old to be delivered, if it is.
    fn expiry(&self, event: &Event, now: Nanos) -> Option<Fate> {
        let age = now - event.arrived;
        match &self.policy.time_limit {
            _ if age >= nanos(self.source.retention) => Some(Fate::Lost),
            Some(TimeLimit::Age(limit)) if age >= nanos(limit.value) => Some(self.on_giving_up()),
            _ => None,
        }
    }
}

impl Engine<'_> {
    pub(super) fn enqueue(&mut self, poller: usize, event: Rc<Event>) {
        let shards = &mut self.shards[poller];
        let shard = shards.next;
        shards.next = (shard + 1) % shards.all.len();
        shards.all[shard].waiting.push_back(event);
        self.poll(poller, shard);
    }

    pub(super) fn poll_on_timer(&mut self, timer: Timer) {
        let Kind::Poller(poller) = self.program.stages[timer.stage()].kind else { return };
        let index = (timer.frame() - FIRST_SHARD) as usize;
        let shard = &mut self.shards[poller].all[index];
        if shard.looks_again_at == timer.at() {
            shard.looks_again_at = NEVER;
            self.advance(timer.at());
            self.poll(poller, index);
        }
    }

    fn look_again(&mut self, poller: usize, index: usize, at: Nanos) {
        let shard = &mut self.shards[poller].all[index];
        if at < shard.looks_again_at {
            shard.looks_again_at = at;
            let stage = self.program.pollers[poller].stage;
            self.agenda.add(Timer::new(at, stage, FIRST_SHARD + index as FrameId));
        }
    }

    /// Starts as many batches as the shard and the function have room for.
    fn poll(&mut self, index: usize, shard_index: usize) {
        let (poller, now) = (&self.program.pollers[index], self.now);
        let size = if poller.feeds.is_some() { poller.source.batch.max(1) as usize } else { 1 };
        loop {
            let shard = &mut self.shards[index].all[shard_index];
            let Some(oldest) = shard.waiting.front() else { return };
            if shard.running >= poller.source.runs_per_shard {
                return;
            }
            let window_ends = oldest.arrived.saturating_add(nanos(poller.source.window));
            if shard.waiting.len() < size && now < window_ends {
                return self.look_again(index, shard_index, window_ends);
            }
            if poller.feeds.is_some_and(|pool| !self.fleet.has_room(pool, now)) {
                return self.look_again(index, shard_index, now + PAUSE);
            }
            if shard.running >= shard.pollers {
                let scales_at = shard.scales_at;
                if now < scales_at {
                    return self.look_again(index, shard_index, scales_at);
                }
                (shard.pollers, shard.scales_at) = (shard.pollers + 1, now + BETWEEN_NEW_POLLERS);
            }
            let is_alive = |event: &Rc<Event>| {
                if let Some(fate) = poller.expiry(event, now) {
                    settle(&mut self.recorder, event, fate, now);
                }
                !event.has_ended.get()
            };
            let taken = std::iter::from_fn(|| shard.waiting.pop_front());
            let batch = batch_of(taken.filter(is_alive).take(size));
            let Some((first, _)) = batch.first() else { return };
            shard.running += 1;
            let id = self.frames.open(poller.stage, NOBODY, first.clone(), now);
            self.frames[id].shard = shard_index;
            if let Some(visibility) = &poller.visibility {
                batch.iter().for_each(|(event, _)| event.receives.set(event.receives.get() + 1));
                self.set_timeout(id, visibility);
            }
            self.deliver(id, batch);
        }
    }

    fn deliver(&mut self, id: FrameId, batch: Batch) {
        let frame = &mut self.frames[id];
        frame.event = match self.program.stages[frame.stage].flow.calls_for_each_record {
            true => batch[0].0.clone(),
            false => Rc::new(Event { records: Some(batch.clone()), ..Event::default() }),
        };
        frame.attempt_started = self.now;
        frame.made += 1;
        frame.batch = Some(batch);
        self.descend(id);
    }

    pub(super) fn start_records(&mut self, id: FrameId) {
        let mut outer = self.frames[id].parent;
        while self.frames[outer].batch.is_none() {
            outer = self.frames[outer].parent;
        }
        self.frames[id].batch = self.frames[outer].batch.clone();
        self.descend(id);
    }

    /// A record with no verdict has ended the whole run.
    pub(super) fn record_ended(&mut self, id: FrameId, verdict: Option<Ending>, ending: Ending) {
        let frame = &mut self.frames[id];
        let (Some(verdict), Some(batch)) = (verdict, &frame.batch) else {
            return self.leave(id, ending);
        };
        batch[frame.made as usize].1.set(verdict);
        frame.made += 1;
        match batch.get(frame.made as usize) {
            Some((next, _)) => {
                frame.event = next.clone();
                self.descend(id);
            }
            None => self.leave(id, DONE),
        }
    }

    pub(super) fn batch_ended(&mut self, id: FrameId, index: usize, ending: Ending) {
        let poller = &self.program.pollers[index];
        let frame = &mut self.frames[id];
        let is_queue = poller.visibility.is_some();
        if ending == REFUSED && !is_queue {
            frame.made -= 1;
            return self.set_timer(id, self.now + PAUSE);
        }
        let (shard, batch) = (frame.shard, frame.batch.take().unwrap_or_default());
        let mut failed = Vec::new();
        for (event, verdict) in batch.iter() {
            let verdict = if ending == DONE { verdict.get() } else { ending };
            // A stream starts again from its first failed record.
            if poller.policy.retries_on.matches(&self.program.outcomes[verdict])
                || !(is_queue || failed.is_empty())
            {
                failed.push(event.clone());
            } else {
                let fate = if verdict == DONE { Fate::Succeeded } else { Fate::Lost };
                settle(&mut self.recorder, event, fate, self.now);
            }
        }
        let waits = match failed.first() {
            None => false,
            // If the visibility timeout has passed, the messages are back already.
            Some(_) if is_queue => frame.due != NEVER,
            Some(oldest) => match self.next_start(id, poller.policy, oldest.arrived) {
                Some(at) => {
                    self.frames[id].batch = Some(batch_of(failed.into_iter()));
                    return self.set_timer(id, at);
                }
                None => {
                    for event in &failed {
                        let fate = poller.expiry(event, self.now).unwrap_or(poller.on_giving_up());
                        settle(&mut self.recorder, event, fate, self.now);
                    }
                    false
                }
            },
        };
        if waits {
            let frame = &mut self.frames[id];
            (frame.batch, frame.made) = (Some(batch_of(failed.into_iter())), 0);
        } else {
            self.frames.close(id);
        }
        self.shards[index].all[shard].running -= 1;
        self.poll(index, shard);
    }

    pub(super) fn wake_batch(&mut self, id: FrameId, index: usize) {
        let (poller, now) = (&self.program.pollers[index], self.now);
        let frame = &self.frames[id];
        let (shard, batch) = (frame.shard, frame.batch.clone().unwrap_or_default());
        if poller.visibility.is_some() {
            // Its run may still be under way.
            let (received, is_running) = (frame.started, frame.made > 0);
            batch.iter().for_each(|(event, _)| self.reveal(index, event, received));
            if !is_running {
                self.frames.close(id);
            }
        } else {
            for (event, _) in batch.iter() {
                if let Some(fate) = poller.expiry(event, now) {
                    settle(&mut self.recorder, event, fate, now);
                }
            }
            let left = batch.iter().map(|(event, _)| event.clone());
            let left = batch_of(left.filter(|event| !event.has_ended.get()));
            if !left.is_empty() {
                return self.deliver(id, left);
            }
            self.frames.close(id);
            self.shards[index].all[shard].running -= 1;
        }
        self.poll(index, shard);
    }

    /// A message's visibility timeout has passed.
    fn reveal(&mut self, index: usize, event: &Rc<Event>, received: Nanos) {
        let poller = &self.program.pollers[index];
        let receives = event.receives.get().into();
        let last = duration(received - event.arrived)..duration(self.now - event.arrived);
        if poller.policy.step(receives, last).is_some() {
            return self.shards[index].all[0].waiting.push_back(event.clone());
        }
        let is_spent = Count::Finite(receives) >= poller.policy.attempts.value;
        let fate = if is_spent { poller.on_giving_up() } else { Fate::Lost };
        settle(&mut self.recorder, event, fate, self.now);
    }
}
