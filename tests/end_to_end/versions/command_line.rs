//! Versions in `hookyard endpoint`, `publish` and `catalog`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{NAME, build_event, build_pin, build_version, expect_version, query_pin, start_app};
use crate::support::{
    MockReceiver, UNUSED_URL, assert_contains, create_temp_dir, get_path_str, run_cli_as,
};

/// Writes a catalog with versions 1 and 2, in which `current_version` is current.
fn write_catalog(current_version: &str) -> TempDir {
    let directory = create_temp_dir();
    for version in ["1", "2"] {
        let definition = build_version(version, json!({ "current": version == current_version }));
        let path = directory.path().join(format!("{version}.json"));
        fs::write(path, definition.to_string()).unwrap();
    }
    directory
}

#[tokio::test]
async fn check_of_a_breaking_current_version_passes_only_with_pins() {
    let (app, _) = start_app().await;
    let base = write_catalog("1");
    let catalog = write_catalog("2");

    for base_flag in [String::new(), format!(" --base {}", get_path_str(&base))] {
        let arguments = format!("catalog check {}{base_flag}", get_path_str(&catalog));
        let output = run_cli_as(&app.anonymous, &arguments).await;
        assert_eq!(output.exit_code, 1);
        assert_contains(&output.stdout, "breaking: endpoints on version 1");

        let arguments = format!("{arguments} --pin-existing-endpoints");
        let output = run_cli_as(&app.anonymous, &arguments).await;
        output.assert_success();
        assert_contains(&output.stdout, "existing endpoints keep version 1");
    }
}

#[tokio::test]
async fn repeated_apply_pins_only_the_endpoints_from_before_the_change() {
    let (app, workspace) = start_app().await;
    let catalog = write_catalog("2");
    let arguments = format!(
        "catalog apply {} --pin-existing-endpoints",
        get_path_str(&catalog)
    );
    let old_endpoint = workspace.create_endpoint(UNUSED_URL).await;

    run_cli_as(&app.operator, &arguments).await.assert_success();
    let new_endpoint = workspace.create_endpoint(UNUSED_URL).await;
    run_cli_as(&app.operator, &arguments).await.assert_success();

    assert_eq!(query_pin(&workspace, &old_endpoint).await, "1");
    assert!(query_pin(&workspace, &new_endpoint).await.is_null());
}

#[tokio::test]
async fn pins_command_counts_and_lists_endpoints() {
    let (app, workspace) = start_app().await;
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, build_pin("2"))
        .await;

    let counts = run_cli_as(&app.operator, &format!("catalog pins {NAME} --json")).await;
    let list = run_cli_as(&app.operator, &format!("catalog pins {NAME} 2")).await;

    let expected = json!([
        { "eventType": NAME, "version": "1", "current": true, "pinnedEndpointCount": 0 },
        { "eventType": NAME, "version": "2", "current": false, "pinnedEndpointCount": 1 },
    ]);
    assert_eq!(
        serde_json::from_str::<Value>(&counts.stdout).unwrap(),
        expected
    );
    assert_contains(&list.stdout, &endpoint.id);
    assert_contains(&list.stdout, &workspace.id);
}

#[tokio::test]
async fn update_changes_only_the_named_pins() {
    let (_app, workspace) = start_app().await;
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, build_pin("1"))
        .await;
    let task_version = &workspace.admin.query_catalog("name version").await[0];
    let task_name = task_version["name"].as_str().unwrap();
    let task_pin = format!("{task_name}={}", task_version["version"].as_str().unwrap());

    for (flags, expected_names) in [
        (
            format!("--pin {task_pin}"),
            json!([{ "eventType": NAME }, { "eventType": task_name }]),
        ),
        (
            format!("--unpin {NAME}"),
            json!([{ "eventType": task_name }]),
        ),
        ("--clear eventVersions".to_owned(), json!([])),
    ] {
        let arguments = format!("endpoint update {} {flags}", endpoint.id);
        run_cli_as(&workspace.admin, &arguments)
            .await
            .assert_success();

        let selection = "eventVersions { eventType }";
        let fields = workspace.query_endpoint(&endpoint, selection).await;
        assert_eq!(fields["eventVersions"], expected_names);
    }
}

#[tokio::test]
async fn published_file_reaches_an_endpoint_in_its_pinned_version() {
    let (app, workspace) = start_app().await;
    let mut receiver = MockReceiver::start().await;
    let arguments = format!("endpoint create {} --pin {NAME}=2", receiver.url);
    run_cli_as(&workspace.admin, &arguments)
        .await
        .assert_success();
    let directory = create_temp_dir();
    let path = directory.path().join("events.jsonl");
    fs::write(&path, build_event(&workspace, &["1", "2"]).to_string()).unwrap();

    let arguments = format!("publish {}", path.display());
    run_cli_as(&app.operator, &arguments).await.assert_success();

    expect_version(&mut receiver, "2").await;
}

#[tokio::test]
async fn test_command_sends_the_requested_version() {
    let (_app, workspace) = start_app().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    let arguments = format!(
        "endpoint test {} --event {NAME} --event-version 2",
        endpoint.id
    );
    let output = run_cli_as(&workspace.admin, &arguments).await;

    expect_version(&mut receiver, "2").await;
    assert_eq!(receiver.get_event_ids(), [output.stdout.trim()]);
}
