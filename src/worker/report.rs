//! The messages that the worker's other tasks send to the dispatcher.

use tokio::sync::mpsc;

use super::scheduler::AttemptFeedback;
use crate::deliveries::queue::QueueEntry;
use crate::notifier::QueueNotification;

/// Sending fails only after the dispatcher has stopped, so senders ignore the error.
pub type ReportSender = mpsc::UnboundedSender<Report>;

pub enum Report {
    /// An attempt has ended. Its outcome is not yet committed.
    AttemptFinished(QueueEntry, AttemptFeedback),
    /// The outcomes of `entries` are committed. `notifications` are for their retries, and for any
    /// system events.
    OutcomesCommitted {
        entries: Vec<QueueEntry>,
        notifications: Vec<QueueNotification>,
    },
    /// System events were queued, outside the recorder's transaction.
    EventsQueued(Vec<QueueNotification>),
    /// A scan found entries for these endpoints, which may belong to any server.
    QueueScanned(Vec<QueueNotification>),
}
