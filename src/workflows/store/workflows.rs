//! SQL for the `workflows` table.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::auth::WorkflowRead;
use crate::crypto::keyring::Keyring;
use crate::crypto::token::TokenHash;
use crate::database::{collect_column, ordinal_to_index};
use crate::error::Result;
use crate::ids::{WorkflowId, WorkspaceKey};
use crate::workflows::{Definition, State, Trigger, Visibility};

/// The columns of a workflow to insert. Its draft starts empty.
pub struct NewWorkflowRow<'a> {
    pub workspace: WorkspaceKey,
    pub id: WorkflowId,
    pub name: &'a str,
    pub visibility: Visibility,
    pub requests_per_minute: i32,
    pub creator: &'a str,
    pub trigger_token_hash: TokenHash,
    pub encrypted_trigger_token: Vec<u8>,
    pub keyring: Keyring,
}

/// A stored workflow, before decryption.
pub struct WorkflowRow {
    pub key: i64,
    pub id: Uuid,
    pub name: String,
    pub state: State,
    pub visibility: Visibility,
    pub requests_per_minute: i32,
    pub creator: String,
    pub is_creator_removed: bool,
    pub encrypted_trigger_token: Vec<u8>,
    pub secrets: Vec<Vec<u8>>,
    pub secret_expiries: Vec<DateTime<Utc>>,
    pub trigger: Trigger,
    pub body_type: Option<String>,
    pub endpoint_ids: Vec<Uuid>,
    pub published_version: Option<i32>,
    pub created_at: DateTime<Utc>,
}

/// The columns that are not versioned, and take effect immediately.
pub struct Settings<'a> {
    pub name: &'a str,
    pub state: State,
    pub visibility: Visibility,
    pub requests_per_minute: i32,
}

/// A live workflow that has a webhook trigger.
pub struct LiveTrigger {
    pub workspace: WorkspaceKey,
    pub workflow_key: i64,
    pub keyring: Keyring,
    pub requests_per_minute: i32,
    pub published_version: Option<i32>,
    /// The database's clock.
    pub now: DateTime<Utc>,
}

pub async fn insert(connection: &mut PgConnection, row: &NewWorkflowRow<'_>) -> Result<()> {
    sqlx::query!(
        "INSERT INTO hookyard.workflows (
             workspace_key, id, name, visibility, requests_per_minute, creator,
             trigger_token_hash, encrypted_trigger_token, secrets)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        row.workspace,
        row.id.0,
        row.name,
        row.visibility as Visibility,
        row.requests_per_minute,
        row.creator,
        &row.trigger_token_hash,
        row.encrypted_trigger_token,
        &row.keyring.secrets,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Locks a workflow until the transaction ends. Returns the database's clock, or `None` if the
/// workflow does not exist.
pub async fn lock(connection: &mut PgConnection, id: WorkflowId) -> Result<Option<DateTime<Utc>>> {
    let now = sqlx::query_scalar!(
        r#"SELECT now() AS "now!" FROM hookyard.workflows WHERE id = $1 FOR NO KEY UPDATE"#,
        id.0,
    )
    .fetch_optional(connection)
    .await?;
    Ok(now)
}

/// Finds the key of a workflow of any workspace.
pub async fn find_key(connection: &mut PgConnection, id: WorkflowId) -> Result<Option<i64>> {
    let key = sqlx::query_scalar!("SELECT key FROM hookyard.workflows WHERE id = $1", id.0)
        .fetch_optional(connection)
        .await?;
    Ok(key)
}

/// Lists up to `limit` workflows in a range of keys that are visible with `permission`, newest first.
pub async fn list_visible(
    connection: &mut PgConnection,
    permission: &WorkflowRead,
    keys: RangeInclusive<i64>,
    limit: i64,
) -> Result<Vec<WorkflowRow>> {
    let rows = sqlx::query_as!(
        WorkflowRow,
        r#"SELECT key, id, name, state AS "state: State", visibility AS "visibility: Visibility",
                  requests_per_minute, creator, encrypted_trigger_token,
                  secrets, secret_expiries, trigger AS "trigger: Trigger", body_type, endpoint_ids,
                  published_version, created_at,
                  EXISTS (SELECT FROM hookyard.removed_users
                          WHERE workspace_key = $1 AND user_id = creator
                            AND removed_at >= creator_since) AS "is_creator_removed!"
           FROM hookyard.workflows
           WHERE workspace_key = $1 AND key BETWEEN $2 AND $3
             AND (visibility = 'PUBLIC' OR coalesce(creator = $4, true))
           ORDER BY key DESC LIMIT $5"#,
        permission.workspace(),
        keys.start(),
        keys.end(),
        permission.restricted_user_id(),
        limit,
    )
    .fetch_all(connection)
    .await?;
    Ok(rows)
}

/// Finds the live trigger of each token hash, in order. Before the first publish, the draft's
/// trigger kind applies.
pub async fn find_live_triggers(
    connection: &mut PgConnection,
    token_hashes: &[TokenHash],
) -> Result<Vec<Option<LiveTrigger>>> {
    let rows = sqlx::query!(
        r#"SELECT ordinal AS "ordinal!", workspace_key, key, id, secrets, secret_expiries,
                  requests_per_minute, published_version, now() AS "now!"
           FROM unnest($1::bytea[]) WITH ORDINALITY AS input (hash, ordinal),
                LATERAL (SELECT * FROM hookyard.workflows
                         WHERE trigger_token_hash = input.hash LIMIT 1) workflow
           WHERE state = 'LIVE' AND 'WEBHOOK' = coalesce(
               (SELECT trigger FROM hookyard.workflow_versions
                WHERE workspace_key = workflow.workspace_key AND workflow_key = workflow.key
                  AND number = published_version),
               trigger)"#,
        &collect_column(token_hashes, TokenHash::as_slice) as &[&[u8]],
    )
    .fetch_all(connection)
    .await?;

    let mut triggers: Vec<_> = token_hashes.iter().map(|_| None).collect();
    for row in rows {
        triggers[ordinal_to_index(row.ordinal)] = Some(LiveTrigger {
            workspace: row.workspace_key,
            workflow_key: row.key,
            keyring: Keyring {
                owner_id: row.id,
                secrets: row.secrets,
                expiries: row.secret_expiries,
            },
            requests_per_minute: row.requests_per_minute,
            published_version: row.published_version,
            now: row.now,
        });
    }
    Ok(triggers)
}

pub async fn update_settings(
    connection: &mut PgConnection,
    id: WorkflowId,
    settings: &Settings<'_>,
) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.workflows
         SET name = $2, state = $3, visibility = $4, requests_per_minute = $5 WHERE id = $1",
        id.0,
        settings.name,
        settings.state as State,
        settings.visibility as Visibility,
        settings.requests_per_minute,
    )
    .execute(connection)
    .await?;
    Ok(())
}

pub async fn update_draft(
    connection: &mut PgConnection,
    id: WorkflowId,
    draft: &Definition,
) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.workflows SET trigger = $2, body_type = $3, endpoint_ids = $4
         WHERE id = $1",
        id.0,
        draft.trigger as Trigger,
        draft.body_type,
        &draft.endpoint_ids,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Stores `keyring` on the workflow that owns it.
pub async fn update_keyring(connection: &mut PgConnection, keyring: &Keyring) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.workflows SET secrets = $2, secret_expiries = $3 WHERE id = $1",
        keyring.owner_id,
        &keyring.secrets,
        &keyring.expiries,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Sets the creator. Earlier removals of that user do not affect the workflow.
pub async fn update_creator(
    connection: &mut PgConnection,
    id: WorkflowId,
    user_id: &str,
) -> Result<()> {
    sqlx::query!(
        "UPDATE hookyard.workflows SET creator = $2, creator_since = now() WHERE id = $1",
        id.0,
        user_id,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Deletes a workflow and its versions.
pub async fn delete(connection: &mut PgConnection, id: WorkflowId) -> Result<()> {
    sqlx::query!("DELETE FROM hookyard.workflows WHERE id = $1", id.0)
        .execute(connection)
        .await?;
    Ok(())
}
