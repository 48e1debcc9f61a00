//! Counts the pending deliveries of all workspaces, for the metrics.

use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use tracing::instrument;

use super::store::backlog::QueueSummary;
use super::waiting_reason::{EndpointState, EntryProgress};
use super::{Deliveries, WaitingReason, store};
use crate::auth::GlobalRead;
use crate::error::Result;

/// Counting reads every entry, so a result is cached for this multiple of the time it took.
pub(super) const CACHE_TTL_FACTOR: u32 = 20;

/// A summary of the queue.
#[derive(Clone, Default)]
pub struct Backlog {
    counts_by_reason: [i64; WaitingReason::ALL.len()],
    /// How long the oldest delivery with the reason [`WaitingReason::Queued`] has been due.
    pub oldest_due_age: Duration,
    /// How long the oldest delivery with the reason [`WaitingReason::EarlierEvent`] has been due.
    pub oldest_blocked_age: Duration,
    pub failing_endpoint_count: i64,
    pub server_count: i64,
}

/// The latest count. Concurrent scrapes wait on the lock and share one count.
#[derive(Default)]
pub(super) struct BacklogCache(Mutex<Option<CachedBacklog>>);

struct CachedBacklog {
    backlog: Backlog,
    expires_at: Instant,
}

impl Backlog {
    /// Returns the number of deliveries that are pending for `reason`.
    pub fn get_count(&self, reason: WaitingReason) -> i64 {
        self.counts_by_reason[reason as usize]
    }

    fn add_queue(&mut self, queue: &QueueSummary, state: &EndpointState) {
        let counts = if state.is_ordered {
            // Only the oldest entry can be waiting for a retry.
            let oldest_progress = if queue.due_count == queue.total_count {
                EntryProgress::Due
            } else {
                EntryProgress::AwaitingRetry
            };
            [
                (oldest_progress, 1),
                (EntryProgress::BehindEarlierEvent, queue.total_count - 1),
            ]
        } else {
            [
                (EntryProgress::Due, queue.due_count),
                (
                    EntryProgress::AwaitingRetry,
                    queue.total_count - queue.due_count,
                ),
            ]
        };
        for (progress, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
            let reason = state.get_waiting_reason(progress);
            self.counts_by_reason[reason as usize] += count;
            let oldest_age = match reason {
                WaitingReason::Queued => &mut self.oldest_due_age,
                WaitingReason::EarlierEvent => &mut self.oldest_blocked_age,
                _ => continue,
            };
            *oldest_age = queue.oldest_due_age.max(*oldest_age);
        }
    }
}

impl Deliveries {
    /// Returns the backlog, from the cache if that has not expired.
    #[instrument(name = "deliveries.get_backlog", level = "debug", skip_all)]
    pub async fn get_backlog(&self, _: &GlobalRead) -> Result<Backlog> {
        let mut cache = self.backlog_cache.0.lock().await;
        let started_at = Instant::now();
        if let Some(cached) = &*cache
            && started_at < cached.expires_at
        {
            return Ok(cached.backlog.clone());
        }

        let backlog = self.count_backlog().await?;
        *cache = Some(CachedBacklog {
            backlog: backlog.clone(),
            expires_at: started_at + started_at.elapsed() * CACHE_TTL_FACTOR,
        });
        Ok(backlog)
    }

    async fn count_backlog(&self) -> Result<Backlog> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let queues = store::backlog::summarize_queues(&mut transaction).await?;
        let endpoints = queues.iter().map(|queue| queue.endpoint).collect();
        let states = store::status::load_endpoint_states(&mut transaction, &endpoints).await?;
        let totals = store::backlog::count_totals(&mut transaction).await?;

        let mut backlog = Backlog {
            failing_endpoint_count: totals.failing_endpoints,
            server_count: totals.servers,
            ..Backlog::default()
        };
        for queue in &queues {
            if let Some(state) = states.get(&queue.endpoint) {
                backlog.add_queue(queue, state);
            }
        }
        Ok(backlog)
    }
}
