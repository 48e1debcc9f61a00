//! SQL for the `purge_tasks` table: the queue of deleted resources whose data must be purged.

use sqlx::{PgConnection, PgExecutor};

use crate::error::Result;
use crate::ids::WorkspaceKey;

/// The deleted resource. The values are keys within the workspace.
#[derive(Clone, Copy)]
pub enum PurgeTarget {
    Endpoint(i64),
    Workflow(i64),
    Workspace,
}

/// One row of the queue.
pub struct PurgeTask {
    key: i64,
    pub workspace: WorkspaceKey,
    pub target: PurgeTarget,
}

/// Schedules a purge now, and a second one in 10 minutes for the rows that requests and attempts
/// in flight still write.
pub async fn schedule(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    target: PurgeTarget,
) -> Result<()> {
    let (endpoint_key, workflow_key) = match target {
        PurgeTarget::Endpoint(key) => (Some(key), None),
        PurgeTarget::Workflow(key) => (None, Some(key)),
        PurgeTarget::Workspace => (None, None),
    };
    sqlx::query!(
        "INSERT INTO hookyard.purge_tasks (workspace_key, endpoint_key, workflow_key, due_at)
         VALUES ($1, $2, $3, now()), ($1, $2, $3, now() + interval '10 minutes')",
        workspace,
        endpoint_key,
        workflow_key,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Locks the task that has been due for the longest, skipping those that other servers hold.
pub async fn lock_next_task(connection: &mut PgConnection) -> Result<Option<PurgeTask>> {
    let task = sqlx::query!(
        "SELECT key, workspace_key, endpoint_key, workflow_key FROM hookyard.purge_tasks
         WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED"
    )
    .map(|row| PurgeTask {
        key: row.key,
        workspace: row.workspace_key,
        target: match (row.endpoint_key, row.workflow_key) {
            (Some(key), _) => PurgeTarget::Endpoint(key),
            (None, Some(key)) => PurgeTarget::Workflow(key),
            (None, None) => PurgeTarget::Workspace,
        },
    })
    .fetch_optional(connection)
    .await?;
    Ok(task)
}

/// Moves a task to the back of the queue, so that a large or failing one does not block others.
pub async fn requeue_task(executor: impl PgExecutor<'_>, task: &PurgeTask) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.purge_tasks SET due_at = now() WHERE key = $1",
        task.key,
    )
    .execute(executor)
    .await?;
    Ok(())
}

pub async fn delete_task(connection: &mut PgConnection, task: &PurgeTask) -> Result<()> {
    sqlx::query!("DELETE FROM hookyard.purge_tasks WHERE key = $1", task.key)
        .execute(connection)
        .await?;
    Ok(())
}
