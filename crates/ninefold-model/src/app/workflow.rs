//! A Step Functions state machine.

use std::sync::Arc;
use std::time::Duration;

use ninefold_syntax::Span;

use crate::{Given, Identity, Invocation, Parameters};

#[derive(Clone, Debug)]
pub struct Workflow {
    pub identity: Identity,
    /// The name once deployed, with markers as in [`Text`](crate::Text).
    pub deployed_name: String,
    pub express: bool,
    pub timeout: Given<Duration>,
    /// Empty if the definition could not be read.
    pub flow: Flow,
}

/// The states of a whole machine, a Parallel's branch or a Map's processor.
///
/// States refer to each other by index, and a name that no state has is left out.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub states: Vec<State>,
}

#[derive(Clone, Debug)]
pub struct State {
    pub name: String,
    pub span: Span,
    pub kind: StateKind,
    /// `Next`, or each of a Choice's ways on. Empty at an end.
    pub next: Vec<usize>,
    pub retriers: Vec<Retrier>,
    pub catchers: Vec<Catcher>,
}

#[derive(Clone, Debug)]
pub enum StateKind {
    Task(Arc<Task>),
    Parallel(Vec<Flow>),
    Map {
        processor: Flow,
        /// A tolerated count or percentage above zero is set, so one failed item need not fail it.
        tolerates_failures: bool,
        /// Each item runs as an Express execution of its own.
        express: bool,
    },
    /// `bound` is the largest number that a rule compares a value with, in JSONPath or JSONata.
    Choice {
        bound: Option<(u64, Span)>,
        /// A rule reads something named for an error or a count of retries.
        tests_failure: bool,
    },
    Wait(Given<Duration>),
    Fail {
        error: Option<String>,
    },
    /// Pass or Succeed.
    Pass,
}

#[derive(Clone, Debug)]
pub struct Task {
    /// botocore's name, or `http`. `None` for an activity, or a resource that can't be evaluated.
    pub service: Option<String>,
    /// The API's name, such as `Invoke` or `StartExecution`.
    pub operation: Option<String>,
    /// The function, state machine or job that it runs, with markers as in [`Text`](crate::Text).
    pub resource: Option<String>,
    pub parameters: Parameters,
    pub pattern: Pattern,
    /// An invoke's `InvocationType`.
    pub invocation: Given<Invocation>,
    pub timeout: Given<Duration>,
    pub heartbeat: Given<Duration>,
}

/// How long a task waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    RequestResponse,
    /// `.sync` or `.sync:2`.
    RunToCompletion,
    /// `.waitForTaskToken`.
    Callback,
}

#[derive(Clone, Debug)]
pub struct Retrier {
    pub errors: Vec<String>,
    /// `MaxAttempts`, which counts retries.
    pub retries: Given<u64>,
    pub interval: Given<Duration>,
    pub backoff_rate: Given<f64>,
    pub max_delay: Given<Duration>,
    pub full_jitter: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Catcher {
    pub errors: Vec<String>,
    pub next: usize,
    pub span: Span,
}
