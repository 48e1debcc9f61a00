//! The server's connection pools. Each kind of work has its own, so none can starve another.

use std::sync::Arc;

use sqlx::postgres::PgConnectOptions;

use crate::database::{Database, DatabaseMonitor, Partitions};
use crate::worker;

/// The concurrent batches: four of events, two of large events, and two of trigger requests.
const INGEST_CONNECTIONS: u32 = 8;
/// Anonymous callers can occupy four: two with unknown tokens, and two with trigger URLs.
const LOOKUP_CONNECTIONS: u32 = 5;
/// Most of a mutation's time is the wait for its commit, which concurrent ones share.
const QUERY_CONNECTIONS: u32 = 16;
const RUN_CONNECTIONS: u32 = 2;
const MAINTENANCE_CONNECTIONS: u32 = 2;

/// Pools open connections on demand, and close them after ten idle minutes. Each of the two event
/// writers keeps one.
pub struct Pools {
    pub monitor: Arc<DatabaseMonitor>,
    /// Stores published events and trigger requests.
    pub ingest: Database,
    /// Looks up tokens, trigger URLs and the catalog, which every kind of request needs.
    pub lookups: Database,
    /// Serves GraphQL and the portal.
    pub queries: Database,
    pub worker: Database,
    /// Starts and finishes workflow runs.
    pub runs: Database,
    /// Continues replays, and deletes data.
    pub maintenance: Database,
}

impl Pools {
    /// Creates the pools of a migrated database, and starts monitoring it.
    pub fn start(connect_options: PgConnectOptions, partitions: &Partitions) -> Self {
        let monitor = DatabaseMonitor::start(connect_options);
        Self {
            ingest: Database::new(&monitor, partitions, INGEST_CONNECTIONS),
            lookups: Database::new(&monitor, partitions, LOOKUP_CONNECTIONS),
            queries: Database::new(&monitor, partitions, QUERY_CONNECTIONS),
            worker: Database::new(&monitor, partitions, worker::DATABASE_CONNECTIONS),
            runs: Database::new(&monitor, partitions, RUN_CONNECTIONS),
            maintenance: Database::new(&monitor, partitions, MAINTENANCE_CONNECTIONS),
            monitor,
        }
    }
}
