//! Token buckets on the fleet's server, refilled by its clock.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use quick_cache::sync::Cache;
use redis::Script;

use super::{Fleet, lock};
use crate::keyed::{USUAL_KEYS, get_or_insert};
use crate::{SettingError, TokenBuckets, clock};

/// A batch that is not used by then is dropped, so that idle processes can't save up a burst.
const SHELF_LIFE: Duration = Duration::from_secs(1);

/// Takes the rate, the burst and the tokens wanted. Answers with those given, and the microseconds until the next.
static TAKE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local rate, burst, time = ARGV[1] / 1e6, tonumber(ARGV[2]), redis.call('TIME')
        local now = time[1] * 1e6 + time[2]
        local last, at = unpack(redis.call('HMGET', KEYS[1], 'tokens', 'at'))
        local tokens = last and math.min(burst, last + math.max(0, now - at) * rate) or burst
        local given = math.min(tonumber(ARGV[3]), math.floor(tokens))
        tokens = tokens - given
        redis.call('HSET', KEYS[1], 'tokens', tokens, 'at', now)
        redis.call('PEXPIRE', KEYS[1], string.format('%.0f', (burst - tokens) / rate / 1000 + 1000))
        return {given, math.max(0, math.ceil((1 - tokens) / rate))}",
    )
});

/// Token buckets by key, which every process with the same name shares. Clones share a batch too.
///
/// Each token costs a round trip, unless they are taken [in batches](Self::in_batches_of). A refusal is
/// remembered until the next token is due.
#[derive(Clone)]
pub struct FleetBuckets {
    fleet: Fleet,
    prefix: Arc<str>,
    per_second: f64,
    burst: u32,
    batch: NonZeroU32,
    stocks: Arc<Cache<String, Arc<Mutex<Stock>>>>,
    local: TokenBuckets<String>,
}

/// What this process knows of one bucket.
#[derive(Default)]
struct Stock {
    tokens: u64,
    good_until: Duration,
    empty_until: Duration,
}

impl Stock {
    /// `None` if only the server can tell.
    fn take(&mut self, now: Duration) -> Option<Result<(), Duration>> {
        if now >= self.good_until {
            self.tokens = 0;
        }
        if self.tokens > 0 {
            self.tokens -= 1;
            return Some(Ok(()));
        }
        (now < self.empty_until).then(|| Err(self.empty_until - now))
    }
}

impl Fleet {
    /// Buckets under the keys `ninefold:bucket:<name>:<key>`. `local` is one process's share, for when the server is away.
    ///
    /// # Errors
    ///
    /// As [`TokenBuckets::new`].
    pub fn buckets(
        &self,
        name: &str,
        per_second: f64,
        burst: u32,
        local: TokenBuckets<String>,
    ) -> Result<FleetBuckets, SettingError> {
        crate::keyed::rate_of(per_second, burst)?;
        // Or else a key in `api` could spell one in `api:write`.
        let name = name.replace('%', "%25").replace(':', "%3A");
        Ok(FleetBuckets {
            fleet: self.clone(),
            prefix: format!("ninefold:bucket:{name}:").into(),
            per_second,
            burst,
            batch: NonZeroU32::MIN,
            stocks: Arc::new(Cache::new(USUAL_KEYS)),
            local,
        })
    }
}

impl FleetBuckets {
    /// Takes up to so many tokens in a round trip, and hands them out for a second. Those left over are lost.
    #[must_use]
    pub fn in_batches_of(self, batch: NonZeroU32) -> Self {
        Self { batch, ..self }
    }

    /// Takes a token.
    ///
    /// # Errors
    ///
    /// How long it is until there will be one.
    pub async fn try_take(&self, key: &str) -> Result<(), Duration> {
        let key = [&self.prefix, key].concat();
        let stock = get_or_insert(&self.stocks, &key, Arc::default);
        if let Some(answer) = lock(&stock).take(clock::now()) {
            return answer;
        }
        let mut call = TAKE.key(&key);
        call.arg(self.per_second).arg(self.burst).arg(self.batch.get());
        let Some((given, micros)) = self.fleet.ask(call).await else {
            return self.local.try_take(&key);
        };
        let (mut stock, now, wait) = (lock(&stock), clock::now(), Duration::from_micros(micros));
        stock.empty_until = now + wait;
        if given > 0 {
            stock.tokens += given;
            stock.good_until = now + SHELF_LIFE;
        }
        // Though the server had none, a concurrent call may have fetched a batch.
        stock.take(now).unwrap_or(Err(wait))
    }

    /// Waits for a token, which paces a client.
    pub async fn take(&self, key: &str) {
        while let Err(wait) = self.try_take(key).await {
            // A fleet that waits for the same token must not all ask for it at once.
            tokio::time::sleep(wait.mul_f64(1.0 + fastrand::f64())).await;
        }
    }
}

impl fmt::Debug for FleetBuckets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FleetBuckets").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}
