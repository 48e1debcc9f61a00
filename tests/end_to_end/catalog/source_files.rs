//! Writes catalog files, and runs the catalog commands on them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{
    CommandOutput, TestApp, build_definition, create_temp_dir, run_cli, run_cli_as,
};

pub const NO_DIFFERENCES: &str = "No event type differs.\n";

/// Creates a directory from pairs of a relative path and its contents.
pub fn create_catalog(files: &[(&str, &dyn ToString)]) -> TempDir {
    let directory = create_temp_dir();
    for (relative_path, contents) in files {
        let path = directory.path().join(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents.to_string()).unwrap();
    }
    directory
}

/// Builds version 1 of `order.paid`, whose schema is a `$ref` to `reference`.
pub fn build_referring_definition(reference: &str) -> Value {
    build_definition("order.paid", "1", json!({ "$ref": reference }))
}

pub async fn start_with_empty_catalog() -> TestApp {
    TestApp::start_with_env(&[("HOOKYARD_CATALOG", "")]).await
}

/// Runs `hookyard catalog <arguments> <path>` as the operator.
pub async fn run_catalog(app: &TestApp, arguments: &str, path: impl AsRef<Path>) -> CommandOutput {
    let arguments = format!("catalog {arguments} {}", path.as_ref().display());
    run_cli_as(&app.operator, &arguments).await
}

/// Runs `hookyard catalog check` with no server.
pub async fn check_against_base(path: impl AsRef<Path>, base: impl AsRef<Path>) -> CommandOutput {
    let arguments = format!(
        "catalog check {} --base {}",
        path.as_ref().display(),
        base.as_ref().display()
    );
    run_cli(&arguments, &[]).await
}

/// Loads the catalog at `path` with no server, by comparing it with itself.
pub async fn load_catalog(path: impl AsRef<Path>) -> CommandOutput {
    check_against_base(&path, &path).await
}

/// Applies `path` to an empty catalog, and returns `selection` for each event type.
pub async fn apply_and_query(path: impl AsRef<Path>, selection: &str) -> Value {
    let app = start_with_empty_catalog().await;
    run_catalog(&app, "apply", path).await.assert_success();
    app.anonymous.query_catalog(selection).await
}

/// Applies `path` to an empty catalog, and returns the schema of the first event type.
pub async fn apply_and_get_schema(path: impl AsRef<Path>) -> Value {
    apply_and_query(path, "payloadSchema").await[0]["payloadSchema"].take()
}
