//! The options of `ninefold simulate`.

use std::time::Duration;

use camino::Utf8PathBuf;
use clap::{Args, ValueEnum, value_parser};
use ninefold_audit::Positive;
use ninefold_model::Fault;
use ninefold_sim::{Disruption, Settings};

use crate::project::Project;
use crate::values::{assignment, time, time_or_zero};

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Simulate {
    #[command(flatten)]
    pub(crate) project: Project,

    /// The function or workflow whose dependency fails [default: that of the worst chain]
    #[arg(long, value_name = "NAME")]
    pub(crate) function: Option<String>,

    /// The call that fails, such as dynamodb, PutItem or dynamodb:PutItem [default: the worst]
    #[arg(long, value_name = "CALL")]
    call: Option<String>,

    /// Run another version of the application on the same arrivals
    #[arg(long, value_name = "PATH")]
    pub(crate) against: Option<Utf8PathBuf>,

    /// Run the application as `ninefold fix` would leave it on the same arrivals; no file changes
    #[arg(long, conflicts_with = "against")]
    pub(crate) against_fix: bool,

    /// The first seed. The same seed gives the same output
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,

    /// How many seeds give the ranges [default: 5, or 1 above a million events]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000))]
    seeds: Option<u64>,

    /// The form of the report
    #[arg(long, default_value = "text")]
    pub(crate) format: Format,

    /// Events a second. FUNCTION=N adds another caller of the dependency [default: 100, or its schedule]
    #[arg(long = "rate", value_name = "[FUNCTION=]N", value_parser = rate, help_heading = "Traffic")]
    rates: Vec<Rate>,

    /// Start the outage at time 0, and end the arrivals after this many events
    #[arg(long, value_name = "N", help_heading = "Traffic", conflicts_with_all = ["duration", "warm_up"])]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    events: Option<u64>,

    /// How long events arrive [default: long enough to see a recovery]
    #[arg(long, value_name = "TIME", value_parser = time, allow_hyphen_values = true, help_heading = "Traffic")]
    duration: Option<Duration>,

    /// How long it lasts, such as 90s or 1h [default: 60s, or with --events forever]
    #[arg(long, value_name = "TIME", value_parser = outage, allow_hyphen_values = true, help_heading = "Outage")]
    outage: Option<Duration>,

    /// What a request meets: error, throttle, hang, or slow=TIME
    #[arg(long, default_value = "error", value_parser = fault, help_heading = "Outage")]
    fault: Disruption,

    /// The share of requests that meet it
    #[arg(long, value_name = "PERCENT", default_value = "100%", value_parser = share, help_heading = "Outage")]
    affected: f64,

    /// The healthy spell before it [default: half the outage, from 20s to 5m]
    #[arg(long, value_name = "TIME", value_parser = time_or_zero, allow_hyphen_values = true, help_heading = "Outage")]
    warm_up: Option<Duration>,

    /// How long a reply takes
    #[arg(long, value_name = "TIME", default_value = "10ms", value_parser = time, allow_hyphen_values = true)]
    #[arg(help_heading = "Dependency")]
    latency: Duration,

    /// The requests that it can serve in a second. More queue, and are served even after their callers have left
    #[arg(long, value_name = "N", value_parser = per_second, help_heading = "Dependency")]
    capacity: Option<f64>,

    /// The requests a second above which it throttles [default: AWS's quota for the call]
    #[arg(long, value_name = "N", value_parser = per_second, help_heading = "Dependency")]
    limit: Option<f64>,

    /// The tokens in its full bucket [default: a second's worth]
    #[arg(long, value_name = "N", requires = "limit", help_heading = "Dependency")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    burst: Option<u32>,

    /// The account's Lambda concurrency [default: 1000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = "Platform")]
    concurrency: Option<u64>,

    /// A stream's shards [default: as declared, or twice what the traffic needs]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=100_000), help_heading = "Platform")]
    shards: Option<u64>,

    /// The most records in a poller's batch [default: as declared]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=10_000), help_heading = "Platform")]
    batch: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Html,
}

#[derive(Clone, Debug)]
enum Rate {
    Own(f64),
    Of(String, Positive),
}

impl Simulate {
    /// All but the callers, whose name only an audit can resolve.
    pub(crate) fn settings(&self) -> Settings {
        let own = |rate: &Rate| if let Rate::Own(rate) = rate { Some(*rate) } else { None };
        Settings {
            callers: Vec::new(),
            call: self.call.clone(),
            rate: self.rates.iter().rev().find_map(own),
            outage: self.outage,
            disruption: self.fault,
            share: self.affected,
            warm_up: self.warm_up,
            duration: self.duration,
            events: self.events,
            latency: self.latency,
            capacity: self.capacity,
            limit: self.limit,
            burst: self.burst.map(f64::from),
            concurrency: self.concurrency,
            shards: self.shards,
            batch: self.batch,
            seed: self.seed,
            seeds: self.seeds,
        }
    }

    pub(crate) fn named_rates(&self) -> Vec<(String, Positive)> {
        let named = |rate: &Rate| match rate {
            Rate::Of(function, rate) => Some((function.clone(), *rate)),
            Rate::Own(_) => None,
        };
        self.rates.iter().filter_map(named).collect()
    }
}

fn rate(text: &str) -> Result<Rate, &'static str> {
    match assignment(text) {
        Ok((function, rate)) => per_second(&rate).and(Ok(Rate::Of(function, rate.parse()?))),
        Err(_) => per_second(text).map(Rate::Own),
    }
}

fn per_second(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number| (1e-6..=1e7).contains(number));
    number.ok_or("expected a number a second, above zero and up to 10000000")
}

fn outage(text: &str) -> Result<Duration, &'static str> {
    if text == "forever" { Ok(Duration::MAX) } else { time(text) }
}

fn fault(text: &str) -> Result<Disruption, &'static str> {
    if let Some(delay) = text.strip_prefix("slow=") {
        return time(delay).map(Disruption::Slow);
    }
    let fault = Fault::ALL.into_iter().find(|fault| fault.name() == text);
    fault
        .map(Disruption::Fails)
        .ok_or("expected error, throttle, hang, or slow=TIME such as slow=2s")
}

fn share(text: &str) -> Result<f64, &'static str> {
    let percent = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    let percent = percent.filter(|&percent| percent > 0.0 && percent <= 100.0);
    Ok(percent.ok_or("expected a share such as 30%, above 0% and up to 100%")? / 100.0)
}
