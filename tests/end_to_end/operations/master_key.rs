//! Rotating the master key.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{
    Database, MASTER_KEY, MockReceiver, OPERATOR_TOKEN, Server, TestApp, assert_contains,
};

const NEW_MASTER_KEY: &str = "the-new-master-key-that-is-long-enough";

/// Rotates to [`NEW_MASTER_KEY`] by starting two servers concurrently with both keys.
async fn rotate_master_key(database: &Database) {
    let env_vars = [
        ("HOOKYARD_MASTER_KEY", NEW_MASTER_KEY),
        ("HOOKYARD_OLD_MASTER_KEY", MASTER_KEY),
    ];
    let mut servers = tokio::join!(
        Server::start_with_database(database, &env_vars),
        Server::start_with_database(database, &env_vars)
    );
    servers.0.stop(Signal::SIGTERM).await;
    servers.1.stop(Signal::SIGTERM).await;
}

#[tokio::test]
async fn startup_with_wrong_old_key_fails() {
    let app = TestApp::start().await;
    let url = app.database.url();
    let env_vars = [
        ("DATABASE_URL", url.as_str()),
        ("HOOKYARD_MASTER_KEY", NEW_MASTER_KEY),
        ("HOOKYARD_OLD_MASTER_KEY", OPERATOR_TOKEN),
    ];
    assert_contains(&Server::expect_startup_error(&env_vars).await, "neither");

    // The failed attempt left the stored key unchanged.
    rotate_master_key(&app.database).await;
}

#[tokio::test]
async fn startup_with_old_key_after_rotation_fails() {
    let app = TestApp::start().await;
    rotate_master_key(&app.database).await;

    let stderr = Server::expect_startup_error(&[("DATABASE_URL", &app.database.url())]).await;
    assert_contains(&stderr, "HOOKYARD_MASTER_KEY is not the key");
}

#[tokio::test]
async fn secrets_written_by_server_with_old_key_are_readable_after_rotation() {
    let mut app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    rotate_master_key(&app.database).await;
    let fields = json!({ "receiverAuth": { "kind": "API_KEY", "credential": "k" } });
    let endpoint = workspace.create_endpoint_with(&receiver.url, fields).await;

    app.stop(Signal::SIGTERM).await;
    app.restart(&[("HOOKYARD_MASTER_KEY", NEW_MASTER_KEY)])
        .await;
    workspace.publish_event().await;

    let request = receiver.wait_for_next_request().await;
    assert!(request.is_signed_with(&endpoint.secret));
    assert_eq!(request.get_header("x-api-key"), "k");
}
