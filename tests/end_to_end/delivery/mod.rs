//! Delivering events to receivers: requests, retries, flow control, health and history.

mod connections;
mod endpoint_health;
mod failures;
mod flow_control;
mod history;
mod name_resolution;
mod replay;
mod requests;
mod resend;
mod retries;
mod subscribers;
mod system_events;
mod test_events;
mod throttling;
mod unusual_receivers;

use crate::support::{ALL_ATTEMPTS, TestApp};

/// Waits for the queue to empty and returns the failure kind of each attempt, or `none`, in order.
async fn wait_for_attempt_failures(app: &TestApp) -> Vec<String> {
    app.wait_for_empty_queue().await;
    let sql = format!("SELECT coalesce(failure, 'none') FROM {ALL_ATTEMPTS} ORDER BY started_at");
    app.database.query_strings(&sql).await
}
