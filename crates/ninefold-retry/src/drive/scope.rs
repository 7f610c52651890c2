//! What nested layers tell each other: the deadline goes inwards, and "already retried" outwards.
//!
//! It lives in a thread-local that is set only while a layer runs or polls the work inside it, so it
//! needs no runtime and never leaks from one task to another.

use std::cell::Cell;
use std::time::{Duration, SystemTime};

use super::clock;
use crate::core::earlier;

/// What holds for the work that a layer runs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inward {
    /// In nanoseconds of [`clock::now`], and 0 for none, which keeps this cheap to swap.
    deadline: u64,
    pub(crate) retried_outside: bool,
    /// A policy is ready to retry this work.
    pub(crate) has_policy: bool,
}

impl Inward {
    #[inline]
    pub(crate) fn deadline(self) -> Option<Duration> {
        (self.deadline != 0).then(|| Duration::from_nanos(self.deadline))
    }

    #[inline]
    pub(crate) fn until(self, deadline: Option<Duration>) -> Self {
        let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX).max(1);
        Self { deadline: deadline.map_or(0, nanos), ..self }
    }
}

/// What happened inside that work.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outward {
    /// A layer gave up on a failure that it had the job of retrying.
    pub(crate) gave_up: bool,
    /// It gave up on a write that may have had its effect.
    pub(crate) write_in_doubt: bool,
    /// A layer has made a second attempt, and was not done with it when last seen.
    pub(crate) began_retrying: bool,
    /// An AWS SDK left its retries to a policy.
    pub(crate) sdk_stood_aside: bool,
}

thread_local! {
    static INWARD: Cell<Inward> = const { Cell::new(Inward { deadline: 0, retried_outside: false, has_policy: false }) };
    static OUTWARD: Cell<Outward> = const { Cell::new(Outward { gave_up: false, write_in_doubt: false, began_retrying: false, sdk_stood_aside: false }) };
}

#[inline]
pub(crate) fn inward() -> Inward {
    INWARD.get()
}

/// Tells the layer round this code.
#[inline]
pub(crate) fn report(change: impl FnOnce(&mut Outward)) {
    let mut outward = OUTWARD.get();
    change(&mut outward);
    OUTWARD.set(outward);
}

/// Runs work under `inward`, and adds what it reports to `outward`.
#[inline]
pub(crate) fn enter<T>(inward: Inward, outward: &mut Outward, work: impl FnOnce() -> T) -> T {
    /// Puts the outer layer's state back, even after a panic.
    struct Restore<'a>(Inward, Outward, &'a mut Outward);
    impl Drop for Restore<'_> {
        #[inline]
        fn drop(&mut self) {
            INWARD.set(self.0);
            *self.2 = OUTWARD.replace(self.1);
        }
    }
    // A layer that is still retrying says so at each poll.
    outward.began_retrying = false;
    let _restore = Restore(INWARD.replace(inward), OUTWARD.replace(*outward), outward);
    work()
}

/// A deadline, and a ban on retries, for all the policies that run inside some work.
///
/// A scope can only narrow the one round it. It ends no work by itself, but policies inside it do.
/// A spawned task or thread starts with none: give it [`Scope::current`].
///
/// ```
/// use std::time::Duration;
/// use ninefold_retry::Scope;
///
/// let left = Scope::within(Duration::from_secs(2)).call(|| {
///     Scope::within(Duration::from_secs(60)).call(|| Scope::current().remaining())
/// });
/// assert!(left <= Some(Duration::from_secs(2)));
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Scope(pub(crate) Inward);

impl Scope {
    /// The scope that this code runs in.
    pub fn current() -> Self {
        Self(inward())
    }

    /// A deadline this long from now.
    pub fn within(allowed: Duration) -> Self {
        Self(Inward::default().until(Some(clock::now().saturating_add(allowed))))
    }

    /// A deadline half a second before a Lambda invocation's, which leaves time to report a failure.
    ///
    /// Pass it `context.deadline()`. A tenth of the remaining time is kept, if that is less.
    pub fn for_lambda(deadline: SystemTime) -> Self {
        let remaining = deadline.duration_since(SystemTime::now()).unwrap_or_default();
        Self::within(remaining - (remaining / 10).min(Duration::from_millis(500)))
    }

    /// Policies inside make one attempt, since something outside retries.
    pub fn without_retries(self) -> Self {
        Self(Inward { retried_outside: true, ..self.0 })
    }

    /// The time until its deadline, if it has one.
    pub fn remaining(self) -> Option<Duration> {
        self.0.deadline().map(|deadline| deadline.saturating_sub(clock::now()))
    }

    /// Runs blocking work in this scope.
    pub fn call<T>(self, work: impl FnOnce() -> T) -> T {
        self.observe(&mut Outward::default(), work)
    }

    /// Runs a future in this scope.
    #[cfg(feature = "tokio")]
    pub fn run<F: IntoFuture>(self, work: F) -> Scoped<F::IntoFuture> {
        Scoped { scope: self, outward: Outward::default(), work: work.into_future() }
    }

    /// As [`Self::call`], keeping a copy of what the work reports.
    pub(crate) fn observe<T>(self, outward: &mut Outward, work: impl FnOnce() -> T) -> T {
        let outer = inward();
        let narrowed = Inward {
            deadline: 0,
            retried_outside: outer.retried_outside || self.0.retried_outside,
            has_policy: outer.has_policy,
        };
        let result =
            enter(narrowed.until(earlier(outer.deadline(), self.0.deadline())), outward, work);
        report(|own| {
            own.gave_up |= outward.gave_up;
            own.write_in_doubt |= outward.write_in_doubt;
            own.began_retrying |= outward.began_retrying;
            own.sdk_stood_aside |= outward.sdk_stood_aside;
        });
        result
    }
}

#[cfg(feature = "tokio")]
pin_project_lite::pin_project! {
    /// A future that runs in a [`Scope`].
    #[derive(Debug)]
    #[must_use = "futures do nothing unless they are awaited"]
    pub struct Scoped<F> {
        scope: Scope,
        outward: Outward,
        #[pin]
        work: F,
    }
}

#[cfg(feature = "tokio")]
impl<F: Future> Future for Scoped<F> {
    type Output = F::Output;

    fn poll(
        self: std::pin::Pin<&mut Self>,
        context: &mut std::task::Context<'_>,
    ) -> std::task::Poll<F::Output> {
        let this = self.project();
        this.scope.observe(this.outward, || this.work.poll(context))
    }
}
