//! Applies outcomes to their endpoints' health, in the transaction that records them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use sqlx::PgConnection;

use super::outcome::{Disposition, Outcome};
use super::system_events::{self, RenderedEvent};
use crate::audit::{Action, Actor};
use crate::database::Transaction;
use crate::endpoints::health::SystemEvent;
use crate::endpoints::{self, DisabledReason, LockedHealth};
use crate::error::Result;
use crate::ids::{EndpointKey, OPERATOR_WORKSPACE_KEY};
use crate::notifier::QueueNotification;
use crate::rate_limit::FixedWindow;
use crate::telemetry::metrics::METRICS;

/// Limits each server's immediate failure reports when thousands of endpoints fail together.
const MAX_REPORTS_PER_MINUTE: i32 = 60;

/// Updates endpoint health, and publishes the resulting system events.
pub struct HealthMonitor {
    disable_after: Duration,
    report_limiter: FixedWindow,
}

impl HealthMonitor {
    pub fn new(disable_after: Duration) -> Self {
        Self {
            disable_after,
            report_limiter: FixedWindow::default(),
        }
    }

    /// Applies `outcomes`, except those of test events. Returns the notifications of the system
    /// events that it queued.
    pub async fn observe(
        &mut self,
        transaction: &mut Transaction,
        outcomes: &[Outcome],
    ) -> Result<Vec<QueueNotification>> {
        let mut outcomes_by_endpoint = BTreeMap::<EndpointKey, Vec<&Outcome>>::new();
        for outcome in outcomes.iter().filter(|outcome| !outcome.is_test) {
            let endpoint_outcomes = outcomes_by_endpoint.entry(outcome.entry.endpoint);
            endpoint_outcomes.or_default().push(outcome);
        }
        let candidates: Vec<_> = outcomes_by_endpoint
            .iter()
            .map(|(endpoint, outcomes)| (*endpoint, has_failure(outcomes)))
            .collect();

        let mut locked_endpoints = endpoints::lock_health(transaction, &candidates).await?;
        let mut events = Vec::new();
        for endpoint in &mut locked_endpoints {
            for outcome in &outcomes_by_endpoint[&endpoint.key] {
                // An attempt that started before a health reset says nothing about the new state.
                if outcome.endpoint.health_generation == endpoint.generation {
                    events.extend(self.apply_outcome(transaction, endpoint, outcome).await?);
                }
            }
        }
        endpoints::save_health(transaction, &locked_endpoints).await?;
        system_events::publish(transaction, &events).await
    }

    /// Updates one endpoint's health, and returns the system events to publish.
    async fn apply_outcome(
        &mut self,
        connection: &mut PgConnection,
        endpoint: &mut LockedHealth,
        outcome: &Outcome,
    ) -> Result<Vec<RenderedEvent>> {
        // Events about the endpoints that receive system events could cause a feedback loop.
        let is_reportable = endpoint.key.workspace != OPERATOR_WORKSPACE_KEY;
        let events = endpoint.health.observe(
            &outcome.to_observed_attempt(),
            endpoint.now,
            self.disable_after,
            || is_reportable && self.try_acquire_report(),
        );
        let cause = outcome.explain_failure();
        if is_reportable && let Some(cause) = &cause {
            endpoint.health.defer_report_if_due(cause);
        }

        let mut rendered_events = Vec::new();
        for event in events {
            if let SystemEvent::EndpointDisabled(reason) = event {
                record_disabling(connection, endpoint, reason).await?;
            }
            if is_reportable {
                rendered_events.push(system_events::render(
                    event,
                    endpoint,
                    cause.as_deref(),
                    Some(outcome),
                ));
            }
        }
        Ok(rendered_events)
    }

    fn try_acquire_report(&mut self) -> bool {
        self.report_limiter
            .try_acquire(MAX_REPORTS_PER_MINUTE, Instant::now())
            .is_ok()
    }
}

fn has_failure(outcomes: &[&Outcome]) -> bool {
    outcomes
        .iter()
        .any(|outcome| outcome.disposition != Disposition::Delivered)
}

/// Writes the automatic disabling of an endpoint to the log, the metrics and the audit log.
async fn record_disabling(
    connection: &mut PgConnection,
    endpoint: &LockedHealth,
    reason: DisabledReason,
) -> Result<()> {
    let detail = if reason == DisabledReason::Gone {
        "The receiver responded with 410"
    } else {
        "All attempts failed for too long"
    };
    tracing::warn!(
        endpoint = %endpoint.id,
        workspace = endpoint.workspace_id,
        reason = detail,
        "disabled an endpoint"
    );
    METRICS.endpoints_disabled.inc();

    let workspace = endpoint.key.workspace;
    let action = Action::EndpointDisabled;
    Actor::SYSTEM
        .record(connection, workspace, action, endpoint.id, detail)
        .await
}
