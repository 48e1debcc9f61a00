//! The published GraphQL schema, introspection and the query language.

mod entity_ids;
mod field_collection;
mod query_syntax;

use apollo_compiler::Schema;
use apollo_compiler::schema::ExtendedType;
use serde_json::json;

use crate::support::{TestApp, as_array, collect_field};

/// The introspection query of graphql-js, with every option enabled.
const INTROSPECTION_QUERY: &str = "
    {
        __schema {
            description
            queryType { name kind }
            mutationType { name kind }
            subscriptionType { name kind }
            types { ...Type }
            directives { name description isRepeatable locations args(includeDeprecated: true) { ...Input } }
        }
    }
    fragment Type on __Type {
        kind name description specifiedByURL isOneOf
        inputFields(includeDeprecated: true) { ...Input }
        interfaces { ...Ref }
        possibleTypes { ...Ref }
        fields(includeDeprecated: true) {
            name description isDeprecated deprecationReason
            args(includeDeprecated: true) { ...Input }
            type { ...Ref }
        }
        enumValues(includeDeprecated: true) { name description isDeprecated deprecationReason }
    }
    fragment Input on __InputValue {
        name description type { ...Ref } defaultValue isDeprecated deprecationReason
    }
    fragment Ref on __Type {
        kind name
        ofType { kind name ofType { kind name ofType { kind name
        ofType { kind name ofType { kind name ofType { kind name
        ofType { kind name ofType { kind name ofType { kind name
        } } } } } } } } }
    }";

/// Returns the names of the fields, arguments and enum values of a type that have no description.
fn find_undescribed_members(definition: &ExtendedType) -> Vec<String> {
    let mut members = Vec::new();
    match definition {
        ExtendedType::Object(object) => {
            for field in object.fields.values() {
                members.push((&field.name, &field.description));
                for argument in &field.arguments {
                    members.push((&argument.name, &argument.description));
                }
            }
        }
        ExtendedType::InputObject(input) => {
            for field in input.fields.values() {
                members.push((&field.name, &field.description));
            }
        }
        ExtendedType::Enum(enum_type) => {
            for variant in enum_type.values.values() {
                members.push((&variant.value, &variant.description));
            }
        }
        _ => {}
    }
    members
        .into_iter()
        .filter(|(_, description)| description.is_none())
        .map(|(name, _)| name.to_string())
        .collect()
}

#[tokio::test]
async fn served_schema_equals_committed_schema() {
    let app = TestApp::start().await;
    let served_sdl = app.anonymous.get("/schema.graphql").await.body;
    // `assert_eq!` would print both schemas in full.
    let is_current = served_sdl == include_str!("../../../schema.graphql");
    assert!(is_current, "schema.graphql is stale: run `make generate`");
}

#[tokio::test]
async fn served_schema_describes_every_definition() {
    let app = TestApp::start().await;
    let served_sdl = app.anonymous.get("/schema.graphql").await.body;
    let schema = Schema::parse_and_validate(served_sdl, "schema.graphql").unwrap();

    for (name, definition) in &schema.types {
        if definition.is_built_in() {
            continue;
        }
        assert!(
            definition.description().is_some(),
            "type {name} has no description"
        );
        let undescribed = find_undescribed_members(definition);
        assert!(
            undescribed.is_empty(),
            "members of {name} have no description: {undescribed:?}"
        );
    }
}

#[tokio::test]
async fn introspection_by_default_lists_types() {
    let app = TestApp::start().await;
    let schema = app
        .anonymous
        .expect_data(INTROSPECTION_QUERY, json!({}))
        .await;
    let type_names = collect_field(&schema["types"], "name");
    assert!(as_array(&type_names).contains(&json!("WebhookEndpoint")));
}

#[tokio::test]
async fn introspection_when_disabled_exposes_only_typename() {
    let app = TestApp::start_with_env(&[("HOOKYARD_INTROSPECTION", "false")]).await;

    assert_eq!(app.anonymous.get("/schema.graphql").await.status, 404);
    for query in [
        INTROSPECTION_QUERY,
        r#"{ ... { t: __type(name: "Query") { name } } }"#,
    ] {
        let error = app.anonymous.expect_error(query, json!({})).await;
        error.assert_invalid_input("query", "disabled");
    }
    let typename = app.anonymous.expect_data("{ __typename }", json!({})).await;
    assert_eq!(typename, "Query");
}
