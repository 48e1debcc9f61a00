//! Finds queue entries for which no notification arrived: after a crash, or in a new shard.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

use super::report::{Report, ReportSender};
use super::{DATABASE_ERROR_DELAY, DATABASE_TIMEOUT};
use crate::background::{BackgroundJob, NextStep};
use crate::database::Database;
use crate::deliveries::queue;
use crate::error::Result;
use crate::telemetry::progress::Job;

const MIN_SCAN_INTERVAL: Duration = Duration::from_secs(15);
/// Added to the interval for each endpoint found, so that scanning takes under 1% of the time.
const INTERVAL_PER_ENDPOINT: Duration = Duration::from_millis(2);

/// The background job that scans the queue periodically and on request.
pub struct QueueScanner {
    database: Database,
    scan_request: Arc<Notify>,
    report_sender: ReportSender,
    last_endpoint_count: u32,
}

impl QueueScanner {
    pub fn new(database: Database, scan_request: Arc<Notify>, report_sender: ReportSender) -> Self {
        Self {
            database,
            scan_request,
            report_sender,
            last_endpoint_count: 0,
        }
    }
}

impl BackgroundJob for QueueScanner {
    const JOB: Job = Job::QueueScanner;
    const STEP_TIMEOUT: Duration = DATABASE_TIMEOUT;
    const ERROR_DELAY: Duration = DATABASE_ERROR_DELAY;

    async fn run_step(&mut self) -> Result<NextStep> {
        let mut transaction = self.database.begin_indexed_read().await?;
        let notifications = queue::scan_endpoints(&mut transaction).await?;
        self.last_endpoint_count = notifications.len() as u32;
        let _ = self.report_sender.send(Report::QueueScanned(notifications));
        Ok(NextStep::WhenWorkArrives)
    }

    async fn wait_for_work(&mut self) {
        let interval = MIN_SCAN_INTERVAL + INTERVAL_PER_ENDPOINT * self.last_endpoint_count;
        let _ = tokio::time::timeout(interval, self.scan_request.notified()).await;
    }
}
