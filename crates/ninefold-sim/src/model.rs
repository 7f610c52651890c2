//! What one run is made of: layers, the traffic into them, and what befalls their dependency.

use std::time::Duration;

use ninefold_model::{Delay, Layer, Machinery, Polled};

use crate::{Outage, Service};

/// What Lambda starts with for a queue.
pub(crate) const FEWEST_POLLERS: u64 = 5;

#[derive(Clone, Debug)]
pub struct Model {
    pub traffic: Vec<Traffic>,
    pub scenario: Scenario,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub service: Service,
    pub outage: Outage,
    pub until: Until,
    /// The account's Lambda concurrency.
    pub concurrency: u64,
}

/// When arrivals end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    Time(Duration),
    Events(u64),
}

/// One caller's events, which its flows take in turn.
#[derive(Clone, Debug)]
pub struct Traffic {
    pub arrivals: Arrivals,
    pub flows: Vec<Flow>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrivals {
    /// At random, with this mean a second.
    Rate(f64),
    /// On a schedule, one firing of which is just as the outage starts.
    Every(Duration),
    /// So many at time 0.
    Together(u64),
}

/// One way from an event to the dependency.
#[derive(Clone, Debug)]
pub struct Flow {
    /// Innermost first.
    pub layers: Vec<Layer>,
    /// What becomes of an event whose failure no layer mends, unless a poller decides that.
    pub on_failure: Fate,
    /// The same for a failure that is swallowed.
    pub on_swallowing: Fate,
    pub is_safe_to_repeat: bool,
    /// Otherwise one call serves a poller's whole batch.
    pub calls_for_each_record: bool,
    /// The batches that a queue's pollers can run at once before they have to scale up.
    pub pollers: u64,
    pub draw: Draw,
}

/// Picks a wait from the range that a layer allows, the layer's last wait, and a draw from 0 to 1.
pub type Draw = fn(Delay, Duration, f64) -> Duration;

/// How an event ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Succeeded,
    /// Someone is told: a caller gets an error, or an execution fails.
    Failed,
    DeadLettered,
    Lost,
}

impl Arrivals {
    /// Events a second.
    pub fn rate(self) -> f64 {
        match self {
            Self::Rate(rate) => rate,
            Self::Every(period) => period.as_secs_f64().recip(),
            Self::Together(_) => 0.0,
        }
    }
}

impl Flow {
    /// For a caller that waits, and whose waits fall evenly over their ranges.
    pub fn new(layers: Vec<Layer>) -> Self {
        Self {
            layers,
            on_failure: Fate::Failed,
            on_swallowing: Fate::Failed,
            is_safe_to_repeat: false,
            calls_for_each_record: true,
            pollers: FEWEST_POLLERS,
            draw: |range, _, draw| {
                let spread = crate::time::nanos(range.most - range.least) as f64;
                range.least.saturating_add(Duration::from_nanos((spread * draw) as u64))
            },
        }
    }

    /// The queue or stream that its events come from.
    pub(crate) fn source(&self) -> Option<&Polled> {
        self.layers.iter().rev().find_map(|layer| match &layer.machinery {
            Some(Machinery::Poller(source)) => Some(&**source),
            _ => None,
        })
    }
}

impl Model {
    /// Events a second, from all callers.
    pub fn rate(&self) -> f64 {
        let used = self.traffic.iter().filter(|traffic| !traffic.flows.is_empty());
        used.map(|traffic| traffic.arrivals.rate()).sum()
    }

    /// About how many events wait for their batches to fill, at the most, on a healthy day.
    pub(crate) fn held_by_windows(&self) -> f64 {
        let held = |traffic: &Traffic| -> f64 {
            let rate = traffic.arrivals.rate() / traffic.flows.len() as f64;
            let held = |source: &Polled| {
                let room = source.batch.saturating_mul(source.shards.unwrap_or(1));
                (rate * source.window.as_secs_f64()).min(room as f64)
            };
            traffic.flows.iter().filter_map(Flow::source).map(held).sum()
        };
        self.traffic.iter().map(held).sum()
    }

    /// About how many events arrive in a run.
    pub(crate) fn events(&self) -> u64 {
        match self.scenario.until {
            Until::Time(time) => (self.rate() * time.as_secs_f64()) as u64,
            Until::Events(events) => events,
        }
    }
}
