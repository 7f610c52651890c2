//! One limiter for each key, in bounded memory.
//!
//! The cache keeps the keys that recur, so a flood of one-off keys does not push them out. A key
//! that is dropped starts afresh.

use std::convert::Infallible;
use std::fmt;
use std::hash::Hash;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use quick_cache::sync::Cache;

use crate::{Limiter, SettingError, clock};

pub(crate) const USUAL_KEYS: usize = 10_000;

pub(crate) fn get_or_insert<K: Hash + Eq + Clone, V: Clone>(
    cache: &Cache<K, V>,
    key: &K,
    make: impl FnOnce() -> V,
) -> V {
    let Ok(value) = cache.get_or_insert_with(key, || Ok::<_, Infallible>(make()));
    value
}

/// Adaptive limiters by key, so that one tenant's throttles do not slow another. Clones share them.
///
/// ```
/// use ninefold_retry::{Failure, Limiters, Policy};
///
/// let (policy, tenants) = (Policy::standard(), Limiters::new());
/// let reply = policy.run(|| Ok::<_, Failure>("done")).limited_by(&tenants.get(&"acme")).call();
/// assert_eq!(reply, Ok("done"));
/// ```
#[derive(Clone)]
pub struct Limiters<K>(Arc<Cache<K, Limiter>>);

impl<K: Hash + Eq + Clone> Limiters<K> {
    /// Keeps up to 10,000 keys.
    pub fn new() -> Self {
        Self(Arc::new(Cache::new(USUAL_KEYS)))
    }

    pub fn with_most_keys(keys: NonZeroUsize) -> Self {
        Self(Arc::new(Cache::new(keys.get())))
    }

    pub fn get(&self, key: &K) -> Limiter {
        get_or_insert(&self.0, key, Limiter::new)
    }
}

impl<K: Hash + Eq + Clone> Default for Limiters<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K> fmt::Debug for Limiters<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Limiters").finish_non_exhaustive()
    }
}

#[derive(Clone, Copy)]
struct DriverClock;

impl governor::clock::Clock for DriverClock {
    type Instant = Duration;

    fn now(&self) -> Duration {
        clock::now()
    }
}

type Bucket = governor::RateLimiter<NotKeyed, InMemoryState, DriverClock, NoOpMiddleware<Duration>>;

pub(crate) fn rate_of(per_second: f64, burst: u32) -> Result<governor::Quota, SettingError> {
    const LONGEST_FILL: f64 = 10.0 * 365.0 * 86_400.0;
    let period = ((1.0 / 86_400.0..=1e9).contains(&per_second)
        && f64::from(burst) / per_second <= LONGEST_FILL)
        .then(|| Duration::from_secs_f64(per_second.recip()));
    let rate = period.and_then(governor::Quota::with_period).zip(NonZeroU32::new(burst));
    let Some((rate, burst)) = rate else {
        return Err(SettingError(format!(
            "a bucket can't hold {burst} tokens and gain {per_second} a second"
        )));
    };
    Ok(rate.allow_burst(burst))
}

/// Token buckets by key, such as account, Region and operation. Clones share them.
///
/// A bucket starts full, so the first second can admit the burst and a second's refill together.
///
/// ```
/// use ninefold_retry::TokenBuckets;
///
/// // EC2's bucket for RunInstances holds 5 tokens, and gains 2 a second.
/// let buckets = TokenBuckets::new(2.0, 5)?;
/// let key = ("111122223333", "eu-west-1", "RunInstances");
/// assert_eq!((0..9).filter(|_| buckets.try_take(&key).is_ok()).count(), 5);
/// # Ok::<(), ninefold_retry::SettingError>(())
/// ```
#[derive(Clone)]
pub struct TokenBuckets<K> {
    rate: governor::Quota,
    buckets: Arc<Cache<K, Arc<Bucket>>>,
}

impl<K: Hash + Eq + Clone> TokenBuckets<K> {
    /// Buckets that hold `burst` tokens and gain `per_second`, for up to 10,000 keys.
    ///
    /// # Errors
    ///
    /// If the burst is zero, the rate is not from one a day to a billion a second, or a bucket would take over ten years to fill.
    pub fn new(per_second: f64, burst: u32) -> Result<Self, SettingError> {
        Ok(Self { rate: rate_of(per_second, burst)?, buckets: Arc::new(Cache::new(USUAL_KEYS)) })
    }

    /// New buckets at the same rate, for up to so many keys.
    #[must_use]
    pub fn with_most_keys(self, keys: NonZeroUsize) -> Self {
        Self { buckets: Arc::new(Cache::new(keys.get())), ..self }
    }

    /// The number of keys that are kept now.
    pub fn keys(&self) -> usize {
        self.buckets.len()
    }

    /// Takes a token.
    ///
    /// # Errors
    ///
    /// How long it is until there will be one.
    pub fn try_take(&self, key: &K) -> Result<(), Duration> {
        let bucket = get_or_insert(&self.buckets, key, || {
            Arc::new(Bucket::direct_with_clock(self.rate, DriverClock))
        });
        bucket.check().map_err(|refusal| refusal.wait_time_from(clock::now()))
    }

    /// Waits for a token, which paces a client.
    #[cfg(feature = "tokio")]
    pub async fn take(&self, key: &K) {
        while let Err(wait) = self.try_take(key) {
            tokio::time::sleep(wait).await;
        }
    }

    /// The same on this thread.
    pub fn take_blocking(&self, key: &K) {
        while let Err(wait) = self.try_take(key) {
            std::thread::sleep(wait);
        }
    }
}

impl<K> fmt::Debug for TokenBuckets<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenBuckets").field("rate", &self.rate).finish_non_exhaustive()
    }
}
