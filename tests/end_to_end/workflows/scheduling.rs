//! The order in which runs start, and the steps that they have.

use serde_json::json;

use crate::support::{MockReceiver, TestApp, as_array};

#[tokio::test]
async fn run_starts_before_another_workspaces_backlog_is_done() {
    let app = TestApp::start().await;
    let options: Vec<_> = (0..20_000).map(|index| format!("{index:04x}")).collect();
    let body_type = json!({ "kind": "LIST", "items": { "kind": "ENUM", "options": options } });
    let noisy_workspace = app.create_workspace().await;
    let noisy_workflow = noisy_workspace
        .create_live_workflow(json!({ "bodyType": body_type }))
        .await;
    let other_workflow = app
        .create_workspace()
        .await
        .create_live_workflow(json!({}))
        .await;
    let first_id = noisy_workflow
        .trigger_run(&json!(vec![0; 100]).to_string())
        .await;
    noisy_workflow.wait_for_run(&first_id, "FAILED", "id").await;
    let copy_run_sql = "
        WITH inserted AS (
            INSERT INTO hookyard.runs (partition, workspace_key, workflow_key, id, version, body)
            SELECT partition, workspace_key, workflow_key, gen_random_uuid(), version, body
            FROM hookyard.runs, generate_series(1, 50000)
            RETURNING partition, workspace_key, key
        )
        INSERT INTO hookyard.run_events (partition, workspace_key, run_key) TABLE inserted";
    app.database.execute_sql(copy_run_sql).await;

    let run_id = other_workflow.trigger_run("{}").await;

    other_workflow
        .wait_for_run(&run_id, "SUCCEEDED", "id")
        .await;
    assert_ne!(app.database.count_rows("run_events").await, 0);
}

#[tokio::test]
async fn endpoint_id_in_two_letter_cases_is_one_step() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let uppercase_id = format!("ep_{}", endpoint.id["ep_".len()..].to_uppercase());
    let fields = json!({ "endpointIds": [endpoint.id, uppercase_id] });
    let workflow = workspace.create_live_workflow(fields).await;

    let run_id = workflow.trigger_run("{}").await;

    let run = workflow
        .wait_for_run(&run_id, "SUCCEEDED", "steps { delivery { status } }")
        .await;
    assert_eq!(as_array(&run["steps"]).len(), 1);
    assert_eq!(receiver.count_requests(), 1);
}

#[tokio::test]
async fn stored_version_that_repeats_an_endpoint_delivers_once() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let workflow = workspace
        .create_live_workflow(json!({ "endpointIds": [endpoint.id] }))
        .await;
    let sql = "UPDATE hookyard.workflow_versions SET endpoint_ids = endpoint_ids || endpoint_ids";
    app.database.execute_sql(sql).await;

    let run_id = workflow.trigger_run("{}").await;

    workflow.wait_for_run(&run_id, "SUCCEEDED", "id").await;
    assert_eq!(receiver.count_requests(), 1);
}
