//! The rules. Each is one file, and a pure function of the model.

mod causes;
mod retry_multiplication;
mod unbounded_retries;

use ninefold_model::{Analysis, Finding};

/// The limits that a team may choose.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Replaces both the usual limit on attempts and the one behind a queue.
    pub max_attempts: Option<u64>,
}

type Rule = fn(&Analysis, Limits) -> Vec<Finding>;

const RULES: [Rule; 2] = [retry_multiplication::check, unbounded_retries::check];

/// Every rule's findings, gravest first. Within a level they keep their chains' order, worst first.
pub fn check(analysis: &Analysis, limits: Limits) -> Vec<Finding> {
    let mut findings: Vec<_> = RULES.iter().flat_map(|rule| rule(analysis, limits)).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    findings
}
