//! SQL for the `workspaces` table.

use std::collections::HashMap;

use sqlx::{PgConnection, PgExecutor};

use crate::auth::Workspace;
use crate::error::Result;
use crate::ids::WorkspaceKey;
use crate::pagination::PageRange;
use crate::workspaces::quota::{MAX_COUNT, Resource};

/// The first half of the key of [`lock_events`]'s locks.
const EVENTS_LOCK_CLASS: i32 = i32::from_be_bytes(*b"hkyd");

/// Inserts a workspace, or returns the existing one that has this id.
pub async fn get_or_insert(
    connection: &mut PgConnection,
    id: &str,
    name: &str,
) -> Result<Workspace> {
    let workspace = sqlx::query_as!(
        Workspace,
        "INSERT INTO hookyard.workspaces AS existing (id, name) VALUES ($1, $2)
         ON CONFLICT (id) DO UPDATE SET name = existing.name
         RETURNING key, id, name, created_at",
        id,
        name,
    )
    .fetch_one(connection)
    .await?;
    Ok(workspace)
}

pub async fn find(executor: impl PgExecutor<'_>, id: &str) -> Result<Option<Workspace>> {
    let workspace = sqlx::query_as!(
        Workspace,
        "SELECT key, id, name, created_at FROM hookyard.workspaces WHERE id = $1",
        id,
    )
    .fetch_optional(executor)
    .await?;
    Ok(workspace)
}

pub async fn load(
    executor: impl PgExecutor<'_>,
    keys: &[WorkspaceKey],
) -> Result<HashMap<WorkspaceKey, Workspace>> {
    let workspaces = sqlx::query_as!(
        Workspace,
        "SELECT key, id, name, created_at FROM hookyard.workspaces WHERE key = ANY($1)",
        keys,
    )
    .map(|workspace| (workspace.key, workspace))
    .fetch_all(executor)
    .await?;
    Ok(workspaces.into_iter().collect())
}

/// Lists workspaces, newest first.
pub async fn list(executor: impl PgExecutor<'_>, range: &PageRange) -> Result<Vec<Workspace>> {
    let workspaces = sqlx::query_as!(
        Workspace,
        "SELECT key, id, name, created_at FROM hookyard.workspaces
         WHERE key < $1 ORDER BY key DESC LIMIT $2",
        range.before_key,
        range.fetch_limit(),
    )
    .fetch_all(executor)
    .await?;
    Ok(workspaces)
}

/// Deletes a workspace and returns its key, or `None` if it does not exist.
pub async fn delete(connection: &mut PgConnection, id: &str) -> Result<Option<WorkspaceKey>> {
    let key = sqlx::query_scalar!(
        "DELETE FROM hookyard.workspaces WHERE id = $1 RETURNING key",
        id,
    )
    .fetch_optional(connection)
    .await?;
    Ok(key)
}

pub async fn exists(executor: impl PgExecutor<'_>, workspace: WorkspaceKey) -> Result<bool> {
    let row = sqlx::query!(
        "SELECT key FROM hookyard.workspaces WHERE key = $1",
        workspace
    )
    .fetch_optional(executor)
    .await?;
    Ok(row.is_some())
}

/// Adds `delta` to a count. Returns `false` if the workspace is missing or at its limit.
pub async fn add_to_count(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    resource: Resource,
    delta: i32,
) -> Result<bool> {
    let (endpoint_delta, workflow_delta) = match resource {
        Resource::Endpoint => (delta, 0),
        Resource::Workflow => (0, delta),
    };
    let is_counted = sqlx::query_scalar!(
        r#"SELECT hookyard.add_to_counts($1, $2, $3, $4) AS "is_counted!""#,
        workspace,
        endpoint_delta,
        workflow_delta,
        MAX_COUNT,
    )
    .fetch_one(connection)
    .await?;
    Ok(is_counted)
}

/// Locks the workspace's events until the transaction ends. Queuing a stored event and deleting
/// events both take this lock, so that no queue entry is left without its event.
///
/// It is an advisory lock, because Citus would release a row lock on the coordinator before it
/// commits on the workers.
pub async fn lock_events(connection: &mut PgConnection, workspace: WorkspaceKey) -> Result<()> {
    sqlx::query!(
        "SELECT true AS locked FROM pg_advisory_xact_lock($1, $2)",
        EVENTS_LOCK_CLASS,
        workspace as i32,
    )
    .fetch_one(connection)
    .await?;
    Ok(())
}

/// Does what [`lock_events`] does, or returns `false` instead of waiting.
pub async fn try_lock_events(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
) -> Result<bool> {
    let is_locked = sqlx::query_scalar!(
        r#"SELECT pg_try_advisory_xact_lock($1, $2) AS "is_locked!""#,
        EVENTS_LOCK_CLASS,
        workspace as i32,
    )
    .fetch_one(connection)
    .await?;
    Ok(is_locked)
}

/// Lists up to `limit` keys that follow `after`, in ascending order.
pub async fn list_keys(
    connection: &mut PgConnection,
    after: WorkspaceKey,
    limit: i64,
) -> Result<Vec<WorkspaceKey>> {
    let keys = sqlx::query_scalar!(
        "SELECT key FROM hookyard.workspaces WHERE key > $1 ORDER BY key LIMIT $2",
        after,
        limit,
    )
    .fetch_all(connection)
    .await?;
    Ok(keys)
}
