//! Finds the deliveries on a page.

use std::collections::HashMap;

use crate::database::{Transaction, collect_column, ordinal_to_index};
use crate::deliveries::{
    DeliveryRef, DeliveryStatus, EndpointDeliveriesQuery, EventDeliveriesQuery,
};
use crate::error::Result;

/// Finds the deliveries on each page, newest first. Each branch reads one index.
pub async fn find_for_endpoints<'a>(
    transaction: &mut Transaction,
    queries: &'a [EndpointDeliveriesQuery],
) -> Result<HashMap<&'a EndpointDeliveriesQuery, Vec<DeliveryRef>>> {
    let mut pages = HashMap::<_, Vec<_>>::new();
    let groups = transaction
        .partitions
        .group(queries, |query| query.endpoint.key().workspace);
    for (partition, queries) in groups {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!", event_seq AS "seq!"
               FROM unnest($2::bigint[], $3::text[], $4::text[], $5::bigint[], $6::bigint[])
                   WITH ORDINALITY
                   AS input (endpoint, status_filter, type_filter, before_seq, row_count, ordinal),
               LATERAL (
                   (SELECT event_seq FROM hookyard.queue
                    WHERE coalesce(status_filter = 'PENDING', true)
                      AND partition = $1 AND endpoint_key = endpoint AND event_seq < before_seq
                      AND coalesce(event_type = type_filter, true)
                    ORDER BY event_seq DESC LIMIT row_count)
                   UNION ALL
                   (SELECT event_seq FROM hookyard.deliveries
                    WHERE coalesce(status_filter = 'SUCCEEDED', true) AND type_filter IS NULL
                      AND partition = $1 AND endpoint_key = endpoint AND event_seq < before_seq
                      AND coalesce(status = status_filter, true)
                    ORDER BY event_seq DESC LIMIT row_count)
                   UNION ALL
                   (SELECT event_seq FROM hookyard.deliveries
                    WHERE status_filter = 'FAILED' AND type_filter IS NULL
                      AND partition = $1 AND endpoint_key = endpoint AND event_seq < before_seq
                      AND status = 'FAILED'
                    ORDER BY event_seq DESC LIMIT row_count)
                   UNION ALL
                   (SELECT event_seq FROM unnest('{SUCCEEDED,FAILED}'::text[]) each_status,
                        LATERAL (SELECT event_seq FROM hookyard.deliveries
                                 WHERE partition = $1 AND event_seq < before_seq
                                   AND hashtextextended(status || event_type, endpoint_key)
                                       = hashtextextended(each_status || type_filter, endpoint)
                                   AND event_type = type_filter
                                 ORDER BY event_seq DESC LIMIT row_count) newest
                    WHERE type_filter IS NOT NULL AND coalesce(each_status = status_filter, true))
                   ORDER BY event_seq DESC LIMIT row_count) delivery"#,
            partition,
            &collect_column(&queries, |query| query.endpoint.key().key),
            &collect_column(&queries, |query| query.status) as &[Option<DeliveryStatus>],
            &collect_column(&queries, |query| query.event_type.as_deref()) as &[Option<&str>],
            &collect_column(&queries, |query| query.range.before_key),
            &collect_column(&queries, |query| query.range.fetch_limit()),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let query = queries[ordinal_to_index(row.ordinal)];
            pages.entry(query).or_default().push(DeliveryRef {
                endpoint: query.endpoint,
                seq: row.seq,
            });
        }
    }
    Ok(pages)
}

/// Lists the endpoints after each query's cursor for which its event was queued, in ascending
/// order. Some of those deliveries may have been deleted since.
pub async fn list_endpoint_keys<'a>(
    transaction: &mut Transaction,
    queries: &'a [EventDeliveriesQuery],
) -> Result<Vec<(&'a EventDeliveriesQuery, Vec<i64>)>> {
    let mut results = Vec::new();
    let groups = transaction
        .partitions
        .group(queries, |query| query.event.key().workspace);
    for (partition, queries) in groups {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!", endpoint_keys
               FROM unnest($2::bigint[], $3::bigint[]) WITH ORDINALITY
                        AS input (workspace, seq, ordinal),
                    LATERAL (SELECT endpoint_keys FROM hookyard.events
                             WHERE partition = $1 AND workspace_key = workspace AND seq = input.seq
                             LIMIT 1) event"#,
            partition,
            &collect_column(&queries, |query| query.event.key().workspace),
            &collect_column(&queries, |query| query.event.key().seq),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let query = queries[ordinal_to_index(row.ordinal)];
            let mut keys = row.endpoint_keys;
            keys.retain(|key| *key < query.range.before_key);
            keys.sort_unstable();
            results.push((query, keys));
        }
    }
    Ok(results)
}
