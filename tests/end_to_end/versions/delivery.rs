//! The version that each kind of delivery sends.

use serde_json::{Value, json};

use super::{
    NAME, build_event, build_invoice, build_pin, expect_version, make_current, publish_event,
    publish_versions, start_app,
};
use crate::support::{MockReceiver, Workspace, as_str, merge_json};

const SEND_TEST_VERSION: &str = "
    mutation($endpointId: ID!, $name: String!, $version: String) {
        sendTestEvent(endpointId: $endpointId, eventType: $name, version: $version) { version }
    }";

#[tokio::test]
async fn one_event_reaches_each_endpoint_in_its_version() {
    let (_app, workspace) = start_app().await;
    let mut endpoints = Vec::new();
    for (fields, version) in [
        (json!({}), "1"),
        (build_pin("1"), "1"),
        (build_pin("2"), "2"),
    ] {
        let receiver = MockReceiver::start().await;
        let endpoint = workspace.create_endpoint_with(&receiver.url, fields).await;
        endpoints.push((endpoint, receiver, version));
    }

    // The first event is read from the queue. The second finds the configurations in the cache.
    for _ in 0..2 {
        let event_id = publish_versions(&workspace, &["1", "2"]).await;

        for (endpoint, receiver, version) in &mut endpoints {
            expect_version(receiver, version).await;
            let request = receiver.get_requests().pop().unwrap();
            assert_eq!(request.get_event_id(), event_id);
            assert!(request.is_signed_with(&endpoint.secret));
            workspace
                .wait_for_delivery_state(endpoint, &event_id, "SUCCEEDED")
                .await;
            let delivery = workspace
                .query_delivery(endpoint, &event_id, "version")
                .await;
            assert_eq!(delivery["version"], *version);
        }
    }
}

#[tokio::test]
async fn unpinned_endpoint_receives_an_events_only_version() {
    let (_app, workspace) = start_app().await;
    let mut receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;

    let fields = json!({ "eventType": NAME, "version": "2", "payload": build_invoice("2") });
    workspace.publish_event_with(fields).await;

    expect_version(&mut receiver, "2").await;
}

#[tokio::test]
async fn missing_version_fails_without_a_request_or_a_change_of_health() {
    let (_app, workspace) = start_app().await;
    let mut receiver = MockReceiver::start().await;
    let fields = merge_json(build_pin("2"), json!({ "ordered": true }));
    let endpoint = workspace.create_endpoint_with(&receiver.url, fields).await;

    let event_id = publish_versions(&workspace, &["1"]).await;

    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "FAILED")
        .await;
    let delivery = workspace
        .query_delivery(&endpoint, &event_id, "version attempts { error }")
        .await;
    let expected = json!({ "version": "2", "attempts": [{ "error": "VERSION_UNAVAILABLE" }] });
    assert_eq!(delivery, expected);
    let health = workspace.query_health(&endpoint, "failingSince").await;
    assert_eq!(health["failingSince"], Value::Null);
    publish_versions(&workspace, &["1", "2"]).await;
    expect_version(&mut receiver, "2").await;
}

#[tokio::test]
async fn missing_version_is_reported_to_the_operator() {
    let (app, workspace) = start_app().await;
    let mut alert_receiver = MockReceiver::start().await;
    let operator_workspace = Workspace::create(&app.operator, "@operator").await;
    operator_workspace
        .create_endpoint(&alert_receiver.url)
        .await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, build_pin("2"))
        .await;

    let event_id = publish_versions(&workspace, &["1"]).await;

    let alert = alert_receiver.wait_for_next_request().await.parse_json();
    assert_eq!(alert["event"], "hookyard.delivery.failed");
    assert_eq!(alert["unavailableVersion"], "2");
    assert_eq!(as_str(&alert["endpointId"]), endpoint.id);
    assert_eq!(as_str(&alert["eventId"]), event_id);
}

#[tokio::test]
async fn resend_and_replay_use_the_present_pin() {
    let (_app, workspace) = start_app().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let event_id = publish_versions(&workspace, &["1", "2"]).await;
    expect_version(&mut receiver, "1").await;

    workspace.update_endpoint(&endpoint, build_pin("2")).await;

    workspace.resend_delivery(&endpoint, &event_id).await;
    expect_version(&mut receiver, "2").await;
    workspace.replay_all_events(&endpoint).await;
    expect_version(&mut receiver, "2").await;
}

#[tokio::test]
async fn finished_delivery_keeps_its_version_and_pending_one_follows_the_pin() {
    let (_app, workspace) = start_app().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let finished_id = publish_versions(&workspace, &["1", "2"]).await;
    workspace
        .wait_for_delivery_state(&endpoint, &finished_id, "SUCCEEDED")
        .await;
    let patch = merge_json(build_pin("2"), json!({ "enabled": false }));
    workspace.update_endpoint(&endpoint, patch).await;
    let pending_id = publish_versions(&workspace, &["1", "2"]).await;

    for (event_id, expected) in [(finished_id, "1"), (pending_id, "2")] {
        let delivery = workspace
            .query_delivery(&endpoint, &event_id, "version")
            .await;
        assert_eq!(delivery["version"], expected);
    }
}

#[tokio::test]
async fn held_event_is_released_in_the_versions_of_that_time() {
    let (app, workspace) = start_app().await;
    let mut old_receiver = MockReceiver::start().await;
    let mut new_receiver = MockReceiver::start().await;
    workspace.create_endpoint(&old_receiver.url).await;
    let event = merge_json(
        build_event(&workspace, &["1", "2"]),
        json!({ "hold": true }),
    );
    let event_id = publish_event(&workspace, &event).await;
    make_current(&app, "2").await;
    workspace.create_endpoint(&new_receiver.url).await;

    workspace.release_event(&event_id).await;

    expect_version(&mut old_receiver, "1").await;
    expect_version(&mut new_receiver, "2").await;
}

#[tokio::test]
async fn test_event_has_the_pinned_version_unless_another_is_requested() {
    let (_app, workspace) = start_app().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, build_pin("2"))
        .await;

    for (requested, expected) in [(None, "2"), (Some("1"), "1")] {
        let variables = json!({ "endpointId": endpoint.id, "name": NAME, "version": requested });
        let delivery = workspace
            .admin
            .expect_data(SEND_TEST_VERSION, variables)
            .await;

        assert_eq!(delivery["version"], expected);
        expect_version(&mut receiver, expected).await;
    }
}
