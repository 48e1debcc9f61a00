//! JSON Schema support: accepted schemas, and bounds on the cost of validation.

use serde_json::{Value, json};

use crate::support::{HttpResponse, TestApp, assert_contains, build_definition, merge_json};

/// Builds a schema of `length` definitions that each refer to the next, ending in `last_schema`.
///
/// `build_link` receives the `$ref` to the next definition and returns the current one.
fn build_reference_chain(
    length: usize,
    build_link: impl Fn(Value) -> Value,
    last_schema: Value,
) -> Value {
    let build_reference = |index: usize| json!({ "$ref": format!("#/definitions/{index}") });
    let mut definitions = json!({});
    for index in 0..length {
        definitions[index.to_string()] = build_link(build_reference(index + 1));
    }
    definitions[length.to_string()] = last_schema;
    merge_json(build_reference(0), json!({ "definitions": definitions }))
}

/// Builds a JSON array of about 1 MB that repeats `element`.
fn build_large_array(element: &str) -> String {
    let element_count = 1_000_000 / (element.len() + 1);
    format!("[{}]", vec![element; element_count].join(","))
}

/// Publishes the JSON text `payload` as `event_type` in the operator's workspace.
async fn post_payload(app: &TestApp, event_type: &str, payload: &str) -> HttpResponse {
    let body =
        format!(r#"{{"workspaceId":"@operator","eventType":"{event_type}","payload":{payload}}}"#);
    app.operator.post("/events", body).await
}

#[tokio::test]
async fn draft_7_keywords_are_enforced() {
    let app = TestApp::start().await;
    let schema_with_ids = json!({
        "$id": "https://schemas.example/order.json",
        "items": [{ "$ref": "line.json" }, { "$ref": "#count" }],
        "definitions": {
            "line": { "$id": "line.json", "type": "string" },
            "count": { "$id": "#count", "type": "integer" },
        },
    });
    let cases = [
        (json!({ "not": { "type": "string" } }), "null", "\"\""),
        (json!({ "const": "a\0" }), r#""a\u0000""#, "\"a\""),
        (schema_with_ids, r#"["a", 1]"#, r#"["a", "b"]"#),
        (
            json!({ "$ref": "http://json-schema.org/draft-07/schema#" }),
            r#"{"type": "null"}"#,
            r#"{"type": 1}"#,
        ),
        (
            json!({ "pattern": "^(?!\\.)(?=.*@)" }),
            "\"a@b\"",
            "\".a@b\"",
        ),
        (
            json!({ "format": "date" }),
            "\"2028-02-29\"",
            "\"2027-02-29\"",
        ),
        (json!({ "format": "uuid" }), "1", "\"1\""),
        (json!({ "items": false }), "[]", "[1]"),
    ];
    for (index, (schema, valid_payload, invalid_payload)) in cases.into_iter().enumerate() {
        let name = format!("case.{index}");
        let definition = build_definition(&name, "1", schema.clone());
        app.operator.register_event_type(&definition).await;

        let response = post_payload(&app, &name, valid_payload).await;
        assert_eq!(response.status, 202, "schema: {schema}");
        let response = post_payload(&app, &name, invalid_payload).await;
        assert_eq!(response.status, 422, "schema: {schema}");
    }
}

#[tokio::test]
async fn false_schema_rejects_payload() {
    let app = TestApp::start().await;
    app.operator
        .register_event_type(&build_definition("nothing", "1", json!(false)))
        .await;

    let response = post_payload(&app, "nothing", "null").await;
    assert_eq!(response.parse_json()["error"], "invalid_payload");
}

#[tokio::test]
async fn registration_with_invalid_schema_is_rejected() {
    let app = TestApp::start().await;
    for (schema, expected_message) in [
        (json!(1), "not valid Draft 7"),
        (
            json!({ "properties": { "a": { "minLength": -1 } } }),
            "/properties/a/minLength",
        ),
        (json!({ "pattern": "(" }), "/pattern"),
        (
            json!({ "$schema": "http://json-schema.org/draft-04/schema#" }),
            "must be Draft 7, 2019-09 or 2020-12",
        ),
        (json!({ "requierd": ["a"] }), "Did you mean \"required\"?"),
        (
            json!({ "contains": true, "maxContains": 2 }),
            "\"/maxContains\", which cannot be converted",
        ),
        (
            json!({ "$ref": "#/definitions/missing" }),
            "/definitions/missing",
        ),
        (json!({ "$ref": "other.json" }), "other.json"),
        (
            json!({ "$ref": "http://json-schema.org/draft-04/schema#" }),
            "draft-04",
        ),
        (json!({ "$ref": "#" }), "cycle"),
        (
            json!({ "anyOf": [{ "type": "string" }, { "not": { "$ref": "#" } }] }),
            "cycle",
        ),
        (
            build_reference_chain(5000, |next| next, json!(true)),
            "nested subschemas",
        ),
    ] {
        let definition = build_definition("a.b", "1", schema);
        let error = app.operator.expect_registration_error(&definition).await;
        error.assert_invalid_input("payloadSchema", expected_message);
    }
}

#[tokio::test]
async fn registration_with_invalid_example_is_rejected() {
    let app = TestApp::start().await;
    let mut definition = build_definition("a.b", "1", json!({ "type": "string" }));
    definition["examples"] = json!(["a", 1]);

    let error = app.operator.expect_registration_error(&definition).await;
    error.assert_invalid_input("examples", "examples[1]");
}

#[tokio::test]
async fn pattern_with_lookaround_is_enforced_on_long_string() {
    let app = TestApp::start().await;
    let schema = json!({ "items": { "pattern": r"^(?:(?!--).)*\b(?<!x)$" } });
    let definition = build_definition("a.b", "1", schema);
    app.operator.register_event_type(&definition).await;
    let text = "a-b".repeat(10_000);

    let response = post_payload(&app, "a.b", &json!([text]).to_string()).await;
    assert_eq!(response.status, 202);
    let response = post_payload(&app, "a.b", &json!([text + "--a"]).to_string()).await;
    assert_eq!(response.status, 422);
    assert_contains(&response.body, "/0");
    assert_contains(&response.body, "does not match");
}

#[tokio::test]
async fn each_value_of_repeated_key_is_validated() {
    let app = TestApp::start().await;
    let schema = json!({ "items": { "properties": { "total": { "type": "integer" } } } });
    let definition = build_definition("a.b", "1", schema);
    app.operator.register_event_type(&definition).await;
    let too_many_values = format!("{{{}}}", [r#""total":1"#; 9].join(","));

    for (item, expected_status, expected_text) in [
        (r#"{"total":1,"total":2}"#, 202, "msg_"),
        (r#"{"total":"1","total":2}"#, 422, "/0/total"),
        (
            r#"{"total":1,"tot\u0061l":null,"total":2}"#,
            422,
            "/0/total",
        ),
        (&too_many_values, 422, "more than 8 values"),
    ] {
        let response = post_payload(&app, "a.b", &format!("[{item}]")).await;
        assert_eq!(response.status, expected_status, "item: {item}");
        assert_contains(&response.body, expected_text);
    }
}

#[tokio::test]
async fn validation_with_pathological_input_terminates() {
    let app = TestApp::start().await;
    let root = json!({ "$ref": "#" });
    let string_schema = json!({ "type": "string" });
    let nested_arrays = format!("{}1{}", "[".repeat(120), "]".repeat(120));
    let property_names: Vec<_> = (0..100).map(|index| index.to_string()).collect();
    let ranges: Vec<_> = (0..3000)
        .map(|bound| json!({ "minimum": bound, "maximum": bound }))
        .collect();

    for (schema, payload, expected_status, expected_text) in [
        (
            json!({ "pattern": "^(a+)+$" }),
            format!("\"{}!\"", "a".repeat(100_000)),
            422,
            "does not match",
        ),
        (
            json!({ "not": { "pattern": "^((?=a)a+)+$" } }),
            format!("\"{}!\"", "a".repeat(100)),
            422,
            "timed out",
        ),
        (
            json!({ "pattern": "^(?:(?=[ab]*c)[ab])*c$" }),
            format!("\"{}c\"", "a".repeat(900_000)),
            422,
            "timed out",
        ),
        (
            json!({ "items": { "pattern": "^((?=a)a+)+$|!" } }),
            build_large_array("\"aaaaaaaaa!\""),
            422,
            "timed out",
        ),
        (
            build_reference_chain(
                30,
                |next| json!({ "anyOf": [next, next] }),
                string_schema.clone(),
            ),
            "1".into(),
            422,
            "too many violations",
        ),
        (
            build_reference_chain(
                30,
                |next| json!({ "allOf": [next, next] }),
                string_schema.clone(),
            ),
            "1".into(),
            422,
            "not of type",
        ),
        (
            build_reference_chain(
                30,
                |next| json!({ "anyOf": [next, false] }),
                json!({ "type": "array", "items": root }),
            ),
            nested_arrays.clone(),
            422,
            "",
        ),
        (
            json!({
                "type": "array",
                "anyOf": [{ "items": root }, { "items": root, "minItems": 1 }],
            }),
            nested_arrays,
            422,
            "too many violations",
        ),
        (
            json!({ "items": { "required": property_names } }),
            build_large_array("{}"),
            422,
            "/0/0",
        ),
        (
            json!({ "items": { "oneOf": ranges } }),
            build_large_array("1"),
            422,
            "timed out",
        ),
        (
            build_reference_chain(5000, |next| json!({ "items": next }), string_schema),
            "[1]".into(),
            202,
            "msg_",
        ),
    ] {
        let mut definition = build_definition("pathological", "1", schema);
        definition["force"] = json!(true);
        app.operator.register_event_type(&definition).await;

        let response = post_payload(&app, "pathological", &payload).await;
        assert_eq!(response.status, expected_status);
        assert_contains(&response.body, expected_text);
    }
}
