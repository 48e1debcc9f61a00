//! Events published with `hold`, which are later released or discarded.

use serde_json::{Value, json};

use crate::support::{MockReceiver, RELEASE_EVENT, TestApp, Workspace, collect_field};

/// Returns the ids of the held events, newest first.
async fn query_held_event_ids(workspace: &Workspace) -> Value {
    let fields = workspace.query_fields("heldEvents { data { id } }").await;
    collect_field(&fields["heldEvents"]["data"], "id")
}

#[tokio::test]
async fn released_event_is_delivered_once_to_subscribers_at_release() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let event_id = workspace.publish_event_with(json!({ "hold": true })).await;
    let receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;

    for _ in 0..2 {
        assert_eq!(workspace.release_event(&event_id).await, true);
        app.wait_for_empty_queue().await;
    }

    assert_eq!(receiver.get_event_ids(), [event_id]);
}

#[tokio::test]
async fn discarded_event_cannot_be_released() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let event_id = workspace.publish_event_with(json!({ "hold": true })).await;
    let receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;
    assert_eq!(workspace.discard_event(&event_id).await, true);

    let variables = json!({ "workspaceId": workspace.id, "eventId": event_id });
    let error = app.operator.expect_error(RELEASE_EVENT, variables).await;

    assert_eq!(error.code, "CONFLICT");
    app.wait_for_empty_queue().await;
    assert_eq!(receiver.count_requests(), 0);
}

#[tokio::test]
async fn held_event_is_listed_until_released() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace.publish_event_with(json!({ "hold": false })).await;
    let first_id = workspace.publish_event_with(json!({ "hold": true })).await;
    let second_id = workspace.publish_event_with(json!({ "hold": true })).await;
    assert_eq!(
        query_held_event_ids(&workspace).await,
        json!([second_id, first_id])
    );

    workspace.release_event(&first_id).await;
    workspace.release_event(&second_id).await;

    assert_eq!(query_held_event_ids(&workspace).await, json!([]));
}

#[tokio::test]
async fn discard_erases_the_payload() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let event_id = workspace.publish_event_with(json!({ "hold": true })).await;

    workspace.discard_event(&event_id).await;

    let fields = workspace
        .query_fields("events { data { hold payload } }")
        .await;
    let expected = json!([{ "hold": "DISCARDED", "payload": "null" }]);
    assert_eq!(fields["events"]["data"], expected);
    assert_eq!(
        app.database
            .count_rows("events WHERE payload <> 'null'")
            .await,
        0
    );
}
