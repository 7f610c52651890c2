//! How many attempts are too many.

use ninefold_model::{Chain, Count, Fault, Level, Options, Owner, Tally};

const USUAL_LIMIT: u64 = 8;
/// AWS advises 5 receives, which leaves the SDK two attempts.
const LIMIT_BEHIND_A_QUEUE: u64 = 10;
const ERROR_ABOVE: u64 = 100;

/// What one chain is held to.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The most that layers may multiply to.
    pub(crate) attempts: u64,
    /// If set, no two layers may retry one failure.
    pub(crate) owner: Option<Owner>,
    /// The user set them.
    pub(crate) are_chosen: bool,
}

impl Limits {
    pub(crate) fn of(options: &Options, chain: &Chain) -> Self {
        let (chosen, usual) = match chain.behind_queue {
            true => {
                (options.max_attempts_behind_queue.or(options.max_attempts), LIMIT_BEHIND_A_QUEUE)
            }
            false => (options.max_attempts, USUAL_LIMIT),
        };
        let owner = options.owner;
        Self {
            attempts: chosen.unwrap_or(usual),
            owner,
            are_chosen: chosen.is_some() || owner.is_some(),
        }
    }

    pub(crate) fn for_one_layer(self) -> u64 {
        ERROR_ABOVE.max(self.attempts)
    }

    pub(super) fn is_passed_by(self, attempts: Count, layers: usize) -> bool {
        attempts > Count::Finite(self.for_one_layer())
            || layers > 1 && (self.owner.is_some() || attempts > Count::Finite(self.attempts))
    }

    /// The level that some counts deserve, and the fault that earns it.
    pub(crate) fn verdict(self, tally: &Tally) -> Option<(Level, Fault)> {
        if tally.configured == Count::Unbounded {
            return None;
        }
        if tally.worst() > Count::Finite(self.for_one_layer()) {
            return Some((Level::Error, tally.worst_fault()));
        }
        let multiplies = |fault: &Fault| {
            self.is_passed_by(tally.reachable[*fault], tally.repeating(*fault).count())
        };
        let faults = Fault::ALL.into_iter().rev().filter(multiplies);
        Some((Level::Warning, faults.max_by_key(|&fault| tally.reachable[fault])?))
    }

    /// Of layers that are given innermost first, the one that is to go on retrying.
    pub(super) fn in_charge<T>(self, mut layers: impl DoubleEndedIterator<Item = T>) -> Option<T> {
        if self.owner == Some(Owner::Sdk) { layers.next() } else { layers.next_back() }
    }
}
