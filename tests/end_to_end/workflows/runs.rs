//! Execution of a run's steps.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::support::{
    MockReceiver, TestApp, UNUSED_URL, as_str, assert_contains, build_response, collect_field,
    send_request,
};

#[tokio::test]
async fn step_delivers_trigger_body_verbatim_despite_endpoint_filters() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let filters = json!({ "eventTypes": ["task.failed"], "channels": ["a"] });
    let endpoint = workspace.create_endpoint_with(&receiver.url, filters).await;
    let workflow = workspace
        .create_live_workflow(json!({ "endpointIds": [endpoint.id] }))
        .await;

    let trigger_body = r#"{"event": "task.failed", "n": 1.10}"#;
    let run_id = workflow.trigger_run(trigger_body).await;

    let request = receiver.wait_for_next_request().await;
    let ids = format!(r#""workflowId":"{}","runId":"{run_id}""#, workflow.id);
    let expected_body =
        format!(r#"{{"event":"workflow.triggered",{ids},"trigger_body":{trigger_body}}}"#);
    assert_eq!(request.body, expected_body);
    assert!(request.is_signed_with(&endpoint.secret));
}

#[tokio::test]
async fn run_with_failed_step_succeeds_after_resend() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let healthy_receiver = MockReceiver::start().await;
    let failing_receiver = MockReceiver::start_with_status(500).await;
    let healthy_endpoint = workspace.create_endpoint(&healthy_receiver.url).await;
    let failing_endpoint = workspace.create_endpoint(&failing_receiver.url).await;
    // The repeated endpoint is one step.
    let endpoint_ids = [
        &healthy_endpoint.id,
        &failing_endpoint.id,
        &healthy_endpoint.id,
    ];
    let workflow = workspace
        .create_live_workflow(json!({ "endpointIds": endpoint_ids }))
        .await;

    let run_id = workflow.trigger_run("{}").await;
    let selection = "error steps { delivery { status event { id } } }";
    let run = workflow.wait_for_run(&run_id, "FAILED", selection).await;
    let expected_error = format!(
        "step 2 ({}) failed: its delivery exhausted its retries",
        failing_endpoint.id
    );
    assert_eq!(run["error"], expected_error);

    failing_receiver.set_status(204);
    let event_id = as_str(&run["steps"][1]["delivery"]["event"]["id"]);
    workspace.resend_delivery(&failing_endpoint, event_id).await;

    let run = workflow
        .wait_for_run(&run_id, "SUCCEEDED", "error steps { succeeded }")
        .await;
    let expected_steps = json!([{ "succeeded": true }, { "succeeded": true }]);
    assert_eq!(run, json!({ "error": null, "steps": expected_steps }));
}

#[tokio::test]
async fn step_event_is_not_sent_to_other_endpoints() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(500).await;
    let step_endpoint = workspace.create_endpoint(&receiver.url).await;
    let other_endpoint = workspace.create_endpoint(&receiver.url).await;
    let workflow = workspace
        .create_live_workflow(json!({ "endpointIds": [step_endpoint.id] }))
        .await;
    let run_id = workflow.trigger_run(r#"{"event": "task.failed"}"#).await;
    workflow.wait_for_run(&run_id, "FAILED", "id").await;

    assert_eq!(
        workspace.replay_all_events(&other_endpoint).await["queued"],
        0
    );
    // Only the three attempts of the step.
    assert_eq!(receiver.count_requests(), 3);
}

#[tokio::test]
async fn run_with_deleted_endpoint_fails() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;
    let workflow = workspace
        .create_live_workflow(json!({ "endpointIds": [endpoint.id] }))
        .await;
    let earlier_run_id = workflow.trigger_run("1").await;
    let run = workflow
        .wait_for_run(&earlier_run_id, "RUNNING", "finishedAt")
        .await;
    assert_eq!(run["finishedAt"], Value::Null);

    workspace.delete_endpoint(&endpoint).await;
    let later_run_id = workflow.trigger_run("2").await;

    for run_id in [earlier_run_id, later_run_id] {
        let run = workflow.wait_for_run(&run_id, "FAILED", "error").await;
        assert_contains(as_str(&run["error"]), "its endpoint was deleted");
    }
}

#[tokio::test]
async fn workflow_deletion_purges_its_runs() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;
    let workflow = workspace
        .create_live_workflow(json!({ "endpointIds": [endpoint.id] }))
        .await;
    let run_id = workflow.trigger_run("1").await;
    workspace.delete_endpoint(&endpoint).await;
    workflow.wait_for_run(&run_id, "FAILED", "id").await;

    workflow.run_mutation("deleteWorkflow", "", "").await;

    assert_eq!(
        send_request(workflow.build_trigger_request("3"))
            .await
            .status,
        404
    );
    app.database.wait_for_row_count("runs", 0).await;
    let fields = workspace
        .query_fields("auditLog(limit: 5) { data { action } }")
        .await;
    let expected_actions = [
        "WORKFLOW_DELETED",
        "ENDPOINT_DELETED",
        "WORKFLOW_UPDATED",
        "WORKFLOW_PUBLISHED",
        "WORKFLOW_CREATED",
    ];
    assert_eq!(
        collect_field(&fields["auditLog"]["data"], "action"),
        json!(expected_actions)
    );
}

#[tokio::test]
async fn workflow_triggering_itself_stops_at_second_run() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = Arc::new(workspace.create_live_workflow(json!({})).await);
    let target_workflow = workflow.clone();
    let forwarding_receiver = MockReceiver::start_with_async_handler(move |request| {
        let trigger_request = target_workflow.build_trigger_request(request.body);
        async { build_response(send_request(trigger_request).await.status) }
    })
    .await;
    let endpoint = workspace.create_endpoint(&forwarding_receiver.url).await;
    workflow
        .update(json!({ "endpointIds": [endpoint.id] }))
        .await;
    workflow.publish_version().await;

    let run_id = workflow.trigger_run("{}").await;

    workflow.wait_for_run(&run_id, "SUCCEEDED", "id").await;
    app.database
        .wait_for_row_count("runs WHERE error LIKE '%would loop'", 1)
        .await;
    assert_eq!(app.database.count_rows("runs").await, 2);
    assert_eq!(app.database.count_rows("events").await, 1);
}
