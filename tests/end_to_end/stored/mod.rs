//! Backward compatibility with a database created by the first migration.
//!
//! `dump.sql` has at least one row in every table and must never change. `answer.json` is the
//! expected response to `read.graphql`. `secrets.json` has the plaintext credentials of the dump.

mod upgrade;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Database, MockReceiver, Server, UPDATE_ENDPOINT, as_str, send_request};

/// Creates a database from `dump.sql`.
async fn restore_dump() -> Database {
    let database = Database::create().await;
    database.execute_sql(include_str!("dump.sql")).await;
    database
}

/// Starts a server, which migrates `database`, and waits for the dump's background jobs to finish.
async fn start_migrated_server(database: &Database) -> Server {
    database.distribute_if_citus().await;
    let server = Server::start_with_database(database, &[("HOOKYARD_RETENTION", "36500d")]).await;
    for job_table in ["replays", "purge_tasks", "run_events", "peer_notifications"] {
        database.wait_for_row_count(job_table, 0).await;
    }
    server
}

/// Returns the value of `name` in `secrets.json`.
fn get_stored_value(name: &str) -> String {
    let values: Value = serde_json::from_str(include_str!("secrets.json")).unwrap();
    as_str(&values[name]).to_owned()
}

#[tokio::test]
async fn dump_has_rows_in_every_table() {
    let database = restore_dump().await;
    for table in database.list_tables().await {
        assert!(
            database.count_rows(&table).await > 0,
            "dump.sql has no row in table {table}"
        );
    }
}

#[tokio::test]
async fn migrated_dump_returns_stored_graphql_response() {
    let database = restore_dump().await;
    let server = start_migrated_server(&database).await;

    let response = server
        .operator
        .send_graphql(include_str!("read.graphql"), json!({}))
        .await;
    assert_eq!(format!("{response:#}\n"), include_str!("answer.json"));
}

#[tokio::test]
async fn migrated_dump_keeps_idempotency_keys() {
    let database = restore_dump().await;
    let server = start_migrated_server(&database).await;

    let publisher = server
        .anonymous
        .with_token(&get_stored_value("serviceToken"));
    let response = publisher.post("/events", get_stored_value("event")).await;
    assert_eq!(response.parse_json()["duplicate"], true);

    let trigger_request = server
        .anonymous
        .with_token(&get_stored_value("workflowSecret"))
        .build_request(Method::POST, &get_stored_value("workflowPath"))
        .header("idempotency-key", "first")
        .body("{}");
    let response = send_request(trigger_request).await;
    assert_eq!(response.parse_json()["duplicate"], true);
}

#[tokio::test]
async fn migrated_dump_keeps_portal_session() {
    let database = restore_dump().await;
    let server = start_migrated_server(&database).await;

    let request = server
        .anonymous
        .build_request(Method::GET, "/portal/audit")
        .header("cookie", get_stored_value("cookie"));
    assert_eq!(send_request(request).await.status, 200);
}

#[tokio::test]
async fn migrated_dump_delivers_pending_event_with_stored_secrets() {
    let database = restore_dump().await;
    let server = start_migrated_server(&database).await;
    let mut receiver = MockReceiver::start().await;
    // The URL is changed in SQL because the API would require the credential again.
    let sql = format!("UPDATE hookyard.endpoints SET url = '{}'", receiver.url);
    database.execute_sql(&sql).await;

    let admin = server.anonymous.with_token(&get_stored_value("adminToken"));
    let input = json!({ "endpointId": get_stored_value("pausedEndpoint"), "enabled": true });
    admin
        .expect_data(UPDATE_ENDPOINT, json!({ "input": input }))
        .await;

    let request = receiver.wait_for_next_request().await;
    assert!(request.is_signed_with(&get_stored_value("oldSecret")));
    assert!(request.is_signed_with(&get_stored_value("newSecret")));
    assert_eq!(request.get_header("authorization"), "Bearer let-me-in");
    assert_eq!(request.get_header("x-team"), "billing");
}
