//! The request rate limit of workspace tokens.

use serde_json::json;

use crate::support::{Client, EnvVars, GraphqlError, TestApp, build_workspace_query};

const THREE_REQUESTS_PER_MINUTE: EnvVars = &[("HOOKYARD_TOKEN_REQUESTS_PER_MINUTE", "3")];

/// Sends four GraphQL requests and returns their statuses.
async fn send_four_requests(client: &Client) -> Vec<u16> {
    let mut statuses = Vec::new();
    for _ in 0..4 {
        statuses.push(client.get("/graphql?query={__typename}").await.status);
    }
    statuses
}

#[tokio::test]
async fn rate_limit_applies_to_each_workspace_token_separately() {
    let app = TestApp::start_with_env(THREE_REQUESTS_PER_MINUTE).await;
    let workspace = app.create_workspace().await;

    assert_eq!(
        send_four_requests(&workspace.admin).await,
        [200, 200, 200, 429]
    );
    let body = json!({ "query": build_workspace_query("id") });
    let response = workspace.admin.post("/graphql", body.to_string()).await;
    let error = GraphqlError::from_response(&response.parse_json());
    assert_eq!(error.code, "LIMIT_EXCEEDED");
    assert!(response.headers.contains_key("retry-after"));

    let second_client = workspace.create_user_client(json!({})).await;
    assert_eq!(
        send_four_requests(&second_client).await,
        [200, 200, 200, 429]
    );
}

#[tokio::test]
async fn rate_limit_does_not_apply_without_workspace_token() {
    let app = TestApp::start_with_env(THREE_REQUESTS_PER_MINUTE).await;
    let service = app.operator.create_service_client(&["OBSERVE"]).await;
    for client in [&service, &app.operator, &app.anonymous] {
        assert_eq!(send_four_requests(client).await, [200; 4]);
    }
}
