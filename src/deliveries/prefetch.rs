//! The data that a publish passes directly to the worker, so that it need not be read back.

use std::sync::Arc;
use std::time::Instant;

use super::Message;
use super::queue::QueueEntry;
use crate::catalog::EventType;
use crate::ids::RowVersion;
use crate::notifier::QueueNotification;

/// A newly committed queue entry, with everything that its first attempt needs.
pub struct PrefetchedDelivery {
    pub entry: QueueEntry,
    /// The event's primary version.
    pub message: Arc<Message>,
    /// The event's type, in the snapshot of the catalog that validated it.
    pub event_type: Arc<EventType>,
    /// The version of the endpoint's row when the event's subscribers were read.
    pub endpoint_version: RowVersion,
    /// A time before the subscribers were read. The data is at least this recent.
    pub fetched_at: Instant,
}

impl PrefetchedDelivery {
    /// Returns the notification that makes the worker read this entry from the queue instead.
    pub fn to_notification(&self) -> QueueNotification {
        QueueNotification::immediate(self.entry.endpoint, self.entry.position.due_at)
            .with_min_seq(self.entry.position.seq)
    }
}
