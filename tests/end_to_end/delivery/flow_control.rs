//! Rate and concurrency limits of endpoints.

use serde_json::json;

use crate::support::{MockReceiver, TestApp, wait_until};

#[tokio::test]
async fn max_per_second_limits_attempt_rate_until_removed() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, json!({ "maxPerSecond": 20 }))
        .await;

    let event_ids = workspace.publish_events(1000).await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_ids[999], "RATE_LIMIT")
        .await;
    receiver.wait_for_requests(61).await;

    // At 20 per second, 61 attempts span 3 s. The bound is 2 s because the first may start late.
    let sql = "
        SELECT max(started_at) - min(started_at) > '2 s'
        FROM hookyard.deliveries
        HAVING count(*) >= 61";
    wait_until("61 recorded attempts", async || {
        !app.database.query_strings(sql).await.is_empty()
    })
    .await;
    assert_eq!(app.database.query_strings(sql).await, ["true"]);

    workspace
        .update_endpoint(&endpoint, json!({ "maxPerSecond": null }))
        .await;
    app.wait_for_empty_queue().await;
    assert_eq!(receiver.count_requests(), 1000);
}

#[tokio::test]
async fn unresponsive_endpoints_do_not_starve_healthy_endpoint() {
    let app = TestApp::start_with_env(&[("HOOKYARD_TIMEOUT", "5m")]).await;
    let workspace = app.create_workspace().await;
    let blocked_receiver = MockReceiver::start_blocked().await;
    for _ in 0..50 {
        workspace
            .create_endpoint_with(&blocked_receiver.url, json!({ "maxConcurrency": 2 }))
            .await;
    }
    workspace.publish_events(100).await;
    blocked_receiver.wait_for_requests(100).await;

    let healthy_receiver = MockReceiver::start().await;
    workspace.create_endpoint(&healthy_receiver.url).await;
    workspace.publish_events(100).await;

    healthy_receiver.wait_for_requests(100).await;
    assert_eq!(blocked_receiver.count_requests(), 100);
}
