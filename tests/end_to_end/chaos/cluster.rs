//! The system under test and the faults that can be injected into it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use nix::sys::signal::Signal;
use rand::prelude::*;
use tokio::time::sleep;

use super::verifying_receiver::ReceiverMode;
use crate::support::{
    CitusWorkers, Database, DatabaseProxy, Postgres, Server, is_citus_enabled, wait_until,
};

/// A temporary failure of a server, of Postgres or of the receivers.
#[derive(Debug, Clone, Copy)]
pub enum Fault {
    KillServer,
    RestartServer,
    SuspendServer,
    CrashPostgres,
    /// Crashes a Citus worker. Without Citus, it is [`Self::CrashPostgres`].
    CrashWorker,
    FailOverPostgres,
    ReadOnlyPostgres,
    DropDatabaseConnections,
    SilenceDatabaseConnections,
    DropReceiverConnections,
    IntermittentReceiverErrors,
}

impl Fault {
    pub const ALL: [Self; 11] = [
        Self::KillServer,
        Self::RestartServer,
        Self::SuspendServer,
        Self::CrashPostgres,
        Self::CrashWorker,
        Self::FailOverPostgres,
        Self::ReadOnlyPostgres,
        Self::DropDatabaseConnections,
        Self::SilenceDatabaseConnections,
        Self::DropReceiverConnections,
        Self::IntermittentReceiverErrors,
    ];
}

/// Two servers on a dedicated Postgres instance.
pub struct Cluster {
    postgres: Postgres,
    /// The primary before the latest failover. It keeps serving its open connections, read-only.
    standby: Option<Postgres>,
    workers: Option<CitusWorkers>,
    proxy: DatabaseProxy,
    pub database: Database,
    pub servers: [Server; 2],
    /// Shared by all the receivers.
    pub receiver_mode: Arc<Mutex<ReceiverMode>>,
}

impl Cluster {
    /// Starts Postgres and both servers, with a retry schedule longer than any fault.
    pub async fn start() -> Self {
        let postgres = Postgres::start_dedicated().await;
        let proxy = DatabaseProxy::start(&postgres).await;
        let mut database = Database::create_in(&postgres).await;
        let mut workers = None;
        if is_citus_enabled() {
            let workers = workers.insert(CitusWorkers::start().await);
            database.add_workers(&postgres, workers).await;
            database.distribute_if_citus().await;
        }
        let database = database.connect_through(proxy.port);
        let retry_schedule = ["200ms"; 500].join(",");
        let env_vars = [("HOOKYARD_RETRY_SCHEDULE", retry_schedule.as_str())];
        let servers = tokio::join!(
            Server::start_with_database(&database, &env_vars),
            Server::start_with_database(&database, &env_vars)
        );
        Self {
            postgres,
            standby: None,
            workers,
            proxy,
            database,
            servers: servers.into(),
            receiver_mode: Arc::default(),
        }
    }

    /// Injects `fault` for a random duration. Recovery may still be in progress on return.
    pub async fn inject_fault(&mut self, fault: Fault, rng: &mut StdRng) {
        let server = self.servers.choose_mut(rng).unwrap();
        let duration = Duration::from_millis(rng.random_range(300..2000));
        match fault {
            Fault::KillServer => {
                server.stop(Signal::SIGKILL).await;
                sleep(duration).await;
                server.restart(&[]).await;
            }
            Fault::RestartServer => {
                server.stop(Signal::SIGTERM).await;
                sleep(duration).await;
                server.restart(&[]).await;
            }
            Fault::SuspendServer => {
                server.send_signal(Signal::SIGSTOP);
                // The range includes durations both shorter and longer than the server's lease.
                sleep(duration * 6).await;
                server.send_signal(Signal::SIGCONT);
            }
            Fault::CrashPostgres => crash_and_restart(&mut self.postgres, duration).await,
            Fault::CrashWorker => {
                let instance = match &mut self.workers {
                    Some(workers) => workers.instances.choose_mut(rng).unwrap(),
                    None => &mut self.postgres,
                };
                crash_and_restart(instance, duration).await;
            }
            Fault::FailOverPostgres => {
                let new_primary = self.postgres.fail_over().await;
                sleep(duration).await;
                self.proxy.redirect(&new_primary);
                self.standby = Some(std::mem::replace(&mut self.postgres, new_primary));
            }
            Fault::ReadOnlyPostgres => {
                self.database.set_read_only(true).await;
                sleep(duration).await;
                self.database.set_read_only(false).await;
            }
            Fault::SilenceDatabaseConnections => {
                self.proxy.silence_open_connections();
                sleep(duration).await;
            }
            Fault::DropDatabaseConnections => {
                let sql = "
                    SELECT pg_terminate_backend(pid)
                    FROM pg_stat_activity
                    WHERE datname = current_database() AND pid <> pg_backend_pid()";
                for _ in 0..4 {
                    self.database.execute_sql(sql).await;
                    sleep(duration / 4).await;
                }
            }
            Fault::DropReceiverConnections => {
                self.set_receiver_mode(ReceiverMode::CloseConnection);
                sleep(duration).await;
            }
            Fault::IntermittentReceiverErrors => {
                for mode in [
                    ReceiverMode::Reject(500),
                    ReceiverMode::Accept,
                    ReceiverMode::Reject(429),
                    ReceiverMode::Accept,
                    ReceiverMode::Reject(503),
                ] {
                    self.set_receiver_mode(mode);
                    sleep(duration / 4).await;
                }
            }
        }
        self.set_receiver_mode(ReceiverMode::Accept);
    }

    /// Sets how all the receivers respond.
    fn set_receiver_mode(&self, mode: ReceiverMode) {
        *self.receiver_mode.lock().unwrap() = mode;
    }

    /// Waits until the delivery and run queues are empty. It times out only if progress stops.
    pub async fn wait_for_empty_queues(&self) {
        // One statement, so that both counts share a snapshot: each queue inserts into the other.
        let sql = "
            SELECT (SELECT count(*) FROM hookyard.queue)
                 + (SELECT count(*) FROM hookyard.run_events)";
        let mut backlog = Vec::new();
        while backlog != ["0"] {
            sleep(Duration::from_millis(500)).await;
            let previous_backlog = backlog.clone();
            wait_until("the backlog to change", async || {
                backlog = self.database.query_strings(sql).await;
                backlog != previous_backlog
            })
            .await;
        }
    }
}

async fn crash_and_restart(postgres: &mut Postgres, downtime: Duration) {
    postgres.crash().await;
    sleep(downtime).await;
    postgres.start().await;
}
