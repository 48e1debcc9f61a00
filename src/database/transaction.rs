//! Transactions, and the settings that they begin with.

use std::ops::{Deref, DerefMut};

use sqlx::{AssertSqlSafe, PgConnection, Postgres};

use super::{Database, Partitions};
use crate::error::Result;

/// The timeouts release the locks of a server that stalls, and end a statement that it abandoned.
const BEGIN_SQL: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '5s';
    SET LOCAL statement_timeout = '60s';";

/// Makes the commit wait for the disk even if the database's default is asynchronous commit.
const DURABLE_COMMIT_SQL: &str = "
    SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') = 'off';";

/// "Query plans" in `docs/storage.md` explains these settings.
const INDEX_SCANS_SQL: &str = "
    SET LOCAL enable_seqscan = off;
    SET LOCAL enable_bitmapscan = off;
    SET LOCAL enable_sort = off;
    SET LOCAL jit = off;";
const PLAN_ONCE_SQL: &str = "SET LOCAL plan_cache_mode = force_generic_plan;";
/// Citus cannot use a generic plan. Its workers plan each statement, so they need the settings. It
/// caches one connection to each worker, and would open further ones for a single statement.
const CITUS_SQL: &str = "
    SET LOCAL citus.max_adaptive_executor_pool_size = 1;
    SET LOCAL citus.propagate_set_commands = 'local';";

/// An open transaction, which dereferences to its connection. Dropping it rolls it back.
pub struct Transaction {
    inner: sqlx::Transaction<'static, Postgres>,
    pub partitions: Partitions,
}

impl Database {
    /// Begins a durable transaction with the default planner settings.
    pub async fn begin(&self) -> Result<Transaction> {
        self.begin_with(DURABLE_COMMIT_SQL).await
    }

    /// Begins a durable transaction that uses index scans only, for tables that grow with traffic.
    pub async fn begin_indexed(&self) -> Result<Transaction> {
        self.begin_with_index_scans(DURABLE_COMMIT_SQL).await
    }

    /// Begins a transaction that only reads, and uses index scans only. Drop it to end it.
    pub async fn begin_indexed_read(&self) -> Result<Transaction> {
        self.begin_with_index_scans("").await
    }

    async fn begin_with_index_scans(&self, settings_sql: &str) -> Result<Transaction> {
        if !self.partitions.is_distributed() {
            let sql = [settings_sql, PLAN_ONCE_SQL, INDEX_SCANS_SQL].concat();
            return self.begin_with(&sql).await;
        }
        let sql = [settings_sql, CITUS_SQL].concat();
        let mut transaction = self.begin_with(&sql).await?;
        // Citus forwards the whole query that contains a setting, so this one has no `BEGIN`.
        sqlx::raw_sql(INDEX_SCANS_SQL)
            .execute(transaction.connection())
            .await?;
        Ok(transaction)
    }

    async fn begin_with(&self, settings_sql: &str) -> Result<Transaction> {
        let sql = [BEGIN_SQL, settings_sql].concat();
        Ok(Transaction {
            inner: self.pool().begin_with(AssertSqlSafe(sql)).await?,
            partitions: self.partitions.clone(),
        })
    }
}

impl Transaction {
    /// Returns the connection, as the executor of a query.
    pub fn connection(&mut self) -> &mut PgConnection {
        &mut self.inner
    }

    pub async fn commit(self) -> sqlx::Result<()> {
        self.inner.commit().await
    }

    pub async fn rollback(self) -> sqlx::Result<()> {
        self.inner.rollback().await
    }
}

impl Deref for Transaction {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.inner
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.inner
    }
}
