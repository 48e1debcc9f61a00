//! The ids that clients use as the keys of a normalized cache.

use std::collections::HashSet;

use apollo_compiler::Schema;
use serde_json::{Value, json};

use crate::support::{MockReceiver, TestApp, UNUSED_URL, Workspace, as_str, build_definition};

/// The object types that have no identity, apart from pages and mutation payloads.
const VALUE_TYPES: [&str; 6] = [
    "CatalogChange",
    "EventVersion",
    "Mutation",
    "PortalLink",
    "Query",
    "VersionedPayload",
];

/// Selects each entity once.
const ENTITIES_QUERY: &str = "{ me { ... on WorkspaceUser { __typename id workspace {
    auditLog { data { __typename id } }
    webhookEndpoints { data { __typename id health { __typename id } } }
    workflows(limit: 1) { data {
        versions { data { __typename id } }
        runs { data { steps {
            __typename id
            delivery { __typename id attempts { __typename id } }
        } } }
    } }
} } } }";

/// Appends the key that Apollo Client would give to each object in `value` that has an id.
fn collect_cache_keys(value: &Value, keys: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            if let Some(id) = fields.get("id") {
                keys.push(format!("{}:{}", as_str(&value["__typename"]), as_str(id)));
            }
            for child in fields.values() {
                collect_cache_keys(child, keys);
            }
        }
        Value::Array(items) => {
            for item in items {
                collect_cache_keys(item, keys);
            }
        }
        _ => {}
    }
}

async fn query_cache_keys(workspace: &Workspace) -> Vec<String> {
    let me = workspace.admin.expect_data(ENTITIES_QUERY, json!({})).await;
    let mut keys = Vec::new();
    collect_cache_keys(&me, &mut keys);
    keys
}

/// Creates a workflow with two versions, two steps and two finished runs.
async fn create_entities(workspace: &Workspace, receiver: &MockReceiver) {
    let first = workspace.create_endpoint(&receiver.url).await;
    let second = workspace.create_endpoint(&receiver.url).await;
    let fields = json!({ "endpointIds": [first.id, second.id] });
    let workflow = workspace.create_live_workflow(fields).await;
    workflow.publish_version().await;
    for _ in 0..2 {
        let run_id = workflow.trigger_run("{}").await;
        workflow.wait_for_run(&run_id, "SUCCEEDED", "id").await;
    }
}

#[track_caller]
fn assert_unique(keys: &[String]) {
    let distinct_keys: HashSet<_> = keys.iter().collect();
    assert_eq!(distinct_keys.len(), keys.len(), "keys: {keys:?}");
}

#[test]
fn every_entity_type_has_id() {
    let sdl = include_str!("../../../../schema.graphql");
    let schema = Schema::parse(sdl, "schema.graphql").unwrap();
    for name in schema.types.keys() {
        let is_value_type = name.starts_with("__")
            || name.ends_with("Page")
            || name.ends_with("Payload")
            || VALUE_TYPES.contains(&name.as_str());
        if let Some(object) = schema.get_object(name)
            && !is_value_type
        {
            let id_type = object.fields.get("id").map(|field| field.ty.to_string());
            assert_eq!(id_type.as_deref(), Some("ID!"), "type: {name}");
        }
    }
}

#[tokio::test]
async fn ids_are_stable_and_unique_across_workspaces() {
    let app = TestApp::start().await;
    let receiver = MockReceiver::start().await;
    let mut all_keys = Vec::new();
    for _ in 0..2 {
        let workspace = app.create_workspace().await;
        create_entities(&workspace, &receiver).await;
        let keys = query_cache_keys(&workspace).await;
        assert_eq!(query_cache_keys(&workspace).await, keys);
        all_keys.extend(keys);
    }

    assert_unique(&all_keys);
    let attempt_keys = all_keys.iter().filter(|key| key.starts_with("Attempt:"));
    assert_eq!(attempt_keys.count(), 8);
}

#[tokio::test]
async fn catalog_ids_are_unique_across_event_types() {
    let app = TestApp::start().await;
    for name in ["order.created", "order.paid"] {
        let definition = build_definition(name, "1", json!({}));
        app.operator.register_event_type(&definition).await;
    }
    let selection = "__typename id versions { __typename id }";
    let catalog = app.anonymous.query_catalog(selection).await;

    let mut keys = Vec::new();
    collect_cache_keys(&catalog, &mut keys);
    assert_unique(&keys);
}

#[tokio::test]
async fn resend_returns_id_of_queried_delivery() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;
    let event_id = workspace.publish_event().await;
    let queried = workspace.query_delivery(&endpoint, &event_id, "id").await;

    let mutation = "mutation($endpointId: ID!, $eventId: ID!) {
        resendDelivery(endpointId: $endpointId, eventId: $eventId) { id }
    }";
    let variables = json!({ "endpointId": endpoint.id, "eventId": event_id });
    let resent = workspace.admin.expect_data(mutation, variables).await;
    assert_eq!(resent, queried);
}
