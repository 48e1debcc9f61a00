//! GraphQL over HTTP: malformed requests, methods, content types and CORS.

use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::support::{CREATE_WORKSPACE, GraphqlError, TestApp, assert_contains, send_request};

const CREATE_WORKSPACE_FIELD: &str = r#"createWorkspace(input: { name: "a" }) { id }"#;

/// Asserts that the only workspace is the built-in `@operator`.
async fn assert_no_workspace_created(app: &TestApp) {
    assert_eq!(app.database.count_rows("workspaces").await, 1);
}

/// Builds an anonymous request with an `Origin` header.
fn build_cross_origin_request(app: &TestApp, method: Method, path: &str) -> RequestBuilder {
    app.anonymous
        .build_request(method, path)
        .header("origin", "https://app.example")
}

#[tokio::test]
async fn request_with_malformed_body_is_rejected() {
    let app = TestApp::start().await;
    for body in [
        "",
        "{",
        r#"[{"query": "{ __typename }"}]"#,
        r#"{"query": 1}"#,
        r#"{"query": "{ me }", "variables": [1]}"#,
    ] {
        let response = app.operator.post("/graphql", body).await;
        assert_eq!(response.status, 400, "body: {body}");
        let error = GraphqlError::from_response(&response.parse_json());
        assert_eq!(error.code, "INVALID_INPUT", "body: {body}");
    }

    let nested_variables = r#"{"nested":"#.repeat(200);
    let body = format!(r#"{{"query": "{{ me }}", "variables": {nested_variables}"#);
    let response = app.operator.post("/graphql", body).await;
    let error = GraphqlError::from_response(&response.parse_json());
    assert_contains(&error.message, "recursion limit");
    assert_no_workspace_created(&app).await;
}

#[tokio::test]
async fn mutation_with_text_content_type_returns_415() {
    let app = TestApp::start().await;
    let body = json!({ "query": format!("mutation {{ {CREATE_WORKSPACE_FIELD} }}") });
    let request = app
        .operator
        .build_request(Method::POST, "/graphql")
        .header("content-type", "text/plain")
        .body(body.to_string());

    assert_eq!(send_request(request).await.status, 415);
    assert_no_workspace_created(&app).await;
}

#[tokio::test]
async fn mutation_over_get_returns_405() {
    let app = TestApp::start().await;
    let path = format!("/graphql?query=mutation{{{CREATE_WORKSPACE_FIELD}}}");

    assert_eq!(app.operator.get(&path).await.status, 405);
    assert_no_workspace_created(&app).await;
}

#[tokio::test]
async fn invalid_mutation_is_rejected_before_execution() {
    let app = TestApp::start().await;
    let mistyped_variables = json!({ "input": { "name": 1 } });
    let error = app
        .operator
        .expect_error(CREATE_WORKSPACE, mistyped_variables)
        .await;
    error.assert_invalid_input("variables", "name");

    let unknown_input_field = r#"
        mutation($id: ID) {
            createWorkspace(input: { id: $id, name: "a", nam: "b" }) { id }
        }"#;
    let error = app
        .operator
        .expect_error(unknown_input_field, json!({}))
        .await;
    error.assert_invalid_input("query", "nam");

    assert_no_workspace_created(&app).await;
}

#[tokio::test]
async fn catalog_query_from_any_origin_is_allowed() {
    let app = TestApp::start().await;
    let preflight_request = build_cross_origin_request(&app, Method::OPTIONS, "/graphql")
        .header("access-control-request-method", "POST")
        .header("access-control-request-headers", "authorization");
    let preflight = send_request(preflight_request).await;
    assert_eq!(
        preflight.get_header("access-control-allow-headers"),
        "authorization"
    );

    let path = "/graphql?query={webhookEventCatalog{name}}";
    let response = send_request(build_cross_origin_request(&app, Method::GET, path)).await;
    assert_eq!(response.get_header("access-control-allow-origin"), "*");
    assert_eq!(
        response.parse_json()["data"]["webhookEventCatalog"][0]["name"],
        "task.running"
    );
}

#[tokio::test]
async fn graphiql_outside_dev_mode_is_not_served() {
    let app = TestApp::start().await;
    let request =
        build_cross_origin_request(&app, Method::GET, "/graphql").header("accept", "text/html");
    assert_eq!(send_request(request).await.status, 400);
}

#[tokio::test]
async fn persisted_query_gets_the_error_that_makes_clients_send_the_query() {
    let app = TestApp::start().await;
    let extensions = json!({ "persistedQuery": { "version": 1, "sha256Hash": "00" } });
    let post = app.anonymous.build_request(Method::POST, "/graphql");
    let get = app
        .anonymous
        .build_request(Method::GET, &format!("/graphql?extensions={extensions}"));

    for request in [post.json(&json!({ "extensions": extensions })), get] {
        let response = send_request(request).await;

        assert_eq!(response.status, 200);
        assert_eq!(
            response.parse_json()["errors"][0]["message"],
            "PersistedQueryNotSupported"
        );
    }
}

#[tokio::test]
async fn empty_list_of_variables_is_accepted() {
    let app = TestApp::start().await;

    let response = app
        .anonymous
        .send_graphql("{ __typename }", json!([]))
        .await;

    assert_eq!(response, json!({ "data": { "__typename": "Query" } }));
}
