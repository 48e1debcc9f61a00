//! Searches events by time, and records that they are replayed to an endpoint.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};

use crate::database::Transaction;
use crate::error::Result;
use crate::ids::{EndpointKey, WorkspaceKey};

pub struct EventTimestamp {
    pub seq: i64,
    pub published_at: DateTime<Utc>,
}

/// Returns the `seq` of the workspace's newest event, or 0 if it has none.
pub async fn get_max_seq(transaction: &mut Transaction, workspace: WorkspaceKey) -> Result<i64> {
    let max_seq = sqlx::query_scalar!(
        "SELECT seq FROM hookyard.events WHERE partition = $1 AND workspace_key = $2
         ORDER BY seq DESC LIMIT 1",
        transaction.partitions.get(workspace),
        workspace,
    )
    .fetch_optional(transaction.connection())
    .await?;
    Ok(max_seq.unwrap_or_default())
}

/// Finds the workspace's first event in a range of `seq`.
pub async fn find_first(
    transaction: &mut Transaction,
    workspace: WorkspaceKey,
    seqs: RangeInclusive<i64>,
) -> Result<Option<EventTimestamp>> {
    let event = sqlx::query_as!(
        EventTimestamp,
        "SELECT seq, published_at FROM hookyard.events
         WHERE partition = $1 AND workspace_key = $2 AND seq BETWEEN $3 AND $4
         ORDER BY seq LIMIT 1",
        transaction.partitions.get(workspace),
        workspace,
        seqs.start(),
        seqs.end(),
    )
    .fetch_optional(transaction.connection())
    .await?;
    Ok(event)
}

/// Adds `endpoint` to the `endpoint_keys` of those events that lack it. Call `requeue` first.
pub async fn add_endpoint_key(
    transaction: &mut Transaction,
    endpoint: EndpointKey,
    seqs: &[i64],
) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.events SET endpoint_keys = endpoint_keys || $3::bigint
         WHERE partition = $1 AND ctid = ANY(ARRAY(
             SELECT event.ctid
             FROM unnest($4::bigint[]) AS input (seq),
                  LATERAL (SELECT ctid FROM hookyard.events
                           WHERE partition = $1 AND workspace_key = $2 AND seq = input.seq
                             AND $3 <> ALL(endpoint_keys) LIMIT 1) event))",
        transaction.partitions.get(endpoint.workspace),
        endpoint.workspace,
        endpoint.key,
        seqs,
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}
