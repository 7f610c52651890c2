//! A run inside the caller's PostgreSQL transaction.

use tokio_postgres::Transaction;

use crate::Idempotency;
use crate::store::Postgres;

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
        self.on(self.store.through(transaction))
    }
}
