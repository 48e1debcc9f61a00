//! Body types and versions of a workflow.

use serde_json::{Value, json};

use crate::support::{
    CREATE_WORKFLOW, GraphqlError, TestApp, UNUSED_URL, Workflow, Workspace, as_str,
    assert_contains, collect_field, merge_json, send_request,
};

const VALID_ORDER: &str = r#"{"lines": [], "state": "paid", "note": null, "more": 1}"#;
const INVALID_ORDER: &str = r#"{"lines": [{"a/b": 1}, {"a/b": "5"}], "state": null}"#;

/// Builds the body type of an order.
fn build_order_type() -> Value {
    let line_type = json!({
        "kind": "OBJECT",
        "fields": [{ "name": "a/b", "type": { "kind": "NUMBER" } }],
    });
    json!({
        "kind": "OBJECT",
        "fields": [
            { "name": "lines", "type": { "kind": "LIST", "items": line_type } },
            { "name": "state", "type": { "kind": "ENUM", "options": ["open", "paid"] } },
            { "name": "note", "type": { "kind": "UNKNOWN" } },
        ],
    })
}

/// Creates a workflow whose version 1 requires an order, and whose draft is untyped and manual.
async fn create_workflow_with_draft(app: &TestApp) -> Workflow {
    let workspace = app.create_workspace().await;
    let workflow = workspace
        .create_live_workflow(json!({ "bodyType": build_order_type() }))
        .await;
    workflow
        .update(json!({ "bodyType": null, "trigger": "MANUAL" }))
        .await;
    workflow
}

/// Returns the ids of the runs that the list `arguments` select.
async fn query_run_ids(workflow: &Workflow, arguments: &str) -> Value {
    let fields = workflow
        .query_fields(&format!("runs({arguments}) {{ data {{ id }} }}"))
        .await;
    collect_field(&fields["runs"]["data"], "id")
}

/// Reruns the run `run_id` and returns the id of the new run.
async fn rerun_workflow(workflow: &Workflow, run_id: &str) -> String {
    let arguments = format!(r#"runId: "{run_id}""#);
    let run = workflow
        .run_mutation("rerunWorkflow", &arguments, "id")
        .await;
    as_str(&run["id"]).to_owned()
}

#[tokio::test]
async fn run_with_body_violating_published_type_reports_each_mismatch() {
    let app = TestApp::start().await;
    let workflow = create_workflow_with_draft(&app).await;

    let run_id = workflow.trigger_run(INVALID_ORDER).await;

    let run = workflow.wait_for_run(&run_id, "FAILED", "error").await;
    let error = as_str(&run["error"]);
    assert!(error.starts_with("the webhook body does not match the declared type: at "));
    for expected_message in [
        r#"at "/lines/1/a~1b", expected a number but got the text "5""#,
        r#"at "/state", expected one of ["open","paid"] but got null"#,
        r#"at "/note", expected any value but got nothing"#,
    ] {
        assert_contains(error, expected_message);
    }
}

#[tokio::test]
async fn manual_trigger_disables_trigger_url_only_once_published() {
    let app = TestApp::start().await;
    let workflow = create_workflow_with_draft(&app).await;
    workflow.trigger_run(VALID_ORDER).await;

    workflow.publish_version().await;

    assert_eq!(
        send_request(workflow.build_trigger_request("{}"))
            .await
            .status,
        404
    );
}

#[tokio::test]
async fn rerun_creates_run_of_latest_published_version() {
    let app = TestApp::start().await;
    let workflow = create_workflow_with_draft(&app).await;
    let valid_run_id = workflow.trigger_run(VALID_ORDER).await;
    let failed_run_id = workflow.trigger_run(INVALID_ORDER).await;
    workflow.wait_for_run(&failed_run_id, "FAILED", "id").await;
    workflow.publish_version().await;

    let rerun_id = rerun_workflow(&workflow, &failed_run_id).await;

    let rerun = workflow
        .wait_for_run(&rerun_id, "SUCCEEDED", "version")
        .await;
    assert_eq!(rerun["version"], 2);
    assert_eq!(
        query_run_ids(&workflow, "limit: 2").await,
        json!([rerun_id, failed_run_id])
    );
    assert_eq!(
        query_run_ids(&workflow, "status: SUCCEEDED").await,
        json!([rerun_id, valid_run_id])
    );
}

#[tokio::test]
async fn restore_version_changes_only_draft() {
    let app = TestApp::start().await;
    let workflow = create_workflow_with_draft(&app).await;
    workflow.publish_version().await;

    let selection = "url secret trigger bodyType publishedVersion";
    let restored = workflow
        .run_mutation("restoreWorkflowVersion", "version: 1", selection)
        .await;

    let expected = json!({
        "url": workflow.url,
        "secret": workflow.secret,
        "trigger": "WEBHOOK",
        "bodyType": build_order_type(),
        "publishedVersion": 2,
    });
    assert_eq!(restored, expected);
    let fields = workflow
        .query_fields("versions { data { number bodyType } }")
        .await;
    let expected_versions = json!([
        { "number": 2, "bodyType": null },
        { "number": 1, "bodyType": build_order_type() },
    ]);
    assert_eq!(fields["versions"]["data"], expected_versions);
}

/// Creates a workflow with input `fields` that must be rejected, and returns the error.
async fn expect_create_error(workspace: &Workspace, fields: Value) -> GraphqlError {
    let variables = json!({ "input": merge_json(json!({ "name": "n" }), fields) });
    workspace
        .admin
        .expect_error(CREATE_WORKFLOW, variables)
        .await
}

#[tokio::test]
async fn create_with_invalid_field_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let text_field = json!({ "name": "a", "type": { "kind": "TEXT" } });

    for (body_type, expected_message) in [
        (
            json!({ "kind": "TEXT", "options": ["a"] }),
            "none of them otherwise",
        ),
        (
            json!({ "kind": "LIST", "items": { "kind": "ENUM", "options": [] } }),
            "bodyType[] must have at least one option",
        ),
        (
            json!({ "kind": "OBJECT", "fields": [text_field, text_field] }),
            "two fields with the same name",
        ),
    ] {
        let error = expect_create_error(&workspace, json!({ "bodyType": body_type })).await;
        error.assert_invalid_input("bodyType", expected_message);
    }
    let error = expect_create_error(&workspace, json!({ "requestsPerMinute": 0 })).await;
    error.assert_invalid_input("requestsPerMinute", "at least 1");
}

#[tokio::test]
async fn create_with_foreign_endpoint_returns_not_found() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_workspace = app.create_workspace().await;
    let foreign_endpoint = other_workspace.create_endpoint(UNUSED_URL).await;

    let fields = json!({ "endpointIds": [foreign_endpoint.id] });
    assert_eq!(
        expect_create_error(&workspace, fields).await.code,
        "NOT_FOUND"
    );
}
