//! Retry schedules, `Retry-After` and ordered delivery.

use std::time::{Duration, SystemTime};

use axum::http::StatusCode;
use chrono::TimeDelta;
use serde_json::json;

use super::wait_for_attempt_failures;
use crate::support::{MockReceiver, TestApp, build_response, parse_timestamp};

#[tokio::test]
async fn failed_attempt_is_retried_until_success() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_handler(|request| {
        build_response(if request.index == 0 { 400 } else { 299 })
    })
    .await;
    workspace.create_endpoint(&receiver.url).await;

    let event_id = workspace.publish_event().await;

    assert_eq!(
        wait_for_attempt_failures(&app).await,
        ["HTTP_STATUS", "none"]
    );
    assert_eq!(receiver.get_event_ids(), [event_id.as_str(); 2]);
}

#[tokio::test]
async fn endpoint_settings_override_server_defaults() {
    let app = TestApp::start_with_env(&[("HOOKYARD_TIMEOUT", "5m")]).await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_blocked().await;
    let settings = json!({ "timeoutSeconds": 1, "retrySchedule": [] });
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, settings)
        .await;

    let event_id = workspace.publish_event().await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "FAILED")
        .await;

    let delivery = workspace
        .query_delivery(&endpoint, &event_id, "attempts { error }")
        .await;
    assert_eq!(delivery["attempts"], json!([{ "error": "TIMEOUT" }]));
}

#[tokio::test]
async fn retry_after_header_delays_next_attempt_up_to_maximum() {
    let app = TestApp::start().await;
    let date_in_one_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_hours(1));
    for (retry_after, expected_delay) in [
        ("600".to_owned(), TimeDelta::minutes(10)),
        (date_in_one_hour, TimeDelta::hours(1)),
        ("999999999".to_owned(), TimeDelta::hours(12)),
    ] {
        let receiver = MockReceiver::start_with_handler(move |_| {
            let headers = [("retry-after", retry_after.clone())];
            (StatusCode::TOO_MANY_REQUESTS, headers)
        })
        .await;
        let workspace = app.create_workspace().await;
        let endpoint = workspace.create_endpoint(&receiver.url).await;

        let event_id = workspace.publish_event().await;
        workspace
            .wait_for_delivery_state(&endpoint, &event_id, "RETRY")
            .await;

        let selection = "nextAttemptAt attempts { startedAt }";
        let delivery = workspace
            .query_delivery(&endpoint, &event_id, selection)
            .await;
        let started_at = parse_timestamp(&delivery["attempts"][0]["startedAt"]);
        let delay = parse_timestamp(&delivery["nextAttemptAt"]) - started_at;
        assert!(
            (delay - expected_delay).abs() < TimeDelta::minutes(1),
            "expected a delay of {expected_delay}, got {delivery}"
        );
    }
}

#[tokio::test]
async fn ordered_endpoint_blocks_later_events_during_retries() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    // Event 1 succeeds on its second attempt, and event 2 fails all three attempts.
    let receiver =
        MockReceiver::start_failing_if(|request| [1, 3, 4, 5].contains(&request.index)).await;
    let settings = json!({ "ordered": true, "maxConcurrency": 9 });
    workspace
        .create_endpoint_with(&receiver.url, settings)
        .await;

    let mut event_ids = workspace.publish_events(3).await;
    event_ids.extend(workspace.publish_events(40).await);
    app.wait_for_empty_queue().await;

    let expected_indexes = [0, 1, 1, 2, 2, 2].into_iter().chain(3..43);
    let expected_ids: Vec<_> = expected_indexes
        .map(|index| event_ids[index].clone())
        .collect();
    assert_eq!(receiver.get_event_ids(), expected_ids);
}
