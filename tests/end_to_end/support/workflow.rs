//! A workflow, with helpers for its mutations, trigger requests and runs.

use reqwest::{Body, Method, RequestBuilder};
use serde_json::{Value, json};

use super::{
    CREATE_WORKFLOW, Client, UPDATE_WORKFLOW, Workspace, as_str, build_workspace_query, merge_json,
    send_request, wait_until,
};

/// A workflow and the client that acts on it. Its helpers panic if the API returns an error.
pub struct Workflow {
    pub id: String,
    /// The trigger URL.
    pub url: String,
    /// The secret that trigger requests send.
    pub secret: String,
    /// The client that sends GraphQL requests.
    pub client: Client,
}

impl Workspace {
    /// Creates a workflow with the input `fields`, publishes it and sets its state to `LIVE`.
    pub async fn create_live_workflow(&self, fields: Value) -> Workflow {
        let workflow = Workflow::create(&self.admin, fields).await;
        workflow.publish_version().await;
        workflow.update(json!({ "state": "LIVE" })).await;
        workflow
    }
}

impl Workflow {
    /// Creates an unpublished workflow with the input `fields`.
    pub async fn create(client: &Client, fields: Value) -> Self {
        let variables = json!({ "input": merge_json(json!({ "name": "Orders" }), fields) });
        let created = client.expect_data(CREATE_WORKFLOW, variables).await;
        Self {
            id: as_str(&created["id"]).into(),
            url: as_str(&created["url"]).into(),
            secret: as_str(&created["secret"]).into(),
            client: client.clone(),
        }
    }

    /// Runs the mutation `name` with `workflowId` and `arguments`, and returns `selection`.
    ///
    /// Pass an empty `selection` for a mutation that returns a scalar.
    pub async fn run_mutation(&self, name: &str, arguments: &str, selection: &str) -> Value {
        let field = format!(r#"{name}(workflowId: "{}" {arguments})"#, self.id);
        let mutation = if selection.is_empty() {
            format!("mutation {{ {field} }}")
        } else {
            format!("mutation {{ {field} {{ {selection} }} }}")
        };
        self.client.expect_data(&mutation, json!({})).await
    }

    /// Publishes the draft as a new version.
    pub async fn publish_version(&self) {
        self.run_mutation("publishWorkflow", "", "id").await;
    }

    /// Builds the variables of a mutation whose input is `workflowId` and `fields`.
    pub fn build_variables(&self, fields: Value) -> Value {
        json!({ "input": merge_json(json!({ "workflowId": self.id }), fields) })
    }

    /// Applies `patch` to the workflow.
    pub async fn update(&self, patch: Value) {
        self.client
            .expect_data(UPDATE_WORKFLOW, self.build_variables(patch))
            .await;
    }

    /// Returns `selection` of the workflow.
    pub async fn query_fields(&self, selection: &str) -> Value {
        let selection = format!(r#"workflow(id: "{}") {{ {selection} }}"#, self.id);
        let query = build_workspace_query(&selection);
        self.client.expect_data(&query, json!({})).await["workspace"]["workflow"].take()
    }

    /// Returns the path of the trigger URL.
    pub fn trigger_path(&self) -> &str {
        let start = self.url.find("/api/").unwrap();
        &self.url[start..]
    }

    /// Builds an authenticated trigger request.
    pub fn build_trigger_request(&self, body: impl Into<Body>) -> RequestBuilder {
        self.build_trigger_request_for(&self.client, body)
    }

    /// Builds an authenticated trigger request for the server that `client` is connected to.
    pub fn build_trigger_request_for(
        &self,
        client: &Client,
        body: impl Into<Body>,
    ) -> RequestBuilder {
        client
            .with_token(&self.secret)
            .build_request(Method::POST, self.trigger_path())
            .body(body)
    }

    /// Sends a trigger request that must be accepted and returns the run id.
    pub async fn trigger_run(&self, body: &str) -> String {
        let response = send_request(self.build_trigger_request(body.to_owned())).await;
        assert_eq!(response.status, 202, "body: {}", response.body);
        as_str(&response.parse_json()["runId"]).into()
    }

    /// Waits until the run `run_id` has `status`, and returns `selection` of the run.
    pub async fn wait_for_run(&self, run_id: &str, status: &str, selection: &str) -> Value {
        wait_until(&format!("run status {status}"), async || {
            self.query_run(run_id, "status").await["status"] == status
        })
        .await;
        self.query_run(run_id, selection).await
    }

    /// Returns `selection` of the run `run_id`.
    async fn query_run(&self, run_id: &str, selection: &str) -> Value {
        let selection = format!(r#"run(id: "{run_id}") {{ {selection} }}"#);
        self.query_fields(&selection).await["run"].take()
    }
}
