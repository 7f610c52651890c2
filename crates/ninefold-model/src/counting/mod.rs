//! Counts the requests that a stack of layers lets out.
//!
//! The work goes outwards. Each level is summed up by the few ways in which it can end, so the cost
//! depends on the number of layers and never on the number of attempts.

mod ending;
mod pace;

use std::time::Duration;

use self::ending::Levels;
use crate::{Behaviour, ByFault, Count, Fault};

/// The counts of one chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The product of the limits of the layers that can repeat the call.
    pub configured: Count,
    /// The most requests that start before timeouts and age limits end them.
    pub reachable: ByFault<Count>,
    /// One for each layer, innermost first.
    pub parts: Vec<Part>,
}

/// What one layer adds to a [`Tally`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// The largest of its policies that is handed an outcome which it retries.
    pub policy: Option<usize>,
    /// Whether it has the time to repeat the call.
    pub repeats: ByFault<bool>,
}

impl Tally {
    /// Counts layers given innermost first.
    pub fn of(layers: &[&Behaviour]) -> Self {
        let levels = ByFault::from_fn(|fault| Levels::new(layers, fault));
        let mut parts = vec![Part::default(); layers.len()];
        let mut configured = Count::ONE;
        let mut budget = Duration::MAX;
        for (index, layer) in layers.iter().enumerate().rev() {
            match layer {
                Behaviour::Deadline { limit, .. } => budget = budget.min(limit.value),
                Behaviour::Wait { .. } => budget = Duration::MAX,
                Behaviour::Retry(policies) => {
                    let used =
                        Fault::ALL.into_iter().flat_map(|fault| levels[fault].policies_used(index));
                    let policy =
                        used.max_by_key(|&at| (policies[at].attempts.value, std::cmp::Reverse(at)));
                    configured =
                        configured * policy.map_or(Count::ONE, |at| policies[at].attempts.value);
                    let adds = |levels: &Levels<'_>| {
                        levels.within(index + 1, budget) > levels.within(index, budget)
                    };
                    parts[index] =
                        Part { policy, repeats: ByFault::from_fn(|fault| adds(&levels[fault])) };
                }
                _ => {}
            }
        }
        let reachable = ByFault::from_fn(|fault| levels[fault].within(layers.len(), Duration::MAX));
        Self { configured, reachable, parts }
    }

    /// The least and the most time that layers take to give up. `MAX` is for ever.
    pub fn time(layers: &[&Behaviour], fault: Fault) -> std::ops::Range<Duration> {
        Levels::new(layers, fault).time()
    }

    /// The largest `reachable`, which headlines and rules use.
    pub fn worst(&self) -> Count {
        self.reachable[self.worst_fault()]
    }

    /// The first fault that reaches [`Self::worst`].
    pub fn worst_fault(&self) -> Fault {
        Fault::ALL
            .into_iter()
            .rev()
            .max_by_key(|&fault| self.reachable[fault])
            .unwrap_or(Fault::Error)
    }

    /// The layers that repeat the call under a fault, innermost first.
    pub fn repeating(&self, fault: Fault) -> impl DoubleEndedIterator<Item = usize> {
        self.parts
            .iter()
            .enumerate()
            .filter(move |(_, part)| part.repeats[fault])
            .map(|(index, _)| index)
    }

    pub(crate) fn has_counts_of(&self, other: &Self) -> bool {
        (self.configured, self.reachable) == (other.configured, other.reachable)
    }

    /// The higher of two readings of one chain, fault by fault.
    pub(crate) fn higher(&self, other: &Self) -> Self {
        let of = |fault| if other.reachable[fault] > self.reachable[fault] { other } else { self };
        let part = |(index, own): (usize, &Part)| Part {
            policy: own.policy.or(other.parts[index].policy),
            repeats: ByFault::from_fn(|fault| of(fault).parts[index].repeats[fault]),
        };
        Self {
            configured: self.configured.max(other.configured),
            reachable: ByFault::from_fn(|fault| of(fault).reachable[fault]),
            parts: self.parts.iter().enumerate().map(part).collect(),
        }
    }
}
