//! Uncommon parts of the query language.

use serde_json::json;

use crate::support::{TestApp, UNUSED_URL};

#[tokio::test]
async fn unicode_escapes_are_decoded() {
    let app = TestApp::start().await;
    let mutation = r#"mutation {
        createWorkspace(input: { name: "\uD83D\uDE00 \u{1F600} \u00e9" }) { name }
    }"#;
    let created = app.operator.expect_data(mutation, json!({})).await;
    assert_eq!(created["name"], "😀 😀 é");
}

#[tokio::test]
async fn unpaired_surrogate_is_rejected() {
    let app = TestApp::start().await;
    let query = r#"{ __type(name: "\uD83D") { name } }"#;
    let error = app.anonymous.expect_error(query, json!({})).await;
    error.assert_invalid_input("query", "surrogate");
}

#[tokio::test]
async fn variable_type_can_contain_whitespace() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mutation = "mutation($url: String !, $channels: [ String! ] !) {
        createWebhookEndpoint(input: { url: $url, channels: $channels }) { endpoint { channels } }
    }";
    let variables = json!({ "url": UNUSED_URL, "channels": ["eu"] });
    let created = workspace.admin.expect_data(mutation, variables).await;
    assert_eq!(created["endpoint"]["channels"], json!(["eu"]));
}

#[tokio::test]
async fn introspection_has_is_one_of() {
    let app = TestApp::start().await;
    let query = r#"{ __type(name: "CreateWorkspaceInput") { isOneOf } }"#;
    let input_type = app.anonymous.expect_data(query, json!({})).await;
    assert_eq!(input_type, json!({ "isOneOf": false }));
}
