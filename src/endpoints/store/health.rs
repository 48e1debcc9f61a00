//! Reads and writes the health columns of endpoints.
//!
//! Health is stored on the endpoint's row, so it survives a restart and every server can report it.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::database::collect_column;
use crate::endpoints::DisabledReason;
use crate::endpoints::health::{FailureHistory, Health};
use crate::error::Result;
use crate::ids::{EndpointId, EndpointKey, WorkspaceKey};

/// The health of an endpoint whose row is locked.
pub struct LockedHealth {
    pub key: EndpointKey,
    pub id: EndpointId,
    pub workspace_id: String,
    pub generation: i32,
    pub health: Health,
    /// The database's clock when the row was locked.
    pub now: DateTime<Utc>,
}

/// Locks the endpoints whose health a batch of attempts can change.
///
/// Each key is paired with whether one of its attempts failed. A healthy endpoint without failures
/// is omitted, so the common case locks and writes nothing. Pass the keys in ascending order.
pub async fn lock_health(
    connection: &mut PgConnection,
    endpoints: &[(EndpointKey, bool)],
) -> Result<Vec<LockedHealth>> {
    let locked = sqlx::query!(
        r#"SELECT workspace_key, key, id, health_generation AS generation,
                  disabled_reason AS "disabled_reason: DisabledReason", failing_since, probe_at,
                  throttled_until, failure_history AS "history: Json<FailureHistory>", statement_timestamp() AS "now!",
                  (SELECT id FROM hookyard.workspaces WHERE key = input.workspace)
                      AS "workspace_id!"
           FROM unnest($1::bigint[], $2::bigint[], $3::boolean[])
                    AS input (workspace, endpoint, has_failure),
                LATERAL (SELECT * FROM hookyard.endpoints
                         WHERE workspace_key = input.workspace AND key = input.endpoint
                           AND (input.has_failure OR coalesce(
                               failing_since IS NOT NULL OR failure_history @> '{"is_reported": true}', false))
                         LIMIT 1 FOR NO KEY UPDATE) found"#,
        &collect_column(endpoints, |(endpoint, _)| endpoint.workspace),
        &collect_column(endpoints, |(endpoint, _)| endpoint.key),
        &collect_column(endpoints, |(_, has_failure)| *has_failure),
    )
    .map(|row| LockedHealth {
        key: EndpointKey::new(row.workspace_key, row.key),
        id: EndpointId(row.id),
        workspace_id: row.workspace_id,
        generation: row.generation,
        health: Health {
            disabled_reason: row.disabled_reason,
            failing_since: row.failing_since,
            probe_at: row.probe_at,
            throttled_until: row.throttled_until,
            history: row.history.unwrap_or_default().0,
        },
        now: row.now,
    })
    .fetch_all(connection)
    .await?;
    Ok(locked)
}

/// Locks up to `limit` failing endpoints whose report was deferred, spread over their workspaces.
pub async fn lock_with_deferred_report(
    connection: &mut PgConnection,
    limit: i64,
) -> Result<Vec<LockedHealth>> {
    let mut candidates = sqlx::query!(
        "SELECT workspace_key, key FROM hookyard.endpoints
         WHERE failing_since IS NOT NULL AND failure_history ? 'deferred_cause'
         ORDER BY row_number() OVER (PARTITION BY workspace_key ORDER BY key), random() LIMIT $1",
        limit,
    )
    .map(|row| (EndpointKey::new(row.workspace_key, row.key), true))
    .fetch_all(&mut *connection)
    .await?;
    candidates.sort_unstable();
    lock_health(connection, &candidates).await
}

/// Writes the health of endpoints that [`lock_health`] returned.
pub async fn save_health(connection: &mut PgConnection, endpoints: &[LockedHealth]) -> Result<()> {
    if endpoints.is_empty() {
        return Ok(());
    }
    let states = collect_column(endpoints, |endpoint| &endpoint.health);
    sqlx::query!(
        "UPDATE hookyard.endpoints
         SET (disabled_reason, failing_since, probe_at, failure_history, throttled_until) = (
             SELECT ($2::text[])[ordinal], ($3::timestamptz[])[ordinal],
                    ($4::timestamptz[])[ordinal], ($5::jsonb[])[ordinal],
                    ($6::timestamptz[])[ordinal]
             FROM array_position($1::uuid[], id) ordinal)
         WHERE id = ANY($1)",
        &collect_column(endpoints, |endpoint| endpoint.id.0),
        &collect_column(&states, |health| health.disabled_reason) as &[Option<DisabledReason>],
        &collect_column(&states, |health| health.failing_since) as &[Option<DateTime<Utc>>],
        &collect_column(&states, |health| health.probe_at) as &[Option<DateTime<Utc>>],
        &collect_column(&states, |health| Json(&health.history)) as &[Json<&FailureHistory>],
        &collect_column(&states, |health| health.throttled_until) as &[Option<DateTime<Utc>>],
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Makes the next probe of a down receiver due now, and ends a pause that the receiver requested. A
/// user who requests a delivery has probably just repaired the receiver.
pub async fn probe_now(connection: &mut PgConnection, endpoint: EndpointKey) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.endpoints 
         SET probe_at = CASE WHEN probe_at > now() THEN now() ELSE probe_at END,
             throttled_until = NULL
         WHERE workspace_key = $1 AND key = $2 AND (probe_at > now() OR throttled_until > now())",
        endpoint.workspace,
        endpoint.key,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Returns those of `keys` that Hookyard has disabled, and not an administrator.
pub async fn filter_auto_disabled(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    keys: &[i64],
) -> Result<Vec<i64>> {
    let keys = sqlx::query_scalar!(
        "SELECT key
         FROM unnest($2::bigint[]) AS input (endpoint),
              LATERAL (SELECT key FROM hookyard.endpoints
                       WHERE workspace_key = $1 AND key = endpoint
                         AND disabled_reason IN ('GONE', 'FAILING') LIMIT 1) found",
        workspace,
        keys,
    )
    .fetch_all(connection)
    .await?;
    Ok(keys)
}
