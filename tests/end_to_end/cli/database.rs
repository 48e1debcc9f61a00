//! `hookyard database`. The tests of a distributed database run only under `make test-citus`.

use crate::support::{CommandOutput, Database, Postgres, Server, TestApp, run_cli};

async fn run_database_command(database: &Database, arguments: &str) -> CommandOutput {
    let arguments = format!("database {arguments}");
    run_cli(&arguments, &[("DATABASE_URL", &database.url())]).await
}

#[tokio::test]
async fn migrate_creates_the_tables_without_a_master_key() {
    let database = Database::create().await;

    let output = run_database_command(&database, "migrate").await;

    output.assert_success();
    assert_eq!(output.stdout, "The database is up to date.\n");
    assert_eq!(database.count_rows("events").await, 0);
}

#[tokio::test]
async fn distribute_without_citus_names_the_cause_and_changes_nothing() {
    let postgres = Postgres::start_dedicated().await;
    let database = Database::create_in(&postgres).await;

    let output = run_database_command(&database, "distribute").await;

    output.assert_failure("the database lacks the Citus extension");
    assert_eq!(database.list_tables().await, Vec::<String>::new());
}

#[tokio::test]
#[ignore = "requires Citus"]
async fn distribute_refuses_while_a_server_is_running() {
    let database = Database::create().await;
    let _server = Server::start_with_database(&database, &[]).await;
    database.wait_for_row_count("servers", 1).await;

    let output = run_database_command(&database, "distribute").await;

    output.assert_failure("stop every Hookyard server first");
}

#[tokio::test]
#[ignore = "requires Citus"]
async fn distribute_refuses_a_distributed_database() {
    let database = Database::create().await;
    database.distribute_if_citus().await;

    let output = run_database_command(&database, "distribute").await;

    output.assert_failure("already distributed, in 4 partitions");
}

#[tokio::test]
#[ignore = "requires Citus"]
async fn events_divide_evenly_among_the_workers() {
    let app = TestApp::start().await;
    for _ in 0..8 {
        app.create_workspace().await.publish_events(10).await;
    }

    let sql = "
        SELECT sum(result::integer)
        FROM run_command_on_placements('hookyard.events', 'SELECT count(*) FROM %s')
        GROUP BY nodename";
    assert_eq!(app.database.query_strings(sql).await, ["40", "40"]);
}
