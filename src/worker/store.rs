//! SQL for the `servers`, `shards` and `peer_notifications` tables, which coordinate the servers.

use std::collections::HashSet;
use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::database::collect_column;
use crate::error::Result;
use crate::ids::EndpointKey;
use crate::notifier::QueueNotification;

/// The number of a partition of the endpoints.
pub type Shard = i16;

/// A notification for the server that owns `shard`.
pub struct PeerNotification {
    pub endpoint: EndpointKey,
    pub due_at: DateTime<Utc>,
    pub min_seq: i64,
    pub shard: Shard,
}

/// Extends this server's lease, and deletes expired ones, which releases their shards. Returns the
/// number of other servers that take a share.
pub async fn send_heartbeat(
    connection: &mut PgConnection,
    server_id: Uuid,
    lease_duration: Duration,
    is_draining: bool,
) -> Result<usize> {
    let peer_count = sqlx::query_scalar!(
        r#"WITH renewed AS (
               INSERT INTO hookyard.servers (id, lease_expires_at, is_draining)
               VALUES ($1, now() + make_interval(secs => $2), $3)
               ON CONFLICT (id) DO UPDATE
               SET lease_expires_at = excluded.lease_expires_at, is_draining = excluded.is_draining
           ), evicted AS (
               DELETE FROM hookyard.servers WHERE id IN (
                   SELECT id FROM hookyard.servers
                   WHERE lease_expires_at < now() AND id <> $1 FOR UPDATE SKIP LOCKED)
           )
           SELECT count(*) AS "count!" FROM hookyard.servers
           WHERE id <> $1 AND lease_expires_at >= now() AND NOT is_draining"#,
        server_id,
        lease_duration.as_secs_f64(),
        is_draining,
    )
    .fetch_one(connection)
    .await?;
    Ok(peer_count as usize)
}

/// Stores the keys of the endpoints that this server is draining, and returns the other servers'.
pub async fn exchange_draining_endpoints(
    connection: &mut PgConnection,
    server_id: Uuid,
    endpoint_keys: &[i64],
) -> Result<HashSet<i64>> {
    let other_keys = sqlx::query_scalar!(
        r#"WITH updated AS (
               UPDATE hookyard.servers SET draining_endpoint_keys = $2
               WHERE id = $1 AND draining_endpoint_keys <> $2
           )
           SELECT unnest(draining_endpoint_keys) AS "endpoint_key!"
           FROM hookyard.servers WHERE id <> $1"#,
        server_id,
        endpoint_keys,
    )
    .fetch_all(connection)
    .await?;
    Ok(other_keys.into_iter().collect())
}

pub async fn delete_lease(executor: impl PgExecutor<'_>, server_id: Uuid) -> Result<()> {
    sqlx::query!("DELETE FROM hookyard.servers WHERE id = $1", server_id)
        .execute(executor)
        .await?;
    Ok(())
}

/// Deletes every lease, so that a restarted server need not wait for its previous one to expire.
/// Use it only on a database that no other server can be using.
pub async fn delete_all_leases(executor: impl PgExecutor<'_>) -> Result<()> {
    sqlx::query!("DELETE FROM hookyard.servers")
        .execute(executor)
        .await?;
    Ok(())
}

/// Lists the server's shards, in ascending order.
pub async fn list_shards(connection: &mut PgConnection, server_id: Uuid) -> Result<Vec<Shard>> {
    let shards = sqlx::query_scalar!(
        "SELECT number FROM hookyard.shards WHERE server_id = $1 ORDER BY number",
        server_id,
    )
    .fetch_all(connection)
    .await?;
    Ok(shards)
}

/// Assigns up to `count` unowned shards to the server, and returns them.
pub async fn acquire_shards(
    connection: &mut PgConnection,
    server_id: Uuid,
    count: usize,
) -> Result<Vec<Shard>> {
    let shards = sqlx::query_scalar!(
        "UPDATE hookyard.shards SET server_id = $1 WHERE number = ANY(ARRAY(
             SELECT number FROM hookyard.shards
             WHERE server_id IS NULL LIMIT $2 FOR UPDATE SKIP LOCKED))
         RETURNING number",
        server_id,
        count as i64,
    )
    .fetch_all(connection)
    .await?;
    Ok(shards)
}

pub async fn release_shards(connection: &mut PgConnection, shards: &[Shard]) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.shards SET server_id = NULL WHERE number = ANY($1)",
        shards,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Inserts `outgoing`, and deletes and returns the stored notifications for `own_shards`.
pub async fn exchange_notifications(
    connection: &mut PgConnection,
    outgoing: &[PeerNotification],
    own_shards: &[Shard],
) -> Result<Vec<QueueNotification>> {
    let incoming = sqlx::query!(
        "WITH sent AS (
             INSERT INTO hookyard.peer_notifications (workspace_key, endpoint_key, due_at, min_seq, shard)
             SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::bigint[],
                                  $5::smallint[])
         )
         DELETE FROM hookyard.peer_notifications WHERE shard = ANY($6)
         RETURNING workspace_key, endpoint_key, due_at, min_seq",
        &collect_column(outgoing, |notification| notification.endpoint.workspace),
        &collect_column(outgoing, |notification| notification.endpoint.key),
        &collect_column(outgoing, |notification| notification.due_at),
        &collect_column(outgoing, |notification| notification.min_seq),
        &collect_column(outgoing, |notification| notification.shard),
        own_shards,
    )
    .map(|row| {
        let endpoint = EndpointKey::new(row.workspace_key, row.endpoint_key);
        QueueNotification::immediate(endpoint, row.due_at).with_min_seq(row.min_seq)
    })
    .fetch_all(connection)
    .await?;
    Ok(incoming)
}
