//! `hookyard catalog export`, `check` and `apply`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{
    CommandOutput, TestApp, UNUSED_URL, assert_contains, build_definition, collect_field,
    create_temp_dir, get_path_str, merge_json, run_cli_as,
};

const NO_DIFFERENCES: &str = "No event type differs.\n";

/// Runs `hookyard catalog <arguments> <directory>`. Only `apply` is given a token.
async fn run_catalog_command(app: &TestApp, arguments: &str, directory: &TempDir) -> CommandOutput {
    let client = if arguments.starts_with("apply") {
        &app.operator
    } else {
        &app.anonymous
    };
    run_cli_as(
        client,
        &format!("catalog {arguments} {}", get_path_str(directory)),
    )
    .await
}

/// Returns every field of every event type.
async fn query_full_catalog(app: &TestApp) -> Value {
    let selection = "
        name version envelope optIn deprecated
        versions { version description status taskTypes payloadSchema examples }";
    app.anonymous.query_catalog(selection).await
}

/// Registers a second version of `task.running` with non-default flags.
async fn register_second_version(app: &TestApp) {
    let flags = json!({ "current": true, "optIn": true, "deprecated": true, "description": "", "force": true });
    let definition = merge_json(build_definition("task.running", "3", json!(false)), flags);
    app.operator.register_event_type(&definition).await;
}

/// Applies `edit` to the definition in `path`, and saves it with a byte order mark and CRLF.
fn edit_definition(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut definition = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    edit(&mut definition);
    let contents = format!("\u{feff}{definition:#}").replace('\n', "\r\n");
    fs::write(path, contents).unwrap();
}

/// Exports the catalog, then adds `a.b`, deletes `documents.synced` and extends `task.running`.
async fn export_with_compatible_changes(app: &TestApp) -> TempDir {
    let directory = create_temp_dir();
    run_catalog_command(app, "export", &directory).await;
    let path = directory.path();

    let mut added = build_definition("a.b", "1", json!(true));
    added["examples"] = json!([null]);
    fs::write(path.join("000-first.json"), added.to_string()).unwrap();
    fs::remove_file(path.join("006-documents.synced.2.json")).unwrap();
    edit_definition(&path.join("001-task.running.2.json"), |definition| {
        definition["payloadSchema"]["properties"]["note"] = json!({ "type": "string" });
    });
    directory
}

/// Like [`export_with_compatible_changes`], but also makes a field of `task.failed` nullable.
async fn export_with_breaking_change(app: &TestApp) -> TempDir {
    let directory = export_with_compatible_changes(app).await;
    let path = directory.path().join("003-task.failed.2.json");
    edit_definition(&path, |definition| {
        definition["payloadSchema"]["properties"]["taskId"]["type"] = json!(["string", "null"]);
    });
    directory
}

/// Writes a definition of `task.running` with `version` and `overrides` to `path`.
fn write_definition(path: &Path, version: &str, overrides: Value) {
    let definition = merge_json(
        build_definition("task.running", version, json!(true)),
        overrides,
    );
    fs::write(path, definition.to_string()).unwrap();
}

#[tokio::test]
async fn export_loaded_by_new_server_reproduces_catalog() {
    let app = TestApp::start().await;
    register_second_version(&app).await;
    let directory = create_temp_dir();
    // The second export overwrites unchanged files without `--force`.
    for _ in 0..2 {
        let output = run_catalog_command(&app, "export", &directory).await;
        assert_contains(&output.stdout, "Wrote 7 files");
    }

    let copy = TestApp::start_with_env(&[("HOOKYARD_CATALOG", get_path_str(&directory))]).await;

    let selection = "name version optIn versions { version payloadSchema examples }";
    assert_eq!(
        copy.anonymous.query_catalog(selection).await,
        app.anonymous.query_catalog(selection).await
    );
    let output = run_catalog_command(&app, "check", &directory).await;
    assert_eq!(output.stdout, NO_DIFFERENCES);
}

#[tokio::test]
async fn export_over_renamed_file_requires_force() {
    let app = TestApp::start().await;
    register_second_version(&app).await;
    let directory = create_temp_dir();
    run_catalog_command(&app, "export", &directory).await;
    let path = directory.path();
    fs::rename(path.join("001-task.running.2.json"), path.join("mine.json")).unwrap();

    let output = run_catalog_command(&app, "export", &directory).await;
    assert_contains(&output.stderr, "mine.json would be replaced");

    run_catalog_command(&app, "export --force", &directory)
        .await
        .assert_success();
    assert_eq!(path.read_dir().unwrap().count(), 7);
}

#[tokio::test]
async fn check_with_compatible_changes_lists_them() {
    let app = TestApp::start().await;
    let catalog_before = query_full_catalog(&app).await;
    let directory = export_with_compatible_changes(&app).await;

    let output = run_catalog_command(&app, "check", &directory).await;

    output.assert_success();
    let expected = "a.b version 1: added\n\
                    task.running version 2: revised (payloadSchema)\n\
                    documents.synced version 2: deleted (only by --prune)\n";
    assert_eq!(output.stdout, expected);
    assert_eq!(query_full_catalog(&app).await, catalog_before);
}

#[tokio::test]
async fn check_with_breaking_change_fails() {
    let app = TestApp::start().await;
    let catalog_before = query_full_catalog(&app).await;
    let directory = export_with_breaking_change(&app).await;

    let output = run_catalog_command(&app, "check", &directory).await;

    assert_eq!(output.exit_code, 1);
    assert_contains(&output.stdout, "\n  breaking: /taskId may now be null\n");
    assert_eq!(query_full_catalog(&app).await, catalog_before);
}

#[tokio::test]
async fn apply_with_breaking_change_changes_nothing() {
    let app = TestApp::start().await;
    let catalog_before = query_full_catalog(&app).await;
    let directory = export_with_breaking_change(&app).await;

    let output = run_catalog_command(&app, "apply", &directory).await;

    assert_eq!(output.exit_code, 1);
    assert_contains(
        &output.stderr,
        "task.failed version 2: /taskId may now be null",
    );
    assert_eq!(query_full_catalog(&app).await, catalog_before);
}

#[tokio::test]
async fn forced_prune_applies_only_after_last_subscriber_is_deleted() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let catalog_before = query_full_catalog(&app).await;
    let directory = export_with_breaking_change(&app).await;
    let subscription = json!({ "eventTypes": ["documents.synced"] });
    let endpoint = workspace
        .create_endpoint_with(UNUSED_URL, subscription)
        .await;

    let output = run_catalog_command(&app, "apply --force --prune", &directory).await;
    assert_contains(
        &output.stderr,
        "has an endpoint that lists it in eventTypes",
    );
    assert_eq!(query_full_catalog(&app).await, catalog_before);

    workspace.delete_endpoint(&endpoint).await;
    run_catalog_command(&app, "apply --force --prune", &directory)
        .await
        .assert_success();
    let expected_names = [
        "a.b",
        "task.running",
        "task.completed",
        "task.failed",
        "subtask.completed",
        "subtask.failed",
    ];
    let catalog = query_full_catalog(&app).await;
    assert_eq!(collect_field(&catalog, "name"), json!(expected_names));
    let output = run_catalog_command(&app, "apply --prune", &directory).await;
    assert_eq!(output.stdout, NO_DIFFERENCES);
}

#[tokio::test]
async fn apply_with_conflicting_files_names_them() {
    let app = TestApp::start().await;
    let directory = create_temp_dir();
    write_definition(
        &directory.path().join("a.json"),
        "3",
        json!({ "optIn": true }),
    );
    write_definition(
        &directory.path().join("b.json"),
        "4",
        json!({ "optIn": false }),
    );

    let output = run_catalog_command(&app, "apply", &directory).await;
    assert_contains(&output.stderr, "b.json disagree on optIn");
}

#[tokio::test]
async fn prune_of_current_version_promotes_first_remaining_version() {
    let app = TestApp::start().await;
    let directory = create_temp_dir();
    write_definition(
        &directory.path().join("a.json"),
        "3",
        json!({ "optIn": true }),
    );
    write_definition(&directory.path().join("b.json"), "4", json!({}));

    run_catalog_command(&app, "apply --prune --force", &directory).await;

    let catalog = query_full_catalog(&app).await;
    assert_eq!(collect_field(&catalog, "version"), json!(["3"]));
}
