//! Deletes the events that are older than the retention period, with their deliveries.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::compute_pass_interval;
use crate::background::{BackgroundJob, NextStep};
use crate::database::{Database, Transaction};
use crate::deliveries::cleanup::{self, EventRange};
use crate::error::Result;
use crate::ids::{EventKey, WorkspaceKey};
use crate::telemetry::progress::Job;
use crate::{endpoints, events, workflows, workspaces};

const WORKSPACES_PER_SCAN_STEP: i64 = 1000;
const LOCK_RETRY_DELAY: Duration = Duration::from_millis(5);

/// Deletes expired events, except those that are held or still pending for an endpoint.
///
/// A periodic scan finds the workspaces that have any. Those then get one batch each in turn, so a
/// workspace with millions of expired events delays no other.
pub struct EventRetentionJob {
    database: Database,
    retention: Duration,
    next_scan_at: Instant,
    last_scanned_workspace: WorkspaceKey,
    /// The `seq` of the last event that was read, for each workspace that may have more.
    cursors: BTreeMap<WorkspaceKey, i64>,
    last_served_workspace: WorkspaceKey,
}

impl EventRetentionJob {
    pub fn new(database: Database, retention: Duration) -> Self {
        Self {
            database,
            retention,
            next_scan_at: Instant::now(),
            last_scanned_workspace: 0,
            cursors: BTreeMap::new(),
            last_served_workspace: 0,
        }
    }

    /// Adds a cursor for each of the next workspaces that has expired events.
    async fn scan_next_workspaces(&mut self) -> Result<()> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let after = self.last_scanned_workspace;
        let keys = workspaces::list_keys(&mut transaction, after, WORKSPACES_PER_SCAN_STEP).await?;
        let matches =
            events::cleanup::filter_with_expired_events(&mut transaction, &keys, self.retention)
                .await?;
        for workspace in matches {
            self.cursors.entry(workspace).or_insert(0);
        }

        if keys.len() as i64 == WORKSPACES_PER_SCAN_STEP {
            self.last_scanned_workspace = keys[keys.len() - 1];
        } else {
            self.last_scanned_workspace = 0;
            self.next_scan_at = Instant::now() + compute_pass_interval(self.retention);
        }
        Ok(())
    }

    /// Removes and returns the cursor of the workspace whose turn it is.
    fn take_next_cursor(&mut self) -> Option<EventKey> {
        let mut later_cursors = self.cursors.range(self.last_served_workspace + 1..);
        let (&workspace, &seq) = later_cursors.next().or(self.cursors.first_key_value())?;
        self.cursors.remove(&workspace);
        self.last_served_workspace = workspace;
        Some(EventKey::new(workspace, seq))
    }

    /// Deletes one batch after `cursor`. Returns the `seq` at which to continue, if more may remain.
    async fn delete_batch(&self, cursor: EventKey) -> Result<Option<i64>> {
        let mut transaction = self.database.begin_indexed().await?;
        if !workspaces::try_lock_events(&mut transaction, cursor.workspace).await? {
            drop(transaction);
            sleep(LOCK_RETRY_DELAY).await;
            return Ok(Some(cursor.seq));
        }
        let batch = events::cleanup::read_batch(&mut transaction, cursor, Some(self.retention));
        let Some(mut batch) = batch.await? else {
            return Ok(None);
        };
        let range = &batch.range;

        let mut kept_seqs = expire_entries(&mut transaction, range).await?;
        kept_seqs.extend(batch.held_seqs);
        batch.seqs.retain(|seq| !kept_seqs.contains(seq));
        if !batch.seqs.is_empty() {
            events::cleanup::delete_events(&mut transaction, range, &batch.seqs).await?;
            cleanup::delete_history(&mut transaction, range, &Vec::from_iter(kept_seqs)).await?;
        }
        transaction.commit().await?;
        Ok(batch.is_full.then_some(range.last_seq))
    }
}

impl BackgroundJob for EventRetentionJob {
    const JOB: Job = Job::EventRetention;

    async fn run_step(&mut self) -> Result<NextStep> {
        if Instant::now() >= self.next_scan_at {
            self.scan_next_workspaces().await?;
            return Ok(NextStep::Throttled);
        }
        // A workspace whose batch fails has no cursor until the next scan.
        let Some(cursor) = self.take_next_cursor() else {
            return Ok(NextStep::WhenWorkArrives);
        };
        if let Some(seq) = self.delete_batch(cursor).await? {
            self.cursors.insert(cursor.workspace, seq);
        }
        Ok(NextStep::Throttled)
    }

    async fn wait_for_work(&mut self) {
        sleep_until(self.next_scan_at).await;
    }
}

/// Deletes the queue entries in `range` whose endpoint was disabled automatically. Returns the
/// events that still have an entry.
async fn expire_entries(transaction: &mut Transaction, range: &EventRange) -> Result<HashSet<i64>> {
    let pending_seqs = cleanup::find_pending_seqs(transaction, range).await?;
    if pending_seqs.is_empty() {
        return Ok(pending_seqs);
    }
    let disabled_keys =
        endpoints::filter_auto_disabled(transaction, range.workspace, &range.endpoint_keys).await?;
    if disabled_keys.is_empty() {
        return Ok(pending_seqs);
    }
    let steps = cleanup::delete_entries(transaction, range, &disabled_keys).await?;
    workflows::record_removed_steps(transaction, &steps).await?;
    cleanup::find_pending_seqs(transaction, range).await
}
