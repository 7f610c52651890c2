//! The library through its public interface: on tokio's paused clock, and on real servers.

// The helpers of a test may panic as the test itself may.
#![allow(clippy::unwrap_used)]

mod backend;
mod dynamodb;
mod faults;
mod golden;
mod http;
mod lambda;
mod leases;
mod postgres;
mod powertools;
mod processes;
mod runs;
mod schedules;
mod stores;
mod tool;

use std::path::{Path, PathBuf};
use std::time::Duration;

use ninefold_idempotency::{Error, Idempotency, Key, Store};

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn cache() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}

fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

fn key(id: &str) -> Key {
    Key::new("acme", id)
}

/// A result as it is, or an error's name.
fn told<E: std::fmt::Debug>(result: Result<String, Error<E>>) -> String {
    result.unwrap_or_else(|error| format!("{error:?}").split('(').next().unwrap().to_owned())
}

/// What a call is told whose work, if it runs, gives `result`.
async fn offer(idempotency: &Idempotency<impl Store>, id: &str, result: &str) -> String {
    told(idempotency.run(key(id), "payload", async |_| Ok::<_, ()>(result.to_owned())).await)
}

/// Makes a test of each scenario on each store that outlives a process.
macro_rules! on_each_store {
    ($($scenario:ident),+ $(,)?) => {
        crate::on_each_store!([sqlite, redis, postgres, dynalite, dynoxide] [$($scenario),+]);
    };
    ([$($store:ident),+] $scenarios:tt) => {
        $(crate::on_each_store!(@ $store $scenarios);)+
    };
    (@ $store:ident [$($scenario:ident),+]) => {
        mod $store {
            $(#[tokio::test]
            async fn $scenario() {
                super::$scenario(&crate::backend::Backend::$store().await).await;
            })+
        }
    };
}
use on_each_store;
