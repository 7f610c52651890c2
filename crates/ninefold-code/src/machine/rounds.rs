//! Turns what happened in the rounds of a loop or recursion into a wrapper: its count, where that
//! is set, and its sleeps.

use ninefold_model::{Count, Valued, Wrapper};
use ninefold_syntax::Span;

use super::backoff::{Sleep, backoff_of, seconds};
use super::events::{Event, total_sleep};
use super::operators::holds;
use super::{At, Key, Machine, Repeater, Value};
use crate::ir::Operator;

/// The attempts of a wrapper whose limit can't be read.
pub(crate) const ASSUMED_ATTEMPTS: Count = Count::Finite(3);
/// Rounds run for real. Past this, the count is worked out from the counter's stride.
const CAP: usize = 40;

#[derive(Clone, Default)]
pub(super) struct Rounds {
    /// The number of events before each round.
    starts: Vec<usize>,
    /// It would have gone on.
    pub capped: bool,
}

/// What else than the code inside it ends a loop.
pub(super) enum Ending {
    ByItself,
    /// The end of a sequence: the value that sets its length, and that length if it is known.
    After(Value, Option<f64>),
}

/// A comparison of a counter with a limit, as it stood in the last round.
struct Limit<'e> {
    /// Where the number to edit is.
    value: &'e Value,
    /// The rounds still to come before the comparison turns. `None` if it never does.
    rounds_left: Option<u64>,
}

impl Rounds {
    pub(super) fn starting_at(events: usize) -> Self {
        Self { starts: vec![events], capped: false }
    }

    pub(super) fn begin(&mut self, events: usize) {
        self.starts.push(events);
    }

    pub(super) fn count(&self) -> usize {
        self.starts.len()
    }

    fn split<'e>(&self, events: &'e [Event]) -> Vec<&'e [Event]> {
        let ends = self.starts.iter().skip(1).copied().chain([events.len()]);
        let rounds = self.starts.iter().zip(ends);
        rounds.map(|(&start, end)| events.get(start..end).unwrap_or_default()).collect()
    }
}

impl Machine<'_> {
    /// How many rounds to run. One that was run to the cap before has nothing more to show.
    pub(super) fn cap_for(&self, key: Key) -> usize {
        if self.trial.as_ref().is_some_and(|trial| trial.capped.contains(&key)) { 1 } else { CAP }
    }

    /// Notes the wrapper that some rounds amount to. Returns whether its limit could not be read.
    pub(super) fn note_rounds(
        &mut self,
        key: Key,
        rounds: &Rounds,
        ending: Ending,
        name: &str,
        at: At,
    ) -> bool {
        let Some(trial) = &self.trial else { return false };
        let split = rounds.split(&trial.events);
        let fails = |round: &[Event]| round.iter().any(|event| matches!(event, Event::Failure));
        let attempts = split.iter().filter(|round| fails(round)).count();
        if attempts < 2 {
            return trial
                .repeaters
                .iter()
                .any(|known| known.key == key && is_assumed(&known.wrapper));
        }
        let (count, limit) = self.count(&split, attempts as u64, rounds.capped, &ending, at);
        let mut events = split.iter().copied().flatten();
        let deadline =
            events.find_map(|it| if let Event::Deadline(after) = it { Some(*after) } else { None });
        let wrapper = Wrapper {
            setting: limit.as_ref().and_then(|limit| name_before(&self.span(limit.origin?))),
            counts_retries: limit
                .as_ref()
                .and_then(|limit| self.number_at(limit))
                .is_some_and(|written| count.value == Count::from_retries(written)),
            give_up_after: deadline.map(seconds),
            ..Wrapper::new(name, count, backoff_of(&sleeps_between(&split)), self.span(at))
        };
        let (assumed, depth, length) =
            (is_assumed(&wrapper), self.depth, split.iter().map(|it| it.len()).sum::<usize>());
        self.spend(length / 4);
        self.look_at_fault();
        if let Some(trial) = &mut self.trial {
            trial.capped.extend(rounds.capped.then_some(key));
            // What limits this wrapper says nothing of one around it.
            for event in trial.events.iter_mut().skip(rounds.starts[0]) {
                if matches!(event, Event::Undecided(_) | Event::Deadline(_)) {
                    *event = Event::Cancelled;
                }
            }
            Repeater { key, depth, wrapper, retries: true }.add_to(&mut trial.repeaters);
        }
        assumed
    }

    /// The whole number that is written where a value comes from.
    fn number_at(&self, value: &Value) -> Option<u64> {
        self.span(value.origin?).text().trim_matches(['"', '\'']).parse().ok()
    }

    /// The attempts, and the value that limits them.
    fn count(
        &self,
        split: &[&[Event]],
        attempts: u64,
        capped: bool,
        ending: &Ending,
        at: At,
    ) -> (Valued<Count>, Option<Value>) {
        let set = |count: u64, limit: Option<&Value>| {
            let span = self.span(limit.and_then(|limit| limit.origin).unwrap_or(at));
            (Valued::set(Count::Finite(count), span), limit.cloned())
        };
        let (length, unread_length) = match ending {
            Ending::After(stop, Some(length)) if length.is_finite() => {
                (Some((*length as u64, stop)), None)
            }
            Ending::After(stop, None) => (None, Some(stop.origin.unwrap_or(at))),
            _ => (None, None),
        };
        let limits = limits(split);
        let by_counter = limits.iter().filter_map(|limit| {
            let left = limit.rounds_left.filter(|&left| capped == (left > 0))?;
            Some((attempts.saturating_add(left), limit.value))
        });
        let by_length = length.filter(|&(length, _)| capped || length <= split.len() as u64);
        match by_length.into_iter().chain(by_counter).min_by_key(|&(count, _)| count) {
            Some((count, limit)) => return set(if capped { count } else { attempts }, Some(limit)),
            None if !capped => return set(attempts, None),
            None => {}
        }
        let mut last = split.last().copied().unwrap_or_default().iter();
        let undecided =
            last.find_map(|it| if let Event::Undecided(at) = it { Some(*at) } else { None });
        let count = match unread_length.or(undecided).map(|at| self.span(at)) {
            Some(span) => {
                Valued::assumed(ASSUMED_ATTEMPTS, "its limit is known only at run time", Some(span))
            }
            None => Valued::set(Count::Unbounded, self.span(at)),
        };
        (count, None)
    }
}

fn is_assumed(wrapper: &Wrapper) -> bool {
    wrapper.attempts.origin.assumption().is_some()
}

/// The comparisons in the last round in which one side moved from the time before.
fn limits<'e>(split: &[&'e [Event]]) -> Vec<Limit<'e>> {
    let comparisons = |round: &'e [Event]| {
        round.iter().rev().filter_map(|event| match event {
            Event::Compared { at, operator, operands } => Some((*at, *operator, operands)),
            _ => None,
        })
    };
    let [.., previous, last] = split else { return Vec::new() };
    let mut seen = Vec::new();
    let limit = |(at, operator, now): (Key, Operator, &'e [Value; 2])| {
        if seen.contains(&at) || seen.len() > 64 {
            return None;
        }
        seen.push(at);
        let mut same_place = comparisons(last).chain(comparisons(previous)).filter(|it| it.0 == at);
        let before = same_place.nth(1)?.2;
        let gap = |pair: &[Value; 2]| Some(pair[0].number()? - pair[1].number()?);
        let (gap, stride) = (gap(now)?, gap(now)? - gap(before)?);
        let moved = usize::from(now[0].same(&before[0]));
        let (counter, fixed) = (&now[moved], &now[1 - moved]);
        let counts_down = counter.number() < before[moved].number();
        let verdict = |ahead: f64| holds(operator, gap + stride * ahead, 0.0);
        let turned = verdict(0.0) != verdict(-1.0);
        let meets = (-gap / stride).floor();
        let turns = [meets, meets + 1.0]
            .into_iter()
            .find(|&it| it > 0.0 && it.is_finite() && verdict(it) != verdict(0.0));
        let rounds_left = if turned { Some(0) } else { turns.map(|ahead| ahead as u64) };
        Some(Limit { value: if counts_down { counter } else { fixed }, rounds_left })
    };
    comparisons(last).filter_map(limit).collect()
}

/// The sleep between each round's last failure and the next round's first.
fn sleeps_between(split: &[&[Event]]) -> Vec<Sleep> {
    let succeeded = |event: &&Event| !matches!(event, Event::Failure);
    let between = |pair: &[&[Event]]| {
        let events =
            pair[0].iter().rev().take_while(succeeded).chain(pair[1].iter().take_while(succeeded));
        total_sleep(events)
    };
    split.windows(2).map(between).collect()
}

/// The variable or key that a value is written against: `NAME = 3`, `NAME: int = 3`, `"name": 3`.
fn name_before(value: &Span) -> Option<String> {
    let source = value.source();
    let line = source.text().get(source.line_range(value.line()).start..value.range().start)?;
    let mut head = line.trim_end().strip_suffix(['=', ':'])?;
    if head.ends_with(['<', '>', '=', '!']) {
        return None;
    }
    let kinds = [
        ": int", ": number", ":", " int", " uint", ": u8", ": u16", ": u32", ": u64", ": usize",
        ": i32",
    ];
    head = kinds.iter().fold(head.trim_end(), |head, kind| head.trim_end_matches(kind)).trim_end();
    let name = head
        .trim_end_matches(['"', '\''])
        .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
        .next();
    name.filter(|name| !name.is_empty()).map(str::to_owned)
}
