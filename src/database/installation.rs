//! SQL for the `installation` table, whose only row holds two keys and the catalog revision.

use sqlx::{PgConnection, PgExecutor};

/// Locks the row and returns its wrapped data key. On the first start, inserts `generated_key`.
pub async fn get_or_insert_data_key(
    connection: &mut PgConnection,
    generated_key: &[u8],
) -> sqlx::Result<Vec<u8>> {
    sqlx::query_scalar!(
        "INSERT INTO hookyard.installation (wrapped_data_key, event_id_key) VALUES ($1, sha256($1))
         ON CONFLICT (only_row) DO UPDATE SET only_row = true
         RETURNING wrapped_data_key",
        generated_key,
    )
    .fetch_one(connection)
    .await
}

pub async fn get_event_id_key(connection: &mut PgConnection) -> sqlx::Result<Vec<u8>> {
    sqlx::query_scalar!("SELECT event_id_key FROM hookyard.installation")
        .fetch_one(connection)
        .await
}

/// Replaces the wrapped data key, after a change of the master key.
pub async fn update_data_key(
    connection: &mut PgConnection,
    wrapped_key: &[u8],
) -> sqlx::Result<()> {
    sqlx::query!(
        "UPDATE hookyard.installation SET wrapped_data_key = $1",
        wrapped_key,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Returns the value that identifies the catalog's contents, which is 0 until the first change.
pub async fn get_catalog_revision(executor: impl PgExecutor<'_>) -> sqlx::Result<i64> {
    sqlx::query_scalar!("SELECT catalog_revision FROM hookyard.installation")
        .fetch_one(executor)
        .await
}

/// Replaces the catalog revision if it equals `expected_revision`, and returns whether it did.
/// The row lock excludes other catalog changes until the transaction ends.
///
/// Revisions are random. A failover can lose commits, and a counter would then reuse a value that
/// a server has cached for other contents.
pub async fn replace_catalog_revision(
    connection: &mut PgConnection,
    expected_revision: i64,
) -> sqlx::Result<bool> {
    let result = sqlx::query!(
        "UPDATE hookyard.installation SET catalog_revision = $2 WHERE catalog_revision = $1",
        expected_revision,
        rand::random_range(1..i64::MAX / 2),
    )
    .execute(connection)
    .await?;
    Ok(result.rows_affected() == 1)
}
