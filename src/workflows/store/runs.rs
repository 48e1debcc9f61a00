//! Inserts, reads and deletes runs.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use bytes::Bytes;
use sqlx::PgConnection;
use uuid::Uuid;

use super::progress::RunKey;
use super::run_events::record_accepted_runs;
use crate::database::{Transaction, collect_column};
use crate::error::Result;
use crate::ids::{EndpointId, EndpointKey, RunId, WorkspaceKey};
use crate::pagination::PageRange;
use crate::workflows::{Run, RunBodyRef, RunStatus, Step, Workflow};

/// A run to insert.
pub struct NewRun {
    pub id: RunId,
    pub workspace: WorkspaceKey,
    pub workflow_key: i64,
    pub version: i32,
    pub idempotency_key: Option<Vec<u8>>,
    pub body: Bytes,
}

/// Inserts the runs whose idempotency key is unused, with an event for the processor. Returns
/// their ids.
pub async fn insert(transaction: &mut Transaction, runs: &[NewRun]) -> Result<HashSet<RunId>> {
    // Sorted, so that two transactions with the same keys cannot deadlock.
    let mut runs: Vec<_> = runs.iter().collect();
    runs.sort_by_key(|run| (run.workflow_key, &run.idempotency_key));

    let partitions = collect_column(&runs, |run| transaction.partitions.get(run.workspace));
    let rows = sqlx::query!(
        r#"INSERT INTO hookyard.runs
               (partition, workspace_key, workflow_key, id, version, idempotency_key, body)
           SELECT unnest($1::smallint[]), unnest($2::bigint[]), unnest($3::bigint[]),
                  unnest($4::uuid[]), unnest($5::integer[]), unnest($6::bytea[]), unnest($7::bytea[])
           ON CONFLICT DO NOTHING
           RETURNING workspace_key, key, id, octet_length(body) AS "body_size!""#,
        &partitions,
        &collect_column(&runs, |run| run.workspace),
        &collect_column(&runs, |run| run.workflow_key),
        &collect_column(&runs, |run| run.id.0),
        &collect_column(&runs, |run| run.version),
        &collect_column(&runs, |run| run.idempotency_key.as_deref()) as &[Option<&[u8]>],
        &collect_column(&runs, |run| &run.body[..]) as &[&[u8]],
    )
    .fetch_all(transaction.connection())
    .await?;

    let accepted = collect_column(&rows, |row| {
        (RunKey::new(row.workspace_key, row.key), row.body_size)
    });
    record_accepted_runs(transaction, &accepted).await?;
    Ok(rows.iter().map(|row| RunId(row.id)).collect())
}

/// Maps the id of each duplicate to that of the stored run with the same idempotency key.
pub async fn find_originals(
    transaction: &mut Transaction,
    duplicates: &[&NewRun],
) -> Result<HashMap<RunId, RunId>> {
    let mut original_ids = HashMap::new();
    for (partition, runs) in transaction
        .partitions
        .group(duplicates, |run| run.workspace)
    {
        let pairs = sqlx::query!(
            r#"SELECT input.id AS "duplicate_id!", original.id AS original_id
               FROM unnest($2::uuid[], $3::bigint[], $4::bigint[], $5::bytea[])
                        AS input (id, workspace, workflow, key),
                    LATERAL (SELECT id FROM hookyard.runs
                             WHERE partition = $1 AND workspace_key = workspace
                               AND workflow_key = workflow AND idempotency_key = input.key
                             LIMIT 1) original"#,
            partition,
            &collect_column(&runs, |run| run.id.0),
            &collect_column(&runs, |run| run.workspace),
            &collect_column(&runs, |run| run.workflow_key),
            &collect_column(&runs, |run| run.idempotency_key.as_deref()) as &[Option<&[u8]>],
        )
        .map(|row| (RunId(row.duplicate_id), RunId(row.original_id)))
        .fetch_all(transaction.connection())
        .await?;
        original_ids.extend(pairs);
    }
    Ok(original_ids)
}

/// Finds a run of `workflow` by its public id.
pub async fn find(
    transaction: &mut Transaction,
    workflow: &Workflow,
    id: RunId,
) -> Result<Option<Run>> {
    let keys = sqlx::query_scalar!(
        "SELECT key FROM hookyard.runs WHERE partition = $1 AND id = $2",
        transaction.partitions.get(workflow.workspace),
        id.0,
    )
    .fetch_all(transaction.connection())
    .await?;
    Ok(load(transaction, workflow, &keys).await?.pop())
}

/// Lists the keys of a workflow's runs, newest first. The index has one range for each status, so
/// this merges the newest rows of each.
pub async fn list_keys(
    transaction: &mut Transaction,
    workflow: &Workflow,
    status: Option<RunStatus>,
    range: &PageRange,
) -> Result<Vec<i64>> {
    // With an equality on the status, the planner can choose the primary key, and filter.
    let keys = sqlx::query_scalar!(
        "SELECT key
         FROM unnest('{QUEUED,RUNNING,SUCCEEDED,FAILED}'::text[]) range_status,
              LATERAL (SELECT key FROM hookyard.runs
                       WHERE partition = $1 AND workspace_key = $2 AND workflow_key = $3
                         AND status >= range_status AND (status, key) < (range_status, $5)
                       ORDER BY status DESC, key DESC LIMIT $6) newest
         WHERE coalesce(range_status = $4, true)
         ORDER BY key DESC LIMIT $6",
        transaction.partitions.get(workflow.workspace),
        workflow.workspace,
        workflow.key,
        status as Option<RunStatus>,
        range.before_key,
        range.fetch_limit(),
    )
    .fetch_all(transaction.connection())
    .await?;
    Ok(keys)
}

/// Loads those of `keys` that are runs of `workflow`, in the same order.
pub async fn load(
    transaction: &mut Transaction,
    workflow: &Workflow,
    keys: &[i64],
) -> Result<Vec<Run>> {
    let workspace = workflow.workspace;
    let rows = sqlx::query!(
        r#"SELECT key, id, version, status AS "status: RunStatus", error, idempotency_key,
                  accepted_at, finished_at, step_endpoints, step_events, step_successes,
                  octet_length(body) AS "body_size!"
           FROM unnest($4::bigint[]) input_key,
                LATERAL (SELECT * FROM hookyard.runs
                         WHERE partition = $1 AND workspace_key = $2 AND key = input_key
                         LIMIT 1) run
           WHERE workflow_key = $3"#,
        transaction.partitions.get(workspace),
        workspace,
        workflow.key,
        keys,
    )
    .fetch_all(transaction.connection())
    .await?;
    let versions = collect_column(&rows, |row| row.version);
    let ids_by_version = load_endpoint_ids(transaction, workflow, &versions).await?;

    let mut runs = Vec::new();
    for row in rows {
        let endpoint_ids = ids_by_version.get(&row.version).into_iter().flatten();
        let mut steps = Vec::new();
        for (index, (id, event_seq)) in endpoint_ids.zip(row.step_events).enumerate() {
            steps.push(Step {
                endpoint_id: EndpointId(*id),
                has_succeeded: row.step_successes[index],
                endpoint: EndpointKey::new(workspace, row.step_endpoints[index]),
                event_seq,
            });
        }
        runs.push(Run {
            id: RunId(row.id),
            version: row.version,
            status: row.status,
            error: row.error,
            idempotency_key: row.idempotency_key.map(String::from_utf8_lossy_owned),
            accepted_at: row.accepted_at,
            finished_at: row.finished_at,
            steps,
            body: RunBodyRef {
                workspace,
                run_key: row.key,
            },
            body_size: row.body_size as usize,
        });
    }
    Ok(runs)
}

/// Loads the endpoint of each step, for each of the workflow's `versions`.
async fn load_endpoint_ids(
    connection: &mut PgConnection,
    workflow: &Workflow,
    versions: &[i32],
) -> Result<HashMap<i32, Vec<Uuid>>> {
    let ids = sqlx::query!(
        "SELECT number, endpoint_ids
         FROM (SELECT DISTINCT unnest($3::integer[]) AS version) input,
              LATERAL (SELECT number, endpoint_ids FROM hookyard.workflow_versions
                       WHERE workspace_key = $1 AND workflow_key = $2 AND number = version
                       LIMIT 1) published",
        workflow.workspace,
        workflow.key,
        versions,
    )
    .map(|row| (row.number, row.endpoint_ids))
    .fetch_all(connection)
    .await?;
    Ok(ids.into_iter().collect())
}

/// Loads the bodies of those of the runs that exist.
pub async fn load_bodies(
    transaction: &mut Transaction,
    references: &[RunBodyRef],
) -> Result<HashMap<RunBodyRef, String>> {
    let mut bodies = HashMap::new();
    for (partition, runs) in transaction
        .partitions
        .group(references, |run| run.workspace)
    {
        let rows = sqlx::query!(
            "SELECT workspace_key, run.key, body
             FROM unnest($2::bigint[], $3::bigint[]) AS input (workspace, key),
                  LATERAL (SELECT * FROM hookyard.runs
                           WHERE partition = $1 AND workspace_key = workspace AND key = input.key
                           LIMIT 1) run",
            partition,
            &collect_column(&runs, |run| run.workspace),
            &collect_column(&runs, |run| run.run_key),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let reference = RunBodyRef {
                workspace: row.workspace_key,
                run_key: row.key,
            };
            bodies.insert(reference, String::from_utf8_lossy_owned(row.body));
        }
    }
    Ok(bodies)
}

/// Deletes up to `limit` runs of each partition that finished more than `max_age` ago. Returns
/// whether it deleted any.
pub async fn delete_expired_runs(
    transaction: &mut Transaction,
    max_age: Duration,
    limit: i64,
) -> Result<bool> {
    let mut deleted_count = 0;
    for partition in transaction.partitions.to_vec() {
        let result = sqlx::query!(
            "DELETE FROM hookyard.runs WHERE partition = $1 AND ctid = ANY(ARRAY(
                 SELECT ctid FROM hookyard.runs
                 WHERE partition = $1 AND finished_at < now() - make_interval(secs => $2)
                 ORDER BY finished_at LIMIT $3 FOR UPDATE SKIP LOCKED))",
            partition,
            max_age.as_secs_f64(),
            limit,
        )
        .execute(transaction.connection())
        .await?;
        deleted_count += result.rows_affected();
    }
    Ok(deleted_count > 0)
}

/// Deletes up to `limit` runs of a range of deleted workflows. Returns whether it deleted any.
pub async fn purge_runs(
    transaction: &mut Transaction,
    workspace: WorkspaceKey,
    workflow_keys: RangeInclusive<i64>,
    limit: i64,
) -> Result<bool> {
    let result = sqlx::query!(
        "DELETE FROM hookyard.runs WHERE partition = $1 AND ctid = ANY(ARRAY(
             SELECT ctid FROM hookyard.runs
             WHERE partition = $1 AND workspace_key = $2 AND workflow_key BETWEEN $3 AND $4
             ORDER BY workflow_key LIMIT $5))",
        transaction.partitions.get(workspace),
        workspace,
        workflow_keys.start(),
        workflow_keys.end(),
        limit,
    )
    .execute(transaction.connection())
    .await?;
    Ok(result.rows_affected() > 0)
}
