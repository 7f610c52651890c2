//! Keeps a claim while the work runs, and keeps the work from running without one.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::{Duration, SystemTime};

use futures_util::future::{Either, select};
use tokio::time::{Instant, sleep_until};

use crate::store::{LONGEST, StoreError};

const USUAL: Duration = Duration::from_secs(30);
/// A function can run on for a moment past its deadline.
const LAMBDA_OVERRUN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Lease {
    /// Renewed, unless a Lambda's deadline is known.
    Usual,
    Renewed(Duration),
    Until(SystemTime),
    /// It lapses only when the record expires.
    Never,
}

/// A lease as it is asked for at one moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub(crate) length: Option<Duration>,
    asked_at: Instant,
    /// The lease, or else the retention.
    held: Duration,
    is_renewed_early: bool,
}

impl Term {
    /// When to renew, and until when nobody else can have the key. It counts from before the request, so it errs early.
    fn limits(self) -> (Instant, Instant) {
        let Self { asked_at, held, .. } = self;
        let safe_until = asked_at + (held - (held / 10).min(LAMBDA_OVERRUN / 2));
        (if self.is_renewed_early { asked_at + held / 3 } else { safe_until }, safe_until)
    }
}

impl Lease {
    pub(crate) fn starting_now(self, retention: Duration) -> Term {
        let length = match self {
            Self::Usual => Some(USUAL),
            Self::Renewed(length) => Some(length),
            Self::Until(deadline) => {
                let remaining = deadline.duration_since(SystemTime::now()).unwrap_or_default();
                Some(remaining.min(LONGEST) + LAMBDA_OVERRUN)
            }
            Self::Never => None,
        };
        let is_renewed_early = !matches!(self, Self::Until(_));
        Term {
            length,
            asked_at: Instant::now(),
            held: length.unwrap_or(retention),
            is_renewed_early,
        }
    }
}

/// Drives the work to its end. `None` if the claim was lost first.
///
/// `renew` gives the new term, or `None` if the key is another's.
pub(crate) async fn keep<W: Future, R>(
    mut term: Term,
    mut work: Pin<&mut W>,
    renew: impl Fn() -> R,
) -> Option<W::Output>
where
    R: Future<Output = Result<Option<Term>, StoreError>>,
{
    let (mut renew_at, mut safe_until) = term.limits();
    loop {
        if let Some(output) = drive_until(renew_at, work.as_mut()).await {
            return Some(output);
        }
        // Most work ends before its first renewal, and need not carry room for one.
        let meanwhile = pin!(drive_until(safe_until, work.as_mut()));
        let renewal = match select(meanwhile, Box::pin(renew())).await {
            Either::Left((Some(output), _)) => return Some(output),
            // The work stands still until the store says whose the key is.
            Either::Left((None, renewal)) => renewal.await,
            Either::Right((renewal, _)) => renewal,
        };
        let now = Instant::now();
        match renewal {
            Ok(renewed) => {
                term = renewed?;
                (renew_at, safe_until) = term.limits();
            }
            Err(error) => {
                tracing::warn!(%error, "an idempotency claim was not renewed");
                let pause = term.length.map_or(USUAL, |length| length.min(USUAL)) / 10;
                renew_at = safe_until.min(now + pause);
            }
        }
        if now >= safe_until {
            return None;
        }
    }
}

/// Never polls the work after `limit`, even in a process that was paused past it.
async fn drive_until<W: Future>(limit: Instant, mut work: Pin<&mut W>) -> Option<W::Output> {
    let mut timer = None;
    poll_fn(|context| {
        if Instant::now() >= limit {
            return Poll::Ready(None);
        }
        if let Poll::Ready(output) = work.as_mut().poll(context) {
            return Poll::Ready(Some(output));
        }
        let timer = timer.get_or_insert_with(|| Box::pin(sleep_until(limit)));
        timer.as_mut().poll(context).map(|()| None)
    })
    .await
}
