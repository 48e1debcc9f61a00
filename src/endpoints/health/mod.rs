//! The state machine that decides when an endpoint is failing, down or disabled, and which system
//! events the operator receives about it. It does no I/O, and takes the time as an argument.

#[cfg(test)]
mod tests;

use std::mem;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::DisabledReason;

/// A receiver is down once it was unreachable for this many distinct events in a row.
pub const DOWN_THRESHOLD_EVENTS: usize = 5;
const MAX_PROBE_INTERVAL_SECONDS: i64 = 60;
/// This many consecutive failures are reported. So is a delivery that exhausts its retries.
const FAILING_THRESHOLD_ATTEMPTS: u32 = 3;
/// The minimum intervals between two system events of one kind about one endpoint.
const FAILING_REPORT_INTERVAL: TimeDelta = TimeDelta::minutes(15);
const DELIVERY_FAILED_REPORT_INTERVAL: TimeDelta = TimeDelta::minutes(1);

/// How an attempt ended, independent of the protocol. The transport classifies each attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AttemptResult {
    Success,
    /// The receiver rejected this delivery, and a retry may succeed.
    Retryable,
    /// The receiver asked for a lower rate.
    Throttled,
    /// There was no connection or no response, or a gateway reported the same.
    Unreachable,
    /// The receiver asked for no more deliveries.
    Gone,
    /// No request could be built, and a retry would not help. It says nothing about the receiver.
    NotSent,
}

/// The facts about one attempt that affect health.
pub struct ObservedAttempt {
    pub event_seq: i64,
    pub result: AttemptResult,
    /// Whether the receiver was already down when the attempt started.
    pub was_probe: bool,
    /// Whether the attempt failed and the delivery has no retry left.
    pub exhausted_retries: bool,
    /// The duration of the pause that the receiver requested.
    pub pause: Option<Duration>,
}

/// A health change to report to the operator.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SystemEvent {
    EndpointFailing {
        since: DateTime<Utc>,
    },
    EndpointRecovered,
    EndpointDisabled(DisabledReason),
    /// `unreported_count` is the number of earlier failed deliveries that were not reported.
    DeliveryFailed {
        unreported_count: u64,
    },
}

/// The health state of one endpoint.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Health {
    pub(super) disabled_reason: Option<DisabledReason>,
    pub(super) failing_since: Option<DateTime<Utc>>,
    pub(super) probe_at: Option<DateTime<Utc>>,
    pub(super) throttled_until: Option<DateTime<Utc>>,
    pub(super) history: FailureHistory,
}

/// Counters that only this module reads. They are stored as JSON under their field names, so
/// renaming a field requires a migration.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FailureHistory {
    consecutive_failures: u32,
    unreachable_event_seqs: Vec<i64>,
    probe_interval_seconds: i64,
    /// Whether the operator was told of a failure, and not yet of the recovery.
    is_reported: bool,
    failing_reported_at: Option<DateTime<Utc>>,
    delivery_failure_reported_at: Option<DateTime<Utc>>,
    unreported_delivery_failures: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_failure_at: Option<DateTime<Utc>>,
    /// The cause for an `EndpointFailing` event that the rate limit deferred. SQL tests for its key.
    #[serde(skip_serializing_if = "Option::is_none")]
    deferred_cause: Option<String>,
    /// Whether the rate limit rejected an `EndpointFailing` event for the latest attempt.
    #[serde(skip)]
    was_report_rejected: bool,
}

impl Health {
    /// Updates the state with one attempt, and returns the system events to publish.
    ///
    /// `try_acquire_report` rate-limits `EndpointFailing` and `DeliveryFailed`. If it returns
    /// `false`, a later failure or [`Self::take_deferred_report`] gives the event instead.
    pub fn observe(
        &mut self,
        attempt: &ObservedAttempt,
        now: DateTime<Utc>,
        disable_after: Duration,
        mut try_acquire_report: impl FnMut() -> bool,
    ) -> Vec<SystemEvent> {
        if attempt.result == AttemptResult::Success {
            return self.record_success().into_iter().collect();
        }
        if attempt.result == AttemptResult::NotSent {
            return Vec::from_iter(self.report_failed_delivery(now, try_acquire_report));
        }

        let failing_since = self.record_failure(now, disable_after);
        if let Some(pause) = attempt.pause {
            self.throttled_until = self.throttled_until.max(Some(now + pause));
        }
        self.update_probe(attempt, now);

        let mut events = Vec::new();
        let is_failing = self.history.consecutive_failures >= FAILING_THRESHOLD_ATTEMPTS;
        if is_failing || attempt.exhausted_retries {
            events.extend(self.report_failing(failing_since, now, &mut try_acquire_report));
        }
        if attempt.exhausted_retries {
            events.extend(self.report_failed_delivery(now, &mut try_acquire_report));
        }
        if attempt.result == AttemptResult::Gone {
            events.extend(self.disable(DisabledReason::Gone));
        } else if now >= failing_since + disable_after {
            events.extend(self.disable(DisabledReason::Failing));
        }
        events
    }

    /// Stores `cause`, if [`Self::observe`] has just withheld an `EndpointFailing` event.
    pub fn defer_report_if_due(&mut self, cause: &str) {
        if mem::take(&mut self.history.was_report_rejected) {
            self.history.deferred_cause = Some(cause.to_owned());
        }
    }

    /// Returns the deferred `EndpointFailing` event and its cause, unless it is obsolete.
    pub fn take_deferred_report(&mut self, now: DateTime<Utc>) -> Option<(SystemEvent, String)> {
        let cause = self.history.deferred_cause.take()?;
        let event = self.report_failing(self.failing_since?, now, || true)?;
        Some((event, cause))
    }

    fn record_success(&mut self) -> Option<SystemEvent> {
        self.failing_since = None;
        self.probe_at = None;
        if self.disabled_reason.is_some() || !self.history.is_reported {
            return None;
        }
        self.history.is_reported = false;
        Some(SystemEvent::EndpointRecovered)
    }

    /// Counts a failure, and returns the time of the first failure since the last success.
    ///
    /// A gap of `disable_after` with no attempt says nothing about the receiver, so it starts the
    /// count again.
    fn record_failure(&mut self, now: DateTime<Utc>, disable_after: Duration) -> DateTime<Utc> {
        let history = &mut self.history;
        let previous_failure_at = history.last_failure_at.replace(now).or(self.failing_since);
        if previous_failure_at.is_some_and(|previous| now >= previous + disable_after) {
            self.failing_since = None;
        }
        if self.failing_since.is_none() {
            history.deferred_cause = None;
            history.consecutive_failures = 0;
            history.unreachable_event_seqs.clear();
        }
        history.consecutive_failures = history.consecutive_failures.saturating_add(1);
        *self.failing_since.get_or_insert(now)
    }

    /// Starts, backs off or stops the probing of a receiver that is down.
    fn update_probe(&mut self, attempt: &ObservedAttempt, now: DateTime<Utc>) {
        let history = &mut self.history;
        if attempt.result != AttemptResult::Unreachable {
            history.unreachable_event_seqs.clear();
            self.probe_at = None;
            return;
        }

        if self.probe_at.is_some() {
            // Attempts that were already in flight when the receiver went down do not back off.
            if !attempt.was_probe {
                return;
            }
            history.probe_interval_seconds =
                (history.probe_interval_seconds * 2).min(MAX_PROBE_INTERVAL_SECONDS);
        } else {
            if !history.unreachable_event_seqs.contains(&attempt.event_seq) {
                history.unreachable_event_seqs.push(attempt.event_seq);
            }
            if history.unreachable_event_seqs.len() < DOWN_THRESHOLD_EVENTS {
                return;
            }
            history.probe_interval_seconds = 1;
        }
        self.probe_at = Some(now + TimeDelta::seconds(history.probe_interval_seconds));
    }

    fn report_failing(
        &mut self,
        since: DateTime<Utc>,
        now: DateTime<Utc>,
        try_acquire_report: impl FnOnce() -> bool,
    ) -> Option<SystemEvent> {
        let history = &mut self.history;
        let is_due = has_elapsed(history.failing_reported_at, FAILING_REPORT_INTERVAL, now);
        if history.is_reported || !is_due {
            return None;
        }
        if !try_acquire_report() {
            history.was_report_rejected = true;
            return None;
        }
        history.deferred_cause = None;
        history.is_reported = true;
        history.failing_reported_at = Some(now);
        Some(SystemEvent::EndpointFailing { since })
    }

    fn report_failed_delivery(
        &mut self,
        now: DateTime<Utc>,
        try_acquire_report: impl FnOnce() -> bool,
    ) -> Option<SystemEvent> {
        let history = &mut self.history;
        let reported_at = history.delivery_failure_reported_at;
        let is_due = has_elapsed(reported_at, DELIVERY_FAILED_REPORT_INTERVAL, now);
        if !is_due || !try_acquire_report() {
            history.unreported_delivery_failures += 1;
            return None;
        }
        history.delivery_failure_reported_at = Some(now);
        let unreported_count = mem::take(&mut history.unreported_delivery_failures);
        Some(SystemEvent::DeliveryFailed { unreported_count })
    }

    /// Disables the endpoint, unless it is already disabled or paused.
    fn disable(&mut self, reason: DisabledReason) -> Option<SystemEvent> {
        if self.disabled_reason.is_some() {
            return None;
        }
        self.disabled_reason = Some(reason);
        self.history.is_reported = true;
        Some(SystemEvent::EndpointDisabled(reason))
    }
}

/// Returns whether `interval` has passed since `last`, or `last` is `None`.
fn has_elapsed(last: Option<DateTime<Utc>>, interval: TimeDelta, now: DateTime<Utc>) -> bool {
    last.is_none_or(|last| now - last >= interval)
}
