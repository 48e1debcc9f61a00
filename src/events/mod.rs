//! Events: publishing, holding and querying.
//!
//! A published event is validated, stored and queued for its subscribers before it is acknowledged.

mod batch_writer;
mod deduplicate;
mod envelope;
mod error;
mod hold;
mod internal;
mod other_payloads;
mod payloads;
mod publish;
mod query;
mod store;
mod test_event;
mod validate;
mod versions;

use std::sync::Arc;

use tokio::sync::mpsc;

use self::batch_writer::EventBatchWriter;
pub use self::error::{PublishError, ValidationError};
pub use self::internal::insert_internal_events;
pub use self::payloads::Payloads;
pub use self::publish::Published;
pub use self::query::{Event, EventIdQuery, EventListQuery, Hold, PayloadQuery};
pub use self::store::insert::{EventRecord, Origin};
pub use self::store::query::{find_key, load_messages};
pub use self::store::{cleanup, replay};
pub use self::validate::PublishRequest;
pub use self::versions::DeliveryVersionQuery;
use crate::catalog::Catalog;
use crate::crypto::Vault;
use crate::database::{Batcher, ConnectionCache, Database};
use crate::deliveries::{Deliveries, PrefetchedDelivery};
use crate::notifier::Notifier;

pub const MAX_EVENTS_PER_REQUEST: usize = 1000;
pub const MAX_PAYLOAD_BYTES: usize = 1 << 20;
/// The most entries in an event's `payloads`.
pub const MAX_EVENT_VERSIONS: usize = 10;

const MAX_FIELD_CHARS: usize = 255;
/// A request with more deliveries is committed apart from the smaller ones.
const MAX_SMALL_REQUEST_DELIVERIES: usize = 1000;
const MAX_CONCURRENT_BATCHES: usize = 4;
const MAX_CONCURRENT_LARGE_BATCHES: usize = 2;

/// The service that publishes and queries events.
pub struct Events {
    database: Database,
    vault: Arc<Vault>,
    catalog: Arc<Catalog>,
    deliveries: Arc<Deliveries>,
    notifier: Notifier,
    batch_writer: Batcher<EventBatchWriter>,
    /// Commits large requests, so that small ones neither share their batch nor wait for it.
    large_batch_writer: Batcher<EventBatchWriter>,
}

impl Events {
    /// Creates the service, and spawns the task that commits published events.
    pub fn start(
        database: Database,
        ingest_database: &Database,
        vault: Arc<Vault>,
        catalog: Arc<Catalog>,
        deliveries: Arc<Deliveries>,
        notifier: Notifier,
        prefetch_sender: &mpsc::Sender<Vec<PrefetchedDelivery>>,
    ) -> Self {
        let create_writer = |max_request_deliveries| EventBatchWriter {
            database: ingest_database.clone(),
            connections: ConnectionCache::new(ingest_database.clone()),
            notifier: notifier.clone(),
            prefetch_sender: prefetch_sender.clone(),
            max_request_deliveries,
        };
        let writer = create_writer(Some(MAX_SMALL_REQUEST_DELIVERIES));
        let large_writer = create_writer(None);
        Self {
            database,
            vault,
            catalog,
            deliveries,
            notifier,
            batch_writer: Batcher::start(writer, MAX_CONCURRENT_BATCHES),
            large_batch_writer: Batcher::start(large_writer, MAX_CONCURRENT_LARGE_BATCHES),
        }
    }
}
