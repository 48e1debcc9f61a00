//! Making another version current.

use serde_json::{Value, json};

use super::{
    NAME, build_event, build_pin, build_version, expect_version, make_current, publish_event,
    publish_versions, query_pin, start_app,
};
use crate::support::{MockReceiver, Server, UNUSED_URL, assert_contains};

#[tokio::test]
async fn incompatible_version_cannot_become_current() {
    let (app, _) = start_app().await;

    let definition = build_version("2", json!({ "current": true }));
    let error = app.operator.expect_registration_error(&definition).await;

    assert_eq!(error.code, "BREAKING_CHANGE");
    assert_contains(
        &error.message,
        "on version 1 would receive version 2: /total1",
    );
}

#[tokio::test]
async fn compatible_version_becomes_current_without_pins() {
    let (app, workspace) = start_app().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;

    let definition = build_version("1", json!({ "version": "1.1", "current": true }));
    app.operator.register_event_type(&definition).await;

    assert_eq!(query_pin(&workspace, &endpoint).await, Value::Null);
}

#[tokio::test]
async fn force_moves_existing_endpoints() {
    let (app, workspace) = start_app().await;
    let mut receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;

    let definition = build_version("2", json!({ "current": true, "force": true }));
    app.operator.register_event_type(&definition).await;
    publish_versions(&workspace, &["1", "2"]).await;

    expect_version(&mut receiver, "2").await;
}

#[tokio::test]
async fn only_existing_subscribers_without_a_pin_are_pinned() {
    let (app, workspace) = start_app().await;
    let mut endpoints = Vec::new();
    for (fields, expected_pin) in [
        (json!({}), json!("1")),
        (json!({ "eventTypes": ["invoice.*"] }), json!("1")),
        (json!({ "eventTypes": [NAME] }), json!("1")),
        (json!({ "eventTypes": ["task.*"] }), Value::Null),
        (build_pin("2"), json!("2")),
    ] {
        let endpoint = workspace.create_endpoint_with(UNUSED_URL, fields).await;
        endpoints.push((endpoint, expected_pin));
    }

    make_current(&app, "2").await;

    endpoints.push((workspace.create_endpoint(UNUSED_URL).await, Value::Null));
    for (endpoint, expected_pin) in endpoints {
        assert_eq!(query_pin(&workspace, &endpoint).await, expected_pin);
    }
}

#[tokio::test]
async fn later_change_of_subscription_neither_adds_nor_removes_a_pin() {
    let (app, workspace) = start_app().await;
    let other_types = json!({ "eventTypes": ["task.*"] });
    let subscriber = workspace.create_endpoint(UNUSED_URL).await;
    let other = workspace
        .create_endpoint_with(UNUSED_URL, other_types.clone())
        .await;
    make_current(&app, "2").await;

    workspace.update_endpoint(&subscriber, other_types).await;
    let all_types = json!({ "eventTypes": null });
    workspace.update_endpoint(&other, all_types).await;

    assert_eq!(query_pin(&workspace, &subscriber).await, "1");
    assert_eq!(query_pin(&workspace, &other).await, Value::Null);
}

#[tokio::test]
async fn events_published_during_the_change_keep_the_old_version_on_every_server() {
    const EVENT_COUNT: usize = 40;
    let (app, workspace) = start_app().await;
    let second_server = Server::start_with_database(&app.database, &[]).await;
    let receiver = MockReceiver::start().await;
    for _ in 0..8 {
        workspace.create_endpoint(&receiver.url).await;
    }
    app.database.wait_for_row_count("servers", 2).await;
    let event = build_event(&workspace, &["1", "2"]);

    let publish_events = async {
        for _ in 0..EVENT_COUNT / 2 {
            publish_event(&workspace, &event).await;
            assert_eq!(second_server.operator.post_events(&event).await.status, 202);
        }
    };
    let change_version = async {
        receiver.wait_for_requests(8).await;
        make_current(&app, "2").await;
        publish_event(&workspace, &event).await;
    };
    tokio::join!(publish_events, change_version);

    receiver.wait_for_requests(8 * (EVENT_COUNT + 1)).await;
    for request in receiver.get_requests() {
        assert_eq!(request.parse_json(), json!({ "total1": 5 }));
    }
}

#[tokio::test]
async fn turning_opt_in_on_is_breaking() {
    let (app, _) = start_app().await;

    let definition = build_version("1", json!({ "optIn": true }));
    let error = app.operator.expect_registration_error(&definition).await;

    assert_eq!(error.code, "BREAKING_CHANGE");
    assert_contains(&error.message, "stop receiving it");
}
