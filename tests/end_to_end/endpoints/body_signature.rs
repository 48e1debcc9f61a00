//! The optional signature of the body alone, in headers named after `HOOKYARD_BRAND`.

use aws_lc_rs::hmac;
use serde_json::json;

use crate::support::{EnvVars, MockReceiver, ReceivedRequest, TestApp};

const BODY_SIGNATURE_ENV: EnvVars = &[
    ("HOOKYARD_BRAND", "Fillo"),
    ("HOOKYARD_BODY_SIGNATURE", "true"),
];

/// Computes the hex-encoded HMAC-SHA256 of the body of `request`.
fn compute_body_signature(secret: &str, request: &ReceivedRequest) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    hex::encode(hmac::sign(&key, &request.body))
}

#[tokio::test]
async fn body_signature_uses_oldest_secret_until_it_expires() {
    let app = TestApp::start_with_env(BODY_SIGNATURE_ENV).await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    workspace.rotate_secret(&endpoint, json!({})).await;
    let newest_secret = workspace.rotate_secret(&endpoint, json!({})).await;

    let event_id = workspace.publish_event().await;
    let request = receiver.wait_for_next_request().await;
    assert_eq!(request.get_header("x-fillo-delivery-id"), event_id);
    assert_eq!(request.get_header("x-fillo-event"), "task.running");
    assert_eq!(
        request.get_header("x-fillo-signature"),
        compute_body_signature(&endpoint.secret, &request)
    );
    assert_eq!(
        request.get_header("x-fillo-signature-next"),
        compute_body_signature(&newest_secret, &request)
    );

    workspace.expire_previous_secrets(&endpoint).await;
    workspace.publish_event().await;
    let request = receiver.wait_for_next_request().await;
    assert_eq!(
        request.get_header("x-fillo-signature"),
        compute_body_signature(&newest_secret, &request)
    );
    assert!(!request.headers.contains_key("x-fillo-signature-next"));
}

#[tokio::test]
async fn body_signature_when_disabled_on_endpoint_sends_only_the_version_header() {
    let app = TestApp::start_with_env(BODY_SIGNATURE_ENV).await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let stored = workspace.query_endpoint(&endpoint, "bodySignature").await;
    assert_eq!(stored["bodySignature"], true);
    workspace.publish_event().await;
    assert!(
        receiver
            .wait_for_next_request()
            .await
            .headers
            .contains_key("x-fillo-signature")
    );

    workspace
        .update_endpoint(&endpoint, json!({ "bodySignature": false }))
        .await;
    workspace.publish_event().await;

    let request = receiver.wait_for_next_request().await;
    let names = request.headers.keys();
    let brand_headers: Vec<_> = names
        .filter(|name| name.as_str().starts_with("x-"))
        .collect();
    assert_eq!(brand_headers, ["x-fillo-event-version"]);
}
