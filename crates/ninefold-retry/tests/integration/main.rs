//! The library through its public interface, mostly on tokio's paused clock.

mod adaptive;
mod backoff;
mod bounds;
mod buckets;
mod events;
mod nesting;
mod quota;
mod settings;
mod waiters;
mod writes;

use std::cell::Cell;
use std::future::{Ready, ready};
use std::time::Duration;

use ninefold_retry::{Backoff, Failure, Jitter, Policy, PolicyBuilder};

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn built(builder: PolicyBuilder) -> Policy {
    builder.build().expect("valid settings")
}

fn without_waits(attempts: u32) -> PolicyBuilder {
    Policy::builder().attempts(attempts).backoff(Backoff::NONE)
}

fn with_fixed_wait(attempts: u32, wait: Duration) -> PolicyBuilder {
    Policy::builder()
        .attempts(attempts)
        .backoff(Backoff::exponential(wait, wait).with_jitter(Jitter::None))
}

/// A dependency that counts its requests.
#[derive(Default)]
struct Dependency(Cell<u32>);

impl Dependency {
    fn requests(&self) -> u32 {
        self.0.get()
    }

    fn fail_first(&self, count: u32, failure: Failure) -> Result<(), Failure> {
        if self.0.replace(self.0.get() + 1) < count { Err(failure) } else { Ok(()) }
    }

    fn fail(&self, failure: Failure) -> Result<(), Failure> {
        self.fail_first(u32::MAX, failure)
    }

    fn down(&self) -> Ready<Result<(), Failure>> {
        ready(self.fail(Failure::TRANSIENT))
    }

    async fn hang(&self) -> Result<(), Failure> {
        self.0.set(self.0.get() + 1);
        std::future::pending().await
    }
}
