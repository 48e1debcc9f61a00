//! `GET /metrics`, in Prometheus's text format.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use super::auth::get_bearer_authorization;
use super::{HttpState, Problem};
use crate::database::DatabaseStatus;
use crate::deliveries::{Backlog, WaitingReason};
use crate::error::Error;
use crate::telemetry::metrics::{Label, METRICS};
use crate::telemetry::progress::Job;
use axum_extra::headers::Authorization;

/// Shorter than Prometheus's default scrape timeout of 10 seconds.
const BACKLOG_TIMEOUT: Duration = Duration::from_secs(8);

const METRICS_CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Responds with the in-memory metrics and the backlog gauges, which come from the database.
pub async fn export_metrics(
    State(state): State<Arc<HttpState>>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let app = &state.app;
    let monitor = &app.database_monitor;
    let authorization = get_bearer_authorization(&headers);
    let token = authorization.as_ref().map(Authorization::token);
    let authentication = app.authenticator.authenticate_observer(token);
    let principal = monitor
        .with_timeout(BACKLOG_TIMEOUT, authentication)
        .await?;
    let permission = principal.require_global_read()?;

    let mut registry = METRICS.build_registry();
    if monitor.status() != DatabaseStatus::Unreachable {
        let backlog_query = app.deliveries.get_backlog(&permission);
        match monitor.with_timeout(BACKLOG_TIMEOUT, backlog_query).await {
            Ok(backlog) => register_backlog(&mut registry, &backlog),
            // The scrape still succeeds, because the operator needs the counters during an outage.
            Err(error) => error.log("counting the backlog"),
        }
    }
    registry.register(
        "database_up",
        "1 if the database is reachable and writable, otherwise 0",
        ConstGauge::new(i64::from(monitor.status() == DatabaseStatus::Writable)),
    );
    register_jobs(&mut registry);

    let mut body = String::new();
    prometheus_text::encode(&mut body, &registry).map_err(Error::internal)?;
    Ok(([(CONTENT_TYPE, METRICS_CONTENT_TYPE)], body).into_response())
}

fn register_jobs(registry: &mut Registry) {
    let stalled_by_job = Family::<Label, Gauge>::default();
    for job in Job::ALL {
        stalled_by_job
            .get_or_create(&[("name", job.name())])
            .set(job.is_stalled().into());
    }
    registry.register(
        "job_stalled",
        "1 if the background job has work but makes no progress, otherwise 0",
        stalled_by_job,
    );
}

fn register_backlog(registry: &mut Registry, backlog: &Backlog) {
    let pending_by_reason = Family::<Label, Gauge>::default();
    for reason in WaitingReason::ALL {
        pending_by_reason
            .get_or_create(&[("reason", reason.metric_label())])
            .set(backlog.get_count(reason));
    }
    registry.register(
        "backlog",
        "Pending deliveries, by waiting reason",
        pending_by_reason,
    );
    registry.register(
        "oldest_due_delivery_seconds",
        "Time since the oldest due delivery became due",
        ConstGauge::new(backlog.oldest_due_age.as_secs_f64()),
    );
    registry.register(
        "oldest_blocked_delivery_seconds",
        "Time for which a delivery to an ordered endpoint has waited behind an earlier one",
        ConstGauge::new(backlog.oldest_blocked_age.as_secs_f64()),
    );
    registry.register(
        "endpoints_failing",
        "Enabled endpoints whose latest attempt failed",
        ConstGauge::new(backlog.failing_endpoint_count),
    );
    registry.register(
        "servers",
        "Running servers that send deliveries",
        ConstGauge::new(backlog.server_count),
    );
}
