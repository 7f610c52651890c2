//! Each run, with the calls that it made.

use super::calls::Call;
use crate::endpoint::Ledger;
use crate::stage::Played;
use crate::{Run, Seconds, Step};

const MOST_STEPS: usize = 1_000;
const MOST_GAPS: usize = 100;

/// `calls` are in the order of their first attempts.
pub(super) fn of(played: &[Played], calls: &[Call<'_>], ledger: &Ledger) -> Vec<Run> {
    let run = |(index, run): (usize, &Played)| {
        let start = |run| calls.partition_point(|call| call.first().run < run);
        let own = &calls[start(index)..start(index + 1)];
        let look = |call: &Call<'_>| (call.first().source, call.attempts(), call.last().answer);
        let alike = own.chunk_by(|a, b| look(a) == look(b));
        let steps: Vec<_> = alike.take(MOST_STEPS).map(|calls| step(calls, run, ledger)).collect();
        let (ending, detail) = run.ending.words();
        Run {
            started_by: run.cue.started_by.clone(),
            skipped_wait: run.cue.skipped_wait.map(Seconds),
            cold: index == 0 || played[index - 1].process != run.process,
            duration: Seconds(run.duration),
            calls_omitted: own.len() as u64 - steps.iter().map(|step| step.calls).sum::<u64>(),
            steps,
            ending,
            detail,
        }
    };
    played.iter().enumerate().map(run).collect()
}

fn step(calls: &[Call<'_>], run: &Played, ledger: &Ledger) -> Step {
    let (call, source) = (&calls[0], ledger.source(calls[0].first()));
    Step {
        at: Seconds(call.first().at.saturating_sub(run.began)),
        service: source.service.clone(),
        operation: source.operation.clone(),
        targeted: ledger.is_aimed_at(call.first()),
        calls: calls.len() as u64,
        attempts: call.attempts(),
        gaps: call.gaps().take(MOST_GAPS).map(Seconds).collect(),
        answer: call.last().answer.to_string(),
    }
}
