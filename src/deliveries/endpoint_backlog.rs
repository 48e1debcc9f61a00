//! Counts the pending deliveries of one endpoint exactly, which takes time for a large backlog.

use std::collections::HashMap;
use std::time::Instant;

use tokio::sync::Mutex;
use tracing::instrument;

use super::backlog::CACHE_TTL_FACTOR;
use super::{Deliveries, MAX_COUNTED_BACKLOG, store};
use crate::database::collect_column;
use crate::endpoints::EndpointRef;
use crate::error::Result;
use crate::ids::EndpointKey;

/// Selects the number of one endpoint's pending deliveries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BacklogQuery(pub EndpointRef);

/// Recent counts. The lock is held while counting, so counts use at most one of Postgres's cores.
#[derive(Default)]
pub(super) struct EndpointBacklogCache(Mutex<HashMap<EndpointKey, CachedCount>>);

struct CachedCount {
    count: i64,
    expires_at: Instant,
}

impl Deliveries {
    /// Counts each endpoint's backlog, unless it was counted recently.
    #[instrument(name = "deliveries.count_backlogs", level = "debug", skip_all)]
    pub async fn count_backlogs(
        &self,
        queries: &[BacklogQuery],
    ) -> Result<HashMap<BacklogQuery, i64>> {
        // A small backlog is counted without the lock, so it does not wait for a large one.
        let endpoints = collect_column(queries, |query| query.0.key());
        let mut transaction = self.database.begin_indexed_read().await?;
        let max_count = Some(MAX_COUNTED_BACKLOG);
        let capped_counts =
            store::backlog::count_for_endpoints(&mut transaction, &endpoints, max_count).await?;
        drop(transaction);

        let mut counts = HashMap::new();
        for (query, endpoint) in queries.iter().zip(endpoints) {
            let mut count = capped_counts[&endpoint];
            if count >= MAX_COUNTED_BACKLOG {
                count = self.count_endpoint_backlog(endpoint).await?;
            }
            counts.insert(*query, count);
        }
        Ok(counts)
    }

    async fn count_endpoint_backlog(&self, endpoint: EndpointKey) -> Result<i64> {
        let mut cache = self.endpoint_backlog_cache.0.lock().await;
        let started_at = Instant::now();
        cache.retain(|_, cached| started_at < cached.expires_at);
        if let Some(cached) = cache.get(&endpoint) {
            return Ok(cached.count);
        }

        let mut transaction = self.database.begin_indexed_read().await?;
        let counts =
            store::backlog::count_for_endpoints(&mut transaction, &[endpoint], None).await?;
        let count = counts[&endpoint];
        let expires_at = started_at + started_at.elapsed() * CACHE_TTL_FACTOR;
        cache.insert(endpoint, CachedCount { count, expires_at });
        Ok(count)
    }
}
