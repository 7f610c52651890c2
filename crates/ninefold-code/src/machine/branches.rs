//! Branches that can't be decided, and paths that only failures take.

use std::mem::{discriminant, replace};

use super::events::Event;
use super::heap::Changes;
use super::{At, Dialect, Flow, Here, Jump, Key, Machine, Marks, Source, Value};
use crate::ir::Node;

/// A branch, and the way taken at it.
pub(super) type Turn = (Key, usize);

#[derive(Clone, Default)]
pub(super) struct Paths {
    /// The turns that led to the current code.
    pub route: Vec<Turn>,
    /// How many of them are asides.
    pub asides: usize,
    pub pending: Vec<Pending>,
    /// The routes of the survey's paths that threw while another went on.
    pub thrown: Vec<Vec<Turn>>,
    /// Counts the paths that have been set pending.
    pub serial: usize,
    /// The route of an aside that goes on to the next statement where the main path jumps away.
    pub detour: Option<Vec<Turn>>,
    /// An aside returned from the current function.
    pub returned_aside: bool,
}

/// A path that jumped out of a branch while another went on. It rejoins where the jump lands.
#[derive(Clone)]
pub(super) struct Pending {
    pub jump: Jump,
    pub serial: usize,
    /// How many calls had been found by then, and the turns that it took.
    pub found: usize,
    pub route: Vec<Turn>,
    pub by_counter: bool,
    changes: Changes,
}

/// How one way through a branch ended.
struct End {
    turn: Turn,
    flow: Flow,
    changes: Changes,
    events: Vec<Event>,
}

type Ways<'r, 'a> = &'r mut dyn FnMut(&mut Machine<'a>, usize) -> Flow;

impl<'a> Machine<'a> {
    pub(super) fn branch(&mut self, [test, then, otherwise]: &[Node; 3]) -> Flow {
        let at = self.at(test.place);
        let test = self.eval(test)?;
        self.branch_on(&test, at, &mut |machine, way| {
            let value = machine.eval([then, otherwise][way])?;
            // Rust hands a branch's value on where other languages store or return it.
            Ok(if machine.dialect == Dialect::Rust { machine.blame(value) } else { value })
        })
    }

    /// Runs way 0 if the test holds, and way 1 if it does not.
    pub(crate) fn branch_on(&mut self, test: &Value, at: At, run: Ways<'_, 'a>) -> Flow {
        let (truth, marks) = self.test(test, at);
        let outer = self.here;
        self.here.after_failure |= marks.failed;
        self.here.guarded |= marks.usual;
        if truth.is_none() {
            self.here.by_counter = marks.varying;
        }
        let key = self.key(("branch", at));
        // A trial knows more than the survey did, which must not lead it away from its call.
        let is_led =
            self.trial.as_ref().is_some_and(|trial| trial.any_round && trial.failures == 0)
                && (0..2).any(|way| self.is_on_route((key, way)));
        let flow = match truth.filter(|_| !is_led) {
            Some(truth) => self.decided(usize::from(!truth), marks, at, run),
            None => {
                self.note_condition(key, marks);
                self.fork_as(key, at, 2, run)
            }
        };
        self.here = outer;
        flow
    }

    fn decided(&mut self, way: usize, marks: Marks, at: At, run: Ways<'_, 'a>) -> Flow {
        let turn = self.aside_turn(at, 0);
        if self.is_on_route(turn) {
            return run(self, 1 - way);
        }
        let goes_on = marks.usual && self.aside(turn, |machine| run(machine, 1 - way));
        let failures = self.failures();
        let flow = run(self, way);
        if matches!(flow, Err(Jump::Throw(_))) && !marks.failed && self.failures() == failures {
            // A deployed handler does not always throw. More likely, something that the template
            // does not show satisfies this check.
            if self.trial.is_none() && self.paths.asides == 0 {
                self.survey.waived.insert(at);
            }
            if self.survey.waived.contains(&at) {
                return run(self, 1 - way);
            }
        }
        if goes_on {
            self.set_detour(turn, &flow);
        }
        flow
    }

    /// Runs each of several ways from the same state, and joins them.
    pub(crate) fn fork(&mut self, at: At, ways: usize, run: Ways<'_, 'a>) -> Flow {
        self.fork_as(self.key(("fork", at)), at, ways, run)
    }

    /// Forks where the event picks the way.
    pub(crate) fn dispatch(&mut self, at: At, ways: usize, run: Ways<'_, 'a>) -> Flow {
        self.note_condition(self.key(("fork", at)), Marks::default());
        self.fork(at, ways, run)
    }

    fn fork_as(&mut self, key: Key, at: At, ways: usize, run: Ways<'_, 'a>) -> Flow {
        if let Some(way) = (0..ways).find(|&way| self.is_on_route((key, way))) {
            return run(self, way);
        }
        let had_failed = self.failures() > 0;
        let mut ends = Vec::with_capacity(ways);
        for way in 0..ways {
            let events = self.event_count();
            self.heap.begin();
            self.paths.route.push((key, way));
            let flow = run(self, way);
            self.paths.route.pop();
            let end = End {
                turn: (key, way),
                flow,
                changes: self.heap.take_back(),
                events: self.take_events(events),
            };
            if matches!(end.flow, Err(Jump::Halt)) || had_failed != (self.failures() > 0) {
                return self.follow(end);
            }
            ends.push(end);
        }
        let kind = |end: &End| end.flow.as_ref().err().map(discriminant);
        let part_ways = ends.windows(2).any(|pair| kind(&pair[0]) != kind(&pair[1]));
        let matters = self.here.after_failure || ends.iter().any(|end| is_failure(&end.flow));
        if had_failed && part_ways && matters {
            // For all that is known, this is what limits a loop.
            self.record_event(Event::Undecided(at));
            let chosen = self.choose(at, ends.len());
            return self.follow(ends.swap_remove(chosen));
        }
        self.join(ends)
    }

    /// Runs something for each option of a value that may be one of several.
    pub(crate) fn for_each_option(
        &mut self,
        value: &Value,
        at: At,
        run: &mut dyn FnMut(&mut Self, &Value) -> Flow,
    ) -> Flow {
        match value.usable_options().as_slice() {
            [] => run(self, value),
            [only] => run(self, only),
            options => {
                let key = self.key(("options", at));
                if value.is_function() && value.marks.lineage.source != Source::Unmarked {
                    self.note_condition(key, value.marks);
                }
                self.fork_as(key, at, options.len(), &mut |machine, way| {
                    machine.in_case(way, |machine| run(machine, &options[way]))
                })
            }
        }
    }

    fn follow(&mut self, end: End) -> Flow {
        self.heap.merge(&[end.changes]);
        self.restore_events(end.events);
        end.flow
    }

    /// Goes on with the ways that end normally. A throw that has nothing to do with the failure is
    /// taken not to happen.
    fn join(&mut self, mut ends: Vec<End>) -> Flow {
        ends.sort_by_key(|end| match end.flow {
            Ok(_) => 0,
            Err(Jump::Throw(_)) => 2,
            Err(_) => 1,
        });
        let normal = ends.iter().filter(|end| end.flow.is_ok()).count();
        for end in ends.split_off(normal.max(1).min(ends.len())) {
            if let Err(jump) = end.flow {
                self.set_pending(jump, Some(end.turn), end.changes);
            }
        }
        if ends.len() <= 1 {
            return ends.pop().map_or(Ok(Value::unknown()), |end| self.follow(end));
        }
        let (mut values, mut changes, mut events) = (Vec::new(), Vec::new(), Vec::new());
        for end in ends {
            values.extend(end.flow.ok());
            changes.push(end.changes);
            events = std::cmp::max_by_key(events, end.events, Vec::len);
        }
        self.heap.merge(&changes);
        self.restore_events(events);
        Ok(Value::any_of(values))
    }

    fn set_pending(&mut self, jump: Jump, turn: Option<Turn>, changes: Changes) {
        if !matches!(jump, Jump::Throw(_)) {
            let (serial, found) = (self.paths.serial, self.survey.found.len());
            self.spend(self.paths.route.len() / 4);
            let route = self.paths.route.iter().copied().chain(turn).collect();
            self.paths.pending.push(Pending {
                jump,
                serial,
                found,
                route,
                by_counter: self.here.by_counter,
                changes,
            });
            self.paths.serial += 1;
        } else if let Some(turn) = turn.filter(|_| self.trial.is_none()) {
            self.paths.thrown.push([self.paths.route.as_slice(), &[turn]].concat());
        }
    }

    /// The paths set pending since `serial`.
    pub(super) fn pending_since(&self, serial: usize) -> &[Pending] {
        &self.paths.pending[self.paths.pending.partition_point(|path| path.serial < serial)..]
    }

    /// Ends a function, loop or round: the paths since `serial` whose jumps land here go on as one.
    pub(super) fn land(
        &mut self,
        serial: usize,
        flow: Flow,
        lands: impl Fn(&Jump) -> bool,
    ) -> Flow {
        let value_of = |jump| if let Jump::Return(value) = jump { value } else { Value::null() };
        let flow = flow.or_else(|jump| if lands(&jump) { Ok(value_of(jump)) } else { Err(jump) });
        let recent = self.pending_since(serial).len();
        self.spend(recent / 4);
        let first = self.paths.pending.len() - recent;
        let landed: Vec<_> =
            self.paths.pending.extract_if(first.., |path| lands(&path.jump)).collect();
        if landed.is_empty() || is_failure(&flow) || matches!(flow, Err(Jump::Halt)) {
            return flow;
        }
        let (mut values, mut changes) = (Vec::new(), Vec::new());
        match flow {
            Ok(value) => values.push(value),
            Err(jump) => self.set_pending(jump, None, Changes::new()),
        }
        changes.extend(values.first().map(|_| Changes::new()));
        for path in landed {
            values.push(value_of(path.jump));
            changes.push(path.changes);
        }
        self.heap.merge(&changes);
        Ok(Value::any_of(values))
    }

    pub(crate) fn aside_turn(&self, at: At, index: usize) -> Turn {
        (self.key(("aside", at)), index)
    }

    /// Whether the call under trial lies this way.
    pub(crate) fn is_on_route(&mut self, turn: Turn) -> bool {
        self.ask_target(turn.0).is_some_and(|target| target.route.contains(&turn))
    }

    /// In the survey, looks for calls on a path that only a failure takes, and undoes its effects.
    /// Returns whether the path goes on to the next statement.
    pub(crate) fn aside(&mut self, turn: Turn, run: impl FnOnce(&mut Self) -> Flow) -> bool {
        if self.trial.is_some() {
            return false;
        }
        let route = [self.paths.route.as_slice(), &[turn]].concat();
        self.aside_along(route, run)
    }

    pub(super) fn aside_along(
        &mut self,
        route: Vec<Turn>,
        run: impl FnOnce(&mut Self) -> Flow,
    ) -> bool {
        let outer_route = replace(&mut self.paths.route, route);
        let (pending, detour, here): (_, _, Here) =
            (self.paths.pending.len(), self.paths.detour.take(), self.here);
        let thrown = self.paths.thrown.len();
        self.paths.asides += 1;
        self.heap.begin();
        let flow = run(self);
        let changes = self.heap.take_back();
        self.heap.mark_usual(&changes);
        self.paths.asides -= 1;
        self.paths.returned_aside |=
            matches!(flow, Err(Jump::Return(_))) || self.paths.pending.len() > pending;
        self.paths.pending.truncate(pending);
        self.paths.thrown.truncate(thrown);
        (self.paths.route, self.paths.detour, self.here) = (outer_route, detour, here);
        flow.is_ok()
    }

    /// Notes that the statements which `main` jumps over are reached by way of `turn`.
    pub(super) fn set_detour(&mut self, turn: Turn, main: &Flow) {
        if main.is_err() && self.trial.is_none() {
            self.paths.detour = Some([self.paths.route.as_slice(), &[turn]].concat());
        }
    }
}

/// Whether this is a throw that the failure caused.
pub(super) fn is_failure(flow: &Flow) -> bool {
    matches!(flow, Err(Jump::Throw(error)) if error.marks.failed)
}
