//! How low a setting may go, given every call that it touches.

use foldhash::HashMap;
use ninefold_model::{Chain, Count, Exit, Fault, Role, Symptom};
use ninefold_syntax::Span;

use super::dials::{Dial, Turn};
use super::{Limits, Mender};

/// What a call keeps where only its caller would hear of a blip.
pub(super) const ENOUGH_FOR_A_BLIP: u64 = 2;

/// The attempts that one call needs of a setting, as nothing outside its function retries it.
pub(super) struct Floor<'a> {
    pub(super) attempts: u64,
    pub(super) chain: &'a Chain,
    /// Where its failure is swallowed, if it is.
    pub(super) swallowed: Option<&'a Span>,
}

impl<'a> Mender<'a> {
    pub(super) fn floor(&self, dial: &Dial) -> Option<&Floor<'a>> {
        let index = self.floors.get_or_init(|| {
            let mut index: HashMap<Dial, Floor<'a>> = HashMap::default();
            for (dial, floor) in self.context.analysis.chains.iter().flat_map(|it| self.needs(it)) {
                let rank = |it: &Floor<'_>| (it.attempts, it.swallowed.is_some());
                if index.get(&dial).is_none_or(|known| rank(known) < rank(&floor)) {
                    index.insert(dial, floor);
                }
            }
            index
        });
        index.get(dial)
    }

    fn needs(&self, chain: &'a Chain) -> Vec<(Dial, Floor<'a>)> {
        let Some(call) = chain.call_in(self.context.app) else { return Vec::new() };
        let inside = chain.layers.len() - chain.route_layers;
        let is_rerun = chain.tally.repeating(Fault::Error).any(|index| index >= inside);
        // A rerun after a timeout is no help to a call whose error is swallowed sooner.
        let swallowed = [Symptom::Error, Symptom::Throttle].iter().find_map(|&symptom| match &call
            .exits[symptom]
        {
            Exit::Swallows(at) => Some(at),
            Exit::ReportsItem(at) if !is_rerun => Some(at),
            _ => None,
        });
        if is_rerun && swallowed.is_none() {
            return Vec::new();
        }
        let mut turns = self.turns(chain);
        turns.retain(|Turn { factor, .. }| {
            factor.index < inside
                && factor.multiplier() > Count::ONE
                && matches!(factor.layer.role, Role::Client | Role::Code)
        });
        let limits = Limits::of(self.context.options, chain);
        let product = turns.iter().fold(Count::ONE, |all, it| all * it.factor.multiplier());
        let is_too_many = limits.is_passed_by(product, turns.len());
        // A blip that fails an execution loses its work, where another caller could try again.
        let is_final =
            swallowed.is_some() || chain.route.iter().any(|link| link.kind == "workflow");
        let most = match (is_final, is_too_many) {
            (true, false) => u64::MAX,
            (true, true) => limits.attempts,
            (false, _) => ENOUGH_FOR_A_BLIP,
        };
        // Of layers that multiply too far, one is enough.
        if most < u64::MAX {
            turns = Vec::from_iter(limits.in_charge(turns.into_iter()));
        }
        let floor = |Turn { factor, dial, .. }: Turn<'_>| {
            let attempts = factor.multiplier().finite().unwrap_or(1).min(most);
            (dial, Floor { attempts, chain, swallowed })
        };
        turns.into_iter().map(floor).collect()
    }
}
