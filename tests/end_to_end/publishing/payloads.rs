//! Payloads are delivered byte for byte, after the envelope fields.

use serde_json::json;

use crate::support::{MockReceiver, PUBLISH_EVENT, TestApp, Workspace, as_str};

/// A payload with whitespace, escapes and numbers that a JSON round trip would normalize.
const NON_CANONICAL_PAYLOAD: &str = concat!(
    "{ \"taskId\":\"t\\u0000é\\u00e9\",\r\n",
    "\t\"n\" : [1.10, -0, 1E3, 123456789012345678901234567890],\n",
    r#"    "occurredAt": "2027-01-04T10:30:00+01:00", "clientId": "c","#,
    r#" "taskType": "BINDER", "status": "RUNNING","#,
    "\n",
    r#"    "errorMessage": null, "customerError": null, "taxPrepResult": null }"#,
);

/// Builds [`NON_CANONICAL_PAYLOAD`] with the envelope fields, including `id`, in front.
fn build_enveloped_payload(id: &str) -> String {
    let envelope = r#""event":"task.running","version":"2","workspaceId":"acme""#;
    let payload_fields = NON_CANONICAL_PAYLOAD.strip_prefix('{').unwrap();
    format!(r#"{{"id":"{id}",{envelope},{payload_fields}"#)
}

#[tokio::test]
async fn payload_without_envelope_is_delivered_verbatim_after_envelope() {
    let app = TestApp::start().await;
    let workspace = Workspace::create(&app.operator, "acme").await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    let event_fields = r#""workspaceId":"acme","eventType":"task.running","idempotencyKey":"a""#;
    let body = format!("\u{feff}{{{event_fields},\"payload\":{NON_CANONICAL_PAYLOAD}}}\r\n");
    assert_eq!(app.operator.post("/events", body).await.status, 202);

    let request = receiver.wait_for_next_request().await;
    let delivered = request.parse_json();
    let envelope_id = as_str(&delivered["id"]);
    assert_eq!(
        envelope_id.parse::<uuid::Uuid>().unwrap().get_version_num(),
        5
    );
    assert_eq!(request.body, build_enveloped_payload(envelope_id));
    assert!(request.is_signed_with(&endpoint.secret));
}

#[tokio::test]
async fn payload_with_envelope_is_delivered_verbatim() {
    let app = TestApp::start().await;
    let workspace = Workspace::create(&app.operator, "acme").await;
    let mut receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;

    let payload = build_enveloped_payload("2ed6657d-e927-568b-95e1-2665a8aea6a2");
    let input = workspace.build_event_with(json!({ "payload": payload }));
    let published = app
        .operator
        .expect_data(PUBLISH_EVENT, json!({ "input": input }))
        .await;

    let request = receiver.wait_for_next_request().await;
    assert_eq!(request.get_event_id(), as_str(&published["id"]));
    assert_eq!(request.body, payload);
}
