//! Cursor pagination, tested on the endpoint list.

use proptest::prelude::any;
use proptest::sample::Index;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::{
    DELETE_ENDPOINT, LIST_ENDPOINTS, TestApp, UNUSED_URL, Workspace, as_array, as_str,
    collect_field, generate_cases,
};

/// Returns one page of the endpoints of `workspace`.
async fn fetch_page(workspace: &Workspace, variables: Value) -> Value {
    let mut user = workspace.admin.expect_data(LIST_ENDPOINTS, variables).await;
    user["workspace"]["webhookEndpoints"].take()
}

/// Creates two endpoints and returns the cursor that follows the first page of one.
async fn create_cursor(workspace: &Workspace) -> String {
    workspace.create_endpoint(UNUSED_URL).await;
    workspace.create_endpoint(UNUSED_URL).await;
    let page = fetch_page(workspace, json!({ "limit": 1 })).await;
    as_str(&page["iterator"]).to_owned()
}

#[tokio::test]
async fn pagination_with_writes_between_pages_returns_each_row_once() {
    let app = TestApp::start().await;
    // Each step reads a page, and may then create an endpoint and delete another.
    let step_strategy = (1..6usize, any::<bool>(), any::<Option<Index>>());
    let case_strategy = (0..15usize, proptest::collection::vec(step_strategy, 16));

    for (endpoint_count, steps) in generate_cases(12, case_strategy) {
        let workspace = app.create_workspace().await;
        let mut endpoint_ids = Vec::new();
        for _ in 0..endpoint_count {
            endpoint_ids.insert(0, workspace.create_endpoint(UNUSED_URL).await.id);
        }

        let mut unread_ids = endpoint_ids.clone();
        let mut cursor = Value::Null;
        for (limit, should_create, delete_index) in steps {
            let variables = json!({ "limit": limit, "iterator": cursor });
            let mut page = fetch_page(&workspace, variables).await;
            let expected_ids: Value = unread_ids.drain(..limit.min(unread_ids.len())).collect();
            assert_eq!(collect_field(&page["data"], "id"), expected_ids);

            cursor = page["iterator"].take();
            assert_eq!(page["done"], unread_ids.is_empty());
            assert_eq!(cursor.is_null(), unread_ids.is_empty());
            if unread_ids.is_empty() {
                break;
            }

            if should_create {
                workspace.create_endpoint(UNUSED_URL).await;
            }
            if let Some(index) = delete_index {
                let deleted_id = endpoint_ids.remove(index.index(endpoint_ids.len()));
                workspace
                    .admin
                    .expect_data(DELETE_ENDPOINT, json!({ "id": deleted_id }))
                    .await;
                unread_ids.retain(|id| *id != deleted_id);
            }
        }
    }
}

#[tokio::test]
async fn pages_fetched_concurrently_equal_pages_fetched_sequentially() {
    let app = TestApp::start().await;
    let workspaces = [app.create_workspace().await, app.create_workspace().await];
    for workspace in workspaces.iter().cycle().take(12) {
        workspace.create_endpoint(UNUSED_URL).await;
    }

    let mut sequential_results = Vec::new();
    for workspace in &workspaces {
        let mut cursor = Value::Null;
        for limit in [1, 2, 1, 5] {
            let variables = json!({ "limit": limit, "iterator": cursor });
            let page = fetch_page(workspace, variables.clone()).await;
            cursor = page["iterator"].clone();
            sequential_results.push((workspace.clone(), variables, page));
        }
    }

    let mut tasks = JoinSet::new();
    for (workspace, variables, expected_page) in sequential_results.into_iter().cycle().take(80) {
        tasks.spawn(async move {
            assert_eq!(fetch_page(&workspace, variables).await, expected_page);
        });
    }
    tasks.join_all().await;
}

#[tokio::test]
async fn limit_when_omitted_or_null_defaults_to_20() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    for _ in 0..21 {
        workspace.create_endpoint(UNUSED_URL).await;
    }
    for variables in [json!({}), json!({ "limit": null })] {
        let page = fetch_page(&workspace, variables).await;
        assert_eq!(as_array(&page["data"]).len(), 20);
    }
}

#[tokio::test]
async fn corrupted_cursor_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let cursor = create_cursor(&workspace).await;

    let mut corrupted_cursors = vec![
        String::new(),
        "\0".into(),
        cursor[1..].into(),
        format!("{cursor}AAAA"),
    ];
    for (index, character) in cursor.char_indices() {
        let replacement = if character == 'A' { "B" } else { "A" };
        let mut corrupted = cursor.clone();
        corrupted.replace_range(index..=index, replacement);
        corrupted_cursors.push(corrupted);
    }

    for corrupted in corrupted_cursors {
        let error = workspace
            .admin
            .expect_error(LIST_ENDPOINTS, json!({ "iterator": corrupted }))
            .await;
        error.assert_invalid_input("iterator", "invalid or belongs to another list");
    }
}

#[tokio::test]
async fn cursor_from_other_workspace_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_workspace = app.create_workspace().await;
    let variables = json!({ "iterator": create_cursor(&workspace).await });

    let error = other_workspace
        .admin
        .expect_error(LIST_ENDPOINTS, variables)
        .await;
    error.assert_invalid_input("iterator", "another list");
}
