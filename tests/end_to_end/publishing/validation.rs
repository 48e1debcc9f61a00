//! Validation of the body of `POST /events`.

use serde_json::{Value, json};

use crate::support::{
    HttpResponse, TestApp, as_str, assert_contains, build_definition, build_payload,
    build_payload_with,
};

/// Asserts that `response` has `expected_status` and the error code `expected_code`.
#[track_caller]
fn assert_rejected(response: &HttpResponse, expected_status: u16, expected_code: &str) {
    assert_eq!(response.status, expected_status, "body: {}", response.body);
    assert_eq!(
        response.parse_json()["error"],
        expected_code,
        "body: {}",
        response.body
    );
}

#[tokio::test]
async fn invalid_event_rejects_whole_request() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let override_payload = |fields| json!({ "payload": build_payload_with(fields) });

    for (overrides, expected_status, expected_code, expected_message) in [
        (json!({ "colour": "red" }), 400, "invalid_request", "colour"),
        (
            json!({ "workspaceId": 7 }),
            400,
            "invalid_request",
            "workspaceId",
        ),
        (
            json!({ "idempotencyKey": "a\0" }),
            400,
            "invalid_request",
            "idempotencyKey",
        ),
        (
            json!({ "channels": [""] }),
            400,
            "invalid_request",
            "channels",
        ),
        (
            json!({ "workspaceId": "nobody" }),
            404,
            "unknown_workspace",
            "nobody",
        ),
        (
            override_payload(json!({ "taskId": "a".repeat(1 << 20) })),
            413,
            "body_too_large",
            "1048576",
        ),
        (
            json!({ "eventType": "task.*" }),
            422,
            "unknown_event_type",
            "task.*",
        ),
        (
            json!({ "version": "1" }),
            422,
            "unknown_event_type",
            "version",
        ),
        (json!({ "payload": null }), 422, "invalid_payload", "object"),
        (json!({ "payload": {} }), 422, "invalid_payload", "/taskId"),
        (
            override_payload(json!({ "occurredAt": "yesterday" })),
            422,
            "invalid_payload",
            "/occurredAt",
        ),
        (
            override_payload(json!({ "workspaceId": "other" })),
            422,
            "invalid_payload",
            "/workspaceId",
        ),
    ] {
        let invalid_event = workspace.build_event_with(overrides);
        let batch = json!([workspace.build_event(), invalid_event]);
        for (body, expected_index) in [(batch, json!(1)), (invalid_event, Value::Null)] {
            let response = app.operator.post_events(&body).await;
            assert_rejected(&response, expected_status, expected_code);
            let error = response.parse_json();
            assert_eq!(error["index"], expected_index, "error: {error}");
            assert_contains(as_str(&error["message"]), expected_message);
        }
    }
    assert_eq!(app.database.count_rows("events").await, 0);
}

#[tokio::test]
async fn malformed_body_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let event = workspace.build_event().to_string();
    let insert_into_payload =
        |fields: &str| event.replace("\"taskId\"", &format!("{fields},\"taskId\""));
    let workspace_id = json!(workspace.id);

    let invalid_utf8 = event
        .bytes()
        .map(|byte| if byte == b'B' { 0xe9 } else { byte })
        .collect();
    let nested_arrays = "[".repeat(100_000) + &"]".repeat(100_000);
    let deeply_nested = insert_into_payload(&format!(r#""extra":{nested_arrays}"#));
    let positional_event = json!([[
        workspace_id,
        "task.running",
        build_payload(),
        null,
        null,
        null,
        null
    ]]);
    let oversized_batch = json!(vec![workspace.build_event(); 1001]);
    // Parsers disagree on which value of a duplicate key applies.
    let duplicate_key = insert_into_payload(&format!(
        r#""extra":1,"workspace\u0049d":"other","workspaceId":{workspace_id}"#
    ));

    for (body, expected_status, expected_code) in [
        (Vec::new(), 400, "invalid_json"),
        (format!("{event}{event}").into(), 400, "invalid_json"),
        (invalid_utf8, 400, "invalid_json"),
        (deeply_nested.into(), 400, "invalid_json"),
        (b"7".to_vec(), 400, "invalid_request"),
        (positional_event.to_string().into(), 400, "invalid_request"),
        (oversized_batch.to_string().into(), 400, "invalid_request"),
        (vec![b' '; (16 << 20) + 1], 413, "body_too_large"),
        (duplicate_key.into(), 422, "invalid_payload"),
    ] {
        let response = app.operator.post("/events", body).await;
        assert_rejected(&response, expected_status, expected_code);
    }
    assert_eq!(app.database.count_rows("events").await, 0);
}

#[tokio::test]
async fn batch_of_0_to_1000_events_is_accepted() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;

    let response = app.operator.post_events(&json!([])).await;
    assert_eq!(response.parse_json(), json!([]));
    assert_eq!(app.database.count_rows("events").await, 0);

    assert_eq!(workspace.publish_events(1000).await.len(), 1000);
}

#[tokio::test]
async fn invalid_payload_names_checked_event_type_and_version() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    for version in ["1", "2"] {
        let definition = build_definition("order.paid", version, json!({ "type": "string" }));
        app.operator.register_event_type(&definition).await;
    }

    for (overrides, expected_text) in [
        (
            json!({ "eventType": "order.paid" }),
            r#"version "1" of order.paid"#,
        ),
        (
            json!({ "eventType": "order.paid", "version": "2" }),
            r#"version "2" of order.paid"#,
        ),
        (json!({ "payload": null }), r#"version "2" of task.running"#),
    ] {
        let response = workspace.post_event_with(overrides).await;
        assert_rejected(&response, 422, "invalid_payload");
        assert_contains(as_str(&response.parse_json()["message"]), expected_text);
    }
}
