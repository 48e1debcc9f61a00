//! The audit log.

use serde_json::{Value, json};

use crate::support::{
    Endpoint, REVOKE_TOKEN, TestApp, UNUSED_URL, Workspace, as_array, as_str, assert_not_contains,
    collect_field,
};

const AUDIT_LOG_SELECTION: &str =
    "auditLog { data { action subjectId detail actorKind actorName } }";

/// Returns the audit log entries of `workspace`, newest first.
async fn query_audit_log(workspace: &Workspace) -> Value {
    workspace.query_fields(AUDIT_LOG_SELECTION).await["auditLog"]["data"].take()
}

/// The audit log after [`make_audited_changes`], and the values that the changes involved.
struct AuditedChanges {
    entries: Value,
    token: Value,
    endpoint: Endpoint,
    rotated_secret: String,
}

/// Changes a token as a service and an endpoint as a user, including one rejected update.
async fn make_audited_changes(app: &TestApp) -> AuditedChanges {
    let mut workspace = app.create_workspace().await;
    workspace.operator = app.operator.create_service_client(&["PROVISION"]).await;
    let token = workspace.create_token(json!({ "userId": "guest" })).await;
    workspace
        .operator
        .expect_data(REVOKE_TOKEN, json!({ "id": token["id"] }))
        .await;

    let endpoint = workspace
        .create_endpoint(&format!("{UNUSED_URL}?key=s3cr3t"))
        .await;
    let patch = json!({ "url": format!("{UNUSED_URL}/2?key=s3cr3t"), "enabled": false });
    workspace.update_endpoint(&endpoint, patch).await;
    workspace
        .expect_update_error(&endpoint, json!({ "maxPerSecond": 0 }))
        .await;
    let rotated_secret = workspace.rotate_secret(&endpoint, json!({})).await;
    workspace.delete_endpoint(&endpoint).await;

    AuditedChanges {
        entries: query_audit_log(&workspace).await,
        token,
        endpoint,
        rotated_secret,
    }
}

#[tokio::test]
async fn audit_log_records_each_successful_change() {
    let app = TestApp::start().await;
    let changes = make_audited_changes(&app).await;

    let mut summaries = Vec::new();
    for entry in as_array(&changes.entries).iter().rev() {
        let action = as_str(&entry["action"]);
        let actor_kind = as_str(&entry["actorKind"]);
        summaries.push(format!("{action} {actor_kind} {}", entry["actorName"]));
    }
    let expected = [
        "TOKEN_CREATED OPERATOR null",
        "TOKEN_CREATED SERVICE \"Service\"",
        "TOKEN_REVOKED SERVICE \"Service\"",
        "ENDPOINT_CREATED USER \"admin\"",
        "ENDPOINT_UPDATED USER \"admin\"",
        "SECRET_ROTATED USER \"admin\"",
        "ENDPOINT_DELETED USER \"admin\"",
    ];
    assert_eq!(summaries, expected);
    assert_eq!(changes.entries[0]["subjectId"], changes.endpoint.id);
    assert_eq!(changes.entries[4]["subjectId"], changes.token["id"]);
    assert_eq!(
        changes.entries[2]["detail"],
        format!("Set url to {UNUSED_URL}/2, enabled to false")
    );
}

#[tokio::test]
async fn audit_log_contains_no_secret() {
    let app = TestApp::start().await;
    let changes = make_audited_changes(&app).await;

    let log_text = changes.entries.to_string();
    assert_not_contains(&log_text, "s3cr3t");
    assert_not_contains(&log_text, &changes.rotated_secret);
    assert_not_contains(&log_text, as_str(&changes.token["token"]));
}

#[tokio::test]
async fn operator_audit_log_records_only_service_token_creation() {
    let app = TestApp::start().await;
    make_audited_changes(&app).await;

    let selection = format!(r#"workspace(id: "@operator") {{ {AUDIT_LOG_SELECTION} }}"#);
    let query = format!("{{ me {{ ... on Operator {{ {selection} }} }} }}");
    let operator = app.operator.expect_data(&query, json!({})).await;
    let entries = &operator["workspace"]["auditLog"]["data"];
    assert_eq!(collect_field(entries, "action"), json!(["TOKEN_CREATED"]));
}

#[tokio::test]
async fn update_with_failing_audit_insert_is_rolled_back() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;
    app.database
        .execute_sql("ALTER TABLE hookyard.audit_log ADD CHECK (false) NOT VALID")
        .await;

    let error = workspace
        .expect_update_error(&endpoint, json!({ "enabled": false }))
        .await;
    assert_eq!(error.code, "INTERNAL");
    let stored = workspace.query_endpoint(&endpoint, "enabled").await;
    assert_eq!(stored["enabled"], true);
}
