//! Limits that a whole fleet shares, on Redis or Valkey.
//!
//! A [`Quota`](crate::Quota) belongs to one process, so a thousand Lambda environments have a thousand.
//! These are changed by atomic scripts on one server. While it is away, each process's own limit holds.
//!
//! ```
//! use ninefold_retry::{Costs, Policy, TokenBuckets, fleet::Fleet};
//!
//! async fn set_up(server: redis::aio::ConnectionManager) -> Result<(), ninefold_retry::SettingError> {
//!     let fleet = Fleet::new(server);
//!     // An outage gets 350 retries from the whole fleet, and at most 35 from one process.
//!     let policy = Policy::builder().fleet_quota(fleet.quota("payments", 4_900, Costs::STANDARD)).build()?;
//!
//!     let alone = TokenBuckets::new(0.1, 1)?;
//!     let ec2 = fleet.buckets("ec2", 2.0, 5, alone)?;
//!     ec2.take("111122223333/eu-west-1/RunInstances").await;
//!     Ok(())
//! }
//! ```

mod buckets;
mod permit;
mod quota;

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redis::aio::ConnectionLike;
use redis::{RedisResult, ScriptInvocation};
use tokio::runtime::Handle;

pub use self::buckets::FleetBuckets;
pub(crate) use self::permit::Permit;
pub use self::quota::FleetQuota;
use crate::clock;

/// After a failure, the server is left alone for this long.
const REST: Duration = Duration::from_secs(1);

/// Every script answers with two numbers.
type Answer = Pin<Box<dyn Future<Output = RedisResult<(u64, u64)>> + Send>>;

/// The way to the fleet's server. Clones share it.
#[derive(Clone)]
pub struct Fleet {
    send: Arc<dyn Fn(ScriptInvocation<'static>) -> Answer + Send + Sync>,
    runtime: Handle,
    patience: Duration,
    /// When the last request failed, if it did.
    failed_at: Arc<Mutex<Option<Duration>>>,
}

impl Fleet {
    /// Give it a `ConnectionManager` or a cluster connection, since those reconnect.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime. It sends on that runtime, also for a blocking call on another thread.
    pub fn new(connection: impl ConnectionLike + Clone + Send + Sync + 'static) -> Self {
        let send = move |call: ScriptInvocation<'static>| -> Answer {
            let mut connection = connection.clone();
            Box::pin(async move { call.invoke_async(&mut connection).await })
        };
        Self {
            send: Arc::new(send),
            runtime: Handle::current(),
            patience: Duration::from_millis(250),
            failed_at: Arc::default(),
        }
    }

    /// How long to wait for the server before it counts as away. The default is 250 ms.
    #[must_use]
    pub fn with_timeout(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Whether the last request to the server failed, so that local limits are in use.
    pub fn is_away(&self) -> bool {
        lock(&self.failed_at).is_some()
    }

    /// `None` if the server is away.
    async fn ask(&self, call: ScriptInvocation<'static>) -> Option<(u64, u64)> {
        if let Some(failed_at) = &mut *lock(&self.failed_at) {
            let now = clock::now();
            if now < *failed_at + REST {
                return None;
            }
            // One caller finds out whether it is back, and the others do not wait.
            *failed_at = now;
        }
        let answer = tokio::time::timeout(self.patience, (self.send)(call)).await.ok();
        #[cfg(feature = "tracing")]
        if !matches!(answer, Some(Ok(_))) {
            tracing::warn!(?answer, "the fleet's server is away, so local limits hold");
        }
        let answer = answer.and_then(Result::ok);
        *lock(&self.failed_at) = answer.is_none().then(clock::now);
        answer
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet").field("is_away", &self.is_away()).finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
