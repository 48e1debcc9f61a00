//! The Prometheus counters and histograms of this process.
//!
//! No label takes a client-supplied value, so the number of series is bounded.

use std::sync::LazyLock;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

/// The name and value of a metric's only label.
pub type Label = [(&'static str, &'static str); 1];

const DURATION_BUCKETS_SECONDS: [f64; 13] = [
    0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 300.0,
];

/// Every metric that is updated in memory. [`Metrics::build_registry`] describes each one.
pub struct Metrics {
    pub events_published: Counter,
    pub publishes_rejected: Family<Label, Counter>,
    pub attempts: Family<Label, Counter>,
    pub attempt_duration: Histogram,
    pub first_attempt_delay: Histogram,
    pub deliveries_failed: Counter,
    pub endpoints_disabled: Counter,
    pub triggers: Family<Label, Counter>,
    pub runs_finished: Family<Label, Counter>,
    pub errors: Family<Label, Counter>,
}

impl Metrics {
    fn new() -> Self {
        // An alert on `increase` misses the first error unless the series already exists at zero.
        let errors = Family::<Label, Counter>::default();
        for kind in ["internal", "overloaded", "unavailable"] {
            errors.get_or_create_owned(&[("kind", kind)]);
        }
        Self {
            events_published: Counter::default(),
            publishes_rejected: Family::default(),
            attempts: Family::default(),
            attempt_duration: Histogram::new(DURATION_BUCKETS_SECONDS),
            first_attempt_delay: Histogram::new(DURATION_BUCKETS_SECONDS),
            deliveries_failed: Counter::default(),
            endpoints_disabled: Counter::default(),
            triggers: Family::default(),
            runs_finished: Family::default(),
            errors,
        }
    }

    /// Builds a registry of all metrics under their exported names.
    pub fn build_registry(&self) -> Registry {
        let mut registry = Registry::with_prefix("hookyard");
        registry.register(
            "events_published",
            "Events stored, excluding duplicates",
            self.events_published.clone(),
        );
        registry.register(
            "publishes_refused",
            "Rejected requests to POST /events, by error code",
            self.publishes_rejected.clone(),
        );
        registry.register(
            "attempts",
            "Completed attempts, by outcome",
            self.attempts.clone(),
        );
        registry.register(
            "attempt_duration_seconds",
            "Duration of attempts",
            self.attempt_duration.clone(),
        );
        registry.register(
            "first_attempt_delay_seconds",
            "Time from queuing a delivery to its first attempt",
            self.first_attempt_delay.clone(),
        );
        registry.register(
            "deliveries_failed",
            "Deliveries that exhausted their retries",
            self.deliveries_failed.clone(),
        );
        registry.register(
            "endpoints_disabled",
            "Endpoints that were disabled automatically",
            self.endpoints_disabled.clone(),
        );
        registry.register(
            "triggers",
            "Requests to workflow trigger URLs, by outcome",
            self.triggers.clone(),
        );
        registry.register(
            "runs_finished",
            "Finished workflow runs, by status",
            self.runs_finished.clone(),
        );
        registry.register(
            "errors",
            "Server and database errors, by kind. The log has each cause",
            self.errors.clone(),
        );
        registry
    }
}
