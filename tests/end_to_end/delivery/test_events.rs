//! `sendTestEvent`.

use serde_json::json;

use crate::support::{MockReceiver, SEND_TEST_EVENT, TestApp};

#[tokio::test]
async fn test_event_is_sent_only_to_target_endpoint() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let other_receiver = MockReceiver::start().await;
    // A test event ignores the subscription filter.
    let subscription = json!({ "eventTypes": ["task.failed"] });
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, subscription)
        .await;
    workspace.create_endpoint(&other_receiver.url).await;

    workspace.send_test_event(&endpoint).await;
    workspace.send_test_event(&endpoint).await;
    app.wait_for_empty_queue().await;

    let first = receiver.wait_for_next_request().await;
    let second = receiver.wait_for_next_request().await;
    assert!(first.is_signed_with(&endpoint.secret));
    assert_eq!(first.get_header("x-hookyard-test"), "true");
    assert_eq!(first.parse_json()["workspaceId"], workspace.id);
    assert_ne!(first.parse_json()["id"], second.parse_json()["id"]);
    assert_eq!(other_receiver.count_requests(), 0);
}

#[tokio::test]
async fn failed_test_event_has_no_side_effects() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(410).await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    let event_ids = [
        workspace.send_test_event(&endpoint).await,
        workspace.send_test_event(&endpoint).await,
    ];
    app.wait_for_empty_queue().await;

    assert_eq!(
        receiver.count_requests(),
        2,
        "a test event must not be retried"
    );
    assert_eq!(receiver.get_distinct_event_ids(), event_ids);
    let state = workspace
        .query_endpoint(&endpoint, "enabled health { failures failingSince }")
        .await;
    assert_eq!(
        state,
        json!({ "enabled": true, "health": { "failures": 0, "failingSince": null } })
    );
}

#[tokio::test]
async fn test_event_with_type_outside_catalog_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    for event_type in ["task.*", "hookyard.endpoint.failing"] {
        let variables = json!({ "endpointId": endpoint.id, "eventType": event_type });
        let error = workspace
            .admin
            .expect_error(SEND_TEST_EVENT, variables)
            .await;
        error.assert_invalid_input("eventType", "not in the catalog");
    }
}
