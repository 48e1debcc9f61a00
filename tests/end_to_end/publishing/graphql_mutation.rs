//! Results and error codes of the `publishEvent` mutation.

use serde_json::{Value, json};

use crate::support::{GraphqlError, PUBLISH_EVENT, TestApp, Workspace, build_payload, merge_json};

/// Builds the variables for a valid event with the idempotency key `a`, with `overrides` applied.
fn build_publish_variables(workspace: &Workspace, overrides: Value) -> Value {
    let event = workspace.build_event_with(json!({
        "payload": build_payload().to_string(),
        "idempotencyKey": "a",
    }));
    json!({ "input": merge_json(event, overrides) })
}

/// Publishes the valid event and returns the mutation's result.
async fn publish_valid_event(workspace: &Workspace) -> Value {
    let variables = build_publish_variables(workspace, json!({}));
    workspace
        .operator
        .expect_data(PUBLISH_EVENT, variables)
        .await
}

/// Publishes an event with `overrides` that must be rejected, and returns the error.
async fn expect_publish_error(workspace: &Workspace, overrides: Value) -> GraphqlError {
    let variables = build_publish_variables(workspace, overrides);
    workspace
        .operator
        .expect_error(PUBLISH_EVENT, variables)
        .await
}

#[tokio::test]
async fn invalid_event_returns_graphql_error() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;

    for (field, value, expected_message) in [
        ("payload", "{", "JSON"),
        ("payload", "{}", "/taskId"),
        ("eventType", "x", "catalog"),
    ] {
        let error = expect_publish_error(&workspace, json!({ field: value })).await;
        error.assert_invalid_input(field, expected_message);
    }
    let error = expect_publish_error(&workspace, json!({ "workspaceId": "x" })).await;
    assert_eq!(error.code, "NOT_FOUND");

    // The rejected events did not reserve the idempotency key.
    assert_eq!(publish_valid_event(&workspace).await["duplicate"], false);
}

#[tokio::test]
async fn repeated_key_returns_duplicate() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    assert_eq!(publish_valid_event(&workspace).await["duplicate"], false);
    assert_eq!(publish_valid_event(&workspace).await["duplicate"], true);
}

#[tokio::test]
async fn repeated_key_with_different_payload_returns_conflict() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    publish_valid_event(&workspace).await;

    let error = expect_publish_error(&workspace, json!({ "payload": "{}" })).await;
    assert_eq!(error.code, "CONFLICT");
}
