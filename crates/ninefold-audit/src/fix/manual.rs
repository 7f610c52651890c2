//! Why a finding has no remedy.

use ninefold_model::{Finding, Unwritten};

pub(super) fn takes_a_person(finding: &Finding) -> Unwritten {
    let reason = match finding.rule {
        "ignored-setting" => "only its author can say what the setting was meant to do",
        "missing-timeout" | "overlapping-retries" | "timeout-budget" => {
            "the right timeout depends on how long the work really takes"
        }
        "missing-quota-alarm" | "quota-exceeded" => {
            "it is a choice between less traffic and a higher quota"
        }
        "retry-mode" | "weak-backoff" => {
            "it changes when attempts are made, and fix changes only how many"
        }
        "unbounded-retries" => {
            "the limit belongs in code, a workflow's logic or a broker, not in a setting"
        }
        "unread-failure-destination" => "someone must choose what is to read it",
        "unusable-failure-destination" => {
            "it turns on a key, a policy or a type that others may rely on"
        }
        "unused-suppression" => "the comment may hold a reason worth keeping",
        _ => "it takes a change to what the application does, not to a setting",
    };
    Unwritten { reason: reason.to_owned(), steps: Vec::from_iter(finding.help.clone()) }
}
