//! The `calls` group: throughput of API requests that cause no delivery.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::environment::Environment;
use crate::load_generator::{
    PostRequest, build_graphql_request, build_post_request, send_requests,
};
use crate::print_result;
use crate::support::{
    CREATE_ENDPOINT, Endpoint, OPERATOR_TOKEN, PUBLISH_EVENT, ROTATE_SECRET, Server, UNUSED_URL,
    UPDATE_ENDPOINT, Workflow, Workspace, build_payload, build_workspace_query,
};

const TENANT_COUNT: usize = 100;
const REQUESTS_PER_CASE: usize = 20_000;

/// Builds the request with the given index for a tenant.
type BuildRequest = fn(&Tenant, usize) -> PostRequest;

/// The cases run in this order on one database. Later cases read the rows of earlier ones.
const CASES: [(&str, BuildRequest); 9] = [
    ("query the catalog", build_catalog_request),
    ("list 20 endpoints", build_list_endpoints_request),
    ("update an endpoint", build_update_endpoint_request),
    ("rotate a secret", build_rotate_secret_request),
    ("`POST /events`, no subscribers", build_post_events_request),
    (
        "`publishEvent`, no subscribers",
        build_publish_event_request,
    ),
    ("trigger a workflow, no steps", build_trigger_request),
    ("list 20 events", build_list_events_request),
    ("create an endpoint", build_create_endpoint_request),
];

/// A workspace with 21 endpoints and one workflow.
struct Tenant {
    workspace: Workspace,
    /// The newest endpoint.
    endpoint: Endpoint,
    workflow: Workflow,
}

impl Tenant {
    /// Creates the workspace and its resources.
    async fn create(server: &Server) -> Self {
        let workspace = server.create_workspace().await;
        // No event of this type is published, so nothing is delivered.
        let subscription = json!({ "eventTypes": ["task.failed"] });
        for _ in 0..20 {
            workspace
                .create_endpoint_with(UNUSED_URL, subscription.clone())
                .await;
        }
        let workflow = workspace
            .create_live_workflow(json!({ "requestsPerMinute": 1_000_000 }))
            .await;
        let endpoint = workspace
            .create_endpoint_with(UNUSED_URL, subscription)
            .await;
        Self {
            workspace,
            endpoint,
            workflow,
        }
    }

    /// Builds a GraphQL request with the token of the workspace's administrator.
    fn build_admin_request(&self, query: &str, variables: &Value) -> PostRequest {
        build_graphql_request(&self.workspace.admin.token, query, variables)
    }
}

/// Runs the `calls` group.
pub async fn run_cases() {
    let environment = Environment::start().await;
    let mut tenants = Vec::new();
    for _ in 0..TENANT_COUNT {
        tenants.push(Tenant::create(&environment.server).await);
    }
    let tenants = Arc::new(tenants);

    for (label, build_tenant_request) in CASES {
        let tenants = tenants.clone();
        let build_request =
            move |index| build_tenant_request(&tenants[index % TENANT_COUNT], index);
        let throughput = send_requests(
            &[&environment.server],
            REQUESTS_PER_CASE,
            None,
            build_request,
        )
        .await;
        print_result(label, format_args!("{throughput:.0}/s"));
    }
}

/// Builds an anonymous query for the catalog.
fn build_catalog_request(_tenant: &Tenant, _index: usize) -> PostRequest {
    let query = "{ webhookEventCatalog { name description version payloadSchema } }";
    build_graphql_request("", query, &json!({}))
}

/// Builds a query for the first page of endpoints.
fn build_list_endpoints_request(tenant: &Tenant, _index: usize) -> PostRequest {
    let selection = "webhookEndpoints { data { id url description enabled createdAt } }";
    tenant.build_admin_request(&build_workspace_query(selection), &json!({}))
}

/// Builds an update that sets the endpoint's description to `index`.
fn build_update_endpoint_request(tenant: &Tenant, index: usize) -> PostRequest {
    let variables = tenant
        .endpoint
        .build_variables(json!({ "description": index.to_string() }));
    tenant.build_admin_request(UPDATE_ENDPOINT, &variables)
}

/// Builds a secret rotation without a grace period.
fn build_rotate_secret_request(tenant: &Tenant, _index: usize) -> PostRequest {
    let variables = tenant
        .endpoint
        .build_variables(json!({ "gracePeriodSeconds": 0 }));
    tenant.build_admin_request(ROTATE_SECRET, &variables)
}

/// Builds a `POST /events` request with `index` as its idempotency key.
fn build_post_events_request(tenant: &Tenant, index: usize) -> PostRequest {
    let event = tenant
        .workspace
        .build_event_with(json!({ "idempotencyKey": index.to_string() }));
    build_post_request("/events", OPERATOR_TOKEN, event.to_string())
}

/// Builds a `publishEvent` mutation.
fn build_publish_event_request(tenant: &Tenant, _index: usize) -> PostRequest {
    let payload = build_payload().to_string();
    let input = tenant
        .workspace
        .build_event_with(json!({ "payload": payload }));
    build_graphql_request(OPERATOR_TOKEN, PUBLISH_EVENT, &json!({ "input": input }))
}

/// Builds a trigger request with `index` as its idempotency key.
fn build_trigger_request(tenant: &Tenant, index: usize) -> PostRequest {
    let workflow = &tenant.workflow;
    let body = build_payload().to_string();
    let mut request = build_post_request(workflow.trigger_path(), &workflow.secret, body);
    request
        .headers_mut()
        .insert("idempotency-key", index.into());
    request
}

/// Builds a query for the first page of events.
fn build_list_events_request(tenant: &Tenant, _index: usize) -> PostRequest {
    let query = build_workspace_query("events { data { id eventType publishedAt } }");
    tenant.build_admin_request(&query, &json!({}))
}

/// Builds a mutation that creates an endpoint.
fn build_create_endpoint_request(tenant: &Tenant, _index: usize) -> PostRequest {
    tenant.build_admin_request(CREATE_ENDPOINT, &json!({ "input": { "url": UNUSED_URL } }))
}
