//! `Retry-After` on a 429 or 503 pauses the whole endpoint.

use axum::http::StatusCode;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{MockReceiver, TestApp, parse_timestamp};

/// Starts a receiver that responds to its first request with `status` and `Retry-After`.
async fn start_receiver(status: StatusCode, retry_after: &'static str) -> MockReceiver {
    MockReceiver::start_with_handler(move |request| {
        let status = if request.index == 0 {
            status
        } else {
            StatusCode::NO_CONTENT
        };
        (status, [("retry-after", retry_after)])
    })
    .await
}

#[tokio::test]
async fn pause_applies_to_other_deliveries_and_survives_a_restart() {
    let mut app = TestApp::start().await;
    for status in [
        StatusCode::TOO_MANY_REQUESTS,
        StatusCode::SERVICE_UNAVAILABLE,
    ] {
        let receiver = start_receiver(status, "3600").await;
        let workspace = app.create_workspace().await;
        let settings = json!({ "maxConcurrency": 1 });
        let endpoint = workspace
            .create_endpoint_with(&receiver.url, settings)
            .await;
        let event_ids = workspace.publish_events(20).await;
        workspace
            .wait_for_delivery_state(&endpoint, &event_ids[19], "RATE_LIMIT")
            .await;

        app.stop(Signal::SIGTERM).await;
        app.restart(&[]).await;

        // The delivery to a second endpoint shows that the new server is dispatching.
        let other_receiver = MockReceiver::start().await;
        workspace.create_endpoint(&other_receiver.url).await;
        let event_id = workspace.publish_event().await;
        other_receiver.wait_for_requests(1).await;
        let delivery = workspace
            .query_delivery(&endpoint, &event_id, "nextAttemptAt")
            .await;
        let delay = parse_timestamp(&delivery["nextAttemptAt"]) - chrono::Utc::now();
        assert!(delay.num_minutes() > 50, "{delay}");
        assert_eq!(receiver.count_requests(), 1);
    }
}

#[tokio::test]
async fn deliveries_resume_after_the_pause_without_using_a_retry() {
    let app = TestApp::start().await;
    let receiver = start_receiver(StatusCode::TOO_MANY_REQUESTS, "1").await;
    let workspace = app.create_workspace().await;
    let settings = json!({ "maxConcurrency": 1 });
    workspace
        .create_endpoint_with(&receiver.url, settings)
        .await;

    workspace.publish_events(20).await;

    app.wait_for_empty_queue().await;
    assert_eq!(receiver.count_requests(), 21);
}

#[tokio::test]
async fn resend_ends_the_pause() {
    let app = TestApp::start().await;
    let receiver = start_receiver(StatusCode::TOO_MANY_REQUESTS, "3600").await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let event_id = workspace.publish_event().await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "RETRY")
        .await;

    workspace.resend_delivery(&endpoint, &event_id).await;

    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "SUCCEEDED")
        .await;
}

#[tokio::test]
async fn retry_after_on_another_status_delays_only_its_delivery() {
    let app = TestApp::start().await;
    let receiver = start_receiver(StatusCode::INTERNAL_SERVER_ERROR, "3600").await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let delayed_id = workspace.publish_event().await;
    workspace
        .wait_for_delivery_state(&endpoint, &delayed_id, "RETRY")
        .await;

    let event_id = workspace.publish_event().await;

    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "SUCCEEDED")
        .await;
}
