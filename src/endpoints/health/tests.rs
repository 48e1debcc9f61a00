use serde_json::json;

use super::AttemptResult::{Gone, Retryable, Success, Unreachable};
use super::SystemEvent::{DeliveryFailed, EndpointDisabled, EndpointFailing, EndpointRecovered};
use super::*;

const DISABLE_AFTER: Duration = Duration::from_hours(5 * 24);

/// A health state with a manual clock.
#[derive(Default)]
struct Fixture {
    health: Health,
    now: DateTime<Utc>,
    is_rate_limited: bool,
}

impl Fixture {
    fn rate_limited() -> Self {
        Self {
            is_rate_limited: true,
            ..Self::default()
        }
    }

    fn observe(&mut self, event_seq: i64, result: AttemptResult) -> Vec<SystemEvent> {
        self.observe_attempt(event_seq, result, false)
    }

    fn exhaust_retries(&mut self, event_seq: i64) -> Vec<SystemEvent> {
        self.observe_attempt(event_seq, Retryable, true)
    }

    fn fail_repeatedly(&mut self, count: usize) -> Vec<SystemEvent> {
        let attempts = 0..count;
        attempts.flat_map(|_| self.observe(1, Retryable)).collect()
    }

    /// Makes the receiver unreachable for one event fewer than the threshold.
    fn approach_down_threshold(&mut self) {
        for event_seq in 4..=7 {
            self.observe(event_seq, Unreachable);
        }
    }

    fn get_probe_delay_seconds(&self) -> Option<i64> {
        Some((self.health.probe_at? - self.now).num_seconds())
    }

    fn observe_attempt(
        &mut self,
        event_seq: i64,
        result: AttemptResult,
        exhausted_retries: bool,
    ) -> Vec<SystemEvent> {
        let attempt = ObservedAttempt {
            event_seq,
            result,
            was_probe: self.health.probe_at.is_some(),
            exhausted_retries,
            pause: None,
        };
        self.health
            .observe(&attempt, self.now, DISABLE_AFTER, || !self.is_rate_limited)
    }
}

#[test]
fn receiver_is_down_only_after_five_distinct_consecutive_unreachable_events() {
    let mut fixture = Fixture::default();
    for (event_seq, result) in [
        (1, Unreachable),
        (2, Unreachable),
        (3, Retryable),
        (4, Unreachable),
        (4, Unreachable),
        (5, Unreachable),
        (6, Unreachable),
        (7, Unreachable),
    ] {
        fixture.observe(event_seq, result);
        assert_eq!(fixture.get_probe_delay_seconds(), None);
    }

    fixture.observe(8, Unreachable);
    assert_eq!(fixture.get_probe_delay_seconds(), Some(1));
}

#[test]
fn probe_interval_doubles_up_to_the_maximum() {
    let mut fixture = Fixture::default();
    fixture.approach_down_threshold();

    for expected_seconds in [1, 2, 4, 8, 16, 32, 60, 60] {
        fixture.observe(8, Unreachable);
        assert_eq!(fixture.get_probe_delay_seconds(), Some(expected_seconds));
    }
}

#[test]
fn any_response_ends_probing() {
    let mut fixture = Fixture::default();
    fixture.approach_down_threshold();
    fixture.observe(8, Unreachable);

    fixture.observe(8, Retryable);
    fixture.observe(8, Unreachable);

    assert_eq!(fixture.get_probe_delay_seconds(), None);
}

#[test]
fn failures_below_the_threshold_are_not_reported() {
    let mut fixture = Fixture::default();

    assert_eq!(fixture.fail_repeatedly(2), []);
    assert_eq!(fixture.observe(1, Success), []);
}

#[test]
fn reported_failure_is_followed_by_recovery() {
    let mut fixture = Fixture::default();
    let since = fixture.now;

    assert_eq!(fixture.fail_repeatedly(9), [EndpointFailing { since }]);
    assert_eq!(fixture.observe(1, Success), [EndpointRecovered]);
}

#[test]
fn flapping_endpoint_is_reported_once_per_interval() {
    let mut fixture = Fixture::default();
    let since = fixture.now;
    fixture.fail_repeatedly(9);
    fixture.observe(1, Success);

    assert_eq!(fixture.fail_repeatedly(9), []);
    assert_eq!(fixture.observe(1, Success), []);
    assert_eq!(fixture.fail_repeatedly(9), []);

    fixture.now += FAILING_REPORT_INTERVAL;
    assert_eq!(fixture.fail_repeatedly(1), [EndpointFailing { since }]);
}

#[test]
fn rate_limited_reports_are_sent_with_a_later_failure() {
    let mut fixture = Fixture::rate_limited();
    assert_eq!(fixture.exhaust_retries(1), []);

    fixture.is_rate_limited = false;
    let expected = [
        EndpointFailing { since: fixture.now },
        DeliveryFailed {
            unreported_count: 1,
        },
    ];
    assert_eq!(fixture.exhaust_retries(2), expected);
}

#[test]
fn failed_deliveries_within_the_report_interval_are_counted_in_the_next_report() {
    let mut fixture = Fixture::default();
    fixture.exhaust_retries(2);

    assert_eq!(fixture.exhaust_retries(3), []);
    assert_eq!(fixture.exhaust_retries(4), []);

    fixture.now += DELIVERY_FAILED_REPORT_INTERVAL;
    let expected = DeliveryFailed {
        unreported_count: 2,
    };
    assert_eq!(fixture.exhaust_retries(5), [expected]);
}

#[test]
fn only_uninterrupted_failure_disables_the_endpoint() {
    let mut fixture = Fixture::rate_limited();
    for (elapsed_days, result) in [
        (0, Unreachable),
        (4, Success),
        (0, Unreachable),
        (4, Unreachable),
    ] {
        fixture.now += TimeDelta::days(elapsed_days);
        assert_eq!(fixture.observe(1, result), []);
    }

    fixture.now += TimeDelta::days(1);
    let expected = EndpointDisabled(DisabledReason::Failing);
    assert_eq!(fixture.fail_repeatedly(2), [expected]);
}

#[test]
fn gone_does_not_replace_the_paused_reason() {
    let mut fixture = Fixture::rate_limited();
    fixture.health.disabled_reason = Some(DisabledReason::Paused);

    assert_eq!(fixture.observe(1, Gone), []);
    assert_eq!(fixture.health.disabled_reason, Some(DisabledReason::Paused));
}

#[test]
fn failure_history_round_trips_the_stored_keys() {
    let stored = json!({
        "consecutive_failures": 7,
        "unreachable_event_seqs": [3, 4],
        "probe_interval_seconds": 8,
        "is_reported": true,
        "failing_reported_at": "2027-01-05T10:00:00Z",
        "delivery_failure_reported_at": "2027-01-05T11:00:00Z",
        "unreported_delivery_failures": 2,
    });

    let history: FailureHistory = serde_json::from_value(stored.clone()).unwrap();

    assert_eq!(serde_json::to_value(history).unwrap(), stored);
}

#[test]
fn gap_without_attempts_restarts_the_disable_period() {
    let mut fixture = Fixture::rate_limited();
    fixture.exhaust_retries(1);
    fixture.now += DISABLE_AFTER;

    fixture.observe(2, Retryable);

    assert_eq!(fixture.health.disabled_reason, None);
    assert_eq!(fixture.health.failing_since, Some(fixture.now));
}

#[test]
fn rate_limited_report_is_deferred_and_taken_once() {
    let mut fixture = Fixture::rate_limited();
    fixture.exhaust_retries(1);

    fixture.health.defer_report_if_due("the cause");

    let expected = (EndpointFailing { since: fixture.now }, "the cause".into());
    assert_eq!(
        fixture.health.take_deferred_report(fixture.now),
        Some(expected)
    );
    assert_eq!(fixture.health.take_deferred_report(fixture.now), None);
}

#[test]
fn deferred_report_is_dropped_after_a_success() {
    let mut fixture = Fixture::rate_limited();
    fixture.exhaust_retries(1);
    fixture.health.defer_report_if_due("the cause");

    fixture.observe(2, Success);

    assert_eq!(fixture.health.take_deferred_report(fixture.now), None);
}
