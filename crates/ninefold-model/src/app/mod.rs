//! An application as readers describe it, free of any input format.

mod address;
mod call;
mod conduct;
mod directory;
mod failure;
mod function;
mod inbox;
mod input;
mod monitoring;
mod package;
mod permission;
mod schedule;
mod subscription;
mod table;
mod trigger;
mod workflow;

use ninefold_syntax::{Source, Span};

pub use address::*;
pub use call::*;
pub use conduct::*;
pub use directory::Directory;
pub use failure::*;
pub use function::*;
pub use inbox::*;
pub use input::*;
pub use monitoring::*;
pub use package::*;
pub use permission::*;
pub use schedule::*;
pub use subscription::*;
pub use table::*;
pub use trigger::*;
pub use workflow::*;

use crate::{Format, Gap};

/// Everything found in one audit, which may be many unrelated deployments.
#[derive(Clone, Debug, Default)]
pub struct App {
    pub functions: Vec<Function>,
    pub workflows: Vec<Workflow>,
    pub queues: Vec<Queue>,
    pub topics: Vec<Topic>,
    pub tables: Vec<Table>,
    /// The deployed names of the buckets whose notifications are among `subscriptions`.
    pub buckets: Vec<String>,
    pub triggers: Vec<Trigger>,
    pub subscriptions: Vec<Subscription>,
    pub failure_routes: Vec<FailureRoute>,
    pub alarms: Vec<Alarm>,
    pub suppressions: Vec<Suppression>,
    pub variable_uses: Vec<VariableUse>,
    pub switched_inputs: Vec<SwitchedInput>,
    /// Each resource that has a `Condition`, by [`Identity::span`], with the condition's name.
    pub conditions: Vec<(Span, String)>,
    pub gaps: Vec<Gap>,
    /// The file that each stack starts from, by [`Identity::stack`].
    pub stacks: Vec<Source>,
}

/// An index into [`App::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub usize);

/// An index into [`App::workflows`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkflowId(pub usize);

/// An index into [`App::triggers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TriggerId(pub usize);

/// An index into [`App::queues`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct QueueId(pub usize);

/// Which resource something is, and where it is declared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    /// The logical id, the name of a SAM event, or a Terraform address.
    pub name: String,
    /// The CDK construct, such as `Shop/Worker`, which people know better than the logical id.
    pub construct_path: Option<String>,
    /// The declaration's name.
    pub span: Span,
    /// Numbers each instance of a template.
    pub stack: usize,
    /// Shared by a root stack and all that it nests, and by the stacks of one CDK app.
    pub deployment: usize,
    pub format: Format,
}

impl Identity {
    /// The name that people use.
    pub fn label(&self) -> &str {
        self.construct_path.as_deref().unwrap_or(&self.name)
    }
}

/// Whether a caller waits for the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Invocation {
    Synchronous,
    Asynchronous,
}
