//! The queue of pending deliveries: one entry for each endpoint and event.
//!
//! Reading an entry does not claim it in the database. Each endpoint is leased to one server, whose
//! scheduler tracks the claimed entries in memory.

use std::time::Duration;

use chrono::{DateTime, Utc};

pub use super::store::attempts::record_attempts;
pub use super::store::enqueue::{QueueEnd, make_retries_due, requeue, upsert_entries};
pub use super::store::outcomes::{FinalAttempt, finish_entries, postpone_entries};
pub use super::store::queue::{read_entries, scan_endpoints};
use super::{Deliveries, Delivery, DeliveryRef, get_delivery};
use crate::database::Transaction;
use crate::endpoints;
use crate::error::Result;
use crate::ids::{EndpointKey, EventKey};

/// The sort key of an entry in its endpoint's queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueuePosition {
    pub due_at: DateTime<Utc>,
    pub seq: i64,
}

/// One pending delivery.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct QueueEntry {
    pub endpoint: EndpointKey,
    pub position: QueuePosition,
    pub payload_size: usize,
    /// The number of failed attempts so far, which is the index into the retry schedule.
    pub failure_count: usize,
}

/// A request for the first `limit` entries of one endpoint.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct QueueRead {
    pub endpoint: EndpointKey,
    pub order: ReadOrder,
    pub limit: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ReadOrder {
    /// By position, starting at this one.
    FromPosition(QueuePosition),
    /// In the order of publishing, regardless of due time, starting at this `seq`.
    FromSeq(i64),
}

/// An entry that a [`QueueRead`] returned.
#[derive(Debug, Clone, Copy)]
pub struct FetchedEntry {
    pub entry: QueueEntry,
    /// Zero if it is due. It is computed from the database's clock, so clock skew has no effect.
    pub due_in: Duration,
}

/// An entry to insert for a stored event.
pub struct NewEntry {
    pub endpoint: EndpointKey,
    pub seq: i64,
    pub event_type: String,
    pub payload_size: usize,
    /// Set for a workflow's step.
    pub run_key: Option<i64>,
}

/// A workflow's step whose entry has left the queue. Pass it to `workflows::record_removed_steps`
/// in the same transaction, or its run never finishes.
pub struct RemovedStep {
    pub endpoint: EndpointKey,
    pub run_key: i64,
    /// `None` if the entry was deleted without an outcome.
    pub succeeded: Option<bool>,
}

impl RemovedStep {
    pub(super) fn without_outcome(endpoint: EndpointKey, run_key: i64) -> Self {
        Self {
            endpoint,
            run_key,
            succeeded: None,
        }
    }
}

impl QueuePosition {
    /// Returns the position before every entry that is due at `due_at`.
    pub fn first_at(due_at: DateTime<Utc>) -> Self {
        Self { due_at, seq: 0 }
    }
}

impl QueueEntry {
    pub fn event_key(&self) -> EventKey {
        EventKey::new(self.endpoint.workspace, self.position.seq)
    }
}

impl Deliveries {
    /// Queues a delivery at the front of its endpoint's queue, and commits `transaction`.
    pub async fn enqueue_first_and_commit(
        &self,
        mut transaction: Transaction,
        reference: DeliveryRef,
    ) -> Result<Delivery> {
        let endpoint = reference.endpoint.key();
        requeue(
            &mut transaction,
            endpoint,
            &[reference.seq],
            QueueEnd::Front,
        )
        .await?;
        endpoints::probe_now(&mut transaction, endpoint).await?;
        let delivery = get_delivery(&mut transaction, reference).await?;
        transaction.commit().await?;

        self.notifier.request_queue_reread(endpoint);
        Ok(delivery)
    }
}
