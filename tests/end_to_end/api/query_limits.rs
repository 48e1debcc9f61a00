//! Limits on the cost of a GraphQL query and the size of its response.

use serde_json::json;

use crate::support::{
    GraphqlError, TestApp, UNUSED_URL, as_array, assert_contains, build_payload_with,
    build_workspace_query,
};

const NESTED_PAGES_QUERY: &str = "
    query($limit: Int) {
        me { ... on Operator {
            workspaces(limit: $limit) { data {
                events(limit: $limit) { data { deliveries { done } } }
            } }
        } }
    }";

/// Builds a query of 25 fragments, each of which spreads the next one twice.
fn build_exponential_query() -> String {
    let mut definitions = vec!["{ ...F0 }".to_owned()];
    for index in 0..25 {
        let next = index + 1;
        definitions.push(format!(
            "fragment F{index} on Query {{ ...F{next} ...F{next} }}"
        ));
    }
    definitions.push("fragment F25 on Query { __typename }".to_owned());
    definitions.join(" ")
}

/// Builds a selection that has `field` under `count` different aliases.
fn build_aliases(field: &str, count: usize) -> String {
    let aliases: Vec<_> = (0..count)
        .map(|index| format!("a{index}: {field}"))
        .collect();
    aliases.join(" ")
}

#[track_caller]
fn assert_limit_exceeded(error: &GraphqlError, expected_message: &str) {
    assert_eq!(error.code, "LIMIT_EXCEEDED", "message: {}", error.message);
    assert_contains(&error.message, expected_message);
}

#[tokio::test]
async fn query_over_cost_limit_is_rejected_before_execution() {
    let app = TestApp::start().await;
    for (query, expected_message) in [
        (build_exponential_query(), "expanded"),
        (
            "{ ...F } fragment F on Query { ...F }".into(),
            "spread itself",
        ),
        (
            format!("{{ {} }}", build_aliases("__typename", 101)),
            "aliases",
        ),
        (
            format!("{{ {}: __typename }}", "a".repeat(256)),
            "255 characters",
        ),
        ("{ a ".repeat(20_000), "nested"),
        (
            format!("{{ __type(name: {}) }}", "[".repeat(100_000)),
            "nested",
        ),
        (
            format!("{{ __typename {} }}", "@a ".repeat(50_000)),
            "tokens",
        ),
        (
            format!("{{ __typename }} #{}", "a".repeat(300_000)),
            "bytes",
        ),
        (NESTED_PAGES_QUERY.into(), "page sizes multiply"),
    ] {
        let response = app
            .anonymous
            .send_graphql(&query, json!({ "limit": 100 }))
            .await;
        let error = GraphqlError::from_response(&response);
        assert_eq!(error.code, "LIMIT_EXCEEDED", "response: {response}");
        assert_eq!(response.get("data"), None, "response: {response}");
        assert_contains(&error.message, expected_message);
    }
}

#[tokio::test]
async fn nested_pages_with_small_limit_are_accepted() {
    let app = TestApp::start().await;
    app.operator
        .expect_data(NESTED_PAGES_QUERY, json!({ "limit": 20 }))
        .await;
}

#[tokio::test]
async fn payload_bytes_per_response_are_limited() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let large_payload = build_payload_with(json!({ "note": "a".repeat(1_000_000) }));
    for _ in 0..4 {
        workspace
            .publish_event_with(json!({ "payload": large_payload }))
            .await;
    }

    let aliases = build_aliases("payload", 9);
    let query = build_workspace_query(&format!("events {{ data {{ {aliases} }} }}"));
    let error = workspace.admin.expect_error(&query, json!({})).await;
    assert_eq!(error.code, "LIMIT_EXCEEDED");

    let within_limit = workspace.query_fields("events { data { payload } }").await;
    assert_eq!(as_array(&within_limit["events"]["data"]).len(), 4);
}

#[tokio::test]
async fn cost_error_names_cost_of_query() {
    let app = TestApp::start().await;
    let error = app
        .operator
        .expect_error(NESTED_PAGES_QUERY, json!({ "limit": 100 }))
        .await;
    // 102 for the workspaces, 100 * 101 for their events, and 10,000 * 101 for the deliveries.
    assert_limit_exceeded(&error, "cost of 1020202,");
}

#[tokio::test]
async fn unbatched_queries_per_request_are_limited() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace.create_live_workflow(json!({})).await;
    let build_selection = |alias_count| {
        let aliases = build_aliases("version(number: 1) { number }", alias_count);
        format!("workflows(limit: 100) {{ data {{ {aliases} }} }}")
    };

    let query = build_workspace_query(&build_selection(24));
    let error = workspace.admin.expect_error(&query, json!({})).await;
    assert_limit_exceeded(&error, "2401 database queries");

    let within_limit = workspace.query_fields(&build_selection(1)).await;
    assert_eq!(within_limit["workflows"]["data"][0]["a0"]["number"], 1);
}

#[tokio::test]
async fn bulk_mutations_per_request_are_limited() {
    let app = TestApp::start().await;
    let aliases = build_aliases(r#"deleteEventType(name: "task.failed")"#, 13);
    let mutation = format!("mutation {{ {aliases} }}");
    let error = app.operator.expect_error(&mutation, json!({})).await;
    assert_limit_exceeded(&error, "cost of 260000,");
}

#[tokio::test]
async fn large_variable_under_many_aliases_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let aliases = build_aliases(r#"runWorkflow(workflowId: "wf", body: $body) { id }"#, 100);
    let mutation = format!("mutation($body: String) {{ {aliases} }}");
    let variables = json!({ "body": "1".repeat(200_000) });
    let error = workspace.admin.expect_error(&mutation, variables).await;
    assert_limit_exceeded(&error, "bytes of arguments");
}

#[tokio::test]
async fn text_per_response_is_limited() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    for _ in 0..25 {
        let fields = json!({ "description": "😀".repeat(4096) });
        workspace.create_endpoint_with(UNUSED_URL, fields).await;
    }

    let aliases = build_aliases("description", 100);
    let selection = format!("webhookEndpoints(limit: 25) {{ data {{ {aliases} }} }}");
    let query = build_workspace_query(&selection);
    let error = workspace.admin.expect_error(&query, json!({})).await;
    assert_limit_exceeded(&error, "32 MiB of text");
}

#[tokio::test]
async fn items_of_unpaginated_lists_are_limited() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let channels: Vec<_> = (0..1000).map(|index| format!("c{index}")).collect();
    for _ in 0..6 {
        let fields = json!({ "channels": channels });
        workspace.create_endpoint_with(UNUSED_URL, fields).await;
    }

    let aliases = build_aliases("channels", 100);
    let query = build_workspace_query(&format!("webhookEndpoints {{ data {{ {aliases} }} }}"));
    let error = workspace.admin.expect_error(&query, json!({})).await;
    assert_limit_exceeded(&error, "500000 fields and list items");
}

#[tokio::test]
async fn loaded_rows_are_limited_even_if_large_columns_are_not_selected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let channels: Vec<_> = (0..1000).map(|index| format!("{index:0200}")).collect();
    for _ in 0..2 {
        let fields = json!({ "channels": channels });
        workspace.create_endpoint_with(UNUSED_URL, fields).await;
    }

    let query = build_workspace_query(&build_aliases("webhookEndpoints { done }", 100));
    let error = workspace.admin.expect_error(&query, json!({})).await;
    assert_limit_exceeded(&error, "loaded from the database");
}

#[tokio::test]
async fn catalog_is_charged_as_long_list() {
    let app = TestApp::start().await;
    let aliases = build_aliases("webhookEventCatalog { name version status }", 100);
    let query = format!("{{ {aliases} }}");
    let error = app.anonymous.expect_error(&query, json!({})).await;
    assert_limit_exceeded(&error, "cost of 300100,");
}

#[tokio::test]
async fn introspection_response_is_limited() {
    let app = TestApp::start().await;
    let aliases = build_aliases("__schema { types { fields { name __typename } } }", 100);
    let query = format!("{{ {aliases} }}");
    let error = app.anonymous.expect_error(&query, json!({})).await;
    assert_limit_exceeded(&error, "of introspection");
}

#[tokio::test]
async fn repeated_introspection_field_is_resolved_once() {
    let app = TestApp::start().await;
    let build_query = |count| {
        let fields = "description ".repeat(count);
        format!("{{ __schema {{ types {{ fields {{ {fields} }} }} }} }}")
    };
    let repeated = app
        .anonymous
        .expect_data(&build_query(2400), json!({}))
        .await;
    let single = app.anonymous.expect_data(&build_query(1), json!({})).await;
    assert_eq!(repeated, single);
}

#[tokio::test]
async fn query_at_depth_limit_is_executed() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace.create_paused_endpoint(UNUSED_URL).await;
    workspace.publish_event().await;

    let mut selection = "id".to_owned();
    for _ in 0..8 {
        selection = format!("deliveries(limit: 1) {{ data {{ event {{ {selection} }} }} }}");
    }
    let selection = format!("events(limit: 1) {{ data {{ {selection} }} }}");
    let fields = workspace.query_fields(&selection).await;
    assert_contains(&fields.to_string(), "msg_");
}
