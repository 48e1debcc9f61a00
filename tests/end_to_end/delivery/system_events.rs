//! The `hookyard.*` events that report endpoint failures to the `@operator` workspace.

use serde_json::{Value, json};

use crate::support::{
    CREATE_ENDPOINT, MockReceiver, TestApp, UNUSED_URL, Workspace, as_array, as_str, collect_field,
};

/// Returns the payloads of the system events, oldest first, each validated against its schema.
async fn query_system_events(operator_workspace: &Workspace) -> Value {
    let selection = "events { data { eventType payload } } eventCatalog { name payloadSchema }";
    let fields = operator_workspace.query_fields(selection).await;
    let catalog = as_array(&fields["eventCatalog"]);

    let mut payloads = Vec::new();
    for event in as_array(&fields["events"]["data"]).iter().rev() {
        let payload: Value = serde_json::from_str(as_str(&event["payload"])).unwrap();
        let event_type = catalog
            .iter()
            .find(|event_type| event_type["name"] == event["eventType"])
            .unwrap();
        assert!(
            jsonschema::is_valid(&event_type["payloadSchema"], &payload),
            "payload does not match its schema: {payload}"
        );
        payloads.push(payload);
    }
    Value::Array(payloads)
}

/// Returns the `id` and `workspaceId` of each failing endpoint.
async fn query_failing_endpoints(app: &TestApp) -> Value {
    let query = "{ me { ... on Operator { failingEndpoints { data { id workspaceId } } } } }";
    app.operator.expect_data(query, json!({})).await["failingEndpoints"]["data"].take()
}

#[tokio::test]
async fn gone_endpoint_emits_event_for_each_state_change() {
    let app = TestApp::start().await;
    let operator_workspace = Workspace::create(&app.operator, "@operator").await;
    let mut alert_receiver = MockReceiver::start().await;
    let subscription = json!({ "eventTypes": ["hookyard.endpoint.disabled"] });
    let alert_endpoint = operator_workspace
        .create_endpoint_with(&alert_receiver.url, subscription)
        .await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(410).await;
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, json!({ "maxConcurrency": 1 }))
        .await;

    workspace.publish_events(10).await;

    let alert = alert_receiver.wait_for_next_request().await;
    assert!(alert.is_signed_with(&alert_endpoint.secret));
    let payload = alert.parse_json();
    assert_eq!(payload["workspaceId"], workspace.id);
    assert_eq!(payload["endpointId"], endpoint.id);
    assert_eq!(payload["reason"], "GONE");
    let state = workspace
        .query_endpoint(&endpoint, "enabled disabledReason")
        .await;
    assert_eq!(state, json!({ "enabled": false, "disabledReason": "GONE" }));

    receiver.set_status(204);
    workspace.enable_endpoint(&endpoint).await;
    app.wait_for_empty_queue().await;

    let system_events = query_system_events(&operator_workspace).await;
    assert_eq!(
        collect_field(&system_events, "event"),
        json!(["hookyard.endpoint.disabled", "hookyard.endpoint.recovered"])
    );
}

/// The operator's own endpoint fails too, which must not emit further system events.
#[tokio::test]
async fn failing_endpoint_emits_each_system_event_once() {
    let app = TestApp::start().await;
    let operator_workspace = Workspace::create(&app.operator, "@operator").await;
    let alert_receiver = MockReceiver::start_with_status(500).await;
    let alert_endpoint = operator_workspace
        .create_endpoint(&alert_receiver.url)
        .await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(500).await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let customer_entry = json!({ "id": endpoint.id, "workspaceId": workspace.id });
    let operator_entry = json!({ "id": alert_endpoint.id, "workspaceId": "@operator" });

    let event_ids = workspace.publish_events(50).await;
    app.wait_for_empty_queue().await;
    assert_eq!(
        query_failing_endpoints(&app).await,
        json!([customer_entry, operator_entry])
    );

    receiver.set_status(204);
    workspace.publish_event().await;
    app.wait_for_empty_queue().await;

    let system_events = query_system_events(&operator_workspace).await;
    let expected_names = [
        "hookyard.endpoint.failing",
        "hookyard.delivery.failed",
        "hookyard.endpoint.recovered",
    ];
    assert_eq!(
        collect_field(&system_events, "event"),
        json!(expected_names)
    );
    assert!(
        event_ids
            .iter()
            .any(|id| system_events[1]["eventId"] == *id)
    );
    assert_eq!(query_failing_endpoints(&app).await, json!([operator_entry]));
    // Three attempts for each of the three system events.
    assert_eq!(alert_receiver.count_requests(), 9);
}

#[tokio::test]
async fn system_event_types_are_unavailable_to_customer_workspace() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;

    let fields = workspace.query_fields("eventCatalog { name }").await;
    assert_eq!(as_array(&fields["eventCatalog"]).len(), 6);

    let variables = json!({ "input": { "url": UNUSED_URL, "eventTypes": ["hookyard.*"] } });
    let error = workspace
        .admin
        .expect_error(CREATE_ENDPOINT, variables)
        .await;
    error.assert_invalid_input("eventTypes", "Unsupported");
}

#[tokio::test]
async fn system_event_from_publisher_is_rejected() {
    let app = TestApp::start().await;
    let event = json!({
        "workspaceId": "@operator",
        "eventType": "hookyard.endpoint.recovered",
        "payload": {},
    });
    let response = app.operator.post_events(&event).await;
    assert_eq!(response.parse_json()["error"], "unknown_event_type");
}

#[tokio::test]
async fn every_endpoint_is_reported_when_more_fail_than_the_rate_limit_allows() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(500).await;
    for _ in 0..40 {
        let settings = json!({ "retrySchedule": [] });
        workspace
            .create_endpoint_with(&receiver.url, settings)
            .await;
    }

    // Each failure causes two system events, which makes 80 against a limit of 60.
    workspace.publish_event().await;

    let reports = "events WHERE event_type = 'hookyard.endpoint.failing'
                     AND convert_from(payload, 'UTF8') LIKE '%responded with 500%'";
    app.database.wait_for_row_count(reports, 40).await;
}
