//! Deduplication by idempotency key.

use std::collections::HashSet;

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::{
    Server, TestApp, Workspace, as_str, assert_contains, build_payload_with, collect_field,
    merge_json,
};

/// Builds an event with the idempotency key `key`.
fn build_keyed_event(workspace: &Workspace, key: &str) -> Value {
    workspace.build_event_with(json!({ "idempotencyKey": key }))
}

#[tokio::test]
async fn repeated_key_returns_original_event() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let event_id = workspace
        .publish_event_with(json!({ "idempotencyKey": "a" }))
        .await;

    let response = workspace
        .post_event_with(json!({ "idempotencyKey": "a" }))
        .await;

    assert_eq!(response.status, 200);
    assert_eq!(
        response.parse_json(),
        json!({ "id": event_id, "duplicate": true })
    );
    assert_eq!(app.database.count_rows("events").await, 1);
}

#[tokio::test]
async fn same_key_in_other_workspace_creates_new_event() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_workspace = app.create_workspace().await;

    let first_id = workspace
        .publish_event_with(json!({ "idempotencyKey": "a" }))
        .await;
    let second_id = other_workspace
        .publish_event_with(json!({ "idempotencyKey": "a" }))
        .await;

    assert_ne!(second_id, first_id);
    assert_eq!(app.database.count_rows("events").await, 2);
}

#[tokio::test]
async fn repeated_key_in_batch_is_deduplicated() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace
        .publish_event_with(json!({ "idempotencyKey": "a" }))
        .await;

    let batch = ["a", "b", "b"].map(|key| build_keyed_event(&workspace, key));
    let results = app.operator.post_events(&json!(batch)).await.parse_json();

    assert_eq!(
        collect_field(&results, "duplicate"),
        json!([true, false, true])
    );
    assert_eq!(results[1]["id"], results[2]["id"]);
    assert_eq!(app.database.count_rows("events").await, 2);
}

#[tokio::test]
async fn repeated_key_with_different_content_rejects_whole_batch() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace
        .publish_event_with(json!({ "idempotencyKey": "a" }))
        .await;

    for overrides in [
        json!({ "version": "2" }),
        json!({ "hold": true }),
        json!({ "channels": ["c"] }),
        json!({ "payload": {} }),
    ] {
        let conflicting_event = merge_json(build_keyed_event(&workspace, "a"), overrides);
        let batch = json!([build_keyed_event(&workspace, "c"), conflicting_event]);
        let response = app.operator.post_events(&batch).await;
        assert_eq!(response.status, 409);
        assert_eq!(response.parse_json()["error"], "idempotency_conflict");
    }
    assert_eq!(app.database.count_rows("events").await, 1);
}

#[tokio::test]
async fn conflict_names_first_event_and_different_fields() {
    const PAYLOAD: &str = "payload (compared byte for byte)";
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_payload = build_payload_with(json!({ "taskId": "other" }));

    let cases = [
        (json!({}), json!({ "version": "2" }), "version"),
        (json!({ "version": "2" }), json!({}), "version"),
        (json!({}), json!({ "eventType": "unknown" }), "eventType"),
        (json!({ "hold": true }), json!({}), "hold"),
        (
            json!({ "channels": ["a"] }),
            json!({ "hold": true }),
            "channels, hold",
        ),
        (json!({}), json!({ "payload": other_payload }), PAYLOAD),
        (
            json!({ "version": "2", "hold": true }),
            json!({ "version": "2", "hold": true, "payload": {} }),
            PAYLOAD,
        ),
        (
            json!({}),
            json!({ "channels": ["a"], "payload": {} }),
            &format!("channels, {PAYLOAD}"),
        ),
    ];
    for (index, (first_overrides, second_overrides, expected_fields)) in
        cases.into_iter().enumerate()
    {
        let event = build_keyed_event(&workspace, &index.to_string());
        let first = merge_json(event.clone(), first_overrides);
        let second = merge_json(event, second_overrides);

        let response = app.operator.post_events(&json!([first, second])).await;
        assert_contains(
            &response.body,
            &format!(
                "by the event at index 0 of this request, which differs in {expected_fields}\""
            ),
        );

        let receipt = app.operator.post_events(&first).await.parse_json();
        let response = app.operator.post_events(&second).await;
        assert_eq!(response.status, 409);
        assert_eq!(
            response.parse_json()["message"],
            format!(
                "idempotencyKey was already used in this workspace by event {}, \
                 which differs in {expected_fields}",
                as_str(&receipt["id"])
            )
        );
    }
}

/// A change to the encoding would turn repeats of stored events into conflicts.
#[tokio::test]
async fn fingerprint_encoding_is_stable() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let event = workspace
        .build_event_with(json!({ "idempotencyKey": "a", "version": "2", "channels": ["c"] }));

    app.operator.post_events(&event).await;

    let hashed_text = format!(r#"["task.running","2",["c"],false]{}"#, event["payload"]);
    let sql = format!(
        "SELECT idempotency_key FROM hookyard.events
         WHERE fingerprint = substr(sha256('{hashed_text}'), 1, 16)"
    );
    assert_eq!(app.database.query_strings(&sql).await, ["a"]);
}

/// Deleting the event's row stands for restoring a backup that was taken before it.
#[tokio::test]
async fn event_that_is_published_again_after_a_restore_has_the_same_id() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let fields = json!({ "idempotencyKey": "a" });
    let first_id = workspace.publish_event_with(fields.clone()).await;
    app.database
        .execute_sql("DELETE FROM hookyard.events")
        .await;

    let response = workspace.post_event_with(fields).await;

    let expected = json!({ "id": first_id, "duplicate": false });
    assert_eq!(response.parse_json(), expected);
}

#[tokio::test]
async fn event_id_depends_on_the_installation() {
    let mut event_ids = Vec::new();
    for _ in 0..2 {
        let app = TestApp::start().await;
        let workspace = crate::support::Workspace::create(&app.operator, "acme").await;
        let fields = json!({ "idempotencyKey": "a" });
        event_ids.push(workspace.publish_event_with(fields).await);
    }

    assert_ne!(event_ids[0], event_ids[1]);
}

/// Every third request is invalid, and must not affect the requests that are batched with it.
#[tokio::test]
async fn concurrent_requests_to_two_servers_store_one_event_per_key() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_server = Server::start_with_database(&app.database, &[]).await;
    let clients = [&app.operator, &other_server.operator];

    let mut tasks = JoinSet::new();
    for index in 0..120 {
        let client = clients[index % 2].clone();
        let mut event = build_keyed_event(&workspace, &(index / 12).to_string());
        if index % 3 == 0 {
            event["workspaceId"] = json!("nobody");
        }
        tasks.spawn(async move { client.post_events(&event).await });
    }
    let responses = tasks.join_all().await;

    let count_status = |status| {
        responses
            .iter()
            .filter(|response| response.status == status)
            .count()
    };
    assert_eq!(count_status(202), 10);
    assert_eq!(count_status(200), 70);
    assert_eq!(count_status(404), 40);
    let event_ids: HashSet<_> = responses
        .iter()
        .filter(|response| response.status != 404)
        .map(|response| response.parse_json()["id"].take())
        .collect();
    assert_eq!(event_ids.len(), 10);
    assert_eq!(app.database.count_rows("events").await, 10);
}
