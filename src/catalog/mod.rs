//! The catalog of event types. It is stored in Postgres, and each server caches a snapshot.

mod compatibility;
mod definition;
mod event_type;
mod mutations;
pub mod openapi;
mod pins;
pub mod plan;
mod schema;
mod size;
mod snapshot;
pub mod source;
mod store;
mod subschemas;
pub mod system_events;

use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use tracing::instrument;

pub use self::definition::Definition;
pub use self::event_type::{EventType, Version};
pub use self::mutations::{Prune, initialize_if_new};
pub use self::pins::{PinCount, Pins, VersionsByType};
pub use self::schema::{PayloadSchema, SchemaIndex, VALIDATION_STACK_BYTES, Violation};
pub use self::snapshot::Snapshot;
use crate::database::{Database, installation};
use crate::error::Result;

/// The event type that workflow steps deliver. It is not in the catalog and cannot be published.
pub const STEP_EVENT_TYPE: &str = "workflow.triggered";

/// How long a snapshot is used before its revision is compared with the stored one.
const CACHE_TTL: Duration = Duration::from_millis(500);

/// The service that reads and changes the catalog.
pub struct Catalog {
    database: Database,
    cache: RwLock<CachedSnapshot>,
    /// Makes concurrent requests that detect the same change share one reload.
    reload_lock: Mutex<()>,
    /// Serializes this server's changes, so that they do not invalidate each other's plans.
    mutation_lock: Mutex<()>,
    /// Allows one `apply` at a time, because its parsed definitions can take hundreds of MiB.
    apply_lock: Arc<Mutex<()>>,
}

#[derive(Clone)]
struct CachedSnapshot {
    snapshot: Arc<Snapshot>,
    checked_at: Instant,
}

impl Catalog {
    /// Creates the service, and loads the first snapshot.
    pub async fn load(database: Database) -> Result<Self> {
        let snapshot = store::load_snapshot(&database.pool(), &Snapshot::default()).await?;
        Ok(Self {
            database,
            cache: RwLock::new(CachedSnapshot {
                snapshot: Arc::new(snapshot),
                checked_at: Instant::now(),
            }),
            reload_lock: Mutex::default(),
            mutation_lock: Mutex::default(),
            apply_lock: Arc::default(),
        })
    }

    /// Returns a snapshot that is at most [`CACHE_TTL`] out of date.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let cached = self.get_cached();
        if cached.checked_at.elapsed() < CACHE_TTL {
            return Ok(cached.snapshot);
        }
        self.refresh_snapshot().await
    }

    /// Returns a snapshot that is at least as recent as `revision`, which has just been read.
    pub async fn snapshot_at_revision(&self, revision: i64) -> Result<Arc<Snapshot>> {
        let cached = self.get_cached();
        if cached.snapshot.revision == revision {
            return Ok(cached.snapshot);
        }
        self.refresh_snapshot().await
    }

    /// Returns a current snapshot, reloading it if the stored revision differs.
    #[instrument(name = "catalog.refresh_snapshot", level = "debug", skip_all)]
    async fn refresh_snapshot(&self) -> Result<Arc<Snapshot>> {
        let checked_at = Instant::now();
        let stored_revision = installation::get_catalog_revision(&self.database.pool()).await?;

        let _reload_guard = self.reload_lock.lock().await;
        let mut snapshot = self.get_cached().snapshot;
        if snapshot.revision != stored_revision {
            snapshot = Arc::new(store::load_snapshot(&self.database.pool(), &snapshot).await?);
        }
        *self.cache.write().unwrap() = CachedSnapshot {
            snapshot: snapshot.clone(),
            checked_at,
        };
        Ok(snapshot)
    }

    fn get_cached(&self) -> CachedSnapshot {
        self.cache.read().unwrap().clone()
    }
}
