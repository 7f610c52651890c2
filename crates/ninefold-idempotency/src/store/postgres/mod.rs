//! Records in a PostgreSQL table, on the server's clock. Each request is one statement and one round trip.

use std::fmt;
use std::sync::Arc;

use futures_util::future::join;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row, Transaction};

use super::{
    Claimed, FORMAT, Outcome, Record, Request, SWEEP_BATCH, Store, StoreError, is_sweep_due, millis,
};
use crate::Idempotency;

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

#[derive(Debug)]
struct Statements {
    create: String,
    claim: String,
    renew: String,
    complete: String,
    release: String,
    forget: String,
    sweep: String,
}

impl Statements {
    fn for_table(name: &str) -> Self {
        // Unicode escapes leave no quote or dollar sign that could end the name, or the block round it.
        let quoted = |name: &str| {
            let escape = |character: char| match character {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => character.to_string(),
                _ => format!("\\+{:06X}", u32::from(character)),
            };
            format!("U&\"{}\"", name.chars().map(escape).collect::<String>())
        };
        let table = name.split('.').map(quoted).collect::<Vec<_>>().join(".");
        let index = quoted(&format!("{}_expiry", name.rsplit('.').next().unwrap_or(name)));
        // `now()` stands still inside a transaction.
        let now = "statement_timestamp()";
        let after = |parameter: u8| format!("{now} + ${parameter} * interval '1 millisecond'");
        let (lease_end, expiry) = (after(3), after(4));
        let is_open = "coalesce(r.result, r.not_stored) IS NULL";
        let yields = format!(
            "coalesce(r.expires_at <= {now} OR ({is_open} AND (r.owner = $2 OR (r.lease_until <= {now}
                AND $3 IS NOT NULL AND r.fingerprint = $5 AND r.format = {FORMAT}))), false)"
        );
        Self {
            // Without the lock, two sessions that both find the table missing collide.
            create: format!(
                "DO $$ BEGIN
                    PERFORM pg_advisory_xact_lock(hashtextextended('ninefold_idempotency', 0));
                    CREATE TABLE IF NOT EXISTS {table} (
                        id text PRIMARY KEY, format integer NOT NULL, owner text NOT NULL,
                        fingerprint text NOT NULL, lease_until timestamptz, expires_at timestamptz NOT NULL,
                        not_stored text, result text);
                    CREATE INDEX IF NOT EXISTS {index} ON {table} (expires_at);
                END $$"
            ),
            // A claim in an open transaction can't be seen, and an insert would wait for it. Its lock can be.
            claim: format!(
                "WITH taken AS (
                    SELECT format, fingerprint, result, not_stored FROM {table} r WHERE id = $1 AND NOT {yields}
                ), claimed AS (
                    INSERT INTO {table} AS r (id, format, owner, fingerprint, lease_until, expires_at)
                    SELECT $1, {FORMAT}, $2, $5, {lease_end}, {expiry}
                    WHERE CASE WHEN EXISTS (SELECT FROM taken) THEN false
                        ELSE pg_try_advisory_xact_lock(hashtextextended($1, {seed})) END
                    ON CONFLICT (id) DO UPDATE SET format = {FORMAT}, owner = $2, fingerprint = $5,
                        lease_until = {lease_end}, expires_at = {expiry}, result = NULL, not_stored = NULL
                    WHERE {yields} RETURNING 1
                )
                SELECT EXISTS (SELECT FROM claimed), taken.* FROM (SELECT) one LEFT JOIN taken ON true",
                seed = name.bytes().fold(0_u32, |seed, byte| seed.wrapping_mul(31) ^ u32::from(byte)),
            ),
            renew: format!(
                "UPDATE {table} r SET lease_until = {lease_end}, expires_at = {expiry}
                WHERE id = $1 AND owner = $2 AND {is_open} RETURNING 1"
            ),
            complete: format!(
                "UPDATE {table} r SET expires_at = {},
                    result = CASE WHEN {is_open} THEN $4 ELSE result END,
                    not_stored = CASE WHEN {is_open} THEN $5 ELSE not_stored END
                WHERE id = $1 AND owner = $2 RETURNING 1",
                after(3)
            ),
            release: format!("DELETE FROM {table} r WHERE id = $1 AND owner = $2 AND {is_open}"),
            forget: format!("DELETE FROM {table} WHERE id = $1"),
            sweep: format!(
                "DELETE FROM {table} WHERE id = ANY (ARRAY(
                    SELECT id FROM {table} WHERE expires_at <= {now} LIMIT {SWEEP_BATCH} FOR UPDATE SKIP LOCKED
                )) RETURNING 1"
            ),
        }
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

impl<C> Idempotency<Postgres<C>> {
    /// Runs inside your transaction, so that the work's writes and the record commit together or not at all.
    ///
    /// Commit if the run succeeds or gives [`ResultNotStored`](crate::Error::ResultNotStored), and otherwise roll back.
    ///
    /// ```
    /// use ninefold_idempotency::{Idempotency, Key, store::Postgres};
    /// use tokio_postgres::Client;
    ///
    /// async fn pay(payments: &Idempotency<Postgres<Client>>, client: &mut Client, key: Key, cents: i64)
    /// -> Result<u64, Box<dyn std::error::Error>> {
    ///     let transaction = client.transaction().await?;
    ///     let debit = async |_| transaction.execute("INSERT INTO debits VALUES ($1)", &[&cents]).await;
    ///     let rows = payments.within(&transaction).run(key, &cents, debit).await?;
    ///     transaction.commit().await?;
    ///     Ok(rows)
    /// }
    /// ```
    pub fn within<'a, 'b>(
        &self,
        transaction: &'a Transaction<'b>,
    ) -> Idempotency<Postgres<&'a Transaction<'b>>> {
        let statements = Arc::clone(&self.store.statements);
        self.on(Postgres { client: Arc::new(transaction), statements })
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
