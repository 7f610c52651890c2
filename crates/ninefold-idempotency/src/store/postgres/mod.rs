//! Records in a PostgreSQL table, on the server's clock. Each request is one statement and one round trip.

mod statements;

use std::fmt;
use std::sync::Arc;

use futures_util::future::join;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row, Transaction};

use self::statements::Statements;
use super::{Claimed, Outcome, Record, Request, Store, StoreError, is_sweep_due, millis};

/// A statement's values, each with its type.
pub type Parameters<'a> = [(&'a (dyn ToSql + Sync), Type)];

/// What runs a statement. A `Client` never reconnects, so a service should implement this for its pool.
///
/// ```
/// use ninefold_idempotency::store::{Parameters, PostgresClient, StoreError};
/// # struct Pool;
/// # impl Pool { async fn get(&self) -> std::io::Result<tokio_postgres::Client> { todo!() } }
///
/// struct Pooled(Pool);
///
/// impl PostgresClient for Pooled {
///     async fn rows(&self, sql: &str, values: &Parameters<'_>) -> Result<Vec<tokio_postgres::Row>, StoreError> {
///         let client = self.0.get().await.map_err(StoreError::transient)?;
///         Ok(client.query_typed(sql, values).await?)
///     }
/// }
/// ```
pub trait PostgresClient: Send + Sync {
    /// Whether its statements commit only with the caller's own.
    const IS_TRANSACTION: bool = false;

    fn rows(
        &self,
        sql: &str,
        values: &Parameters<'_>,
    ) -> impl Future<Output = Result<Vec<Row>, StoreError>> + Send;
}

impl PostgresClient for Client {
    async fn rows(&self, sql: &str, values: &Parameters<'_>) -> Result<Vec<Row>, StoreError> {
        Ok(self.query_typed(sql, values).await?)
    }
}

impl PostgresClient for &Transaction<'_> {
    const IS_TRANSACTION: bool = true;

    /// An error aborts the transaction, so only a new one can try again.
    async fn rows(&self, sql: &str, values: &Parameters<'_>) -> Result<Vec<Row>, StoreError> {
        self.query_typed(sql, values).await.map_err(StoreError::permanent)
    }
}

/// Records in the table `ninefold_idempotency`. Its clones share the client.
///
/// It prepares no statement, so it works behind a pooler in transaction mode.
pub struct Postgres<C> {
    client: Arc<C>,
    statements: Arc<Statements>,
}

impl<C: PostgresClient> Postgres<C> {
    pub fn new(client: C) -> Self {
        Self::in_table(client, "ninefold_idempotency")
    }

    /// Uses another table. A dot sets off its schema, and case matters.
    pub fn in_table(client: C, table: &str) -> Self {
        Self { client: Arc::new(client), statements: Arc::new(Statements::for_table(table)) }
    }

    /// Creates the table and its index, if they are missing.
    ///
    /// # Errors
    ///
    /// If the server refuses.
    pub async fn create_table(&self) -> Result<(), StoreError> {
        self.client.rows(&self.statements.create, &[]).await.map(drop)
    }

    async fn sweep_a_batch(&self) -> Result<usize, StoreError> {
        Ok(self.client.rows(&self.statements.sweep, &[]).await?.len())
    }

    /// Every statement of an owner's starts with the id and the owner.
    async fn as_owner(
        &self,
        sql: &str,
        request: Request<'_>,
        more: &Parameters<'_>,
    ) -> Result<Vec<Row>, StoreError> {
        let first: &Parameters<'_> = &[(&request.id, Type::TEXT), (&request.owner, Type::TEXT)];
        self.client.rows(sql, &[first, more].concat()).await
    }
}

impl<C> Postgres<C> {
    /// The same table, through another client.
    pub(crate) fn through<D>(&self, client: D) -> Postgres<D> {
        Postgres { client: Arc::new(client), statements: Arc::clone(&self.statements) }
    }
}

impl<C: PostgresClient> Store for Postgres<C> {
    async fn claim(&self, request: Request<'_>) -> Result<Claimed, StoreError> {
        let (lease, lifetime) = (request.lease.map(millis), millis(request.lifetime()));
        let more: &Parameters<'_> =
            &[(&lease, Type::INT8), (&lifetime, Type::INT8), (&request.fingerprint, Type::TEXT)];
        let rows = self.as_owner(&self.statements.claim, request, more).await?;
        let row = rows.first().ok_or_else(|| StoreError::permanent("a claim gave no row"))?;
        Ok(match (row.try_get(0)?, row.try_get(1)?) {
            (true, _) => Claimed::Yours,
            (false, None) => Claimed::Taken(Record::CONTENDED),
            (false, Some(format)) => Claimed::Taken(Record {
                format,
                fingerprint: row.try_get(2)?,
                outcome: Outcome::of_fields(row.try_get(3)?, row.try_get(4)?),
            }),
        })
    }

    async fn renew(&self, request: Request<'_>) -> Result<bool, StoreError> {
        let (lease, lifetime) = (request.lease.map(millis), millis(request.lifetime()));
        let more: &Parameters<'_> = &[(&lease, Type::INT8), (&lifetime, Type::INT8)];
        Ok(!self.as_owner(&self.statements.renew, request, more).await?.is_empty())
    }

    async fn complete(&self, request: Request<'_>, outcome: &Outcome) -> Result<bool, StoreError> {
        let (retention, (result, not_stored)) = (millis(request.retention), outcome.fields());
        let more: &Parameters<'_> =
            &[(&retention, Type::INT8), (&result, Type::TEXT), (&not_stored, Type::TEXT)];
        let sweep = async {
            // In a transaction it would hold locks, and could abort it. The next takes what a failed one leaves.
            if !C::IS_TRANSACTION && is_sweep_due() {
                _ = self.sweep_a_batch().await;
            }
        };
        let (rows, ()) = join(self.as_owner(&self.statements.complete, request, more), sweep).await;
        Ok(!rows?.is_empty())
    }

    async fn release(&self, request: Request<'_>) -> Result<(), StoreError> {
        self.as_owner(&self.statements.release, request, &[]).await.map(drop)
    }

    async fn forget(&self, id: &str) -> Result<(), StoreError> {
        self.client.rows(&self.statements.forget, &[(&id, Type::TEXT)]).await.map(drop)
    }

    async fn sweep(&self) -> Result<u64, StoreError> {
        let mut total = 0;
        while let count @ 1.. = self.sweep_a_batch().await? {
            total += count as u64;
        }
        Ok(total)
    }

    fn is_transaction(&self) -> bool {
        C::IS_TRANSACTION
    }
}

impl<C> Clone for Postgres<C> {
    fn clone(&self) -> Self {
        Self { client: Arc::clone(&self.client), statements: Arc::clone(&self.statements) }
    }
}

impl<C> fmt::Debug for Postgres<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Postgres").finish_non_exhaustive()
    }
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        // The classes of a broken connection, a conflict, a lack of resources and a shutdown.
        let is_passing = |state: &SqlState| {
            ["08", "40", "53", "57"].iter().any(|it| state.code().starts_with(it))
        };
        if error.code().is_none_or(is_passing) {
            Self::transient(error)
        } else {
            Self::permanent(error)
        }
    }
}
