//! Workspaces that have many endpoints, and endpoints that have a large backlog.

use std::time::Duration;

use serde_json::{Value, json};
use sqlx::Row;

use crate::support::{
    Endpoint, MockReceiver, TestApp, UNUSED_URL, Workspace, as_array, collect_field,
};

/// Creates `count` equal paused endpoints in the only workspace, and returns the first.
async fn create_endpoints(
    app: &TestApp,
    workspace: &Workspace,
    count: usize,
    fields: Value,
) -> Endpoint {
    let endpoint = workspace.create_endpoint_with(UNUSED_URL, fields).await;
    let sql = format!(
        "UPDATE hookyard.endpoints SET disabled_reason = 'PAUSED';
         INSERT INTO hookyard.endpoints (
             workspace_key, id, url, description, event_types, channels, ordered, secrets,
             disabled_reason)
         SELECT workspace_key, gen_random_uuid(), url, format('%s', number), event_types,
                channels, ordered, secrets, disabled_reason
         FROM (SELECT * FROM hookyard.endpoints ORDER BY key DESC LIMIT 1) newest,
              generate_series(2, {count}) number
         ORDER BY number"
    );
    app.database.execute_sql(&sql).await;
    endpoint
}

#[tokio::test]
async fn finding_subscribers_reads_no_other_endpoint() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_type = json!({ "eventTypes": ["task.failed"] });
    create_endpoints(&app, &workspace, 5000, other_type).await;
    create_endpoints(&app, &workspace, 5000, json!({ "channels": ["other"] })).await;
    workspace.create_endpoint(UNUSED_URL).await;

    // The first call also reads the system catalogs.
    let query = format!(
        r"SELECT * FROM hookyard.find_subscribers(
              '{{{}}}', ARRAY[E'task.running\ntask.*\n*\n#channel'], NULL)",
        workspace.id
    );
    let sql = format!("{query}; EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}");
    let rows = app.database.execute_sql(&sql).await;

    let plan = rows[1].get::<Value, _>(0)[0]["Plan"].take();
    assert_eq!(plan["Actual Rows"].as_f64(), Some(1.0));
    let block_count = plan["Shared Hit Blocks"].as_u64().unwrap();
    assert!(block_count < 30, "{block_count} blocks were read");
}

#[tokio::test]
async fn event_with_over_1000_subscribers_is_queued_for_each() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    create_endpoints(&app, &workspace, 1500, json!({})).await;

    workspace.publish_events(2).await;

    assert_eq!(app.database.count_rows("queue").await, 3000);
}

/// Each event of a request of 1,000 may have one subscriber in the group commit of small requests.
#[tokio::test]
async fn subscribers_among_other_endpoints_of_a_channel_are_all_found() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let other_type = json!({ "channels": ["a"], "eventTypes": ["task.failed"] });
    create_endpoints(&app, &workspace, 5, other_type).await;
    create_endpoints(&app, &workspace, 2, json!({ "channels": ["a", "b"] })).await;
    let event = workspace.build_event_with(json!({ "channels": ["a", "b"] }));

    for event_count in [1000, 200, 120] {
        let response = app
            .operator
            .post_events(&json!(vec![&event; event_count]))
            .await;
        assert_eq!(response.status, 202);
    }

    assert_eq!(app.database.count_rows("queue").await, 2 * 1320);
}

#[tokio::test]
async fn entry_without_an_event_does_not_block_an_ordered_endpoint() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_paused_endpoint(&receiver.url).await;
    let event_ids = workspace.publish_events(2).await;
    let sql = "DELETE FROM hookyard.events WHERE seq = 1";
    app.database.execute_sql(sql).await;

    let patch = json!({ "ordered": true, "enabled": true });
    workspace.update_endpoint(&endpoint, patch).await;

    app.wait_for_empty_queue().await;
    assert_eq!(receiver.get_event_ids(), event_ids[1..]);
}

#[tokio::test]
async fn endpoint_that_matches_several_topics_gets_one_delivery() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let types = json!({ "eventTypes": ["task.running", "task.*"] });
    create_endpoints(&app, &workspace, 1, types).await;
    create_endpoints(&app, &workspace, 1, json!({ "channels": ["a", "b"] })).await;

    workspace
        .publish_event_with(json!({ "channels": ["a", "b"] }))
        .await;

    assert_eq!(app.database.count_rows("queue").await, 2);
}

#[tokio::test]
async fn deleted_endpoints_do_not_shorten_a_page_of_an_events_deliveries() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    create_endpoints(&app, &workspace, 50, json!({})).await;
    workspace.publish_event().await;
    let sql = "DELETE FROM hookyard.endpoints WHERE description NOT IN ('50', '9', '3')";
    app.database.execute_sql(sql).await;

    let selection =
        "events { data { deliveries(limit: 2) { done data { endpoint { description } } } } }";
    let fields = workspace.query_fields(selection).await;

    let page = &fields["events"]["data"][0]["deliveries"];
    let endpoints = collect_field(&page["data"], "endpoint");
    assert_eq!(collect_field(&endpoints, "description"), json!(["50", "9"]));
    assert_eq!(page["done"], false);
}

#[tokio::test]
async fn replay_to_a_new_endpoint_is_listed_once_for_its_event() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace.publish_event().await;
    let endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;

    workspace.replay_all_events(&endpoint).await;
    workspace.replay_all_events(&endpoint).await;

    let selection = "events { data { deliveries { data { status } } } }";
    let fields = workspace.query_fields(selection).await;
    let deliveries = &fields["events"]["data"][0]["deliveries"]["data"];
    assert_eq!(as_array(deliveries), &[json!({ "status": "PENDING" })]);
}

#[tokio::test]
async fn backlog_over_1000_is_counted_exactly() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;
    workspace.publish_events(1000).await;
    workspace.publish_events(7).await;

    let health = workspace.query_health(&endpoint, "backlog").await;

    assert_eq!(health["backlog"], 1007);
}

/// Reads of an ordered endpoint's queue skip the events that were delivered over a second ago.
#[tokio::test]
async fn ordered_endpoint_gets_events_that_are_older_than_its_latest_delivery() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let fields = json!({ "ordered": true });
    let endpoint = workspace.create_endpoint_with(&receiver.url, fields).await;
    let held_id = workspace.publish_event_with(json!({ "hold": true })).await;
    let mut expected_ids = Vec::new();
    for _ in 0..3 {
        expected_ids.push(workspace.publish_event().await);
        tokio::time::sleep(Duration::from_millis(1100)).await;
    }
    app.wait_for_empty_queue().await;

    workspace.resend_delivery(&endpoint, &expected_ids[0]).await;
    app.wait_for_empty_queue().await;
    workspace.release_event(&held_id).await;
    app.wait_for_empty_queue().await;

    expected_ids.extend([expected_ids[0].clone(), held_id]);
    assert_eq!(receiver.get_event_ids(), expected_ids);
}
