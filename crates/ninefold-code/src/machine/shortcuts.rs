//! Lets a trial skip the statements that an earlier one ran in just the same way.
//!
//! Until its call fails, a trial depends on that call only through what it asks of it: whether it
//! lies down a branch, is in a loop, or is the request at hand. So the state is saved now and then
//! in each block on the way, and the next trial jumps there unless it would get another answer.

use std::rc::Rc;

use super::branches::Paths;
use super::calls::Frame;
use super::{Flow, Found, Here, Key, Machine, Snapshot, Trial, Value};

/// Saving and restoring take about as long as this many steps, however small the state.
const LEAST_STEPS_SKIPPED: u64 = 150;

#[derive(Default)]
pub(super) struct Shortcuts {
    /// At most one for each block, outermost first.
    saved: Vec<Rc<Shortcut>>,
    /// How many of them the current trial has passed.
    passed: usize,
    /// The branches, loops and requests that were asked about on the way, in order.
    asked: Vec<Key>,
    progress: Progress,
    /// The steps that were left when the state was last saved or restored.
    steps_left: u64,
}

/// How far a trial has come. Trials that run alike count alike.
#[derive(Clone, Copy, Default)]
struct Progress {
    blocks: usize,
    questions: usize,
}

/// A place in a block.
#[derive(Clone)]
pub(super) enum Stop {
    Before(usize),
    End(Flow),
}

/// The state at a place in a block.
struct Shortcut {
    block: usize,
    stop: Stop,
    progress: Progress,
    trial: Trial,
    snapshot: Snapshot,
    here: Here,
    frames: Vec<Frame>,
    paths: Paths,
    handling: Vec<Value>,
    timer: Option<Value>,
    thrown_in: Option<Value>,
}

/// One run through a block.
pub(super) struct Visit {
    block: usize,

    /// The steps that were left at its start.
    steps_left: u64,
}

impl Shortcuts {
    /// Drops the shortcuts that lead past a place where this trial goes its own way.
    pub(super) fn prepare_for(&mut self, trial: &Trial) {
        if let Some(earlier) = self.saved.last().map(|it| &it.trial) {
            let (old, new) = (&earlier.target, &trial.target);
            if (earlier.any_round, old.at_start) != (trial.any_round, new.at_start) {
                self.saved.clear();
            } else if old.key != new.key {
                let differences = differences(old, new);
                let alike = self.asked.iter().take_while(|key| !differences.contains(key)).count();
                self.saved.retain(|it| it.progress.questions <= alike);
            }
        }
        self.asked.truncate(self.saved.last().map_or(0, |it| it.progress.questions));
        (self.passed, self.progress, self.steps_left) = (0, Progress::default(), u64::MAX);
    }

    /// Drops the shortcuts into a block and those inside it.
    fn forget(&mut self, block: usize) {
        self.saved.truncate(self.saved.partition_point(|it| it.block < block));
        self.passed = self.saved.len();
    }
}

/// The questions to which two calls give different answers.
fn differences(a: &Found, b: &Found) -> Vec<Key> {
    fn unshared<'f, T: PartialEq>(a: &'f [(Key, T)], b: &'f [(Key, T)]) -> Vec<Key> {
        let only = |a: &'f [_], b: &'f [_]| a.iter().filter(move |it| !b.contains(*it));
        only(a, b).chain(only(b, a)).map(|it: &(Key, T)| it.0).collect()
    }
    [vec![a.key, b.key], unshared(&a.route, &b.route), unshared(&a.loops, &b.loops)].concat()
}

impl Machine<'_> {
    /// The call under trial, for a question about one branch, loop or request.
    pub(super) fn ask_target(&mut self, about: Key) -> Option<&Found> {
        if self.may_save() {
            self.shortcuts.asked.push(about);
        }
        self.shortcuts.progress.questions += 1;
        Some(&self.trial.as_ref()?.target)
    }

    /// Whether the trial is past every shortcut, and its fault and script have yet to play a part.
    fn may_save(&self) -> bool {
        self.trial.as_ref().is_some_and(|trial| trial.failures == 0 && trial.choices.is_empty())
            && self.shortcuts.passed == self.shortcuts.saved.len()
            && self.steps_left > 0
    }

    /// Takes the shortcut into a block, if there is one. Returns where to go on from.
    pub(super) fn enter_block(&mut self) -> (Visit, Stop) {
        let Shortcuts { saved, passed, progress, .. } = &mut self.shortcuts;
        let block = progress.blocks;
        progress.blocks += 1;
        let shortcut = saved.get(*passed).filter(|it| it.block == block).cloned();
        let stop = shortcut.map_or(Stop::Before(0), |shortcut| {
            self.take_shortcut(&shortcut);
            shortcut.stop.clone()
        });
        (Visit { block, steps_left: self.steps_left }, stop)
    }

    fn take_shortcut(&mut self, shortcut: &Shortcut) {
        self.shortcuts.passed += 1;
        self.shortcuts.progress = shortcut.progress;
        self.trial = self.trial.take().map(|trial| trial.resumed_from(&shortcut.trial));
        self.restore(&shortcut.snapshot);
        self.shortcuts.steps_left = self.steps_left;
        self.here = shortcut.here;
        self.frames.clone_from(&shortcut.frames);
        self.paths.clone_from(&shortcut.paths);
        self.handling.clone_from(&shortcut.handling);
        self.timer.clone_from(&shortcut.timer);
        self.thrown_in.clone_from(&shortcut.thrown_in);
    }

    /// Saves the state at a place, if that costs less than it would to get there again.
    pub(super) fn offer_shortcut(&mut self, visit: &Visit, stop: impl FnOnce() -> Stop) {
        let Some(trial) = self.trial.as_ref().filter(|_| self.may_save()) else { return };
        let Shortcuts { saved, steps_left, .. } = &self.shortcuts;
        let skipped = visit.steps_left.min(*steps_left) - self.steps_left;
        // One shortcut is cheaper to take than several.
        let replaces_several = saved.iter().rev().nth(1).is_some_and(|it| it.block >= visit.block);
        let gain = skipped + if replaces_several { LEAST_STEPS_SKIPPED } else { 0 };
        // What is changed after a save is copied, and the scope nearly always is.
        let variables = self.heap.get(self.here.scope).fields.len() + self.loaded.len();
        let size =
            self.heap.copy_cost() + variables / 8 + trial.events.len() + self.paths.pending.len();
        if gain < LEAST_STEPS_SKIPPED + size as u64 {
            return;
        }
        self.shortcuts.steps_left = self.steps_left;
        let shortcut = Shortcut {
            block: visit.block,
            stop: stop(),
            progress: self.shortcuts.progress,
            trial: trial.clone(),
            snapshot: self.snapshot(),
            here: self.here,
            frames: self.frames.clone(),
            paths: self.paths.clone(),
            handling: self.handling.clone(),
            timer: self.timer.clone(),
            thrown_in: self.thrown_in.clone(),
        };
        self.shortcuts.forget(visit.block);
        self.shortcuts.saved.push(Rc::new(shortcut));
        self.shortcuts.passed += 1;
    }
}
