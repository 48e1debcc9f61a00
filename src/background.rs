//! The loop that runs every periodic background job.

use std::time::{Duration, Instant};

use tokio::time::sleep;
use tracing::Instrument;

use crate::database::DatabaseMonitor;
use crate::error::Result;
use crate::telemetry::progress::Job;

/// A job that works in short steps, each normally one transaction.
///
/// A step that fails because of one item must move that item aside, so that the next step can
/// process the others.
pub trait BackgroundJob: Send {
    const JOB: Job;
    const STEP_TIMEOUT: Duration = Duration::from_mins(2);
    /// The delay before the step that follows a failed one.
    const ERROR_DELAY: Duration = Duration::from_secs(2);

    /// Does a bounded amount of work, and returns when to run the next step.
    fn run_step(&mut self) -> impl Future<Output = Result<NextStep>> + Send;

    /// Waits until there may be new work. A job that can be notified of work also returns then.
    fn wait_for_work(&mut self) -> impl Future<Output = ()> + Send;
}

/// When a [`BackgroundJob`] runs its next step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NextStep {
    Immediately,
    /// After a delay equal to this step's duration, which limits the job to half of the time.
    Throttled,
    /// When [`BackgroundJob::wait_for_work`] returns.
    WhenWorkArrives,
}

/// Runs `job` until the future is dropped. A failed step is logged, and followed by another.
pub async fn run_job<T: BackgroundJob>(mut job: T, monitor: &DatabaseMonitor) {
    loop {
        let started_at = Instant::now();
        T::JOB.record_step_start();
        let span = tracing::debug_span!("job_step", job = T::JOB.name());
        let step = monitor.with_timeout(T::STEP_TIMEOUT, job.run_step());
        let next_step = match step.instrument(span).await {
            Ok(next_step) => next_step,
            Err(error) => {
                error.log(T::JOB.name());
                sleep(T::ERROR_DELAY).await;
                continue;
            }
        };
        T::JOB.record_step_success();
        match next_step {
            NextStep::Immediately => {}
            NextStep::Throttled => sleep(started_at.elapsed()).await,
            NextStep::WhenWorkArrives => job.wait_for_work().await,
        }
    }
}
