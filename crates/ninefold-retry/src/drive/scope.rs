//! What nested layers tell each other: the deadline goes inwards, and "already retried" outwards.
//!
//! It lives in a thread-local that is set only while a layer runs or polls the work inside it, so it
//! needs no runtime and never leaks from one task to another.

use std::cell::Cell;
use std::time::{Duration, SystemTime};

use bitflags::bitflags;

use crate::clock;
use crate::run::earlier;

/// What holds for the work that a layer runs.
///
/// It is swapped at each poll, so it is whole numbers: a struct of `bool`s costs several times as much to swap.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inward {
    /// In nanoseconds of [`clock::now`], and 0 for none.
    deadline: u64,
    pub(crate) outside: Outside,
}

bitflags! {
    /// What the layers outside do about failures.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Outside: u8 {
        /// One is retrying, and has asked those inside not to.
        const RETRIES = 1;
        /// A policy is ready to retry this work.
        const HAS_POLICY = 1 << 1;
    }
}

impl Inward {
    #[inline]
    pub(crate) fn is_retried_outside(self) -> bool {
        self.outside.contains(Outside::RETRIES)
    }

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

bitflags! {
    /// What happened inside that work.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Outward: u8 {
        /// A layer gave up on a failure that it had the job of retrying.
        const GAVE_UP = 1;
        /// It gave up on a write that may have had its effect.
        const WRITE_IN_DOUBT = 1 << 1;
        /// A layer has made a second attempt, and was not done with it when last seen.
        const BEGAN_RETRYING = 1 << 2;
        /// An AWS SDK left its retries to a policy.
        const SDK_STOOD_ASIDE = 1 << 3;
    }
}

thread_local! {
    static INWARD: Cell<Inward> = const { Cell::new(Inward { deadline: 0, outside: Outside::empty() }) };
    static OUTWARD: Cell<Outward> = const { Cell::new(Outward::empty()) };
}

#[inline]
pub(crate) fn inward() -> Inward {
    INWARD.get()
}

/// Tells the layer round this code.
#[inline]
pub(crate) fn report(news: Outward) {
    OUTWARD.set(OUTWARD.get() | news);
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
    let so_far = *outward - Outward::BEGAN_RETRYING;
    let _restore = Restore(INWARD.replace(inward), OUTWARD.replace(so_far), outward);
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
        Self(Inward { outside: self.0.outside | Outside::RETRIES, ..self.0 })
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
        let outside = outer.outside | (self.0.outside & Outside::RETRIES);
        let deadline = earlier(outer.deadline(), self.0.deadline());
        let result = enter(Inward { outside, ..outer }.until(deadline), outward, work);
        report(*outward);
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
