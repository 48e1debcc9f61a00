//! Runs each attempt on its own task.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use chrono::Utc;
use futures_util::FutureExt;

use tokio::sync::mpsc;
use tracing::{Instrument, debug_span};

use super::outcome::{Disposition, Outcome};
use super::report::{Report, ReportSender};
use super::retry::RetryPolicy;
use crate::deliveries::queue::QueueEntry;
use crate::deliveries::{Failure, Message, VersionKind};
use crate::endpoints::EndpointConfig;
use crate::endpoints::health::AttemptResult;
use crate::error::Error;
use crate::transport::{SendReport, Transport};

/// Sends attempts, and passes their outcomes to the dispatcher and the recorder.
pub struct AttemptExecutor {
    pub transport: Transport,
    pub retry_policy: RetryPolicy,
    pub report_sender: ReportSender,
    pub outcome_sender: mpsc::UnboundedSender<Outcome>,
}

impl AttemptExecutor {
    /// Starts the attempt of a claimed entry.
    pub fn spawn(
        self: &Arc<Self>,
        entry: QueueEntry,
        endpoint: Arc<EndpointConfig>,
        message: Arc<Message>,
    ) {
        let span = debug_span!(
            parent: None,
            "attempt",
            endpoint = %endpoint.id,
            event = %message.id,
            attempt = entry.failure_count + 1,
        );
        let attempt = self.clone().execute(entry, endpoint, message);
        tokio::spawn(attempt.instrument(span));
    }

    async fn execute(
        self: Arc<Self>,
        entry: QueueEntry,
        endpoint: Arc<EndpointConfig>,
        message: Arc<Message>,
    ) {
        let report = if message.version_kind == VersionKind::Unavailable {
            SendReport::not_sent(Failure::VersionUnavailable)
        } else {
            catch_panic(self.transport.send(&endpoint, &message)).await
        };
        let is_primary_version = message.version_kind == VersionKind::Primary;
        let outcome = Outcome {
            disposition: self.decide_disposition(&entry, &endpoint, &message, &report),
            entry,
            endpoint,
            event_id: message.id,
            event_type: message.event_type.clone(),
            other_version: (!is_primary_version).then(|| message.version.clone()),
            is_test: message.is_test,
            report,
        };
        outcome.record_metrics();
        outcome.log();

        // Sending fails only if shutdown has timed out. The next server repeats the attempt.
        let feedback = outcome.to_feedback();
        let _ = self
            .report_sender
            .send(Report::AttemptFinished(entry, feedback));
        let _ = self.outcome_sender.send(outcome);
    }

    fn decide_disposition(
        &self,
        entry: &QueueEntry,
        endpoint: &EndpointConfig,
        message: &Message,
        report: &SendReport,
    ) -> Disposition {
        if report.result == AttemptResult::Success {
            return Disposition::Delivered;
        }
        if message.is_test || report.result == AttemptResult::NotSent {
            return Disposition::Failed;
        }
        let schedule = endpoint.settings.retry_schedule.as_deref();
        match self
            .retry_policy
            .compute_delay(schedule, entry.failure_count, rand::random())
        {
            Some(delay) => Disposition::Retry(delay.max(report.retry_after.unwrap_or_default())),
            None => Disposition::Failed,
        }
    }
}

/// Turns a panic in `attempt` into a failed attempt, so that its socket and claim are released.
async fn catch_panic(attempt: impl Future<Output = SendReport>) -> SendReport {
    let started_at = Utc::now();
    let result = AssertUnwindSafe(attempt).catch_unwind().await;
    result.unwrap_or_else(|_| {
        Error::internal("an attempt panicked").log("sending an attempt");
        SendReport::internal_error(started_at)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn panic_becomes_a_retryable_failure() {
        let report = catch_panic(async { panic!("a bug in the transport") }).await;

        assert_eq!(report.result, AttemptResult::Retryable);
        assert_eq!(report.attempt.failure, Some(Failure::Internal));
    }
}
