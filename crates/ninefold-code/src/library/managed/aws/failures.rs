//! The exceptions that the Java and .NET SDKs throw.

use ninefold_model::Symptom;

use crate::library::aws::failures::Failure;
use crate::library::values::managed::error_of;
use crate::machine::{Flow, Jump, Machine, Value};

/// What an exception says of a failure. [`thrown`] gives it the classes of its client.
pub(super) fn facts(m: &mut Machine<'_>, failure: &Failure<'_>) -> Value {
    let (fault, message) = (failure.fault, Value::from(failure.message));
    let code =
        (fault.symptom != Symptom::Timeout).then_some(("ErrorCode", Value::from(fault.code)));
    let facts = [
        ("ErrorMessage", message),
        ("StatusCode", failure.status.clone()),
        ("IsThrottlingException", (fault.symptom == Symptom::Throttle).into()),
    ];
    m.heap.record(facts.into_iter().chain(code), true)
}

pub(super) fn thrown(m: &mut Machine<'_>, client: &Value, flow: Flow) -> Flow {
    let Err(Jump::Throw(facts)) = flow else { return flow };
    let text = |part, name| m.field_of(part, name).and_then(|it| it.key());
    let (is_v1, own) = (
        m.field_of(client, "%v1").is_some(),
        format!("{}Exception", text(client, "%stem").unwrap_or_default()),
    );
    let (package, code) = (text(client, "%errors").unwrap_or_default(), text(&facts, "ErrorCode"));
    let message = Value::from(m.field_of(&facts, "ErrorMessage"));
    let Some(code) = code else {
        let (package, classes): (_, &[&str]) = match (m.is_java(), is_v1) {
            (true, true) => ("com.amazonaws", &["SdkClientException", "AmazonClientException"]),
            (true, false) => ("software.amazon.awssdk.core.exception", &["SdkClientException"]),
            (false, _) => ("", &["TimeoutException"]),
        };
        return Err(Jump::Throw(facts.derive(error_of(m, package, classes, message, Vec::new()))));
    };
    let named = format!("{}Exception", code.trim_end_matches("Exception"));
    let roots: &[&str] = match (m.is_java(), is_v1) {
        (true, true) => &["AmazonServiceException", "SdkClientException", "AmazonClientException"],
        (true, false) => &["AwsServiceException"],
        (false, _) => &["AmazonServiceException", "Exception"],
    };
    let known = ["ErrorCode", "StatusCode", "IsThrottlingException"]
        .map(|name| (name, m.field_of(&facts, name).into()));
    let fields = known.into_iter().chain([("AwsErrorDetails", facts.clone())]).collect();
    let error =
        error_of(m, &package, &[&[named.as_str(), &own], roots].concat(), message.clone(), fields);
    // An SDK has a class for each code in the service's model, and its own for the others.
    let general = error_of(m, &package, &[&own], message, Vec::new());
    m.set_member(
        &error,
        "name",
        Value::any_of([&error, &general].map(|it| m.field_of(it, "name").into())),
    );
    Err(Jump::Throw(facts.derive(error)))
}
