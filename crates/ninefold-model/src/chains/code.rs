//! The layers inside a function, from its client out to its timeout.

use std::time::Duration;

use crate::{
    Backoff, Behaviour, Call, Client, Count, Doubt, Environment, Exit, Function, Given, Host, Knob,
    Layer, Machinery, Matcher, Origin, Outcome, Policy, Role, Symptom, TimeLimit, Valued, Wrapper,
    WrapperKind, sdk,
};

pub(super) const UNREAD: &str =
    "the code was not read, so it is taken to make one call and to fail with it";

pub(super) const GUESSED: &str =
    "the package is built elsewhere, and a file with its handler's name is taken for its source";

const LONGEST_TIMEOUT: Duration = Duration::from_secs(1_800);
const LONGEST_DURABLE_EXECUTION: Duration = Duration::from_secs(31_622_400);

pub(super) fn layers(function: &Function, call: &Call) -> Vec<Layer> {
    let mut layers = match &call.client {
        Client::Aws(client) => {
            let [wait, mut retry] = sdk::layers(client, call.service.as_deref(), function);
            if let Some(Machinery::Client(brakes)) = &mut retry.machinery {
                brakes.lasts_one_run = function.host.is_job()
                    || (call.conduct.client_built_each_run.is_some()
                        && client.sdk.has_quota_per_client());
            }
            vec![wait, retry]
        }
        Client::Http { library, timeout } => {
            vec![Layer::wait(
                *library,
                Role::Client,
                timeout.clone(),
                Outcome::Failed(Symptom::Timeout),
            )]
        }
    };
    if let Given::Set(limit, span) = &call.deadline {
        let limit = Valued::set(*limit, span.clone());
        let abort = Behaviour::Deadline { limit, outcome: Outcome::Failed(Symptom::Timeout) };
        layers.push(Layer::new("abort signal", Role::Code, abort));
    }
    // A durable function is suspended between a step's attempts, so each has the whole timeout.
    let first_step =
        call.wrappers.iter().position(|wrapper| wrapper.kind == WrapperKind::DurableStep);
    let (in_one_run, across_runs) =
        call.wrappers.split_at(first_step.unwrap_or(call.wrappers.len()));
    layers.extend(in_one_run.iter().map(wrapper));
    layers.extend(one_run(function));
    layers.extend(across_runs.iter().map(wrapper));
    layers.push(handler(call));
    layers.extend(all_runs(function));
    layers
}

/// How the handler ends once the call has failed for good.
fn handler(call: &Call) -> Layer {
    let exits = |unnamed: Outcome| {
        let exit = |symptom| {
            let outcomes = match &call.exits[symptom] {
                Exit::Raises(names) if names.is_empty() => vec![unnamed.clone()],
                Exit::Raises(names) => names.iter().map(|name| Outcome::named(name)).collect(),
                Exit::ReportsItem(_) => vec![Outcome::ReportedItem],
                Exit::Swallows(_) => vec![Outcome::Succeeded],
            };
            (Matcher::Exactly(Outcome::Failed(symptom)), outcomes)
        };
        Symptom::ALL.map(exit).into()
    };
    let is_unnamed =
        |symptom| matches!(&call.exits[symptom], Exit::Raises(names) if names.is_empty());
    let doubt = [Symptom::Error, Symptom::Throttle, Symptom::Timeout]
        .into_iter()
        .any(is_unnamed)
        .then(|| Doubt {
            reason: "an error whose name can't be read is taken to be one that the workflow names"
                .to_owned(),
            instead: Behaviour::Translate(exits(Outcome::named(""))),
            as_likely: false,
            summary: None,
        });
    let mut layer = Layer::translate("handler", Role::Code, exits(Outcome::Raised(None)));
    layer.doubt = doubt;
    layer
}

/// The service and layers of the call that stands in for code which can't be read.
pub(super) fn assumed_call(function: &Function) -> (Option<&str>, Vec<Layer>) {
    let service = match function.granted_services.as_slice() {
        [only] => Some(only.as_str()),
        // Of several, DynamoDB is the one that the SDKs try hardest.
        several => several.iter().map(String::as_str).find(|&service| service == "dynamodb"),
    };
    let mut layers: Vec<_> = sdk::assumed_layers(service, function, UNREAD).into();
    layers.extend(failing_run(function));
    layers.extend(all_runs(function));
    (service, layers)
}

/// A run of the function that fails with its call.
pub(super) fn failing_run(function: &Function) -> Vec<Layer> {
    let raises = vec![(Matcher::symptoms(&Symptom::ALL), vec![Outcome::Raised(None)])];
    let mut layers = one_run(function);
    layers.push(Layer::translate("handler", Role::Code, raises));
    layers
}

fn wrapper(wrapper: &Wrapper) -> Layer {
    let knob = |name: &String| Knob {
        name: name.clone(),
        counts_retries: wrapper.counts_retries,
        place: "in the code",
    };
    let is_endless = wrapper.attempts.value == Count::Unbounded && wrapper.give_up_after.is_none();
    let policy = Policy {
        knob: wrapper.setting.as_ref().map(knob),
        time_limit: wrapper.give_up_after.map(TimeLimit::GiveUp),
        ended_by: is_endless.then(|| "until the function times out".to_owned()),
        ..Policy::new(
            Matcher::Symptoms(wrapper.retries_on),
            wrapper.attempts.clone(),
            wrapper.backoff.clone(),
        )
    };
    Layer::retry(&wrapper.name, Role::Code, vec![policy]).at(&wrapper.span)
}

/// What ends one run.
fn one_run(function: &Function) -> Vec<Layer> {
    let stop_at = |limit| Behaviour::Deadline { limit, outcome: Outcome::TimedOut };
    let is_job = !function.host.is_lambda();
    if is_job && function.timeout.value().is_none() {
        return Vec::new();
    }
    let timeout = function.timeout_or_default();
    // An unknown timeout is counted both as the default and as the longest.
    let doubt = timeout.origin.assumption().map(|reason| Doubt {
        as_likely: true,
        ..Doubt::unless(reason, stop_at(timeout.clone().map(|_| LONGEST_TIMEOUT)))
    });
    let owner = if is_job { "job" } else { "function" };
    let environment = Machinery::Environment(Box::new(Environment {
        function: function.identity.clone(),
        is_lambda: !is_job,
        reserved: function.reserved_concurrency.value().copied(),
        megabytes: function.megabytes_or_default(),
    }));
    let run = Layer::new(owner, Role::Platform, stop_at(timeout)).with(environment);
    let mut layers = vec![Layer { doubt, ..run }];
    if let Host::DurableLambda { execution_timeout } = &function.host {
        let attempts = Valued::by_default(Count::Unbounded);
        let replay = Policy::new(Matcher::Exactly(Outcome::TimedOut), attempts, Backoff::UNKNOWN)
            .until_age(execution_timeout.clone().or_default(LONGEST_DURABLE_EXECUTION));
        layers.push(
            Layer::retry("durable replay", Role::Platform, vec![replay])
                .at(&function.identity.span),
        );
    }
    layers
}

/// What the host does round all of a function's runs, whatever started it.
fn all_runs(function: &Function) -> Option<Layer> {
    let job = |owner, attempts, knob| {
        let policy = Policy::new(Matcher::Failure, attempts, Backoff::UNKNOWN).set_by(knob);
        Layer::retry(owner, Role::Platform, vec![policy]).at(&function.identity.span)
    };
    // An unknown count is taken to retry, as a default of one attempt would hide the doubt.
    let unknown_as = |count: u64, mut attempts: Valued<Count>| {
        if let Origin::Assumed { .. } = attempts.origin {
            attempts.value = Count::Finite(count);
        }
        attempts
    };
    Some(match &function.host {
        Host::Lambda | Host::Worker => return None,
        Host::DurableLambda { execution_timeout } => {
            let limit = execution_timeout.clone().or_default(LONGEST_DURABLE_EXECUTION);
            Layer::new(
                "durable execution",
                Role::Platform,
                Behaviour::Deadline { limit, outcome: Outcome::TimedOut },
            )
        }
        Host::BatchJob { attempts } => {
            let attempts = unknown_as(
                3,
                attempts.clone().or_default(1).map(|count| Count::Finite(count.max(1))),
            );
            job(
                "Batch job",
                attempts,
                Knob::attempts("RetryStrategy.Attempts", "on the job definition"),
            )
        }
        Host::GlueJob { retries } => {
            let attempts = unknown_as(3, retries.clone().or_default(0).map(Count::from_retries));
            job("Glue job", attempts, Knob::retries("MaxRetries", "on the job"))
        }
    })
}
