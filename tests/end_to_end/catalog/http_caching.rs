//! Conditional GET requests for the catalog.

use reqwest::Method;
use serde_json::json;

use crate::support::{HttpResponse, TestApp, assert_contains, build_definition, send_request};

const CATALOG_QUERY: &str = "{webhookEventCatalog{name}}";

/// Sends `query` as a GET request with the header `If-None-Match: etags`.
async fn send_conditional_get(app: &TestApp, query: &str, etags: &str) -> HttpResponse {
    let path = format!("/graphql?query={query}");
    let request = app.operator.build_request(Method::GET, &path);
    send_request(request.header("if-none-match", etags)).await
}

#[tokio::test]
async fn catalog_query_with_matching_etag_returns_304() {
    let app = TestApp::start().await;
    let first = send_conditional_get(&app, CATALOG_QUERY, "\"other\"").await;
    assert_eq!(first.status, 200);
    let etag = first.get_header("etag");

    let second = send_conditional_get(&app, CATALOG_QUERY, &format!("\"other\", W/{etag}")).await;
    assert_eq!(second.status, 304);
    assert_eq!(second.body, "");
    assert_eq!(second.get_header("etag"), etag);
}

#[tokio::test]
async fn catalog_query_with_stale_etag_returns_new_catalog() {
    let app = TestApp::start().await;
    let first = send_conditional_get(&app, CATALOG_QUERY, "\"other\"").await;
    app.operator
        .register_event_type(&build_definition("order.paid", "1", json!(true)))
        .await;

    let second = send_conditional_get(&app, CATALOG_QUERY, first.get_header("etag")).await;
    assert_contains(&second.body, "order.paid");
}

#[tokio::test]
async fn query_with_private_field_is_not_cacheable() {
    let app = TestApp::start().await;
    let response =
        send_conditional_get(&app, "{webhookEventCatalog{name}me{__typename}}", "*").await;
    assert_eq!(response.status, 200);
    assert_eq!(response.get_header("cache-control"), "no-store");
}
