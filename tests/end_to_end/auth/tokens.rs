//! Authentication with workspace and service tokens.

use serde_json::{Value, json};

use crate::support::{GraphqlError, REVOKE_TOKEN, TestApp, as_array, as_str, wait_until};

const LIST_SERVICE_TOKENS: &str = "
    { me { ... on Operator { serviceTokens { data { id scopes } } } } }";

/// Returns the `id` and `scopes` of the first service token.
async fn query_service_token(app: &TestApp) -> Value {
    let mut operator = app
        .operator
        .expect_data(LIST_SERVICE_TOKENS, json!({}))
        .await;
    operator["serviceTokens"]["data"][0].take()
}

#[tokio::test]
async fn query_without_token_fails_only_me_field() {
    let app = TestApp::start().await;
    let query = "{ me { __typename } webhookEventCatalog { name } }";
    let response = app.anonymous.send_graphql(query, json!({})).await;

    assert_eq!(
        GraphqlError::from_response(&response).message,
        "Unauthorized"
    );
    assert_eq!(response["data"].get("me"), Some(&Value::Null));
    assert_eq!(as_array(&response["data"]["webhookEventCatalog"]).len(), 6);
}

#[tokio::test]
async fn revocation_invalidates_only_that_token() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let token = workspace.create_token(json!({ "userId": "revoked" })).await;
    let client = app.operator.with_token(as_str(&token["token"]));
    assert!(client.is_authenticated().await);

    app.operator
        .expect_data(REVOKE_TOKEN, json!({ "id": token["id"] }))
        .await;

    assert!(!client.is_authenticated().await);
    assert!(workspace.admin.is_authenticated().await);
}

#[tokio::test]
async fn user_removal_invalidates_only_that_users_token() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let client = workspace
        .create_user_client(json!({ "userId": "removed" }))
        .await;
    assert!(client.is_authenticated().await);

    assert_eq!(workspace.remove_user("removed").await, true);

    assert!(!client.is_authenticated().await);
    assert!(workspace.admin.is_authenticated().await);
}

#[tokio::test]
async fn user_removal_when_repeated_returns_false() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace.create_token(json!({ "userId": "removed" })).await;

    assert_eq!(workspace.remove_user("removed").await, true);
    assert_eq!(workspace.remove_user("removed").await, false);
}

#[tokio::test]
async fn token_with_expiry_is_valid_only_until_it_expires() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let short_lived = workspace
        .create_user_client(json!({ "expiresInSeconds": 1 }))
        .await;
    wait_until("the token to expire", async || {
        !short_lived.is_authenticated().await
    })
    .await;

    let long_lived = workspace
        .create_user_client(json!({ "expiresInSeconds": 3600 }))
        .await;
    assert!(long_lived.is_authenticated().await);
    assert!(workspace.admin.is_authenticated().await);
}

#[tokio::test]
async fn service_token_with_repeated_scope_stores_it_once() {
    let app = TestApp::start().await;
    app.operator
        .create_service_client(&["PROVISION", "OBSERVE", "PROVISION"])
        .await;

    let token = query_service_token(&app).await;
    assert_eq!(token["scopes"], json!(["PROVISION", "OBSERVE"]));
}

#[tokio::test]
async fn service_tokens_are_managed_only_by_operator() {
    let app = TestApp::start().await;
    let service = app
        .operator
        .create_service_client(&["PROVISION", "OBSERVE"])
        .await;
    let variables = json!({ "id": query_service_token(&app).await["id"] });

    let list_error = service.expect_error(LIST_SERVICE_TOKENS, json!({})).await;
    assert_eq!(list_error.code, "UNAUTHORIZED");
    let revoke_error = service.expect_error(REVOKE_TOKEN, variables.clone()).await;
    assert_eq!(revoke_error.code, "NOT_FOUND");

    app.operator.expect_data(REVOKE_TOKEN, variables).await;
    assert!(!service.is_authenticated().await);
}
