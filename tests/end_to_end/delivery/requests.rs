//! Which endpoints get an event, and what the request contains.

use serde_json::json;

use crate::support::{MockReceiver, TestApp};

#[tokio::test]
async fn request_has_standard_webhook_headers() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    let event_id = workspace.publish_event().await;

    let request = receiver.wait_for_next_request().await;
    assert!(request.is_signed_with(&endpoint.secret));
    assert_eq!(request.get_event_id(), event_id);
    assert_eq!(request.get_header("content-type"), "application/json");
    assert!(request.get_header("user-agent").starts_with("Hookyard/"));
}

#[tokio::test]
async fn event_is_delivered_only_to_current_subscribers_in_its_workspace() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let build_url = |path| format!("{}/{path}", receiver.url);
    let unfiltered_endpoint = workspace
        .create_endpoint(&build_url("all?a=b%2Fc&d='"))
        .await;
    let matching_filter = json!({ "eventTypes": ["task.*", "task.running"] });
    workspace
        .create_endpoint_with(&build_url("matching"), matching_filter)
        .await;
    let other_filter = json!({ "eventTypes": ["subtask.*", "task.failed"] });
    workspace
        .create_endpoint_with(&build_url("other-types"), other_filter)
        .await;
    other_workspace
        .create_endpoint(&build_url("other-workspace"))
        .await;

    workspace.publish_event().await;
    workspace.create_endpoint(&build_url("created-later")).await;
    app.wait_for_empty_queue().await;

    let mut requests = receiver.get_requests();
    requests.sort_by(|left, right| left.path.cmp(&right.path));
    let paths: Vec<_> = requests.iter().map(|request| &request.path).collect();
    assert_eq!(paths, ["/hook/all?a=b%2Fc&d='", "/hook/matching"]);
    assert!(requests[0].is_signed_with(&unfiltered_endpoint.secret));
    assert!(!requests[1].is_signed_with(&unfiltered_endpoint.secret));
}

#[tokio::test]
async fn events_queued_during_pause_use_configuration_at_resume() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let old_receiver = MockReceiver::start().await;
    let new_receiver = MockReceiver::start().await;
    let endpoint = workspace.create_paused_endpoint(&old_receiver.url).await;
    // Deliveries to an enabled endpoint show that the server has processed the events.
    let control_receiver = MockReceiver::start().await;
    workspace.create_endpoint(&control_receiver.url).await;
    let event_ids = workspace.publish_events(150).await;
    control_receiver.wait_for_requests(150).await;

    let new_secret = workspace
        .rotate_secret(&endpoint, json!({ "gracePeriodSeconds": 0 }))
        .await;
    let patch = json!({ "enabled": true, "url": new_receiver.url });
    workspace.update_endpoint(&endpoint, patch).await;
    app.wait_for_empty_queue().await;

    assert_eq!(old_receiver.count_requests(), 0);
    assert_eq!(new_receiver.count_requests(), 150);
    assert_eq!(new_receiver.get_distinct_event_ids(), event_ids);
    for request in new_receiver.get_requests() {
        assert!(request.is_signed_with(&new_secret));
    }
}
