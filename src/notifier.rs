//! In-process notifications from the services to the delivery worker.
//!
//! A notification is only a hint. If one is lost, the next queue scan finds the work.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use tokio::sync::mpsc;

use crate::ids::EndpointKey;

/// An ordered endpoint's reads find an entry without its notification only if it committed within
/// this time of getting its `seq`.
pub const MAX_UNANNOUNCED_COMMIT_DELAY: Duration = Duration::from_secs(1);
/// Several times as long as a notification takes to reach another server.
const PEER_NOTIFICATION_DELAY: Duration = Duration::from_millis(300);

/// Says that an endpoint's queue may have entries that are due at `due_at` or later.
#[derive(Debug, Clone, Copy)]
pub struct QueueNotification {
    pub endpoint: EndpointKey,
    /// By the database's clock.
    pub due_at: DateTime<Utc>,
    /// The earliest time at which to read the queue, by this server's clock.
    pub ready_at: Instant,
    /// No new entry has a lower `seq`. It is 0 if that is unknown.
    pub min_seq: i64,
}

impl QueueNotification {
    /// Creates a notification for entries that are already due.
    pub fn immediate(endpoint: EndpointKey, due_at: DateTime<Utc>) -> Self {
        Self::delayed(endpoint, due_at, Duration::ZERO)
    }

    /// Creates a notification that makes the worker read the queue from its beginning.
    pub fn reread(endpoint: EndpointKey) -> Self {
        Self::immediate(endpoint, DateTime::UNIX_EPOCH)
    }

    /// Creates a notification for entries that become due after `delay`.
    pub fn delayed(endpoint: EndpointKey, due_at: DateTime<Utc>, delay: Duration) -> Self {
        Self {
            endpoint,
            due_at,
            ready_at: Instant::now() + delay,
            min_seq: 0,
        }
    }

    pub fn with_min_seq(self, min_seq: i64) -> Self {
        Self { min_seq, ..self }
    }
}

/// The sending side. Use it only after the transaction that made the change has committed.
#[derive(Clone)]
pub struct Notifier {
    sender: mpsc::UnboundedSender<Vec<QueueNotification>>,
    last_endpoint_change: Arc<Mutex<Instant>>,
}

/// The receiving side, which the worker owns.
pub struct NotificationReceiver {
    pub notifications: mpsc::UnboundedReceiver<Vec<QueueNotification>>,
    last_endpoint_change: Arc<Mutex<Instant>>,
}

/// Creates both sides.
pub fn channel() -> (Notifier, NotificationReceiver) {
    let (sender, notifications) = mpsc::unbounded_channel();
    let last_endpoint_change = Arc::new(Mutex::new(Instant::now()));
    let notifier = Notifier {
        sender,
        last_endpoint_change: last_endpoint_change.clone(),
    };
    let receiver = NotificationReceiver {
        notifications,
        last_endpoint_change,
    };
    (notifier, receiver)
}

/// Delays the response to a slow publish until its notifications have reached the other servers.
/// Otherwise the client's next event could reach an ordered endpoint first.
pub async fn wait_for_peers_if_slow(started_at: Instant) {
    if started_at.elapsed() >= MAX_UNANNOUNCED_COMMIT_DELAY {
        tokio::time::sleep(PEER_NOTIFICATION_DELAY).await;
    }
}

impl Notifier {
    /// Sends notifications to the worker.
    pub fn notify(&self, notifications: Vec<QueueNotification>) {
        if !notifications.is_empty() {
            // Sending fails only during shutdown.
            let _ = self.sender.send(notifications);
        }
    }

    /// Makes the worker read the endpoint's queue from its beginning.
    pub fn request_queue_reread(&self, endpoint: EndpointKey) {
        self.notify(vec![QueueNotification::reread(endpoint)]);
    }

    /// Records that an endpoint was updated or deleted. Call it before responding to the client, so
    /// that no later attempt uses the previous configuration.
    pub fn record_endpoint_change(&self) {
        *self.last_endpoint_change.lock().unwrap() = Instant::now();
    }
}

impl NotificationReceiver {
    /// Returns when this server last updated or deleted any endpoint.
    pub fn last_endpoint_change(&self) -> Instant {
        *self.last_endpoint_change.lock().unwrap()
    }
}
