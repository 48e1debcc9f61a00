//! `GET /openapi.json` and `hookyard catalog export --format openapi`.

use std::fs;

use jsonschema::Validator;
use reqwest::Method;
use serde_json::{Value, json};

use super::source_files::{NO_DIFFERENCES, create_catalog, run_catalog, start_with_empty_catalog};
use crate::support::{
    TestApp, assert_contains, build_definition, build_payload, create_temp_dir, merge_json,
    send_request,
};

/// Draft 7 schemas that 2020-12 writes differently, each with a valid and an invalid payload.
fn list_conversion_cases() -> Vec<[Value; 3]> {
    let cases = json!([
        [{ "items": [{ "type": "string" }], "additionalItems": false }, ["a"], ["a", "b"]],
        [{ "additionalItems": false, "items": { "type": "string" } }, ["a", "b"], [1]],
        [
            { "dependencies": { "a": ["b"], "c": { "required": ["d"] }, "e": ["f"] } },
            { "a": 1, "b": 1 },
            { "c": 1 },
        ],
        [{ "dependencies": { "a": ["b"] } }, { "b": 1 }, { "a": 1 }],
        [
            {
                "definitions": { "a/b": { "items": [{ "$ref": "#" }] }, "unused": false },
                "type": "array",
                "items": { "$ref": "#/definitions/a~1b" },
            },
            [[[]]],
            [[1]],
        ],
        [
            { "properties": { "a": { "items": [false] }, "b": { "$ref": "#/properties/a/items/0" } } },
            { "a": [] },
            { "b": 1 },
        ],
        [
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "$id": "https://example.com/order",
                "items": { "$ref": "total", "description": "The total." },
                "definitions": { "total": { "$id": "total", "type": "integer" } },
            },
            [1],
            ["1"],
        ],
        [
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "$ref": "#/definitions/total",
                "maximum": 1,
                "definitions": { "total": { "type": "integer" } },
            },
            2,
            "2",
        ],
    ]);
    serde_json::from_value(cases).unwrap()
}

async fn register_conversion_cases(app: &TestApp) {
    for (index, [schema, ..]) in list_conversion_cases().into_iter().enumerate() {
        let definition = build_definition(&format!("case.{index}"), "1", schema);
        app.operator.register_event_type(&definition).await;
    }
}

/// Registers `order.paid`, whose version 1 is an integer and whose current version 2 is positive.
async fn register_two_versions(app: &TestApp) {
    let first = build_definition("order.paid", "1", json!({ "type": "integer" }));
    let second = build_definition(
        "order.paid",
        "2",
        json!({ "type": "integer", "minimum": 1 }),
    );
    let flags = json!({ "current": true, "deprecated": true, "examples": [1, 2] });
    app.operator.register_event_type(&first).await;
    app.operator
        .register_event_type(&merge_json(second, flags))
        .await;
}

async fn fetch_document(app: &TestApp) -> Value {
    app.anonymous.get("/openapi.json").await.parse_json()
}

/// Compiles the request body of `path_item` as 2020-12.
fn compile_request_body(document: &Value, path_item: &Value) -> Validator {
    let schema = &path_item["post"]["requestBody"]["content"]["application/json"]["schema"];
    let root = json!({ "allOf": [schema], "components": document["components"] });
    jsonschema::draft202012::new(&root).unwrap()
}

#[tokio::test]
async fn webhook_schema_has_the_same_meaning_in_2020_12() {
    let app = start_with_empty_catalog().await;
    register_conversion_cases(&app).await;

    let document = fetch_document(&app).await;

    for (index, [schema, valid, invalid]) in list_conversion_cases().iter().enumerate() {
        let webhook = &document["webhooks"][format!("case.{index}")];
        let validator = compile_request_body(&document, webhook);
        assert!(validator.is_valid(valid), "{schema}");
        assert!(!validator.is_valid(invalid), "{schema}");
    }
}

#[tokio::test]
async fn exported_document_reproduces_the_catalog() {
    let app = TestApp::start().await;
    register_conversion_cases(&app).await;
    register_two_versions(&app).await;
    let opt_in = merge_json(
        build_definition("order_paid", "1", json!(true)),
        json!({ "optIn": true }),
    );
    app.operator.register_event_type(&opt_in).await;
    let directory = create_temp_dir();
    let path = directory.path().join("events.json");
    run_catalog(&app, "export --format openapi", &path)
        .await
        .assert_success();

    let copy = start_with_empty_catalog().await;
    run_catalog(&copy, "apply", &path).await.assert_success();

    let selection = "name version envelope optIn deprecated
                     versions { version description status taskTypes payloadSchema examples }";
    assert_eq!(
        copy.anonymous.query_catalog(selection).await,
        app.anonymous.query_catalog(selection).await
    );
    assert_eq!(
        run_catalog(&app, "check", &path).await.stdout,
        NO_DIFFERENCES
    );
}

#[tokio::test]
async fn edit_to_an_exported_reference_is_not_overridden() {
    let app = start_with_empty_catalog().await;
    register_conversion_cases(&app).await;
    let mut document = fetch_document(&app).await;
    let schemas = &mut document["components"]["schemas"];
    schemas["Text"] = json!({ "type": "string" });
    schemas["Case6V1"]["items"]["$ref"] = json!("#/components/schemas/Text");

    let output = run_catalog(&app, "check", create_catalog(&[("api.json", &document)])).await;

    assert_contains(
        &output.stdout,
        "case.6 version 1: revised (payloadSchema)\n  breaking:",
    );
}

#[tokio::test]
async fn export_over_a_different_document_requires_force() {
    let app = TestApp::start().await;
    let directory = create_catalog(&[("openapi.json", &"local")]);

    let output = run_catalog(&app, "export --format openapi", &directory).await;

    output.assert_failure("openapi.json would be replaced");
    let contents = fs::read_to_string(directory.path().join("openapi.json")).unwrap();
    assert_eq!(contents, "local");
}

#[tokio::test]
async fn publish_schema_relates_payloads_to_versions() {
    let app = start_with_empty_catalog().await;
    register_two_versions(&app).await;

    let document = fetch_document(&app).await;

    let validator = compile_request_body(&document, &document["paths"]["/events"]);
    for (fields, is_valid) in [
        (json!({ "payload": 1 }), true),
        (json!({ "payload": 0 }), false),
        (json!({ "payload": 0, "version": "1" }), true),
        (json!({ "payload": 1, "version": "3" }), false),
        (json!({ "payloads": { "1": 0, "2": 1 } }), true),
        (json!({ "payloads": { "1": 0 } }), false),
        (json!({ "payloads": { "2": 1 }, "payload": 1 }), false),
    ] {
        let event = merge_json(
            json!({ "workspaceId": "a", "eventType": "order.paid" }),
            fields,
        );
        assert_eq!(validator.is_valid(&event), is_valid, "{event}");
        assert_eq!(validator.is_valid(&json!([event])), is_valid, "{event}");
    }
}

#[tokio::test]
async fn envelope_fields_are_required_only_of_the_delivered_payload() {
    let app = start_with_empty_catalog().await;
    let schema = json!({
        "allOf": [{ "$ref": "#/definitions/envelope" }],
        "definitions": { "envelope": { "required": ["event", "taskId"] } },
    });
    let definition = merge_json(
        build_definition("a", "1", schema),
        json!({ "envelope": true }),
    );
    app.operator.register_event_type(&definition).await;

    let document = fetch_document(&app).await;

    let publish = compile_request_body(&document, &document["paths"]["/events"]);
    let build_event = |payload| json!({ "workspaceId": "a", "eventType": "a", "payload": payload });
    assert!(publish.is_valid(&build_event(build_payload())));
    assert!(!publish.is_valid(&build_event(json!({}))));
    let delivery = compile_request_body(&document, &document["webhooks"]["a"]);
    assert!(!delivery.is_valid(&build_payload()));
}

#[tokio::test]
async fn each_version_has_a_webhook_with_its_version_header() {
    let env_vars = [("HOOKYARD_CATALOG", ""), ("HOOKYARD_BRAND", "Acme Pay")];
    let app = TestApp::start_with_env(&env_vars).await;
    register_two_versions(&app).await;

    let document = fetch_document(&app).await;

    for (key, version) in [("order.paid@1", "1"), ("order.paid", "2")] {
        let header = &document["webhooks"][key]["post"]["parameters"][0];
        assert_eq!(header["name"], "X-Acme-Pay-Event-Version");
        assert_eq!(header["schema"]["const"], version);
    }
}

#[tokio::test]
async fn etag_is_valid_until_the_catalog_changes() {
    let app = TestApp::start().await;
    let first = app.anonymous.get("/openapi.json").await;
    let send_conditional_get = || {
        let request = app.anonymous.build_request(Method::GET, "/openapi.json");
        send_request(request.header("if-none-match", first.get_header("etag")))
    };
    assert_eq!(send_conditional_get().await.status, 304);

    register_two_versions(&app).await;

    assert_contains(&send_conditional_get().await.body, "order.paid");
}
