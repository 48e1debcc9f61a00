//! Receiver credentials and custom headers.

use serde_json::{Value, json};

use crate::support::{
    Endpoint, MockReceiver, TestApp, UNUSED_URL, Workspace, as_str, assert_secret_absent,
};

/// Creates an endpoint with a bearer token and two custom headers. Each secret contains `s3cr3t`.
async fn create_endpoint_with_credentials(workspace: &Workspace, url: &str) -> Endpoint {
    let fields = json!({
        "receiverAuth": { "kind": "BEARER", "credential": "s3cr3t-s3cr3t-2" },
        "headers": [
            { "name": "X-Tenant", "value": "s3cr3t-1" },
            { "name": "X-Empty", "value": "" },
        ],
    });
    workspace.create_endpoint_with(url, fields).await
}

/// Builds the input field for an `API_KEY` credential.
fn build_api_key_field(credential: &str) -> Value {
    json!({ "receiverAuth": { "kind": "API_KEY", "credential": credential } })
}

/// Builds the input of one custom header.
fn build_header(name: &str, value: &str) -> Value {
    json!({ "name": name, "value": value })
}

#[tokio::test]
async fn credentials_are_sent_to_receiver() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    create_endpoint_with_credentials(&workspace, &receiver.url).await;

    workspace.publish_event().await;

    let request = receiver.wait_for_next_request().await;
    assert_eq!(
        request.get_header("authorization"),
        "Bearer s3cr3t-s3cr3t-2"
    );
    assert_eq!(request.get_header("x-tenant"), "s3cr3t-1");
    assert_eq!(request.get_header("x-empty"), "");
}

#[tokio::test]
async fn credentials_echoed_by_receiver_are_redacted() {
    let app = TestApp::start_with_env(&[("HOOKYARD_LOG_LEVEL", "debug")]).await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_handler(|request| {
        // The padding makes the limit on stored response bodies truncate the bearer token.
        let padding = "-".repeat(990);
        let values = ["x-tenant", "authorization"].map(|name| request.headers.get(name));
        format!("{padding}{values:?}")
    })
    .await;
    let endpoint = create_endpoint_with_credentials(&workspace, &receiver.url).await;

    let event_id = workspace.publish_event().await;
    workspace
        .wait_for_delivery_state(&endpoint, &event_id, "SUCCEEDED")
        .await;

    let delivery = workspace
        .query_delivery(&endpoint, &event_id, "attempts { responseBody }")
        .await;
    let response_body = as_str(&delivery["attempts"][0]["responseBody"]);
    assert!(
        response_body.ends_with(r#"-[Some("********"), Some("Bearer **"#),
        "responseBody: {response_body}"
    );
    assert_secret_absent(&app.database.dump_rows().await, "s3cr3t");
    assert_secret_absent(&app.log.get_text(), "s3cr3t");
}

#[tokio::test]
async fn url_change_requires_replacing_credentials() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = create_endpoint_with_credentials(&workspace, UNUSED_URL).await;
    let new_url = format!("{UNUSED_URL}/other");

    for (patch, field) in [
        (json!({ "url": new_url }), "receiverAuth"),
        (json!({ "url": new_url, "receiverAuth": null }), "headers"),
    ] {
        let error = workspace.expect_update_error(&endpoint, patch).await;
        error.assert_invalid_input(field, "Changing url");
    }
    let stored = workspace
        .query_endpoint(&endpoint, "receiverAuthKind")
        .await;
    assert_eq!(stored["receiverAuthKind"], "BEARER");

    let patch = json!({ "url": new_url, "receiverAuth": null, "headers": null });
    workspace.update_endpoint(&endpoint, patch).await;
    let stored = workspace
        .query_endpoint(&endpoint, "receiverAuthKind headerNames")
        .await;
    assert_eq!(
        stored,
        json!({ "receiverAuthKind": null, "headerNames": [] })
    );
}

#[tokio::test]
async fn update_with_unchanged_url_keeps_credentials() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = create_endpoint_with_credentials(&workspace, UNUSED_URL).await;

    let patch = json!({ "url": UNUSED_URL, "description": "The same URL" });
    workspace.update_endpoint(&endpoint, patch).await;

    let stored = workspace
        .query_endpoint(&endpoint, "receiverAuthKind headerNames")
        .await;
    assert_eq!(
        stored,
        json!({ "receiverAuthKind": "BEARER", "headerNames": ["X-Tenant", "X-Empty"] })
    );
}

#[tokio::test]
async fn custom_header_with_reserved_name_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, build_api_key_field("key"))
        .await;

    for name in [
        "HOST",
        "Content-Length",
        "transfer-Encoding",
        "Webhook-Id",
        "svix-id",
        "X-HOOKYARD-Test",
        "User-Agent",
        "X-Api-KEY",
    ] {
        let patch = json!({ "headers": [build_header(name, "a")] });
        let error = workspace.expect_update_error(&endpoint, patch).await;
        error.assert_invalid_input("headers", "must not set");
    }

    // `Authorization` is not reserved, because an API key is sent in `X-Api-Key`.
    let patch = json!({ "headers": [build_header("Authorization", "Basic YTpi")] });
    workspace.update_endpoint(&endpoint, patch).await;
}

#[tokio::test]
async fn malformed_custom_header_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, build_api_key_field("key"))
        .await;

    for (headers, expected_message) in [
        (vec![build_header("A", "b\r\nC: d")], "line break"),
        (vec![build_header("A", "b\n")], "line break"),
        (vec![build_header("A\nB", "c")], "not a valid header name"),
        (
            vec![build_header("A", "b"), build_header("a", "c")],
            "twice",
        ),
        (vec![build_header("A", &"b".repeat(9000))], "8192 bytes"),
    ] {
        let error = workspace
            .expect_update_error(&endpoint, json!({ "headers": headers }))
            .await;
        error.assert_invalid_input("headers", expected_message);
    }
}

#[tokio::test]
async fn malformed_credential_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, build_api_key_field("key"))
        .await;

    for credential in ["", "key\n"] {
        let error = workspace
            .expect_update_error(&endpoint, build_api_key_field(credential))
            .await;
        error.assert_invalid_input("receiverAuth", "printable");
    }
}
