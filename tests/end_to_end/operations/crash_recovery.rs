//! Recovery from a crash of the server or of Postgres.

use nix::sys::signal::Signal;
use serde_json::json;
use tempfile::TempDir;

use crate::support::{
    Database, LIST_ENDPOINTS, MockReceiver, Postgres, Server, Workspace, crash_postgres,
    create_temp_dir, get_path_str, wait_until,
};

/// Stops `server` with `SIGTERM` and asserts that its embedded Postgres stopped too.
async fn assert_clean_shutdown(server: &mut Server, data_directory: &TempDir) {
    assert!(server.stop(Signal::SIGTERM).await.success());
    assert!(
        !data_directory
            .path()
            .join("postgres/postmaster.pid")
            .exists()
    );
}

#[tokio::test]
async fn sigkill_with_embedded_postgres_loses_no_event() {
    let directory = create_temp_dir();
    let mut server = Server::start(&[("HOOKYARD_DATA_DIR", get_path_str(&directory))]).await;
    let workspace = server.create_workspace().await;
    let receiver = MockReceiver::start_blocked().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let event_ids = workspace.publish_events(100).await;
    receiver.wait_for_requests(1).await;

    server.stop(Signal::SIGKILL).await;
    receiver.unblock();
    server.restart(&[]).await;

    wait_until("every event to be delivered", async || {
        receiver.get_distinct_event_ids() == event_ids
    })
    .await;
    for request in receiver.get_requests() {
        assert!(request.is_signed_with(&endpoint.secret));
    }
    assert_clean_shutdown(&mut server, &directory).await;
}

#[tokio::test]
async fn embedded_postgres_after_crash_is_restarted() {
    let directory = create_temp_dir();
    let mut server = Server::start(&[("HOOKYARD_DATA_DIR", get_path_str(&directory))]).await;
    let workspace = server.create_workspace().await;
    let receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;
    workspace.publish_event().await;
    receiver.wait_for_requests(1).await;

    crash_postgres(directory.path());

    server.log.wait_for_line("restarting it").await;
    wait_until("a publish to succeed", async || {
        workspace.post_event_with(json!({})).await.status == 202
    })
    .await;
    wait_until("the new event to be delivered", async || {
        receiver.get_distinct_event_ids().len() > 1
    })
    .await;
    assert_clean_shutdown(&mut server, &directory).await;
}

async fn wait_for_readiness_status(workspace: &Workspace, status: u16) {
    wait_until(&format!("/readyz to respond with {status}"), async || {
        workspace.operator.get("/readyz").await.status == status
    })
    .await;
}

/// Asserts that the server is live but not ready, and that it reports `unavailable` to clients.
async fn assert_unavailable(workspace: &Workspace) {
    // The checks run concurrently because each may wait for a database timeout.
    let check_liveness = async {
        assert_eq!(workspace.operator.get("/healthz").await.status, 200);
    };
    let check_readiness = async {
        wait_for_readiness_status(workspace, 503).await;
    };
    let check_publish = async {
        let response = workspace.post_event_with(json!({})).await;
        assert_eq!(response.status, 503);
        assert_eq!(response.parse_json()["error"], "unavailable");
        assert!(response.headers.contains_key("retry-after"));
    };
    let check_graphql = async {
        let error = workspace
            .admin
            .expect_error(LIST_ENDPOINTS, json!({}))
            .await;
        assert_eq!(error.code, "UNAVAILABLE");
    };
    tokio::join!(
        check_liveness,
        check_readiness,
        check_publish,
        check_graphql
    );
}

#[tokio::test]
async fn database_outage_suspends_service_without_losing_events() {
    let mut postgres = Postgres::start_dedicated().await;
    let database = Database::create_in(&postgres).await;
    let server = Server::start_with_database(&database, &[]).await;
    let workspace = server.create_workspace().await;
    let receiver = MockReceiver::start_blocked().await;
    workspace.create_endpoint(&receiver.url).await;
    let mut event_ids = workspace.publish_events(20).await;
    receiver.wait_for_requests(1).await;

    postgres.crash().await;
    receiver.unblock();
    assert_unavailable(&workspace).await;

    postgres.start().await;
    wait_until("the server to be ready", async || {
        server.operator.get("/readyz").await.status == 200
    })
    .await;
    event_ids.push(workspace.publish_event().await);
    database.wait_for_row_count("queue", 0).await;
    assert_eq!(receiver.count_requests(), 21);
    assert_eq!(receiver.get_distinct_event_ids(), event_ids);
}
