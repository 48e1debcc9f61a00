//! Transfer of shards between servers that share a database.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{EnvVars, MockReceiver, Server, TestApp, wait_until};

const LONG_TIMEOUT: EnvVars = &[("HOOKYARD_TIMEOUT", "5m")];

/// Two servers that own 128 shards each. The first has two blocked attempts in flight.
struct ServerPair {
    first: TestApp,
    second: Server,
    /// The blocked receiver of an endpoint with `maxConcurrency` 2.
    receiver: MockReceiver,
    /// The ten events that were published to that endpoint.
    event_ids: Vec<String>,
}

impl ServerPair {
    /// Starts the first server and its attempts, then the second, and waits for the rebalance.
    async fn start() -> Self {
        let first = TestApp::start_with_env(LONG_TIMEOUT).await;
        let workspace = first.create_workspace().await;
        let receiver = MockReceiver::start_blocked().await;
        workspace
            .create_endpoint_with(&receiver.url, json!({ "maxConcurrency": 2 }))
            .await;
        let event_ids = workspace.publish_events(10).await;
        receiver.wait_for_requests(2).await;

        let second = Server::start_with_database(&first.database, LONG_TIMEOUT).await;
        let shard_counts = "
            SELECT count(*) FROM hookyard.shards
            WHERE server_id IS NOT NULL
            GROUP BY server_id";
        wait_until("the shards to be balanced", async || {
            first.database.query_strings(shard_counts).await == ["128", "128"]
        })
        .await;
        Self {
            first,
            second,
            receiver,
            event_ids,
        }
    }
}

#[tokio::test]
async fn draining_server_transfers_shards_without_exceeding_concurrency_limit() {
    let mut pair = ServerPair::start().await;

    pair.first.send_signal(Signal::SIGTERM);

    let workspace = pair.second.create_workspace().await;
    let healthy_receiver = MockReceiver::start().await;
    workspace.create_endpoint(&healthy_receiver.url).await;
    workspace.publish_events(50).await;
    healthy_receiver.wait_for_requests(50).await;
    let active_shards = "shards JOIN hookyard.servers ON id = server_id WHERE NOT is_draining";
    pair.first
        .database
        .wait_for_row_count(active_shards, 256)
        .await;
    assert_eq!(pair.receiver.count_requests(), 2);

    pair.receiver.unblock();
    assert!(pair.first.wait_for_exit().await.success());
    pair.first.wait_for_empty_queue().await;
    assert_eq!(pair.receiver.count_requests(), 10);
    assert_eq!(pair.receiver.get_distinct_event_ids(), pair.event_ids);
}

#[tokio::test]
async fn suspended_server_after_resuming_repeats_no_delivery() {
    let pair = ServerPair::start().await;

    pair.first.send_signal(Signal::SIGSTOP);
    // The second server repeats the two attempts in flight after the first server's lease expires.
    pair.receiver.wait_for_requests(4).await;
    pair.receiver.unblock();
    pair.first.wait_for_empty_queue().await;
    pair.first.send_signal(Signal::SIGCONT);

    // The first server records its two attempts and registers again.
    pair.first.database.wait_for_attempt_count(12).await;
    pair.first.database.wait_for_row_count("servers", 2).await;
    assert_eq!(pair.receiver.count_requests(), 12);
    assert_eq!(pair.receiver.get_distinct_event_ids(), pair.event_ids);
}
