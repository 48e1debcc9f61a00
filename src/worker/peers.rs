//! Forwards notifications between servers through a table, because `LISTEN` does not work behind a
//! connection pooler.

use std::collections::HashMap;
use std::time::Duration;

use super::lease::compute_shard;
use super::store::{self, PeerNotification, Shard};
use crate::database::Database;
use crate::error::Result;
use crate::ids::EndpointKey;
use crate::notifier::QueueNotification;

pub const EXCHANGE_INTERVAL: Duration = Duration::from_millis(50);

/// Buffers notifications for the endpoints that other servers own.
#[derive(Default)]
pub struct PeerNotifier {
    /// Each endpoint's notifications, merged into one.
    outgoing: HashMap<EndpointKey, QueueNotification>,
}

impl PeerNotifier {
    /// Buffers `notification` until the next exchange.
    pub fn add(&mut self, notification: QueueNotification) {
        let merged = self
            .outgoing
            .entry(notification.endpoint)
            .or_insert(notification);
        merged.due_at = merged.due_at.min(notification.due_at);
        merged.min_seq = merged.min_seq.min(notification.min_seq);
    }

    /// Sends the buffered notifications, and receives those for `shards`. On error, the buffer is
    /// kept for the next exchange.
    pub async fn exchange(
        &mut self,
        database: &Database,
        shards: &[Shard],
    ) -> Result<Vec<QueueNotification>> {
        let outgoing: Vec<_> = self
            .outgoing
            .iter()
            .map(|(&endpoint, notification)| PeerNotification {
                endpoint,
                due_at: notification.due_at,
                min_seq: notification.min_seq,
                shard: compute_shard(endpoint),
            })
            .collect();

        let mut transaction = database.begin_indexed().await?;
        let incoming = store::exchange_notifications(&mut transaction, &outgoing, shards).await?;
        transaction.commit().await?;

        self.outgoing.clear();
        Ok(incoming)
    }
}
