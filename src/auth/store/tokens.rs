//! SQL for the `tokens` and `removed_users` tables.

use std::sync::Arc;
use std::time::Duration;

use sqlx::{PgConnection, PgExecutor};

use crate::auth::principal::{Access, Principal, Role, Scope, Service, User, Workspace};
use crate::auth::{IssuedToken, NewServiceToken, NewWorkspaceToken, Token};
use crate::crypto::token::TokenHash;
use crate::error::Result;
use crate::ids::{TokenId, WorkspaceKey};
use crate::pagination::PageRange;

/// The workspace key under which the index lists service tokens.
pub const NO_WORKSPACE: WorkspaceKey = 0;

/// The principal of a valid token.
pub struct TokenHolder {
    pub principal: Principal,
    /// `None` if the token does not expire.
    pub expires_in: Option<Duration>,
}

/// What the audit log records about a revoked token.
pub struct DeletedToken {
    pub workspace_key: Option<WorkspaceKey>,
    /// The user's id, or the service's name.
    pub holder_name: String,
}

/// Finds the holder of the unexpired token that has this hash.
pub async fn find_holder(
    executor: impl PgExecutor<'_>,
    hash: &TokenHash,
) -> Result<Option<TokenHolder>> {
    let holder = sqlx::query!(
        r#"SELECT token.id, token.name, user_id, role AS "role: Role", access AS "access: Access",
                  scopes AS "scopes: Vec<Scope>",
                  extract(epoch FROM expires_at - now())::float8 AS expires_in_seconds,
                  workspace.key AS "workspace_key?", workspace.id AS "workspace_id?",
                  workspace.name AS "workspace_name?",
                  workspace.created_at AS "workspace_created_at?"
           FROM hookyard.tokens token
           LEFT JOIN hookyard.workspaces workspace ON workspace.key = token.workspace_key
           WHERE hash = $1 AND (expires_at IS NULL OR expires_at > now())"#,
        hash,
    )
    .map(|row| {
        let token = TokenId(row.id);
        let principal = match row.scopes {
            Some(scopes) => Principal::Service(Arc::new(Service {
                token,
                name: row.name?,
                scopes,
            })),
            None => Principal::User(Arc::new(User {
                token,
                workspace: Workspace {
                    key: row.workspace_key?,
                    id: row.workspace_id?,
                    name: row.workspace_name?,
                    created_at: row.workspace_created_at?,
                },
                id: row.user_id?,
                role: row.role?,
                access: row.access?,
            })),
        };
        Some(TokenHolder {
            principal,
            expires_in: row.expires_in_seconds.map(Duration::from_secs_f64),
        })
    })
    .fetch_optional(executor)
    .await?;
    Ok(holder.flatten())
}

/// Finds a workspace's key, and takes the lock that a foreign key to it would take.
pub async fn lock_workspace_key(
    connection: &mut PgConnection,
    workspace_id: &str,
) -> Result<Option<WorkspaceKey>> {
    let key = sqlx::query_scalar!(
        "SELECT key FROM hookyard.workspaces WHERE id = $1 FOR KEY SHARE",
        workspace_id,
    )
    .fetch_optional(connection)
    .await?;
    Ok(key)
}

pub async fn insert_workspace_token(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    issued: &IssuedToken,
    input: &NewWorkspaceToken,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO hookyard.tokens (id, hash, workspace_key, user_id, role, access, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, now() + make_interval(secs => $7))",
        issued.id.0,
        &issued.hash(),
        workspace,
        input.user_id,
        input.role as Role,
        input.access as Access,
        input.expires_in_seconds.map(f64::from),
    )
    .execute(connection)
    .await?;
    Ok(())
}

pub async fn insert_service_token(
    connection: &mut PgConnection,
    issued: &IssuedToken,
    input: &NewServiceToken,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO hookyard.tokens (id, hash, name, scopes, expires_at)
         VALUES ($1, $2, $3, $4, now() + make_interval(secs => $5))",
        issued.id.0,
        &issued.hash(),
        input.name,
        &input.scopes as &[Scope],
        input.expires_in_seconds.map(f64::from),
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Lists a workspace's tokens, or the service tokens for [`NO_WORKSPACE`], newest first.
pub async fn list(
    executor: impl PgExecutor<'_>,
    workspace: WorkspaceKey,
    range: &PageRange,
) -> Result<Vec<Token>> {
    let tokens = sqlx::query_as!(
        Token,
        r#"SELECT key, id, user_id, role AS "role: Role", access AS "access: Access", name,
                  scopes AS "scopes: Vec<Scope>", created_at, expires_at
           FROM hookyard.tokens
           WHERE coalesce(workspace_key, 0) = $1 AND key < $2
           ORDER BY key DESC LIMIT $3"#,
        workspace,
        range.before_key,
        range.fetch_limit(),
    )
    .fetch_all(executor)
    .await?;
    Ok(tokens)
}

/// Deletes a token. Returns `None` if it does not exist, or is an excluded service token.
pub async fn delete(
    connection: &mut PgConnection,
    id: TokenId,
    include_service_tokens: bool,
) -> Result<Option<DeletedToken>> {
    let deleted = sqlx::query_as!(
        DeletedToken,
        r#"DELETE FROM hookyard.tokens WHERE id = $1 AND (workspace_key IS NOT NULL OR $2)
           RETURNING workspace_key, coalesce(user_id, name) AS "holder_name!""#,
        id.0,
        include_service_tokens,
    )
    .fetch_optional(connection)
    .await?;
    Ok(deleted)
}

/// Deletes all tokens of a user, and returns their count.
pub async fn delete_for_user(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    user_id: &str,
) -> Result<u64> {
    let result = sqlx::query!(
        "DELETE FROM hookyard.tokens WHERE workspace_key = $1 AND user_id = $2",
        workspace,
        user_id,
    )
    .execute(connection)
    .await?;
    Ok(result.rows_affected())
}

/// Stores the current time as the time of the user's latest removal.
pub async fn record_user_removal(
    connection: &mut PgConnection,
    workspace: WorkspaceKey,
    user_id: &str,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO hookyard.removed_users (workspace_key, user_id, removed_at)
         VALUES ($1, $2, now())
         ON CONFLICT (workspace_key, user_id) DO UPDATE SET removed_at = now()",
        workspace,
        user_id,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Deletes up to `limit` expired tokens, and returns whether there were any.
pub async fn delete_expired_tokens(executor: impl PgExecutor<'_>, limit: i64) -> Result<bool> {
    let result = sqlx::query!(
        "DELETE FROM hookyard.tokens WHERE key = ANY(ARRAY(
             SELECT key FROM hookyard.tokens
             WHERE expires_at < now() LIMIT $1 FOR UPDATE SKIP LOCKED))",
        limit,
    )
    .execute(executor)
    .await?;
    Ok(result.rows_affected() > 0)
}
