//! The `X-Request-Id` response header, and the request span in the log.

use std::collections::HashSet;

use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{CREATE_WORKSPACE, HttpResponse, TestApp, assert_not_contains, send_request};

const REQUEST_ID_HEADER: &str = "x-request-id";

/// Returns the request id of `response`, and panics unless it has exactly one that is a UUID.
#[track_caller]
fn get_request_id(response: &HttpResponse) -> Uuid {
    let header_count = response.headers.get_all(REQUEST_ID_HEADER).iter().count();
    assert_eq!(header_count, 1, "status: {}", response.status);
    response.get_header(REQUEST_ID_HEADER).parse().unwrap()
}

/// Waits for the first log entry that contains the request id of `response`.
async fn wait_for_log_entry(app: &TestApp, response: &HttpResponse) -> Value {
    let request_id = get_request_id(response).to_string();
    let line = app.log.wait_for_line(&request_id).await;
    serde_json::from_str(&line).unwrap()
}

#[tokio::test]
async fn every_kind_of_response_has_a_unique_request_id() {
    let app = TestApp::start().await;
    let cases = [
        (Method::GET, "/healthz", 200),
        (Method::GET, "/graphql?query={__typename}", 200),
        (Method::OPTIONS, "/graphql", 200),
        (Method::GET, "/graphql", 400),
        (Method::POST, "/events", 401),
        (Method::GET, "/unknown", 404),
        (Method::POST, "/api/webhooks/workflows/whk_unknown", 404),
        (Method::GET, "/events", 405),
        (Method::DELETE, "/graphql", 405),
        (Method::GET, "/portal/", 303),
        (Method::GET, "/portal/endpoints", 403),
        (Method::GET, "/portal/unknown", 404),
    ];

    let mut request_ids = HashSet::new();
    for (method, path, expected_status) in cases {
        let response = send_request(app.anonymous.build_request(method, path)).await;
        assert_eq!(response.status, expected_status, "path: {path}");
        assert!(
            request_ids.insert(get_request_id(&response)),
            "path: {path}"
        );
    }
}

#[tokio::test]
async fn response_to_oversized_body_has_a_request_id() {
    let app = TestApp::start().await;
    let response = app.anonymous.post("/graphql", " ".repeat(1 << 20)).await;

    assert_eq!(response.status, 413);
    assert!(!get_request_id(&response).is_nil());
}

#[tokio::test]
async fn client_request_id_is_ignored() {
    let app = TestApp::start_with_env(&[("HOOKYARD_LOG_LEVEL", "debug")]).await;
    let client_id = Uuid::new_v4();
    let request = app
        .anonymous
        .build_request(Method::GET, "/healthz")
        .header(REQUEST_ID_HEADER, client_id.to_string());
    let response = send_request(request).await;

    assert_ne!(get_request_id(&response), client_id);
    wait_for_log_entry(&app, &response).await;
    assert_not_contains(&app.log.get_text(), &client_id.to_string());
}

#[tokio::test]
async fn log_has_request_id_method_and_route_but_not_the_url() {
    let app = TestApp::start_with_env(&[("HOOKYARD_LOG_LEVEL", "debug")]).await;
    let path = "/api/webhooks/workflows/whk_in-the-url?key=in-the-url";
    let response = app.anonymous.post(path, "{}").await;

    let entry = wait_for_log_entry(&app, &response).await;
    let expected_span = json!({
        "name": "request",
        "request_id": response.get_header(REQUEST_ID_HEADER),
        "method": "POST",
        "route": "/api/webhooks/workflows/{*token}",
    });
    assert_eq!(entry["spans"][0], expected_span);
    assert_not_contains(&app.log.get_text(), "in-the-url");
}

#[tokio::test]
async fn mutation_error_is_logged_with_request_id_at_default_level() {
    let app = TestApp::start().await;
    app.database
        .execute_sql("ALTER TABLE hookyard.workspaces ADD CHECK (false) NOT VALID")
        .await;
    let body = json!({ "query": CREATE_WORKSPACE, "variables": { "input": { "name": "a" } } });
    let response = app.operator.post("/graphql", body.to_string()).await;

    let line = app.log.wait_for_line("resolving a GraphQL field").await;
    let entry: Value = serde_json::from_str(&line).unwrap();
    assert_eq!(entry["message"], "internal error");
    assert_eq!(
        entry["spans"][0]["request_id"],
        response.get_header(REQUEST_ID_HEADER)
    );
}
