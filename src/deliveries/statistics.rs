//! Attempt statistics. They are summed for each endpoint and hour, so a read scans no attempts.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::PgExecutor;
use tracing::instrument;

use super::{Deliveries, NewAttempt, store};
use crate::auth::WorkspaceRead;
use crate::database::collect_column;
use crate::endpoints::EndpointRef;
use crate::error::Result;
use crate::ids::EndpointKey;

/// The statistics count a backlog up to this size. `Deliveries::count_backlogs` counts all of it.
pub const MAX_COUNTED_BACKLOG: i64 = 1000;

/// Selects the statistics of one endpoint.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StatisticsQuery(pub EndpointRef);

/// An endpoint's attempts in the last 24 hours, and its current number of pending deliveries.
#[derive(Clone, Copy)]
pub struct EndpointStatistics {
    pub successes: i64,
    pub failures: i64,
    pub(super) total_ms: i64,
    pub longest_ms: Option<i64>,
    /// At most [`MAX_COUNTED_BACKLOG`].
    pub backlog: i64,
}

/// The endpoints whose attempts a time series includes.
#[derive(Clone, Copy)]
pub enum StatisticsScope {
    Workspace(WorkspaceRead),
    Endpoint(EndpointRef),
}

/// The attempt counts of one interval of a time series.
pub struct TimeBucket {
    pub start: DateTime<Utc>,
    pub successes: i64,
    pub failures: i64,
}

/// Sums of attempts that are not yet stored.
#[derive(Default)]
pub struct StatisticsBuffer {
    /// Sorted, so that all servers lock the rows in the same order.
    totals: BTreeMap<EndpointKey, AttemptTotals>,
}

#[derive(Default)]
pub(super) struct AttemptTotals {
    pub successes: i64,
    pub failures: i64,
    pub total_ms: i64,
    pub longest_ms: i64,
}

impl EndpointStatistics {
    /// Returns the fraction of attempts that succeeded, or `None` if there were none.
    pub fn success_rate(&self) -> Option<f64> {
        let attempt_count = self.successes + self.failures;
        (attempt_count > 0).then(|| self.successes as f64 / attempt_count as f64)
    }

    /// Returns the average duration of an attempt, or `None` if there were none.
    pub fn average_ms(&self) -> Option<i64> {
        self.total_ms.checked_div(self.successes + self.failures)
    }
}

impl StatisticsBuffer {
    pub fn is_empty(&self) -> bool {
        self.totals.is_empty()
    }

    pub fn add_attempt(&mut self, endpoint: EndpointKey, attempt: &NewAttempt) {
        let totals = self.totals.entry(endpoint).or_default();
        if attempt.failure.is_some() {
            totals.failures += 1;
        } else {
            totals.successes += 1;
        }
        let duration_ms = attempt.duration.as_millis() as i64;
        totals.total_ms += duration_ms;
        totals.longest_ms = totals.longest_ms.max(duration_ms);
    }

    /// Adds the sums to the current hour's rows. The buffer is emptied even if that fails.
    pub async fn flush(&mut self, executor: impl PgExecutor<'_>) -> Result<()> {
        let totals: Vec<_> = std::mem::take(&mut self.totals).into_iter().collect();
        store::statistics::add_to_current_hour(executor, &totals).await
    }
}

impl Deliveries {
    /// Loads each endpoint's statistics.
    #[instrument(name = "deliveries.load_statistics", level = "debug", skip_all)]
    pub async fn load_statistics(
        &self,
        queries: &[StatisticsQuery],
    ) -> Result<HashMap<StatisticsQuery, EndpointStatistics>> {
        let keys = collect_column(queries, |query| query.0.key());
        let mut transaction = self.database.begin_indexed_read().await?;
        let all_totals = store::statistics::sum_last_day(&mut transaction, &keys).await?;
        let max_count = Some(MAX_COUNTED_BACKLOG);
        let backlogs =
            store::backlog::count_for_endpoints(&mut transaction, &keys, max_count).await?;

        let mut statistics_by_query = HashMap::new();
        for (query, totals) in queries.iter().zip(all_totals) {
            let has_attempts = totals.successes + totals.failures > 0;
            let statistics = EndpointStatistics {
                successes: totals.successes,
                failures: totals.failures,
                total_ms: totals.total_ms,
                longest_ms: has_attempts.then_some(totals.longest_ms),
                backlog: backlogs[&query.0.key()],
            };
            statistics_by_query.insert(*query, statistics);
        }
        Ok(statistics_by_query)
    }

    /// Loads `bucket_count` consecutive buckets from `since` on, including empty ones. `since` and
    /// `bucket_width` must be whole hours.
    #[instrument(name = "deliveries.load_time_series", level = "debug", skip_all)]
    pub async fn load_time_series(
        &self,
        scope: StatisticsScope,
        since: DateTime<Utc>,
        bucket_width: TimeDelta,
        bucket_count: i32,
    ) -> Result<Vec<TimeBucket>> {
        let (workspace, endpoint_keys) = match scope {
            StatisticsScope::Workspace(permission) => (permission.workspace(), 0..=i64::MAX),
            StatisticsScope::Endpoint(endpoint) => {
                let EndpointKey { workspace, key } = endpoint.key();
                (workspace, key..=key)
            }
        };
        let mut transaction = self.database.begin_indexed_read().await?;
        let hours =
            store::statistics::sum_by_hour(&mut transaction, workspace, endpoint_keys, since)
                .await?;

        let mut buckets: Vec<_> = (0..bucket_count)
            .map(|index| TimeBucket {
                start: since + bucket_width * index,
                successes: 0,
                failures: 0,
            })
            .collect();
        for hour in hours {
            if let Some(bucket) = buckets
                .iter_mut()
                .rfind(|bucket| bucket.start <= hour.start)
            {
                bucket.successes += hour.successes;
                bucket.failures += hour.failures;
            }
        }
        Ok(buckets)
    }
}
