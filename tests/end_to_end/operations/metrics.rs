//! `GET /metrics`.

use std::collections::HashSet;

use serde_json::json;

use crate::support::{MockReceiver, TestApp, assert_not_contains, wait_until};

/// The samples for three events sent to a healthy, a failing ordered and a blocked endpoint.
const EXPECTED_SAMPLES: [&str; 10] = [
    "hookyard_events_published_total 3",
    "hookyard_publishes_refused_total{error=\"invalid_request\"} 1",
    "hookyard_attempts_total{outcome=\"success\"} 3",
    "hookyard_attempts_total{outcome=\"http_status\"} 1",
    "hookyard_attempt_duration_seconds_count 4",
    "hookyard_backlog{reason=\"queued\"} 3",
    "hookyard_backlog{reason=\"retry\"} 1",
    "hookyard_backlog{reason=\"earlier_event\"} 2",
    "hookyard_endpoints_failing 1",
    "hookyard_database_up 1",
];

#[tokio::test]
async fn metrics_report_activity_without_customer_identifiers() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let healthy_receiver = MockReceiver::start().await;
    let failing_receiver = MockReceiver::start_with_status(500).await;
    let blocked_receiver = MockReceiver::start_blocked().await;
    let endpoint = workspace.create_endpoint(&healthy_receiver.url).await;
    let ordered_settings = json!({ "retrySchedule": [3600], "ordered": true });
    workspace
        .create_endpoint_with(&failing_receiver.url, ordered_settings)
        .await;
    workspace
        .create_endpoint_with(&blocked_receiver.url, json!({ "timeoutSeconds": 60 }))
        .await;

    workspace.publish_events(3).await;
    app.operator.post_events(&json!({})).await;

    let mut metrics = String::new();
    wait_until("the expected metric samples", async || {
        metrics = app.operator.get("/metrics").await.body;
        let lines: HashSet<_> = metrics.lines().collect();
        EXPECTED_SAMPLES.iter().all(|sample| lines.contains(sample))
    })
    .await;
    for prefix in [
        "hookyard_oldest_due_delivery_seconds ",
        "hookyard_oldest_blocked_delivery_seconds ",
    ] {
        let seconds = metrics.lines().find_map(|line| line.strip_prefix(prefix));
        assert!(seconds.unwrap().parse::<f64>().unwrap() > 0.0, "{prefix}");
    }
    assert_not_contains(&metrics, &workspace.id);
    assert_not_contains(&metrics, &endpoint.id);
}
