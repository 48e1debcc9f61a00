//! Applying the webhooks of an OpenAPI document.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::source_files::{
    apply_and_get_schema, apply_and_query, create_catalog, load_catalog, run_catalog,
    start_with_empty_catalog,
};
use crate::support::{TestApp, assert_contains, collect_field, merge_json};

const OPENAPI_3_0_DOCUMENT: &str = "
openapi: 3.0.3
info: { title: Billing, version: 2.4.1 }
x-webhooks:
  refund.created:
    post:
      summary: A refund was created.
      requestBody: { $ref: '#/components/requestBodies/Refund' }
components:
  requestBodies:
    Refund:
      content:
        application/json; charset=utf-8:
          schema: { $ref: 'schemas/refund.yaml' }
";

/// Builds a webhook that accepts integers, with `fields` added to its operation.
fn build_webhook(fields: Value) -> Value {
    let content = json!({ "application/json": { "schema": { "type": "integer" } } });
    json!({ "post": merge_json(json!({ "requestBody": { "content": content } }), fields) })
}

fn build_document(version: &str, webhooks: Value) -> Value {
    let mut document = json!({ "openapi": "3.1.0", "info": { "version": version } });
    document["webhooks"] = webhooks;
    document
}

fn create_document(webhooks: Value) -> TempDir {
    create_catalog(&[("api.json", &build_document("1", webhooks))])
}

fn create_openapi_3_0_document() -> TempDir {
    create_catalog(&[
        ("api.yaml", &OPENAPI_3_0_DOCUMENT),
        (
            "schemas/refund.yaml",
            &"{ type: integer, nullable: true, example: 5 }",
        ),
    ])
}

#[tokio::test]
async fn catalog_setting_loads_a_document() {
    let directory = create_openapi_3_0_document();
    let path = directory.path().join("api.yaml");

    let app = TestApp::start_with_env(&[("HOOKYARD_CATALOG", path.to_str().unwrap())]).await;

    let expected = json!([{
        "name": "refund.created",
        "version": "2",
        "description": "A refund was created.",
        "examples": [5],
    }]);
    let selection = "name version description examples";
    assert_eq!(app.anonymous.query_catalog(selection).await, expected);
}

#[tokio::test]
async fn nullable_in_a_referenced_file_allows_null() {
    let schema = apply_and_get_schema(create_openapi_3_0_document()).await;

    assert_eq!(schema["type"], json!(["integer", "null"]));
}

#[tokio::test]
async fn each_document_in_a_directory_adds_its_version() {
    let webhooks = json!({ "a": build_webhook(json!({})) });
    let directory = create_catalog(&[
        ("1.json", &build_document("v1.9", webhooks.clone())),
        ("2.json", &build_document("2027-01-04", webhooks)),
    ]);

    let catalog = apply_and_query(&directory, "versions { version }").await;

    let versions = collect_field(&catalog[0]["versions"], "version");
    assert_eq!(versions, json!(["1", "2027-01-04"]));
}

#[tokio::test]
async fn version_flag_applies_to_webhooks_without_their_own_version() {
    let app = start_with_empty_catalog().await;
    let directory = create_document(json!({
        "a": build_webhook(json!({})),
        "b": build_webhook(json!({ "x-hookyard": { "version": 3 } })),
    }));

    run_catalog(&app, "apply --event-version 7", &directory)
        .await
        .assert_success();

    let catalog = app.anonymous.query_catalog("version").await;
    assert_eq!(collect_field(&catalog, "version"), json!(["7", "3"]));
}

#[tokio::test]
async fn extension_at_the_top_of_a_document_sets_defaults() {
    let webhooks = json!({
        "a": build_webhook(json!({})),
        "b": build_webhook(json!({ "x-hookyard": { "optIn": false } })),
    });
    let mut document = build_document("1", webhooks);
    document["x-hookyard"] = json!({ "optIn": true });

    let catalog = apply_and_query(create_catalog(&[("api.json", &document)]), "optIn").await;

    assert_eq!(collect_field(&catalog, "optIn"), json!([true, false]));
}

#[tokio::test]
async fn type_is_deprecated_only_if_all_its_versions_are() {
    let extension = json!({ "name": "a", "version": "2" });
    let directory = create_document(json!({
        "a": build_webhook(json!({ "deprecated": true })),
        "a-v2": build_webhook(json!({ "x-hookyard": extension })),
        "b": build_webhook(json!({ "deprecated": true })),
    }));

    let catalog = apply_and_query(&directory, "deprecated").await;

    assert_eq!(collect_field(&catalog, "deprecated"), json!([false, true]));
}

#[tokio::test]
async fn each_invalid_name_is_reported_with_a_mapping() {
    let directory = create_document(json!({
        "orders/paid": build_webhook(json!({})),
        "New Pet": build_webhook(json!({})),
    }));

    let output = load_catalog(&directory).await;

    output.assert_failure("--rename 'orders/paid=orders.paid'");
    assert_contains(&output.stderr, "--rename 'New Pet=New.Pet'");
}

#[tokio::test]
async fn rename_flag_maps_a_webhook_to_a_name() {
    let app = start_with_empty_catalog().await;
    let directory = create_document(json!({ "orders/paid": build_webhook(json!({})) }));

    run_catalog(&app, "apply --rename orders/paid=order.paid", &directory)
        .await
        .assert_success();

    assert_eq!(
        app.anonymous.query_catalog("name").await[0]["name"],
        "order.paid"
    );
}

#[tokio::test]
async fn example_that_does_not_match_is_skipped_with_a_warning() {
    let app = start_with_empty_catalog().await;
    let mut webhook = build_webhook(json!({}));
    webhook["post"]["requestBody"]["content"]["application/json"]["examples"] =
        json!({ "outdated": { "value": "5" }, "valid": { "value": 5 } });

    let output = run_catalog(&app, "apply", create_document(json!({ "a": webhook }))).await;

    assert_contains(
        &output.stderr,
        "examples.outdated does not match the schema",
    );
    assert_eq!(
        app.anonymous.query_catalog("examples").await[0]["examples"],
        json!([5])
    );
}

#[tokio::test]
async fn unusable_webhook_is_reported_with_the_cause() {
    let xml_body = json!({ "requestBody": { "content": { "application/xml": {} } } });
    for (webhook, expected_message) in [
        (json!({ "get": {} }), "no post operation"),
        (
            build_webhook(xml_body),
            "no requestBody with application/json",
        ),
        (json!({ "$ref": "#/webhooks/a" }), "a cycle"),
        (
            build_webhook(json!({ "x-hookyard": { "optin": true } })),
            "optin",
        ),
    ] {
        let output = load_catalog(create_document(json!({ "a": webhook }))).await;

        output.assert_failure("webhook \"a\"");
        assert_contains(&output.stderr, expected_message);
    }
}

#[tokio::test]
async fn document_without_webhooks_is_rejected() {
    let directory = create_document(json!({}));

    load_catalog(&directory)
        .await
        .assert_failure("defines no event type");
}
