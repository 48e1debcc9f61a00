//! SQL for `run_events`, the queue of the run processor.

use std::collections::HashSet;

use super::progress::{EndedStep, RunKey};
use crate::database::{Transaction, collect_column};
use crate::deliveries::queue::RemovedStep;
use crate::error::Result;
use crate::ids::WorkspaceKey;

/// The primary key of a run event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RunEventKey {
    workspace: WorkspaceKey,
    key: i64,
}

/// A run that was accepted, or one of its steps that has ended.
#[derive(Clone, Copy)]
pub struct RunEvent {
    pub key: RunEventKey,
    pub run: RunKey,
    /// `None` if the run was accepted.
    pub ended_step: Option<EndedStep>,
    pub body_bytes: usize,
}

/// Adds an event for each accepted run, which is paired with the size of its body.
pub async fn record_accepted_runs(
    transaction: &mut Transaction,
    runs: &[(RunKey, i32)],
) -> Result<()> {
    let partitions = collect_column(runs, |(run, _)| transaction.partitions.get(run.workspace));
    sqlx::query!(
        "INSERT INTO hookyard.run_events (partition, workspace_key, run_key, body_size)
         SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::bigint[], $4::integer[])",
        &partitions,
        &collect_column(runs, |(run, _)| run.workspace),
        &collect_column(runs, |(run, _)| run.key),
        &collect_column(runs, |(_, body_size)| *body_size),
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}

/// Adds an event for each step that has left the delivery queue.
pub async fn record_removed_steps(
    transaction: &mut Transaction,
    steps: &[RemovedStep],
) -> Result<()> {
    if steps.is_empty() {
        return Ok(());
    }
    let partitions = collect_column(steps, |step| {
        transaction.partitions.get(step.endpoint.workspace)
    });
    sqlx::query!(
        "INSERT INTO hookyard.run_events (partition, workspace_key, run_key, endpoint_key, succeeded)
         SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::boolean[])",
        &partitions,
        &collect_column(steps, |step| step.endpoint.workspace),
        &collect_column(steps, |step| step.run_key),
        &collect_column(steps, |step| step.endpoint.key),
        &collect_column(steps, |step| step.succeeded) as &[Option<bool>],
    )
    .execute(transaction.connection())
    .await?;
    Ok(())
}

/// Lists the oldest `workspace_limit` events of each workspace after `after`, up to `limit` in all.
/// It skips from one workspace to the next, so its cost does not depend on their backlogs.
pub async fn list_events(
    transaction: &mut Transaction,
    after: WorkspaceKey,
    workspace_limit: usize,
    limit: usize,
) -> Result<Vec<RunEvent>> {
    let mut events = Vec::new();
    for partition in transaction.partitions.to_vec() {
        let rows = sqlx::query!(
            r#"WITH RECURSIVE workspace (key) AS (
                   SELECT min(workspace_key) FROM hookyard.run_events
                   WHERE partition = $1 AND workspace_key > $2
                   UNION ALL
                   SELECT (SELECT min(workspace_key) FROM hookyard.run_events
                           WHERE partition = $1 AND workspace_key > workspace.key)
                   FROM workspace WHERE key IS NOT NULL
               )
               SELECT workspace_key, event.key, run_key, endpoint_key, succeeded, body_size
               FROM workspace,
                    LATERAL (SELECT * FROM hookyard.run_events
                             WHERE partition = $1 AND workspace_key = workspace.key
                             ORDER BY key LIMIT $3) event
               LIMIT $4"#,
            partition,
            after,
            workspace_limit as i64,
            limit as i64,
        )
        .fetch_all(transaction.connection())
        .await?;
        for row in rows {
            let run = RunKey::new(row.workspace_key, row.run_key);
            events.push(RunEvent {
                key: RunEventKey {
                    workspace: row.workspace_key,
                    key: row.key,
                },
                run,
                ended_step: row.endpoint_key.map(|endpoint_key| EndedStep {
                    run,
                    endpoint_key,
                    succeeded: row.succeeded,
                }),
                body_bytes: row.body_size as usize,
            });
        }
    }
    events.sort_by_key(|event| event.run.workspace);
    events.truncate(limit);
    Ok(events)
}

/// Deletes run events, and returns those that still existed. It locks them in the order of `keys`,
/// which must be ascending.
pub async fn delete_events(
    transaction: &mut Transaction,
    keys: &[RunEventKey],
) -> Result<HashSet<RunEventKey>> {
    let mut deleted_keys = HashSet::new();
    for (partition, keys) in transaction.partitions.group(keys, |event| event.workspace) {
        let deleted = sqlx::query_as!(
            RunEventKey,
            "DELETE FROM hookyard.run_events WHERE partition = $1 AND ctid = ANY(ARRAY(
                 SELECT (SELECT ctid FROM hookyard.run_events
                         WHERE partition = $1 AND workspace_key = workspace AND key = input.key
                         FOR UPDATE)
                 FROM unnest($2::bigint[], $3::bigint[]) AS input (workspace, key)))
             RETURNING workspace_key AS workspace, key",
            partition,
            &collect_column(&keys, |event| event.workspace),
            &collect_column(&keys, |event| event.key),
        )
        .fetch_all(transaction.connection())
        .await?;
        deleted_keys.extend(deleted);
    }
    Ok(deleted_keys)
}
