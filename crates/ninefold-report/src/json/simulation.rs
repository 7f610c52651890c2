//! A simulation as JSON. `docs/simulate.md` describes its fields.

use std::collections::BTreeMap;
use std::io::{self, Write};

use ninefold_sim::{Arrivals, Disruption, Point, Recovery, Results, Simulation, Until, Version};
use serde::Serialize;
use serde_json::{Value, json};

use super::SCHEMA_VERSION;
use super::chains::{JsonChain, chain};

pub fn write_simulation_json(simulation: &Simulation, out: &mut impl Write) -> io::Result<()> {
    let document = Document {
        schema_version: SCHEMA_VERSION,
        own: version(&simulation.versions[0]),
        against: simulation.versions.get(1).map(version),
        scenario: scenario(simulation),
        assumptions: &simulation.assumptions,
        notes: &simulation.notes,
    };
    crate::inert::write_document(&document, out)
}

#[derive(Serialize)]
struct Document<'a> {
    schema_version: u32,
    #[serde(flatten)]
    own: JsonVersion<'a>,
    against: Option<JsonVersion<'a>>,
    scenario: Value,
    assumptions: &'a [String],
    notes: &'a [String],
}

#[derive(Serialize)]
struct JsonVersion<'a> {
    label: &'a str,
    #[serde(flatten)]
    first: Figures,
    range: BTreeMap<String, [Value; 2]>,
    seeds: Vec<Figures>,
    chains: Vec<JsonLoaded<'a>>,
    series: Value,
}

#[derive(Serialize)]
struct JsonLoaded<'a> {
    rate: f64,
    scheduled: bool,
    #[serde(flatten)]
    chain: JsonChain<'a>,
}

#[derive(Serialize)]
struct Figures {
    seed: u64,
    events: u64,
    requests: u64,
    events_in_requests: u64,
    max_requests_per_event: u64,
    total_amplification: f64,
    peak_amplification: f64,
    recovery: &'static str,
    recovery_seconds: Option<f64>,
    success_rate: f64,
    succeeded: u64,
    failed: u64,
    dead_lettered: u64,
    lost: u64,
    unfinished: u64,
    duplicate_effects: u64,
    harmless_repeats: u64,
    retries_stopped_by_quota: u64,
    requests_over_limit: u64,
    latency_p50_seconds: Option<f64>,
    latency_p90_seconds: Option<f64>,
    latency_p99_seconds: Option<f64>,
    latency_max_seconds: Option<f64>,
    runs: u64,
    runs_timed_out: u64,
    invocations_throttled: u64,
    peak_concurrency: u64,
    gb_seconds: f64,
    overloaded_before_outage: bool,
    ended_at_seconds: f64,
}

fn version(version: &Version) -> JsonVersion<'_> {
    let seeds: Vec<_> = version.runs.iter().map(figures).collect();
    let chains = version.chains.iter().map(|loaded| JsonLoaded {
        rate: loaded.arrivals.rate(),
        scheduled: matches!(loaded.arrivals, Arrivals::Every(_)),
        chain: chain(&loaded.chain),
    });
    JsonVersion {
        label: &version.label,
        first: figures(&version.runs[0]),
        range: range(&seeds),
        seeds,
        chains: chains.collect(),
        series: series(&version.runs[0]),
    }
}

fn figures(run: &Results) -> Figures {
    let (recovery, recovery_seconds) = match run.recovery {
        Recovery::After(time) => ("recovers", Some(time.as_secs_f64())),
        Recovery::UnderWay => ("still recovering", None),
        Recovery::Never => ("does not recover", None),
        Recovery::Untested => ("untested", None),
    };
    Figures {
        seed: run.seed,
        events: run.events,
        requests: run.requests,
        events_in_requests: run.carried,
        max_requests_per_event: run.max_requests_per_event,
        total_amplification: run.amplification(),
        peak_amplification: run.peak_amplification,
        recovery,
        recovery_seconds,
        success_rate: run.success_rate(),
        succeeded: run.succeeded,
        failed: run.failed,
        dead_lettered: run.dead_lettered,
        lost: run.lost,
        unfinished: run.unfinished,
        duplicate_effects: run.duplicate_effects,
        harmless_repeats: run.harmless_repeats,
        retries_stopped_by_quota: run.denied_retries,
        requests_over_limit: run.over_the_limit,
        latency_p50_seconds: run.latency.map(|it| it.p50.as_secs_f64()),
        latency_p90_seconds: run.latency.map(|it| it.p90.as_secs_f64()),
        latency_p99_seconds: run.latency.map(|it| it.p99.as_secs_f64()),
        latency_max_seconds: run.latency.map(|it| it.max.as_secs_f64()),
        runs: run.runs,
        runs_timed_out: run.timed_out_runs,
        invocations_throttled: run.throttled_runs,
        peak_concurrency: run.peak_concurrency,
        gb_seconds: run.gb_seconds,
        overloaded_before_outage: run.was_overloaded,
        ended_at_seconds: run.ended.as_secs_f64(),
    }
}

/// The least and the most of each number.
fn range(seeds: &[Figures]) -> BTreeMap<String, [Value; 2]> {
    let mut range = BTreeMap::new();
    for figures in seeds {
        let Value::Object(fields) = json!(figures) else { continue };
        for (name, value) in fields.into_iter().filter(|(_, value)| value.is_number()) {
            let [least, most] = range.entry(name).or_insert([value.clone(), value.clone()]);
            if value.as_f64() < least.as_f64() {
                *least = value;
            } else if value.as_f64() > most.as_f64() {
                *most = value;
            }
        }
    }
    range
}

fn series(run: &Results) -> Value {
    let column = |value: fn(&Point) -> Value| Vec::from_iter(run.series.iter().map(value));
    json!({
        "step_seconds": run.step.as_secs_f64(),
        "arrivals": column(|point| point.arrivals.into()),
        "load": column(|point| point.requests.into()),
        "goodput": column(|point| point.goodput.into()),
        "backlog": column(|point| point.backlog.into()),
        "queued": column(|point| point.queued.into()),
        "concurrency": column(|point| point.concurrency.into()),
    })
}

fn scenario(simulation: &Simulation) -> Value {
    let scenario = &simulation.scenario;
    let (service, outage) = (&scenario.service, &scenario.outage);
    let (fault, slow) = match outage.disruption {
        Disruption::Fails(fault) => (fault.name(), None),
        Disruption::Slow(time) => ("slow", Some(time.as_secs_f64())),
    };
    let (duration, events) = match scenario.until {
        Until::Time(time) => (Some(time.as_secs_f64()), None),
        Until::Events(events) => (None, Some(events)),
    };
    let limit = (service.limit.as_ref()).map(
        |it| json!({"rate": it.rate, "burst": it.burst, "grows": it.grows, "quota": it.quota}),
    );
    json!({
        "dependency": simulation.dependency,
        "fault": fault,
        "slow_seconds": slow,
        "affected": outage.share,
        "outage_start_seconds": outage.start.as_secs_f64(),
        "outage_seconds": outage.length.map(|length| length.as_secs_f64()),
        "duration_seconds": duration,
        "events": events,
        "latency_seconds": service.latency.as_secs_f64(),
        "capacity": service.capacity,
        "limit": limit,
        "concurrency": scenario.concurrency,
    })
}
