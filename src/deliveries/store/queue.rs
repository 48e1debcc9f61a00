//! Reads queue entries for the worker.

use chrono::{DateTime, Utc};

use crate::database::{Transaction, collect_column};
use crate::deliveries::queue::{FetchedEntry, QueueEntry, QueuePosition, QueueRead, ReadOrder};
use crate::duration::saturating_between;
use crate::error::Result;
use crate::ids::EndpointKey;
use crate::notifier::QueueNotification;

/// Executes `reads`. The entries of each read are adjacent and in its order.
pub async fn read_entries(
    transaction: &mut Transaction,
    reads: &[QueueRead],
) -> Result<Vec<FetchedEntry>> {
    let mut entries = Vec::new();
    let groups = transaction
        .partitions
        .group(reads, |read| read.endpoint.workspace);
    for (partition, reads) in groups {
        let starts = collect_column(&reads, |read| match read.order {
            ReadOrder::FromPosition(position) => (Some(position.due_at), position.seq),
            ReadOrder::FromSeq(seq) => (None, seq),
        });
        let rows = sqlx::query!(
            r#"SELECT workspace_key AS "workspace_key!", endpoint_key AS "endpoint_key!",
                      event_seq AS "event_seq!", due_at AS "due_at!",
                      payload_size AS "payload_size!", failure_count AS "failure_count!",
                      statement_timestamp() AS "now!"
               FROM unnest($2::bigint[], $3::timestamptz[], $4::bigint[], $5::integer[])
                        AS input (endpoint, start_due_at, start_seq, row_count),
               LATERAL (
                   (SELECT * FROM hookyard.queue
                    WHERE start_due_at IS NOT NULL AND partition = $1 AND endpoint_key = endpoint
                      AND (due_at, event_seq) >= (start_due_at, start_seq) AND due_at >= start_due_at
                    ORDER BY due_at, event_seq LIMIT row_count)
                   UNION ALL
                   (SELECT * FROM hookyard.queue
                    WHERE start_due_at IS NULL AND partition = $1 AND endpoint_key = endpoint
                      AND event_seq >= start_seq
                    ORDER BY event_seq LIMIT row_count)) entry"#,
            partition,
            &collect_column(&reads, |read| read.endpoint.key),
            &collect_column(&starts, |(due_at, _)| *due_at) as &[Option<DateTime<Utc>>],
            &collect_column(&starts, |(_, seq)| *seq),
            &collect_column(&reads, |read| read.limit as i32),
        )
        .fetch_all(transaction.connection())
        .await?;
        entries.extend(rows.into_iter().map(|row| FetchedEntry {
            entry: QueueEntry {
                endpoint: EndpointKey::new(row.workspace_key, row.endpoint_key),
                position: QueuePosition {
                    due_at: row.due_at,
                    seq: row.event_seq,
                },
                payload_size: row.payload_size as usize,
                failure_count: row.failure_count as usize,
            },
            due_in: saturating_between(row.now, row.due_at),
        }));
    }
    Ok(entries)
}

/// Returns a notification for the first entry of every endpoint that has one. It skips from one
/// endpoint to the next, so its cost does not depend on their backlogs.
pub async fn scan_endpoints(transaction: &mut Transaction) -> Result<Vec<QueueNotification>> {
    let mut notifications = Vec::new();
    for partition in transaction.partitions.to_vec() {
        let rows = sqlx::query!(
            r#"WITH RECURSIVE head AS (
                   (SELECT workspace_key, endpoint_key, due_at FROM hookyard.queue
                    WHERE partition = $1 AND due_at > '-infinity' AND endpoint_key > 0
                    ORDER BY endpoint_key, due_at LIMIT 1)
                   UNION ALL
                   SELECT next.* FROM head,
                       LATERAL (SELECT workspace_key, endpoint_key, due_at FROM hookyard.queue
                                WHERE partition = $1 AND due_at > '-infinity'
                                  AND endpoint_key > head.endpoint_key
                                ORDER BY endpoint_key, due_at LIMIT 1) next
               )
               SELECT workspace_key AS "workspace_key!", endpoint_key AS "endpoint_key!",
                      due_at AS "due_at!", now() AS "now!"
               FROM head"#,
            partition,
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let endpoint = EndpointKey::new(row.workspace_key, row.endpoint_key);
            let delay = saturating_between(row.now, row.due_at);
            notifications.push(QueueNotification::delayed(endpoint, row.due_at, delay));
        }
    }
    Ok(notifications)
}
