//! A row that Postgres rejects delays only itself, and a job that cannot work at all is reported.

use serde_json::json;

use crate::support::{
    Endpoint, MockReceiver, TestApp, UNUSED_URL, Workspace, as_str, assert_contains, wait_until,
};

/// Makes `operation` on `table` fail for the rows of `workspace`, with a trigger named `reject`.
async fn reject_rows(app: &TestApp, operation: &str, table: &str, workspace: &Workspace) {
    let key_sql = format!(
        "SELECT key FROM hookyard.workspaces WHERE id = '{}'",
        workspace.id
    );
    let key = app.database.query_strings(&key_sql).await.remove(0);
    let row = if operation == "DELETE" { "OLD" } else { "NEW" };
    let sql = "CREATE FUNCTION reject() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN RAISE ''rejected''; END'";
    app.database.execute_sql(sql).await;
    let sql = format!(
        "CREATE TRIGGER reject BEFORE {operation} ON hookyard.{table}
         FOR EACH ROW WHEN ({row}.workspace_key = {key}) EXECUTE FUNCTION reject()"
    );
    app.database.execute_sql(&sql).await;
}

async fn create_workspace_with_endpoint(app: &TestApp, url: &str) -> (Workspace, Endpoint) {
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(url).await;
    (workspace, endpoint)
}

#[tokio::test]
async fn rejected_outcome_delays_no_other_and_is_recorded_later_without_a_resend() {
    let app = TestApp::start().await;
    let receiver = MockReceiver::start().await;
    let (rejected, rejected_endpoint) = create_workspace_with_endpoint(&app, &receiver.url).await;
    let (other, other_endpoint) = create_workspace_with_endpoint(&app, &receiver.url).await;
    reject_rows(&app, "INSERT", "deliveries", &rejected).await;

    let rejected_id = rejected.publish_event().await;
    app.log.wait_for_line("rejected").await;
    let other_id = other.publish_event().await;

    other
        .wait_for_delivery_state(&other_endpoint, &other_id, "SUCCEEDED")
        .await;
    app.database
        .execute_sql("DROP FUNCTION reject CASCADE")
        .await;
    rejected
        .wait_for_delivery_state(&rejected_endpoint, &rejected_id, "SUCCEEDED")
        .await;
    assert_eq!(receiver.get_event_ids(), [rejected_id, other_id]);
}

#[tokio::test]
async fn unreadable_endpoint_row_delays_no_other_endpoint() {
    let app = TestApp::start().await;
    let receiver = MockReceiver::start().await;
    let workspace = app.create_workspace().await;
    let corrupt_settings = json!({ "description": "corrupt" });
    workspace
        .create_endpoint_with(UNUSED_URL, corrupt_settings)
        .await;
    workspace.create_endpoint(&receiver.url).await;
    let sql =
        "UPDATE hookyard.endpoints SET retry_schedule = '{NULL}' WHERE description = 'corrupt'";
    app.database.execute_sql(sql).await;

    workspace.publish_events(10).await;

    receiver.wait_for_requests(10).await;
    app.log.wait_for_line("internal error").await;
}

#[tokio::test]
async fn run_that_postgres_rejects_fails_and_the_next_one_starts() {
    let app = TestApp::start().await;
    let receiver = MockReceiver::start().await;
    let mut workflows = Vec::new();
    for is_rejected in [true, false] {
        let (workspace, endpoint) = create_workspace_with_endpoint(&app, &receiver.url).await;
        let fields = json!({ "endpointIds": [endpoint.id] });
        workflows.push(workspace.create_live_workflow(fields).await);
        if is_rejected {
            reject_rows(&app, "INSERT", "events", &workspace).await;
        }
    }

    let rejected_id = workflows[0].trigger_run("{}").await;
    let other_id = workflows[1].trigger_run("{}").await;

    workflows[1]
        .wait_for_run(&other_id, "SUCCEEDED", "id")
        .await;
    let run = workflows[0]
        .wait_for_run(&rejected_id, "FAILED", "error")
        .await;
    assert_contains(as_str(&run["error"]), "internal error");
}

#[tokio::test]
async fn retention_continues_past_a_workspace_that_it_cannot_delete_from() {
    let app = TestApp::start_with_env(&[("HOOKYARD_RETENTION", "1s")]).await;
    let rejected = app.create_workspace().await;
    let other = app.create_workspace().await;
    reject_rows(&app, "DELETE", "events", &rejected).await;

    let rejected_id = rejected.publish_event().await;
    other.publish_event().await;

    app.database.wait_for_row_count("events", 1).await;
    let events = rejected.query_fields("events { data { id } }").await;
    assert_eq!(events["events"]["data"], json!([{ "id": rejected_id }]));
}

#[tokio::test]
async fn purge_continues_past_an_endpoint_that_it_cannot_delete_from() {
    let app = TestApp::start().await;
    let mut paused_endpoints = Vec::new();
    for _ in 0..2 {
        let workspace = app.create_workspace().await;
        let endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;
        workspace.publish_event().await;
        paused_endpoints.push((workspace, endpoint));
    }
    reject_rows(&app, "DELETE", "queue", &paused_endpoints[0].0).await;

    for (workspace, endpoint) in &paused_endpoints {
        workspace.delete_endpoint(endpoint).await;
    }

    app.database.wait_for_row_count("queue", 1).await;
}

#[tokio::test]
async fn stalled_dispatcher_is_reported_until_it_recovers() {
    let app = TestApp::start().await;
    let receiver = MockReceiver::start().await;
    let (workspace, _) = create_workspace_with_endpoint(&app, &receiver.url).await;

    app.database
        .execute_sql("ALTER TABLE hookyard.shards RENAME TO missing")
        .await;

    wait_until("/readyz to name the dispatcher", async || {
        let response = app.anonymous.get("/readyz").await;
        response.status == 503 && response.body.contains("dispatcher")
    })
    .await;
    let metrics = app.operator.get("/metrics").await.body;
    assert_contains(&metrics, "hookyard_job_stalled{name=\"dispatcher\"} 1");
    assert_contains(&metrics, "hookyard_job_stalled{name=\"recorder\"} 0");

    app.database
        .execute_sql("ALTER TABLE hookyard.missing RENAME TO shards")
        .await;
    workspace.publish_event().await;
    receiver.wait_for_requests(1).await;
    assert_eq!(app.anonymous.get("/readyz").await.status, 200);
}

#[tokio::test]
async fn attempt_that_ends_after_its_endpoint_was_purged_is_not_stored() {
    let mut app = TestApp::start().await;
    let receiver = MockReceiver::start_blocked().await;
    let (workspace, endpoint) = create_workspace_with_endpoint(&app, &receiver.url).await;
    workspace.publish_event().await;
    receiver.wait_for_requests(1).await;
    workspace.delete_endpoint(&endpoint).await;
    app.wait_for_empty_queue().await;

    receiver.unblock();

    // Shutdown waits until the attempt is recorded.
    app.stop(nix::sys::signal::Signal::SIGTERM).await;
    assert_eq!(app.database.count_attempts("true").await, 0);
}

#[tokio::test]
async fn expired_token_is_deleted() {
    let app = TestApp::start_with_env(&[("HOOKYARD_RETENTION", "1s")]).await;
    let workspace = app.create_workspace().await;

    workspace
        .create_token(json!({ "expiresInSeconds": 1 }))
        .await;

    app.database.wait_for_row_count("tokens", 1).await;
    assert!(workspace.admin.is_authenticated().await);
}

#[tokio::test]
async fn audit_entry_that_cannot_expire_does_not_keep_tokens() {
    let app = TestApp::start_with_env(&[("HOOKYARD_RETENTION", "1s")]).await;
    let workspace = app.create_workspace().await;
    reject_rows(&app, "DELETE", "audit_log", &workspace).await;
    let sql = "UPDATE hookyard.audit_log SET created_at = now() - interval '2 years'";
    app.database.execute_sql(sql).await;

    workspace
        .create_token(json!({ "expiresInSeconds": 1 }))
        .await;

    app.database.wait_for_row_count("tokens", 1).await;
}
