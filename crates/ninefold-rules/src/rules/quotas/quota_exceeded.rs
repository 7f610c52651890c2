//! `quota-exceeded`: the peak rate times the attempts passes a quota.

use std::time::Duration;

use ninefold_model::{Adjustable, Amount, Explanation, Finding, Level, Spoken, UsedBy, counted};

use super::demand::{Holder, demands};
use super::excess::Excess;
use super::load::Load;
use crate::{Context, Rule};

pub(super) static RULE: Rule = Rule {
    check,
    explanation: Explanation {
        id: "quota-exceeded",
        level: Level::Warning,
        summary: "The peak rate times the attempts passes a rate or concurrency quota",
        what: "The events a second that `--rate` or a schedule states, times the attempts of each, summed over the \
            calls that share a quota, pass that quota. For Lambda's concurrency it is the rate times the runs times \
            the time that a failing run can take. A layer with no limit, or one above 100, counts as one attempt. It is a note if it \
            holds only in some Regions, only if a conditional or cached call is always made, or under another assumption. \
            With no rate it is silent.",
        why: "A quota that fits the usual traffic can be passed by its retries. The throttles are retried in turn, and \
            fall on everything else in the account that shares the quota.",
        example: "```python\n# --rate Worker=20: 20/s x 3 async runs x 3 SDK attempts = 180/s against 40/s\n\
            def handler(event, context):\n    ssm.get_parameter(Name=\"/shop/key\")\n```",
        fix: "Lower the attempts or the timeout to the value given, make fewer calls, or ask for the quota that the \
            finding names. If the account has a higher value already, pass it with `--quotas`.",
        sources: &[
            "Amazon EC2 Developer Guide: request throttling",
            "AWS Lambda Developer Guide: quotas, and function scaling",
            "Each service's page of quotas, as docs/quotas.md lists them",
        ],
    },
};

fn check(context: Context<'_>) -> Vec<Finding> {
    let excesses =
        demands(context).into_iter().filter_map(|demand| Excess::of(demand, 1.0, context.options));
    let finding = |excess: Excess<'_>| {
        let help = format!("{}; {}", lowering(&excess), raising(&excess));
        excess.finding(&RULE.explanation, message(&excess)).advising(help)
    };
    excesses.map(finding).collect()
}

fn message(excess: &Excess<'_>) -> String {
    let what = match excess.bucket.quota.used_by {
        UsedBy::Runs => "failing runs can pile up to",
        _ if excess.loads.iter().all(|load| load.times == 1) => "the peak is",
        _ => "retries can reach",
    };
    let emptied = excess.bucket.quota.burst.filter(|_| !excess.is_applied).map(|tokens| {
        let seconds = tokens as f64 / (excess.total - excess.limit);
        let rounded = if seconds < 10.0 { seconds } else { seconds.round() };
        let time = Spoken(Duration::try_from_secs_f64(rounded).unwrap_or(Duration::MAX));
        format!(", which empties its bucket of {} in {time}", Amount(tokens as f64))
    });
    format!("{what} {}{}", excess.arithmetic(), emptied.unwrap_or_default())
}

/// The attempts, or the timeout, that would fit if every load kept to it.
fn lowering(excess: &Excess<'_>) -> String {
    let for_each = |load: &Load<'_>| {
        load.rate.peak * if excess.counts_runs() { load.times as f64 } else { 1.0 }
    };
    let base: f64 = excess.loads.iter().map(for_each).sum();
    let fits = (excess.limit / base + 1e-9) as u64;
    match (excess.counts_runs(), fits) {
        (true, 0) => format!(
            "no timeout fits {} runs a second, so lower the runs or pace them with a queue",
            Amount(base)
        ),
        (true, seconds) => format!("end a failing run within {seconds} s, by `Timeout`"),
        (false, 0) => format!(
            "first attempts alone are {}/s, so make fewer calls: cache, batch or pace them",
            Amount(base)
        ),
        (false, attempts) => {
            format!("keep each event to {}", counted(attempts as usize, "attempt"))
        }
    }
}

fn raising(excess: &Excess<'_>) -> String {
    let quota = excess.bucket.quota;
    let needed = Amount((excess.total * quota.cost - 1e-9).ceil());
    let key = quota.code.unwrap_or(quota.id);
    if let Holder::Reservation { .. } = excess.bucket.holder {
        return format!("or set `ReservedConcurrentExecutions` to {needed}");
    }
    match (quota.adjustable, quota.code) {
        (Adjustable::Yes, Some(code)) => {
            format!("or ask for {needed}, as quota {code} is adjustable")
        }
        (Adjustable::Yes, None) => {
            format!("or ask for {needed}, as the quota is adjustable (`{key}` in --quotas)")
        }
        (Adjustable::BySupportCase, _) => format!(
            "or ask for {needed}, as the quota is adjustable by a support case (`{key}` in --quotas)"
        ),
        (Adjustable::By(how), _) => {
            format!("or, as the quota is adjustable, {how} (`{key}` in --quotas)")
        }
        (Adjustable::Grows, _) => {
            "the limit is not adjustable, but grows with steady traffic".into()
        }
        (Adjustable::No, _) => "the quota is not adjustable".to_owned(),
        (Adjustable::Unknown, _) => "AWS does not say whether the quota is adjustable".to_owned(),
    }
}
