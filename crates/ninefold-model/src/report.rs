//! What an audit comes to.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_syntax::Span;

use crate::finding::relative;
use crate::{Chain, Checklist, Finding, Gap, Level, Problem, SdkUpgrade};

#[derive(Debug, Default)]
pub struct Report {
    /// Worst first.
    pub chains: Vec<Chain>,
    /// Gravest first, without those that are suppressed or that the baseline holds.
    pub findings: Vec<Finding>,
    pub suppressed: Vec<Suppressed>,
    pub baseline: Option<Comparison>,
    /// The lowest level that fails the audit, if any does.
    pub fail_on: Option<Level>,
    /// Without a rate, only a schedule's calls are compared with quotas.
    pub has_rates: bool,
    /// Set if it was asked for.
    pub sdk_upgrade: Option<SdkUpgrade>,
    /// Set if it was asked for.
    pub checklists: Option<Vec<Checklist>>,
    /// The repository, or outside one the widest folder that could be read.
    pub root: Utf8PathBuf,
    pub working_directory: Utf8PathBuf,
    pub gaps: Vec<Gap>,
    pub problems: Vec<Problem>,
    pub coverage: Coverage,
}

impl Report {
    pub fn fails(&self) -> bool {
        self.fail_on.is_some_and(|lowest| self.findings.iter().any(|it| it.level >= lowest))
    }

    /// A path, absolute or as reports print it, relative to the repository.
    pub fn path_in_repository(&self, path: impl AsRef<Utf8Path>) -> String {
        relative(&self.working_directory.join(path), &self.root)
    }
}

/// A finding that a comment or a resource's metadata accepts.
#[derive(Clone, Debug)]
pub struct Suppressed {
    pub finding: Finding,
    pub reason: String,
    pub span: Span,
}

/// How the findings compare with a baseline.
#[derive(Debug, Default)]
pub struct Comparison {
    /// The findings that it holds, and that are no worse.
    pub known: Vec<Finding>,
    /// How many of its entries for the audited files no longer occur.
    pub gone: usize,
    /// It was written by this run.
    pub updated: bool,
}

/// How much was read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub templates: usize,
    /// Of those, the files of Terraform's modules.
    pub terraform_files: usize,
    pub workflows: usize,
    pub functions: usize,
    /// Functions whose code was found and read.
    pub functions_read: usize,
    /// Of those, the ones in which every call was followed.
    pub functions_resolved: usize,
}
