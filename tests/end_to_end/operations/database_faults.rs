//! Recovery from failovers, read-only periods and network faults of Postgres.

use serde_json::json;

use crate::support::{
    Database, DatabaseProxy, MockReceiver, Postgres, Server, TestApp, Workspace, assert_contains,
    build_definition, collect_field, wait_until,
};

/// A server that reaches its own Postgres through a proxy, and a workspace with one endpoint.
struct Fixture {
    postgres: Postgres,
    proxy: DatabaseProxy,
    database: Database,
    server: Server,
    workspace: Workspace,
    receiver: MockReceiver,
}

impl Fixture {
    async fn start() -> Self {
        let postgres = Postgres::start_dedicated().await;
        let proxy = DatabaseProxy::start(&postgres).await;
        let database = Database::create_in(&postgres)
            .await
            .connect_through(proxy.port);
        let server = Server::start_with_database(&database, &[]).await;
        let workspace = server.create_workspace().await;
        let receiver = MockReceiver::start().await;
        workspace.create_endpoint(&receiver.url).await;
        let fixture = Self {
            postgres,
            proxy,
            database,
            server,
            workspace,
            receiver,
        };
        fixture.wait_for_delivery().await;
        fixture
    }

    /// Publishes until an event is accepted, and waits until it is delivered and recorded.
    async fn wait_for_delivery(&self) {
        let request_count = self.receiver.count_requests();
        wait_until("a publish to succeed", async || {
            self.workspace.post_event_with(json!({})).await.status == 202
        })
        .await;
        self.receiver.wait_for_requests(request_count + 1).await;
        self.database.wait_for_row_count("queue", 0).await;
    }

    /// Waits until `/readyz` responds with `status`, and returns the response body.
    async fn wait_for_readiness(&self, status: u16) -> String {
        let mut body = String::new();
        wait_until(&format!("/readyz to respond with {status}"), async || {
            let response = self.server.anonymous.get("/readyz").await;
            body = response.body;
            response.status == status
        })
        .await;
        body
    }
}

#[tokio::test]
async fn server_leaves_the_former_primary_after_a_failover() {
    let mut fixture = Fixture::start().await;
    let new_primary = fixture.postgres.fail_over().await;
    wait_until("a query on the standby to succeed", async || {
        fixture.workspace.admin.is_authenticated().await
    })
    .await;
    assert_eq!(
        fixture.workspace.post_event_with(json!({})).await.status,
        503
    );

    fixture.proxy.redirect(&new_primary);

    fixture.wait_for_delivery().await;
    fixture.wait_for_readiness(200).await;
}

#[tokio::test]
async fn read_only_period_fails_readiness_until_it_ends() {
    let fixture = Fixture::start().await;

    fixture.database.set_read_only(true).await;
    assert_contains(&fixture.wait_for_readiness(503).await, "read-only");
    let metrics = fixture.server.operator.get("/metrics").await.body;
    assert_contains(&metrics, "hookyard_database_up 0");

    fixture.database.set_read_only(false).await;
    fixture.wait_for_delivery().await;
    fixture.wait_for_readiness(200).await;
}

#[tokio::test]
async fn server_replaces_connections_that_go_silent() {
    let fixture = Fixture::start().await;

    fixture.proxy.silence_open_connections();

    fixture.wait_for_delivery().await;
    fixture.wait_for_readiness(200).await;
}

#[tokio::test]
async fn service_token_scrapes_metrics_while_postgres_is_down() {
    let mut fixture = Fixture::start().await;
    let observer = fixture
        .server
        .operator
        .create_service_client(&["OBSERVE"])
        .await;
    assert_eq!(observer.get("/metrics").await.status, 200);

    fixture.postgres.crash().await;
    fixture.wait_for_readiness(503).await;

    assert_contains(
        &observer.get("/metrics").await.body,
        "hookyard_database_up 0",
    );
    let unknown_observer = observer.with_token(&format!("{}0", observer.token));
    assert_ne!(unknown_observer.get("/metrics").await.status, 200);
}

#[tokio::test]
async fn catalog_is_reloaded_after_a_failover_loses_its_latest_change() {
    let mut fixture = Fixture::start().await;
    let mut outdated_replica = fixture.postgres.stop_and_copy().await;
    fixture.postgres.start().await;
    fixture.wait_for_delivery().await;
    let operator = &fixture.server.operator;
    operator
        .register_event_type(&build_definition("lost.type", "1", json!({})))
        .await;

    outdated_replica.start().await;
    fixture.proxy.redirect(&outdated_replica);
    fixture.postgres.crash().await;
    fixture.wait_for_delivery().await;

    operator
        .register_event_type(&build_definition("new.type", "1", json!({})))
        .await;
    let names = collect_field(&operator.query_catalog("name").await, "name").to_string();
    assert_contains(&names, "new.type");
    assert!(!names.contains("lost.type"), "{names}");
}

#[tokio::test]
async fn every_table_has_a_replica_identity() {
    let app = TestApp::start().await;
    let sql = "
        SELECT relname FROM pg_class
        WHERE relnamespace = 'hookyard'::regnamespace AND relkind = 'r' AND relreplident <> 'f'
          AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)";

    assert_eq!(app.database.query_strings(sql).await, Vec::<String>::new());
}

#[tokio::test]
async fn publication_for_all_tables_causes_no_error() {
    let mut app = TestApp::start().await;
    app.database
        .execute_sql("CREATE PUBLICATION everything FOR ALL TABLES")
        .await;
    let workspace = app.create_workspace().await;
    let receiver = MockReceiver::start().await;
    workspace.create_endpoint(&receiver.url).await;

    workspace.publish_events(5).await;

    receiver.wait_for_requests(5).await;
    // Shutdown exchanges notifications once more, which deletes from the table without a key.
    app.stop(nix::sys::signal::Signal::SIGTERM).await;
    app.log.wait_for_line("\"stopped\"").await;
    assert!(!app.log.get_text().contains("internal error"));
}
