//! Finds the calls, retry wrappers and SDK versions in handler code.
//!
//! `project` finds a function's files. `front` lowers each to the one form in `ir`, and `machine`
//! runs that form, with `library` standing in for the packages that it does not read. `analysis`
//! drives the machine: one run to find the calls, then runs in which each of them fails.

mod analysis;
mod case;
mod catalog;
mod front;
mod ir;
mod library;
mod machine;
mod project;

use std::collections::BTreeMap;

use ninefold_model::{BatchReply, Call, Function, Gap, PackageVersion};
use ninefold_syntax::Files;

pub use catalog::error_names;
use machine::ModuleCache;
pub use project::Location;
use project::Projects;

/// Reads functions' code. Files that several functions share are parsed once.
pub struct CodeReader<'a> {
    projects: Projects<'a>,
    modules: ModuleCache,
}

/// What one function's code does.
#[derive(Debug, Default)]
pub struct Reading {
    /// `None` if the code was not found or could not be read.
    pub calls: Option<Vec<Call>>,
    pub has_no_other_effects: bool,
    /// Set if the handler can return a list of failed items.
    pub batch_reply: Option<BatchReply>,
    pub packages: BTreeMap<String, PackageVersion>,
    pub gaps: Vec<Gap>,
}

impl<'a> CodeReader<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { projects: Projects::new(files), modules: ModuleCache::default() }
    }

    /// Reads one function. The thread needs [`ninefold_syntax::limits::STACK_BYTES`] of stack.
    pub fn read(&self, function: &Function) -> Reading {
        let project = match self.projects.open(function) {
            Ok(project) => project,
            Err(gap) => return Reading { gaps: vec![gap], ..Reading::default() },
        };
        let reading = analysis::analyse(function, &project, &self.modules);
        Reading {
            packages: project.packages(reading.calls.as_deref().unwrap_or_default()),
            ..reading
        }
    }
}
