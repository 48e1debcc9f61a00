//! Registering, revising and deleting event types while servers are running.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    GraphqlError, REGISTER_EVENT_TYPE, Server, TestApp, UNUSED_URL, as_array, assert_contains,
    build_definition, collect_field, merge_json, send_request, wait_until,
};

const DELETE_EVENT_TYPE: &str = "mutation($name: String!) { deleteEventType(name: $name) }";

/// Builds a definition of `order.paid` whose required field `total` has the type `total_type`.
fn build_order_definition(version: &str, total_type: &str, overrides: Value) -> Value {
    let schema = json!({
        "required": ["total"],
        "properties": { "total": { "type": total_type } },
    });
    merge_json(build_definition("order.paid", version, schema), overrides)
}

/// Deletes the event type `name`.
async fn delete_event_type(app: &TestApp, name: &str) {
    app.operator
        .expect_data(DELETE_EVENT_TYPE, json!({ "name": name }))
        .await;
}

/// Attempts a deletion of the event type `name` that must be rejected, and returns the error.
async fn expect_deletion_error(app: &TestApp, name: &str) -> GraphqlError {
    app.operator
        .expect_error(DELETE_EVENT_TYPE, json!({ "name": name }))
        .await
}

#[tokio::test]
async fn revision_with_omitted_flag_keeps_stored_value() {
    let app = TestApp::start().await;
    let flags = json!({ "optIn": true, "envelope": true });
    app.operator
        .register_event_type(&build_order_definition("1", "integer", flags))
        .await;

    let revision = build_order_definition("1", "integer", json!({}));
    let event_type = app.operator.register_event_type(&revision).await;
    assert_eq!(event_type["optIn"], true);
}

#[tokio::test]
async fn breaking_revision_requires_force() {
    let app = TestApp::start().await;
    let flags = json!({ "optIn": true, "envelope": true });
    app.operator
        .register_event_type(&build_order_definition("1", "integer", flags))
        .await;

    for (mut revision, expected_message) in [
        (
            build_order_definition("1", "number", json!({})),
            "order.paid version 1: /total may now be a fractional number",
        ),
        (
            build_order_definition("1", "integer", json!({ "optIn": false })),
            "without optIn",
        ),
        (
            build_order_definition("2", "integer", json!({ "envelope": false })),
            "without envelope",
        ),
    ] {
        let error = app.operator.expect_registration_error(&revision).await;
        assert_eq!(error.code, "BREAKING_CHANGE");
        assert_contains(&error.message, expected_message);

        revision["force"] = json!(true);
        app.operator.register_event_type(&revision).await;
    }
}

#[tokio::test]
async fn catalog_change_propagates_to_every_server() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_server = Server::start_with_database(&app.database, &[]).await;
    // The server that made a change applies it immediately, and the other one eventually.
    let assert_publish_status = async |overrides: Value, expected_status: u16| {
        let order = json!({ "eventType": "order.paid", "payload": { "total": 5 } });
        let event = workspace.build_event_with(merge_json(order, overrides));
        let response = app.operator.post_events(&event).await;
        assert_eq!(response.status, expected_status, "event: {event}");
        wait_until("the other server to reload the catalog", async || {
            other_server.operator.post_events(&event).await.status == expected_status
        })
        .await;
    };

    let version_1 = build_order_definition("1", "integer", json!({}));
    tokio::join!(
        app.operator.register_event_type(&version_1),
        other_server.operator.register_event_type(&version_1)
    );
    let version_2 = build_order_definition("2", "string", json!({}));
    let event_type = app.operator.register_event_type(&version_2).await;
    assert_eq!(event_type["version"], "1");
    assert_eq!(
        collect_field(&event_type["versions"], "version"),
        json!(["1", "2"])
    );
    assert_publish_status(json!({}), 202).await;

    let promotion = merge_json(
        version_2,
        json!({ "current": true, "deprecated": true, "force": true }),
    );
    app.operator.register_event_type(&promotion).await;
    assert_publish_status(json!({}), 422).await;
    assert_publish_status(json!({ "version": "1" }), 202).await;

    delete_event_type(&app, "order.paid").await;
    assert_publish_status(json!({ "version": "1" }), 422).await;
}

#[tokio::test]
async fn event_type_deletion_when_repeated_returns_not_found() {
    let app = TestApp::start().await;
    app.operator
        .register_event_type(&build_order_definition("1", "integer", json!({})))
        .await;
    delete_event_type(&app, "order.paid").await;

    assert_eq!(
        expect_deletion_error(&app, "order.paid").await.code,
        "NOT_FOUND"
    );
}

#[tokio::test]
async fn event_type_deletion_is_rejected_while_event_is_held() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let held_event_id = workspace.publish_event_with(json!({ "hold": true })).await;

    let error = expect_deletion_error(&app, "task.running").await;
    assert_eq!(error.code, "CONFLICT");
    assert_contains(&error.message, "held");

    workspace.discard_event(&held_event_id).await;
    delete_event_type(&app, "task.running").await;
    assert_eq!(
        as_array(&app.anonymous.query_catalog("name").await).len(),
        5
    );
}

#[tokio::test]
async fn event_type_deletion_is_rejected_only_for_exact_subscription() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let subscription = json!({ "eventTypes": ["task.failed", "subtask.*"] });
    workspace
        .create_endpoint_with(UNUSED_URL, subscription)
        .await;

    let error = expect_deletion_error(&app, "task.failed").await;
    assert_eq!(error.code, "CONFLICT");
    assert_contains(&error.message, "an endpoint that lists it");

    delete_event_type(&app, "subtask.failed").await;
    assert_eq!(
        as_array(&app.anonymous.query_catalog("name").await).len(),
        5
    );
}

#[tokio::test]
async fn repeated_key_in_variables_is_rejected_by_name() {
    let app = TestApp::start().await;
    let definition = build_definition("order.paid", "1", json!({ "minimum": 1 }));
    let body = json!({ "query": REGISTER_EVENT_TYPE, "variables": { "input": definition } });
    let body = body
        .to_string()
        .replace(r#""minimum":1"#, r#""minimum":1,"minimum":0"#);

    let request = app.operator.build_request(Method::POST, "/graphql");
    let response = send_request(
        request
            .header("content-type", "application/json")
            .body(body),
    )
    .await;

    assert_eq!(response.status, 400);
    assert_contains(&response.body, r#"\"minimum\" is repeated"#);
}
