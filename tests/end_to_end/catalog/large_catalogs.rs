//! The size limits of applying a catalog.

use serde_json::{Value, json};

use super::source_files::{NO_DIFFERENCES, create_catalog, run_catalog, start_with_empty_catalog};
use crate::support::{TestApp, assert_contains, build_definition};

const APPLY_CATALOG: &str =
    "mutation($input: ApplyCatalogInput!) { applyCatalog(input: $input) { name } }";

fn build_long_enum_definition(value_count: usize) -> Value {
    build_definition("a", "1", json!({ "enum": vec![0; value_count] }))
}

#[tokio::test]
async fn catalog_of_20_mebibytes_is_applied() {
    let app = start_with_empty_catalog().await;
    let body = json!({ "content": { "application/json": { "schema": { "$ref": "large.json" } } } });
    let mut document = json!({ "openapi": "3.1.0", "info": { "version": "1" } });
    for index in 0..80 {
        document["webhooks"][format!("type.{index}")] = json!({ "post": { "requestBody": body } });
    }
    let schema = json!({ "description": "a".repeat(256 << 10) });
    let directory = create_catalog(&[("api.json", &document), ("large.json", &schema)]);

    run_catalog(&app, "apply", &directory)
        .await
        .assert_success();

    assert_eq!(
        run_catalog(&app, "check", &directory).await.stdout,
        NO_DIFFERENCES
    );
}

#[tokio::test]
async fn only_catalog_scope_allows_a_body_over_16_mebibytes() {
    let app = TestApp::start().await;
    let body = format!(r#"{{"query": "{{ __typename }}"{}}}"#, " ".repeat(16 << 20));

    for (scope, expected) in [
        ("CATALOG", "__typename"),
        ("PUBLISH", "limit of 16777216 bytes"),
    ] {
        let client = app.operator.create_service_client(&[scope]).await;
        assert_contains(&client.post("/graphql", body.clone()).await.body, expected);
    }
}

#[tokio::test]
async fn body_with_too_many_values_is_rejected() {
    let app = TestApp::start().await;
    let variables = json!({ "input": { "definitions": [build_long_enum_definition(1_000_000)] } });

    let response = app.operator.send_graphql(APPLY_CATALOG, variables).await;

    assert_contains(&response.to_string(), "limit of 1000000 JSON values");
}

#[tokio::test]
async fn definition_strings_with_too_many_values_are_rejected() {
    let app = TestApp::start().await;
    let definition = build_long_enum_definition(2_000_000).to_string();
    let variables = json!({ "input": { "definitions": [definition] } });

    let response = app.operator.send_graphql(APPLY_CATALOG, variables).await;

    assert_contains(&response.to_string(), "limit of 2000000 JSON values");
}
