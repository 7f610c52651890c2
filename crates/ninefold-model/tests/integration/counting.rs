//! Counting against a plain simulation, which runs every attempt one by one.

use std::time::Duration;

use ninefold_model::{
    Backoff, Behaviour, Count, Fault, Jitter, Matcher, Outcome, Policy, Symptom, Tally, TimeLimit,
    Valued,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const NEVER: Duration = Duration::MAX;

/// How a run ended and when. `None` if it was still going when it was stopped.
type End = Option<(Outcome, Duration)>;

struct Simulation<'a> {
    fault: Fault,
    /// Where in its range each wait falls, from 0 to 1.
    draws: std::iter::Cycle<std::slice::Iter<'a, f64>>,
    requests: u64,
}

impl Simulation<'_> {
    /// Runs layers given innermost first, from `now` until at most `stop`.
    fn run(&mut self, layers: &[Behaviour], now: Duration, stop: Duration) -> End {
        if now >= stop {
            return None;
        }
        let in_time = |end: End| end.filter(|(_, at)| *at < stop);
        let Some((layer, inner)) = layers.split_last() else {
            self.requests += 1;
            return match self.fault {
                Fault::Error => Some((Outcome::Failed(Symptom::Error), now)),
                Fault::Throttle => Some((Outcome::Failed(Symptom::Throttle), now)),
                Fault::Hang => None,
            };
        };
        match layer {
            Behaviour::Deadline { limit, outcome } => {
                let end = now + limit.value;
                in_time(self.run(inner, now, stop.min(end)).or(Some((outcome.clone(), end))))
            }
            Behaviour::Wait { limit, outcome } => {
                let end = now + limit.value.expect("a limit");
                in_time(
                    self.run(inner, now, NEVER)
                        .filter(|(_, at)| *at < end)
                        .or(Some((outcome.clone(), end))),
                )
            }
            Behaviour::Translate(rules) => self.run(inner, now, stop).map(|(outcome, at)| {
                (
                    rules
                        .iter()
                        .find(|(matcher, _)| matcher.matches(&outcome))
                        .map_or(outcome, |(_, to)| to[0].clone()),
                    at,
                )
            }),
            Behaviour::Retry(policies) => {
                let (policy, mut start) = (&policies[0], now);
                for made in 1.. {
                    let (outcome, end) = self.run(inner, start, stop)?;
                    let next = policy
                        .step(made, start - now..end - now)
                        .filter(|_| policy.retries_on.matches(&outcome));
                    let Some(next) = next else { return Some((outcome, end)) };
                    let offset = next.least + (next.most - next.least).mul_f64(*self.draws.next()?);
                    if matches!(&policy.time_limit, Some(TimeLimit::Age(age)) if offset >= age.value)
                    {
                        return Some((outcome, end));
                    }
                    start = now + offset;
                }
                None
            }
            other => panic!("not generated: {other:?}"),
        }
    }
}

fn simulate(layers: &[Behaviour], fault: Fault, draws: &[f64]) -> Count {
    let mut simulation = Simulation { fault, draws: draws.iter().cycle(), requests: 0 };
    simulation.run(layers, Duration::ZERO, NEVER);
    Count::Finite(simulation.requests)
}

fn count(layers: &[Behaviour]) -> Tally {
    Tally::of(&layers.iter().collect::<Vec<_>>())
}

fn retry(
    retries_on: Matcher,
    attempts: Count,
    backoff: Backoff,
    time_limit: Option<TimeLimit>,
) -> Behaviour {
    let attempts = Valued::by_default(attempts);
    Behaviour::Retry(vec![Policy {
        retries_on,
        attempts,
        knob: None,
        backoff,
        waits_from_start: false,
        time_limit,
        room_for: Count::Unbounded,
        ended_by: None,
    }])
}

fn deadline(seconds: u64) -> Behaviour {
    Behaviour::Deadline {
        limit: Valued::by_default(Duration::from_secs(seconds)),
        outcome: Outcome::TimedOut,
    }
}

fn any_layer(jitter: Jitter) -> impl Strategy<Value = Behaviour> {
    let seconds = |most: u64| (1..most).prop_map(Duration::from_secs);
    let matcher = || {
        let only = |outcome| Just(Matcher::Exactly(outcome));
        prop_oneof![3 => Just(Matcher::Failure), 1 => only(Outcome::TimedOut), 1 => only(Outcome::Failed(Symptom::Error))]
    };
    let time_limit = prop_oneof![
        3 => Just(None),
        1 => seconds(60).prop_map(|age| Some(TimeLimit::Age(Valued::by_default(age)))),
        1 => seconds(60).prop_map(|after| Some(TimeLimit::GiveUp(after))),
    ];
    let retrying = (matcher(), 1..6u64, 0..5u64, 1..3u8, time_limit).prop_map(
        move |(on, attempts, first, factor, limit)| {
            let backoff =
                Backoff::exponential(Duration::from_secs(first), factor.into()).with_jitter(jitter);
            retry(on, Count::Finite(attempts), backoff, limit)
        },
    );
    let outcome = Outcome::Failed(Symptom::Timeout);
    prop_oneof![
        5 => retrying,
        2 => (1..60u64).prop_map(deadline),
        2 => seconds(30).prop_map(move |limit| Behaviour::Wait { limit: Valued::by_default(Some(limit)), outcome: outcome.clone() }),
        1 => matcher().prop_map(|on| Behaviour::Translate(vec![(on, vec![Outcome::Succeeded])])),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn with_no_jitter_reachable_is_exact(layers in prop::collection::vec(any_layer(Jitter::None), 0..7)) {
        let tally = count(&layers);
        for fault in Fault::ALL {
            prop_assert_eq!(tally.reachable[fault], simulate(&layers, fault, &[0.0]), "{:?}", fault);
        }
    }

    #[test]
    fn with_jitter_no_run_passes_reachable(
        layers in prop::collection::vec(any_layer(Jitter::FULL), 0..7),
        draws in prop::collection::vec(prop_oneof![Just(0.0), Just(0.999), 0.0..0.999], 1..20),
    ) {
        let tally = count(&layers);
        for fault in Fault::ALL {
            prop_assert!(simulate(&layers, fault, &draws) <= tally.reachable[fault], "{:?}", fault);
            prop_assert!(tally.reachable[fault] <= tally.configured);
        }
    }
}

#[test]
fn a_huge_limit_is_counted_without_stepping_through_it() {
    let every_second = retry(
        Matcher::Failure,
        Count::Finite(100_000_000),
        Backoff::fixed(Duration::from_secs(1)),
        None,
    );
    assert_eq!(count(std::slice::from_ref(&every_second)).worst(), Count::Finite(100_000_000));
    assert_eq!(count(&[every_second, deadline(31_536_000)]).worst(), Count::Finite(31_536_000));
}

#[test]
fn no_limit_is_a_number_only_with_a_deadline_and_a_least_sleep() {
    let endless = |backoff| retry(Matcher::Failure, Count::Unbounded, backoff, None);
    let pause = Backoff::fixed(Duration::from_secs(2));
    assert_eq!(count(&[endless(pause.clone())]).worst(), Count::Unbounded);
    assert_eq!(
        count(&[endless(pause.clone().with_jitter(Jitter::FULL)), deadline(30)]).worst(),
        Count::Unbounded
    );
    assert_eq!(count(&[endless(pause), deadline(30)]).worst(), Count::Finite(15));
}
