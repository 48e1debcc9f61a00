//! Seeded mutation fuzzing of every input that Hookyard parses. No input may cause a server error.

use proptest::prelude::any;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::support::{
    CREATE_ENDPOINT, CREATE_WORKFLOW, Client, HttpResponse, MockReceiver, REGISTER_EVENT_TYPE,
    TestApp, assert_not_contains, build_definition, build_workspace_query, generate_cases,
    send_request,
};

const CASE_COUNT: usize = 150;

/// The strings that mutations insert.
const FUZZ_DICTIONARY: &[&str] = &[
    "\"",
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\0",
    "\\u0000",
    "\\ud800",
    "é",
    "\u{feff}",
    "\u{202e}",
    "\n",
    "\r",
    " ",
    "%",
    "%00",
    "#",
    "?",
    "@",
    "/",
    "*",
    ".",
    "-",
    "null",
    "1e999",
    "99999999999999999999",
    "\"event\":1,",
    "{\"$ref\":\"#\"}",
];

/// Generates [`CASE_COUNT`] copies of `valid_input`, each with one to three substrings replaced.
fn generate_mutated_inputs(valid_input: &str) -> Vec<String> {
    let edit_strategy = (any::<Index>(), 0..4usize, select(FUZZ_DICTIONARY));
    let mut inputs = Vec::new();
    for edits in generate_cases(CASE_COUNT, proptest::collection::vec(edit_strategy, 1..=3)) {
        let mut characters: Vec<char> = valid_input.chars().collect();
        for (position, length, replacement) in edits {
            let start = position.index(characters.len());
            let end = characters.len().min(start + length);
            characters.splice(start..end, replacement.chars());
        }
        inputs.push(characters.into_iter().collect());
    }
    inputs
}

/// Asserts that the `response` to `input` has neither a 5xx status nor an `INTERNAL` error.
#[track_caller]
fn assert_no_server_error(response: &HttpResponse, input: &str) {
    assert!(
        response.status < 500 && !response.body.contains("\"INTERNAL\""),
        "input {input:?} returned status {} with body {}",
        response.status,
        response.body
    );
}

/// Sends mutations of `query`, then mutations of `variables`, and checks each response.
async fn fuzz_graphql_request(client: &Client, query: &str, variables: Value) {
    let mut bodies = Vec::new();
    for mutated_query in generate_mutated_inputs(query) {
        bodies.push(json!({ "query": mutated_query, "variables": variables }).to_string());
    }
    let query_json = json!(query);
    for mutated_variables in generate_mutated_inputs(&variables.to_string()) {
        bodies.push(format!(
            r#"{{"query":{query_json},"variables":{mutated_variables}}}"#
        ));
    }
    for body in bodies {
        let response = client.post("/graphql", body.clone()).await;
        assert_no_server_error(&response, &body);
    }
}

#[tokio::test]
async fn fuzzed_event_if_accepted_is_delivered_as_json_to_its_workspace() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;
    let event = workspace.build_event_with(json!({ "channels": ["one"], "version": "2" }));

    let mut accepted_count = 0;
    for body in generate_mutated_inputs(&event.to_string()) {
        let response = app.operator.post("/events", body.clone()).await;
        assert_no_server_error(&response, &body);
        if response.status == 202 {
            accepted_count += 1;
        }
    }
    app.wait_for_empty_queue().await;

    assert!(accepted_count > 0);
    assert_eq!(receiver.count_requests(), accepted_count);
    for request in receiver.get_requests() {
        assert_eq!(request.parse_json()["workspaceId"], workspace.id);
    }
}

#[tokio::test]
async fn fuzzed_graphql_request_causes_no_server_error() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    // Published before any endpoint exists, so that nothing is delivered to a fuzzed URL.
    workspace.publish_events(2).await;
    let first_page = workspace
        .query_fields("events(limit: 1) { iterator }")
        .await;

    let endpoint = json!({
        "url": "https://receiver.example:8443/a?b=c",
        "eventTypes": ["task.*"],
        "channels": ["one"],
        "retrySchedule": [5],
        "secret": "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
        "headers": [{ "name": "X-Team", "value": "a" }],
    });
    fuzz_graphql_request(
        &workspace.admin,
        CREATE_ENDPOINT,
        json!({ "input": endpoint }),
    )
    .await;

    let workflow = json!({
        "name": "Orders",
        "bodyType": { "kind": "LIST", "items": { "kind": "ENUM", "options": ["a"] } },
    });
    fuzz_graphql_request(
        &workspace.admin,
        CREATE_WORKFLOW,
        json!({ "input": workflow }),
    )
    .await;

    let schema = json!({
        "definitions": { "a": { "pattern": "^a+(b|c)$", "maximum": 1.5 } },
        "items": { "$ref": "#/definitions/a" },
    });
    let variables = json!({ "input": build_definition("order.paid", "1", schema) });
    fuzz_graphql_request(&app.operator, REGISTER_EVENT_TYPE, variables).await;

    let cursor = &first_page["events"]["iterator"];
    let page_query = build_workspace_query(&format!("events(iterator: {cursor}) {{ done }}"));
    fuzz_graphql_request(&workspace.admin, &page_query, json!({})).await;

    assert_not_contains(&app.log.get_text(), "internal error");
}

#[tokio::test]
async fn fuzzed_trigger_body_causes_no_server_error() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let fields = json!({ "requestsPerMinute": 1000, "bodyType": { "kind": "DATE" } });
    let workflow = workspace.create_live_workflow(fields).await;

    for body in generate_mutated_inputs("\"2027-01-31T09:30:00.000+01:00\"") {
        let response = send_request(workflow.build_trigger_request(body.clone())).await;
        assert_no_server_error(&response, &body);
    }
    app.database
        .wait_for_row_count("runs WHERE finished_at IS NULL", 0)
        .await;
    assert_not_contains(&app.log.get_text(), "internal error");
}
