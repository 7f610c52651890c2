//! Work that outlives the connection that asked for it.

use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;

/// Finishes on a task of its own if it is dropped: a client that gave up is about to ask for the result again.
pub(super) struct Uncancellable<T: Send + 'static> {
    work: Option<BoxFuture<'static, T>>,
}

impl<T: Send + 'static> Uncancellable<T> {
    pub(super) fn new(work: impl Future<Output = T> + Send + 'static) -> Self {
        Self { work: Some(Box::pin(work)) }
    }
}

impl<T: Send + 'static> Future for Uncancellable<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // It is out of its place while it is polled, so that work which panics is not resumed.
        let mut work = self.work.take().expect("a future is not polled after its end");
        let progress = work.as_mut().poll(context);
        self.work = progress.is_pending().then_some(work);
        progress
    }
}

impl<T: Send + 'static> Drop for Uncancellable<T> {
    fn drop(&mut self) {
        if let (Some(work), Ok(runtime)) = (self.work.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(work);
        }
    }
}
