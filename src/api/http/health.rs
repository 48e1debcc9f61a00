//! The liveness and readiness probes. Neither queries the database, so load cannot fail them.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;

use super::{HttpState, Problem};
use crate::database::DatabaseStatus;
use crate::telemetry::progress::Job;

/// Handles `GET /healthz`, which succeeds while the process accepts requests.
pub async fn check_liveness() -> &'static str {
    "ok\n"
}

/// Handles `GET /readyz`, which succeeds while the database is writable and events are delivered.
/// The response names every stalled job.
pub async fn check_readiness(State(state): State<Arc<HttpState>>) -> Result<String, Problem> {
    match state.app.database_monitor.status() {
        DatabaseStatus::Writable => {}
        DatabaseStatus::ReadOnly => return Err(build_problem("The database is read-only")),
        DatabaseStatus::Unreachable => return Err(build_problem("The database is unreachable")),
    }

    let stalled_jobs: Vec<_> = Job::ALL
        .into_iter()
        .filter(|job| job.is_stalled())
        .collect();
    if stalled_jobs.is_empty() {
        return Ok("ok\n".into());
    }
    let names: Vec<_> = stalled_jobs.iter().map(|job| job.name()).collect();
    let message = format!("These jobs make no progress: {}", names.join(", "));
    if stalled_jobs.iter().any(|job| job.is_essential()) {
        return Err(build_problem(&message));
    }
    Ok(format!("ok\n{message}\n"))
}

fn build_problem(message: &str) -> Problem {
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
}
