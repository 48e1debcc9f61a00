//! Who can see and change a workflow.

use serde_json::{Value, json};

use crate::support::{
    Client, GraphqlError, MockReceiver, TestApp, UPDATE_WORKFLOW, Workflow, Workspace, as_str,
    assert_contains, build_workspace_query, collect_field,
};

/// Creates a client for the member `user_id` with `access`.
async fn create_member(workspace: &Workspace, user_id: &str, access: &str) -> Client {
    let overrides = json!({ "userId": user_id, "role": "MEMBER", "access": access });
    workspace.create_user_client(overrides).await
}

/// Creates a private, unpublished workflow as the member `creator`.
async fn create_private_workflow(workspace: &Workspace) -> Workflow {
    let creator = create_member(workspace, "creator", "READ_WRITE").await;
    Workflow::create(&creator, json!({})).await
}

/// Creates a public, live, unpublished workflow as the member `creator`.
async fn create_public_workflow(workspace: &Workspace) -> Workflow {
    let workflow = create_private_workflow(workspace).await;
    workflow
        .update(json!({ "visibility": "PUBLIC", "state": "LIVE" }))
        .await;
    workflow
}

/// Creates an endpoint with a receiver, and returns the variables that add it to `workflow`.
async fn create_step_variables(workspace: &Workspace, workflow: &Workflow) -> Value {
    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    workflow.build_variables(json!({ "endpointIds": [endpoint.id] }))
}

/// Creates a public workflow, adds one step as the administrator, and publishes it.
async fn create_workflow_with_step(workspace: &Workspace) -> Workflow {
    let workflow = create_public_workflow(workspace).await;
    let variables = create_step_variables(workspace, &workflow).await;
    workspace
        .admin
        .expect_data(UPDATE_WORKFLOW, variables)
        .await;
    workflow.publish_version().await;
    workflow
}

/// Returns the `secret` of each workflow that is visible to `client`.
async fn query_workflow_secrets(client: &Client) -> Value {
    let query = build_workspace_query("workflows { data { secret } }");
    let user = client.expect_data(&query, json!({})).await;
    collect_field(&user["workspace"]["workflows"]["data"], "secret")
}

/// Attempts to rename `workflow` as `client`, which must be rejected, and returns the error.
async fn expect_rename_error(client: &Client, workflow: &Workflow) -> GraphqlError {
    let variables = workflow.build_variables(json!({ "name": "New" }));
    client.expect_error(UPDATE_WORKFLOW, variables).await
}

#[tokio::test]
async fn private_workflow_is_hidden_from_other_members() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = create_private_workflow(&workspace).await;
    let other_member = create_member(&workspace, "other", "READ_WRITE").await;
    let foreign_admin = app.create_workspace().await.admin;

    assert_eq!(
        query_workflow_secrets(&workspace.admin).await,
        json!([workflow.secret])
    );
    assert_eq!(query_workflow_secrets(&other_member).await, json!([]));
    for client in [&other_member, &foreign_admin] {
        assert_eq!(
            expect_rename_error(client, &workflow).await.code,
            "NOT_FOUND"
        );
    }
}

#[tokio::test]
async fn public_workflow_secret_requires_write_access() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = create_public_workflow(&workspace).await;
    let writer = create_member(&workspace, "writer", "READ_WRITE").await;
    let reader = create_member(&workspace, "reader", "READ_ONLY").await;

    assert_eq!(
        query_workflow_secrets(&writer).await,
        json!([workflow.secret])
    );
    assert_eq!(query_workflow_secrets(&reader).await, json!([null]));
}

#[tokio::test]
async fn public_workflow_update_by_other_member_is_unauthorized() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = create_public_workflow(&workspace).await;
    let other_member = create_member(&workspace, "other", "READ_WRITE").await;

    assert_eq!(
        expect_rename_error(&other_member, &workflow).await.code,
        "UNAUTHORIZED"
    );
}

#[tokio::test]
async fn adding_step_requires_admin_role() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = create_public_workflow(&workspace).await;
    let variables = create_step_variables(&workspace, &workflow).await;

    let error = workflow
        .client
        .expect_error(UPDATE_WORKFLOW, variables.clone())
        .await;
    assert_eq!(error.code, "UNAUTHORIZED");
    workspace
        .admin
        .expect_data(UPDATE_WORKFLOW, variables)
        .await;
}

#[tokio::test]
async fn step_delivery_is_hidden_from_member() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let workflow = create_workflow_with_step(&workspace).await;

    let run_id = workflow.trigger_run("{}").await;

    let run = workflow
        .wait_for_run(&run_id, "SUCCEEDED", "steps { delivery { status } }")
        .await;
    assert_eq!(run["steps"], json!([{ "delivery": null }]));
}

#[tokio::test]
async fn workflow_of_removed_user_fails_until_taken_over() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut workflow = create_workflow_with_step(&workspace).await;
    let run_id = workflow.trigger_run("{}").await;
    workflow.wait_for_run(&run_id, "SUCCEEDED", "id").await;

    workspace.remove_user("creator").await;
    workflow.client = workspace.admin.clone();
    let run_id = workflow.trigger_run("{}").await;
    let run = workflow.wait_for_run(&run_id, "FAILED", "error").await;
    assert_contains(as_str(&run["error"]), "was removed");

    let ownership = workflow
        .run_mutation("takeOverWorkflow", "", "creatorId creatorRemoved")
        .await;
    assert_eq!(
        ownership,
        json!({ "creatorId": "admin", "creatorRemoved": false })
    );
    let run = workflow.run_mutation("runWorkflow", "", "id").await;
    workflow
        .wait_for_run(as_str(&run["id"]), "SUCCEEDED", "id")
        .await;
}
