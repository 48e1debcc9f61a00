//! Reads and writes the progress of runs, for the run processor.

use std::collections::BTreeMap;

use sqlx::PgExecutor;
use sqlx::types::Json;
use uuid::Uuid;

use crate::database::{Transaction, collect_column, ordinal_to_index};
use crate::error::Result;
use crate::ids::WorkspaceKey;
use crate::workflows::RunStatus;

/// The endpoint key of a step whose endpoint was deleted before the run started.
pub const DELETED_ENDPOINT_KEY: i64 = 0;

pub type ProgressByRun = BTreeMap<RunKey, Progress>;

/// The primary key of a run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunKey {
    pub workspace: WorkspaceKey,
    pub key: i64,
}

/// The mutable columns of a started run. Each array has one entry for each step.
#[derive(Default, serde::Serialize)]
pub struct Progress {
    pub error: Option<String>,
    pub step_endpoints: Vec<i64>,
    /// The `seq` of each step's event.
    pub step_events: Vec<i64>,
    pub step_successes: Vec<bool>,
}

/// A step whose delivery has left the queue.
#[derive(Clone, Copy)]
pub struct EndedStep {
    pub run: RunKey,
    pub endpoint_key: i64,
    /// `None` if the delivery was deleted without an outcome.
    pub succeeded: Option<bool>,
}

/// A run that has not started, with its workflow and version.
pub struct QueuedRun {
    pub workspace_key: WorkspaceKey,
    pub key: i64,
    pub id: Uuid,
    pub workflow_key: i64,
    pub workflow_id: Uuid,
    pub version: i32,
    pub body: Vec<u8>,
    pub creator: String,
    pub is_creator_removed: bool,
    pub has_body_type: bool,
    pub endpoint_ids: Vec<Uuid>,
    /// The key of each of `endpoint_ids`, or [`DELETED_ENDPOINT_KEY`].
    pub endpoint_keys: Vec<i64>,
}

/// The stored state that an [`EndedStep`] applies to.
pub struct StepContext {
    pub step: EndedStep,
    pub progress: Progress,
    /// The endpoint of each step of the run's version.
    pub endpoint_ids: Vec<Uuid>,
    pub endpoint_exists: bool,
}

impl RunKey {
    pub fn new(workspace: WorkspaceKey, key: i64) -> Self {
        Self { workspace, key }
    }
}

impl Progress {
    /// Returns the progress of a run that failed before starting any step.
    pub fn failed(error: String) -> Self {
        Self {
            error: Some(error),
            ..Self::default()
        }
    }

    /// Lists the indexes of the steps to one endpoint. A stored version can name an endpoint more
    /// than once, and those steps share one delivery.
    pub fn list_steps_to(&self, endpoint_key: i64) -> Vec<usize> {
        let indexes = 0..self.step_endpoints.len();
        indexes
            .filter(|index| self.step_endpoints[*index] == endpoint_key)
            .collect()
    }

    pub fn have_all_steps_succeeded(&self) -> bool {
        !self.step_successes.contains(&false)
    }

    fn status(&self) -> RunStatus {
        if self.error.is_some() {
            RunStatus::Failed
        } else if self.have_all_steps_succeeded() {
            RunStatus::Succeeded
        } else {
            RunStatus::Running
        }
    }
}

/// Loads the stored body type of a run's version.
pub async fn load_body_type(
    executor: impl PgExecutor<'_>,
    run: &QueuedRun,
) -> Result<Option<String>> {
    let body_type = sqlx::query_scalar!(
        "SELECT body_type FROM hookyard.workflow_versions
         WHERE workspace_key = $1 AND workflow_key = $2 AND number = $3",
        run.workspace_key,
        run.workflow_key,
        run.version,
    )
    .fetch_optional(executor)
    .await?;
    Ok(body_type.flatten())
}

/// Loads those of the runs whose workflow still exists.
pub async fn load_queued_runs(
    transaction: &mut Transaction,
    keys: &[RunKey],
) -> Result<Vec<QueuedRun>> {
    let mut runs = Vec::new();
    for (partition, keys) in transaction.partitions.group(keys, |run| run.workspace) {
        let rows = sqlx::query!(
            "SELECT workspace_key, run.key, id, workflow_key, version, body
             FROM unnest($2::bigint[], $3::bigint[]) AS input (workspace, key),
                  LATERAL (SELECT * FROM hookyard.runs
                           WHERE partition = $1 AND workspace_key = workspace AND key = input.key
                           LIMIT 1) run",
            partition,
            &collect_column(&keys, |run| run.workspace),
            &collect_column(&keys, |run| run.key),
        )
        .fetch_all(transaction.connection())
        .await?;
        runs.extend(rows);
    }

    let workflows = sqlx::query!(
        r#"SELECT ordinal AS "ordinal!", workflow.id, creator, endpoint_ids,
                  body_type IS NOT NULL AS "has_body_type!",
                  EXISTS (SELECT FROM hookyard.removed_users
                          WHERE workspace_key = workspace AND user_id = creator
                            AND removed_at >= creator_since) AS "is_creator_removed!",
                  ARRAY(SELECT coalesce((SELECT key FROM hookyard.endpoints
                                         WHERE workspace_key = workspace AND id = endpoint_id), 0)
                        FROM unnest(endpoint_ids) endpoint_id) AS "endpoint_keys!"
           FROM unnest($1::bigint[], $2::bigint[], $3::integer[]) WITH ORDINALITY
                    AS input (workspace, workflow_key, version, ordinal),
                LATERAL (SELECT id, creator, creator_since FROM hookyard.workflows
                         WHERE workspace_key = workspace AND key = input.workflow_key
                         LIMIT 1) workflow,
                LATERAL (SELECT body_type, endpoint_ids FROM hookyard.workflow_versions
                         WHERE workspace_key = workspace AND workflow_key = input.workflow_key
                           AND number = version LIMIT 1) published"#,
        &collect_column(&runs, |run| run.workspace_key),
        &collect_column(&runs, |run| run.workflow_key),
        &collect_column(&runs, |run| run.version),
    )
    .fetch_all(transaction.connection())
    .await?;

    let mut queued_runs = Vec::new();
    for workflow in workflows {
        let run = &mut runs[ordinal_to_index(workflow.ordinal)];
        queued_runs.push(QueuedRun {
            workspace_key: run.workspace_key,
            key: run.key,
            id: run.id,
            workflow_key: run.workflow_key,
            workflow_id: workflow.id,
            version: run.version,
            body: std::mem::take(&mut run.body),
            creator: workflow.creator,
            is_creator_removed: workflow.is_creator_removed,
            has_body_type: workflow.has_body_type,
            endpoint_ids: workflow.endpoint_ids,
            endpoint_keys: workflow.endpoint_keys,
        });
    }
    Ok(queued_runs)
}

/// Loads the context of each step whose run exists and has not succeeded. The steps of one run keep
/// their order.
pub async fn load_step_contexts(
    transaction: &mut Transaction,
    steps: &[EndedStep],
) -> Result<Vec<StepContext>> {
    let mut runs = Vec::new();
    for (partition, steps) in transaction
        .partitions
        .group(steps, |step| step.run.workspace)
    {
        let rows = sqlx::query!(
            r#"SELECT ordinal AS "ordinal!", workflow_key, version, error, step_endpoints,
                      step_events, step_successes
               FROM unnest($2::bigint[], $3::bigint[]) WITH ORDINALITY
                        AS input (workspace, key, ordinal),
                    LATERAL (SELECT * FROM hookyard.runs
                             WHERE partition = $1 AND workspace_key = workspace AND key = input.key
                             LIMIT 1) run
               WHERE status <> 'SUCCEEDED'"#,
            partition,
            &collect_column(&steps, |step| step.run.workspace),
            &collect_column(&steps, |step| step.run.key),
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            runs.push((*steps[ordinal_to_index(row.ordinal)], row));
        }
    }

    let versions = sqlx::query!(
        r#"SELECT ordinal AS "ordinal!", endpoint_ids,
                  EXISTS (SELECT FROM hookyard.endpoints
                          WHERE workspace_key = workspace AND key = endpoint) AS "endpoint_exists!"
           FROM unnest($1::bigint[], $2::bigint[], $3::integer[], $4::bigint[]) WITH ORDINALITY
                    AS input (workspace, workflow, version, endpoint, ordinal),
                LATERAL (SELECT endpoint_ids FROM hookyard.workflow_versions
                         WHERE workspace_key = workspace AND workflow_key = workflow
                           AND number = version LIMIT 1) published"#,
        &collect_column(&runs, |(step, _)| step.run.workspace),
        &collect_column(&runs, |(_, run)| run.workflow_key),
        &collect_column(&runs, |(_, run)| run.version),
        &collect_column(&runs, |(step, _)| step.endpoint_key),
    )
    .fetch_all(transaction.connection())
    .await?;

    let contexts = versions.into_iter().map(|version| {
        let (step, run) = &runs[ordinal_to_index(version.ordinal)];
        StepContext {
            step: *step,
            progress: Progress {
                error: run.error.clone(),
                step_endpoints: run.step_endpoints.clone(),
                step_events: run.step_events.clone(),
                step_successes: run.step_successes.clone(),
            },
            endpoint_ids: version.endpoint_ids,
            endpoint_exists: version.endpoint_exists,
        }
    });
    Ok(contexts.collect())
}

/// Writes the progress and status of each run. Returns the status of each that has just finished.
pub async fn save(transaction: &mut Transaction, runs: &ProgressByRun) -> Result<Vec<RunStatus>> {
    let runs: Vec<_> = runs.iter().collect();
    let mut final_statuses = Vec::new();
    for (partition, runs) in transaction
        .partitions
        .group(&runs, |(run, _)| run.workspace)
    {
        // Progress is passed as JSON, because the rows of a Postgres array must have equal lengths.
        let rows = sqlx::query!(
            r#"UPDATE hookyard.runs run SET
                   status = new.status, finished_at = new.finished_at, error = new.error,
                   step_endpoints = new.step_endpoints, step_events = new.step_events,
                   step_successes = new.step_successes
               FROM (SELECT row_id, input.status, progress.*, stored.status AS old_status,
                            CASE WHEN input.status = stored.status THEN finished_at
                                 WHEN input.status <> 'RUNNING' THEN now() END AS finished_at
                     FROM unnest($2::bigint[], $3::bigint[], $4::text[], $5::json[])
                              AS input (workspace, key, status, json),
                          json_to_record(json) AS progress (
                              error text, step_endpoints bigint[], step_events bigint[],
                              step_successes boolean[]),
                          LATERAL (SELECT ctid AS row_id, status, finished_at FROM hookyard.runs
                                   WHERE partition = $1 AND workspace_key = workspace
                                     AND key = input.key LIMIT 1) stored
                     OFFSET 0) new
               WHERE partition = $1 AND run.ctid = row_id
               RETURNING run.status AS "status: RunStatus", old_status AS "old_status: RunStatus""#,
            partition,
            &collect_column(&runs, |(run, _)| run.workspace),
            &collect_column(&runs, |(run, _)| run.key),
            &collect_column(&runs, |(_, progress)| progress.status()) as &[RunStatus],
            &collect_column(&runs, |(_, progress)| Json(*progress)) as _,
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            if row.status != row.old_status && row.status != RunStatus::Running {
                final_statuses.push(row.status);
            }
        }
    }
    Ok(final_statuses)
}
