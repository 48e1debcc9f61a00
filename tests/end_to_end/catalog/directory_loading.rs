//! Loading the catalog at startup from the directory in `HOOKYARD_CATALOG`.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::json;
use tempfile::TempDir;

use crate::support::{
    MockReceiver, Server, TestApp, assert_contains, build_definition, collect_field,
    create_temp_dir, get_path_str, merge_json,
};

/// Writes `order.paid` versions 1 and 2 and the opt-in `order.draft` to a new directory.
///
/// The directory has a byte order mark, CRLF line endings, an uppercase extension and an
/// AppleDouble file, all of which the loader must tolerate.
fn create_catalog_directory() -> TempDir {
    let paid_v1 = build_definition("order.paid", "1", json!(true));
    let paid_v2 = build_definition("order.paid", "2", json!({ "type": "integer" }));
    let mut draft = build_definition("order.draft", "1", json!({}));
    draft["optIn"] = json!(true);

    let directory = create_temp_dir();
    for (file_name, contents) in [
        (
            "1.json",
            format!("\u{feff}{paid_v1:#}\n").replace('\n', "\r\n"),
        ),
        ("2.JSON", paid_v2.to_string()),
        ("3.json", draft.to_string()),
        ("._1.json", "AppleDouble metadata".into()),
    ] {
        fs::write(directory.path().join(file_name), contents).unwrap();
    }
    directory
}

/// Starts a server whose catalog is loaded from [`create_catalog_directory`].
async fn start_with_order_catalog() -> TestApp {
    let directory = create_catalog_directory();
    TestApp::start_with_env(&[("HOOKYARD_CATALOG", get_path_str(&directory))]).await
}

#[tokio::test]
async fn catalog_setting_applies_only_to_first_start() {
    let mut app = start_with_order_catalog().await;
    app.stop(Signal::SIGTERM).await;
    app.restart(&[("HOOKYARD_CATALOG", "filed")]).await;

    let catalog = app.anonymous.query_catalog("name version").await;
    assert_eq!(
        collect_field(&catalog, "name"),
        json!(["order.paid", "order.draft"])
    );
    assert_eq!(catalog[0]["version"], "1");
}

#[tokio::test]
async fn wildcard_subscription_excludes_opt_in_event_type() {
    let app = start_with_order_catalog().await;
    let workspace = app.create_workspace().await;
    let wildcard_receiver = MockReceiver::start().await;
    let exact_receiver = MockReceiver::start().await;
    workspace
        .create_endpoint_with(&wildcard_receiver.url, json!({ "eventTypes": ["order.*"] }))
        .await;
    let exact_subscription = json!({ "eventTypes": ["order.draft"] });
    workspace
        .create_endpoint_with(&exact_receiver.url, exact_subscription)
        .await;

    let paid_id = workspace
        .publish_event_with(json!({ "eventType": "order.paid", "payload": null }))
        .await;
    let draft_id = workspace
        .publish_event_with(json!({ "eventType": "order.draft" }))
        .await;
    app.wait_for_empty_queue().await;

    assert_eq!(wildcard_receiver.get_event_ids(), [paid_id]);
    assert_eq!(wildcard_receiver.get_requests()[0].body, "null");
    assert_eq!(exact_receiver.get_event_ids(), [draft_id]);
}

#[tokio::test]
async fn event_with_explicit_version_is_validated_against_that_version() {
    let app = start_with_order_catalog().await;
    let workspace = app.create_workspace().await;

    let event = json!({ "eventType": "order.paid", "payload": null, "version": "2" });
    let response = workspace.post_event_with(event).await;
    assert_eq!(response.status, 422);
    assert_eq!(response.parse_json()["error"], "invalid_payload");
}

#[tokio::test]
async fn invalid_catalog_file_is_named_in_startup_error() {
    let serialize_with = |overrides| {
        let valid_definition = build_definition("a.b", "1", json!({ "type": "object" }));
        merge_json(valid_definition, overrides)
            .to_string()
            .into_bytes()
    };
    for (contents, expected_message) in [
        (b"{\n\"name\": }".to_vec(), "line 2"),
        (b"\xff\xfe{\0}\0".to_vec(), "UTF-8"),
        (serialize_with(json!({ "colour": 1 })), "colour"),
        (serialize_with(json!({ "examples": [1] })), "examples[0]"),
        (
            serialize_with(json!({ "payloadSchema": { "type": "thing" } })),
            "/type",
        ),
        (
            serialize_with(json!({ "payloadSchema": { "$ref": "other.json" } })),
            "other.json",
        ),
    ] {
        let directory = create_temp_dir();
        fs::write(directory.path().join("invalid.json"), contents).unwrap();

        let env_vars = [("HOOKYARD_CATALOG", get_path_str(&directory))];
        let stderr = Server::expect_startup_error(&env_vars).await;
        assert_contains(&stderr, "invalid.json");
        assert_contains(&stderr, expected_message);
    }
}

#[tokio::test]
async fn empty_catalog_logs_name_of_setting() {
    let app = TestApp::start_with_env(&[("HOOKYARD_CATALOG", "")]).await;

    let log_line = app.log.wait_for_line("catalog is empty").await;
    assert_contains(&log_line, "HOOKYARD_CATALOG");
    assert_eq!(app.anonymous.query_catalog("name").await, json!([]));
}
