//! The abstract interpreter that runs every language's handlers.
//!
//! A *survey* runs the handler once with every call succeeding. It takes both ways at a branch that
//! it can't decide, glances down the paths that only failures take, and lists the calls that it
//! meets with the route to each. A *trial* then follows one call's route, makes that call fail, and
//! watches what the code does: how often the call is made again, and how the handler ends.

mod arguments;
mod backoff;
mod binding;
mod blocks;
mod branches;
mod calls;
mod catching;
mod chain;
mod classes;
mod conditions;
mod errors;
mod eval;
mod events;
mod fault;
mod generators;
mod handles;
mod heap;
mod lasting;
mod lineage;
mod loop_variables;
mod loops;
mod members;
mod modules;
mod operators;
mod pages;
mod paths;
mod pauses;
mod repeater;
mod replies;
mod results;
mod rounds;
mod second_tries;
mod shortcuts;
mod survey;
mod tracing;
mod trail;
mod trial;
mod typed;
mod units;
mod value;

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use ninefold_model::Function;
use ninefold_syntax::Span;

pub(crate) use arguments::Arguments;
pub(crate) use backoff::{backoff_of, seconds};
pub(crate) use chain::{BUILTIN, Chain, Made};
pub(crate) use fault::Fault;
pub(crate) use handles::{At, ObjectId};
pub(crate) use heap::{Heap, Object, Shape};
pub(crate) use lineage::{CallSet, EventBucket, Lineage, Source};
pub(crate) use members::EXHAUSTIVE;
pub(crate) use modules::ModuleCache;
pub(crate) use repeater::Repeater;
pub(crate) use results::OTHER_RESULTS;
pub(crate) use rounds::ASSUMED_ATTEMPTS;
pub(crate) use survey::{Found, Survey};
pub(crate) use trail::Milestone;
pub(crate) use trial::Trial;
pub(crate) use typed::Candidate;
pub(crate) use value::{Closure, Kind, Marks, RUN_TIME_PART, Settled, Value};

use crate::ir::{Label, Place};
pub(crate) use crate::project::Dialect;
use crate::project::Project;

/// How running a piece of code ended.
pub(crate) type Flow = Result<Value, Jump>;

#[derive(Clone)]
pub(crate) enum Jump {
    Return(Value),
    Throw(Value),
    Break(Label),
    Continue(Label),
    /// The budget is spent.
    Halt,
}

/// Identifies a place in the code together with the calls that led to it.
pub(crate) type Key = u64;

pub(crate) struct Machine<'a> {
    pub function: &'a Function,
    pub project: &'a Project<'a>,
    pub dialect: Dialect,
    pub heap: Heap,
    pub survey: Survey,
    /// `None` during the survey.
    pub trial: Option<Trial>,
    /// Whether the handler has been called, as against modules being loaded.
    pub invoked: bool,
    /// The delay of the timer whose callback is running, in milliseconds.
    pub timer: Option<Value>,
    /// An error to throw at the next `yield`, as leaving a context manager does.
    pub thrown_in: Option<Value>,
    /// The oldest promise that has been settled by hand within the current statement.
    pub oldest_settled: Option<ObjectId>,
    pub steps_left: u64,
    files: modules::Files<'a>,
    /// The scope of each file that has been run.
    loaded: Rc<HashMap<u32, ObjectId>>,
    types: typed::Types,
    here: Here,
    frames: Vec<calls::Frame>,
    paths: branches::Paths,
    shortcuts: shortcuts::Shortcuts,
    /// The errors being handled, innermost last.
    handling: Vec<Value>,
    /// How deeply evaluation is nested.
    depth: usize,
    /// The least depth since the draws were last brought up to date.
    shallowest: usize,
}

/// The state that a call saves and restores.
#[derive(Clone, Copy)]
struct Here {
    file: u32,
    scope: ObjectId,
    /// A hash of the call sites that led here, with recursion left out.
    context: Key,
    /// This code runs because of the failure being tried.
    after_failure: bool,
    /// This code is skipped or cut short when something fails.
    guarded: bool,
    /// The nearest undecided branch tests only a loop's own variables.
    by_counter: bool,
}

impl Here {
    fn start(file: u32, scope: ObjectId, context: Key) -> Self {
        Self { file, scope, context, after_failure: false, guarded: false, by_counter: false }
    }
}

/// The state between loading the modules and calling the handler.
pub(crate) struct Snapshot {
    heap: Heap,
    loaded: Rc<HashMap<u32, ObjectId>>,
}

impl<'a> Machine<'a> {
    /// Deep enough for the longest recursion that is counted, and well within the thread's stack.
    const DEEPEST: usize = 6_000;

    pub(crate) fn new(
        function: &'a Function,
        project: &'a Project<'a>,
        cache: &'a ModuleCache,
    ) -> Self {
        let mut heap = Heap::new();
        let scope = heap.scope(None);
        let mut machine = Self {
            function,
            project,
            dialect: project.entry.language.dialect(),
            heap,
            survey: Survey::default(),
            trial: None,
            invoked: false,
            timer: None,
            thrown_in: None,
            oldest_settled: None,
            steps_left: 0,
            files: modules::Files::new(cache),
            loaded: Rc::default(),
            types: typed::Types::default(),
            here: Here::start(0, scope, 0),
            frames: Vec::new(),
            paths: branches::Paths::default(),
            shortcuts: shortcuts::Shortcuts::default(),
            handling: Vec::new(),
            depth: 0,
            shallowest: 0,
        };
        machine.set_environment();
        machine
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        Snapshot { heap: self.heap.clone(), loaded: self.loaded.clone() }
    }

    /// Sets the machine up to run a trial from a state.
    pub(crate) fn begin_trial(&mut self, trial: Trial, from: &Snapshot) {
        self.shortcuts.prepare_for(&trial);
        (self.trial, self.invoked, self.paths) = (Some(trial), false, branches::Paths::default());
        self.restore(from);
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        self.heap.restore(&snapshot.heap);
        self.loaded.clone_from(&snapshot.loaded);
        self.spend(self.heap.copy_cost());
    }

    pub(crate) fn is_python(&self) -> bool {
        self.dialect == Dialect::Python
    }

    pub(crate) fn is_javascript(&self) -> bool {
        self.dialect == Dialect::JavaScript
    }

    pub(crate) fn span(&self, at: At) -> Span {
        self.files.source(at.file).span(at.start as usize..at.end as usize)
    }

    /// Where a value was written or, failing that, where it is used.
    pub(crate) fn span_of(&self, value: &Value, used: At) -> Span {
        self.span(value.origin.unwrap_or(used))
    }

    pub(crate) fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps as u64);
    }

    /// Runs something one level deeper, for one step of the budget.
    pub(crate) fn nested(&mut self, run: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let copying = self.heap.copied / 8;
        self.heap.copied %= 8;
        self.steps_left = self.steps_left.saturating_sub(1 + copying);
        if self.depth >= Self::DEEPEST {
            self.steps_left = 0;
        }
        if self.steps_left == 0 {
            return Err(Jump::Halt);
        }
        self.depth += 1;
        let flow = run(self);
        self.depth -= 1;
        self.shallowest = self.shallowest.min(self.depth);
        // Whatever is done with a text takes as long as it is.
        self.spend(flow.as_ref().ok().and_then(Value::text).map_or(0, |text| text.len() / 256));
        if self.failures() > 0 {
            self.add_flow_to_trail(&flow);
        }
        flow
    }

    /// Runs something as one of several cases that pass through the same code.
    pub(crate) fn in_case<T>(&mut self, case: impl Hash, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.here.context;
        self.here.context = self.key(case);
        let result = run(self);
        self.here.context = outer;
        result
    }

    fn key(&self, detail: impl Hash) -> Key {
        FixedState::default().hash_one((self.here.context, detail))
    }

    fn at(&self, place: Place) -> At {
        At { file: self.here.file, start: place.start, end: place.end }
    }

    /// Marks a value that is stored, returned or thrown because of the failure.
    pub(crate) fn blame(&self, value: Value) -> Value {
        if self.here.after_failure { value.marked(Marks::FAILED) } else { value }
    }
}
