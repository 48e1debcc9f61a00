//! Deletes the remaining data of deleted endpoints, workflows and workspaces.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::background::{BackgroundJob, NextStep};
use crate::database::{Database, Transaction};
use crate::deliveries::cleanup;
use crate::error::Result;
use crate::ids::{EndpointKey, EventKey, WorkspaceKey};
use crate::telemetry::progress::Job;
use crate::workspaces::{PurgeTarget, purge_queue};
use crate::{audit, events, workflows, workspaces};

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// The most rows that one step deletes from each table.
const ROW_LIMIT: i64 = 2000;
const ALL_KEYS: RangeInclusive<i64> = 0..=i64::MAX;

/// Works through the purge queue.
pub struct PurgeJob {
    database: Database,
}

impl PurgeJob {
    pub fn new(database: Database) -> Self {
        Self { database }
    }
}

impl BackgroundJob for PurgeJob {
    const JOB: Job = Job::Purge;

    async fn run_step(&mut self) -> Result<NextStep> {
        let mut transaction = self.database.begin_indexed().await?;
        let Some(task) = purge_queue::lock_next_task(&mut transaction).await? else {
            return Ok(NextStep::WhenWorkArrives);
        };
        let has_deleted = match purge_rows(&mut transaction, task.workspace, task.target).await {
            Ok(has_deleted) => has_deleted,
            Err(error) => {
                transaction.rollback().await?;
                purge_queue::requeue_task(&self.database.pool(), &task).await?;
                return Err(error);
            }
        };
        if has_deleted {
            purge_queue::requeue_task(&mut *transaction, &task).await?;
        } else {
            purge_queue::delete_task(&mut transaction, &task).await?;
        }
        transaction.commit().await?;
        Ok(NextStep::Throttled)
    }

    async fn wait_for_work(&mut self) {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// Deletes one batch of the target's rows, and returns whether there were any.
async fn purge_rows(
    transaction: &mut Transaction,
    workspace: WorkspaceKey,
    target: PurgeTarget,
) -> Result<bool> {
    match target {
        PurgeTarget::Endpoint(key) => {
            purge_endpoint_rows(transaction, EndpointKey::new(workspace, key)).await
        }
        PurgeTarget::Workflow(key) => {
            workflows::purge_runs(transaction, workspace, key..=key, ROW_LIMIT).await
        }
        PurgeTarget::Workspace => purge_workspace_rows(transaction, workspace).await,
    }
}

/// Deletes one batch from the first table that still has rows of the endpoint. The queue comes
/// first, because recording an attempt moves its rows to the others.
async fn purge_endpoint_rows(transaction: &mut Transaction, endpoint: EndpointKey) -> Result<bool> {
    if let Some(steps) = cleanup::purge_entries(transaction, endpoint, ROW_LIMIT).await? {
        workflows::record_removed_steps(transaction, &steps).await?;
        return Ok(true);
    }
    let EndpointKey { workspace, key } = endpoint;
    let has_deleted = cleanup::purge_history(transaction, endpoint, ROW_LIMIT).await?
        || cleanup::purge_statistics(transaction, workspace, key..=key, ROW_LIMIT).await?;
    Ok(has_deleted)
}

/// Deletes one batch from the first group of tables that still has rows of the workspace.
async fn purge_workspace_rows(
    transaction: &mut Transaction,
    workspace: WorkspaceKey,
) -> Result<bool> {
    let has_deleted = workflows::purge_runs(transaction, workspace, ALL_KEYS, ROW_LIMIT).await?
        || purge_events(transaction, workspace).await?
        || cleanup::purge_statistics(transaction, workspace, ALL_KEYS, ROW_LIMIT).await?
        || audit::purge_workspace(transaction, workspace, ROW_LIMIT).await?;
    Ok(has_deleted)
}

/// Deletes the workspace's oldest events with their deliveries, and returns whether it had any.
async fn purge_events(transaction: &mut Transaction, workspace: WorkspaceKey) -> Result<bool> {
    workspaces::lock_events(transaction, workspace).await?;
    let start = EventKey::new(workspace, 0);
    let Some(batch) = events::cleanup::read_batch(transaction, start, None).await? else {
        return Ok(false);
    };
    let range = &batch.range;
    events::cleanup::delete_events(transaction, range, &batch.seqs).await?;
    // The workspace's runs are deleted, so its steps need no report.
    cleanup::delete_entries(transaction, range, &range.endpoint_keys).await?;
    cleanup::delete_history(transaction, range, &[]).await?;
    Ok(true)
}
