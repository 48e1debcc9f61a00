//! `hookyard schema`.

use std::fs;

use crate::support::{
    TestApp, assert_contains, build_command, create_temp_dir, run_cli, run_command,
};

/// Returns the output of `hookyard schema print`.
async fn print_schema() -> String {
    run_cli("schema print", &[]).await.stdout
}

/// Runs `hookyard schema check` on a file with `sdl`, and asserts on its exit code and output.
async fn assert_check_result(sdl: &str, flags: &[&str], expected_code: i32, expected_text: &str) {
    let directory = create_temp_dir();
    let path = directory.path().join("schema.graphql");
    fs::write(&path, sdl).unwrap();

    let arguments = [&["schema", "check", path.to_str().unwrap()], flags].concat();
    let output = run_command(&mut build_command(&arguments, &[])).await;

    let combined_output = output.stdout + &output.stderr;
    assert_contains(&combined_output, expected_text);
    assert_eq!(output.exit_code, expected_code, "output: {combined_output}");
}

#[tokio::test]
async fn check_with_windows_encoding_matches() {
    let sdl = format!("\u{feff}{}", print_schema().await.replace('\n', "\r\n"));
    assert_check_result(&sdl, &[], 0, "matches").await;
}

#[tokio::test]
async fn check_against_running_server_matches() {
    let app = TestApp::start().await;
    let url = format!("{}/graphql", app.operator.base_url());
    assert_check_result(&print_schema().await, &["--url", &url], 0, "matches").await;
}

#[tokio::test]
async fn check_with_removed_enum_value_reports_breaking_change() {
    let old_sdl = print_schema()
        .await
        .replace("  MEMBER\n", "  MEMBER\n  GUEST\n");
    let expected_text = "breaking  WorkspaceRole.GUEST was removed";
    assert_check_result(&old_sdl, &["--breaking-only"], 1, expected_text).await;
}

#[tokio::test]
async fn check_with_safe_change_passes_only_with_breaking_only_flag() {
    let old_sdl = "type Query { me: Me } union Me";
    assert_check_result(old_sdl, &[], 1, "safe      Mutation was added").await;
    assert_check_result(old_sdl, &["--breaking-only"], 0, "Nothing breaks").await;
}

#[tokio::test]
async fn check_with_invalid_file_fails() {
    assert_check_result("type Query {", &[], 1, "schema.graphql:1").await;
    assert_check_result("", &["--breaking-only"], 1, "not a GraphQL schema").await;
}
