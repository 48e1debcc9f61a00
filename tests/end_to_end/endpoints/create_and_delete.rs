//! Creating and deleting endpoints.

use serde_json::{Value, json};

use crate::support::{CREATE_ENDPOINT, DELETE_ENDPOINT, MockReceiver, TestApp, UNUSED_URL, as_str};

#[tokio::test]
async fn create_with_only_url_uses_defaults() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;

    let variables = json!({ "input": { "url": format!(" {UNUSED_URL}\n") } });
    let created = workspace
        .admin
        .expect_data(CREATE_ENDPOINT, variables)
        .await;

    let endpoint = &created["endpoint"];
    assert_eq!(endpoint["url"], UNUSED_URL);
    assert_eq!(endpoint["description"], "");
    assert_eq!(endpoint["enabled"], true);
    assert_eq!(endpoint.get("eventTypes"), Some(&Value::Null));
    assert!(as_str(&endpoint["id"]).starts_with("ep_"));
    assert!(as_str(&created["signingSecret"]).starts_with("whsec_"));
    let created_at = chrono::DateTime::parse_from_rfc3339(as_str(&endpoint["createdAt"])).unwrap();
    assert_eq!(
        endpoint["updatedAt"],
        created_at.format("%Y-%m-%dT%H:%M:%S%.3fZ").to_string()
    );
}

#[tokio::test]
async fn create_with_repeated_filter_value_stores_it_once() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let filters = json!({
        "eventTypes": ["task.failed", "subtask.*", "task.failed"],
        "channels": ["a", "b c", "a"],
    });
    let endpoint = workspace.create_endpoint_with(UNUSED_URL, filters).await;

    let stored = workspace
        .query_endpoint(&endpoint, "eventTypes channels")
        .await;
    assert_eq!(stored["eventTypes"], json!(["task.failed", "subtask.*"]));
    assert_eq!(stored["channels"], json!(["a", "b c"]));
}

#[tokio::test]
async fn create_at_limit_of_10000_requires_deletion_first() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    app.database
        .execute_sql("UPDATE hookyard.workspaces SET endpoint_count = 9999")
        .await;
    let last_endpoint = workspace.create_endpoint(UNUSED_URL).await;

    let variables = json!({ "input": { "url": UNUSED_URL } });
    let error = workspace
        .admin
        .expect_error(CREATE_ENDPOINT, variables)
        .await;
    assert_eq!(error.code, "LIMIT_EXCEEDED");

    workspace.delete_endpoint(&last_endpoint).await;
    workspace.create_endpoint(UNUSED_URL).await;
}

#[tokio::test]
async fn delete_when_repeated_returns_not_found() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;

    assert_eq!(workspace.delete_endpoint(&endpoint).await, true);

    let error = workspace
        .admin
        .expect_error(DELETE_ENDPOINT, json!({ "id": endpoint.id }))
        .await;
    assert_eq!(error.code, "NOT_FOUND");
}

#[tokio::test]
async fn delete_discards_pending_deliveries() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_paused_endpoint(&receiver.url).await;
    workspace.publish_events(5).await;
    assert_eq!(app.database.count_rows("queue").await, 5);

    workspace.delete_endpoint(&endpoint).await;

    app.wait_for_empty_queue().await;
    assert_eq!(receiver.count_requests(), 0);
}
