//! Health statistics, probing of unavailable receivers, and automatic disabling.

use serde_json::json;

use crate::support::{
    ALL_ATTEMPTS, Endpoint, MockReceiver, TestApp, UNUSED_URL, Workspace, wait_until,
};

/// Asserts that `endpoint` is disabled for `expected_reason`.
async fn assert_disabled(workspace: &Workspace, endpoint: &Endpoint, expected_reason: &str) {
    let state = workspace
        .query_endpoint(endpoint, "enabled disabledReason")
        .await;
    assert_eq!(
        state,
        json!({ "enabled": false, "disabledReason": expected_reason })
    );
}

#[tokio::test]
async fn health_without_attempts_is_empty() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;

    let selection = "successRate averageDurationMs backlog failingSince";
    let expected = json!({
        "successRate": null,
        "averageDurationMs": null,
        "backlog": 0,
        "failingSince": null,
    });
    assert_eq!(workspace.query_health(&endpoint, selection).await, expected);
}

#[tokio::test]
async fn health_after_attempts_reports_statistics() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, json!({ "retrySchedule": [3600] }))
        .await;
    workspace.publish_events(6).await;
    app.wait_for_empty_queue().await;
    receiver.set_status(500);
    workspace.publish_events(2).await;

    let expected = json!({ "successes": 6, "failures": 2, "successRate": 0.75, "backlog": 2 });
    wait_until("the attempt statistics", async || {
        let selection = "successes failures successRate backlog";
        workspace.query_health(&endpoint, selection).await == expected
    })
    .await;

    let selection = "failingSince averageDurationMs longestDurationMs";
    let health = workspace.query_health(&endpoint, selection).await;
    assert!(health["failingSince"].is_string(), "health: {health}");
    let average_ms = health["averageDurationMs"].as_i64().unwrap();
    let longest_ms = health["longestDurationMs"].as_i64().unwrap();
    assert!(average_ms <= longest_ms, "health: {health}");
}

#[tokio::test]
async fn unavailable_receiver_is_probed_with_exponential_backoff() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(503).await;
    let settings = json!({ "retrySchedule": [], "maxConcurrency": 1 });
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, settings)
        .await;

    let event_ids = workspace.publish_events(100).await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_ids[99], "RECEIVER_DOWN")
        .await;
    receiver.wait_for_requests(6).await;
    workspace
        .update_endpoint(&endpoint, json!({ "maxConcurrency": null }))
        .await;
    let health = workspace.query_health(&endpoint, "nextProbeAt").await;
    assert!(health["nextProbeAt"].is_string());
    receiver.set_status(204);
    app.wait_for_empty_queue().await;

    // Five failures mark the receiver as down. Later failures and the first success are probes.
    let failure_count = app
        .database
        .count_rows("deliveries WHERE status = 'FAILED'")
        .await;
    let probe_count = failure_count - 5 + 1;
    let sql = format!(
        "SELECT extract(epoch FROM started_at - lag(started_at) OVER (ORDER BY started_at))
         FROM {ALL_ATTEMPTS}
         OFFSET 5 LIMIT {probe_count}"
    );
    let probe_delays = app.database.query_strings(&sql).await;
    let mut minimum_seconds = 1.0;
    for delay in &probe_delays {
        let seconds: f64 = delay.parse().unwrap();
        assert!(
            seconds >= minimum_seconds,
            "probe delays in seconds: {probe_delays:?}"
        );
        minimum_seconds *= 2.0;
    }
    assert_eq!(receiver.count_requests(), 100);
    assert_eq!(receiver.get_distinct_event_ids(), event_ids);
}

#[tokio::test]
async fn status_410_suspends_deliveries_until_endpoint_is_enabled() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(410).await;
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, json!({ "maxConcurrency": 1 }))
        .await;

    let event_ids = workspace.publish_events(10).await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_ids[9], "ENDPOINT_DISABLED")
        .await;
    assert_disabled(&workspace, &endpoint, "GONE").await;
    assert_eq!(receiver.count_requests(), 1);

    receiver.set_status(204);
    workspace.enable_endpoint(&endpoint).await;
    app.wait_for_empty_queue().await;
    assert_eq!(receiver.get_distinct_event_ids(), event_ids);
}

#[tokio::test]
async fn failure_longer_than_disable_after_disables_endpoint() {
    let retry_schedule = ["100ms"; 200].join(",");
    let app = TestApp::start_with_env(&[
        ("HOOKYARD_DISABLE_AFTER", "1s"),
        ("HOOKYARD_RETRY_SCHEDULE", &retry_schedule),
    ])
    .await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(500).await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    let event_id = workspace.publish_event().await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "ENDPOINT_DISABLED")
        .await;

    assert_disabled(&workspace, &endpoint, "FAILING").await;
    let fields = workspace
        .query_fields("auditLog(limit: 1) { data { action actorKind } }")
        .await;
    assert_eq!(
        fields["auditLog"]["data"],
        json!([{ "action": "ENDPOINT_DISABLED", "actorKind": "SYSTEM" }])
    );
    assert!(receiver.count_requests() > 1);
}

#[tokio::test]
async fn enabling_endpoint_retries_without_scheduled_delay() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(410).await;
    let settings = json!({ "ordered": true, "retrySchedule": [86_400] });
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, settings)
        .await;
    let event_ids = workspace.publish_events(2).await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_ids[1], "ENDPOINT_DISABLED")
        .await;

    receiver.set_status(204);
    workspace.enable_endpoint(&endpoint).await;
    app.wait_for_empty_queue().await;

    let expected_ids = [0, 0, 1].map(|index| event_ids[index].as_str());
    assert_eq!(receiver.get_event_ids(), expected_ids);
}
