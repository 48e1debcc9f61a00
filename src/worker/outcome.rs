//! A finished attempt, and what it means for its delivery.

use std::sync::Arc;
use std::time::Duration;

use tracing::field;

use super::scheduler::AttemptFeedback;
use crate::deliveries::queue::QueueEntry;
use crate::duration::saturating_between;
use crate::endpoints::EndpointConfig;
use crate::endpoints::health::ObservedAttempt;
use crate::ids::EventId;
use crate::telemetry::metrics::METRICS;
use crate::transport::SendReport;

/// What happens to a queue entry after an attempt.
#[derive(Clone, Copy, PartialEq)]
pub enum Disposition {
    Delivered,
    /// It is attempted again after this delay.
    Retry(Duration),
    /// It has no retry left.
    Failed,
}

/// Everything that is recorded about one attempt. It omits the payload, to free that memory early.
pub struct Outcome {
    pub entry: QueueEntry,
    /// The configuration that the attempt used.
    pub endpoint: Arc<EndpointConfig>,
    pub event_id: EventId,
    pub event_type: String,
    /// The attempt's version, unless that is the event's primary one.
    pub other_version: Option<String>,
    pub is_test: bool,
    pub report: SendReport,
    pub disposition: Disposition,
}

impl Outcome {
    /// Returns the part of the outcome that the scheduler uses.
    pub fn to_feedback(&self) -> AttemptFeedback {
        AttemptFeedback {
            result: self.report.result,
            duration: self.report.attempt.duration,
            is_pause_requested: self.report.pause.is_some(),
        }
    }

    /// Returns the part of the outcome that affects the endpoint's health.
    pub fn to_observed_attempt(&self) -> ObservedAttempt {
        ObservedAttempt {
            event_seq: self.entry.position.seq,
            result: self.report.result,
            was_probe: self.endpoint.probe_delay.is_some(),
            exhausted_retries: self.disposition == Disposition::Failed,
            pause: self.report.pause,
        }
    }

    /// Explains the failure for the endpoint's owner. Returns `None` after a success.
    pub fn explain_failure(&self) -> Option<String> {
        let attempt = &self.report.attempt;
        Some(attempt.failure?.explain(attempt.response_status))
    }

    pub fn record_metrics(&self) {
        let attempt = &self.report.attempt;
        let label = match attempt.failure {
            Some(failure) => failure.kind().metric_label(),
            None => "success",
        };
        METRICS.attempts.get_or_create(&[("outcome", label)]).inc();
        METRICS
            .attempt_duration
            .observe(attempt.duration.as_secs_f64());

        if self.disposition == Disposition::Failed && !self.is_test {
            METRICS.deliveries_failed.inc();
        }
        if self.entry.failure_count == 0 {
            let delay = saturating_between(self.entry.position.due_at, attempt.started_at);
            METRICS.first_attempt_delay.observe(delay.as_secs_f64());
        }
    }

    /// Writes one log line, at a level that depends on the disposition.
    pub fn log(&self) {
        let endpoint = field::display(self.endpoint.id);
        let event = field::display(self.event_id);
        let attempt = self.entry.failure_count + 1;
        let status = self.report.attempt.response_status;
        let failure = self.report.attempt.failure.map(field::debug);
        match self.disposition {
            Disposition::Delivered => {
                tracing::debug!(endpoint, event, attempt, status, "delivered");
            }
            Disposition::Retry(delay) => tracing::info!(
                endpoint,
                event,
                attempt,
                status,
                failure,
                retry_in_s = delay.as_secs(),
                "attempt failed"
            ),
            Disposition::Failed if self.is_test => {
                tracing::info!(endpoint, event, status, failure, "test event failed");
            }
            Disposition::Failed => tracing::warn!(
                endpoint,
                event,
                attempt,
                status,
                failure,
                "delivery failed: no retries are left"
            ),
        }
    }
}
