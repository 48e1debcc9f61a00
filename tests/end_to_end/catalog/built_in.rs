//! The built-in catalogs, `filed` and `fillo`.

use serde_json::{Value, json};

use crate::support::{
    EnvVars, HttpResponse, MockReceiver, TestApp, Workspace, as_array, as_str, assert_contains,
    collect_field, merge_json,
};

const FILLO_CATALOG: EnvVars = &[("HOOKYARD_CATALOG", "fillo")];

#[tokio::test]
async fn filed_catalog_has_six_event_types() {
    let app = TestApp::start().await;
    let catalog = app
        .anonymous
        .query_catalog("name version status taskTypes payloadSchema")
        .await;

    let expected_names = [
        "task.running",
        "task.completed",
        "task.failed",
        "subtask.completed",
        "subtask.failed",
        "documents.synced",
    ];
    assert_eq!(collect_field(&catalog, "name"), json!(expected_names));
    assert_eq!(
        collect_field(&catalog, "status"),
        json!(["RUNNING", "COMPLETED", "FAILED", "COMPLETED", "FAILED", ""])
    );
    assert_eq!(catalog[5]["taskTypes"], json!([]));
    for event_type in as_array(&catalog) {
        assert_eq!(event_type["version"], "2");
        assert!(jsonschema::draft7::meta::is_valid(
            &event_type["payloadSchema"]
        ));
    }
}

/// Publishes the first example of `event_type` with `overrides` applied.
async fn post_example(workspace: &Workspace, event_type: &Value, overrides: Value) -> HttpResponse {
    let payload = merge_json(event_type["examples"][0].clone(), overrides);
    let event = json!({ "eventType": event_type["name"], "payload": payload });
    workspace.post_event_with(event).await
}

#[tokio::test]
async fn filed_example_with_additional_field_is_accepted() {
    let app = TestApp::start().await;
    let workspace = Workspace::create(&app.operator, "acme").await;
    let catalog = app.anonymous.query_catalog("name examples").await;

    for event_type in as_array(&catalog) {
        let response = post_example(&workspace, event_type, json!({ "new": 1 })).await;
        assert_eq!(response.status, 202, "body: {}", response.body);
    }
}

#[tokio::test]
async fn filed_example_with_mistyped_field_is_rejected() {
    let app = TestApp::start().await;
    let workspace = Workspace::create(&app.operator, "acme").await;
    let catalog = app.anonymous.query_catalog("name examples").await;

    for event_type in as_array(&catalog) {
        for field in event_type["examples"][0].as_object().unwrap().keys() {
            let response = post_example(&workspace, event_type, json!({ field: [false] })).await;
            let body = response.parse_json();
            assert_contains(as_str(&body["violations"][0]["pointer"]), field);
        }
    }
}

#[tokio::test]
async fn fillo_draft_event_is_delivered_only_to_explicit_subscribers() {
    let app = TestApp::start_with_env(FILLO_CATALOG).await;
    let workspace = app.create_workspace().await;
    let default_receiver = MockReceiver::start().await;
    let opted_in_receiver = MockReceiver::start().await;
    workspace.create_endpoint(&default_receiver.url).await;
    let subscription = json!({ "eventTypes": ["response.*", "draft.abandoned"] });
    workspace
        .create_endpoint_with(&opted_in_receiver.url, subscription)
        .await;
    let catalog = workspace
        .query_fields("eventCatalog { name examples }")
        .await["eventCatalog"]
        .take();
    assert_eq!(
        collect_field(&catalog, "name"),
        json!(["response.created", "response.updated", "draft.abandoned"])
    );

    for event_type in as_array(&catalog) {
        let response = post_example(&workspace, event_type, json!({})).await;
        assert_eq!(response.status, 202, "body: {}", response.body);
    }
    app.wait_for_empty_queue().await;

    assert_eq!(default_receiver.count_requests(), 2);
    assert_eq!(opted_in_receiver.count_requests(), 3);
}

#[tokio::test]
async fn fillo_draft_event_with_form_data_is_rejected() {
    let app = TestApp::start_with_env(FILLO_CATALOG).await;
    let workspace = app.create_workspace().await;
    let draft_type = app.anonymous.query_catalog("name examples").await[2].take();
    assert_eq!(draft_type["name"], "draft.abandoned");

    for field in ["answers", "fields", "files", "response"] {
        let response = post_example(&workspace, &draft_type, json!({ field: [] })).await;
        assert_eq!(
            response.parse_json()["violations"][0]["pointer"],
            format!("/{field}")
        );
    }
}
