//! Validation of endpoint input.

use serde_json::json;

use crate::support::{
    CREATE_ENDPOINT, GraphqlError, LIST_ENDPOINTS, ROTATE_SECRET, TestApp, UNUSED_URL,
};

/// Asserts an `INVALID_INPUT` error on `field` whose message is exactly `expected_message`.
#[track_caller]
fn assert_exact_error(error: &GraphqlError, field: &str, expected_message: &str) {
    assert_eq!(error.code, "INVALID_INPUT");
    assert_eq!(error.field, field);
    assert_eq!(error.message, expected_message);
}

/// These messages are part of the compatibility contract with Filed's API.
#[tokio::test]
async fn invalid_input_returns_exact_filed_message() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;

    for (event_types, expected_message) in [
        (json!(["task.paused"]), "Unsupported webhook event type"),
        (json!(["*"]), "Unsupported webhook event type"),
        (json!(["tas.*"]), "Unsupported webhook event type"),
        (json!([]), "At least one webhook event type is required"),
    ] {
        let variables = json!({ "input": { "url": UNUSED_URL, "eventTypes": event_types } });
        let error = workspace
            .admin
            .expect_error(CREATE_ENDPOINT, variables)
            .await;
        assert_exact_error(&error, "eventTypes", expected_message);
    }
    for patch in [json!({}), json!({ "url": null, "enabled": null })] {
        let error = workspace.expect_update_error(&endpoint, patch).await;
        assert_exact_error(
            &error,
            "input",
            "At least one endpoint field must be updated",
        );
    }
    for limit in [0, 101] {
        let error = workspace
            .admin
            .expect_error(LIST_ENDPOINTS, json!({ "limit": limit }))
            .await;
        assert_exact_error(
            &error,
            "limit",
            "Webhook endpoint limit must be between 1 and 100",
        );
    }
    for seconds in [-1, 604_801] {
        let variables = endpoint.build_variables(json!({ "gracePeriodSeconds": seconds }));
        let error = workspace.admin.expect_error(ROTATE_SECRET, variables).await;
        assert_exact_error(
            &error,
            "gracePeriodSeconds",
            "Secret grace period must be between 0 and 604800 seconds",
        );
    }
}

#[tokio::test]
async fn update_with_one_invalid_field_changes_nothing() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;
    let state_before = workspace
        .query_endpoint(&endpoint, "enabled updatedAt")
        .await;

    for (field, value, expected_message) in [
        ("url", json!("http://receiver.example"), "HTTPS"),
        ("url", json!("https://127.0.0.2"), "private"),
        ("description", json!("a\0b"), "NUL"),
        ("description", json!("é".repeat(4097)), "4096"),
        ("eventTypes", json!(["\0"]), "Unsupported"),
        ("channels", json!([]), "channels"),
        ("channels", json!(["a\nb"]), "channels"),
    ] {
        let patch = json!({ "enabled": false, field: value });
        let error = workspace.expect_update_error(&endpoint, patch).await;
        error.assert_invalid_input(field, expected_message);
    }

    let state_after = workspace
        .query_endpoint(&endpoint, "enabled updatedAt")
        .await;
    assert_eq!(state_after, state_before);
}
