//! The pointers and messages that describe an invalid payload.

use serde_json::{Value, json};

use crate::support::{TestApp, as_str, assert_contains, build_definition};

/// Registers `schema`, publishes the invalid `payload` and returns its violations.
async fn list_violations(app: &TestApp, schema: &Value, payload: &Value) -> Vec<Value> {
    let mut definition = build_definition("case", "1", schema.clone());
    definition["force"] = json!(true);
    app.operator.register_event_type(&definition).await;

    let event = json!({ "workspaceId": "@operator", "eventType": "case", "payload": payload });
    let response = app.operator.post_events(&event).await;
    assert_eq!(response.status, 422, "payload: {payload}");
    serde_json::from_value(response.parse_json()["violations"].take()).unwrap()
}

#[tokio::test]
async fn local_time_is_reported_as_missing_offset() {
    let app = TestApp::start().await;
    for (format, value, is_offset_missing) in [
        ("date-time", "2027-03-04T05:06:07", true),
        ("date-time", "2027-03-04 05:06:07.123456", true),
        ("date-time", "2027-03-04T05:06", true),
        ("date-time", "2027-03-04 05:06:07+01:00", false),
        ("date-time", "2027-02-30T05:06:07", false),
        ("date-time", "2027-03-04", false),
        ("time", "05:06:07", true),
        ("time", "05:06:07+01", false),
        ("time", "25:06:07", false),
    ] {
        let violations = list_violations(&app, &json!({ "format": format }), &json!(value)).await;
        let message = as_str(&violations[0]["message"]);
        assert_contains(message, format);
        assert_eq!(
            message.contains("offset is missing"),
            is_offset_missing,
            "value: {value}"
        );
        assert!(!message.contains(value), "message: {message}");
    }
}

/// Asserts that `payload` has one violation, at `expected_pointer` and with `expected_text`.
async fn assert_single_violation(
    app: &TestApp,
    schema: &Value,
    payload: &Value,
    expected_pointer: &str,
    expected_text: &str,
) {
    let violations = list_violations(app, schema, payload).await;
    assert_eq!(violations.len(), 1, "violations: {violations:?}");
    assert_eq!(
        violations[0]["pointer"], expected_pointer,
        "violations: {violations:?}"
    );
    assert_contains(as_str(&violations[0]["message"]), expected_text);
}

#[tokio::test]
async fn union_violation_is_in_branch_of_discriminator() {
    let app = TestApp::start().await;
    let card = json!({
        "required": ["kind", "last4"],
        "properties": {
            "kind": { "const": "card" },
            "last4": { "type": "string" },
            "brand": { "enum": ["visa", "amex"] },
        },
    });
    let cash = json!({ "required": ["kind"], "properties": { "kind": { "enum": ["cash"] } } });

    for keyword in ["oneOf", "anyOf"] {
        let schema = json!({
            keyword: [{ "type": "null" }, cash, { "$ref": "#/definitions/card" }],
            "definitions": { "card": card },
        });
        for (payload, pointer, text) in [
            (json!({ "kind": "card" }), "/last4", "required"),
            (json!({ "kind": "card", "last4": 1 }), "/last4", "string"),
            (
                json!({ "kind": "card", "last4": "1", "brand": "x" }),
                "/brand",
                "visa",
            ),
            (
                json!({ "kind": "iou" }),
                "/kind",
                r#"one of "cash", "card""#,
            ),
            (json!({}), "/kind", "required"),
        ] {
            assert_single_violation(&app, &schema, &payload, pointer, text).await;
        }
    }
}

#[tokio::test]
async fn union_violation_without_discriminator_is_in_closest_branch() {
    let app = TestApp::start().await;
    let timestamp =
        json!({ "anyOf": [{ "type": "null" }, { "type": "string", "format": "date-time" }] });
    let schema = json!({
        "items": {
            "oneOf": [
                { "type": "string" },
                { "type": "object", "required": ["url"] },
                { "type": "object", "required": ["at"], "properties": { "at": timestamp } },
            ],
        },
    });

    for (payload, pointer, text) in [
        (
            json!([{ "at": "2027-03-04T05:06:07" }]),
            "/0/at",
            "offset is missing",
        ),
        (
            json!([{ "at": 1 }]),
            "/0/at",
            r#""null"; value is not of type "string""#,
        ),
        (
            json!([{}]),
            "/0",
            r#""url" is a required property; at "/0/at""#,
        ),
        (
            json!([1]),
            "/0",
            r#""string"; value is not of type "object""#,
        ),
    ] {
        assert_single_violation(&app, &schema, &payload, pointer, text).await;
    }
}

#[tokio::test]
async fn union_violations_are_limited() {
    let app = TestApp::start().await;
    let strings = json!({ "anyOf": [{ "type": "null" }, { "items": { "type": "string" } }] });
    let schema = json!({ "items": strings });

    let violations = list_violations(&app, &schema, &json!(vec![vec![1; 70]; 3])).await;

    assert_eq!(violations.len(), 100);
}
