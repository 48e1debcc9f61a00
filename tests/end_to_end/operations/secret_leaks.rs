//! Secrets and customer data stay out of the database, the log and error messages.

use base64::prelude::{BASE64_STANDARD, Engine};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{
    HttpResponse, MASTER_KEY, MockReceiver, OPERATOR_TOKEN, TestApp, Workspace, assert_contains,
    assert_not_contains, assert_secret_absent, build_payload_with,
};

const PAYLOAD_MARKER: &str = "in-the-payload";
const QUERY_MARKER: &str = "in-the-query";

/// What a server stored and logged during [`record_activity`].
struct RecordedActivity {
    database_dump: String,
    log: String,
    endpoint_id: String,
    /// Every secret that the server handled. Signing secrets have no `whsec_` prefix.
    secrets: Vec<String>,
}

/// Publishes an invalid event that contains [`PAYLOAD_MARKER`].
async fn post_invalid_event(workspace: &Workspace) -> HttpResponse {
    let payload = build_payload_with(json!({ "status": PAYLOAD_MARKER }));
    workspace
        .post_event_with(json!({ "payload": payload }))
        .await
}

/// Runs a server at log level `trace` through a rotation, failed attempts and invalid requests.
async fn record_activity() -> RecordedActivity {
    let mut app = TestApp::start_with_env(&[("HOOKYARD_LOG_LEVEL", "trace")]).await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(500).await;
    let url = format!("{}?key={QUERY_MARKER}", receiver.url);
    let endpoint = workspace.create_endpoint(&url).await;
    let rotated_secret = workspace.rotate_secret(&endpoint, json!({})).await;

    let payload = build_payload_with(json!({ "taskId": PAYLOAD_MARKER }));
    workspace
        .publish_event_with(json!({ "payload": payload }))
        .await;
    post_invalid_event(&workspace).await;
    app.operator
        .get(&format!("/graphql?query={QUERY_MARKER}"))
        .await;
    app.wait_for_empty_queue().await;
    app.stop(Signal::SIGTERM).await;
    app.log.wait_for_line("stopped").await;

    RecordedActivity {
        database_dump: app.database.dump_rows().await,
        log: app.log.get_text(),
        endpoint_id: endpoint.id,
        secrets: vec![
            endpoint.secret.trim_start_matches("whsec_").into(),
            rotated_secret.trim_start_matches("whsec_").into(),
            workspace.admin.token,
            OPERATOR_TOKEN.into(),
            MASTER_KEY.into(),
        ],
    }
}

#[tokio::test]
async fn secrets_are_never_persisted_in_plaintext() {
    let activity = record_activity().await;
    // A plaintext value is visible in the dump, so the search below can find one.
    assert_contains(&activity.database_dump, &hex::encode(PAYLOAD_MARKER));

    for text in [&activity.database_dump, &activity.log] {
        for secret in &activity.secrets {
            assert_secret_absent(text, secret);
            if let Ok(key_bytes) = BASE64_STANDARD.decode(secret) {
                assert_not_contains(text, &hex::encode(key_bytes));
            }
        }
    }
}

#[tokio::test]
async fn log_at_trace_level_omits_customer_data() {
    let activity = record_activity().await;
    assert_contains(&activity.log, &activity.endpoint_id);
    // The common prefix of both markers.
    assert_not_contains(&activity.log, "in-the-");
}

#[tokio::test]
async fn log_at_trace_level_is_json_lines() {
    let activity = record_activity().await;
    for line in activity.log.lines() {
        assert!(
            serde_json::from_str::<Value>(line).is_ok(),
            "log line is not JSON: {line}"
        );
    }
}

#[tokio::test]
async fn validation_error_omits_payload_value() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let response = post_invalid_event(&workspace).await;
    assert_eq!(response.status, 422);
    assert_not_contains(&response.body, PAYLOAD_MARKER);
}
