//! Polling until something is ready, and riding out eventual consistency.

use std::fmt;
use std::time::Duration;

use crate::{Backoff, Error, Jitter, Policy, Reason, Retry, SettingError, When};

/// What one poll found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress<T, E> {
    Done(T),
    Pending,
    /// A state from which it will never be done, or an error of the poll itself.
    Failed(E),
}

/// Why a wait ended without success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitError<E> {
    TimedOut { polls: u32 },
    Failed(E),
}

impl<E: fmt::Display> fmt::Display for WaitError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TimedOut { polls } => write!(f, "still not ready after {polls} polls"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}

impl<E: std::error::Error> std::error::Error for WaitError<E> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::TimedOut { .. } => None,
            Self::Failed(error) => error.source(),
        }
    }
}

/// Polls with growing, jittered pauses until a deadline, and a last time up to a second before it.
///
/// A poll is not a retry: it spends no quota, and goes on inside a layer that is retrying. Wrap the
/// poll's own request in a [`Policy`] if it should outlast a blip.
///
/// ```
/// use std::time::Duration;
/// use ninefold_retry::{Progress, Waiter};
///
/// let waiter = Waiter::new(Duration::from_millis(2), Duration::from_secs(5), Duration::from_secs(60))?;
/// let mut states = ["CREATING", "CREATING", "ACTIVE"].into_iter();
/// let state = waiter.until_blocking(|| match states.next() {
///     Some("CREATING") => Progress::Pending,
///     Some("ACTIVE") => Progress::Done("ready"),
///     other => Progress::Failed(other),
/// });
/// assert_eq!(state, Ok("ready"));
/// # Ok::<(), ninefold_retry::SettingError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Waiter(Policy);

impl Waiter {
    /// Pauses double from `first_pause` to `longest_pause`, each drawn from its upper half.
    ///
    /// # Errors
    ///
    /// If the first pause or the deadline is zero, or the first pause is above the longest.
    pub fn new(
        first_pause: Duration,
        longest_pause: Duration,
        deadline: Duration,
    ) -> Result<Self, SettingError> {
        if first_pause.is_zero() {
            return Err(SettingError("a waiter's first pause must be above zero".to_owned()));
        }
        Self::unchecked(first_pause, longest_pause, deadline).0.into_builder().build().map(Self)
    }

    /// For not-found after a create, or denied access after an IAM change: 250 ms to 4 s, for 30 s.
    pub fn briefly() -> Self {
        Self::unchecked(Duration::from_millis(250), Duration::from_secs(4), Duration::from_secs(30))
    }

    fn unchecked(first_pause: Duration, longest_pause: Duration, deadline: Duration) -> Self {
        Self(Policy {
            attempts: u32::MAX,
            backoff: Backoff::exponential(first_pause, longest_pause).with_jitter(Jitter::Equal),
            deadline: Some(deadline),
            needs_time: true,
            quota: None,
            multiplies: true,
            is_waiter: true,
            ..Policy::standard()
        })
    }

    /// Polls until the state is a success or a failure.
    ///
    /// # Errors
    ///
    /// On a failure state, or at the deadline.
    #[cfg(feature = "tokio")]
    pub async fn until<T, E, F: Future<Output = Progress<T, E>>>(
        &self,
        mut poll: impl FnMut() -> F,
    ) -> Result<T, WaitError<E>> {
        let attempt = || {
            let progress = poll();
            async { progress.await.into_result() }
        };
        self.0.run(attempt).when(Option::is_none).await.map_err(WaitError::of)
    }

    /// The same on this thread.
    ///
    /// # Errors
    ///
    /// On a failure state, or at the deadline.
    pub fn until_blocking<T, E>(
        &self,
        mut poll: impl FnMut() -> Progress<T, E>,
    ) -> Result<T, WaitError<E>> {
        self.0.run(|| poll().into_result()).when(Option::is_none).call().map_err(WaitError::of)
    }

    /// Repeats an operation while it fails with an error that time will mend. Await or call the result.
    ///
    /// ```
    /// use ninefold_retry::{Waiter, codes};
    ///
    /// let mut replies = [Err("InvalidInstanceID.NotFound"), Ok("tagged")].into_iter();
    /// let tag_instance = || replies.next().expect("a reply");
    /// let reply = Waiter::briefly().while_error(tag_instance, |code: &&str| codes::is_not_found(code)).call();
    /// assert_eq!(reply, Ok("tagged"));
    /// ```
    pub fn while_error<O: FnMut() -> R, R, E, P: FnMut(&E) -> bool>(
        &self,
        operation: O,
        will_pass: P,
    ) -> Retry<'_, O, When<P>> {
        self.0.run(operation).when(will_pass)
    }
}

impl<T, E> Progress<T, E> {
    fn into_result(self) -> Result<T, Option<E>> {
        match self {
            Self::Done(value) => Ok(value),
            Self::Pending => Err(None),
            Self::Failed(error) => Err(Some(error)),
        }
    }
}

impl<E> WaitError<E> {
    fn of(error: Error<Option<E>>) -> Self {
        match (error.reason, error.last) {
            (Reason::Permanent, Some(Some(failure))) => Self::Failed(failure),
            _ => Self::TimedOut { polls: error.attempts },
        }
    }
}
