//! Filtering events by channel.

use serde_json::json;

use crate::support::{Endpoint, MockReceiver, TestApp, Workspace};

/// Creates an endpoint for `url` that subscribes to the channels `a` and `b c`.
async fn create_filtered_endpoint(workspace: &Workspace, url: &str) -> Endpoint {
    workspace
        .create_endpoint_with(url, json!({ "channels": ["a", "b c"] }))
        .await
}

/// Publishes five events and returns their ids. Only the first two match the filtered endpoint.
///
/// The second and third events are held and then released, the second one twice.
async fn publish_channel_events(workspace: &Workspace) -> Vec<String> {
    let mut event_ids = Vec::new();
    for overrides in [
        json!({ "channels": ["x", "b c"], "hold": false }),
        json!({ "channels": ["a"], "hold": true }),
        json!({ "channels": ["b"], "hold": true }),
        json!({ "channels": [], "hold": false }),
        json!({ "channels": null, "hold": false }),
    ] {
        event_ids.push(workspace.publish_event_with(overrides).await);
    }
    for index in [1, 2, 1] {
        workspace.release_event(&event_ids[index]).await;
    }
    event_ids
}

#[tokio::test]
async fn channel_filter_limits_deliveries() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let filtered_receiver = MockReceiver::start().await;
    let unfiltered_receiver = MockReceiver::start().await;
    create_filtered_endpoint(&workspace, &filtered_receiver.url).await;
    workspace.create_endpoint(&unfiltered_receiver.url).await;

    let event_ids = publish_channel_events(&workspace).await;
    app.wait_for_empty_queue().await;

    assert_eq!(filtered_receiver.count_requests(), 2);
    assert_eq!(filtered_receiver.get_distinct_event_ids(), event_ids[..2]);
    assert_eq!(unfiltered_receiver.count_requests(), 5);
}

#[tokio::test]
async fn channel_filter_limits_replay() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    let endpoint = create_filtered_endpoint(&workspace, &receiver.url).await;
    publish_channel_events(&workspace).await;
    app.wait_for_empty_queue().await;

    assert_eq!(workspace.replay_all_events(&endpoint).await["queued"], 2);
}
