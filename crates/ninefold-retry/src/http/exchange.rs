//! The part of retrying a request that every HTTP client shares.

use std::io;
use std::time::{Duration, SystemTime};

use http::header::RETRY_AFTER;
use http::{HeaderMap, HeaderValue, Method, StatusCode};

use super::{IDEMPOTENCY_KEY, RETRIED, TIME_LEFT};
use crate::{Attempt, Class, Error, Failure, Policy, Scope};

/// What a response means to a policy. `None` if it is an answer, be that a 404.
pub fn failure_of(status: StatusCode, headers: &HeaderMap) -> Option<Failure> {
    let failure = Some(Failure::of_status(status.as_u16()))
        .filter(|failure| failure.class != Class::Permanent)?;
    Some(Failure {
        already_retried: headers.contains_key(&RETRIED),
        ..failure.with_retry_after(hint(headers))
    })
}

fn hint(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let aws =
        text("x-amz-retry-after").and_then(|millis| millis.parse().ok()).map(Duration::from_millis);
    aws.or_else(|| {
        let standard = text(RETRY_AFTER.as_str())?;
        let at_date =
            || httpdate::parse_http_date(standard).ok()?.duration_since(SystemTime::now()).ok();
        standard.parse().ok().map(Duration::from_secs).or_else(at_date)
    })
}

/// What makes a request safe to repeat.
#[derive(Clone, Copy)]
pub(super) enum Safeguard {
    Method,
    Key,
    None,
}

impl Safeguard {
    pub(super) fn of(method: &Method, headers: &HeaderMap) -> Self {
        match headers.get(&IDEMPOTENCY_KEY) {
            _ if method.is_idempotent() => Self::Method,
            Some(key) if !key.is_empty() => Self::Key,
            _ => Self::None,
        }
    }
}

/// Tells the server how long it has, and whether a caller is already retrying.
pub(super) fn inform(headers: &mut HeaderMap, attempt: Attempt) {
    if let Some(left) = attempt.timeout() {
        headers.insert(&TIME_LEFT, u64::try_from(left.as_millis()).unwrap_or(u64::MAX).into());
    }
    if attempt.number() > 1 || Scope::current().0.is_retried_outside() {
        headers.insert(&RETRIED, HeaderValue::from_static("1"));
    }
}

/// The I/O error behind a client's error.
pub(super) fn io_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a io::Error> {
    std::iter::successors(Some(error), |error| error.source())
        .find_map(|cause| cause.downcast_ref())
}

/// An attempt that did not get an answer.
pub(super) enum Miss<R, E> {
    Response(R, Failure),
    Error(E, Failure),
}

impl<R, E> Miss<R, E> {
    /// Sorts a client's result into an answer or a miss.
    pub(super) fn check(
        result: Result<R, E>,
        of_response: impl FnOnce(&R) -> Option<Failure>,
        of_error: impl FnOnce(&E) -> Failure,
    ) -> Result<R, Self> {
        match result {
            Ok(response) => match of_response(&response) {
                Some(failure) => Err(Self::Response(response, failure)),
                None => Ok(response),
            },
            Err(error) => {
                let failure = of_error(&error);
                Err(Self::Error(error, failure))
            }
        }
    }
}

/// Sends until there is an answer. The last response is returned whatever its status.
pub(super) async fn exchange<R, E, F>(
    policy: &Policy,
    safeguard: Safeguard,
    send: impl FnMut(Attempt) -> F,
) -> Result<R, Error<E>>
where
    F: Future<Output = Result<R, Miss<R, E>>>,
{
    let call = policy
        .run_informed(send)
        .classify(|(Miss::Response(_, failure) | Miss::Error(_, failure)): &Miss<R, E>| *failure);
    let call = match safeguard {
        Safeguard::Method => call,
        Safeguard::Key => call.carrying_a_token(),
        Safeguard::None => call.not_safe_to_repeat(),
    };
    let Error { reason, attempts, last, failure } = match call.await {
        Ok(response) => return Ok(response),
        Err(error) => error,
    };
    let last = match last {
        // A response from before an attempt that timed out is not the outcome of the call.
        Some(Miss::Response(response, _)) if failure.class != Class::Timeout => {
            return Ok(response);
        }
        Some(Miss::Error(error, _)) => Some(error),
        _ => None,
    };
    Err(Error { reason, attempts, last, failure })
}
