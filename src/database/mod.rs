//! Connections to Postgres, and transactions.
//!
//! No setting or lock outlives a transaction, so a connection pooler can run in between.
//!
//! # Lock order
//!
//! A transaction that locks several of these takes them in this order:
//!
//! 1. `workspaces`, or `workspaces::lock_events`
//! 2. `workflows`, `tokens`
//! 3. `events`, `queue`, `deliveries`
//! 4. `endpoints`
//!
//! An endpoint update is the exception: it holds its endpoint while it reschedules retries, so it
//! locks `queue` rows with `SKIP LOCKED` and never waits for them.
//!
//! Publishing, recording and replaying lock many rows of one table in the order of their input, so
//! each retries after a deadlock.

mod batcher;
mod connection_cache;
mod distribute;
pub mod embedded;
pub mod installation;
mod migrate;
mod monitor;
mod partitions;
mod transaction;
mod url;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, PgConnection, PgPool};

pub use self::batcher::{BatchHandler, BatchSize, Batcher};
pub use self::connection_cache::ConnectionCache;
pub use self::distribute::distribute;
pub use self::migrate::migrate;
pub use self::monitor::{DatabaseMonitor, DatabaseStatus};
pub use self::partitions::{Partition, Partitions};
pub use self::transaction::Transaction;
pub use self::url::parse_database_url;

/// The oldest supported major version of Postgres.
const MIN_POSTGRES_VERSION: u32 = 15;

/// How long a request waits for a pooled connection before it fails as unavailable.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);

/// A connection that was idle for longer is pinged before use. Others skip that round trip.
const PING_AFTER_IDLE: Duration = Duration::from_millis(500);
const PING_TIMEOUT: Duration = Duration::from_secs(1);

/// A connection pool. Clones share the pool.
#[derive(Clone)]
pub struct Database {
    current: Arc<Mutex<GenerationPool>>,
    max_connections: u32,
    monitor: Arc<DatabaseMonitor>,
    partitions: Partitions,
}

/// The connections that were opened during one of the monitor's generations.
struct GenerationPool {
    generation: u64,
    pool: PgPool,
}

impl Database {
    /// Creates a pool that connects on demand.
    pub fn new(
        monitor: &Arc<DatabaseMonitor>,
        partitions: &Partitions,
        max_connections: u32,
    ) -> Self {
        Self {
            current: Arc::new(Mutex::new(GenerationPool::new(monitor, max_connections))),
            max_connections,
            monitor: monitor.clone(),
            partitions: partitions.clone(),
        }
    }

    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }

    pub fn monitor(&self) -> &Arc<DatabaseMonitor> {
        &self.monitor
    }

    /// Returns the pool, for statements outside a transaction.
    ///
    /// After an outage the whole pool is replaced. sqlx pings a released connection without a
    /// timeout, so one that has gone silent would keep its slot in the old pool.
    pub fn pool(&self) -> PgPool {
        let mut current = self.current.lock().unwrap();
        if current.generation != self.monitor.generation() {
            *current = GenerationPool::new(&self.monitor, self.max_connections);
        }
        current.pool.clone()
    }
}

impl GenerationPool {
    fn new(monitor: &DatabaseMonitor, max_connections: u32) -> Self {
        let pool = PgPoolOptions::new()
            .max_connections(max_connections)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(false)
            .before_acquire(|connection, metadata| {
                Box::pin(check_connection(connection, metadata.idle_for))
            })
            .after_release(|connection, _| {
                // Otherwise each connection keeps buffers as large as its largest statement.
                connection.shrink_buffers();
                Box::pin(async { Ok(true) })
            })
            .connect_lazy_with(monitor.connect_options.clone());
        Self {
            generation: monitor.generation(),
            pool,
        }
    }
}

/// Pings a connection that has been idle. After an error, the pool closes it without waiting.
async fn check_connection(connection: &mut PgConnection, idle_for: Duration) -> sqlx::Result<bool> {
    if idle_for >= PING_AFTER_IDLE {
        let result = tokio::time::timeout(PING_TIMEOUT, connection.ping()).await;
        result.map_err(std::io::Error::from)??;
    }
    Ok(true)
}

/// Collects one field of every row, to bind as an array parameter of `unnest`.
pub fn collect_column<'a, Row, T>(rows: &'a [Row], get_field: impl FnMut(&'a Row) -> T) -> Vec<T> {
    rows.iter().map(get_field).collect()
}

/// Converts the one-based number of `WITH ORDINALITY` to an index into the input.
pub fn ordinal_to_index(ordinal: i64) -> usize {
    ordinal as usize - 1
}
