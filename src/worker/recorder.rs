//! Commits the outcomes of attempts, in batches.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep, sleep_until};
use tracing::instrument;

use super::health_monitor::HealthMonitor;
use super::outcome::{Disposition, Outcome};
use super::report::{Report, ReportSender};
use super::{DATABASE_ERROR_DELAY, DATABASE_TIMEOUT};
use crate::database::{Database, collect_column};
use crate::deliveries::StatisticsBuffer;
use crate::deliveries::queue::{self, FinalAttempt};
use crate::error::{Error, Result};
use crate::notifier::QueueNotification;
use crate::telemetry::progress::Job;
use crate::workflows;

/// Few attempts wait for an outcome to be committed, so a larger batch is worth this delay.
const BATCH_DELAY: Duration = Duration::from_millis(50);
const MAX_BATCH_SIZE: usize = 2000;
const STATISTICS_FLUSH_INTERVAL: Duration = Duration::from_secs(1);
const REJECTED_RETRY_INTERVAL: Duration = Duration::from_secs(5);
const MAX_REJECTED_PER_RETRY: usize = 200;
/// With this many rejected outcomes, the cause is not a few rows, and the recorder has stalled.
const STALL_REJECTED_COUNT: usize = 1000;

/// The task that writes attempts, queue changes, endpoint health and statistics.
pub struct Recorder {
    database: Database,
    health_monitor: HealthMonitor,
    report_sender: ReportSender,
    /// Makes the queue scanner run now.
    scan_request: Arc<Notify>,
    statistics: StatisticsBuffer,
    /// The outcomes that Postgres rejected, oldest first. Their entries stay claimed, so their
    /// attempts are not repeated, and the other outcomes do not wait for them.
    rejected: VecDeque<Outcome>,
}

impl Recorder {
    pub fn new(
        database: Database,
        health_monitor: HealthMonitor,
        report_sender: ReportSender,
        scan_request: Arc<Notify>,
    ) -> Self {
        Self {
            database,
            health_monitor,
            report_sender,
            scan_request,
            statistics: StatisticsBuffer::default(),
            rejected: VecDeque::new(),
        }
    }

    /// Records outcomes until the channel is closed and empty.
    pub async fn run(mut self, mut outcomes: mpsc::UnboundedReceiver<Outcome>) {
        let mut next_flush_at = Instant::now();
        let mut next_retry_at = Instant::now();
        loop {
            tokio::select! {
                biased;
                () = sleep_until(next_flush_at), if !self.statistics.is_empty() => {
                    self.flush_statistics().await;
                    next_flush_at = Instant::now() + STATISTICS_FLUSH_INTERVAL;
                }
                () = sleep_until(next_retry_at), if !self.rejected.is_empty() => {
                    next_retry_at = Instant::now();
                    if !self.retry_rejected().await {
                        next_retry_at = Instant::now() + REJECTED_RETRY_INTERVAL;
                    }
                }
                first_outcome = outcomes.recv() => {
                    let Some(first_outcome) = first_outcome else { break };
                    let batch = collect_batch(first_outcome, &mut outcomes).await;
                    self.record_outcomes(batch).await;
                }
            }
        }
        self.flush_statistics().await;
    }

    /// Retries the oldest rejected outcomes, and returns whether all of those were committed.
    async fn retry_rejected(&mut self) -> bool {
        Job::RejectedOutcomes.record_step_start();
        let count = self.rejected.len().min(MAX_REJECTED_PER_RETRY);
        let batch = self.rejected.drain(..count).collect();
        let remaining_count = self.rejected.len();
        self.record_outcomes(batch).await;
        if self.rejected.is_empty() {
            Job::RejectedOutcomes.record_step_success();
        }
        self.rejected.len() == remaining_count
    }

    /// Commits `outcomes`. If Postgres rejects them, bisects them to find those that are the cause.
    async fn record_outcomes(&mut self, outcomes: Vec<Outcome>) {
        Job::Recorder.record_step_start();
        let mut batches = vec![outcomes];
        while let Some(mut batch) = batches.pop() {
            match self.commit_through_outage(&batch).await {
                Ok(notifications) => self.report_commit(&batch, notifications),
                Err(_) if batch.len() > 1 => {
                    batches.push(batch.split_off(batch.len() / 2));
                    batches.push(batch);
                }
                Err(error) => {
                    error.log(Job::Recorder.name());
                    self.rejected.extend(batch);
                }
            }
        }
        if self.rejected.len() < STALL_REJECTED_COUNT {
            Job::Recorder.record_step_success();
        }
    }

    /// Commits `batch`, and retries for as long as the database is unavailable, because discarding
    /// the batch would repeat each of its attempts.
    async fn commit_through_outage(&mut self, batch: &[Outcome]) -> Result<Vec<QueueNotification>> {
        let monitor = self.database.monitor().clone();
        let mut has_failed = false;
        let result = loop {
            let commit = self.commit_batch(batch);
            match monitor.with_timeout(DATABASE_TIMEOUT, commit).await {
                Err(error @ Error::Unavailable(_)) => error.log(Job::Recorder.name()),
                result => break result,
            }
            has_failed = true;
            sleep(DATABASE_ERROR_DELAY).await;
        };
        if has_failed {
            // A commit whose response was lost took effect, but its notifications were lost too.
            self.scan_request.notify_one();
        }
        result
    }

    fn report_commit(&mut self, batch: &[Outcome], notifications: Vec<QueueNotification>) {
        let _ = self.report_sender.send(Report::OutcomesCommitted {
            entries: collect_column(batch, |outcome| outcome.entry),
            notifications,
        });
        for outcome in batch.iter().filter(|outcome| !outcome.is_test) {
            self.statistics
                .add_attempt(outcome.entry.endpoint, &outcome.report.attempt);
        }
    }

    /// Writes `batch` in one transaction, and returns the notifications of the entries it queued.
    #[instrument(name = "worker.commit_outcomes", level = "debug", skip_all)]
    async fn commit_batch(&mut self, batch: &[Outcome]) -> Result<Vec<QueueNotification>> {
        let mut final_attempts = Vec::with_capacity(batch.len());
        let mut other_attempts = Vec::new();
        let mut retries = Vec::new();
        for outcome in batch {
            let entry = &outcome.entry;
            let attempt = &outcome.report.attempt;
            if let Some(stale_attempt) = &outcome.report.stale_attempt {
                other_attempts.push((entry, stale_attempt));
            }
            if let Disposition::Retry(delay) = outcome.disposition {
                retries.push((*entry, delay));
                other_attempts.push((entry, attempt));
            } else {
                final_attempts.push(FinalAttempt {
                    entry,
                    event_type: &outcome.event_type,
                    other_version: outcome.other_version.as_deref(),
                    attempt,
                });
            }
        }

        let mut transaction = self.database.begin_indexed().await?;
        let finished = queue::finish_entries(&mut transaction, &final_attempts).await?;
        workflows::record_removed_steps(&mut transaction, &finished.removed_steps).await?;
        let mut notifications = queue::postpone_entries(&mut transaction, &retries).await?;
        other_attempts.extend(finished.unstored_attempts);
        queue::record_attempts(&mut transaction, &other_attempts).await?;
        notifications.extend(self.health_monitor.observe(&mut transaction, batch).await?);
        transaction.commit().await?;
        Ok(notifications)
    }

    /// Stores the buffered statistics. A failure is not retried, because they are only informative.
    async fn flush_statistics(&mut self) {
        let pool = self.database.pool();
        let flush = self.statistics.flush(&pool);
        let monitor = self.database.monitor();
        if let Err(error) = monitor.with_timeout(DATABASE_TIMEOUT, flush).await {
            error.log("storing attempt statistics");
        }
    }
}

/// Waits for more outcomes unless a full batch is ready, and takes up to [`MAX_BATCH_SIZE`].
async fn collect_batch(
    first_outcome: Outcome,
    outcomes: &mut mpsc::UnboundedReceiver<Outcome>,
) -> Vec<Outcome> {
    if outcomes.len() < MAX_BATCH_SIZE {
        sleep(BATCH_DELAY).await;
    }
    let mut batch = vec![first_outcome];
    while batch.len() < MAX_BATCH_SIZE
        && let Ok(outcome) = outcomes.try_recv()
    {
        batch.push(outcome);
    }
    // Sorting makes consecutive rows hit the same index pages. It keeps each endpoint's order.
    batch.sort_by_key(|outcome| outcome.entry.endpoint);
    batch
}
