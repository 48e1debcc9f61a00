//! Setting an endpoint's pins, and the operator's view of them.

use serde_json::{Value, json};

use super::{NAME, build_pin, build_version, make_current, query_pin, start_app};
use crate::support::{Client, UNUSED_URL, assert_contains, collect_field};

const PRUNE_CATALOG: &str = "
    mutation($definitions: [JSON!]!) {
        applyCatalog(input: { definitions: $definitions, prune: true }) { kind }
    }";

/// Returns the number of endpoints that pin each version, and their ids.
async fn query_usage(client: &Client, version: &str) -> (Value, Value) {
    let query = "
        query($name: String!, $version: String!) {
            me {
                ... on Operator {
                    versionUsage(eventType: $name) { pinnedEndpointCount }
                    pinnedEndpoints(eventType: $name, version: $version) { data { id } }
                }
            }
        }";
    let variables = json!({ "name": NAME, "version": version });
    let me = client.expect_data(query, variables).await;
    (
        collect_field(&me["versionUsage"], "pinnedEndpointCount"),
        collect_field(&me["pinnedEndpoints"]["data"], "id"),
    )
}

#[tokio::test]
async fn patch_replaces_keeps_or_clears_pins() {
    let (_app, workspace) = start_app().await;
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, build_pin("1"))
        .await;

    for (patch, expected) in [
        (build_pin("2"), json!("2")),
        (json!({ "description": "Billing" }), json!("2")),
        (json!({ "eventVersions": null }), Value::Null),
    ] {
        workspace.update_endpoint(&endpoint, patch).await;
        assert_eq!(query_pin(&workspace, &endpoint).await, expected);
    }
}

#[tokio::test]
async fn invalid_pin_is_rejected() {
    let (_app, workspace) = start_app().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;
    let pin = |name, version| json!({ "eventType": name, "version": version });

    for (pins, expected_message) in [
        (json!([pin("invoice.*", "1")]), "not in the catalog"),
        (json!([pin(NAME, "3")]), "whose versions are 1, 2"),
        (json!([pin(NAME, "1"), pin(NAME, "2")]), "more than once"),
    ] {
        let patch = json!({ "eventVersions": pins });
        let error = workspace.expect_update_error(&endpoint, patch).await;
        assert_eq!(error.field, "eventVersions");
        assert_contains(&error.message, expected_message);
    }
}

#[tokio::test]
async fn audit_log_names_the_new_pin() {
    let (_app, workspace) = start_app().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;

    workspace.update_endpoint(&endpoint, build_pin("2")).await;

    let fields = workspace.query_fields("auditLog { data { detail } }").await;
    let detail = &fields["auditLog"]["data"][0]["detail"];
    assert_eq!(detail, "Set eventVersions to [invoice.paid=2]");
}

#[tokio::test]
async fn usage_covers_own_and_automatic_pins() {
    let (app, workspace) = start_app().await;
    let first = workspace.create_endpoint(UNUSED_URL).await;
    let other_subscription = json!({ "eventTypes": ["task.*"] });
    workspace
        .create_endpoint_with(UNUSED_URL, other_subscription)
        .await;
    let explicit = workspace
        .create_endpoint_with(UNUSED_URL, build_pin("2"))
        .await;
    make_current(&app, "2").await;
    let second = workspace.create_endpoint(UNUSED_URL).await;
    make_current(&app, "3").await;
    workspace.create_endpoint(UNUSED_URL).await;
    let observer = app.operator.create_service_client(&["OBSERVE"]).await;

    for (version, expected_ids) in [
        ("1", json!([first.id])),
        ("2", json!([second.id, explicit.id])),
        ("3", json!([])),
    ] {
        let usage = query_usage(&observer, version).await;
        assert_eq!(usage, (json!([1, 2, 0]), expected_ids));
    }
}

#[tokio::test]
async fn version_can_be_deleted_only_after_its_last_pin_is_removed() {
    let (app, workspace) = start_app().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;
    make_current(&app, "2").await;
    let variables = json!({ "definitions": [build_version("2", json!({}))] });

    let error = app
        .operator
        .expect_error(PRUNE_CATALOG, variables.clone())
        .await;
    assert_eq!(error.code, "CONFLICT");
    assert_contains(&error.message, "invoice.paid version 1");

    let patch = json!({ "eventVersions": null });
    workspace.update_endpoint(&endpoint, patch).await;
    app.operator.expect_data(PRUNE_CATALOG, variables).await;
    let catalog = app.operator.query_catalog("versions { version }").await;
    assert_eq!(catalog, json!([{ "versions": [{ "version": "2" }] }]));
}

#[tokio::test]
async fn deleting_the_current_version_is_breaking_if_its_successor_is() {
    let (app, _) = start_app().await;
    let pinning = json!({ "current": true, "pinExistingEndpoints": true });

    for overrides in [json!({}), pinning] {
        let variables = json!({ "definitions": [build_version("2", overrides)] });
        let error = app.operator.expect_error(PRUNE_CATALOG, variables).await;
        assert_eq!(error.code, "BREAKING_CHANGE");
    }
}
