//! Stores unfinished replays, and scans the events that a replay covers.

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgExecutor};

use crate::catalog::Snapshot;
use crate::database::{Transaction, collect_column};
use crate::error::Result;
use crate::ids::{EndpointKey, WorkspaceKey};

/// A replay and its progress. The events in `after_seq + 1..=last_seq` remain to be scanned.
pub struct Replay {
    pub workspace_key: WorkspaceKey,
    pub endpoint_key: i64,
    /// The value of `after_seq` when the replay was first stored. Progress is measured from it.
    pub first_seq: i64,
    pub after_seq: i64,
    pub last_seq: i64,
    pub since: DateTime<Utc>,
    pub until: Option<DateTime<Utc>>,
    pub only_failed: bool,
}

/// An endpoint's subscription, with its wildcards expanded to type names.
pub struct Subscription {
    type_names: Vec<String>,
    channels: Option<Vec<String>>,
}

pub struct ScannedEvent {
    pub seq: i64,
    /// Whether it is in the time range, and the endpoint is allowed to receive it.
    pub is_match: bool,
    /// The stored size of its `endpoint_keys`.
    pub endpoint_key_bytes: i32,
}

impl Replay {
    pub fn endpoint(&self) -> EndpointKey {
        EndpointKey::new(self.workspace_key, self.endpoint_key)
    }
}

/// Inserts a replay, and returns the endpoint's number of unfinished replays, including this one.
pub async fn insert(connection: &mut PgConnection, replay: &Replay) -> Result<i64> {
    let count = sqlx::query_scalar!(
        r#"WITH stored AS (
               INSERT INTO hookyard.replays
                   (workspace_key, endpoint_key, after_seq, last_seq, since, until, only_failed, first_seq)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
           )
           SELECT count(*) + 1 AS "count!" FROM hookyard.replays WHERE workspace_key = $1 AND endpoint_key = $2"#,
        replay.workspace_key,
        replay.endpoint_key,
        replay.after_seq,
        replay.last_seq,
        replay.since,
        replay.until,
        replay.only_failed,
        replay.first_seq,
    )
    .fetch_one(connection)
    .await?;
    Ok(count)
}

/// Deletes and returns the oldest replay that no other server has locked.
pub async fn take_oldest(connection: &mut PgConnection) -> Result<Option<Replay>> {
    let replay = sqlx::query_as!(
        Replay,
        "DELETE FROM hookyard.replays
         WHERE key = (SELECT key FROM hookyard.replays ORDER BY key LIMIT 1 FOR UPDATE SKIP LOCKED)
         RETURNING workspace_key, endpoint_key, first_seq, after_seq, last_seq, since, until, only_failed"
    )
    .fetch_optional(connection)
    .await?;
    Ok(replay)
}

/// Makes the endpoint's replays the newest, so that a failing one does not block the others.
pub async fn move_to_back(executor: impl PgExecutor<'_>, endpoint: EndpointKey) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.replays SET key = DEFAULT WHERE workspace_key = $1 AND endpoint_key = $2",
        endpoint.workspace,
        endpoint.key,
    )
    .execute(executor)
    .await?;
    Ok(())
}

/// Returns the lowest progress among the endpoint's replays, from 0 to 1.
pub async fn get_min_progress(
    executor: impl PgExecutor<'_>,
    endpoint: EndpointKey,
) -> Result<Option<f64>> {
    let progress = sqlx::query_scalar!(
        "SELECT min((after_seq - first_seq)::float8 / greatest(last_seq - first_seq, 1))
         FROM hookyard.replays WHERE workspace_key = $1 AND endpoint_key = $2",
        endpoint.workspace,
        endpoint.key,
    )
    .fetch_one(executor)
    .await?;
    Ok(progress)
}

/// Loads the endpoint's current subscription. Returns `None` if the endpoint was deleted.
pub async fn load_subscription(
    connection: &mut PgConnection,
    endpoint: EndpointKey,
    catalog: &Snapshot,
) -> Result<Option<Subscription>> {
    let types: Vec<_> = catalog.types_for_workspace(endpoint.workspace).collect();
    let subscription = sqlx::query_as!(
        Subscription,
        r#"SELECT ARRAY(SELECT name
                        FROM unnest($3::text[], $4::text[]) AS event_type (name, selectors)
                        WHERE hookyard.matches_event_type(
                            event_types, string_to_array(selectors, ' '))) AS "type_names!",
                  channels
           FROM hookyard.endpoints WHERE workspace_key = $1 AND key = $2"#,
        endpoint.workspace,
        endpoint.key,
        &collect_column(&types, |event_type| event_type.name.as_str()) as &[&str],
        &collect_column(&types, |event_type| event_type.selectors.join(" ")),
    )
    .fetch_optional(connection)
    .await?;
    Ok(subscription)
}

/// Scans up to `limit` events after `replay.after_seq`, in order.
pub async fn scan_events(
    transaction: &mut Transaction,
    replay: &Replay,
    subscription: &Subscription,
    limit: usize,
) -> Result<Vec<ScannedEvent>> {
    let events = sqlx::query_as!(
        ScannedEvent,
        r#"SELECT seq AS "seq!", pg_column_size(endpoint_keys) AS "endpoint_key_bytes!",
                  published_at >= $7 AND coalesce(published_at < $8, true) AND hold IS NULL
                      AND coalesce(target_endpoint_key = $3,
                                   event_type = ANY($9) AND ($10::text[] IS NULL OR channels && $10),
                                   false) AS "is_match!"
           FROM ((SELECT * FROM hookyard.events
                  WHERE NOT $6 AND partition = $1 AND workspace_key = $2 AND seq > $4 AND seq <= $5
                  ORDER BY seq LIMIT $11)
                 UNION ALL
                 (SELECT event.* FROM hookyard.deliveries delivery,
                      LATERAL (SELECT * FROM hookyard.events
                               WHERE partition = $1 AND workspace_key = $2 AND seq = event_seq
                               LIMIT 1) event
                  WHERE $6 AND delivery.partition = $1 AND endpoint_key = $3 AND status = 'FAILED'
                    AND event_seq > $4 AND event_seq <= $5
                  ORDER BY event_seq LIMIT $11)) candidate"#,
        transaction.partitions.get(replay.workspace_key),
        replay.workspace_key,
        replay.endpoint_key,
        replay.after_seq,
        replay.last_seq,
        replay.only_failed,
        replay.since,
        replay.until,
        &subscription.type_names,
        subscription.channels.as_deref(),
        limit as i64,
    )
    .fetch_all(transaction.connection())
    .await?;
    Ok(events)
}
