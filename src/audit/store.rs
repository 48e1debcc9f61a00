//! SQL for the `audit_log` table.

use std::time::Duration;

use sqlx::{PgConnection, PgExecutor};

use super::{Action, Actor, ActorKind, AuditEntry};
use crate::error::Result;
use crate::ids::{TokenId, WorkspaceKey};
use crate::pagination::PageRange;

pub async fn insert_entry(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    actor: &Actor,
    action: Action,
    subject: &str,
    detail: &str,
) -> Result<()> {
    sqlx::query!(
        "SELECT hookyard.record_audit($1, $2, $3, $4, $5, $6, $7)",
        workspace,
        actor.kind as ActorKind,
        actor.name,
        actor.token.map(|token| token.0),
        action as Action,
        subject,
        detail,
    )
    .fetch_one(connection)
    .await?;
    Ok(())
}

/// Lists a workspace's entries, newest first. The caller checks permissions.
pub async fn list_entries(
    executor: impl PgExecutor<'_>,
    workspace: WorkspaceKey,
    range: &PageRange,
) -> Result<Vec<AuditEntry>> {
    let entries = sqlx::query!(
        r#"SELECT key, created_at, actor_kind AS "actor_kind: ActorKind", actor_name, actor_token,
                  action AS "action: Action", subject, detail
           FROM hookyard.audit_log
           WHERE workspace_key = $1 AND key < $2
           ORDER BY key DESC LIMIT $3"#,
        workspace,
        range.before_key,
        range.fetch_limit(),
    )
    .map(|row| AuditEntry {
        key: row.key,
        at: row.created_at,
        actor: Actor {
            kind: row.actor_kind,
            name: row.actor_name,
            token: row.actor_token.map(TokenId),
        },
        action: row.action,
        subject: row.subject,
        detail: row.detail,
    })
    .fetch_all(executor)
    .await?;
    Ok(entries)
}

/// Deletes up to `limit` entries that are older than `max_age`. Returns whether it deleted any.
pub async fn delete_expired(
    connection: &mut PgConnection,
    max_age: Duration,
    limit: i64,
) -> Result<bool> {
    let result = sqlx::query!(
        "DELETE FROM hookyard.audit_log WHERE ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.audit_log
             WHERE created_at < now() - make_interval(secs => $1)
             LIMIT $2 FOR UPDATE SKIP LOCKED))",
        max_age.as_secs_f64(),
        limit,
    )
    .execute(connection)
    .await?;
    Ok(result.rows_affected() > 0)
}

/// Deletes up to `limit` entries of a deleted workspace. Returns whether it deleted any.
pub async fn purge_workspace(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    limit: i64,
) -> Result<bool> {
    let result = sqlx::query!(
        "DELETE FROM hookyard.audit_log WHERE ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.audit_log WHERE workspace_key = $1 LIMIT $2))",
        workspace,
        limit,
    )
    .execute(connection)
    .await?;
    Ok(result.rows_affected() > 0)
}
