//! Patch semantics and concurrency of `updateWebhookEndpoint`.

use std::fmt::Debug;

use proptest::prelude::{BoxedStrategy, Just, Strategy, any, prop_oneof};
use proptest::sample::subsequence;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::{
    CREATE_ENDPOINT, ROTATE_SECRET, TestApp, UNUSED_URL, UPDATE_ENDPOINT, generate_cases,
    merge_json,
};

const BASIC_FIELDS: &str = "url description enabled eventTypes";

/// An update that passes each field as a separate variable, instead of one input object.
const UPDATE_WITH_FIELD_VARIABLES: &str = "
    mutation(
        $id: ID!, $url: String, $description: String, $enabled: Boolean, $eventTypes: [String!]
    ) {
        updateWebhookEndpoint(input: {
            endpointId: $id
            url: $url
            description: $description
            enabled: $enabled
            eventTypes: $eventTypes
        }) { id }
    }";

/// Builds a strategy for one patch field, which is omitted, null or one of `values`.
fn build_field_strategy<T: Into<Value> + Debug + 'static>(
    values: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<Option<Value>> {
    let nullable_values = prop_oneof![Just(Value::Null), values.prop_map(T::into)];
    proptest::option::weighted(0.6, nullable_values).boxed()
}

/// Builds a strategy for a patch of [`BASIC_FIELDS`].
fn build_patch_strategy() -> impl Strategy<Value = Value> {
    let event_types = subsequence(&["task.*", "task.failed", "documents.synced"], 1..3);
    let field_strategies = [
        build_field_strategy("https://[a-z]{1,8}\\.example/[a-z]{0,5}"),
        build_field_strategy("[^\0]{0,20}"),
        build_field_strategy(any::<bool>()),
        build_field_strategy(event_types),
    ];
    field_strategies.prop_map(|values| {
        let mut patch = json!({});
        for (name, value) in BASIC_FIELDS.split(' ').zip(values) {
            if let Some(value) = value {
                patch[name] = value;
            }
        }
        patch
    })
}

/// Applies `patch` to the model `endpoint`, and returns whether it set at least one field.
fn apply_patch(endpoint: &mut Value, patch: &Value) -> bool {
    let mut has_effect = false;
    for (name, value) in patch.as_object().unwrap() {
        endpoint[name] = match (name.as_str(), value) {
            ("url" | "enabled", Value::Null) => continue,
            ("description", Value::Null) => json!(""),
            _ => value.clone(),
        };
        has_effect = true;
    }
    has_effect
}

#[tokio::test]
async fn update_changes_only_specified_fields() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;
    let mut expected = workspace.query_endpoint(&endpoint, BASIC_FIELDS).await;

    let cases = generate_cases(120, (build_patch_strategy(), any::<bool>()));
    for (patch, use_field_variables) in cases {
        let has_effect = apply_patch(&mut expected, &patch);
        let response = if use_field_variables {
            let variables = merge_json(patch.clone(), json!({ "id": endpoint.id }));
            workspace
                .admin
                .send_graphql(UPDATE_WITH_FIELD_VARIABLES, variables)
                .await
        } else {
            let variables = endpoint.build_variables(patch.clone());
            workspace
                .admin
                .send_graphql(UPDATE_ENDPOINT, variables)
                .await
        };

        let is_accepted = response.get("errors").is_none();
        assert_eq!(
            is_accepted, has_effect,
            "patch: {patch}, response: {response}"
        );
        let stored = workspace.query_endpoint(&endpoint, BASIC_FIELDS).await;
        assert_eq!(stored, expected, "patch: {patch}");
    }
}

const DELIVERY_SETTINGS: &str = "timeoutSeconds retrySchedule maxConcurrency maxPerSecond ordered";

/// Builds a non-default value for each of [`DELIVERY_SETTINGS`].
fn build_delivery_settings() -> Value {
    json!({
        "timeoutSeconds": 60,
        "retrySchedule": [],
        "maxConcurrency": 1000,
        "maxPerSecond": 1,
        "ordered": true,
    })
}

#[tokio::test]
async fn delivery_setting_out_of_range_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, build_delivery_settings())
        .await;

    for (field, value) in [
        ("timeoutSeconds", json!(0)),
        ("timeoutSeconds", json!(61)),
        ("retrySchedule", json!([5, -1])),
        ("retrySchedule", json!([2_592_001])),
        ("retrySchedule", json!(vec![1; 51])),
        ("maxConcurrency", json!(0)),
        ("maxPerSecond", json!(10_001)),
    ] {
        let variables = json!({ "input": { "url": UNUSED_URL, field: value } });
        let create_error = workspace
            .admin
            .expect_error(CREATE_ENDPOINT, variables)
            .await;
        create_error.assert_invalid_input(field, field);
        let update_error = workspace
            .expect_update_error(&endpoint, json!({ field: value }))
            .await;
        update_error.assert_invalid_input(field, field);
    }

    let stored = workspace.query_endpoint(&endpoint, DELIVERY_SETTINGS).await;
    assert_eq!(stored, build_delivery_settings());
}

#[tokio::test]
async fn delivery_setting_set_to_null_resets_to_default() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, build_delivery_settings())
        .await;

    let patch = json!({
        "timeoutSeconds": null,
        "retrySchedule": null,
        "maxPerSecond": 7,
        "ordered": null,
    });
    workspace.update_endpoint(&endpoint, patch).await;

    let expected = json!({
        "timeoutSeconds": null,
        "retrySchedule": null,
        "maxConcurrency": 1000,
        "maxPerSecond": 7,
        "ordered": false,
    });
    assert_eq!(
        workspace.query_endpoint(&endpoint, DELIVERY_SETTINGS).await,
        expected
    );
}

#[tokio::test]
async fn concurrent_updates_of_different_fields_are_all_applied() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;

    for iteration in 0..20 {
        let url = format!("{UNUSED_URL}/{iteration}");
        let description = iteration.to_string();
        let results = tokio::join!(
            workspace.update_endpoint(&endpoint, json!({ "url": url })),
            workspace.update_endpoint(&endpoint, json!({ "description": description })),
            workspace.rotate_secret(&endpoint, json!({ "gracePeriodSeconds": 0 })),
        );

        assert_ne!(results.0["updatedAt"], results.1["updatedAt"]);
        let stored = workspace.query_endpoint(&endpoint, "url description").await;
        assert_eq!(stored, json!({ "url": url, "description": description }));
    }
}

/// Concurrent changes are committed in one transaction.
#[tokio::test]
async fn rejected_change_in_batch_does_not_affect_other_changes() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;

    let mut rotations = JoinSet::new();
    for _ in 0..30 {
        let admin = workspace.admin.clone();
        let variables = endpoint.build_variables(json!({}));
        rotations.spawn(async move {
            let response = admin.send_graphql(ROTATE_SECRET, variables).await;
            response["errors"][0]["extensions"]["code"].clone()
        });
    }
    workspace
        .update_endpoint(&endpoint, json!({ "description": "Updated" }))
        .await;
    let error_codes = rotations.join_all().await;

    let accepted_count = error_codes.iter().filter(|code| code.is_null()).count();
    let rejected_count = error_codes
        .iter()
        .filter(|code| **code == "LIMIT_EXCEEDED")
        .count();
    assert_eq!(accepted_count, 9);
    assert_eq!(rejected_count, 21);
    let updated_endpoints = "endpoints WHERE cardinality(secrets) = 10 AND description = 'Updated'";
    assert_eq!(app.database.count_rows(updated_endpoints).await, 1);
    let rotation_entries = "audit_log WHERE action = 'SECRET_ROTATED'";
    assert_eq!(app.database.count_rows(rotation_entries).await, 9);
}
