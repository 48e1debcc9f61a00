//! `hookyard endpoint`.

use serde_json::{Value, json};

use crate::support::{
    Client, Endpoint, MockReceiver, TestApp, UNUSED_URL, Workspace, as_array, as_str,
    assert_contains, assert_not_contains, run_cli_as,
};

/// More than one page of the API, so that commands have to paginate.
const EVENT_COUNT: usize = 130;

/// Creates an endpoint for `url` without retries and with an escape sequence as its description.
async fn create_endpoint_with_cli(workspace: &Workspace, url: &str) -> Endpoint {
    let flags = "--event task.* --retry-schedule= --header X-Team:a --description \x1b[2J";
    let output = run_cli_as(&workspace.admin, &format!("endpoint create {url} {flags}")).await;
    let (id, secret) = output.stdout.trim().split_once(' ').unwrap();
    Endpoint {
        id: id.into(),
        secret: secret.into(),
    }
}

/// Runs `hookyard <arguments> --json` and parses its output.
async fn run_cli_json(client: &Client, arguments: &str) -> Value {
    let output = run_cli_as(client, &format!("{arguments} --json")).await;
    serde_json::from_str(&output.stdout)
        .unwrap_or_else(|_| panic!("stdout is not JSON; stderr: {}", output.stderr))
}

/// Runs a command on `workspace` with the operator token and parses its JSON output.
///
/// The command creates a temporary workspace token, which it must delete before it exits.
async fn run_as_operator(app: &TestApp, workspace: &Workspace, arguments: &str) -> Value {
    let arguments = format!("{arguments} --workspace {}", workspace.id);
    let output = run_cli_json(&app.operator, &arguments).await;
    assert_eq!(
        app.database
            .count_rows("tokens WHERE user_id = 'command-line'")
            .await,
        0
    );
    output
}

#[tokio::test]
async fn create_applies_flags_to_deliveries() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = create_endpoint_with_cli(&workspace, &receiver.url).await;

    workspace.publish_event().await;

    let request = receiver.wait_for_next_request().await;
    assert!(request.is_signed_with(&endpoint.secret));
    assert_eq!(request.get_header("x-team"), "a");
}

#[tokio::test]
async fn create_with_http_url_fails() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let output = run_cli_as(&workspace.admin, "endpoint create http://acme.example").await;
    output.assert_failure("must use HTTPS");
}

#[tokio::test]
async fn list_omits_terminal_escape_sequences() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = create_endpoint_with_cli(&workspace, UNUSED_URL).await;

    let output = run_cli_as(&workspace.admin, "endpoint list").await;
    assert_contains(&output.stdout, &endpoint.id);
    assert_not_contains(&output.stdout, "\x1b");
}

#[tokio::test]
async fn list_as_operator_without_workspace_fails() {
    let app = TestApp::start().await;
    run_cli_as(&app.operator, "endpoint list")
        .await
        .assert_failure("--workspace");
}

#[tokio::test]
async fn deliveries_paginates_up_to_limit() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(404).await;
    let endpoint = create_endpoint_with_cli(&workspace, &receiver.url).await;
    workspace.publish_events(EVENT_COUNT).await;
    app.wait_for_empty_queue().await;

    let observer = app.operator.create_service_client(&["OBSERVE"]).await;
    let arguments = format!(
        "endpoint deliveries {} --status failed -w {}",
        endpoint.id, workspace.id
    );
    let deliveries = run_cli_json(&observer, &arguments).await;
    assert_eq!(as_array(&deliveries).len(), EVENT_COUNT);
    assert_eq!(
        deliveries[EVENT_COUNT - 1]["attempts"][0]["responseStatus"],
        404
    );

    let arguments = format!("endpoint deliveries {} --limit 101", endpoint.id);
    let table = run_cli_as(&workspace.admin, &arguments).await.stdout;
    let row_count = table
        .lines()
        .filter(|line| line.contains("The receiver responded with 404"))
        .count();
    assert_eq!(row_count, 101);
}

#[tokio::test]
async fn replay_after_rotate_resends_failures_with_new_secret() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start_with_status(404).await;
    let endpoint = create_endpoint_with_cli(&workspace, &receiver.url).await;
    workspace.publish_events(EVENT_COUNT).await;
    app.wait_for_empty_queue().await;
    receiver.set_status(204);

    let arguments = format!("endpoint rotate {} --grace 0s", endpoint.id);
    let rotation = run_as_operator(&app, &workspace, &arguments).await;
    let arguments = format!("endpoint replay {} --since 1h", endpoint.id);
    let progress = run_as_operator(&app, &workspace, &arguments).await;

    assert_eq!(progress, json!({ "queued": EVENT_COUNT, "done": true }));
    receiver.wait_for_requests(2 * EVENT_COUNT).await;
    let last_request = &receiver.get_requests()[2 * EVENT_COUNT - 1];
    assert!(last_request.is_signed_with(as_str(&rotation["signingSecret"])));
}

#[tokio::test]
async fn update_changes_only_specified_fields() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = create_endpoint_with_cli(&workspace, UNUSED_URL).await;

    let flags = "--pause --timeout 1m --clear eventTypes";
    let arguments = format!("endpoint update {} {flags}", endpoint.id);
    let updated = run_as_operator(&app, &workspace, &arguments).await;

    assert_eq!(updated["enabled"], false);
    assert_eq!(updated["timeoutSeconds"], 60);
    assert_eq!(updated["eventTypes"], Value::Null);
    assert_eq!(updated["headerNames"], json!(["X-Team"]));
}

#[tokio::test]
async fn delete_removes_endpoint() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = create_endpoint_with_cli(&workspace, UNUSED_URL).await;

    let arguments = format!("endpoint delete {}", endpoint.id);
    run_cli_as(&workspace.admin, &arguments)
        .await
        .assert_success();

    let arguments = format!("endpoint deliveries {}", endpoint.id);
    run_cli_as(&workspace.admin, &arguments)
        .await
        .assert_failure("not found");
}

#[tokio::test]
async fn invalid_retry_schedule_is_usage_error_only_if_malformed() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;

    for (schedule, expected_code) in [("1m,soon", 2), ("500ms", 2), ("0s", 1), ("31d", 1)] {
        let arguments = format!("endpoint create {UNUSED_URL} --retry-schedule {schedule}");
        let output = run_cli_as(&workspace.admin, &arguments).await;
        assert_eq!(output.exit_code, expected_code, "schedule: {schedule}");
    }
}

#[tokio::test]
async fn replay_accepts_timestamps_and_zero_or_fractional_durations() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = create_endpoint_with_cli(&workspace, UNUSED_URL).await;

    for flags in ["--since 2020-01-31T09:30:00Z", "--since 1500ms --until 0s"] {
        let arguments = format!("endpoint replay {} {flags}", endpoint.id);
        let output = run_cli_as(&workspace.admin, &arguments).await;
        output.assert_success();
        assert_eq!(output.stdout, "Deliveries queued: 0\n");
    }
}
