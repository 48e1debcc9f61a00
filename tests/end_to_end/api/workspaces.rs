//! Creating and deleting workspaces.

use serde_json::{Value, json};

use crate::support::{
    CREATE_WORKSPACE, DELETE_WORKSPACE, GraphqlError, MockReceiver, TestApp, Workspace, as_str,
};

/// Sends `createWorkspace` with `input` and returns the whole response.
async fn send_create_workspace(app: &TestApp, input: Value) -> Value {
    app.operator
        .send_graphql(CREATE_WORKSPACE, json!({ "input": input }))
        .await
}

/// Deletes `workspace` as the operator.
async fn delete_workspace(workspace: &Workspace) {
    workspace
        .operator
        .expect_data(DELETE_WORKSPACE, json!({ "id": workspace.id }))
        .await;
}

#[tokio::test]
async fn create_workspace_with_existing_id_returns_existing_workspace() {
    let app = TestApp::start().await;
    let first = send_create_workspace(&app, json!({ "id": "acme", "name": "Acme" })).await;
    assert_eq!(
        first["data"]["createWorkspace"],
        json!({ "id": "acme", "name": "Acme" })
    );

    let second = send_create_workspace(&app, json!({ "id": "acme", "name": "Other" })).await;
    assert_eq!(second, first);
}

#[tokio::test]
async fn create_workspace_without_id_generates_uuid() {
    let app = TestApp::start().await;
    let response = send_create_workspace(&app, json!({ "name": "Acme" })).await;
    let id = as_str(&response["data"]["createWorkspace"]["id"]);
    assert!(id.parse::<uuid::Uuid>().is_ok(), "id: {id}");
}

#[tokio::test]
async fn create_workspace_with_invalid_input_is_rejected() {
    let app = TestApp::start().await;
    for id in ["", "a b", "@acme", "é", &"a".repeat(65)] {
        let response = send_create_workspace(&app, json!({ "id": id, "name": "Acme" })).await;
        GraphqlError::from_response(&response).assert_invalid_input("id", "1 to 64");
    }
    let response = send_create_workspace(&app, json!({ "name": "a\0" })).await;
    GraphqlError::from_response(&response).assert_invalid_input("name", "NUL");
}

#[tokio::test]
async fn operator_workspace_cannot_be_deleted() {
    let app = TestApp::start().await;
    let error = app
        .operator
        .expect_error(DELETE_WORKSPACE, json!({ "id": "@operator" }))
        .await;
    error.assert_invalid_input("workspaceId", "cannot");
}

#[tokio::test]
async fn deleted_workspace_is_inaccessible_immediately() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    // Both requests populate the server's caches.
    assert!(workspace.admin.is_authenticated().await);
    workspace.publish_event().await;

    delete_workspace(&workspace).await;

    assert!(!workspace.admin.is_authenticated().await);
    assert_eq!(workspace.post_event_with(json!({})).await.status, 404);
}

#[tokio::test]
async fn recreated_workspace_retains_no_data_of_deleted_workspace() {
    let app = TestApp::start().await;
    let deleted = app.create_workspace().await;
    let unrelated = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    deleted.create_paused_endpoint(&receiver.url).await;
    deleted.create_endpoint(&receiver.url).await;
    let old_event_id = deleted
        .publish_event_with(json!({ "idempotencyKey": "key" }))
        .await;
    unrelated.publish_event().await;
    app.database.wait_for_row_count("deliveries", 1).await;

    delete_workspace(&deleted).await;
    let recreated = Workspace::create(&app.operator, &deleted.id).await;

    let fields = recreated
        .query_fields("webhookEndpoints { data { id } }")
        .await;
    assert_eq!(fields["webhookEndpoints"]["data"], json!([]));
    let response = recreated
        .post_event_with(json!({ "idempotencyKey": "key" }))
        .await;
    assert_eq!(
        response.parse_json(),
        json!({ "id": old_event_id, "duplicate": false })
    );

    // Only the rows of `unrelated` and `recreated` remain after the purge.
    for (from_clause, expected_count) in [
        ("queue", 0),
        ("attempts", 0),
        ("deliveries", 0),
        ("events", 2),
        ("audit_log WHERE action LIKE 'ENDPOINT%'", 0),
    ] {
        app.database
            .wait_for_row_count(from_clause, expected_count)
            .await;
    }
}
