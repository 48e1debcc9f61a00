//! Querying events, deliveries and attempts.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::{
    Endpoint, MockReceiver, TestApp, Workspace, as_array, as_str, build_workspace_query,
    collect_field, generate_cases, merge_json,
};

/// Fetches every page of a list, three rows at a time, and returns the concatenated rows.
///
/// `fetch_page` receives the pagination arguments and returns a page with `data` and `iterator`.
async fn fetch_all_pages(fetch_page: impl AsyncFn(String) -> Value) -> Vec<Value> {
    let mut rows = Vec::new();
    let mut cursor = Value::Null;
    loop {
        let mut page = fetch_page(format!("limit: 3, iterator: {cursor}")).await;
        rows.extend_from_slice(as_array(&page["data"]));
        cursor = page["iterator"].take();
        if cursor.is_null() {
            return rows;
        }
    }
}

/// Returns the deliveries of `event_id` in the order that their endpoints were created.
async fn query_event_deliveries(workspace: &Workspace, event_id: &str) -> Value {
    let deliveries = fetch_all_pages(async |pagination| {
        let selection = format!(
            r#"event(id: "{event_id}") {{
                deliveries({pagination}) {{
                    iterator
                    data {{
                        endpointId status waitingReason nextAttemptAt
                        attempts {{ responseStatus responseBody error }}
                    }}
                }}
            }}"#
        );
        workspace.query_fields(&selection).await["event"]["deliveries"].take()
    })
    .await;
    deliveries.into_iter().rev().collect()
}

#[tokio::test]
async fn event_deliveries_report_state_for_each_endpoint() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let healthy_receiver = MockReceiver::start_with_handler(|_| "accepted").await;
    let failing_receiver =
        MockReceiver::start_with_handler(|_| (StatusCode::INTERNAL_SERVER_ERROR, "failure")).await;
    let mut endpoint_ids = vec![workspace.create_endpoint(&healthy_receiver.url).await.id];
    for settings in [
        json!({ "retrySchedule": [] }),
        json!({ "retrySchedule": [3600] }),
        json!({ "retrySchedule": [3600], "ordered": true }),
    ] {
        let endpoint = workspace
            .create_endpoint_with(&failing_receiver.url, settings)
            .await;
        endpoint_ids.push(endpoint.id);
    }
    let paused_endpoint = workspace
        .create_paused_endpoint(&healthy_receiver.url)
        .await;
    endpoint_ids.push(paused_endpoint.id);
    let deleted_endpoint = workspace.create_endpoint(&healthy_receiver.url).await;

    let event_ids = workspace.publish_events(2).await;
    // The ordered endpoint gets one attempt, the paused one none, and the other four two each.
    app.database.wait_for_attempt_count(9).await;
    workspace.delete_endpoint(&deleted_endpoint).await;

    let deliveries = query_event_deliveries(&workspace, &event_ids[1]).await;
    assert_eq!(
        collect_field(&deliveries, "endpointId"),
        json!(endpoint_ids)
    );
    assert_eq!(
        collect_field(&deliveries, "status"),
        json!(["SUCCEEDED", "FAILED", "PENDING", "PENDING", "PENDING"])
    );
    assert_eq!(
        collect_field(&deliveries, "waitingReason"),
        json!([null, null, "RETRY", "EARLIER_EVENT", "ENDPOINT_DISABLED"])
    );
    let is_scheduled: Vec<_> = as_array(&deliveries)
        .iter()
        .map(|delivery| delivery["nextAttemptAt"].is_string())
        .collect();
    assert_eq!(is_scheduled, [false, false, true, false, false]);
    let success = json!({ "responseStatus": 200, "responseBody": "accepted", "error": null });
    let failure = json!({
        "responseStatus": 500,
        "responseBody": "failure",
        "error": "HTTP_STATUS",
    });
    assert_eq!(
        collect_field(&deliveries, "attempts"),
        json!([[success], [failure], [failure], [], []])
    );
}

#[tokio::test]
async fn stored_payload_equals_delivered_body() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let event_id = workspace.publish_event().await;
    let request = receiver.wait_for_next_request().await;
    app.wait_for_empty_queue().await;

    let delivery = workspace
        .query_delivery(&endpoint, &event_id, "event { payload }")
        .await;
    assert_eq!(
        as_str(&delivery["event"]["payload"]).as_bytes(),
        request.body
    );
}

/// An event and the expected status of its only delivery.
struct PublishedEvent {
    id: String,
    event_type: Value,
    status: &'static str,
}

/// Publishes 40 events of the first three types of `catalog`, and returns them newest first.
///
/// The `taskId` of each is its expected status. The last ten stay pending: `endpoint` is paused.
async fn publish_mixed_events(
    app: &TestApp,
    workspace: &Workspace,
    endpoint: &Endpoint,
    catalog: &Value,
) -> Vec<PublishedEvent> {
    const FIRST_PENDING_INDEX: usize = 30;
    let cases = generate_cases(40, (0..3usize, proptest::bool::ANY));
    let mut events = Vec::new();
    for (index, (type_index, should_fail)) in cases.into_iter().enumerate() {
        if index == FIRST_PENDING_INDEX {
            app.wait_for_empty_queue().await;
            workspace
                .update_endpoint(endpoint, json!({ "enabled": false }))
                .await;
        }
        let status = if index >= FIRST_PENDING_INDEX {
            "PENDING"
        } else if should_fail {
            "FAILED"
        } else {
            "SUCCEEDED"
        };
        let event_type = catalog[type_index]["name"].clone();
        let example = catalog[type_index]["examples"][0].clone();
        let payload = merge_json(
            example,
            json!({ "workspaceId": workspace.id, "taskId": status }),
        );
        let id = workspace
            .publish_event_with(json!({ "eventType": event_type, "payload": payload }))
            .await;
        events.push(PublishedEvent {
            id,
            event_type,
            status,
        });
    }
    events.reverse();
    events
}

#[tokio::test]
async fn filtered_list_returns_exactly_matching_rows() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver =
        MockReceiver::start_failing_if(|request| request.parse_json()["taskId"] == "FAILED").await;
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, json!({ "retrySchedule": [] }))
        .await;
    let catalog = workspace
        .query_fields("eventCatalog { name examples }")
        .await["eventCatalog"]
        .take();
    let published_events = publish_mixed_events(&app, &workspace, &endpoint, &catalog).await;

    for type_filter in [
        &Value::Null,
        &catalog[0]["name"],
        &catalog[1]["name"],
        &catalog[2]["name"],
        &json!("task"),
    ] {
        let matching_events: Vec<_> = published_events
            .iter()
            .filter(|event| type_filter.is_null() || event.event_type == *type_filter)
            .collect();

        let events = fetch_all_pages(async |pagination| {
            let field = format!("events(eventType: {type_filter}, {pagination})");
            let selection = format!("{field} {{ iterator data {{ id }} }}");
            workspace.query_fields(&selection).await["events"].take()
        })
        .await;
        let expected: Vec<_> = matching_events
            .iter()
            .map(|event| json!({ "id": event.id }))
            .collect();
        assert_eq!(events, expected, "eventType: {type_filter}");

        for status_filter in ["null", "PENDING", "SUCCEEDED", "FAILED"] {
            let filters = format!("eventType: {type_filter}, status: {status_filter}");
            let deliveries = fetch_all_pages(async |pagination| {
                let field = format!("deliveries({filters}, {pagination})");
                let selection = format!("{field} {{ iterator data {{ status event {{ id }} }} }}");
                workspace.query_endpoint(&endpoint, &selection).await["deliveries"].take()
            })
            .await;
            let expected: Vec<_> = matching_events
                .iter()
                .filter(|event| status_filter == "null" || event.status == status_filter)
                .map(|event| json!({ "status": event.status, "event": { "id": event.id } }))
                .collect();
            assert_eq!(deliveries, expected, "{filters}");
        }
    }
}

#[tokio::test]
async fn event_type_filter_with_nul_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let query = build_workspace_query(r#"events(eventType: "\u0000") { done }"#);
    let error = workspace.admin.expect_error(&query, json!({})).await;
    error.assert_invalid_input("eventType", "NUL");
}
