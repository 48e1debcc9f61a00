//! Test data and temporary directories.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::merge_json;

/// A valid URL for an endpoint that never receives a delivery.
pub const UNUSED_URL: &str = "https://receiver.example/hook";

/// A timestamp earlier than every event.
pub const DISTANT_PAST: &str = "2000-01-01T00:00:00Z";

/// Builds a valid `task.running` payload, without the envelope that Hookyard adds.
pub fn build_payload() -> Value {
    json!({
        "id": "0d4f3c1e-6a51-4c0b-9d55-3f6b2a7c8e90",
        "occurredAt": "2027-01-04T09:30:00.000Z",
        "clientId": "client-1",
        "taskId": "task-1",
        "taskType": "BINDER",
        "status": "RUNNING",
        "errorMessage": null,
        "customerError": null,
        "taxPrepResult": null,
    })
}

/// Builds a `task.running` payload with `overrides` applied.
pub fn build_payload_with(overrides: Value) -> Value {
    merge_json(build_payload(), overrides)
}

/// Builds an event type definition, for `registerEventType` or a catalog file.
pub fn build_definition(name: &str, version: &str, payload_schema: Value) -> Value {
    let mut definition = json!({
        "name": name,
        "version": version,
        "description": "Something happened.",
    });
    definition["payloadSchema"] = payload_schema;
    definition
}

/// Creates a temporary directory that the Postgres user can access when the tests run as root.
pub fn create_temp_dir() -> TempDir {
    tempfile::Builder::new()
        .prefix("hookyard-")
        .permissions(Permissions::from_mode(0o755))
        .tempdir_in("/tmp")
        .unwrap()
}

/// Returns the path of `directory` as a string, for an argument or an environment variable.
pub fn get_path_str(directory: &TempDir) -> &str {
    directory.path().to_str().unwrap()
}

/// Generates `count` values of `strategy` from a fixed seed, for an asynchronous property test.
pub fn generate_cases<S: Strategy>(count: usize, strategy: S) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}
