//! Rotating and importing signing secrets.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{
    Endpoint, GraphqlError, MockReceiver, ROTATE_SECRET, ReceivedRequest, TestApp, Workspace,
    wait_until,
};

/// A server with one endpoint and its receiver.
struct Fixture {
    workspace: Workspace,
    endpoint: Endpoint,
    receiver: MockReceiver,
    app: TestApp,
}

impl Fixture {
    /// Starts a server and creates an endpoint with the input `fields`.
    async fn start(fields: Value) -> Self {
        let app = TestApp::start().await;
        let workspace = app.create_workspace().await;
        let receiver = MockReceiver::start().await;
        let endpoint = workspace.create_endpoint_with(&receiver.url, fields).await;
        Self {
            workspace,
            endpoint,
            receiver,
            app,
        }
    }

    /// Rotates the secret with the input `fields` and returns the new secret.
    async fn rotate_secret(&self, fields: Value) -> String {
        self.workspace.rotate_secret(&self.endpoint, fields).await
    }

    /// Attempts a rotation that must be rejected and returns the error.
    async fn expect_rotation_error(&self, fields: Value) -> GraphqlError {
        let variables = self.endpoint.build_variables(fields);
        self.workspace
            .admin
            .expect_error(ROTATE_SECRET, variables)
            .await
    }

    /// Publishes an event and returns the request that delivers it.
    async fn deliver_event(&mut self) -> ReceivedRequest {
        self.workspace.publish_event().await;
        self.receiver.wait_for_next_request().await
    }
}

/// Returns the number of signatures in the `webhook-signature` header.
fn count_signatures(request: &ReceivedRequest) -> usize {
    request.get_header("webhook-signature").split(' ').count()
}

/// Builds a secret whose key has `byte_count` bytes.
fn build_secret(byte_count: usize) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(vec![7; byte_count]))
}

#[tokio::test]
async fn rotation_with_default_grace_keeps_old_secrets_valid() {
    let mut fixture = Fixture::start(json!({})).await;
    let second_secret = fixture.rotate_secret(json!({})).await;
    let third_secret = fixture
        .rotate_secret(json!({ "gracePeriodSeconds": null }))
        .await;

    let request = fixture.deliver_event().await;

    assert!(request.is_signed_with(&fixture.endpoint.secret));
    assert!(request.is_signed_with(&second_secret));
    assert!(request.is_signed_with(&third_secret));
}

#[tokio::test]
async fn rotation_only_shortens_grace_of_older_secrets() {
    let mut fixture = Fixture::start(json!({})).await;
    let secrets = [
        fixture.endpoint.secret.clone(),
        fixture.rotate_secret(json!({})).await,
        fixture
            .rotate_secret(json!({ "gracePeriodSeconds": null }))
            .await,
        fixture
            .rotate_secret(json!({ "gracePeriodSeconds": 1 }))
            .await,
        fixture
            .rotate_secret(json!({ "gracePeriodSeconds": 3600 }))
            .await,
    ];

    wait_until("the first three secrets to expire", async || {
        let request = fixture.deliver_event().await;
        let is_valid = secrets
            .each_ref()
            .map(|secret| request.is_signed_with(secret));
        is_valid == [false, false, false, true, true]
    })
    .await;
}

#[tokio::test]
async fn expire_previous_secrets_invalidates_old_secret() {
    let mut fixture = Fixture::start(json!({})).await;
    let new_secret = fixture
        .rotate_secret(json!({ "gracePeriodSeconds": 3600 }))
        .await;
    assert!(
        fixture
            .deliver_event()
            .await
            .is_signed_with(&fixture.endpoint.secret)
    );

    fixture
        .workspace
        .expire_previous_secrets(&fixture.endpoint)
        .await;

    let request = fixture.deliver_event().await;
    assert!(!request.is_signed_with(&fixture.endpoint.secret));
    assert!(request.is_signed_with(&new_secret));
}

#[tokio::test]
async fn rotation_with_ten_valid_secrets_is_rejected() {
    let mut fixture = Fixture::start(json!({})).await;
    for _ in 0..9 {
        fixture.rotate_secret(json!({})).await;
    }

    assert_eq!(
        fixture.expect_rotation_error(json!({})).await.code,
        "LIMIT_EXCEEDED"
    );

    let request = fixture.deliver_event().await;
    assert!(request.is_signed_with(&fixture.endpoint.secret));
    assert_eq!(count_signatures(&request), 10);
    assert_eq!(fixture.receiver.count_requests(), 1);
}

#[tokio::test]
async fn rotation_with_zero_grace_invalidates_all_old_secrets() {
    let mut fixture = Fixture::start(json!({})).await;
    for _ in 0..9 {
        fixture.rotate_secret(json!({})).await;
    }
    assert_eq!(count_signatures(&fixture.deliver_event().await), 10);

    let new_secret = fixture
        .rotate_secret(json!({ "gracePeriodSeconds": 0 }))
        .await;

    let request = fixture.deliver_event().await;
    assert!(!request.is_signed_with(&fixture.endpoint.secret));
    assert!(request.is_signed_with(&new_secret));
    assert_eq!(count_signatures(&request), 1);
    assert_eq!(fixture.receiver.count_requests(), 2);
}

#[tokio::test]
async fn rotation_during_publish_applies_to_that_event() {
    let mut fixture = Fixture::start(json!({})).await;
    fixture.deliver_event().await;
    fixture.app.wait_for_empty_queue().await;

    // The lock blocks a publish after it has read its subscribers.
    let database = &fixture.app.database;
    let mut lock_holder = database.connect().await;
    let lock = sqlx::raw_sql("BEGIN; LOCK hookyard.queue IN SHARE MODE");
    lock.execute(&mut lock_holder).await.unwrap();

    let workspace = fixture.workspace.clone();
    let publish_task = tokio::spawn(async move { workspace.publish_event().await });
    database.wait_for_lock_waiter("relation").await;
    let new_secret = fixture
        .rotate_secret(json!({ "gracePeriodSeconds": 0 }))
        .await;
    drop(lock_holder);
    publish_task.await.unwrap();

    let request = fixture.receiver.wait_for_next_request().await;
    assert!(request.is_signed_with(&new_secret));
}

#[tokio::test]
async fn imported_secret_requires_valid_format() {
    let mut fixture = Fixture::start(json!({ "secret": build_secret(24) })).await;
    let rotated_secret = fixture
        .rotate_secret(json!({ "secret": build_secret(64) }))
        .await;
    assert_eq!(rotated_secret, build_secret(64));

    for invalid_secret in [
        build_secret(23),
        build_secret(65),
        build_secret(32).replace("whsec_", ""),
        "whsec_!".into(),
    ] {
        let error = fixture
            .expect_rotation_error(json!({ "secret": invalid_secret }))
            .await;
        error.assert_invalid_input("secret", "24 to 64 bytes");
    }

    let request = fixture.deliver_event().await;
    assert!(request.is_signed_with(&build_secret(24)));
    assert!(request.is_signed_with(&build_secret(64)));
}
