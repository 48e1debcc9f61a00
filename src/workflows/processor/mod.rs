//! The background job that starts accepted runs, and finishes those whose steps have ended.
//!
//! Both kinds of run event arrive through one table. Each step takes a bounded share of the oldest
//! events of each workspace in turn, so one workspace's backlog delays no other. It validates their
//! bodies outside any transaction, and then deletes and applies them in one, so a crash only repeats
//! the step. If two servers take the same events, only the first deletes and applies them.

mod finish;
mod prepare;
mod start;

use std::sync::Arc;
use std::time::Duration;

use self::prepare::{PreparedAction, PreparedEvent, Preparer};
use super::{RunStatus, Workflows, store};
use crate::background::{BackgroundJob, NextStep};
use crate::compute::ComputePool;
use crate::database::{Database, collect_column};
use crate::error::{Error, Result};
use crate::ids::{EndpointId, WorkspaceKey};
use crate::telemetry::metrics::METRICS;
use crate::telemetry::progress::Job;
use crate::tenants::Tenant;

/// The delay between a wake-up and the batch, during which more runs can arrive.
const BATCH_DELAY: Duration = Duration::from_millis(10);
/// Polling finds ended steps, and runs that another server accepted but did not start.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

const ENDPOINT_DELETED: &str = "its endpoint was deleted";
const INTERNAL_ERROR: &str = "an internal error prevented the run from starting. Run it again";

/// Processes run events in batches.
pub struct RunProcessor {
    workflows: Arc<Workflows>,
    database: Database,
    compute: Arc<ComputePool>,
    preparer: Arc<Preparer>,
    /// The next batch starts with the first workspace after this one.
    cursor: WorkspaceKey,
}

impl RunProcessor {
    pub fn new(workflows: Arc<Workflows>, database: Database, compute: Arc<ComputePool>) -> Self {
        Self {
            workflows,
            preparer: Arc::new(Preparer::new(database.clone())),
            database,
            compute,
            cursor: 0,
        }
    }

    /// Deletes and applies those of `events` that no other server has, in one transaction.
    async fn commit_events(&self, events: &[PreparedEvent]) -> Result<()> {
        let mut transaction = self.database.begin_indexed().await?;
        let keys = collect_column(events, |event| event.key);
        let deleted_keys = store::run_events::delete_events(&mut transaction, &keys).await?;

        let mut started_runs = Vec::new();
        let mut ended_steps = Vec::new();
        for event in events
            .iter()
            .filter(|event| deleted_keys.contains(&event.key))
        {
            match &event.action {
                PreparedAction::StartRun(run) => started_runs.push(&**run),
                PreparedAction::EndStep(step) => ended_steps.push(*step),
                PreparedAction::Ignore => {}
            }
        }
        let (mut runs, notifications) = start::start_runs(&mut transaction, &started_runs).await?;
        runs.extend(finish::apply_ended_steps(&mut transaction, &ended_steps).await?);
        let final_statuses = store::progress::save(&mut transaction, &runs).await?;
        transaction.commit().await?;

        self.workflows.notifier.notify(notifications);
        for status in final_statuses {
            count_finished_run(status);
        }
        Ok(())
    }

    /// Commits one event of a batch that Postgres rejected. If the event is the cause, its run fails
    /// without starting, and if that is rejected too, the event is dropped.
    async fn commit_isolated(&self, mut event: PreparedEvent) -> Result<()> {
        loop {
            let error = match self.commit_events(std::slice::from_ref(&event)).await {
                Err(error @ Error::Internal(_)) => error,
                result => return result,
            };
            match &mut event.action {
                PreparedAction::Ignore => return Err(error),
                PreparedAction::StartRun(run) if run.error.is_none() => {
                    run.error = Some(INTERNAL_ERROR.into());
                }
                action => *action = PreparedAction::Ignore,
            }
            error.log(Job::RunProcessor.name());
        }
    }
}

impl BackgroundJob for RunProcessor {
    const JOB: Job = Job::RunProcessor;
    const STEP_TIMEOUT: Duration = Duration::from_mins(1);
    const ERROR_DELAY: Duration = POLL_INTERVAL;

    async fn run_step(&mut self) -> Result<NextStep> {
        let after = std::mem::take(&mut self.cursor);
        let preparer = self.preparer.clone();
        let prepare = async move { preparer.prepare_batch(after).await };
        let batch = self
            .compute
            .run(Tenant::Operator, Self::STEP_TIMEOUT, prepare)
            .await?;
        self.cursor = batch.next_cursor;

        if !batch.events.is_empty() {
            match self.commit_events(&batch.events).await {
                Err(Error::Internal(_)) => {
                    for event in batch.events {
                        self.commit_isolated(event).await?;
                    }
                }
                result => result?,
            }
        }
        if batch.has_more || after > 0 {
            Ok(NextStep::Immediately)
        } else {
            Ok(NextStep::WhenWorkArrives)
        }
    }

    async fn wait_for_work(&mut self) {
        let _ = tokio::time::timeout(POLL_INTERVAL, self.workflows.run_accepted.notified()).await;
        tokio::time::sleep(BATCH_DELAY).await;
    }
}

fn count_finished_run(status: RunStatus) {
    let label = if status == RunStatus::Succeeded {
        "succeeded"
    } else {
        "failed"
    };
    let labels = [("status", label)];
    METRICS.runs_finished.get_or_create(&labels).inc();
}

fn format_step_error(step_index: usize, endpoint: EndpointId, reason: &str) -> String {
    format!("step {} ({endpoint}) failed: {reason}", step_index + 1)
}
