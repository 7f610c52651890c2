//! Records in Redis or Valkey: a hash for each, changed only by scripts, on the server's clock.

use std::fmt;
use std::sync::{Arc, LazyLock};

use redis::aio::ConnectionLike;
use redis::{Cmd, FromRedisValue, RedisError, RetryMethod, Script};

use super::{Claimed, FORMAT, Outcome, Record, Request, Store, StoreError, millis};

/// The arguments start with the owner, the lease (-1 for none) and the lifetime.
const LEASING: &str = "
    local function now()
        local time = redis.call('TIME')
        return time[1] * 1000 + math.floor(time[2] / 1000)
    end
    local function lease(...)
        local ends = ARGV[2] == '-1' and '' or string.format('%.0f', now() + ARGV[2])
        redis.call('HSET', KEYS[1], 'lease_until', ends, ...)
        redis.call('PEXPIRE', KEYS[1], ARGV[3])
    end";
const READING: &str = "
    local format, owner, fingerprint, lease_until, result, not_stored = unpack(redis.call('HMGET',
        KEYS[1], 'format', 'owner', 'fingerprint', 'lease_until', 'result', 'not_stored'))
    local is_open, is_mine = not (result or not_stored), owner == ARGV[1]";

fn script(parts: &[&str]) -> Script {
    let format = format!("local FORMAT = '{FORMAT}'");
    Script::new(&[&format, &*parts.concat()].concat())
}

/// One string is quicker to read than a list. Only its last part can hold a space.
static CLAIM: LazyLock<Script> = LazyLock::new(|| {
    let replay = "
        if result then return format .. ' ' .. fingerprint .. ' R' .. result end";
    let body = "
        if not format or (is_open and (is_mine or (ARGV[2] ~= '-1' and format == FORMAT
            and fingerprint == ARGV[4] and (tonumber(lease_until) or math.huge) <= now()))) then
            lease('format', FORMAT, 'owner', ARGV[1], 'fingerprint', ARGV[4])
            return false
        end
        return format .. ' ' .. (fingerprint or '') .. ' ' .. (not_stored and 'N' .. not_stored or '')";
    script(&[READING, replay, LEASING, body])
});
static RENEW: LazyLock<Script> = LazyLock::new(|| {
    script(&[READING, LEASING, " if is_open and is_mine then lease() return 1 end return 0"])
});
static COMPLETE: LazyLock<Script> = LazyLock::new(|| {
    let body = "
        if is_open and is_mine then
            redis.call('HSET', KEYS[1], ARGV[3], ARGV[4])
            redis.call('PEXPIRE', KEYS[1], ARGV[2])
        end
        return is_mine and 1 or 0";
    script(&[READING, body])
});
static RELEASE: LazyLock<Script> = LazyLock::new(|| {
    script(&[READING, " if is_open and is_mine then redis.call('DEL', KEYS[1]) end"])
});

/// Records under the keys `idempotency:<id>`, which the server expires.
///
/// Give it a `ConnectionManager` or a cluster connection, since those reconnect. A server that
/// evicts keys, or fails over to a replica that lags, forgets records and so allows reruns.
#[derive(Clone)]
pub struct Redis<C> {
    connection: C,
    prefix: Arc<str>,
}

impl<C: ConnectionLike + Clone + Send + Sync> Redis<C> {
    pub fn new(connection: C) -> Self {
        Self { connection, prefix: "idempotency:".into() }
    }

    /// Starts each key with this, in place of `idempotency:`.
    #[must_use]
    pub fn with_prefix(self, prefix: &str) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    fn key(&self, id: &str) -> String {
        [&self.prefix, id].concat()
    }

    /// Built here in one buffer, since a `ScriptInvocation` allocates for each argument.
    fn owned(&self, script: &Script, request: Request<'_>) -> Cmd {
        let mut call = Cmd::with_capacity(10, 256);
        call.arg("EVALSHA")
            .arg(script.get_hash())
            .arg("1")
            .arg(self.key(request.id))
            .arg(request.owner);
        call
    }

    fn leased(&self, script: &Script, request: Request<'_>) -> Cmd {
        let mut call = self.owned(script, request);
        call.arg(request.lease.map_or(-1, millis)).arg(millis(request.lifetime()));
        call
    }

    async fn send<T: FromRedisValue>(&self, script: &Script, call: &Cmd) -> Result<T, StoreError> {
        let mut connection = self.connection.clone();
        match call.query_async(&mut connection).await {
            Err(error) if error.code() == Some("NOSCRIPT") => {
                Box::pin(script.load_async(&mut connection)).await?;
                Ok(call.query_async(&mut connection).await?)
            }
            answer => Ok(answer?),
        }
    }
}

fn record_of(mut reply: String) -> Option<Record> {
    let (format, rest) = reply.split_once(' ')?;
    let (fingerprint, outcome) = rest.split_once(' ')?;
    let (format, fingerprint) = (format.parse().ok()?, Some(fingerprint.to_owned()));
    let (mark, marked_at) = (outcome.bytes().next(), reply.len() - outcome.len());
    let kind = match mark {
        Some(b'R') => Outcome::Result,
        Some(b'N') => Outcome::NotStored,
        _ => return Some(Record { format, fingerprint, outcome: None }),
    };
    reply.drain(..=marked_at);
    Some(Record { format, fingerprint, outcome: Some(kind(reply)) })
}

impl<C: ConnectionLike + Clone + Send + Sync> Store for Redis<C> {
    async fn claim(&self, request: Request<'_>) -> Result<Claimed, StoreError> {
        let mut call = self.leased(&CLAIM, request);
        let reply: Option<String> = self.send(&CLAIM, call.arg(request.fingerprint)).await?;
        let Some(reply) = reply else { return Ok(Claimed::Yours) };
        let foreign = || StoreError::permanent(format!("{} is no record", self.key(request.id)));
        record_of(reply).map(Claimed::Taken).ok_or_else(foreign)
    }

    async fn renew(&self, request: Request<'_>) -> Result<bool, StoreError> {
        self.send(&RENEW, &self.leased(&RENEW, request)).await
    }

    async fn complete(&self, request: Request<'_>, outcome: &Outcome) -> Result<bool, StoreError> {
        let (field, text) = match outcome {
            Outcome::Result(json) => ("result", json),
            Outcome::NotStored(reason) => ("not_stored", reason),
        };
        let mut call = self.owned(&COMPLETE, request);
        self.send(&COMPLETE, call.arg(millis(request.retention)).arg(field).arg(text)).await
    }

    async fn release(&self, request: Request<'_>) -> Result<(), StoreError> {
        self.send(&RELEASE, &self.owned(&RELEASE, request)).await
    }

    async fn forget(&self, id: &str) -> Result<(), StoreError> {
        Ok(redis::cmd("DEL").arg(self.key(id)).exec_async(&mut self.connection.clone()).await?)
    }

    /// The server has deleted them already.
    async fn sweep(&self) -> Result<u64, StoreError> {
        Ok(0)
    }
}

impl<C> fmt::Debug for Redis<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redis").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}

impl From<RedisError> for StoreError {
    fn from(error: RedisError) -> Self {
        match error.retry_method() {
            RetryMethod::NoRetry if !error.is_io_error() => Self::permanent(error),
            _ => Self::transient(error),
        }
    }
}
