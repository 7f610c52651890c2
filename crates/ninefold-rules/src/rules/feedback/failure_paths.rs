//! The states of a workflow that run only once something has gone wrong.

use ninefold_model::{Catcher, Flow, State, StateKind};
use ninefold_syntax::Span;

/// Errors that say only that the work failed. One with a narrower name is an expected answer.
const FAILURES: [&str; 4] =
    ["States.ALL", "States.TaskFailed", "States.Timeout", "States.HeartbeatTimeout"];
/// A failure of such a task tells whether something exists.
const PROBES: [&str; 5] = ["Create", "Describe", "Get", "Head", "List"];

/// For each state, the `Catch` that it is reached by, if no run gets there without a failure.
/// Empty if the flow catches none.
pub(super) fn failure_paths(flow: &Flow) -> Vec<Option<&Span>> {
    let catchers = flow
        .states
        .iter()
        .flat_map(|state| state.catchers.iter().filter(|it| catches_failure(state, it)));
    let mut starts = catchers.map(|catcher| (catcher.next, Some(&catcher.span))).peekable();
    if starts.peek().is_none() {
        return Vec::new();
    }
    let mut reached = vec![None; flow.states.len()];
    // The usual path goes first, and claims all that it reaches.
    for (start, catch) in std::iter::once((0, None)).chain(starts) {
        let mut pending = vec![start];
        while let Some(at) = pending.pop() {
            if reached[at].is_none() {
                reached[at] = Some(catch);
                let state = &flow.states[at];
                let expected = state.catchers.iter().filter(|it| !catches_failure(state, it));
                pending.extend(state.next.iter().copied().chain(expected.map(|it| it.next)));
            }
        }
    }
    reached.into_iter().map(Option::flatten).collect()
}

fn catches_failure(state: &State, catcher: &Catcher) -> bool {
    let operation = match &state.kind {
        StateKind::Task(task) => task.operation.as_deref().unwrap_or_default(),
        _ => "",
    };
    catcher.errors.iter().any(|error| FAILURES.contains(&error.as_str()))
        && !PROBES.iter().any(|verb| operation.starts_with(verb))
}
