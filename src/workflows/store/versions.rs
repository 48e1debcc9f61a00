//! SQL for the `workflow_versions` table.

use sqlx::PgConnection;

use crate::error::Result;
use crate::workflows::{Definition, Trigger, Version, Workflow};

/// Copies the draft into a new version, marks that as published, and returns its number.
pub async fn publish_draft(
    connection: &mut PgConnection,
    workflow: &Workflow,
    user_id: &str,
) -> Result<i32> {
    let number = sqlx::query_scalar!(
        "WITH updated AS (
             UPDATE hookyard.workflows SET published_version = coalesce(published_version, 0) + 1
             WHERE workspace_key = $1 AND key = $2 RETURNING *
         )
         INSERT INTO hookyard.workflow_versions
             (workspace_key, workflow_key, number, trigger, body_type, endpoint_ids, published_by)
         SELECT workspace_key, key, published_version, trigger, body_type, endpoint_ids, $3
         FROM updated
         RETURNING number",
        workflow.workspace,
        workflow.key,
        user_id,
    )
    .fetch_one(connection)
    .await?;
    Ok(number)
}

pub async fn find(
    connection: &mut PgConnection,
    workflow: &Workflow,
    number: i32,
) -> Result<Option<Version>> {
    let mut versions = list(connection, workflow, i64::from(number) + 1, 1).await?;
    Ok(versions.pop().filter(|version| version.number == number))
}

/// Lists up to `limit` versions whose number is below `before_number`, newest first.
pub async fn list(
    connection: &mut PgConnection,
    workflow: &Workflow,
    before_number: i64,
    limit: i64,
) -> Result<Vec<Version>> {
    let versions = sqlx::query!(
        r#"SELECT number, trigger AS "trigger: Trigger", body_type, endpoint_ids,
                  published_by, published_at
           FROM hookyard.workflow_versions
           WHERE workspace_key = $1 AND workflow_key = $2 AND number < $3::bigint
           ORDER BY number DESC LIMIT $4"#,
        workflow.workspace,
        workflow.key,
        before_number,
        limit,
    )
    .map(|row| Version {
        workflow_id: workflow.id,
        number: row.number,
        definition: Definition {
            trigger: row.trigger,
            body_type: row.body_type,
            endpoint_ids: row.endpoint_ids,
        },
        published_by: row.published_by,
        published_at: row.published_at,
    })
    .fetch_all(connection)
    .await?;
    Ok(versions)
}
