//! Which layers of a chain can send a request again after it has had its effect.

use std::time::Duration;

use crate::{Behaviour, Chain, Count, Effect, Factor, Fault, Outcome, Repeater, Role, Tally};

/// The repeater, with its row of the chain.
pub(super) fn outermost(chain: &Chain, is_task: bool) -> (Repeater, Option<Factor<'_>>) {
    let own_layers = chain.layers.len() - chain.route_layers;
    let mut found = (Repeater::Nothing, None);
    let mut wrappers = 0;
    for factor in chain.factors().rev().filter(|factor| factor.effect != Effect::Delivery) {
        let is_wrapper = factor.layer.role == Role::Code && factor.index < own_layers;
        wrappers += usize::from(is_wrapper);
        // A trigger that delivers at least once repeats with no failure, whatever its retries.
        if factor.multiplier() == Count::ONE && !factor.layer.delivers_at_least_once {
            continue;
        }
        let repeater = match factor.layer.role {
            _ if factor.index >= own_layers => Repeater::Rerun,
            _ if is_task => Repeater::Client,
            Role::Code => Repeater::Wrapper(wrappers),
            Role::Client => Repeater::Client,
            // A durable function skips the steps that it has finished.
            Role::Platform | Role::Workflow => continue,
        };
        if found.0 != Repeater::Rerun {
            found = (repeater, Some(factor));
        }
    }
    found
}

/// How long after the first run the last can start, if each run fails at once. `MAX` is no limit.
pub(super) fn last_retry(chain: &Chain) -> Duration {
    let fails = Behaviour::Translate(vec![(crate::Matcher::Failure, vec![Outcome::Raised(None)])]);
    let route = chain.layers[chain.layers.len() - chain.route_layers..]
        .iter()
        .map(|layer| &layer.behaviour);
    Tally::time(&std::iter::once(&fails).chain(route).collect::<Vec<_>>(), Fault::Error).start
}
