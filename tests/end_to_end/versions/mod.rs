//! Several versions of one event type: publishing them, pinning them and changing the current one.

mod command_line;
mod current_version;
mod delivery;
mod payloads;
mod pins;

use serde_json::{Value, json};

use crate::support::{
    Endpoint, MockReceiver, TestApp, Workspace, as_str, build_definition, merge_json,
};

const NAME: &str = "invoice.paid";

/// Returns a payload that is valid for `version` only, because each has another required field.
fn build_invoice(version: &str) -> Value {
    json!({ format!("total{version}"): 5 })
}

fn build_version(version: &str, overrides: Value) -> Value {
    let field = format!("total{version}");
    let schema = json!({ "required": [field], "properties": { field: { "type": "integer" } } });
    let mut definition = build_definition(NAME, version, schema);
    definition["examples"] = json!([build_invoice(version)]);
    merge_json(definition, overrides)
}

/// Starts a server with versions 1 and 2 of [`NAME`], of which 1 is current.
async fn start_app() -> (TestApp, Workspace) {
    let app = TestApp::start().await;
    for version in ["1", "2"] {
        let definition = build_version(version, json!({}));
        app.operator.register_event_type(&definition).await;
    }
    let workspace = app.create_workspace().await;
    (app, workspace)
}

/// Makes `version` current with `pinExistingEndpoints`.
async fn make_current(app: &TestApp, version: &str) {
    let overrides = json!({ "current": true, "pinExistingEndpoints": true });
    let definition = build_version(version, overrides);
    app.operator.register_event_type(&definition).await;
}

/// Builds the endpoint fields that pin `version`.
fn build_pin(version: &str) -> Value {
    json!({ "eventVersions": [{ "eventType": NAME, "version": version }] })
}

/// Builds an event with a payload for each of `versions`.
fn build_event(workspace: &Workspace, versions: &[&str]) -> Value {
    let mut payloads = json!({});
    for version in versions {
        payloads[version] = build_invoice(version);
    }
    json!({ "workspaceId": workspace.id, "eventType": NAME, "payloads": payloads })
}

async fn publish_event(workspace: &Workspace, event: &Value) -> String {
    let response = workspace.operator.post_events(event).await;
    assert_eq!(response.status, 202, "{}", response.body);
    as_str(&response.parse_json()["id"]).to_owned()
}

async fn publish_versions(workspace: &Workspace, versions: &[&str]) -> String {
    publish_event(workspace, &build_event(workspace, versions)).await
}

/// Waits for the next request, and asserts that its header and its body have `version`.
async fn expect_version(receiver: &mut MockReceiver, version: &str) {
    let request = receiver.wait_for_next_request().await;
    assert_eq!(request.get_header("x-hookyard-event-version"), version);
    assert_eq!(request.parse_json(), build_invoice(version));
}

/// Returns the version of [`NAME`] that the endpoint pins, or null.
async fn query_pin(workspace: &Workspace, endpoint: &Endpoint) -> Value {
    let selection = "eventVersions { version }";
    let fields = workspace.query_endpoint(endpoint, selection).await;
    fields["eventVersions"][0]["version"].clone()
}
