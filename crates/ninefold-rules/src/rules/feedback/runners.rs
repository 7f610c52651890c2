//! Functions and workflows alike, as things that make calls when they are run.

use ninefold_model::{AddressKind, App, Conduct, Flow, Identity, Parameters, StateKind};
use ninefold_syntax::Span;

use super::failure_paths::failure_paths;
use crate::flows::Place;

pub(super) struct Runner<'a> {
    pub(super) identity: &'a Identity,
    pub(super) place: Place,
    pub(super) steps: Vec<Step<'a>>,
    pub(super) allows_recursion: Option<&'a Span>,
}

/// A call in code, or a task.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub(super) service: &'a str,
    pub(super) operation: &'a str,
    pub(super) resource: Option<&'a str>,
    pub(super) parameters: &'a Parameters,
    pub(super) uses_event_bucket: bool,
    /// Some runs don't make it.
    pub(super) is_conditional: bool,
    /// The `Catch` that alone leads to it.
    pub(super) after_catch: Option<&'a Span>,
    pub(super) span: &'a Span,
}

impl Step<'_> {
    /// The function or workflow that it runs.
    pub(super) fn callee(&self, from: &Identity) -> Option<Place> {
        let kind = match (self.service, self.operation) {
            ("lambda", "Invoke" | "InvokeAsync") => AddressKind::Function,
            ("stepfunctions", "StartExecution" | "StartSyncExecution") => AddressKind::Workflow,
            _ => return None,
        };
        Some(Place::named(kind, self.resource?, from))
    }
}

/// Those that are known to make a call.
pub(super) fn runners(app: &App) -> Vec<Runner<'_>> {
    let functions = app.functions.iter().filter_map(|function| {
        let steps = function.calls.as_ref()?.iter().filter_map(|call| {
            Some(Step {
                service: call.service.as_deref()?,
                operation: call.operation.as_deref()?,
                resource: call.resource.as_deref(),
                parameters: &call.parameters,
                uses_event_bucket: call.conduct.uses_event_bucket,
                is_conditional: may_be_skipped(&call.conduct),
                after_catch: None,
                span: &call.span,
            })
        });
        Some(Runner {
            identity: &function.identity,
            place: Place::of_function(function),
            steps: steps.collect(),
            allows_recursion: function.allows_recursion.as_ref(),
        })
    });
    let workflows = app.workflows.iter().map(|workflow| {
        let mut steps = Vec::new();
        add_tasks(&workflow.flow, false, None, &mut steps);
        let place =
            Place::named(AddressKind::Workflow, &workflow.deployed_name, &workflow.identity);
        Runner { identity: &workflow.identity, place, steps, allows_recursion: None }
    });
    functions.chain(workflows).filter(|runner| !runner.steps.is_empty()).collect()
}

fn may_be_skipped(conduct: &Conduct) -> bool {
    conduct.is_conditional || conduct.is_cached || conduct.duplicate_guard.is_some()
}

fn add_tasks<'a>(
    flow: &'a Flow,
    is_conditional: bool,
    outer_catch: Option<&'a Span>,
    steps: &mut Vec<Step<'a>>,
) {
    // Every execution goes from the first state as far as the first choice.
    let mut is_certain = vec![false; flow.states.len()];
    let mut next = Some(0).filter(|_| !is_conditional && !flow.states.is_empty());
    while let Some(at) = next.filter(|&at| !std::mem::replace(&mut is_certain[at], true)) {
        let state = &flow.states[at];
        next =
            state.next.first().copied().filter(|_| !matches!(state.kind, StateKind::Choice { .. }));
    }
    let catches = failure_paths(flow);
    for (at, (state, is_certain)) in flow.states.iter().zip(is_certain).enumerate() {
        let after_catch = outer_catch.or(catches.get(at).copied().flatten());
        match &state.kind {
            StateKind::Task(task) => {
                let named = task.service.as_deref().zip(task.operation.as_deref());
                steps.extend(named.map(|(service, operation)| Step {
                    service,
                    operation,
                    resource: task.resource.as_deref(),
                    parameters: &task.parameters,
                    uses_event_bucket: false,
                    is_conditional: !is_certain,
                    after_catch,
                    span: &state.span,
                }));
            }
            StateKind::Parallel(branches) => {
                branches
                    .iter()
                    .for_each(|branch| add_tasks(branch, !is_certain, after_catch, steps));
            }
            StateKind::Map { processor, .. } => {
                add_tasks(processor, !is_certain, after_catch, steps)
            }
            _ => {}
        }
    }
}
