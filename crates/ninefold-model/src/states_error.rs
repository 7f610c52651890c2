//! Step Functions' error names. Source: its guide, "Handling errors in Step Functions workflows".

use crate::Symptom;

pub(crate) const TIMEOUT: &str = "States.Timeout";
pub(crate) const HEARTBEAT_TIMEOUT: &str = "States.HeartbeatTimeout";
pub(crate) const TASK_FAILED: &str = "States.TaskFailed";
pub(crate) const HTTP_SOCKET: &str = "States.Http.Socket";
pub(crate) const TOO_MANY_FAILED_ITEMS: &str = "States.ExceedToleratedFailureThreshold";
/// A function's own timeout, on newer runtimes and on older ones.
pub(crate) const FUNCTION_TIMEOUTS: [&str; 2] = ["Sandbox.Timedout", "Lambda.Unknown"];

const SERVER_FAULT_WORDS: [&str; 5] =
    ["Internal", "ServiceException", "Unavailable", "ServerException", "ServiceFailure"];
const THROTTLE_WORDS: [&str; 5] =
    ["Throttl", "TooManyRequests", "RequestLimit", "ThroughputExceeded", "SlowDown"];

/// Whether an entry of `ErrorEquals` covers an error. One of unknown name may be any of the user's own.
pub(crate) fn covers(pattern: &str, error: Option<&str>) -> bool {
    match (pattern, error) {
        ("States.ALL", _) => true,
        (TASK_FAILED, _) => error != Some(TIMEOUT),
        (TIMEOUT, Some(HEARTBEAT_TIMEOUT)) => true,
        (_, Some(error)) => pattern == error,
        (_, None) => {
            !["States.", "Lambda.", "Sandbox."].iter().any(|prefix| pattern.starts_with(prefix))
        }
    }
}

/// Whether a direct integration with `service` may report `symptom` under this name.
///
/// The names are `Service.SomeException`, spelled differently by each integration, so this goes by
/// the words in them. `SQS.SqsException` and `SQS.AmazonSQSException` are a service's catch-all.
pub(crate) fn may_report(name: &str, service: &str, symptom: Symptom) -> bool {
    let Some((prefix, exception)) = name.split_once('.') else { return false };
    if service == "http" || !is_prefix_of(prefix, service) {
        return false;
    }
    let bare = exception
        .trim_start_matches("Amazon")
        .trim_start_matches("AWS")
        .trim_end_matches("Exception");
    let words = if symptom == Symptom::Throttle { THROTTLE_WORDS } else { SERVER_FAULT_WORDS };
    // Lambda names every throttle TooManyRequestsException.
    let is_catch_all =
        bare.eq_ignore_ascii_case(prefix) && (service != "lambda" || symptom == Symptom::Error);
    is_catch_all || words.iter().any(|word| exception.contains(word))
}

/// The name of a failed integration that no retrier or catcher spells out.
pub(crate) fn unlisted(service: &str, symptom: Symptom) -> &'static str {
    match (service, symptom) {
        ("http", Symptom::Throttle) => "States.Http.StatusCode.429",
        ("http", _) => "States.Http.StatusCode.500",
        _ => TASK_FAILED,
    }
}

fn is_prefix_of(prefix: &str, service: &str) -> bool {
    let aliases: &[&str] = match service {
        "stepfunctions" => &["Sfn"],
        "events" => &["EventBridge"],
        "logs" => &["CloudWatchLogs"],
        "bedrock-runtime" => &["Bedrock"],
        "cognito-idp" => &["CognitoIdentityProvider"],
        _ => &[],
    };
    prefix.eq_ignore_ascii_case(&service.replace('-', "")) || aliases.contains(&prefix)
}
