//! Watches Postgres through a dedicated connection, to detect what a pool cannot.
//!
//! After a failover, open connections can stay usable but read-only, or stop responding without
//! being closed. The monitor's connection shares their fate, so when it does, the pools discard
//! theirs.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::error::{DatabaseTimeout, Error, Result};

const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// The check takes no lock and reads no table, so even a busy Postgres responds much sooner.
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);

/// The result of the latest check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DatabaseStatus {
    Writable,
    /// It is a standby, or `default_transaction_read_only` is on.
    ReadOnly,
    Unreachable,
}

/// The state that all pools of one server share.
pub struct DatabaseMonitor {
    pub(super) connect_options: PgConnectOptions,
    state: Mutex<MonitorState>,
    /// Aborts the operations in flight when open connections have stopped responding.
    connections_lost: Notify,
}

struct MonitorState {
    status: DatabaseStatus,
    /// Counts the changes of status.
    generation: u64,
}

impl DatabaseMonitor {
    /// Spawns the task that checks a database to which a write has just succeeded.
    pub fn start(connect_options: PgConnectOptions) -> Arc<Self> {
        let monitor = Arc::new(Self {
            connect_options,
            state: Mutex::new(MonitorState {
                status: DatabaseStatus::Writable,
                generation: 0,
            }),
            connections_lost: Notify::new(),
        });
        tokio::spawn(monitor.clone().run());
        monitor
    }

    pub fn status(&self) -> DatabaseStatus {
        self.state.lock().unwrap().status
    }

    /// Fails `operation` as unavailable after `limit`, or as soon as open connections are found to
    /// have stopped responding.
    pub async fn with_timeout<T, E: From<Error>>(
        &self,
        limit: Duration,
        operation: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let elapsed = tokio::select! {
            biased;
            result = operation => return result,
            () = self.connections_lost.notified() => CHECK_TIMEOUT,
            () = sleep(limit) => limit,
        };
        Err(Error::Unavailable(Arc::new(DatabaseTimeout(elapsed))).into())
    }

    /// Returns a number that changes whenever the open connections must no longer be used.
    pub(super) fn generation(&self) -> u64 {
        self.state.lock().unwrap().generation
    }

    /// Reconnects whenever a check fails, because only a new connection finds a new primary.
    async fn run(self: Arc<Self>) {
        loop {
            match timeout(
                CHECK_TIMEOUT,
                PgConnection::connect_with(&self.connect_options),
            )
            .await
            {
                Ok(Ok(connection)) => self.check_until_failure(connection).await,
                Ok(Err(error)) => self.set_status(DatabaseStatus::Unreachable, &error.to_string()),
                Err(_) => {
                    self.set_status(DatabaseStatus::Unreachable, "connecting timed out");
                    self.connections_lost.notify_waiters();
                }
            }
            sleep(CHECK_INTERVAL).await;
        }
    }

    async fn check_until_failure(&self, mut connection: PgConnection) {
        loop {
            match timeout(CHECK_TIMEOUT, is_read_only(&mut connection)).await {
                Ok(Ok(false)) => self.set_status(DatabaseStatus::Writable, ""),
                Ok(Ok(true)) => {
                    self.set_status(DatabaseStatus::ReadOnly, "transaction_read_only is on");
                    let _ = timeout(CHECK_TIMEOUT, connection.close()).await;
                    return;
                }
                Ok(Err(error)) => {
                    self.set_status(DatabaseStatus::Unreachable, &error.to_string());
                    return;
                }
                Err(_) => {
                    self.set_status(DatabaseStatus::Unreachable, "a query timed out");
                    self.connections_lost.notify_waiters();
                    return;
                }
            }
            sleep(CHECK_INTERVAL).await;
        }
    }

    /// Stores the result of a check. Every change of status invalidates the open connections: one
    /// that was opened during an outage may lead to the former primary.
    fn set_status(&self, status: DatabaseStatus, cause: &str) {
        let mut state = self.state.lock().unwrap();
        if state.status == status {
            return;
        }
        state.status = status;
        state.generation += 1;
        match status {
            DatabaseStatus::Writable => tracing::info!("the database is writable again"),
            DatabaseStatus::ReadOnly => tracing::warn!(cause, "the database is read-only"),
            DatabaseStatus::Unreachable => tracing::warn!(cause, "the database is unreachable"),
        }
    }
}

async fn is_read_only(connection: &mut PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar!(r#"SELECT current_setting('transaction_read_only')::boolean AS "value!""#)
        .fetch_one(connection)
        .await
}
