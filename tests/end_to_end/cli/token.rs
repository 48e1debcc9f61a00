//! `hookyard token`.

use serde_json::{Value, json};

use crate::support::{Client, TestApp, as_str, build_workspace_query, run_cli_as};

/// Creates a service token with the `PROVISION` scope and returns a client that uses it.
///
/// The token keeps its trailing newline, which commands must ignore in `HOOKYARD_TOKEN`.
pub async fn create_provisioner(app: &TestApp) -> Client {
    let arguments = "token create-service signup --scope provision";
    let output = run_cli_as(&app.operator, arguments).await;
    app.operator.with_token(&output.stdout)
}

/// Creates the workspace `acme` and a token for its user `u`, and returns a client for that user.
async fn create_user(provisioner: &Client) -> Client {
    run_cli_as(provisioner, "workspace create acme --name Acme")
        .await
        .assert_success();
    let arguments = "token create acme --user u --role admin --expires-in 1h";
    let output = run_cli_as(provisioner, arguments).await;
    provisioner.with_token(output.stdout.trim())
}

/// Returns the parsed output of `token list acme --json`.
async fn list_tokens(provisioner: &Client) -> Value {
    let output = run_cli_as(provisioner, "token list acme --json").await;
    serde_json::from_str(&output.stdout).unwrap()
}

#[tokio::test]
async fn create_prints_valid_token() {
    let app = TestApp::start().await;
    let provisioner = create_provisioner(&app).await;
    let user = create_user(&provisioner).await;

    let me = user
        .expect_data(&build_workspace_query("name"), json!({}))
        .await;
    assert_eq!(me["workspace"]["name"], "Acme");
    let tokens = list_tokens(&provisioner).await;
    assert_eq!(tokens[0]["userId"], "u");
    assert!(tokens[0]["expiresAt"].is_string());
}

#[tokio::test]
async fn revoke_invalidates_token() {
    let app = TestApp::start().await;
    let provisioner = create_provisioner(&app).await;
    let user = create_user(&provisioner).await;
    assert!(user.is_authenticated().await);
    let tokens = list_tokens(&provisioner).await;

    let arguments = format!("token revoke {}", as_str(&tokens[0]["id"]));
    run_cli_as(&provisioner, &arguments).await.assert_success();

    let error = user
        .expect_error(&build_workspace_query("name"), json!({}))
        .await;
    assert_eq!(error.code, "UNAUTHORIZED");
}

#[tokio::test]
async fn list_of_service_tokens_requires_operator_token() {
    let app = TestApp::start().await;
    let provisioner = create_provisioner(&app).await;
    run_cli_as(&provisioner, "token list")
        .await
        .assert_failure("operator token");
}
