//! Plays Lambda for one of an application's functions.

mod event;
mod fitting;
mod names;
mod plan;
mod program;
mod reruns;

use camino::Utf8Path;
use ninefold_model::{
    Analysis, App, Call, Client, Count, Function, FunctionId, Given, Maker, PackageVersion, counted,
};
use ninefold_syntax::Files;
use uuid::Uuid;

use self::event::Event;
use self::plan::{Plan, Plans};
use self::program::Program;
use self::reruns::Ran;
use crate::endpoint::Script;
use crate::process::Scratch;
use crate::stage::{Cue, Halt, Stage};
use crate::summary::{self, Expectation};
use crate::{Error, Fault, Measurement, Options, replay};

/// Enough to show the pattern, where the trigger never gives up.
const RUNS_WITH_NO_LIMIT: u64 = 10;
const MOST_RUNS: u64 = 100;
const UNSEEN: &str = "Nothing is predicted, as this call matches none of the audit's for sure. It may be a third party's.";

/// The function to probe.
pub struct Subject<'a> {
    pub app: App,
    pub files: &'a Files,
    pub function: FunctionId,
    /// In place of the trigger that repeats it most.
    pub trigger: Option<&'a str>,
    /// In place of a sample.
    pub event: Option<&'a Utf8Path>,
    /// Starts the function's runtime, unless it is empty.
    pub command: &'a [String],
}

pub fn probe_function(mut subject: Subject<'_>, options: &Options) -> Result<Measurement, Error> {
    if let Some(timeout) = options.timeout {
        let function = &mut subject.app.functions[subject.function.0];
        function.timeout = Given::Set(timeout, function.identity.span.clone());
    }
    let (app, id) = (&subject.app, subject.function);
    let (function, analysis) = (&app.functions[id.0], Analysis::of(app));
    let plans = Plans::of(&analysis, id, subject.trigger, options.fault)?;
    let mut plan = plans.first(options.target.as_ref());
    let event_for = |plan: &Plan<'_>| {
        let sender = plan.sender(app, &analysis, id);
        subject.event.map_or_else(|| Ok(Event::sample(sender)), |path| Event::read(path, sender))
    };
    let mut event = event_for(&plan)?;
    let named = |plan: &Plan<'_>, measurement| Measurement {
        subject: function.identity.label().to_owned(),
        route: plan.links.iter().map(ToString::to_string).collect(),
        ..measurement
    };

    let scratch = Scratch::new()?;
    let launch = match Program::of(function, subject.files, &scratch).launch(subject.command) {
        Ok(launch) => launch,
        Err(cause) => return Ok(named(&plan, summary::not_run(cause, options))),
    };
    let timeout = function.timeout_or_default().value;
    let mut stage = Stage::new(launch, scratch, timeout, names::resources(app, function), options)?;
    let (mut missed, mut may_fit) = (None, subject.event.is_none());
    // An upstream would still hold what an earlier try wrote.
    while !play(&mut stage, &plan, function, &event)?
        && options.upstream.is_none()
        && stage.halt.is_none()
    {
        if may_fit && stage.played.first().is_some_and(|run| run.ending.leaves_it_warm()) {
            fitting::fit(&mut stage, function, &plan.aim, &mut event)?;
            may_fit = false;
            continue;
        }
        let may_switch =
            options.target.is_none() && options.fault != Fault::Replay && missed.is_none();
        let Some(other) = plans.among(&stage.ledger().sources).filter(|_| may_switch) else {
            break;
        };
        let why = summary::failure(&stage, 0).map(|it| format!(" ({it})")).unwrap_or_default();
        let aim = summary::aim_name(&plan.aim);
        missed =
            Some(format!("This event leads to no {aim}{why}, so another call was made to fail."));
        if other.links != plan.links {
            (event, may_fit) = (event_for(&other)?, subject.event.is_none());
        }
        plan = other;
        stage.start_over();
    }

    let calls = function.calls.as_deref();
    let expectation = Expectation {
        predicted: plan.chain.and_then(|chain| plan::predict(chain, options.fault)),
        assumed: plan.chain.is_some_and(|chain| chain.is_assumed()),
        has_guard: calls.map(|calls| calls.iter().any(|it| it.conduct.duplicate_guard.is_some())),
        has_sample_event: subject.event.is_none(),
    };
    let mut measurement = named(&plan, summary::summarize(&mut stage, &expectation));
    let mut notes = Vec::from_iter(missed.into_iter().chain(event.note()));
    if plan.chain.is_none() && measurement.attempts.is_some() {
        notes.push(UNSEEN.to_owned());
    }
    notes.extend(other_release(function, &plan, &measurement));
    if measurement.assumed && measurement.attempts.map(Count::Finite) != measurement.predicted {
        let assumptions = plan.chain.iter().flat_map(|chain| &chain.assumptions);
        notes.extend(assumptions.map(|it| format!("The prediction rests on an assumption: {it}.")));
    }
    measurement.notes.extend(notes);
    Ok(measurement)
}

/// Plays every run that the trigger would make. `false` if the first never reaches the target.
fn play(
    stage: &mut Stage<'_>,
    plan: &Plan<'_>,
    function: &Function,
    event: &Event,
) -> Result<bool, Error> {
    let options = stage.options;
    if options.fault == Fault::Replay {
        return replay::play(stage, || Some(event.invocation(function, 0, Uuid::new_v4())));
    }
    stage.ledger().script = Script::new(plan.aim.clone(), options.fault, options.selection);
    let is_endless = plan::runs_of(plan.layers) == Count::Unbounded;
    let most = options.max_runs.unwrap_or(if is_endless { RUNS_WITH_NO_LIMIT } else { MOST_RUNS });
    let (mut request_id, mut result) = (Uuid::new_v4(), Ok(false));
    let behaviours: Vec<_> = plan.layers.iter().map(|layer| &layer.behaviour).collect();
    reruns::drive(&behaviours, |delivery| {
        let rerun_by = delivery.rerun.map(|(index, _)| &plan.layers[index]);
        let earlier = stage.played.len();
        if earlier as u64 >= most {
            let runs = counted(earlier, "run");
            stage.halt = Some(Halt::Stopped(format!("after {runs} (--max-runs)")));
            return None;
        }
        if rerun_by.is_some_and(|layer| !layer.keeps_request_id) {
            request_id = Uuid::new_v4();
        }
        let cue = Cue {
            invocation: Some(event.invocation(function, earlier, request_id)),
            started_by: rerun_by.map(|layer| layer.owner.clone()),
            skipped_wait: delivery.rerun.map(|(_, wait)| wait),
            due: delivery.due,
        };
        let seen = stage.ledger().entries.len();
        let ended = match stage.play(cue) {
            Ok(played) => played.map(|played| (played.ending.outcome(), played.duration)),
            Err(error) => {
                result = Err(error);
                return None;
            }
        };
        let ledger = stage.ledger();
        let made = &ledger.entries[seen..];
        if earlier == 0 && !made.iter().any(|entry| ledger.is_aimed_at(entry)) {
            return None;
        }
        result = Ok(true);
        let called_back = made
            .iter()
            .any(|it| it.write.is_some() && ledger.source(it).operation == "SendTaskSuccess");
        ended.map(|(outcome, duration)| Ran { outcome, duration, called_back })
    });
    result
}

/// Says so if the SDK on this machine is not the release that the project pins.
fn other_release(function: &Function, plan: &Plan<'_>, measured: &Measurement) -> Option<String> {
    let Maker::Function { call: Some(index), .. } = plan.chain?.maker else { return None };
    let Call { client: Client::Aws(client), .. } = function.calls.as_ref()?.get(index)? else {
        return None;
    };
    let PackageVersion::Pinned(pinned, span) = function.packages.get(&client.package)? else {
        return None;
    };
    // The other SDKs state the release of their core, which is not the package that is pinned.
    let ran = measured.clients.first().filter(|it| matches!(&*it.sdk, "botocore" | "JS SDK"))?;
    let version = ran.version.as_ref()?;
    // A v3 client is built before its version is raised, and so states the release before its own.
    let is_same = *version == pinned.to_string()
        || (pinned.0 == 3 && version.starts_with(&format!("3.{}.", pinned.1.saturating_sub(1))));
    (!is_same).then(|| {
        format!("{} {version} ran, but the prediction is for {pinned}, from {span}.", ran.sdk)
    })
}
