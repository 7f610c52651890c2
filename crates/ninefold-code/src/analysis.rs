//! Finds a handler's calls, then makes each fail in each way and records what the code does.

use std::collections::{HashMap, VecDeque};

use ninefold_model::{BySymptom, Call, Exit, Function, Gap, GapKind, Invocation, Symptom};

use ninefold_syntax::Span;

use crate::catalog;
use crate::library::Outcome;
use crate::machine::{
    Arguments, At, Fault, Flow, Found, Jump, Kind, Machine, ModuleCache, ObjectId, Repeater, Shape,
    Snapshot, Trial, Value,
};
use crate::project::Project;

/// The steps allowed for the survey, for one trial, and for all of a function's trials.
const SURVEY_STEPS: u64 = 2_000_000;
const TRIAL_STEPS: u64 = 2_000_000;
const ALL_TRIAL_STEPS: u64 = 20_000_000;
/// The most combinations of undecidable branches tried for one fault.
const MOST_SCRIPTS: usize = 16;

pub(crate) fn analyse(
    function: &Function,
    project: &Project<'_>,
    cache: &ModuleCache,
) -> (Option<Vec<Call>>, Vec<Gap>) {
    let mut m = Machine::new(function, project, cache);
    m.steps_left = SURVEY_STEPS;
    let empty = m.snapshot();
    let (handler, entry) = load_handler(&mut m);
    let handler = handler.unwrap_or_else(|_| Value::unknown());
    let loaded = m.snapshot();
    let mut analysis = Analysis { m, handler, entry, empty, loaded, steps_left: ALL_TRIAL_STEPS };
    let _ = analysis.invoke();
    let calls = analysis.calls();
    (calls, analysis.m.survey.gaps.into_iter().collect())
}

/// Runs the handler's module. Returns the handler, and a place that stands for its file.
fn load_handler(m: &mut Machine<'_>) -> (Flow, At) {
    let (exports, entry) = m.load_entry();
    let mut path = m.project.export.iter();
    (exports.and_then(|it| path.try_fold(it, |holder, name| m.member(&holder, name, entry))), entry)
}

struct Analysis<'a> {
    m: Machine<'a>,
    handler: Value,
    entry: At,
    /// The state before and after the modules have loaded.
    empty: Snapshot,
    loaded: Snapshot,
    steps_left: u64,
}

impl Analysis<'_> {
    fn calls(&mut self) -> Option<Vec<Call>> {
        let found = std::mem::take(&mut self.m.survey.found);
        if self.m.steps_left == 0 {
            self.note(
                GapKind::Call,
                "its code is too large to follow in full, so calls may be missing",
            );
            found.first()?;
        } else if !self.has_handler() {
            let name = self.m.project.export.join(".");
            let reason = match self.lacks_handler() {
                true if self.m.is_python() => {
                    format!("its module does not define the handler, `{name}`")
                }
                true => format!("its module does not export the handler, `{name}`"),
                false => format!("its handler `{name}` is not a function that could be followed"),
            };
            self.note(GapKind::Code, &reason);
            return None;
        }
        let mut calls = Vec::new();
        let mut by_site: HashMap<_, Vec<usize>> = HashMap::new();
        for found in &found {
            let call = self.examine(found);
            let alike = by_site.entry((call.span.clone(), call.resource.clone())).or_default();
            if !alike.iter().any(|&known| counts_the_same(&calls[known], &call)) {
                alike.push(calls.len());
                calls.push(call);
            }
        }
        if self.steps_left == 0 {
            self.note(
                GapKind::Call,
                "its code is too large to follow in full, so retries may be missing",
            );
        }
        Some(calls)
    }

    fn has_handler(&self) -> bool {
        let has_routes = !self.m.heap.get(ObjectId::ROUTES).items.is_empty();
        self.handler.is_function()
            || self.handler.object().is_some()
            || (self.handler.chain().is_some() && has_routes)
    }

    /// Whether the handler's module is fully known, and has no such name.
    fn lacks_handler(&mut self) -> bool {
        let exports = self.m.load_entry().0.ok().and_then(|it| it.object());
        exports.zip(self.m.project.export.first()).is_some_and(|(id, name)| self.m.lacks(id, name))
    }

    fn note(&mut self, kind: GapKind, reason: &str) {
        self.note_at(kind, reason, self.m.span(self.entry));
    }

    fn note_at(&mut self, kind: GapKind, reason: &str, span: Span) {
        let subject = self.m.function.identity.label().to_owned();
        self.m.survey.gaps.insert(Gap {
            kind,
            subject,
            reason: reason.to_owned(),
            remedy: None,
            span,
        });
    }

    /// Calls the handler as Lambda does, and returns what Lambda sees.
    fn invoke(&mut self) -> Flow {
        let m = &mut self.m;
        m.invoked = true;
        let outcome = Outcome::new(m);
        let timeout = m.function.timeout.value().map_or(3.0, |timeout| timeout.as_secs_f64());
        let remaining = Value::from(Kind::Clock { ticks: timeout * 1000.0, per_second: 1000.0 });
        let own_name = Value::from(Kind::Partial(m.function.deployed_name.as_str().into()));
        let names = ["function_name", "functionName", "invoked_function_arn", "invokedFunctionArn"];
        let methods = [
            ("succeed", outcome.resolver()),
            ("fail", outcome.rejecter()),
            ("done", outcome.callback()),
            ("get_remaining_time_in_millis", remaining.clone().returned_by_call()),
            ("getRemainingTimeInMillis", remaining.returned_by_call()),
        ];
        let context = m
            .heap
            .record(names.map(|name| (name, own_name.clone())).into_iter().chain(methods), true);
        let callback = (!m.is_python()).then(|| outcome.callback());
        let arguments = Arguments::of([Value::unknown(), context].into_iter().chain(callback));
        let returned = m.call(&self.handler, arguments, self.entry)?;
        let is_async = returned.options().iter().any(|it| matches!(it.kind, Kind::Promise(_)));
        let unhandled =
            m.trial.as_ref().is_some_and(|trial| trial.rejected && trial.caught.is_none());
        match (outcome.result(m), m.settle(returned)) {
            (Some(given), _) => given.map_err(Jump::Throw),
            // Only a handler that is not async waits for promises that nothing holds.
            (None, Ok(_)) if unhandled && !is_async && !m.is_python() => Err(Jump::Throw(m.error(
                &["Runtime.UnhandledPromiseRejection"],
                Value::unknown(),
                [],
            ))),
            (None, returned) => returned.map_err(Jump::Throw),
        }
    }

    /// Fills in a call's wrappers and exits.
    fn examine(&mut self, found: &Found) -> Call {
        let mut repeaters: Vec<Repeater> = Vec::new();
        let mut untried = false;
        let exits = BySymptom::from_fn(|symptom| {
            let mut exit = None;
            for fault in faults(&found.call, symptom) {
                for (trial, ended) in self.trials(found, fault) {
                    exit = Some(worse(exit.take(), ended));
                    for repeater in trial.repeaters {
                        let (key, retries) = (repeater.key, repeater.retries);
                        repeater.add_to(&mut repeaters);
                        let same = repeaters.iter_mut().filter(|known| known.key == key);
                        same.for_each(|known| known.wrapper.retries_on[symptom] |= retries);
                    }
                }
            }
            untried |= exit.is_none() && symptom == Symptom::Error && self.steps_left > 0;
            exit.unwrap_or(Exit::Raises(Vec::new()))
        });
        if untried {
            self.note_at(
                GapKind::Call,
                "what follows a failure of this call could not be worked out",
                found.call.span.clone(),
            );
        }
        repeaters.sort_by_key(|repeater| std::cmp::Reverse(repeater.depth));
        let wrappers = repeaters.into_iter().map(|repeater| repeater.wrapper).collect();
        Call { wrappers, exits, ..found.call.clone() }
    }

    /// Tries one fault, once for each way through the undecidable branches that follow it.
    fn trials(&mut self, found: &Found, fault: Fault) -> Vec<(Trial, Exit)> {
        let mut results = Vec::new();
        let mut scripts = VecDeque::from([Vec::new()]);
        let mut any_round = false;
        while let Some(script) =
            scripts.pop_front().filter(|_| results.len() < MOST_SCRIPTS && self.steps_left > 0)
        {
            let scripted = script.len();
            let Some((trial, exit)) = self.run(Trial::new(found, fault, script, any_round), found)
            else {
                if !std::mem::replace(&mut any_round, true) {
                    scripts.push_back(Vec::new());
                }
                continue;
            };
            for (index, &(_, _, ways)) in
                trial.choices.iter().enumerate().skip(scripted).take(MOST_SCRIPTS)
            {
                let before = trial.choices[..index].iter().map(|choice| choice.1);
                scripts.extend((1..ways).map(|way| before.clone().chain([way]).collect()));
            }
            results.push((trial, exit));
        }
        results
    }

    /// Runs one trial. Returns `None` if it never reaches the call.
    fn run(&mut self, trial: Trial, found: &Found) -> Option<(Trial, Exit)> {
        let allowed = TRIAL_STEPS.min(self.steps_left);
        (self.m.trial, self.m.steps_left, self.m.invoked) = (Some(trial), allowed, false);
        self.m.restore(if found.at_start { &self.empty } else { &self.loaded });
        let flow = if found.at_start { self.start() } else { self.invoke() };
        self.steps_left -= allowed - self.m.steps_left;
        let trial = self.m.trial.take().filter(|trial| trial.failures > 0)?;
        let caught = trial.caught.map_or(found.call.span.clone(), |at| self.m.span(at));
        let exit = match flow {
            Err(Jump::Throw(error)) => Exit::Raises(self.m.error_types(&error)),
            Err(_) => Exit::Raises(Vec::new()),
            Ok(result) => match trial.reported.or_else(|| self.reported_item(&result)) {
                Some(at) => Exit::ReportsItem(self.m.span(at)),
                None => Exit::Swallows(caught),
            },
        };
        Some((trial, exit))
    }

    /// Loads the modules afresh and calls the handler, which may await what they began.
    fn start(&mut self) -> Flow {
        let handler = load_handler(&mut self.m).0?;
        let surveyed = std::mem::replace(&mut self.handler, handler);
        let flow = self.invoke();
        self.handler = surveyed;
        flow
    }

    /// Where a handler's result lists the failed item, if it does.
    fn reported_item(&self, result: &Value) -> Option<At> {
        let reports = |result: &Value| {
            let given = self.m.heap.field(result.object()?, "batchItemFailures")?;
            let lists = given.options().iter().filter_map(|it| self.m.heap.shaped(it, Shape::List));
            let mut lists = lists.filter(|list| !list.items.is_empty());
            let has_item = lists.any(|list| !list.open || list.marks().failed);
            (has_item || (given.is_unknown() && given.marks.failed))
                .then(|| result.origin.unwrap_or(self.entry))
        };
        result.options().iter().find_map(reports)
    }
}

/// Whether two calls differ at most in where their failures are caught.
fn counts_the_same(a: &Call, b: &Call) -> bool {
    let ends_alike = |symptom: &Symptom| match (&a.exits[*symptom], &b.exits[*symptom]) {
        (Exit::Swallows(_), Exit::Swallows(_)) | (Exit::ReportsItem(_), Exit::ReportsItem(_)) => {
            true
        }
        (first, second) => first == second,
    };
    Symptom::ALL.iter().all(ends_alike) && *a == Call { exits: a.exits.clone(), ..b.clone() }
}

/// The ways in which a call can show a symptom.
fn faults(call: &Call, symptom: Symptom) -> Vec<Fault> {
    let (service, operation) = (
        call.service.as_deref().unwrap_or_default(),
        call.operation.as_deref().unwrap_or_default(),
    );
    let waits_for_callee = match (service, operation) {
        ("lambda", "Invoke") => call.invocation.value() != Some(&Invocation::Asynchronous),
        other => other == ("stepfunctions", "StartSyncExecution"),
    };
    let codes = match symptom {
        Symptom::CalleeFailed if !waits_for_callee => Vec::new(),
        Symptom::Error | Symptom::Throttle if service != "http" => {
            catalog::error_names(service, operation, symptom)
        }
        _ => vec![""],
    };
    codes.into_iter().map(|code| Fault { symptom, code }).collect()
}

/// Of two ways for a handler to end, the one that leads to more attempts.
fn worse(known: Option<Exit>, other: Exit) -> Exit {
    match (known, other) {
        (Some(Exit::Raises(mut names)), Exit::Raises(more)) => {
            if names.is_empty() || more.is_empty() {
                return Exit::Raises(Vec::new());
            }
            let new: Vec<_> = more.into_iter().filter(|name| !names.contains(name)).collect();
            names.extend(new);
            Exit::Raises(names)
        }
        (Some(known @ Exit::Raises(_)), _) | (Some(known), Exit::Swallows(_)) => known,
        (_, other) => other,
    }
}
