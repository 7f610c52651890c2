//! Loops. Most are run once, for any round. One that may retry the call under trial is run for real.

use super::branches::Turn;
use super::conditions::part_ways;
use super::events::Event;
use super::rounds::{Ending, Rounds};
use super::survey::OnSuccess;
use super::{At, CallSet, Flow, Jump, Key, Kind, Machine, Marks, Shape, Value};
use crate::ir::{Head, Loop, Name, Node};
use crate::library;

/// What a `for` loop goes through.
enum Sequence {
    /// Attempt numbers: from a start, by a step, to a stop that may be unknown or infinite.
    Counted { start: Value, stop: Value, step: f64 },
    /// Delays, perhaps numbered.
    Numbers(Vec<Value>, Value),
    /// Things like this one: items to work on or, if the loop sleeps for them, delays.
    Items(Value),
}

/// A loop as it is being run.
struct Running<'l> {
    code: &'l Loop,
    key: Key,
    at: At,
    /// `None` for a `while` loop.
    sequence: Option<Sequence>,
}

impl Machine<'_> {
    pub(super) fn repeat(&mut self, code: &Loop) -> Flow {
        let at = self.at(code.place);
        let turn = self.aside_turn(at, 0);
        let serial = self.paths.serial;
        let flags = self.flags_among(&code.assigned);
        let mut flow =
            if self.is_on_route(turn) { Ok(Value::null()) } else { self.run_loop(code, at) };
        if let (Ok(_), Some(otherwise)) = (&flow, &code.otherwise) {
            flow = self.eval(otherwise);
        } else if let Some(otherwise) = &code.otherwise {
            self.aside(turn, |machine| machine.eval(otherwise));
        }
        let flow =
            self.land(serial, flow, |jump| matches!(jump, Jump::Break(to) if *to == code.label));
        self.settle_flags(&flags);
        // What follows a loop that returns on success is reached when it runs out.
        self.paths.detour = None;
        self.set_detour(turn, &flow);
        flow
    }

    fn run_loop(&mut self, code: &Loop, at: At) -> Flow {
        if let Some(flow) = self.yield_numbers(code, at) {
            return flow;
        }
        let mut running = Running { code, key: self.key(("loop", at)), at, sequence: None };
        let loops = self.ask_target(running.key).map(|it| it.loops.as_slice()).unwrap_or_default();
        let on_success = loops.iter().find(|(key, _)| *key == running.key).map(|&(_, it)| it);
        if let Head::Each { item, of, builds } = &code.head {
            let collection = self.eval(of)?;
            let collection = self.settle(collection).map_err(Jump::Throw)?;
            self.require_present(&collection, "TypeError")?;
            let mut round =
                |machine: &mut Self, value| machine.whole_round(code, Some((item, value)));
            if let Some(flow) = library::iterate_attempts(self, &collection, &mut round) {
                return flow;
            }
            match self.unrolled(&collection, at) {
                Some(items) if on_success.is_none() && (*builds || !self.are_numbers(&items)) => {
                    for (index, value) in items.into_iter().enumerate() {
                        self.in_case(index, |machine| round(machine, value))?;
                    }
                    return Ok(Value::null());
                }
                _ => running.sequence = Some(self.sequence(&collection, at)?),
            }
        }
        let any_round = self.trial.as_ref().is_some_and(|trial| trial.any_round);
        match on_success {
            Some(OnSuccess::GoesOn) => self.run_once(&running, true, any_round),
            Some(_) if any_round => self.run_once(&running, true, true),
            Some(on_success) => self.run_retries(&running, on_success),
            None => self.run_once(&running, false, true),
        }
    }

    /// A collection's items, if they are known and few enough to go through one by one.
    pub(crate) fn unrolled(&mut self, collection: &Value, at: At) -> Option<Vec<Value>> {
        const MOST: usize = 12;
        let items = match &collection.kind {
            Kind::Range(_) => {
                let counted = self
                    .sequence(collection, at)
                    .ok()
                    .filter(|it| matches!(it, Sequence::Counted { .. }))?;
                (0..=MOST).map_while(|index| counted.nth(index)).collect()
            }
            _ => self.items(collection)?,
        };
        let items = Some(items).filter(|items| items.len() <= MOST)?;
        let may_differ = match self.trial {
            Some(_) => self.is_on_route((self.key(("fork", at)), 0)),
            None => items.is_empty() && self.test(collection, at).1.usual,
        };
        (!may_differ).then_some(items)
    }

    fn are_numbers(&self, items: &[Value]) -> bool {
        let is_number = |item: &Value| item.bounds().is_some();
        let is_numeric = |item: &Value| {
            is_number(item) || self.items(item).is_some_and(|pair| pair.iter().all(is_number))
        };
        items.first().is_some_and(is_numeric)
    }

    fn sequence(&mut self, collection: &Value, at: At) -> Result<Sequence, Jump> {
        if let Kind::Range(range) = &collection.kind
            && let Some(step) = range[2].number().filter(|step| step.abs() >= 1.0)
            // With a stride and an unknown end, it goes through a list in batches.
            && (step.abs() == 1.0 || range[1].number().is_some())
        {
            return Ok(Sequence::Counted { start: range[0].clone(), stop: range[1].clone(), step });
        }
        Ok(match self.items(collection).filter(|items| self.are_numbers(items)) {
            Some(items) => Sequence::Numbers(items, collection.clone()),
            None => Sequence::Items(self.any_item(collection, at)?.written_at(at)),
        })
    }

    /// Any one of the things that going through a value gives.
    pub(crate) fn any_item(&mut self, collection: &Value, at: At) -> Flow {
        self.note_read(collection, None);
        let mut item_of = |machine: &mut Self, option: &Value| match &option.kind {
            Kind::Object(id) if machine.heap.get(*id).shape == Shape::List => {
                Ok(machine.heap.get(*id).any_value())
            }
            Kind::Foreign(chain) => library::item_of(machine, chain, at),
            _ => Ok(Value::unknown()),
        };
        let item = self.for_each_option(collection, at, &mut item_of)?;
        Ok(item.marked(collection.marks.blurred()))
    }

    /// Runs the body and the step, and takes in the paths that `continue`.
    pub(super) fn whole_round(&mut self, code: &Loop, item: Option<(&Name, Value)>) -> Flow {
        let serial = self.paths.serial;
        let flow = self.body(code, item);
        self.finish_round(code, serial, flow)
    }

    fn body(&mut self, code: &Loop, item: Option<(&Name, Value)>) -> Flow {
        let outer = self.here;
        if let Some((name, value)) = item {
            self.here.after_failure |= value.marks.failed;
            self.heap.set(self.here.scope, name.clone(), value);
        }
        let flow = self.eval(&code.body);
        self.here = outer;
        flow
    }

    fn finish_round(&mut self, code: &Loop, serial: usize, flow: Flow) -> Flow {
        self.land(serial, flow, |jump| matches!(jump, Jump::Continue(to) if *to == code.label))?;
        match &code.head {
            Head::While { step: Some(step), .. } => self.eval(step),
            _ => Ok(Value::null()),
        }
    }

    pub(super) fn holds(&mut self, test: &Node) -> Result<(Option<bool>, Marks), Jump> {
        let value = self.eval(test)?;
        Ok(self.test(&value, self.at(test.place)))
    }

    /// Runs one round: the first or, if `any_round`, one that stands for them all.
    fn run_once(&mut self, running: &Running<'_>, must_enter: bool, any_round: bool) -> Flow {
        let code = running.code;
        let (found, failures) = (self.survey.found.len(), self.failures());
        let sleeps = self.survey.sleeps;
        let (mut enters, mut on_work_left) = (None, false);
        self.mark_varying(&code.assigned);
        if let Head::While { test, tests_first, .. } = &code.head {
            let (truth, marks) =
                if *tests_first { self.holds(test)? } else { (Some(true), Marks::default()) };
            if truth == Some(false) && !marks.usual && !must_enter {
                return Ok(Value::null());
            }
            (enters, on_work_left) = (truth.filter(|&truth| truth), marks.varying);
        }
        // The next round may read a reply that this one leaves in a variable.
        let carried =
            code.assigned.iter().filter(|it| self.trial.is_none() && self.scope_of(it).is_some());
        let carried: Vec<_> = carried.collect();
        let initial = if any_round { self.forget(&code.assigned) } else { Vec::new() };
        let round = |machine: &mut Self| {
            let serial = machine.paths.serial;
            let item = match (&code.head, &running.sequence) {
                (Head::Each { item, .. }, Some(Sequence::Items(any))) => Some((item, any.clone())),
                (Head::Each { item, .. }, _) => {
                    Some((item, Value::unknown().marked(Marks::VARYING)))
                }
                _ => None,
            };
            let flow = machine.body(code, item);
            let leaves = |jump: &Jump| match jump {
                Jump::Continue(to) => *to != code.label,
                jump => matches!(jump, Jump::Break(_) | Jump::Return(_)),
            };
            let pending = machine
                .pending_since(serial)
                .iter()
                .filter(|path| leaves(&path.jump) && !path.by_counter);
            let exits: Vec<_> = pending.map(|path| (path.found, path.route.clone())).collect();
            let mut verdict = flow.as_ref().is_err_and(leaves).then_some(OnSuccess::Ends);
            let flow = machine.finish_round(code, serial, flow);
            let mut tested = CallSet::default();
            if let (None, Ok(_), Head::While { test, .. }) = (verdict, &flow, &code.head)
                && machine.failures() == failures
            {
                let (truth, marks) = machine.holds_with(test, &initial)?;
                tested = marks.lineage.replies;
                verdict = match (truth, marks) {
                    (Some(false), _) => Some(OnSuccess::Ends),
                    (None, marks) if enters.is_some() || (on_work_left && !marks.varying) => {
                        Some(OnSuccess::MayEnd)
                    }
                    _ => None,
                };
            }
            for name in &carried {
                machine.note_read(&machine.lookup(name).cloned().into(), None);
            }
            machine.note_loop(running, found, &exits, verdict);
            if machine.survey.sleeps == sleeps && machine.resends_reply(&carried, found) {
                machine.note_hasty_loop(found, tested, &exits, running.at);
            }
            flow
        };
        if enters.is_some() || must_enter {
            return round(self);
        }
        self.fork(running.at, 2, &mut |machine, way| match way {
            0 => round(machine),
            _ => Ok(Value::null()),
        })
    }

    /// Tells the calls found since `first` that they are in this loop, and what their success does.
    fn note_loop(
        &mut self,
        running: &Running<'_>,
        first: usize,
        exits: &[(usize, Vec<Turn>)],
        verdict: Option<OnSuccess>,
    ) {
        let over_items = matches!(running.sequence, Some(Sequence::Items(_)))
            && !self.survey.slept.contains(&running.at);
        // A loop that fetches items and works on them has new ones on each round.
        let fetched = match &running.sequence {
            Some(Sequence::Items(any)) => any.marks.lineage.replies,
            _ => CallSet::default(),
        };
        self.spend((self.survey.found.len() - first) * (1 + exits.len()));
        for (index, found) in self.survey.found.iter_mut().enumerate().skip(first) {
            let may_end = exits
                .iter()
                .any(|(calls, route)| index < *calls && !part_ways(route, &found.route));
            let verdict = verdict.or(may_end.then_some(OnSuccess::MayEnd));
            let polls = verdict == Some(OnSuccess::MayEnd)
                && found.works_on.iter().any(|call| call >= first);
            found.works_on = found.works_on | fetched;
            let may_retry = !over_items && !polls && found.asides == self.paths.asides;
            found
                .loops
                .push((running.key, verdict.filter(|_| may_retry).unwrap_or(OnSuccess::GoesOn)));
        }
    }

    /// Runs a loop round by round for as long as the call keeps failing in it.
    fn run_retries(&mut self, running: &Running<'_>, on_success: OnSuccess) -> Flow {
        let mut rounds = Rounds::default();
        let flow = self.retry_rounds(running, on_success, &mut rounds);
        let ending = match &running.sequence {
            Some(Sequence::Counted { start, stop, step }) => {
                let length = start
                    .number()
                    .zip(stop.number())
                    .map(|(start, stop)| ((stop - start) / step).ceil());
                Ending::After(if *step > 0.0 { stop } else { start }.clone(), length)
            }
            Some(Sequence::Numbers(items, list)) => {
                Ending::After(list.clone(), Some(items.len() as f64))
            }
            Some(Sequence::Items(any)) => Ending::After(any.clone(), None),
            None => Ending::ByItself,
        };
        let assumed = self.note_rounds(running.key, &rounds, ending, "loop", running.at);
        if rounds.capped && !assumed { self.give_up() } else { flow }
    }

    fn retry_rounds(
        &mut self,
        running: &Running<'_>,
        on_success: OnSuccess,
        rounds: &mut Rounds,
    ) -> Flow {
        let code = running.code;
        let cap = self.cap_for(running.key);
        let at_start = self.failures();
        self.mark_varying(&code.assigned);
        loop {
            let (index, failures, events) = (rounds.count(), self.failures(), self.event_count());
            let item = match (&code.head, &running.sequence) {
                (Head::While { test, tests_first, .. }, _) if *tests_first || index > 0 => {
                    match self.holds(test)? {
                        (Some(false), _) => return Ok(Value::null()),
                        // The failure left the work as it was when the loop was entered.
                        (None, marks) if marks.varying => {}
                        (None, _) if index > 0 && on_success == OnSuccess::MayEnd => {
                            return Ok(Value::null());
                        }
                        (None, _) => self.record_event(Event::Undecided(self.at(test.place))),
                        (Some(true), _) => {}
                    }
                    None
                }
                (Head::Each { item, .. }, Some(sequence)) => match sequence.nth(index) {
                    Some(value) => Some((item, value)),
                    None => return Ok(Value::null()),
                },
                _ => None,
            };
            if index == cap {
                rounds.capped = true;
                return Ok(Value::null());
            }
            rounds.begin(events);
            let serial = self.paths.serial;
            self.whole_round(code, item)?;
            // If the test that ends the loop on success is still made, the failure changed nothing.
            let polls = on_success == OnSuccess::MayEnd && !self.pending_since(serial).is_empty();
            let stopped_failing =
                self.failures() == failures && (failures > at_start || index >= 3);
            if (polls && self.failures() > failures) || stopped_failing {
                return Ok(Value::null());
            }
        }
    }
}

impl Sequence {
    fn nth(&self, index: usize) -> Option<Value> {
        match self {
            Self::Counted { start, stop, step } => {
                let value = start.number().map(|start| start + step * index as f64);
                let past = value
                    .zip(stop.number())
                    .is_some_and(|(value, stop)| (stop - value) * step <= 0.0);
                (!past).then(|| start.derive(value))
            }
            Self::Numbers(items, _) => items.get(index).cloned(),
            Self::Items(any) => Some(any.clone()),
        }
    }
}
