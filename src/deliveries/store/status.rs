//! Reads the status of deliveries.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use crate::database::{Transaction, collect_column, ordinal_to_index};
use crate::deliveries::waiting_reason::EndpointState;
use crate::deliveries::{DeliveryRef, DeliveryStatus};
use crate::error::Result;
use crate::ids::{EndpointId, EndpointKey};

/// The row of a delivery, in `queue` or in `deliveries`.
pub struct StoredDelivery {
    pub reference: DeliveryRef,
    pub status: DeliveryStatus,
    /// Set while it is pending.
    pub due_at: Option<DateTime<Utc>>,
    /// Set if it finished in a version other than the event's primary one.
    pub version: Option<String>,
}

/// Loads those of the deliveries that exist. Both tables are read in one statement, so a delivery
/// that is moving between them is found exactly once.
pub async fn load_rows(
    transaction: &mut Transaction,
    references: &[DeliveryRef],
) -> Result<Vec<StoredDelivery>> {
    let mut deliveries = Vec::new();
    let groups = transaction
        .partitions
        .group(references, |delivery| delivery.endpoint.key().workspace);
    for (partition, references) in groups {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!", status AS "status!: DeliveryStatus", due_at, version
               FROM unnest($2::bigint[], $3::bigint[]) WITH ORDINALITY
                        AS input (endpoint, seq, ordinal),
                    LATERAL (SELECT status, NULL AS due_at, version FROM hookyard.deliveries
                             WHERE partition = $1 AND endpoint_key = endpoint AND event_seq = seq
                             UNION ALL
                             SELECT 'PENDING', due_at, NULL FROM hookyard.queue
                             WHERE partition = $1 AND endpoint_key = endpoint AND event_seq = seq
                             LIMIT 1) delivery"#,
            partition,
            &collect_column(&references, |delivery| delivery.endpoint.key().key),
            &collect_column(&references, |delivery| delivery.seq),
        )
        .fetch_all(transaction.connection())
        .await?;
        deliveries.extend(rows.into_iter().map(|row| StoredDelivery {
            reference: *references[ordinal_to_index(row.ordinal)],
            status: row.status,
            due_at: row.due_at,
            version: row.version,
        }));
    }
    Ok(deliveries)
}

/// Loads the state of those of the endpoints that exist.
pub async fn load_endpoint_states(
    connection: &mut PgConnection,
    endpoints: &HashSet<EndpointKey>,
) -> Result<HashMap<EndpointKey, EndpointState>> {
    let (workspace_keys, keys): (Vec<_>, Vec<_>) = endpoints
        .iter()
        .map(|endpoint| (endpoint.workspace, endpoint.key))
        .unzip();
    let states = sqlx::query!(
        r#"SELECT workspace_key, key, id, disabled_reason, ordered, max_per_second, probe_at,
                  throttled_until, statement_timestamp() AS "now!"
           FROM unnest($1::bigint[], $2::bigint[]) AS input (workspace, endpoint),
                LATERAL (SELECT * FROM hookyard.endpoints
                         WHERE workspace_key = workspace AND key = endpoint LIMIT 1) found"#,
        &workspace_keys,
        &keys,
    )
    .map(|row| {
        let state = EndpointState {
            id: EndpointId(row.id),
            is_disabled: row.disabled_reason.is_some(),
            is_ordered: row.ordered,
            has_max_rate: row.max_per_second.is_some(),
            probe_at: row.probe_at,
            throttled_until: row.throttled_until.filter(|until| *until > row.now),
            loaded_at: row.now,
        };
        (EndpointKey::new(row.workspace_key, row.key), state)
    })
    .fetch_all(connection)
    .await?;
    Ok(states.into_iter().collect())
}

/// Finds the `seq` of the oldest entry of each endpoint that has one.
pub async fn find_oldest_seqs(
    transaction: &mut Transaction,
    endpoints: &[EndpointKey],
) -> Result<HashMap<EndpointKey, i64>> {
    let mut seqs = HashMap::new();
    let groups = transaction
        .partitions
        .group(endpoints, |endpoint| endpoint.workspace);
    for (partition, endpoints) in groups {
        let rows = sqlx::query!(
            "SELECT workspace_key, endpoint_key, event_seq
             FROM unnest($2::bigint[]) AS input (endpoint),
                  LATERAL (SELECT * FROM hookyard.queue
                           WHERE partition = $1 AND endpoint_key = endpoint
                           ORDER BY event_seq LIMIT 1) oldest",
            partition,
            &collect_column(&endpoints, |endpoint| endpoint.key),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let endpoint = EndpointKey::new(row.workspace_key, row.endpoint_key);
            seqs.insert(endpoint, row.event_seq);
        }
    }
    Ok(seqs)
}
