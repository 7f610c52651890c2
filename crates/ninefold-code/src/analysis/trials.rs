//! Makes a call fail in each way, and records what the code does.

use std::collections::VecDeque;
use std::rc::Rc;

use ninefold_model::{
    BySymptom, Call, Exit, GapKind, Invocation, Provenance, Symptom, Wrapper, WrapperKind,
};

use super::{Analysis, load_handler, outline};
use crate::catalog;
use crate::machine::{At, Fault, Flow, Found, Jump, Milestone, Repeater, Shape, Trial, Value};

/// The steps allowed for one trial.
const TRIAL_STEPS: u64 = 2_000_000;
/// The most combinations of undecidable branches tried for one fault.
const MOST_SCRIPTS: usize = 16;

/// How a trial ended, after a milestone from which its fault played no part.
pub(super) struct Ending {
    milestone: Milestone,
    has_consequence: bool,
    changes_result: bool,
    exit: Exit,
}

impl Analysis<'_> {
    /// Fills in a call's wrappers and exits, and the facts that depend on them.
    pub(super) fn examine(&mut self, found: &Rc<Found>) -> Call {
        self.endings.clear();
        let mut repeaters: Vec<Repeater> = Vec::new();
        let (mut untried, mut has_consequence, mut changes_result) = (false, false, false);
        let exits = BySymptom::from_fn(|symptom| {
            let mut exit = None;
            for fault in faults(&found.call, symptom) {
                for (trial, ended) in self.trials(found, fault) {
                    if matches!(ended, Exit::Swallows(_)) {
                        has_consequence |= trial.has_consequence;
                        changes_result |= trial.changes_result;
                    }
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
        self.try_refusals(found, &mut repeaters);
        let mut call = Call { exits, ..found.call.clone() };
        for parameter in call.parameters.given.values_mut() {
            if let Provenance::Fresh { reused_by, .. } = &mut parameter.provenance {
                let shared_depth = *reused_by;
                *reused_by = repeaters.iter().filter(|it| it.depth > shared_depth).count();
            }
        }
        call.wrappers = repeaters.into_iter().map(|repeater| repeater.wrapper).collect();
        let swallows = |symptom| matches!(call.exits[symptom], Exit::Swallows(_));
        let is_dropped = !has_consequence
            && [Symptom::Error, Symptom::Throttle, Symptom::Timeout].into_iter().any(swallows);
        call.conduct.at_most_returns_failure = is_dropped;
        call.conduct.only_logs_failure = is_dropped && !changes_result;
        if !call.conduct.follows.is_empty()
            && self.expects_not_found(found, &call.exits[Symptom::Error])
        {
            call.conduct.follows.clear();
        }
        call
    }

    /// Whether the code retries a call on a resource that is not ready, or goes on without it where
    /// it would not after just any error.
    fn expects_not_found(&mut self, found: &Rc<Found>, on_error: &Exit) -> bool {
        let codes = not_ready_codes(found.call.service.as_deref().unwrap_or_default());
        let expects = |(trial, exit): &(Trial, Exit)| {
            trial.repeaters.iter().any(|it| it.retries)
                || (matches!(exit, Exit::Swallows(_)) && exit != on_error)
        };
        codes.iter().any(|code| self.trials(found, refusal(code)).iter().any(expects))
    }

    /// Finds the wrappers that repeat a request that can never succeed, whichever way the code goes.
    fn try_refusals(&mut self, found: &Rc<Found>, repeaters: &mut [Repeater]) {
        for repeater in repeaters.iter_mut() {
            repeater.wrapper.retries_permanent_errors = chooses_errors(&repeater.wrapper);
        }
        let codes: &[&str] = match found.call.service.as_deref() {
            Some("http") => &[""],
            _ => &["ValidationException", "AccessDeniedException"],
        };
        for &code in codes {
            if !repeaters.iter().any(|it| it.wrapper.retries_permanent_errors) {
                return;
            }
            let trials = self.trials(found, refusal(code));
            for Repeater { key, wrapper, .. } in repeaters.iter_mut() {
                let repeats =
                    |trial: &Trial| trial.repeaters.iter().any(|it| it.key == *key && it.retries);
                wrapper.retries_permanent_errors &=
                    !trials.is_empty() && trials.iter().all(|it| repeats(&it.0));
            }
        }
    }

    /// Tries one fault, once for each way through the undecidable branches that follow it.
    fn trials(&mut self, found: &Rc<Found>, fault: Fault) -> Vec<(Trial, Exit)> {
        let mut results = Vec::new();
        let mut scripts = VecDeque::from([Vec::new()]);
        let mut any_round = false;
        while let Some(script) =
            scripts.pop_front().filter(|_| results.len() < MOST_SCRIPTS && self.steps_left > 0)
        {
            let scripted = script.len();
            let milestones = self.endings.iter().map(|it| it.milestone).collect();
            let trial = Trial::new(found, fault, script, any_round, milestones);
            let Some((trial, exit)) = self.run(trial, found) else {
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
    fn run(&mut self, trial: Trial, found: &Rc<Found>) -> Option<(Trial, Exit)> {
        let allowed = TRIAL_STEPS.min(self.steps_left);
        self.m.steps_left = allowed;
        self.m.begin_trial(trial, if found.at_start { &self.empty } else { &self.loaded });
        let flow = if found.at_start { self.start() } else { self.invoke() };
        let mut trial = self.m.trial.take()?;
        self.steps_left -= allowed - self.m.steps_left - trial.trail.spare_steps;
        if trial.failures == 0 {
            return None;
        }
        if let Some(ending) = trial.trail.joined.map(|index| &self.endings[index]) {
            (trial.has_consequence, trial.changes_result) =
                (ending.has_consequence, ending.changes_result);
            return Some((trial, ending.exit.clone()));
        }
        if let Ok(result) = &flow {
            self.note_result(result);
            // A rejection that nothing awaits may yet end the process.
            let is_unhandled = trial.rejected && trial.caught.is_none();
            trial.has_consequence |= is_unhandled;
            trial.changes_result = !self.is_usual(result);
        }
        let caught = trial.caught.map_or(found.call.span.clone(), |at| self.m.span(at));
        let exit = match flow {
            Err(Jump::Throw(error)) => Exit::Raises(self.m.error_types(&error)),
            Err(_) => Exit::Raises(Vec::new()),
            Ok(result) => match trial.reported.or_else(|| self.reported_item(&result)) {
                Some(at) => Exit::ReportsItem(self.m.span(at)),
                None => Exit::Swallows(caught),
            },
        };
        // What is raised has the fault's name, even if no code looked at that.
        if let Some(milestone) =
            trial.trail.last_milestone().filter(|_| !matches!(exit, Exit::Raises(_)))
        {
            let Trial { has_consequence, changes_result, .. } = trial;
            self.endings.push(Ending {
                milestone,
                has_consequence,
                changes_result,
                exit: exit.clone(),
            });
        }
        Some((trial, exit))
    }

    /// Whether the handler returns what it would have if nothing had failed.
    fn is_usual(&self, result: &Value) -> bool {
        // A scalar is marked merely for being returned after the failure.
        (result.is_scalar() || !self.m.shows_failure(result))
            && result.options().iter().all(|it| self.usual_results.contains(&outline(&self.m, it)))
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

fn refusal(code: &'static str) -> Fault {
    Fault { symptom: Symptom::Error, code, is_refusal: true }
}

/// The errors that a service gives for something too new for it to see.
fn not_ready_codes(service: &str) -> &'static [&'static str] {
    match service {
        "ec2" => &[
            "InvalidInstanceID.NotFound",
            "InvalidGroup.NotFound",
            "InvalidVpcID.NotFound",
            "InvalidSubnetID.NotFound",
            "InvalidVolume.NotFound",
            "InvalidSnapshot.NotFound",
            "InvalidParameterValue",
        ],
        "iam" => &["NoSuchEntity", "NoSuchEntityException", "MalformedPolicyDocument"],
        "lambda" => &[
            "ResourceNotFoundException",
            "ResourceConflictException",
            "InvalidParameterValueException",
        ],
        "s3" => &["NoSuchBucket", "404"],
        "sts" => &["AccessDenied"],
        _ => &["ResourceNotFoundException", "NotFoundException"],
    }
}

/// Whether the program decides which errors a wrapper retries, and it retries some.
fn chooses_errors(wrapper: &Wrapper) -> bool {
    let is_built_in = match wrapper.kind {
        WrapperKind::DurableStep => wrapper.attempts.origin.span().is_none(),
        _ => matches!(&*wrapper.name, "urllib3" | "got" | "ky"),
    };
    !is_built_in && wrapper.retries_on[Symptom::Error]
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
    codes.into_iter().map(|code| Fault { symptom, code, is_refusal: false }).collect()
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
