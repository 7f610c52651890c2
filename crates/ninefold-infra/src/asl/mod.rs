//! The Amazon States Language, in its JSONPath and JSONata dialects.

mod choice;
mod parameters;
mod task;

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use ninefold_model::{Catcher, Flow, Given, Identity, Retrier, State, StateKind};

use crate::context::Context;
use crate::evaluate::{AT_RUN_TIME, Member, Property};

pub(crate) const NO_STATES: &str = "its definition has no states";

/// Many machines may share one definition, and each gets its own copy of every state.
const WORK_A_STATE: usize = 512;

/// Reads one state machine.
pub(crate) struct Definition<'a> {
    context: &'a Context<'a>,
    owner: &'a Identity,
    substitutions: HashMap<Arc<str>, Property<'a>>,
}

/// The position of each state of one flow.
type Positions = HashMap<Arc<str>, usize>;

impl<'a> Definition<'a> {
    pub(crate) fn new(
        context: &'a Context<'a>,
        owner: &'a Identity,
        substitutions: &Property<'a>,
    ) -> Self {
        let members = substitutions.members().into_iter();
        Self { context, owner, substitutions: members.map(|it| (it.key, it.value)).collect() }
    }

    /// The machine's states and its timeout.
    pub(crate) fn read(&self, root: &Property<'a>) -> (Flow, Given<Duration>) {
        let flow = self.flow(root);
        if flow.states.is_empty() {
            self.context.remarks.unread(self.owner, NO_STATES, None);
        }
        (flow, self.field(root, "TimeoutSeconds").timeout())
    }

    fn field(&self, map: &Property<'a>, key: &str) -> Property<'a> {
        map.get(key).substituted(&self.substitutions)
    }

    /// A number of seconds, which a key in `paths` may take from the execution's input instead.
    fn seconds(&self, state: &Property<'a>, key: &str, paths: &[&str]) -> Given<Duration> {
        at_run_time(state, paths).or(self.field(state, key).seconds())
    }

    /// The state that it starts at comes first, and the rest in written order.
    fn flow(&self, machine: &Property<'a>) -> Flow {
        let mut states = machine.get("States").members();
        machine.scope.stack().budget.spend(WORK_A_STATE * states.len());
        let start = self.field(machine, "StartAt").text();
        if let Some(at) = states.iter().position(|state| Some(&state.key) == start.as_ref()) {
            states[..=at].rotate_right(1);
        }
        let positions: Positions = states.iter().map(|state| state.key.clone()).zip(0..).collect();
        Flow { states: states.iter().map(|state| self.state(state, &positions)).collect() }
    }

    fn state(&self, member: &Member<'a>, positions: &Positions) -> State {
        let state = &member.value;
        let position =
            |map: &Property<'a>, key| positions.get(&self.field(map, key).text()?).copied();
        let choices = state.get("Choices").items();
        let ways_on = choices.iter().chain([state]).map(|rule| position(rule, "Next"));
        let catcher = |rule: &Property<'a>| {
            let next = position(rule, "Next")?;
            Some(Catcher { errors: self.errors(rule), next, span: rule.span().clone() })
        };
        State {
            name: member.key.to_string(),
            span: member.key_span.clone(),
            kind: self.kind(member, &choices),
            next: ways_on.chain([position(state, "Default")]).flatten().collect(),
            retriers: state.get("Retry").items().iter().map(|rule| self.retrier(rule)).collect(),
            catchers: state.get("Catch").items().iter().filter_map(catcher).collect(),
        }
    }

    fn kind(&self, member: &Member<'a>, choices: &[Property<'a>]) -> StateKind {
        let state = &member.value;
        match state.get("Type").text().as_deref().unwrap_or_default() {
            "Task" => StateKind::Task(Arc::new(self.task(member))),
            "Parallel" => {
                let branches = state.get("Branches").items();
                StateKind::Parallel(branches.iter().map(|branch| self.flow(branch)).collect())
            }
            "Map" => {
                let processor = state.get("ItemProcessor").or(|| state.get("Iterator"));
                let config = processor.get("ProcessorConfig");
                StateKind::Map {
                    processor: self.flow(&processor),
                    tolerates_failures: self.tolerates_failures(state),
                    express: self.field(&config, "Mode").is("DISTRIBUTED")
                        && self.field(&config, "ExecutionType").is("EXPRESS"),
                }
            }
            "Choice" => StateKind::Choice {
                bound: self.largest_bound(choices),
                tests_failure: choices.iter().any(choice::tests_failure),
            },
            "Wait" => {
                let paths = ["SecondsPath", "Timestamp", "TimestampPath"];
                StateKind::Wait(self.seconds(state, "Seconds", &paths))
            }
            "Fail" => {
                let error = self.constant(state, "Error").map(|name| name.to_string());
                StateKind::Fail { error }
            }
            _ => StateKind::Pass,
        }
    }

    /// A field's text, unless an execution's input or a missing substitution decides it.
    fn constant(&self, map: &Property<'a>, key: &str) -> Option<Arc<str>> {
        let field = self.field(map, key);
        let is_filled_in = |text: &str| !text.contains("${") || field.doubt().is_some();
        field.text().filter(|text| !text.starts_with("{%") && is_filled_in(text))
    }

    fn tolerates_failures(&self, map: &Property<'a>) -> bool {
        ["ToleratedFailureCount", "ToleratedFailurePercentage"].iter().any(|key| {
            let tolerance = self.field(map, key).or(|| map.get(&format!("{key}Path")));
            tolerance.may_be_set() && tolerance.decimal().value() != Some(&0.0)
        })
    }

    fn errors(&self, rule: &Property<'a>) -> Vec<String> {
        let names = rule.get("ErrorEquals").items().into_iter();
        let names = names.filter_map(|name| name.substituted(&self.substitutions).text());
        names.map(|name| name.to_string()).collect()
    }

    fn retrier(&self, rule: &Property<'a>) -> Retrier {
        Retrier {
            errors: self.errors(rule),
            retries: self.field(rule, "MaxAttempts").count(),
            interval: self.field(rule, "IntervalSeconds").seconds(),
            backoff_rate: self.field(rule, "BackoffRate").decimal(),
            max_delay: self.field(rule, "MaxDelaySeconds").seconds(),
            full_jitter: self.field(rule, "JitterStrategy").is("FULL"),
            span: rule.span().clone(),
        }
    }
}

/// Unknown if a map has any of these keys, and otherwise unset.
fn at_run_time<T>(map: &Property<'_>, keys: &[&str]) -> Given<T> {
    let path = keys.iter().map(|key| map.get(key)).find(Property::may_be_set);
    path.map_or(Given::Unset, |path| Given::Unknown(AT_RUN_TIME.to_owned(), path.span().clone()))
}
