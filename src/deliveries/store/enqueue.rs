//! Queues stored events, and makes existing entries due.

use std::time::Duration;

use chrono::{DateTime, Utc};

use super::attempts;
use crate::database::{Transaction, collect_column};
use crate::deliveries::queue::NewEntry;
use crate::deliveries::{Failure, NewAttempt};
use crate::error::Result;
use crate::ids::EndpointKey;
use crate::workspaces;

/// About two seconds of work, during which the client waits.
const MAX_RETRIES_MADE_DUE: i64 = 100_000;

/// Where [`requeue`] inserts entries.
#[derive(Clone, Copy)]
pub enum QueueEnd {
    /// Ahead of the backlog, for a single delivery whose result a user is waiting for.
    Front,
    Back,
}

/// Inserts entries, or resets existing ones. They are due now, or at `due_at` if that is earlier.
pub async fn upsert_entries(
    transaction: &mut Transaction,
    entries: &[NewEntry],
    due_at: Option<DateTime<Utc>>,
) -> Result<()> {
    let partitions = collect_column(entries, |entry| {
        transaction.partitions.get(entry.endpoint.workspace)
    });
    sqlx::query!(
        "INSERT INTO hookyard.queue (
             partition, workspace_key, endpoint_key, event_seq, event_type, payload_size, run_key,
             due_at)
         SELECT unnest($1::smallint[]), unnest($2::bigint[]), unnest($3::bigint[]),
                unnest($4::bigint[]), unnest($5::text[]), unnest($6::integer[]),
                unnest($7::bigint[]), least(now(), $8)
         ON CONFLICT ON CONSTRAINT queue_pkey
             DO UPDATE SET due_at = excluded.due_at, failure_count = 0",
        &partitions,
        &collect_column(entries, |entry| entry.endpoint.workspace),
        &collect_column(entries, |entry| entry.endpoint.key),
        &collect_column(entries, |entry| entry.seq),
        &collect_column(entries, |entry| entry.event_type.as_str()) as &[&str],
        &collect_column(entries, |entry| entry.payload_size as i32),
        &collect_column(entries, |entry| entry.run_key) as &[Option<i64>],
        due_at,
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}

/// Queues stored events for one endpoint, whether or not it has received them, and locks the
/// workspace's events. Each is due now, with its failure count reset. Returns how many still exist.
pub async fn requeue(
    transaction: &mut Transaction,
    endpoint: EndpointKey,
    seqs: &[i64],
    end: QueueEnd,
) -> Result<usize> {
    workspaces::lock_events(transaction, endpoint.workspace).await?;
    let entries = sqlx::query!(
        r#"SELECT event.seq, event_type, run_key,
                  octet_length(payload) + coalesce(octet_length(other_payloads), 0)
                      AS "payload_size!"
           FROM unnest($3::bigint[]) AS input (seq),
                LATERAL (SELECT * FROM hookyard.events
                         WHERE partition = $1 AND workspace_key = $2 AND seq = input.seq
                         LIMIT 1) event"#,
        transaction.partitions.get(endpoint.workspace),
        endpoint.workspace,
        seqs,
    )
    .map(|row| NewEntry {
        endpoint,
        seq: row.seq,
        event_type: row.event_type,
        payload_size: row.payload_size as usize,
        run_key: row.run_key,
    })
    .fetch_all(transaction.connection())
    .await?;

    let due_at = match end {
        QueueEnd::Front => get_time_before_first_entry(transaction, endpoint).await?,
        QueueEnd::Back => None,
    };
    upsert_entries(transaction, &entries, due_at).await?;
    // This comes second, so that it sees a delivery that finished while the upsert was waiting.
    remove_finished(transaction, endpoint, seqs).await?;
    Ok(entries.len())
}

async fn get_time_before_first_entry(
    transaction: &mut Transaction,
    endpoint: EndpointKey,
) -> Result<Option<DateTime<Utc>>> {
    let first_due_at = sqlx::query_scalar!(
        "SELECT due_at FROM hookyard.queue
         WHERE partition = $1 AND endpoint_key = $2 AND due_at > '-infinity'
         ORDER BY due_at LIMIT 1",
        transaction.partitions.get(endpoint.workspace),
        endpoint.key,
    )
    .fetch_optional(transaction.connection())
    .await?;
    Ok(first_due_at.map(|due_at| due_at - Duration::from_micros(1)))
}

/// Deletes finished deliveries, and moves their final attempts to `attempts`.
async fn remove_finished(
    transaction: &mut Transaction,
    endpoint: EndpointKey,
    seqs: &[i64],
) -> Result<()> {
    let partition = transaction.partitions.get(endpoint.workspace);
    let rows = sqlx::query!(
        r#"DELETE FROM hookyard.deliveries WHERE partition = $1 AND ctid = ANY(ARRAY(
               SELECT delivery.ctid
               FROM unnest($3::bigint[]) AS input (seq),
                    LATERAL (SELECT ctid FROM hookyard.deliveries
                             WHERE partition = $1 AND endpoint_key = $2 AND event_seq = seq
                             LIMIT 1) delivery))
           RETURNING event_seq, started_at, duration_ms, response_status, response_body,
                     failure AS "failure: Failure""#,
        partition,
        endpoint.key,
        seqs,
    )
    .fetch_all(transaction.connection())
    .await?;

    let mut final_attempts = Vec::new();
    for row in rows {
        if let (Some(started_at), Some(duration_ms)) = (row.started_at, row.duration_ms) {
            let attempt = NewAttempt {
                started_at,
                duration: Duration::from_millis(duration_ms as u64),
                response_status: row.response_status.map(i16::cast_unsigned),
                response_body: row.response_body,
                failure: row.failure,
            };
            final_attempts.push((row.event_seq, attempt));
        }
    }
    let records = collect_column(&final_attempts, |(seq, attempt)| (endpoint, *seq, attempt));
    attempts::insert(transaction, partition, &records).await
}

/// Makes up to [`MAX_RETRIES_MADE_DUE`] of the endpoint's scheduled retries due now.
pub async fn make_retries_due(transaction: &mut Transaction, endpoint: EndpointKey) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.queue SET due_at = now() WHERE partition = $1 AND ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.queue
             WHERE partition = $1 AND endpoint_key = $2 AND due_at > now()
             ORDER BY due_at DESC LIMIT $3 FOR UPDATE SKIP LOCKED))",
        transaction.partitions.get(endpoint.workspace),
        endpoint.key,
        MAX_RETRIES_MADE_DUE,
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}
