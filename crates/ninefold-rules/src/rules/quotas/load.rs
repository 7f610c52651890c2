//! What one call makes of the events that reach it, once it fails.

use std::sync::Arc;
use std::time::Duration;

use ninefold_model::{
    Amount, Behaviour, Chain, Count, Fault, Identity, Layer, Role, Spoken, Tally,
};
use ninefold_syntax::Span;

use super::traffic::Rate;

/// The kinds of link that read events at a pace of their own.
const POLLERS: [&str; 6] = ["queue", "stream", "Kafka", "broker", "pipe", "mapping"];

/// A layer with more attempts keeps up its load only in an outage of hours or years. Other rules report it.
pub(super) const MOST_ATTEMPTS: Count = Count::Finite(100);

/// Requests a second, or runs at once.
#[derive(Clone)]
pub(super) struct Load<'a> {
    pub(super) caller: &'a Identity,
    pub(super) span: &'a Span,
    pub(super) operation: Option<&'a str>,
    pub(super) rate: Rate,
    /// Attempts or runs for each event.
    pub(super) times: u64,
    /// How long each run takes, if it is runs that are counted.
    pub(super) lasting: Option<Duration>,
    /// A layer with more than [`MOST_ATTEMPTS`] was counted as one attempt.
    pub(super) leaves_out_endless: bool,
    /// What is left of it if every assumption is wrong.
    pub(super) certain: f64,
    pub(super) assumptions: Vec<String>,
}

impl<'a> Load<'a> {
    /// One request for each event.
    pub(super) fn of_events(caller: &'a Identity, span: &'a Span, rate: Rate) -> Self {
        Self {
            caller,
            span,
            operation: None,
            times: 1,
            lasting: None,
            leaves_out_endless: false,
            certain: rate.certain,
            assumptions: rate.assumption.iter().cloned().collect(),
            rate,
        }
    }

    pub(super) fn of_requests(chain: &'a Chain, rate: Rate) -> Self {
        let (times, least) = match chain.tally.worst() {
            Count::Finite(worst) if !is_endless(chain) => {
                let others = chain.alternatives.iter().filter_map(|tally| tally.worst().finite());
                (worst, others.fold(worst, u64::min))
            }
            _ => {
                let [read, doubted] =
                    readings(chain).map(|layers| Tally::of(&layers).worst().finite().unwrap_or(1));
                (read, read.min(doubted))
            }
        };
        let least = if has_unsure_route(chain) { 1 } else { least };
        Self { times, ..Self::of_chain(chain, rate) }.at_least(least as f64, chain)
    }

    /// `None` if no timeout ends the function's run.
    pub(super) fn of_runs(chain: &'a Chain, rate: Rate) -> Option<Self> {
        let is_timeout = |layer: &Arc<Layer>| {
            layer.role == Role::Platform && matches!(layer.behaviour, Behaviour::Deadline { .. })
        };
        let one_run = chain.layers.iter().position(is_timeout)? + 1;
        let [(times, lasting), (other_times, other_lasting)] =
            readings(chain).map(|layers| busiest(&layers, one_run));
        let least_runs = if has_unsure_route(chain) { 1 } else { times.min(other_times) };
        let least = match chain.call.span {
            Some(_) => least_runs as f64 * lasting.min(other_lasting).as_secs_f64(),
            None => 0.0,
        };
        let load = Self { times, lasting: Some(lasting), ..Self::of_chain(chain, rate) };
        let load = load.at_least(least, chain);
        Some(match chain.route.iter().find(|link| POLLERS.contains(&link.kind)) {
            Some(link) => load.assuming(&format!(
                "each event of {link} is one run, and its poller starts any number at once"
            )),
            None => load,
        })
    }

    fn of_chain(chain: &'a Chain, rate: Rate) -> Self {
        let caller = &chain.call.caller;
        Self {
            operation: chain.call.operation.as_deref(),
            leaves_out_endless: is_endless(chain),
            ..Self::of_events(caller, chain.call.span.as_ref().unwrap_or(&caller.span), rate)
        }
    }

    /// Sets what each event costs if the chain's assumptions are wrong.
    fn at_least(mut self, least: f64, chain: &Chain) -> Self {
        self.certain = self.rate.certain * least;
        if least < self.for_each_event() {
            self.assumptions.extend(chain.assumptions.iter().cloned());
            // A chain with no limit is not marked for doubts that only decide what is inside that layer.
            if !chain.is_assumed() {
                self.assumptions.extend(doubts(chain).cloned());
            }
        }
        self
    }

    #[must_use]
    pub(super) fn assuming(mut self, assumption: &str) -> Self {
        self.certain = 0.0;
        self.assumptions.push(assumption.to_owned());
        self
    }

    fn for_each_event(&self) -> f64 {
        self.times as f64 * self.lasting.map_or(1.0, |time| time.as_secs_f64())
    }

    pub(super) fn amount(&self) -> f64 {
        self.rate.peak * self.for_each_event()
    }

    /// `200/s x 9`, `1 every 60 s x 3 x 30 s`.
    pub(super) fn product(&self) -> String {
        let rate = match self.rate.peak {
            peak if self.rate.is_stated || peak >= 1.0 => format!("{}/s", Amount(peak)),
            peak => {
                let period = Duration::try_from_secs_f64((1e3 / peak).round() / 1e3);
                format!("1 every {}", Spoken(period.unwrap_or(Duration::MAX)))
            }
        };
        let lasting = self.lasting.map(|time| format!(" x {}", Spoken(time))).unwrap_or_default();
        format!("{rate} x {}{lasting}", Count::Finite(self.times))
    }
}

fn doubts(chain: &Chain) -> impl Iterator<Item = &String> {
    chain.layers.iter().filter_map(|layer| Some(&layer.doubt.as_ref()?.reason))
}

/// Whether something is assumed that no other reading of a layer puts a number on.
fn has_unsure_route(chain: &Chain) -> bool {
    chain.assumptions.iter().any(|assumption| doubts(chain).all(|doubt| doubt != assumption))
}

/// Whether one layer has the count and the time to pass [`MOST_ATTEMPTS`].
fn is_endless(chain: &Chain) -> bool {
    chain.tally.worst() > MOST_ATTEMPTS && chain.factors().any(|it| it.multiplier() > MOST_ATTEMPTS)
}

/// A chain's layers as they are read, and if every doubt is right. An endless one makes one attempt.
fn readings(chain: &Chain) -> [Vec<&Behaviour>; 2] {
    static ONCE: Behaviour = Behaviour::Retry(Vec::new());
    let leaves_out = is_endless(chain);
    let is_left_out = |behaviour: &Behaviour| match behaviour {
        Behaviour::Retry(policies) => {
            leaves_out && policies.iter().any(|it| it.attempts.value > MOST_ATTEMPTS)
        }
        _ => false,
    };
    [false, true].map(|is_doubted| {
        let read = chain.layers.iter().map(|layer| match &layer.doubt {
            Some(doubt) if is_doubted => &doubt.instead,
            _ => &layer.behaviour,
        });
        read.map(|behaviour| if is_left_out(behaviour) { &ONCE } else { behaviour }).collect()
    })
}

/// The runs for one event and the time of each, under the fault that keeps the function busiest.
fn busiest(layers: &[&Behaviour], one_run: usize) -> (u64, Duration) {
    let (whole, each) = (Tally::of(layers), Tally::of(&layers[..one_run]));
    let under = |fault| {
        let runs = match (whole.reachable[fault], each.reachable[fault]) {
            (Count::Finite(whole), Count::Finite(each @ 1..)) => whole.div_ceil(each),
            _ => 1,
        };
        (runs, Tally::time(&layers[..one_run], fault).end)
    };
    let busy = |&(runs, time): &(u64, Duration)| time.as_nanos().saturating_mul(runs.into());
    Fault::ALL.into_iter().map(under).max_by_key(busy).unwrap_or_default()
}
