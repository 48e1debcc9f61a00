//! Sends the `endpoint.failing` events that the recorder's rate limit deferred.

use std::time::Duration;

use super::report::{Report, ReportSender};
use super::{DATABASE_TIMEOUT, system_events};
use crate::background::{BackgroundJob, NextStep};
use crate::database::Database;
use crate::endpoints;
use crate::error::Result;
use crate::telemetry::progress::Job;

const STEP_INTERVAL: Duration = Duration::from_secs(5);
const MAX_REPORTS_PER_STEP: i64 = 10;

/// The background job that reports each failing endpoint, even if it has no further attempt.
pub struct FailureReporter {
    pub database: Database,
    pub report_sender: ReportSender,
}

impl BackgroundJob for FailureReporter {
    const JOB: Job = Job::FailureReports;
    const STEP_TIMEOUT: Duration = DATABASE_TIMEOUT;

    async fn run_step(&mut self) -> Result<NextStep> {
        let mut transaction = self.database.begin_indexed().await?;
        let mut locked_endpoints =
            endpoints::lock_with_deferred_report(&mut transaction, MAX_REPORTS_PER_STEP).await?;
        if locked_endpoints.is_empty() {
            return Ok(NextStep::WhenWorkArrives);
        }

        let mut events = Vec::new();
        for endpoint in &mut locked_endpoints {
            if let Some((event, cause)) = endpoint.health.take_deferred_report(endpoint.now) {
                events.push(system_events::render(event, endpoint, Some(&cause), None));
            }
        }
        endpoints::save_health(&mut transaction, &locked_endpoints).await?;
        let notifications = system_events::publish(&mut transaction, &events).await?;
        transaction.commit().await?;

        let _ = self.report_sender.send(Report::EventsQueued(notifications));
        Ok(NextStep::WhenWorkArrives)
    }

    async fn wait_for_work(&mut self) {
        tokio::time::sleep(STEP_INTERVAL).await;
    }
}
