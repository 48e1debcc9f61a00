//! Fields are collected through fragments and directives, and each response key is resolved once.

use serde_json::json;

use crate::support::{TestApp, UNUSED_URL, as_array, build_workspace_query};

#[tokio::test]
async fn repeated_mutation_field_is_executed_once() {
    let app = TestApp::start().await;
    let mutation = r#"
        mutation { createWorkspace(input: { name: "Acme" }) { id } ...Name }
        fragment Name on Mutation { createWorkspace(input: { name: "Acme" }) { name } }"#;
    let created = app.operator.expect_data(mutation, json!({})).await;

    let query = "{ me { ... on Operator { workspaces { data { id name } } } } }";
    let me = app.operator.expect_data(query, json!({})).await;
    let mut workspaces = as_array(&me["workspaces"]["data"]).to_vec();
    workspaces.retain(|workspace| workspace["name"] == "Acme");
    assert_eq!(workspaces, [created]);
}

#[tokio::test]
async fn list_in_two_fragments_does_not_mix_rows_during_inserts() {
    let app = TestApp::start().await;
    let query = "
        { me { ...Ids ...Names } }
        fragment Ids on Operator { workspaces { data { id } } }
        fragment Names on Operator { workspaces { data { name } } }";
    let mutation = "mutation($id: ID!, $name: String!) {
        createWorkspace(input: { id: $id, name: $name }) { id }
    }";

    for index in 0..100 {
        let id = format!("n{index}");
        let (_, me) = tokio::join!(
            app.operator
                .expect_data(mutation, json!({ "id": id, "name": id })),
            app.operator.expect_data(query, json!({})),
        );
        for workspace in as_array(&me["workspaces"]["data"]) {
            if workspace["id"] != "@operator" {
                assert_eq!(workspace["id"], workspace["name"]);
            }
        }
    }
}

#[tokio::test]
async fn repeated_failing_field_has_one_error_at_first_occurrence() {
    let app = TestApp::start().await;
    let query = "# é\r\n{\r\n  user: me { __typename }\n  user: me { __typename }\n}";
    let response = app.anonymous.send_graphql(query, json!({})).await;

    let errors = as_array(&response["errors"]);
    assert_eq!(errors.len(), 1, "response: {response}");
    assert_eq!(errors[0]["locations"], json!([{ "line": 3, "column": 3 }]));
    assert_eq!(errors[0]["path"], json!(["user"]));
}

#[tokio::test]
async fn union_fragment_inside_member_fragment_is_applied() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let query = "
        { me { ... on WorkspaceUser { role ...Caller } } }
        fragment Caller on Me {
            __typename
            ... on WorkspaceUser { userId }
            ... on Operator { id }
        }";
    let me = workspace.admin.expect_data(query, json!({})).await;
    let expected = r#"{"role":"ADMIN","__typename":"WorkspaceUser","userId":"admin"}"#;
    assert_eq!(me.to_string(), expected);
}

#[tokio::test]
async fn directives_apply_to_each_occurrence_with_each_requests_variables() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let query = "
        query($detailed: Boolean = true) {
            me { ... on WorkspaceUser { role @skip(if: $detailed) } }
            me @include(if: $detailed) { ... on WorkspaceUser { userId } }
            me { ...Access @include(if: $detailed) }
        }
        fragment Access on WorkspaceUser { access }";

    let detailed = workspace.admin.expect_data(query, json!({})).await;
    assert_eq!(
        detailed,
        json!({ "userId": "admin", "access": "READ_WRITE" })
    );
    let variables = json!({ "detailed": false });
    let brief = workspace.admin.expect_data(query, variables).await;
    assert_eq!(brief, json!({ "role": "ADMIN" }));
}

#[tokio::test]
async fn object_with_only_skipped_fields_is_empty() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace.create_endpoint(UNUSED_URL).await;

    let query = build_workspace_query("webhookEndpoints { data { id @skip(if: true) } }");
    let me = workspace.admin.expect_data(&query, json!({})).await;
    assert_eq!(me["workspace"]["webhookEndpoints"]["data"], json!([{}]));
}
