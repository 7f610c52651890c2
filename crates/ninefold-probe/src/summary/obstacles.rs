//! Why runs say nothing of the fault, and what would mend that.

use std::collections::BTreeSet;

use ninefold_model::{Count, call_name};

use super::{Expectation, aim_name};
use crate::Fault;
use crate::ending::Ending;
use crate::endpoint::Ledger;
use crate::replay::{AFTER_PARTIAL, AFTER_WHOLE, REHEARSAL};
use crate::stage::{Halt, Stage};

const CALLS_NAMED: usize = 6;

/// As clauses. `None` if the code was measured.
pub(super) fn find(
    stage: &Stage<'_>,
    ledger: &Ledger,
    attempts: u64,
    expected: &Expectation,
) -> Option<String> {
    if let Some(Halt::NotStarted(cause)) = &stage.halt {
        return Some(cause.clone());
    }
    if let Some(error) = &ledger.upstream_error {
        return Some(format!("the upstream did not answer at {error}"));
    }
    let is_replay = stage.options.fault == Fault::Replay;
    let is_above = expected.predicted.is_some_and(|it| Count::Finite(attempts) > it);
    let clauses = match &stage.halt {
        Some(Halt::Stopped(why)) if is_replay || attempts == 0 => {
            return Some(format!("it was stopped {why}"));
        }
        _ if attempts == 0 || (is_replay && stage.played.len() <= AFTER_WHOLE) => {
            vec![
                Some(format!("it made no {}", aim_name(&ledger.script.aim))),
                calls_made(ledger),
                failure(stage, 0),
            ]
        }
        _ if is_replay => {
            let failed = failure(stage, REHEARSAL).and(failure(stage, AFTER_PARTIAL))?;
            vec![Some("no run was whole, though every call succeeded".to_owned()), Some(failed)]
        }
        // The reruns may be the blocked call's doing.
        _ if is_above && !ledger.blocked.is_empty() => Vec::new(),
        _ => return None,
    };
    let clauses = clauses.into_iter().chain([remedy(stage, ledger, expected)]).flatten();
    Some(clauses.collect::<Vec<_>>().join("; "))
}

/// How a run failed, if it did, as a clause.
pub(crate) fn failure(stage: &Stage<'_>, run: usize) -> Option<String> {
    let ending = &stage.played.get(run)?.ending;
    match (ending, ending.words().1.unwrap_or_default()) {
        (Ending::Returned | Ending::Stopped, _) => None,
        (Ending::ReportedItems, _) => Some("it reported failed items".to_owned()),
        (Ending::TimedOut, _) => Some("it timed out".to_owned()),
        (Ending::Exited(_), how) => Some(format!("it exited with {how}")),
        (Ending::Raised { .. }, error) => Some(format!("it raised {error}")),
    }
}

fn remedy(stage: &Stage<'_>, ledger: &Ledger, expected: &Expectation) -> Option<String> {
    if !ledger.blocked.is_empty() {
        let advice = match ledger.blocked.iter().any(|it| it.contains(".amazonaws.com")) {
            true => "an SDK that does not read AWS_ENDPOINT_URL must be given it as its endpoint",
            false => "--forward PORT lets a local server in",
        };
        let blocked = Vec::from_iter(ledger.blocked.iter().cloned()).join(" and ");
        return Some(format!("{blocked} was blocked ({advice})"));
    }
    let advice = match &stage.played.first()?.ending {
        Ending::Raised { name, .. } if name == "Runtime.ImportModuleError" => {
            "install it in the project, or put it on PYTHONPATH or NODE_PATH"
        }
        Ending::Raised { is_fatal: true, .. } => return None,
        Ending::Raised { .. } if !ledger.sources.is_empty() => {
            "it had the least answers, and --reply CALL=FILE or --event FILE gives real data"
        }
        _ if expected.has_sample_event => {
            "the event was a sample, and --event FILE gives a real one"
        }
        _ => return None,
    };
    Some(advice.to_owned())
}

fn calls_made(ledger: &Ledger) -> Option<String> {
    let sources = ledger.sources.iter();
    let names: BTreeSet<_> =
        sources.map(|it| call_name(Some(&it.service), Some(&it.operation))).collect();
    let named: Vec<_> = names.into_iter().take(CALLS_NAMED).collect();
    (!named.is_empty()).then(|| format!("it called {}", named.join(", ")))
}
