//! Makes one call of the ways to reach a site that lead to the same attempts.

use ninefold_model::{Call, Exit, Reply, Symptom};

use crate::library::merge_parameter;

/// Whether two calls from one site, to one resource, are made and repeated alike.
pub(super) fn counts_the_same(a: &Call, b: &Call) -> bool {
    let ends_alike = |symptom: &Symptom| match (&a.exits[*symptom], &b.exits[*symptom]) {
        (Exit::Swallows(_), Exit::Swallows(_)) | (Exit::ReportsItem(_), Exit::ReportsItem(_)) => {
            true
        }
        (first, second) => first == second,
    };
    Symptom::ALL.iter().all(ends_alike)
        && (&a.service, &a.operation, &a.invocation) == (&b.service, &b.operation, &b.invocation)
        && (&a.client, &a.deadline, &a.wrappers) == (&b.client, &b.deadline, &b.wrappers)
}

/// Parameters take the less stable of the two ways. Conduct is faulted only where both are at fault.
pub(super) fn merge(known: &mut Call, other: Call) {
    known.parameters.complete &= other.parameters.complete;
    for (name, parameter) in other.parameters.given {
        merge_parameter(&mut known.parameters.given, name, parameter);
    }
    let (conduct, other) = (&mut known.conduct, other.conduct);
    match (&mut conduct.reply, other.reply) {
        (Reply::Read(names), Reply::Read(mut more)) => {
            more.retain(|name| !names.contains(name));
            names.extend(more);
        }
        (reply, _) => *reply = Reply::Escapes,
    }
    conduct.client_built_each_run =
        other.client_built_each_run.and(conduct.client_built_each_run.take());
    conduct.only_logs_failure &= other.only_logs_failure;
    conduct.at_most_returns_failure &= other.at_most_returns_failure;
    conduct.returns_reply |= other.returns_reply;
    conduct.uses_event_bucket &= other.uses_event_bucket;
    conduct.is_conditional &= other.is_conditional;
    conduct.is_cached &= other.is_cached;
    conduct.is_made_at_load &= other.is_made_at_load;
    conduct.is_last &= other.is_last;
    conduct.repeated_at_once_by = other.repeated_at_once_by.and(conduct.repeated_at_once_by.take());
    conduct.duplicate_guard = conduct.duplicate_guard.take().or(other.duplicate_guard);
    conduct.follows.retain(|earlier| other.follows.contains(earlier));
}
