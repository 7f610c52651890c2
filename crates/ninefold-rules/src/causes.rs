//! One finding for each cause, however many calls and resources it reaches.

use std::collections::HashMap;
use std::hash::Hash;

use ninefold_model::Finding;

/// Findings by their cause, in the order in which each cause was first met.
pub(crate) struct Causes<Key> {
    index: HashMap<Key, usize>,
    findings: Vec<Finding>,
}

impl<Key: Eq + Hash> Causes<Key> {
    pub(crate) fn new() -> Self {
        Self { index: HashMap::new(), findings: Vec::new() }
    }

    /// Adds a finding, or only its subject if its cause has one already.
    pub(crate) fn add(&mut self, cause: Key, subject: &str, finding: impl FnOnce() -> Finding) {
        match self.index.get(&cause) {
            Some(&at) => {
                let subjects = &mut self.findings[at].subjects;
                if subjects.first().is_none_or(|first| first != subject) {
                    subjects.push(subject.to_owned());
                }
            }
            None => {
                self.index.insert(cause, self.findings.len());
                self.findings.push(finding());
            }
        }
    }

    pub(crate) fn into_findings(mut self) -> Vec<Finding> {
        for finding in &mut self.findings {
            finding.subjects[1..].sort();
            finding.subjects.dedup();
        }
        self.findings
    }
}
