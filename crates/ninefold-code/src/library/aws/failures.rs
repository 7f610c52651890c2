//! What each SDK returns or throws.

use ninefold_model::{Sdk, Symptom};

use super::Request;
use crate::case::pascal_case;
use crate::machine::{Fault, Flow, Jump, Machine, Marks, Value};

/// Services whose throttles have status 400. Most newer ones send 429.
const THROTTLE_WITH_400: [&str; 14] = [
    "cloudformation",
    "cloudwatch",
    "dynamodb",
    "events",
    "firehose",
    "iam",
    "kinesis",
    "kms",
    "logs",
    "secretsmanager",
    "sns",
    "ssm",
    "stepfunctions",
    "sts",
];

pub(super) fn outcome(m: &mut Machine<'_>, request: &Request, fault: Option<Fault>) -> Flow {
    let Some(fault) = fault else { return Ok(response(m, request, false)) };
    let error = match (fault.symptom, request.sdk) {
        (Symptom::CalleeFailed, _) => return Ok(response(m, request, true)),
        (Symptom::Timeout, Sdk::Botocore) => {
            let classes = [
                "ReadTimeoutError",
                "HTTPClientError",
                "BotoCoreError",
                "OSError",
                "Exception",
                "BaseException",
            ];
            m.error(&classes, "Read timeout on endpoint URL".into(), [])
        }
        (Symptom::Timeout, Sdk::JsV3) => {
            let metadata = m.heap.record([], false);
            m.error(
                &["TimeoutError", "Error"],
                "Connection timed out".into(),
                [("$metadata", metadata)],
            )
        }
        (Symptom::Timeout, Sdk::JsV2) => {
            let fields = [("code", "TimeoutError".into()), ("retryable", true.into())];
            m.error(&["TimeoutError", "Error"], "Connection timed out".into(), fields)
        }
        _ => service_error(m, request, fault),
    };
    Err(Jump::Throw(error.marked(Marks::FAILED)))
}

/// A failure, for a typed SDK to make its error of.
pub(in crate::library) struct Failure<'f> {
    pub fault: Fault,
    pub service: &'f str,
    pub operation: &'f str,
    /// The HTTP status. A timeout has none.
    pub status: Value,
    pub message: &'static str,
}

pub(super) fn typed_outcome(
    m: &mut Machine<'_>,
    request: &Request,
    fault: Option<Fault>,
    error: fn(&mut Machine<'_>, &Failure<'_>) -> Value,
) -> Flow {
    let Some(fault) = fault.filter(|fault| fault.symptom != Symptom::CalleeFailed) else {
        let reply = response(m, request, fault.is_some());
        let fields = reply.object().map(|id| m.heap.get(id).fields.clone()).unwrap_or_default();
        let fields: Vec<_> =
            fields.into_iter().map(|(name, it)| (pascal_case(&name), it)).collect();
        return Ok(m.heap.record(fields.iter().map(|(name, it)| (&**name, it.clone())), true));
    };
    let (status, message) = match fault.symptom {
        Symptom::Timeout => (Value::null(), "Request timeout"),
        _ => status_and_message(request, fault),
    };
    let service = request.service.as_deref().unwrap_or_default();
    let operation = request.operation.as_deref().unwrap_or_default();
    let error = error(m, &Failure { fault, service, operation, status, message });
    Err(Jump::Throw(error.marked(Marks::FAILED)))
}

fn status_and_message(request: &Request, fault: Fault) -> (Value, &'static str) {
    let (code, throttles) = (fault.code, fault.symptom == Symptom::Throttle);
    let service = request.service.as_deref().unwrap_or_default();
    let status: Value = match code {
        _ if fault.is_refusal => 400.0.into(),
        _ if !throttles => 500.0.into(),
        _ if matches!(service, "s3" | "ec2") => 503.0.into(),
        _ if THROTTLE_WITH_400.contains(&service) => 400.0.into(),
        "TooManyRequestsException" => 429.0.into(),
        _ => Value::any_of([400.0.into(), 429.0.into()]),
    };
    let message = match throttles {
        true => "Rate exceeded",
        false if fault.is_refusal => code,
        false => "Internal server error",
    };
    (status, message)
}

fn service_error(m: &mut Machine<'_>, request: &Request, fault: Fault) -> Value {
    let (code, throttles) = (fault.code, fault.symptom == Symptom::Throttle);
    let (status, message) = status_and_message(request, fault);
    match request.sdk {
        Sdk::Botocore => {
            let details =
                m.heap.record([("Code", code.into()), ("Message", message.into())], false);
            let metadata = m.heap.record([("HTTPStatusCode", status)], true);
            let response =
                m.heap.record([("Error", details), ("ResponseMetadata", metadata)], false);
            // botocore makes a class for each code in the service's model, and none for others.
            let class = m
                .heap
                .record([("__name__", Value::any_of([code.into(), "ClientError".into()]))], false);
            let operation = request.operation.as_deref().unwrap_or_default();
            let text = format!(
                "An error occurred ({code}) when calling the {operation} operation: {message}"
            );
            let fields = [
                ("response", response),
                ("__class__", class),
                ("operation_name", operation.into()),
            ];
            m.error(
                &[code, "ClientError", "Exception", "BaseException"],
                text.as_str().into(),
                fields,
            )
        }
        Sdk::JsV3 => {
            let fields = [
                ("$metadata", m.heap.record([("httpStatusCode", status)], true)),
                ("$fault", if throttles || fault.is_refusal { "client" } else { "server" }.into()),
                ("$retryable", if fault.is_refusal { Value::null() } else { Value::unknown() }),
                ("$response", Value::unknown()),
                ("Code", code.into()),
                ("__type", Value::unknown()),
            ];
            m.error(&[code, "ServiceException", "Error"], message.into(), fields)
        }
        _ => {
            let fields = [
                ("code", code.into()),
                ("statusCode", status),
                ("retryable", (!fault.is_refusal).into()),
            ];
            m.error(&[code, "Error"], message.into(), fields)
        }
    }
}

/// A 200, which for a function or a synchronous execution says whether that failed.
fn response(m: &mut Machine<'_>, request: &Request, callee_failed: bool) -> Value {
    let marks = if callee_failed { Marks::FAILED } else { Marks::USUAL };
    let text = |text: &str| if callee_failed { text.into() } else { Value::null() };
    let mut fields = match request.operation.as_deref() {
        Some("Invoke") => vec![("FunctionError", text("Unhandled")), ("Payload", Value::unknown())],
        Some("StartSyncExecution") => {
            vec![
                ("status", if callee_failed { "FAILED" } else { "SUCCEEDED" }.into()),
                ("error", text("Error")),
            ]
        }
        _ => Vec::new(),
    };
    fields.iter_mut().for_each(|(_, value)| value.marks = marks);
    if callee_failed {
        fields.push(("StatusCode", 200.0.into()));
    }
    // Other 2xx statuses are as likely, and a test of them must not hide the code behind it.
    let status = Value::from(200.0).marked(Marks::USUAL);
    let status = if callee_failed { status } else { Value::unknown() };
    let metadata =
        m.heap.record([("HTTPStatusCode", status.clone()), ("httpStatusCode", status)], true);
    fields.push((if m.is_python() { "ResponseMetadata" } else { "$metadata" }, metadata));
    m.heap.record(fields, true)
}
