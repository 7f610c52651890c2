//! Where records are kept: one trait, and a store for each feature.

#[cfg(feature = "dynamodb")]
mod dynamodb;
mod error;
#[cfg(feature = "memory")]
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::time::Duration;

#[cfg(feature = "dynamodb")]
pub use self::dynamodb::{Attributes, DynamoDb};
pub use self::error::StoreError;
#[cfg(feature = "memory")]
pub use self::memory::Memory;
#[cfg(feature = "postgres")]
pub use self::postgres::{Parameters, Postgres, PostgresClient};
#[cfg(feature = "redis")]
pub use self::redis::Redis;
#[cfg(feature = "sqlite")]
pub use self::sqlite::Sqlite;

/// The version of the records that this release writes.
pub const FORMAT: i32 = 1;

/// Far beyond any real setting, and near enough for every store's arithmetic.
pub(crate) const LONGEST: Duration = Duration::from_hours(10 * 365 * 24);

/// One worker's dealings with one record.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub id: &'a str,
    /// Drawn at random for each run.
    pub owner: &'a str,
    /// The payload's hash.
    pub fingerprint: &'a str,
    /// How long a claim or a renewal holds. With `None`, it neither takes over nor is taken over.
    pub lease: Option<Duration>,
    /// How long a record is kept after its completion, or after the end of its lease.
    pub retention: Duration,
}

impl Request<'_> {
    /// How long a claim or a renewal keeps the record from expiring.
    pub fn lifetime(&self) -> Duration {
        self.lease.unwrap_or_default().saturating_add(self.retention)
    }
}

/// The answer to a claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claimed {
    Yours,
    Taken(Record),
}

/// What stands in a claim's way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub format: i32,
    /// `None` matches every payload.
    pub fingerprint: Option<String>,
    /// `None` while the work is in progress.
    pub outcome: Option<Outcome>,
}

impl Record {
    /// A record that another worker is changing, and that can't be read just now.
    pub const CONTENDED: Self = Self { format: FORMAT, fingerprint: None, outcome: None };
}

/// How work that succeeded is remembered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// As JSON.
    Result(String),
    /// The reason why the result is not kept.
    NotStored(String),
}

impl Outcome {
    /// From a record's two fields, of which at most one is set.
    pub fn of_fields(result: Option<String>, not_stored: Option<String>) -> Option<Self> {
        result.map(Self::Result).or(not_stored.map(Self::NotStored))
    }

    /// The result's field, and the reason's.
    pub fn fields(&self) -> (Option<&str>, Option<&str>) {
        match self {
            Self::Result(json) => (Some(json), None),
            Self::NotStored(reason) => (None, Some(reason)),
        }
    }
}

/// How keys and payloads are hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    Native,
    #[cfg(feature = "dynamodb")]
    PowertoolsPython,
    #[cfg(feature = "dynamodb")]
    PowertoolsTypeScript,
}

impl Dialect {
    pub(crate) fn is_python(self) -> bool {
        #[cfg(feature = "dynamodb")]
        return self == Self::PowertoolsPython;
        #[cfg(not(feature = "dynamodb"))]
        false
    }

    pub(crate) fn is_typescript(self) -> bool {
        self != Self::Native && !self.is_python()
    }
}

/// Keeps records. Each method is atomic, and does no harm if it arrives twice or late.
///
/// So if the client's clock sets a lease's end, a claim or renewal must never move its owner's end back.
///
/// Check an implementation of your own with the `conformance` feature.
pub trait Store: Send + Sync {
    /// Writes a record in progress, or gives the one that is in the way.
    ///
    /// It may replace a record that has expired, and one in progress that has this owner. If the
    /// request has a lease, it may also replace one in progress of this format and fingerprint whose
    /// lease has ended.
    fn claim(
        &self,
        request: Request<'_>,
    ) -> impl Future<Output = Result<Claimed, StoreError>> + Send;

    /// Starts the lease again. `false` unless the record is in progress and has this owner.
    fn renew(&self, request: Request<'_>) -> impl Future<Output = Result<bool, StoreError>> + Send;

    /// Sets the outcome, unless there is one. `false` unless the record has this owner.
    fn complete(
        &self,
        request: Request<'_>,
        outcome: &Outcome,
    ) -> impl Future<Output = Result<bool, StoreError>> + Send;

    /// Deletes the record, if it is in progress and has this owner.
    fn release(&self, request: Request<'_>) -> impl Future<Output = Result<(), StoreError>> + Send;

    /// Deletes a record, whoever's it is.
    fn forget(&self, id: &str) -> impl Future<Output = Result<(), StoreError>> + Send;

    /// Deletes the records that have expired, and counts them.
    fn sweep(&self) -> impl Future<Output = Result<u64, StoreError>> + Send;

    fn dialect(&self) -> Dialect {
        Dialect::Native
    }

    /// Whether the work's effect commits with the record, so that a failure to record it undoes it.
    fn is_transaction(&self) -> bool {
        false
    }
}

impl<S: Store> Store for &S {
    fn claim(
        &self,
        request: Request<'_>,
    ) -> impl Future<Output = Result<Claimed, StoreError>> + Send {
        S::claim(self, request)
    }

    fn renew(&self, request: Request<'_>) -> impl Future<Output = Result<bool, StoreError>> + Send {
        S::renew(self, request)
    }

    fn complete(
        &self,
        request: Request<'_>,
        outcome: &Outcome,
    ) -> impl Future<Output = Result<bool, StoreError>> + Send {
        S::complete(self, request, outcome)
    }

    fn release(&self, request: Request<'_>) -> impl Future<Output = Result<(), StoreError>> + Send {
        S::release(self, request)
    }

    fn forget(&self, id: &str) -> impl Future<Output = Result<(), StoreError>> + Send {
        S::forget(self, id)
    }

    fn sweep(&self) -> impl Future<Output = Result<u64, StoreError>> + Send {
        S::sweep(self)
    }

    fn dialect(&self) -> Dialect {
        S::dialect(self)
    }

    fn is_transaction(&self) -> bool {
        S::is_transaction(self)
    }
}

#[cfg(any(feature = "dynamodb", feature = "postgres", feature = "redis", feature = "sqlite"))]
fn millis(time: Duration) -> i64 {
    i64::try_from(time.min(LONGEST * 100).as_millis()).unwrap_or_default()
}

#[cfg(any(feature = "dynamodb", feature = "sqlite"))]
fn unix_millis() -> i64 {
    millis(std::time::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// The most records that one sweep on the side deletes. It far outruns the records that are added.
#[cfg(any(feature = "postgres", feature = "sqlite"))]
const SWEEP_BATCH: i64 = 512;

/// By chance and not by count, so that short-lived processes take their share.
#[cfg(any(feature = "postgres", feature = "sqlite"))]
fn is_sweep_due() -> bool {
    fastrand::u8(..64) == 0
}
