//! Inserts and reads attempts.

use std::collections::HashMap;

use crate::database::{Partition, Transaction, collect_column, ordinal_to_index};
use crate::deliveries::queue::QueueEntry;
use crate::deliveries::{Attempt, AttemptsQuery, Failure, NewAttempt};
use crate::error::Result;
use crate::ids::EndpointKey;

/// An attempt, with the endpoint and the `seq` of its delivery.
pub(super) type AttemptRecord<'a> = (EndpointKey, i64, &'a NewAttempt);

/// Stores attempts that did not finish their delivery, unless the delivery has been deleted.
///
/// It is idempotent, because a commit whose response was lost is retried. An attempt that such a
/// commit stored as final is therefore skipped too.
pub async fn record_attempts(
    transaction: &mut Transaction,
    attempts: &[(&QueueEntry, &NewAttempt)],
) -> Result<()> {
    let groups = transaction
        .partitions
        .group(attempts, |(entry, _)| entry.endpoint.workspace);
    for (partition, attempts) in groups {
        let ordinals = sqlx::query_scalar!(
            r#"SELECT ordinal AS "ordinal!"
               FROM unnest($2::bigint[], $3::bigint[], $4::timestamptz[]) WITH ORDINALITY
                        AS input (endpoint, seq, started_at, ordinal),
                    LATERAL (SELECT 1 FROM hookyard.queue
                             WHERE partition = $1 AND endpoint_key = endpoint AND event_seq = seq
                             UNION ALL
                             SELECT 1 FROM hookyard.deliveries
                             WHERE partition = $1 AND endpoint_key = endpoint AND event_seq = seq
                               AND started_at IS DISTINCT FROM input.started_at
                             LIMIT 1) delivery"#,
            partition,
            &collect_column(&attempts, |(entry, _)| entry.endpoint.key),
            &collect_column(&attempts, |(entry, _)| entry.position.seq),
            &collect_column(&attempts, |(_, attempt)| attempt.started_at),
        )
        .fetch_all(transaction.connection())
        .await?;
        let records = collect_column(&ordinals, |ordinal| {
            let (entry, attempt) = attempts[ordinal_to_index(*ordinal)];
            (entry.endpoint, entry.position.seq, *attempt)
        });
        insert(transaction, partition, &records).await?;
    }
    Ok(())
}

/// Inserts those of the attempts that are not yet stored.
pub(super) async fn insert(
    transaction: &mut Transaction,
    partition: Partition,
    records: &[AttemptRecord<'_>],
) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    let attempts = collect_column(records, |(_, _, attempt)| *attempt);
    sqlx::query!(
        "INSERT INTO hookyard.attempts (
             partition, workspace_key, endpoint_key, event_seq,
             started_at, duration_ms, response_status, failure, response_body)
         SELECT $1, unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::bigint[]),
                unnest($5::timestamptz[]), unnest($6::integer[]), unnest($7::smallint[]),
                unnest($8::text[]), unnest($9::bytea[])
         ON CONFLICT DO NOTHING",
        partition,
        &collect_column(records, |(endpoint, _, _)| endpoint.workspace),
        &collect_column(records, |(endpoint, _, _)| endpoint.key),
        &collect_column(records, |(_, seq, _)| *seq),
        &collect_column(&attempts, |attempt| attempt.started_at),
        &collect_column(&attempts, |attempt| attempt.get_duration_ms()),
        &collect_column(&attempts, |attempt| attempt.get_stored_status()) as &[Option<i16>],
        &collect_column(&attempts, |attempt| attempt.failure) as &[Option<Failure>],
        &collect_column(&attempts, |attempt| attempt.response_body.as_deref())
            as &[Option<&[u8]>],
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}

/// Loads the final attempt and up to `limit` others of each delivery, in no particular order.
pub async fn load_latest(
    transaction: &mut Transaction,
    queries: &[AttemptsQuery],
    limit: usize,
) -> Result<HashMap<AttemptsQuery, Vec<Attempt>>> {
    let mut attempts: HashMap<_, _> = queries.iter().map(|query| (*query, Vec::new())).collect();
    let groups = transaction
        .partitions
        .group(queries, |query| query.0.endpoint.key().workspace);
    for (partition, queries) in groups {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!", started_at AS "started_at!",
                      duration_ms AS "duration_ms!", response_status, response_body,
                      failure AS "failure: Failure"
               FROM unnest($2::bigint[], $3::bigint[]) WITH ORDINALITY
                        AS input (endpoint, seq, ordinal),
               LATERAL (
                   (SELECT started_at, duration_ms, response_status, response_body, failure
                    FROM hookyard.deliveries
                    WHERE partition = $1 AND endpoint_key = endpoint AND event_seq = seq
                      AND started_at IS NOT NULL
                    LIMIT 1)
                   UNION ALL
                   (SELECT started_at, duration_ms, response_status, response_body, failure
                    FROM hookyard.attempts
                    WHERE partition = $1 AND endpoint_key = endpoint AND event_seq = seq
                    ORDER BY started_at DESC LIMIT $4)) attempt"#,
            partition,
            &collect_column(&queries, |query| query.0.endpoint.key().key),
            &collect_column(&queries, |query| query.0.seq),
            limit as i64,
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let query = *queries[ordinal_to_index(row.ordinal)];
            attempts.entry(query).or_default().push(Attempt {
                started_at: row.started_at,
                duration_ms: row.duration_ms,
                response_status: row.response_status.map(i16::cast_unsigned),
                response_body: row.response_body.map(String::from_utf8_lossy_owned),
                failure: row.failure,
            });
        }
    }
    Ok(attempts)
}
