//! SQL for the `sessions` table, which holds portal links and sessions.

use std::time::Duration;

use sqlx::{PgConnection, PgExecutor};

use crate::crypto::token::TokenHash;
use crate::error::Result;
use crate::ids::TokenId;

/// A row starts as a link. Redeeming the link makes it an open session, under a new hash.
#[derive(Clone, Copy, PartialEq)]
pub enum SessionState {
    Link,
    Open,
}

/// Inserts a link for `token`. Returns `false` if the token no longer exists.
///
/// It also deletes up to 100 expired rows, so the table needs no background job.
pub async fn insert_link(
    connection: &mut PgConnection,
    link_hash: &TokenHash,
    token: TokenId,
    lifetime: Duration,
) -> Result<bool> {
    let result = sqlx::query!(
        "WITH expired AS (
             DELETE FROM hookyard.sessions WHERE hash = ANY(ARRAY(
                 SELECT hash FROM hookyard.sessions
                 WHERE expires_at < now() LIMIT 100 FOR UPDATE SKIP LOCKED))
         )
         INSERT INTO hookyard.sessions (hash, token_key, is_open, expires_at)
         SELECT $1, key, false, now() + make_interval(secs => $3)
         FROM hookyard.tokens WHERE id = $2 FOR KEY SHARE",
        link_hash,
        token.0,
        lifetime.as_secs_f64(),
    )
    .execute(connection)
    .await?;
    Ok(result.rows_affected() == 1)
}

/// Turns a link into an open session. Returns `false` if the link is unknown, used or expired.
pub async fn redeem_link(
    connection: &mut PgConnection,
    link_hash: &TokenHash,
    session_hash: &TokenHash,
    lifetime: Duration,
) -> Result<bool> {
    let result = sqlx::query!(
        "UPDATE hookyard.sessions
         SET hash = $2, is_open = true, expires_at = now() + make_interval(secs => $3)
         WHERE hash = $1 AND NOT is_open AND expires_at > now()",
        link_hash,
        session_hash,
        lifetime.as_secs_f64(),
    )
    .execute(connection)
    .await?;
    Ok(result.rows_affected() == 1)
}

/// Returns the hash of the workspace token behind an unexpired link or session.
pub async fn find_token_hash(
    executor: impl PgExecutor<'_>,
    hash: &TokenHash,
    state: SessionState,
) -> Result<Option<TokenHash>> {
    let token_hash = sqlx::query_scalar!(
        r#"SELECT (SELECT hash FROM hookyard.tokens WHERE key = token_key) AS "hash!: TokenHash"
           FROM hookyard.sessions WHERE hash = $1 AND is_open = $2 AND expires_at > now()"#,
        hash,
        state == SessionState::Open,
    )
    .fetch_optional(executor)
    .await?;
    Ok(token_hash)
}

pub async fn delete(connection: &mut PgConnection, hash: &TokenHash) -> Result<()> {
    sqlx::query!("DELETE FROM hookyard.sessions WHERE hash = $1", hash)
        .execute(connection)
        .await?;
    Ok(())
}
