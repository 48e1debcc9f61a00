//! `replayDeliveries`.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{DISTANT_PAST, MockReceiver, REPLAY_DELIVERIES, TestApp, UNUSED_URL};

#[tokio::test]
async fn replay_by_default_resends_failures_in_time_range() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    // Of the first eight requests, only the one for event 4 succeeds.
    let receiver =
        MockReceiver::start_failing_if(|request| request.index < 8 && request.index != 4).await;
    let settings = json!({ "retrySchedule": [], "ordered": true });
    let endpoint = workspace
        .create_endpoint_with(&receiver.url, settings)
        .await;
    let event_ids = workspace.publish_events(8).await;
    app.wait_for_empty_queue().await;
    // Date the events one day apart, starting on January 1. Workspace key 1 is `@operator`.
    let sql = "
        UPDATE hookyard.events
        SET published_at = timezone('UTC', timestamp '2026-01-01' + (seq - 1) * interval '1 day')
        WHERE workspace_key > 1";
    app.database.execute_sql(sql).await;

    let range = json!({ "since": "2026-01-03T01:00:00+01:00", "until": "2026-01-07T00:00:00Z" });
    let progress = workspace.replay_deliveries(&endpoint, range).await;
    assert_eq!(progress, json!({ "queued": 3, "done": true }));
    app.wait_for_empty_queue().await;
    let expected_ids = [2, 3, 5].map(|index| event_ids[index].clone());
    assert_eq!(receiver.get_event_ids()[8..], expected_ids);

    let progress = workspace
        .replay_deliveries(&endpoint, json!({ "onlyFailed": null }))
        .await;
    assert_eq!(
        progress["queued"], 4,
        "the failures outside the first range remain"
    );
}

#[tokio::test]
async fn replay_with_until_before_since_is_rejected() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let endpoint = workspace.create_endpoint(UNUSED_URL).await;

    let range = json!({ "since": "2026-01-03T00:00:00Z", "until": DISTANT_PAST });
    let error = workspace
        .admin
        .expect_error(REPLAY_DELIVERIES, endpoint.build_variables(range))
        .await;
    error.assert_invalid_input("until", "earlier than since");
}

#[tokio::test]
async fn replay_of_all_events_sends_only_eligible_events() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let eligible_event_id = workspace.publish_event().await;

    // Not eligible: a discarded event, a held event, and an event of another workspace.
    let discarded_event_id = workspace.publish_event_with(json!({ "hold": true })).await;
    workspace.discard_event(&discarded_event_id).await;
    workspace.publish_event_with(json!({ "hold": true })).await;
    app.create_workspace().await.publish_event().await;

    // A test event is eligible only for the endpoint that it was sent to.
    let other_receiver = MockReceiver::start().await;
    let subscription = json!({ "eventTypes": ["subtask.*"] });
    let other_endpoint = workspace
        .create_endpoint_with(&other_receiver.url, subscription)
        .await;
    workspace.send_test_event(&other_endpoint).await;

    let receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    assert_eq!(workspace.replay_all_events(&endpoint).await["queued"], 1);
    assert_eq!(
        workspace.replay_all_events(&other_endpoint).await["queued"],
        1
    );
    app.wait_for_empty_queue().await;
    assert_eq!(receiver.get_event_ids(), [eligible_event_id]);
}

#[tokio::test]
async fn large_replay_resumes_after_server_crash() {
    let mut app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    workspace.publish_event().await;
    let sql = "
        INSERT INTO hookyard.events (id, partition, workspace_key, event_type, version, payload)
        SELECT gen_random_uuid(), partition, workspace_key, event_type, version, payload
        FROM hookyard.events, generate_series(2, 25000)";
    app.database.execute_sql(sql).await;
    let endpoint = workspace.create_paused_endpoint(UNUSED_URL).await;
    let progress = workspace.replay_all_events(&endpoint).await;
    assert_eq!(progress, json!({ "queued": 10_000, "done": false }));

    app.stop(Signal::SIGKILL).await;
    app.restart(&[]).await;
    workspace.publish_event().await;
    app.database.wait_for_row_count("replays", 0).await;

    let health = workspace.query_health(&endpoint, "backlog").await;
    assert_eq!(health["backlog"], 25_001);
}
