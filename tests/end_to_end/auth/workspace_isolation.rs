//! One workspace cannot read or change the resources of another.

use serde_json::{Value, json};

use crate::support::{
    DELETE_ENDPOINT, REPLAY_DELIVERIES, RESEND_DELIVERY, ROTATE_SECRET, SEND_TEST_EVENT, TestApp,
    UNUSED_URL, UPDATE_ENDPOINT,
};

#[tokio::test]
async fn mutation_on_foreign_or_unknown_endpoint_returns_not_found() {
    let app = TestApp::start().await;
    let owner = app.create_workspace().await;
    let other = app.create_workspace().await;
    let event_id = owner.publish_event().await;
    let endpoint = owner.create_endpoint(UNUSED_URL).await;
    let state_before = owner.query_endpoint(&endpoint, "enabled updatedAt").await;

    for id in [&endpoint.id, "ep_00000000000000000000000000000000", "\0"] {
        for (mutation, variables) in [
            (
                UPDATE_ENDPOINT,
                json!({ "input": { "endpointId": id, "enabled": false } }),
            ),
            (ROTATE_SECRET, json!({ "input": { "endpointId": id } })),
            (DELETE_ENDPOINT, json!({ "id": id })),
            (
                REPLAY_DELIVERIES,
                json!({ "input": { "endpointId": id, "since": "2027-01-01T00:00:00Z" } }),
            ),
            (
                RESEND_DELIVERY,
                json!({ "endpointId": id, "eventId": event_id }),
            ),
            (
                SEND_TEST_EVENT,
                json!({ "endpointId": id, "eventType": "task.running" }),
            ),
        ] {
            let error = other.admin.expect_error(mutation, variables).await;
            assert_eq!(error.code, "NOT_FOUND");
            assert_eq!(error.message, "Webhook endpoint not found");
        }
    }
    let state_after = owner.query_endpoint(&endpoint, "enabled updatedAt").await;
    assert_eq!(state_after, state_before);
}

#[tokio::test]
async fn query_for_foreign_resource_returns_null() {
    let app = TestApp::start().await;
    let owner = app.create_workspace().await;
    let other = app.create_workspace().await;
    let event_id = owner.publish_event().await;
    let endpoint = owner.create_endpoint(UNUSED_URL).await;

    assert_eq!(other.query_endpoint(&endpoint, "id").await, Value::Null);
    let selection = format!(r#"event(id: "{event_id}") {{ id }}"#);
    assert_eq!(other.query_fields(&selection).await["event"], Value::Null);
}
