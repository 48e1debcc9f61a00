//! Finds and deletes events that have expired or whose workspace was deleted.

use std::time::Duration;

use crate::database::{Transaction, collect_column};
use crate::deliveries::cleanup::EventRange;
use crate::error::Result;
use crate::ids::{EventKey, WorkspaceKey};

/// A batch ends at either limit. The second allows 10,000 to 25,000 deliveries.
const MAX_BATCH_EVENTS: usize = 1000;
const MAX_BATCH_ENDPOINT_KEY_BYTES: i32 = 80_000;

/// The oldest events of a workspace after a cursor.
pub struct EventBatch {
    pub range: EventRange,
    pub held_seqs: Vec<i64>,
    /// The `seq` of every event, in ascending order.
    pub seqs: Vec<i64>,
    /// Whether a limit ended the batch.
    pub is_full: bool,
}

/// Returns those of `workspaces` whose oldest event is older than `max_age`.
pub async fn filter_with_expired_events(
    transaction: &mut Transaction,
    workspaces: &[WorkspaceKey],
    max_age: Duration,
) -> Result<Vec<WorkspaceKey>> {
    let mut matches = Vec::new();
    for (partition, workspaces) in transaction.partitions.group(workspaces, |key| *key) {
        let keys = sqlx::query_scalar!(
            r#"SELECT workspace AS "workspace!"
               FROM unnest($2::bigint[]) AS input (workspace),
                    LATERAL (SELECT published_at FROM hookyard.events
                             WHERE partition = $1 AND workspace_key = workspace
                             ORDER BY seq LIMIT 1) oldest
               WHERE published_at < now() - make_interval(secs => $3)"#,
            partition,
            &collect_column(&workspaces, |key| **key),
            max_age.as_secs_f64(),
        )
        .fetch_all(transaction.connection())
        .await?;
        matches.extend(keys);
    }
    Ok(matches)
}

/// Reads the events that follow `after`, up to the first that is not older than `min_age`. Returns
/// `None` if there is none.
pub async fn read_batch(
    transaction: &mut Transaction,
    after: EventKey,
    min_age: Option<Duration>,
) -> Result<Option<EventBatch>> {
    let partition = transaction.partitions.get(after.workspace);
    // `pg_column_size` estimates the number of endpoints without reading a large array.
    let rows = sqlx::query!(
        r#"SELECT seq, hold IS NOT DISTINCT FROM 'HELD' AS "is_held!",
                  pg_column_size(endpoint_keys) AS "endpoint_key_bytes!",
                  coalesce(published_at < now() - make_interval(secs => $5), true) AS "is_old!"
           FROM hookyard.events WHERE partition = $1 AND workspace_key = $2 AND seq > $3
           ORDER BY seq LIMIT $4"#,
        partition,
        after.workspace,
        after.seq,
        MAX_BATCH_EVENTS as i64,
        min_age.map(|age| age.as_secs_f64()),
    )
    .fetch_all(transaction.connection())
    .await?;

    let rows: Vec<_> = rows.into_iter().take_while(|row| row.is_old).collect();
    let mut seqs = Vec::new();
    let mut held_seqs = Vec::new();
    let mut endpoint_key_bytes = 0;
    for row in &rows {
        if endpoint_key_bytes >= MAX_BATCH_ENDPOINT_KEY_BYTES {
            break;
        }
        endpoint_key_bytes += row.endpoint_key_bytes;
        seqs.push(row.seq);
        if row.is_held {
            held_seqs.push(row.seq);
        }
    }
    let (Some(&first_seq), Some(&last_seq)) = (seqs.first(), seqs.last()) else {
        return Ok(None);
    };

    let endpoint_keys = sqlx::query_scalar!(
        r#"SELECT DISTINCT unnest(endpoint_keys) AS "endpoint_key!" FROM hookyard.events
           WHERE partition = $1 AND workspace_key = $2 AND seq BETWEEN $3 AND $4"#,
        partition,
        after.workspace,
        first_seq,
        last_seq,
    )
    .fetch_all(transaction.connection())
    .await?;
    Ok(Some(EventBatch {
        range: EventRange {
            workspace: after.workspace,
            first_seq,
            last_seq,
            endpoint_keys,
        },
        is_full: seqs.len() < rows.len() || rows.len() == MAX_BATCH_EVENTS,
        held_seqs,
        seqs,
    }))
}

/// Deletes the events in `range` that are among `seqs`. The caller must delete their deliveries.
pub async fn delete_events(
    transaction: &mut Transaction,
    range: &EventRange,
    seqs: &[i64],
) -> Result<()> {
    // `IS TRUE` keeps the list a filter. As a join, it could be scanned once for each row.
    sqlx::query!(
        "DELETE FROM hookyard.events
         WHERE partition = $1 AND workspace_key = $2 AND seq BETWEEN $3 AND $4
           AND (seq IN (SELECT unnest($5::bigint[]))) IS TRUE",
        transaction.partitions.get(range.workspace),
        range.workspace,
        range.first_seq,
        range.last_seq,
        seqs,
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}
