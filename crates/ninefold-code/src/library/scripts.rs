//! How Python and JavaScript are run.

use super::{Outcome, Support, aws, frameworks, http, idempotency, language, packages, retry};
use crate::library::context::{deadline, function_name};
use crate::machine::{Arguments, At, Flow, Jump, Kind, Machine, Source, Value};

pub(super) static PYTHON: Support = Support {
    models: &[
        aws::parameters::call,
        aws::boto3::call,
        http::python::call,
        retry::durable::call,
        retry::python::call,
        idempotency::call,
        frameworks::call,
        language::call,
        packages::note_unmodelled,
    ],
    method: aws::boto3::call_on_unknown_client,
    error_classes: language::python_error_classes,
    timeout_per_second: 1.0,
    ..SHARED
};

pub(super) static JAVASCRIPT: Support = Support {
    models: &[
        aws::parameters::call,
        aws::javascript::call,
        http::javascript::call,
        retry::durable::call,
        retry::javascript::call,
        idempotency::call,
        frameworks::call,
        language::call,
        packages::note_unmodelled,
    ],
    method: aws::javascript::call_on_unknown_client,
    error_classes: |name| vec![name, "Error"],
    ..SHARED
};

const SHARED: Support =
    Support { package: packages::package, start: exported, invoke, ..Support::BARE };

/// The member of a module that the function's `Handler` names.
pub(super) fn exported(m: &mut Machine<'_>, module: Value, at: At) -> Flow {
    m.project.export.iter().try_fold(module, |holder, name| m.member(&holder, name, at))
}

fn invoke(m: &mut Machine<'_>, handler: &Value, at: At) -> Flow {
    let outcome = Outcome::new(m);
    let remaining = deadline(m, 1000.0);
    let own_name = function_name(m);
    let names = ["function_name", "functionName", "invoked_function_arn", "invokedFunctionArn"];
    let methods = [
        ("succeed", outcome.resolver()),
        ("fail", outcome.rejecter()),
        ("done", outcome.callback()),
        ("get_remaining_time_in_millis", remaining.clone().returned_by_call()),
        ("getRemainingTimeInMillis", remaining.returned_by_call()),
    ];
    let ids =
        ["aws_request_id", "awsRequestId"].map(|it| (it, Value::from_source(Source::RequestId)));
    let names = names.map(|name| (name, own_name.clone()));
    let context = m.heap.record(names.into_iter().chain(ids).chain(methods), true);
    let callback = m.is_javascript().then(|| outcome.callback());
    let arguments =
        Arguments::of([Value::from_source(Source::Event), context].into_iter().chain(callback));
    let returned = m.call(handler, arguments, at)?;
    let is_async = returned.options().iter().any(|it| matches!(it.kind, Kind::Promise(_)));
    let unhandled = m.trial.as_ref().is_some_and(|trial| trial.rejected && trial.caught.is_none());
    match (outcome.result(m), m.settle(returned)) {
        (Some(given), _) => given.map_err(Jump::Throw),
        // Only a handler that is not async waits for promises that nothing holds.
        (None, Ok(_)) if unhandled && !is_async && m.is_javascript() => {
            Err(Jump::Throw(m.error(&["Runtime.UnhandledPromiseRejection"], Value::unknown(), [])))
        }
        (None, returned) => returned.map_err(Jump::Throw),
    }
}
