//! Requests every field of `schema.graphql` as every caller, and checks it against its rule.

use std::collections::{HashSet, VecDeque};

use apollo_compiler::Schema;
use apollo_compiler::ast::{FieldDefinition, InputValueDefinition, Type};
use apollo_compiler::schema::ExtendedType;
use serde_json::{Value, json};

use super::permission_rules::{
    ALL_CALLERS, Caller, SERVICE_CALLERS, USER_CALLERS, get_allowed_callers,
};
use crate::support::{Client, MockReceiver, TestApp, Workspace};

/// Parses the committed GraphQL schema.
fn parse_schema() -> Schema {
    Schema::parse(include_str!("../../../schema.graphql"), "schema.graphql").unwrap()
}

/// Creates a client for each of [`ALL_CALLERS`].
async fn create_clients(app: &TestApp, workspace: &Workspace) -> Vec<(Caller, Client)> {
    let mut clients = Vec::new();
    for &caller in ALL_CALLERS {
        let client = match caller {
            Caller::Anonymous => app.anonymous.clone(),
            Caller::InvalidToken => app.anonymous.with_token("hyw_invalid"),
            Caller::Admin => workspace.admin.clone(),
            Caller::ReadOnlyAdmin => {
                workspace
                    .create_user_client(json!({ "access": "READ_ONLY" }))
                    .await
            }
            Caller::Member => {
                let overrides = json!({ "role": "MEMBER", "userId": "member" });
                workspace.create_user_client(overrides).await
            }
            Caller::PublishService => app.operator.create_service_client(&["PUBLISH"]).await,
            Caller::ProvisionService => app.operator.create_service_client(&["PROVISION"]).await,
            Caller::CatalogService => app.operator.create_service_client(&["CATALOG"]).await,
            Caller::ObserveService => app.operator.create_service_client(&["OBSERVE"]).await,
            Caller::Operator => app.operator.clone(),
        };
        clients.push((caller, client));
    }
    clients
}

/// Builds a GraphQL literal of `value_type` that identifies no existing resource.
fn build_placeholder(schema: &Schema, value_type: &Type) -> String {
    if value_type.is_list() {
        return "[]".into();
    }
    let type_name = value_type.inner_named_type();
    match &schema.types[type_name] {
        ExtendedType::InputObject(input) => {
            let mut fields = Vec::new();
            for field in input.fields.values() {
                if field.is_required() {
                    let value = build_placeholder(schema, &field.ty);
                    fields.push(format!("{}: {value}", field.name));
                }
            }
            format!("{{ {} }}", fields.join(" "))
        }
        ExtendedType::Enum(enum_type) => enum_type.values.keys().next().unwrap().to_string(),
        _ if type_name == "Int" => "1".into(),
        _ if type_name == "Date" => r#""2027-01-01T00:00:00Z""#.into(),
        _ => r#""""#.into(),
    }
}

/// Formats `field` with its required arguments, whose values come from `build_value`.
fn format_field(
    field: &FieldDefinition,
    build_value: impl Fn(&InputValueDefinition) -> String,
) -> String {
    let mut arguments = Vec::new();
    for argument in &field.arguments {
        if argument.is_required() {
            arguments.push(format!("{}: {}", argument.name, build_value(argument)));
        }
    }
    if arguments.is_empty() {
        field.name.to_string()
    } else {
        format!("{}({})", field.name, arguments.join(" "))
    }
}

#[tokio::test]
async fn mutation_authorizes_only_allowed_callers() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let clients = create_clients(&app, &workspace).await;
    let schema = parse_schema();

    for (field_name, field) in &schema.get_object("Mutation").unwrap().fields {
        let field_text = format_field(field, |argument| build_placeholder(&schema, &argument.ty));
        let mutation = if schema.get_object(field.ty.inner_named_type()).is_some() {
            format!("mutation {{ {field_text} {{ __typename }} }}")
        } else {
            format!("mutation {{ {field_text} }}")
        };

        let mut authorized_callers = Vec::new();
        for (caller, client) in &clients {
            let response = client.send_graphql(&mutation, json!({})).await;
            let error = &response["errors"][0];
            let is_denied =
                error["message"] == "Unauthorized" && error["extensions"]["code"] == "UNAUTHORIZED";
            if !is_denied {
                authorized_callers.push(*caller);
            }
        }
        assert_eq!(
            authorized_callers,
            get_allowed_callers("Mutation", field_name),
            "{mutation}"
        );
    }
}

#[tokio::test]
async fn http_route_authorizes_only_allowed_callers() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    for (caller, client) in create_clients(&app, &workspace).await {
        let expected_publish_status = match caller {
            Caller::PublishService | Caller::Operator => 202,
            _ => 401,
        };
        let response = client.post_events(&workspace.build_event()).await;
        assert_eq!(
            response.status, expected_publish_status,
            "caller: {caller:?}"
        );

        let expected_metrics_status = match caller {
            Caller::ObserveService | Caller::Operator => 200,
            _ => 401,
        };
        let response = client.get("/metrics").await;
        assert_eq!(
            response.status, expected_metrics_status,
            "caller: {caller:?}"
        );
    }
}

/// Creates one resource of each type, and returns the argument of each lookup field by field name.
/// A field with several required arguments has an object of them.
async fn populate_workspace(app: &TestApp, workspace: &Workspace) -> Value {
    let receiver = MockReceiver::start_with_status(500).await;
    let event_type = &app.operator.query_catalog("name version").await[0];
    let pin = json!({ "eventType": event_type["name"], "version": event_type["version"] });
    let endpoint_fields = json!({ "retrySchedule": [], "eventVersions": [pin] });
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, endpoint_fields)
        .await;
    let workflow_fields = json!({ "visibility": "PUBLIC", "endpointIds": [endpoint.id] });
    let workflow = workspace.create_live_workflow(workflow_fields).await;
    let run_id = workflow.trigger_run("{}").await;
    let event_id = workspace.publish_event().await;
    workspace.publish_event_with(json!({ "hold": true })).await;
    workflow.wait_for_run(&run_id, "FAILED", "id").await;
    app.wait_for_empty_queue().await;
    json!({
        "workspace": workspace.id,
        "webhookEndpoint": endpoint.id,
        "event": event_id,
        "delivery": event_id,
        "workflow": workflow.id,
        "run": run_id,
        "version": 1,
        "pinnedEndpoints": pin,
    })
}

/// Returns whether `value` has a non-null field with the alias `leaf` at any depth.
fn contains_leaf(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields
            .iter()
            .any(|(name, child)| (name == "leaf" && !child.is_null()) || contains_leaf(child)),
        Value::Array(elements) => elements.iter().any(contains_leaf),
        _ => false,
    }
}

/// Sends `query` as each caller and returns the callers that get a value for the alias `leaf`.
async fn find_callers_with_access(clients: &[(Caller, Client)], query: &str) -> Vec<Caller> {
    let mut callers = Vec::new();
    for (caller, client) in clients {
        let response = client.send_graphql(query, json!({})).await;
        if contains_leaf(&response["data"]) {
            callers.push(*caller);
        }
    }
    callers
}

/// Returns the callers that are in both `left` and `right`.
fn intersect_callers(left: &[Caller], right: &[Caller]) -> Vec<Caller> {
    left.iter()
        .copied()
        .filter(|caller| right.contains(caller))
        .collect()
}

/// An object type in the breadth-first traversal of the schema.
struct SchemaNode {
    type_name: String,
    /// A query that selects the object, with `@` as the placeholder for its selection set.
    query_template: String,
    /// The callers that have access to the object.
    callers: Vec<Caller>,
}

#[tokio::test]
async fn query_field_resolves_only_for_allowed_callers() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let lookup_arguments = populate_workspace(&app, &workspace).await;
    let clients = create_clients(&app, &workspace).await;
    let schema = parse_schema();

    let mut queue = VecDeque::from([SchemaNode {
        type_name: "Query".into(),
        query_template: "{ @ }".into(),
        callers: ALL_CALLERS.to_vec(),
    }]);
    let mut visited = HashSet::new();
    while let Some(node) = queue.pop_front() {
        if !visited.insert((node.type_name.clone(), node.callers.clone())) {
            continue;
        }
        for (field_name, field) in &schema.get_object(&node.type_name).unwrap().fields {
            let allowed_callers = get_allowed_callers(&node.type_name, field_name);
            let expected_callers = intersect_callers(&node.callers, allowed_callers);
            let arguments = &lookup_arguments[field_name.as_str()];
            let field_text = format_field(field, |argument| {
                let value = arguments.get(argument.name.as_str());
                value.unwrap_or(arguments).to_string()
            });
            let field_type = field.ty.inner_named_type().as_str();

            if field_type == "Me" {
                for (variant, callers) in [
                    ("WorkspaceUser", USER_CALLERS),
                    ("Operator", SERVICE_CALLERS),
                ] {
                    queue.push_back(SchemaNode {
                        type_name: variant.into(),
                        query_template: format!("{{ me {{ ... on {variant} {{ @ }} }} }}"),
                        callers: intersect_callers(&expected_callers, callers),
                    });
                }
                continue;
            }

            let leaf_selection = if schema.get_object(field_type).is_some() {
                let child_selection = format!("{field_text} {{ @ }}");
                queue.push_back(SchemaNode {
                    type_name: field_type.into(),
                    query_template: node.query_template.replace('@', &child_selection),
                    callers: expected_callers.clone(),
                });
                format!("{field_text} {{ leaf: __typename }}")
            } else if expected_callers == node.callers {
                // A scalar with the permissions of its parent is covered by the parent's check.
                continue;
            } else {
                format!("leaf: {field_text}")
            };
            let query = node.query_template.replace('@', &leaf_selection);
            let actual_callers = find_callers_with_access(&clients, &query).await;
            assert_eq!(actual_callers, expected_callers, "{query}");
        }
    }
}
