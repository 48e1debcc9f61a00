//! Deletes deliveries, attempts and statistics that have expired or whose owner was deleted.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use sqlx::PgConnection;

use crate::database::Transaction;
use crate::deliveries::queue::RemovedStep;
use crate::error::Result;
use crate::ids::{EndpointKey, WorkspaceKey};

/// Consecutive events of one workspace.
pub struct EventRange {
    pub workspace: WorkspaceKey,
    pub first_seq: i64,
    pub last_seq: i64,
    /// Every endpoint for which one of the events has been queued.
    pub endpoint_keys: Vec<i64>,
}

/// Finds the events in `range` that have a queue entry.
pub async fn find_pending_seqs(
    transaction: &mut Transaction,
    range: &EventRange,
) -> Result<HashSet<i64>> {
    let seqs = sqlx::query_scalar!(
        "SELECT event_seq FROM hookyard.queue
         WHERE partition = $1 AND endpoint_key = ANY($2) AND event_seq BETWEEN $3 AND $4",
        transaction.partitions.get(range.workspace),
        &range.endpoint_keys,
        range.first_seq,
        range.last_seq,
    )
    .fetch_all(transaction.connection())
    .await?;
    Ok(seqs.into_iter().collect())
}

/// Deletes the queue entries that `endpoint_keys` have in `range`.
pub async fn delete_entries(
    transaction: &mut Transaction,
    range: &EventRange,
    endpoint_keys: &[i64],
) -> Result<Vec<RemovedStep>> {
    let rows = sqlx::query!(
        "DELETE FROM hookyard.queue
         WHERE partition = $1 AND endpoint_key = ANY($2) AND event_seq BETWEEN $3 AND $4
         RETURNING endpoint_key, run_key",
        transaction.partitions.get(range.workspace),
        endpoint_keys,
        range.first_seq,
        range.last_seq,
    )
    .fetch_all(transaction.connection())
    .await?;
    let steps = rows.into_iter().filter_map(|row| {
        let endpoint = EndpointKey::new(range.workspace, row.endpoint_key);
        Some(RemovedStep::without_outcome(endpoint, row.run_key?))
    });
    Ok(steps.collect())
}

/// Deletes the finished deliveries and the attempts in `range`, except those of `kept_seqs`.
pub async fn delete_history(
    transaction: &mut Transaction,
    range: &EventRange,
    kept_seqs: &[i64],
) -> Result<()> {
    sqlx::query!(
        "WITH deleted_attempts AS (
             DELETE FROM hookyard.attempts
             WHERE partition = $1 AND endpoint_key = ANY($2) AND event_seq BETWEEN $3 AND $4
               AND event_seq NOT IN (SELECT unnest($5::bigint[]))
         )
         DELETE FROM hookyard.deliveries
         WHERE partition = $1 AND endpoint_key = ANY($2) AND event_seq BETWEEN $3 AND $4
           AND event_seq NOT IN (SELECT unnest($5::bigint[]))",
        transaction.partitions.get(range.workspace),
        &range.endpoint_keys,
        range.first_seq,
        range.last_seq,
        kept_seqs,
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}

/// Deletes up to `limit` queue entries of a deleted endpoint. Returns `None` if it had none.
pub async fn purge_entries(
    transaction: &mut Transaction,
    endpoint: EndpointKey,
    limit: i64,
) -> Result<Option<Vec<RemovedStep>>> {
    let run_keys = sqlx::query_scalar!(
        "DELETE FROM hookyard.queue WHERE partition = $1 AND ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.queue WHERE partition = $1 AND endpoint_key = $2 LIMIT $3))
         RETURNING run_key",
        transaction.partitions.get(endpoint.workspace),
        endpoint.key,
        limit,
    )
    .fetch_all(transaction.connection())
    .await?;
    if run_keys.is_empty() {
        return Ok(None);
    }
    let build_step = |run_key| RemovedStep::without_outcome(endpoint, run_key);
    Ok(Some(
        run_keys.into_iter().flatten().map(build_step).collect(),
    ))
}

/// Deletes up to `limit` finished deliveries and as many attempts of a deleted endpoint. Returns
/// whether it deleted any.
pub async fn purge_history(
    transaction: &mut Transaction,
    endpoint: EndpointKey,
    limit: i64,
) -> Result<bool> {
    let partition = transaction.partitions.get(endpoint.workspace);
    let deliveries = sqlx::query!(
        "DELETE FROM hookyard.deliveries WHERE partition = $1 AND ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.deliveries
             WHERE partition = $1 AND endpoint_key = $2 LIMIT $3))",
        partition,
        endpoint.key,
        limit,
    )
    .execute(transaction.connection())
    .await?;
    let attempts = sqlx::query!(
        "DELETE FROM hookyard.attempts WHERE partition = $1 AND ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.attempts
             WHERE partition = $1 AND endpoint_key = $2 LIMIT $3))",
        partition,
        endpoint.key,
        limit,
    )
    .execute(transaction.connection())
    .await?;
    Ok(deliveries.rows_affected() + attempts.rows_affected() > 0)
}

/// Deletes up to `limit` hourly statistics of a range of deleted endpoints. Returns whether it
/// deleted any.
pub async fn purge_statistics(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    endpoint_keys: RangeInclusive<i64>,
    limit: i64,
) -> Result<bool> {
    let result = sqlx::query!(
        "DELETE FROM hookyard.endpoint_statistics WHERE ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.endpoint_statistics
             WHERE workspace_key = $1 AND endpoint_key BETWEEN $2 AND $3 LIMIT $4))",
        workspace,
        endpoint_keys.start(),
        endpoint_keys.end(),
        limit,
    )
    .execute(connection)
    .await?;
    Ok(result.rows_affected() > 0)
}

/// Deletes up to `limit` hourly statistics older than `max_age`. Returns whether it deleted any.
pub async fn delete_expired_statistics(
    connection: &mut PgConnection,
    max_age: Duration,
    limit: i64,
) -> Result<bool> {
    let result = sqlx::query!(
        "DELETE FROM hookyard.endpoint_statistics WHERE ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.endpoint_statistics
             WHERE hour AT TIME ZONE 'UTC' < (now() - make_interval(secs => $1)) AT TIME ZONE 'UTC'
             LIMIT $2 FOR UPDATE SKIP LOCKED))",
        max_age.as_secs_f64(),
        limit,
    )
    .execute(connection)
    .await?;
    Ok(result.rows_affected() > 0)
}
