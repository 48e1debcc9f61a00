//! Counts queue entries.

use std::collections::HashMap;
use std::time::Duration;

use sqlx::PgConnection;

use crate::database::{Transaction, collect_column, ordinal_to_index};
use crate::duration::saturating_between;
use crate::error::Result;
use crate::ids::EndpointKey;

/// A summary of one endpoint's entries.
pub struct QueueSummary {
    pub endpoint: EndpointKey,
    pub total_count: i64,
    pub due_count: i64,
    pub oldest_due_age: Duration,
}

pub struct Totals {
    /// Enabled endpoints whose latest attempt failed.
    pub failing_endpoints: i64,
    /// Servers that hold a lease and are not draining.
    pub servers: i64,
}

/// Counts the entries of each endpoint, up to `max_count`.
pub async fn count_for_endpoints(
    transaction: &mut Transaction,
    endpoints: &[EndpointKey],
    max_count: Option<i64>,
) -> Result<HashMap<EndpointKey, i64>> {
    let mut counts = HashMap::new();
    let groups = transaction
        .partitions
        .group(endpoints, |endpoint| endpoint.workspace);
    for (partition, endpoints) in groups {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!",
                      (SELECT count(*) FROM (SELECT 1 FROM hookyard.queue
                                             WHERE partition = $1 AND endpoint_key = endpoint
                                             LIMIT $3) entries) AS "count!"
               FROM unnest($2::bigint[]) WITH ORDINALITY AS input (endpoint, ordinal)"#,
            partition,
            &collect_column(&endpoints, |endpoint| endpoint.key),
            max_count,
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            counts.insert(*endpoints[ordinal_to_index(row.ordinal)], row.count);
        }
    }
    Ok(counts)
}

/// Summarizes the entries of every endpoint that has any. It reads the whole queue.
pub async fn summarize_queues(transaction: &mut Transaction) -> Result<Vec<QueueSummary>> {
    let mut summaries = Vec::new();
    for partition in transaction.partitions.to_vec() {
        let rows = sqlx::query!(
            r#"SELECT min(workspace_key) AS "workspace_key!", endpoint_key,
                      count(*) AS "total_count!",
                      count(*) FILTER (WHERE due_at <= now()) AS "due_count!",
                      min(due_at) AS "oldest_due_at!", now() AS "now!"
               FROM hookyard.queue WHERE partition = $1
               GROUP BY endpoint_key ORDER BY endpoint_key"#,
            partition,
        )
        .fetch_all(transaction.connection())
        .await?;
        summaries.extend(rows.into_iter().map(|row| QueueSummary {
            endpoint: EndpointKey::new(row.workspace_key, row.endpoint_key),
            total_count: row.total_count,
            due_count: row.due_count,
            oldest_due_age: saturating_between(row.oldest_due_at, row.now),
        }));
    }
    Ok(summaries)
}

/// Counts the failing endpoints and the active servers.
pub async fn count_totals(connection: &mut PgConnection) -> Result<Totals> {
    let totals = sqlx::query_as!(
        Totals,
        r#"SELECT (SELECT count(*) FROM hookyard.endpoints
                   WHERE failing_since IS NOT NULL AND disabled_reason IS NULL)
                      AS "failing_endpoints!",
                  (SELECT count(*) FROM hookyard.servers
                   WHERE lease_expires_at > now() AND NOT is_draining) AS "servers!""#
    )
    .fetch_one(connection)
    .await?;
    Ok(totals)
}
