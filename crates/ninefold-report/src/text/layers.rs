//! The rows of a chain's table: each layer's attempts and timeout, and where they are set.

use ninefold_model::{Behaviour, Chain, Count, Effect, Factor, Fault, Origin, Spoken, TimeLimit};
use ninefold_syntax::Span;

use super::TextOptions;
use super::style::{FAINT, PLAIN};
use super::table::Row;
use crate::wording::amount;

const LONGEST_PLACE: usize = 52;

/// `path:line`. A long path keeps only its end, unless everything was asked for.
pub(super) fn place(span: &Span, options: TextOptions) -> String {
    let whole = span.to_string();
    let longest = options.at_most(LONGEST_PLACE);
    let fits = |&at: &usize| whole.len() - at + 3 <= longest;
    let cuts = || whole.match_indices('/').map(|(at, _)| at);
    match cuts().find(fits).or(cuts().next_back()) {
        Some(at) if whole.len() > longest => format!("...{}", &whole[at..]),
        _ => whole,
    }
}

/// The cells and remarks of a chain's whole table, for other formats.
pub(crate) struct InFull {
    pub(crate) layers: Vec<[String; 4]>,
    pub(crate) timeouts: Vec<[String; 4]>,
    pub(crate) remarks: Vec<String>,
}

pub(crate) fn in_full(chain: &Chain) -> InFull {
    let options = TextOptions { in_full: true, ..TextOptions::default() };
    InFull {
        layers: factor_rows(chain, options).map(|row| row.cells).collect(),
        timeouts: timeout_rows(chain, options).map(|row| row.cells).collect(),
        remarks: remarks(chain, options),
    }
}

pub(super) fn factor_rows(chain: &Chain, options: TextOptions) -> impl Iterator<Item = Row<4>> {
    let mut is_first = true;
    chain.factors().map(move |factor| {
        let row = factor_row(factor, is_first, options);
        is_first &= factor.effect == Effect::Delivery;
        row
    })
}

fn factor_row(factor: Factor<'_>, is_first: bool, options: TextOptions) -> Row<4> {
    let (owner, policy) = (factor.layer.owner.clone(), factor.policy);
    let attempts = policy.attempts.value;
    let times = if is_first { "" } else { "x " };
    let mut origin = origin(&policy.attempts.origin, options);
    if let (Origin::Set(_), Some(knob), Some(count)) =
        (&policy.attempts.origin, &policy.knob, attempts.finite())
        && knob.counts_retries
        && factor.layer.doubt.is_none()
    {
        origin += &format!(
            " ({} {})",
            Count::Finite(knob.value_for(count)),
            if count == 2 { "retry" } else { "retries" }
        );
    }
    if let Some(summary) = factor.layer.doubt.as_ref().and_then(|doubt| doubt.summary.as_deref()) {
        origin += &format!("; {summary}");
    }
    let amount = amount(attempts);
    match factor.effect {
        Effect::Multiplies => {
            let backoff =
                if attempts == Count::ONE { String::new() } else { policy.backoff.to_string() };
            Row::new(PLAIN, [owner, format!("{times}{amount}"), backoff, origin])
        }
        Effect::Idle => {
            Row::new(FAINT, [owner, format!("{times}1"), "not on this failure".to_owned(), origin])
        }
        Effect::Delivery => {
            Row::new(FAINT, [owner, format!("({amount})"), "does not multiply".to_owned(), origin])
        }
    }
}

pub(super) fn timeout_rows(chain: &Chain, options: TextOptions) -> impl Iterator<Item = Row<4>> {
    chain.layers.iter().rev().filter_map(move |layer| {
        let (limit, from, then) = match (layer.time_allowed(), &layer.behaviour) {
            (Some((None, from)), _) => ("none".to_owned(), from, "waits for ever"),
            (Some((Some(limit), from)), Behaviour::Deadline { .. }) => {
                (Spoken(limit).to_string(), from, "is stopped")
            }
            (Some((Some(limit), from)), _) => (Spoken(limit).to_string(), from, "stops waiting"),
            (None, _) => {
                match layer.policies().iter().find_map(|policy| policy.time_limit.as_ref())? {
                    TimeLimit::Age(age) => {
                        (Spoken(age.value).to_string(), &age.origin, "stops retrying")
                    }
                    TimeLimit::GiveUp(after) => {
                        let at = layer.span.as_ref().map(ToString::to_string).unwrap_or_default();
                        return Some(Row::new(
                            PLAIN,
                            [&layer.owner, &Spoken(*after).to_string(), "stops retrying", &at],
                        ));
                    }
                }
            }
        };
        Some(Row::new(PLAIN, [&layer.owner, &limit, then, &origin(from, options)]))
    })
}

fn origin(origin: &Origin, options: TextOptions) -> String {
    match origin {
        Origin::Set(span) => place(span, options),
        Origin::Default(which) => which.to_string(),
        Origin::Assumed { at: Some(span), .. } => format!("assumed for {}", place(span, options)),
        Origin::Assumed { at: None, .. } => "assumed".to_owned(),
    }
}

/// What the table alone would leave a reader wondering about.
pub(super) fn remarks(chain: &Chain, options: TextOptions) -> Vec<String> {
    let tally = &chain.tally;
    let endless = chain.factors().filter(|factor| factor.effect == Effect::Multiplies);
    let mut lines: Vec<_> = endless
        .filter_map(|factor| {
            Some(format!("{} retries {}", factor.layer.owner, factor.policy.ended_by.as_ref()?))
        })
        .collect();
    if options.in_full || tally.reachable[Fault::Error] != tally.configured {
        let [error, throttle, hang] = Fault::ALL.map(|fault| tally.reachable[fault]);
        let configured = tally.configured;
        lines.push(format!("{configured} configured; reachable: {error} on an error, {throttle} on a throttle, {hang} on a hang"));
    }
    if options.in_full {
        lines.extend(chain.assumptions.iter().map(|assumption| format!("assumed: {assumption}")));
    }
    lines
}
