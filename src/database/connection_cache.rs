//! Keeps one connection out of the pool, for a task that runs statements back to back.
//!
//! The pool pings each released connection and then hands out another one. Reusing a connection
//! saves that round trip, and keeps one Postgres process in the CPU's caches.

use std::sync::Mutex;
use std::time::Instant;

use sqlx::pool::PoolConnection;
use sqlx::{Connection, PgConnection, Postgres};

use super::{Database, PING_AFTER_IDLE};
use crate::error::Result;

pub struct ConnectionCache {
    database: Database,
    idle: Mutex<Option<IdleConnection>>,
}

struct IdleConnection {
    connection: PoolConnection<Postgres>,
    /// The monitor's generation before the connection was acquired.
    generation: u64,
    released_at: Instant,
}

impl ConnectionCache {
    pub fn new(database: Database) -> Self {
        Self {
            database,
            idle: Mutex::default(),
        }
    }

    /// Runs `operation` on the cached connection if that was just used, or else on a pooled one.
    /// The connection is cached only if `operation` succeeds.
    pub async fn run<T>(
        &self,
        operation: impl AsyncFnOnce(&mut PgConnection) -> Result<T>,
    ) -> Result<T> {
        let generation = self.database.monitor().generation();
        let idle = self.idle.lock().unwrap().take();
        let usable = idle.filter(|idle| {
            idle.generation == generation && idle.released_at.elapsed() < PING_AFTER_IDLE
        });
        let mut connection = match usable {
            Some(idle) => idle.connection,
            None => self.database.pool().acquire().await?,
        };

        let output = operation(&mut connection).await?;
        connection.shrink_buffers();
        *self.idle.lock().unwrap() = Some(IdleConnection {
            connection,
            generation,
            released_at: Instant::now(),
        });
        Ok(output)
    }
}
