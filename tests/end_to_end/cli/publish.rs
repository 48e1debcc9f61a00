//! `hookyard publish`.

use std::fs;
use std::process::Stdio;

use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::support::{
    OPERATOR_TOKEN, TestApp, Workspace, assert_contains, build_command, create_temp_dir, run_cli_as,
};

/// Builds a JSON Lines file of 2500 events, each with its line number as its channel.
///
/// Line 10 is blank, and lines 1200, 1500 and 2000 are invalid.
fn build_event_file(workspace: &Workspace) -> String {
    let serialize_event = |overrides| workspace.build_event_with(overrides).to_string();
    let mut lines = Vec::new();
    for line_number in 1..=2500 {
        let event = serialize_event(json!({ "channels": [line_number.to_string()] }));
        lines.push(match line_number {
            1 => format!("\u{feff}{event}"),
            10 => " ".into(),
            1200 => serialize_event(json!({ "workspaceId": "nobody" })),
            1500 => serialize_event(json!({ "surprise": 1 })),
            2000 => format!("{event},{event}"),
            _ => event,
        });
    }
    lines.join("\r\n")
}

#[tokio::test]
async fn publish_resumed_after_each_invalid_line_stores_every_valid_event() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let directory = create_temp_dir();
    let path = directory.path().join("events.jsonl");
    fs::write(&path, build_event_file(&workspace)).unwrap();
    let publish_from_line = async |line_number: usize| {
        let arguments = format!("publish {} --from-line {line_number}", path.display());
        run_cli_as(&app.operator, &arguments).await
    };

    for (first_line, invalid_line, expected_count, expected_texts) in [
        (1, 1200, "1,198", ["line 1200 was rejected", "workspace"]),
        (1201, 1500, "299", ["line 1500 was rejected", "surprise"]),
        (
            1501,
            2000,
            "499",
            ["line 2000 is not valid JSON", "a second value"],
        ),
    ] {
        let output = publish_from_line(first_line).await;
        assert_eq!(output.exit_code, 1);
        assert_eq!(output.stdout, format!("Events stored: {expected_count}.\n"));
        for expected_text in expected_texts {
            assert_contains(&output.stderr, expected_text);
        }
        assert_contains(&output.stderr, &format!("--from-line {invalid_line}\n"));
    }
    let output = publish_from_line(2001).await;
    output.assert_success();
    assert_eq!(output.stdout, "Events stored: 500.\n");

    let sql = "SELECT channels[1] FROM hookyard.events WHERE idempotency_key IS NULL ORDER BY seq";
    let expected_channels: Vec<_> = (1..=2500)
        .filter(|line_number| ![10, 1200, 1500, 2000].contains(line_number))
        .map(|line_number| line_number.to_string())
        .collect();
    assert_eq!(app.database.query_strings(sql).await, expected_channels);
}

#[tokio::test]
async fn publish_from_stdin_sends_events_before_end_of_input() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let event = workspace.build_event_with(json!({ "idempotencyKey": "k" }));
    let line = format!("{event}\n");
    let url = app.operator.base_url();
    let env_vars = [
        ("HOOKYARD_URL", url.as_str()),
        ("HOOKYARD_TOKEN", OPERATOR_TOKEN),
    ];
    let mut command = build_command(&["publish", "-"], &env_vars);
    let mut process = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = process.stdin.take().unwrap();

    stdin.write_all(line.as_bytes()).await.unwrap();
    app.database.wait_for_row_count("events", 1).await;
    stdin.write_all(line.as_bytes()).await.unwrap();
    drop(stdin);

    let output = process.wait_with_output().await.unwrap();
    assert_eq!(output.stdout, b"Events stored: 1. Already there: 1.\n");
}

/// Publishes a file with `contents`, expects a failure and returns the standard error.
async fn publish_invalid_file(app: &TestApp, contents: impl AsRef<[u8]>) -> String {
    let directory = create_temp_dir();
    let path = directory.path().join("events.jsonl");
    fs::write(&path, contents).unwrap();
    let output = run_cli_as(&app.operator, &format!("publish {}", path.display())).await;
    assert_eq!(output.exit_code, 1);
    output.stderr
}

#[tokio::test]
async fn publish_names_cause_of_invalid_json() {
    let app = TestApp::start().await;
    for (line, expected_text) in [
        ("# exported today", "column 1: JSON does not allow comments"),
        ("  // note", "column 3: JSON does not allow comments"),
        (r#"{"a": 1} /* note */"#, "comments"),
        (r#"{"é": NaN}"#, "column 7: NaN and Infinity"),
        (r#"{"a": nan}"#, "column 7: NaN and Infinity"),
        (r#"{"a": [-Infinity]}"#, "NaN and Infinity"),
        (r#"{"a": 1, }"#, "trailing comma"),
        (r#"{"a": [1,]}"#, "trailing comma"),
        (r#"{"a": 1},"#, "trailing comma"),
        ("{'a': 1}", "single quotes"),
        ("{“a”: 1}", "typographic quotes"),
        ("{a: 1}", "property name is not quoted"),
        (r#"{"a": None}"#, "true, false and null"),
        ("{\"a\":\u{a0}1}", "non-ASCII whitespace"),
        ("{}\r{}", "separated by CR only"),
        ("{\0}\0", "UTF-16"),
        ("{", "ends inside a value"),
        ("[", "starts a JSON array"),
        ("workspaceId,eventType", "must be one JSON object"),
        ("7", "is not a JSON object"),
        (r#"{"a": "it\'s"}"#, "invalid escape at line 2"),
    ] {
        let stderr = publish_invalid_file(&app, format!("\n{line}\n")).await;
        assert_contains(&stderr, "error: line 2 ");
        assert_contains(&stderr, expected_text);
    }

    let stderr = publish_invalid_file(&app, b"\xff\xfe{\0}\0").await;
    assert_contains(&stderr, "Save the file as UTF-8");
}

#[tokio::test]
async fn publish_reports_rejected_event_without_batch_positions() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let valid_event = workspace.build_event();
    let incomplete_event = json!({ "workspaceId": workspace.id, "payload": null });
    let build_event = |overrides| workspace.build_event_with(overrides);

    for (event, expected_text) in [
        (
            build_event(json!({ "surprise": 1 })),
            "unknown field \"surprise\"",
        ),
        (
            build_event(json!({ "version": 2 })),
            "version must be a string\n",
        ),
        (
            build_event(json!({ "hold": "yes" })),
            "hold must be true or false\n",
        ),
        (
            build_event(json!({ "channels": "a" })),
            "channels must be an array of strings\n",
        ),
        (incomplete_event, "eventType is required\n"),
        (
            build_event(json!({ "workspaceId": "nobody" })),
            "workspaceId \"nobody\" is not a workspace\n",
        ),
    ] {
        let stderr = publish_invalid_file(&app, format!("{valid_event}\n{event}\n")).await;
        assert_contains(
            &stderr,
            &format!("error: line 2 was rejected: {expected_text}"),
        );
        assert!(!stderr.contains("column"), "stderr: {stderr}");
    }
    assert_eq!(app.database.count_rows("events").await, 6);
}
