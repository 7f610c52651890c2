//! Exceptions that the program does not define.

use crate::library::values::managed::{Act, CAUSE, error_of};
use crate::library::{Answer, is_error_class};
use crate::machine::{Machine, Value};

/// Classes, and their parents. Java's others are taken to be unchecked.
const PARENTS: [(&str, &str); 27] = [
    ("AmazonServiceException", "AmazonClientException"),
    ("ArgumentNullException", "ArgumentException"),
    ("ArgumentOutOfRangeException", "ArgumentException"),
    ("AwsServiceException", "SdkServiceException"),
    ("ConnectException", "IOException"),
    ("Error", "Throwable"),
    ("Exception", "Throwable"),
    ("ExecutionException", "Exception"),
    ("FileNotFoundException", "IOException"),
    ("HttpClientErrorException", "HttpStatusCodeException"),
    ("HttpServerErrorException", "HttpStatusCodeException"),
    ("HttpStatusCodeException", "RestClientResponseException"),
    ("HttpTimeoutException", "IOException"),
    ("IOException", "Exception"),
    ("InterruptedException", "Exception"),
    ("InterruptedIOException", "IOException"),
    ("JsonProcessingException", "IOException"),
    ("NumberFormatException", "IllegalArgumentException"),
    ("ResourceAccessException", "RestClientException"),
    ("RestClientResponseException", "RestClientException"),
    ("RuntimeException", "Exception"),
    ("SdkClientException", "SdkException"),
    ("SdkServiceException", "SdkException"),
    ("SocketTimeoutException", "InterruptedIOException"),
    ("TaskCanceledException", "OperationCanceledException"),
    ("TimeoutException", "Exception"),
    ("TypeError", "NullPointerException"),
];

/// A class and its ancestors. C# never names those that only Java has.
pub(super) fn with_ancestors(name: &str) -> Vec<&str> {
    let parent = |child: &&str| {
        let listed = PARENTS.iter().find(|it| it.0 == *child).map(|it| it.1);
        listed.or((*child != "Throwable").then_some("RuntimeException"))
    };
    std::iter::successors(Some(name), parent).collect()
}

pub(super) fn construct(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    if !is_error_class(act.class) || !matches!(act.name, "New" | "Create") {
        return Ok(None);
    }
    let is_error = |it: &&Value| it.object().is_some() || (it.is_unknown() && act.count() > 1);
    let cause =
        act.arguments.positional.last().filter(is_error).cloned().unwrap_or_else(Value::null);
    let is_basic =
        matches!(act.class, "Exception" | "RuntimeException" | "UnsupportedOperationException")
            || act.class.starts_with("Illegal");
    let (package, message) =
        (if is_basic { "java.lang" } else { act.package }, m.concatenate(&[act.nth(0)]));
    Ok(Some(error_of(m, package, &[act.class], message, vec![(CAUSE, cause)])))
}

/// An error's getters and properties.
pub(super) fn method(m: &mut Machine<'_>, act: &Act<'_>) -> Answer {
    let (error, at) = (act.receiver, act.at);
    let Some((id, message)) =
        error.object().and_then(|id| Some((id, m.heap.field(id, "%message")?.clone())))
    else {
        return Ok(None);
    };
    let name = act.name.strip_prefix("Get").unwrap_or(act.name);
    let cause = m.heap.field(id, CAUSE).cloned().unwrap_or_else(Value::null);
    Ok(Some(match name {
        "Message" | "LocalizedMessage" | "ErrorMessage" | "ToString" => error.derive(message),
        "Cause" | "InnerException" => cause.marked(error.marks),
        "BaseException" if !cause.is_null() => cause.marked(error.marks),
        "BaseException" | "Flatten" | "InitCause" => error.clone(),
        _ if m.heap.field(id, name).is_some() => m.member(error, name, at)?,
        _ => error.derive(Value::unknown()),
    }))
}
