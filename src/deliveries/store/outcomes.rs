//! Finishes or postpones queue entries after an attempt.
//!
//! Both skip an entry whose `due_at` changed after it was read, such as by a resend. That also makes
//! them idempotent. They compare `due_at` on the locked row, with an operator that no index can use,
//! because Postgres releases before November 2025 do not recheck `ctid` after waiting for a row.

use std::time::Duration;

use crate::database::{Partition, Transaction, collect_column, ordinal_to_index};
use crate::deliveries::queue::{QueueEntry, RemovedStep};
use crate::deliveries::{DeliveryStatus, Failure, NewAttempt};
use crate::error::Result;
use crate::notifier::QueueNotification;

/// The attempt that ends a delivery.
pub struct FinalAttempt<'a> {
    pub entry: &'a QueueEntry,
    pub event_type: &'a str,
    /// Its version, unless that is the event's primary one.
    pub other_version: Option<&'a str>,
    pub attempt: &'a NewAttempt,
}

/// What remains to be recorded after [`finish_entries`].
#[derive(Default)]
pub struct FinishedEntries<'a> {
    pub removed_steps: Vec<RemovedStep>,
    /// The attempts whose entries were skipped.
    pub unstored_attempts: Vec<(&'a QueueEntry, &'a NewAttempt)>,
}

impl FinalAttempt<'_> {
    fn get_status(&self) -> DeliveryStatus {
        match self.attempt.failure {
            None => DeliveryStatus::Succeeded,
            Some(_) => DeliveryStatus::Failed,
        }
    }
}

/// Moves entries from `queue` to `deliveries`, each with its final attempt.
pub async fn finish_entries<'a>(
    transaction: &mut Transaction,
    attempts: &[FinalAttempt<'a>],
) -> Result<FinishedEntries<'a>> {
    let mut result = FinishedEntries::default();
    let groups = transaction
        .partitions
        .group(attempts, |outcome| outcome.entry.endpoint.workspace);
    for (partition, attempts) in groups {
        let deleted_rows = sqlx::query!(
            r#"DELETE FROM hookyard.queue USING (
                   SELECT ordinal, due_at AS expected_due_at,
                          (SELECT ctid FROM hookyard.queue
                           WHERE partition = $1 AND endpoint_key = endpoint AND event_seq = seq)
                              AS row_id
                   FROM unnest($2::bigint[], $3::bigint[], $4::timestamptz[]) WITH ORDINALITY
                       AS input (endpoint, seq, due_at, ordinal)
                   OFFSET 0) attempted
               WHERE partition = $1 AND queue.ctid = row_id
                 AND due_at IS NOT DISTINCT FROM expected_due_at
               RETURNING ordinal AS "ordinal!", run_key"#,
            partition,
            &collect_column(&attempts, |outcome| outcome.entry.endpoint.key),
            &collect_column(&attempts, |outcome| outcome.entry.position.seq),
            &collect_column(&attempts, |outcome| outcome.entry.position.due_at),
        )
        .fetch_all(transaction.connection())
        .await?;

        let mut skipped: Vec<_> = attempts.into_iter().map(Some).collect();
        let mut finished = Vec::with_capacity(deleted_rows.len());
        for row in deleted_rows {
            let outcome = skipped[ordinal_to_index(row.ordinal)].take();
            let outcome = outcome.expect("each input matches at most one row");
            finished.push(outcome);
            if let Some(run_key) = row.run_key {
                result.removed_steps.push(RemovedStep {
                    endpoint: outcome.entry.endpoint,
                    run_key,
                    succeeded: Some(outcome.attempt.failure.is_none()),
                });
            }
        }
        insert_deliveries(transaction, partition, &finished).await?;
        for outcome in skipped.into_iter().flatten() {
            result
                .unstored_attempts
                .push((outcome.entry, outcome.attempt));
        }
    }
    Ok(result)
}

async fn insert_deliveries(
    transaction: &mut Transaction,
    partition: Partition,
    finished: &[&FinalAttempt<'_>],
) -> Result<()> {
    let attempts = collect_column(finished, |outcome| outcome.attempt);
    sqlx::query!(
        "INSERT INTO hookyard.deliveries (
             partition, workspace_key, endpoint_key, event_seq, status, event_type,
             started_at, duration_ms, response_status, failure, response_body, version)
         SELECT $1, unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::bigint[]),
                unnest($5::text[]), unnest($6::text[]), unnest($7::timestamptz[]),
                unnest($8::integer[]), unnest($9::smallint[]), unnest($10::text[]),
                unnest($11::bytea[]), unnest($12::text[])",
        partition,
        &collect_column(finished, |outcome| outcome.entry.endpoint.workspace),
        &collect_column(finished, |outcome| outcome.entry.endpoint.key),
        &collect_column(finished, |outcome| outcome.entry.position.seq),
        &collect_column(finished, |outcome| outcome.get_status()) as &[DeliveryStatus],
        &collect_column(finished, |outcome| outcome.event_type) as &[&str],
        &collect_column(&attempts, |attempt| attempt.started_at),
        &collect_column(&attempts, |attempt| attempt.get_duration_ms()),
        &collect_column(&attempts, |attempt| attempt.get_stored_status()) as &[Option<i16>],
        &collect_column(&attempts, |attempt| attempt.failure) as &[Option<Failure>],
        &collect_column(&attempts, |attempt| attempt.response_body.as_deref())
            as &[Option<&[u8]>],
        &collect_column(finished, |outcome| outcome.other_version) as &[Option<&str>],
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}

/// Counts a failure for each entry, and makes it due after its delay.
pub async fn postpone_entries(
    transaction: &mut Transaction,
    retries: &[(QueueEntry, Duration)],
) -> Result<Vec<QueueNotification>> {
    let mut notifications = Vec::new();
    let groups = transaction
        .partitions
        .group(retries, |(entry, _)| entry.endpoint.workspace);
    for (partition, retries) in groups {
        let rows = sqlx::query!(
            r#"UPDATE hookyard.queue SET due_at = retry_at, failure_count = failure_count + 1
               FROM (SELECT ordinal, due_at AS expected_due_at,
                            now() + make_interval(secs => delay) AS retry_at,
                            (SELECT ctid FROM hookyard.queue
                             WHERE partition = $1 AND endpoint_key = endpoint AND event_seq = seq)
                                AS row_id
                     FROM unnest($2::bigint[], $3::bigint[], $4::timestamptz[], $5::float8[])
                         WITH ORDINALITY AS input (endpoint, seq, due_at, delay, ordinal)
                     OFFSET 0) attempted
               WHERE partition = $1 AND queue.ctid = row_id
                 AND due_at IS NOT DISTINCT FROM expected_due_at
               RETURNING ordinal AS "ordinal!", due_at"#,
            partition,
            &collect_column(&retries, |(entry, _)| entry.endpoint.key),
            &collect_column(&retries, |(entry, _)| entry.position.seq),
            &collect_column(&retries, |(entry, _)| entry.position.due_at),
            &collect_column(&retries, |(_, delay)| delay.as_secs_f64()),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let (entry, delay) = retries[ordinal_to_index(row.ordinal)];
            let notification = QueueNotification::delayed(entry.endpoint, row.due_at, *delay);
            notifications.push(notification.with_min_seq(entry.position.seq));
        }
    }
    Ok(notifications)
}
