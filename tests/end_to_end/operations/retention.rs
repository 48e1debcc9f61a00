//! Deletion of data that is older than `HOOKYARD_RETENTION`.

use serde_json::{Value, json};

use crate::support::{
    EnvVars, MockReceiver, TestApp, UNUSED_URL, Workflow, Workspace, collect_field, send_request,
    wait_until,
};

/// With this retention period, the cleanup runs every three seconds.
const SHORT_RETENTION: EnvVars = &[("HOOKYARD_RETENTION", "100s")];

/// Returns the ids of the newest stored events, newest first.
async fn query_event_ids(workspace: &Workspace) -> Value {
    let fields = workspace.query_fields("events { data { id } }").await;
    collect_field(&fields["events"]["data"], "id")
}

/// Backdates every event beyond the retention period.
async fn backdate_events(app: &TestApp) {
    let sql = "UPDATE hookyard.events SET published_at = now() - interval '1 day'";
    app.database.execute_sql(sql).await;
}

#[tokio::test]
async fn expired_event_is_deleted_with_dependent_rows() {
    let app = TestApp::start_with_env(SHORT_RETENTION).await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_failing_if(|request| request.index % 2 == 0).await;
    workspace.create_endpoint(&receiver.url).await;
    let old_event_id = workspace
        .publish_event_with(json!({ "idempotencyKey": "key" }))
        .await;
    workspace.publish_events(100).await;
    app.wait_for_empty_queue().await;
    app.database
        .wait_for_row_count("endpoint_statistics WHERE successes + failures >= 101", 1)
        .await;

    backdate_events(&app).await;

    for table in ["events", "attempts", "deliveries"] {
        app.database.wait_for_row_count(table, 0).await;
    }
    assert_eq!(app.database.count_rows("audit_log").await, 2);
    let response = workspace
        .post_event_with(json!({ "idempotencyKey": "key" }))
        .await;
    assert_eq!(
        response.parse_json(),
        json!({ "id": old_event_id, "duplicate": false })
    );
}

#[tokio::test]
async fn expired_audit_entry_is_deleted() {
    let app = TestApp::start_with_env(SHORT_RETENTION).await;
    let workspace = app.create_workspace().await;
    workspace.create_endpoint(UNUSED_URL).await;

    let sql = "
        UPDATE hookyard.audit_log
        SET created_at = created_at - interval '2 years'
        WHERE action = 'TOKEN_CREATED'";
    app.database.execute_sql(sql).await;

    app.database
        .wait_for_row_count("audit_log WHERE action = 'TOKEN_CREATED'", 0)
        .await;
    assert_eq!(app.database.count_rows("audit_log").await, 1);
}

#[tokio::test]
async fn expired_event_is_kept_only_while_held_or_paused() {
    let app = TestApp::start_with_env(SHORT_RETENTION).await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let paused_endpoint = workspace.create_paused_endpoint(&receiver.url).await;
    let gone_receiver = MockReceiver::start_with_status(410).await;
    let gone_endpoint = workspace.create_endpoint(&gone_receiver.url).await;
    let paused_event_ids = workspace.publish_events(1000).await;
    workspace
        .wait_for_delivery_state(&gone_endpoint, &paused_event_ids[999], "ENDPOINT_DISABLED")
        .await;

    // Later events are pending only for the disabled endpoint, which does not prevent deletion.
    workspace
        .update_endpoint(&paused_endpoint, json!({ "eventTypes": ["task.failed"] }))
        .await;
    let held_event_id = workspace.publish_event_with(json!({ "hold": true })).await;
    workspace.publish_event().await;
    backdate_events(&app).await;
    let recent_event_id = workspace.publish_event().await;

    wait_until("the undeliverable event to be deleted", async || {
        query_event_ids(&workspace).await[1] == held_event_id
    })
    .await;
    let paused_health = workspace.query_health(&paused_endpoint, "backlog").await;
    assert_eq!(paused_health["backlog"], 1000);
    let gone_health = workspace.query_health(&gone_endpoint, "backlog").await;
    assert_eq!(gone_health["backlog"], 1);

    workspace.enable_endpoint(&paused_endpoint).await;
    wait_until("the delivered events to be deleted", async || {
        query_event_ids(&workspace).await == json!([recent_event_id, held_event_id])
    })
    .await;
    assert_eq!(receiver.get_distinct_event_ids(), paused_event_ids);
}

/// The small workspace has the higher key, so it comes second in each turn.
#[tokio::test]
async fn workspace_with_many_expired_events_delays_no_other() {
    let app = TestApp::start_with_env(SHORT_RETENTION).await;
    let large = app.create_workspace().await;
    let small = app.create_workspace().await;
    large.publish_event().await;
    let sql = "
        INSERT INTO hookyard.events (id, partition, workspace_key, event_type, version, payload)
        SELECT gen_random_uuid(), partition, workspace_key, event_type, version, '{}'
        FROM hookyard.events, generate_series(2, 5000)";
    app.database.execute_sql(sql).await;
    // Deleting the newest event of the large workspace never ends.
    for sql in [
        "CREATE FUNCTION block_delete() RETURNS trigger LANGUAGE plpgsql
         AS 'BEGIN PERFORM pg_sleep(600); RETURN OLD; END'",
        "CREATE TRIGGER block_delete BEFORE DELETE ON hookyard.events
         FOR EACH ROW WHEN (OLD.seq = 5000) EXECUTE FUNCTION block_delete()",
    ] {
        app.database.execute_sql(sql).await;
    }
    small.publish_event().await;

    backdate_events(&app).await;

    wait_until("the small workspace's event to be deleted", async || {
        query_event_ids(&small).await == json!([])
    })
    .await;
    assert_ne!(query_event_ids(&large).await, json!([]));
}

#[tokio::test]
async fn expired_statistics_are_deleted() {
    let app = TestApp::start_with_env(SHORT_RETENTION).await;
    let sql = "
        INSERT INTO hookyard.endpoint_statistics
        SELECT 1, 1, now() - age, 1, 0, 1, 1 FROM unnest('{24 hours, 26 hours}'::interval[]) age";
    app.database.execute_sql(sql).await;

    app.database
        .wait_for_row_count("endpoint_statistics", 1)
        .await;

    let recent_rows = "endpoint_statistics WHERE hour > now() - interval '25 hours'";
    assert_eq!(app.database.count_rows(recent_rows).await, 1);
}

/// Triggers `workflow` with a fixed idempotency key and returns the response status.
async fn trigger_with_key(workflow: &Workflow) -> u16 {
    let request = workflow
        .build_trigger_request("{}")
        .header("idempotency-key", "key");
    send_request(request).await.status
}

#[tokio::test]
async fn expired_run_is_deleted_only_if_finished() {
    let app = TestApp::start_with_env(SHORT_RETENTION).await;
    let workspace = app.create_workspace().await;
    let paused_endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;
    let finished_workflow = workspace.create_live_workflow(json!({})).await;
    let blocked_workflow = workspace
        .create_live_workflow(json!({ "endpointIds": [paused_endpoint.id] }))
        .await;
    assert_eq!(trigger_with_key(&finished_workflow).await, 202);
    assert_eq!(trigger_with_key(&blocked_workflow).await, 202);
    app.database
        .wait_for_row_count("runs WHERE status = 'QUEUED'", 0)
        .await;

    let sql = "
        UPDATE hookyard.runs
        SET accepted_at = now() - interval '1 day';
        UPDATE hookyard.runs SET finished_at = accepted_at WHERE finished_at IS NOT NULL";
    app.database.execute_sql(sql).await;

    wait_until("the idempotency key to be reusable", async || {
        trigger_with_key(&finished_workflow).await == 202
    })
    .await;
    assert_eq!(trigger_with_key(&blocked_workflow).await, 200);
}
