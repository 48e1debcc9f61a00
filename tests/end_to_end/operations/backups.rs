//! The backup and restore commands of `docs/backup.md`.

use nix::sys::signal::Signal;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::{
    Database, Endpoint, EnvVars, MockReceiver, Server, TestApp, Workspace, create_temp_dir,
    get_path_str, run_command,
};

/// Runs the line of `docs/backup.md` that contains `substring`, in `directory`.
async fn run_documented_command(substring: &str, directory: &TempDir, database_url: &str) {
    let documentation = include_str!("../../../docs/backup.md");
    let script = documentation
        .lines()
        .find(|line| line.contains(substring))
        .unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script])
        .current_dir(directory)
        .env("HOOKYARD_DATA_DIR", directory.path())
        .env("DATABASE_URL", database_url);
    run_command(&mut shell).await.assert_success();
}

/// Restores `hookyard.dump` from `directory` into a new database.
async fn restore_dump(directory: &TempDir) -> Database {
    let database = Database::create().await;
    run_documented_command("pg_restore --", directory, &database.libpq_url()).await;
    // The lease of the server that was dumped counts as a running server until it expires.
    database.execute_sql("DELETE FROM hookyard.servers").await;
    database.distribute_if_citus().await;
    database
}

/// Under `make test-citus`, both databases are distributed.
#[tokio::test]
async fn dump_of_external_postgres_restores_pending_deliveries() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_paused_endpoint(&receiver.url).await;
    let event_id = workspace.publish_event().await;
    let directory = create_temp_dir();
    let dump_command = "--file=hookyard.dump \"$DATABASE_URL\"";
    run_documented_command(dump_command, &directory, &app.database.libpq_url()).await;

    let database = restore_dump(&directory).await;

    let server = Server::start_with_database(&database, &[]).await;
    workspace.operator.set_base_url(server.operator.base_url());
    workspace.enable_endpoint(&endpoint).await;
    let request = receiver.wait_for_next_request().await;
    assert_eq!(request.get_header("webhook-id"), event_id);
}

/// The data directory of a stopped server, with one pending delivery to a paused endpoint.
struct BackupSource {
    /// Also contains `hookyard.dump`, which was made while the server was running.
    directory: TempDir,
    workspace: Workspace,
    endpoint: Endpoint,
    receiver: MockReceiver,
    event_id: String,
}

impl BackupSource {
    /// Runs a server with embedded Postgres, publishes an event, dumps the database and stops.
    async fn create() -> Self {
        let directory = create_temp_dir();
        let mut server = Server::start(&[("HOOKYARD_DATA_DIR", get_path_str(&directory))]).await;
        let workspace = server.create_workspace().await;
        let receiver = MockReceiver::start().await;
        let endpoint = workspace.create_paused_endpoint(&receiver.url).await;
        let event_id = workspace
            .publish_event_with(json!({ "idempotencyKey": "key" }))
            .await;
        run_documented_command("--host=", &directory, "").await;
        server.stop(Signal::SIGTERM).await;
        Self {
            directory,
            workspace,
            endpoint,
            receiver,
            event_id,
        }
    }

    /// Starts a server with `env_vars` and asserts that it has the source's state.
    async fn assert_restored(&mut self, env_vars: EnvVars<'_>) {
        let server = Server::start(env_vars).await;
        let workspace = &self.workspace;
        workspace.operator.set_base_url(server.operator.base_url());

        let response = workspace
            .post_event_with(json!({ "idempotencyKey": "key" }))
            .await;
        assert_eq!(
            response.parse_json(),
            json!({ "id": self.event_id, "duplicate": true })
        );

        workspace.enable_endpoint(&self.endpoint).await;
        let request = self.receiver.wait_for_next_request().await;
        assert_eq!(request.get_event_id(), self.event_id);
        assert!(request.is_signed_with(&self.endpoint.secret));

        let new_event_id = workspace.publish_event().await;
        let request = self.receiver.wait_for_next_request().await;
        assert_eq!(request.get_event_id(), new_event_id);
    }
}

#[tokio::test]
async fn copy_of_data_directory_preserves_state() {
    let mut source = BackupSource::create().await;
    let copy = create_temp_dir();
    let source_contents = format!("{}/.", get_path_str(&source.directory));
    let mut copy_command = Command::new("cp");
    copy_command.args(["-a", &source_contents, get_path_str(&copy)]);
    run_command(&mut copy_command).await.assert_success();

    source
        .assert_restored(&[("HOOKYARD_DATA_DIR", get_path_str(&copy))])
        .await;
}

#[tokio::test]
async fn restored_dump_preserves_state() {
    let mut source = BackupSource::create().await;
    let from_embedded_dump = restore_dump(&source.directory).await;
    // Replace the dump of the embedded Postgres with one of the external database.
    let dump_command = "hookyard.dump \"$DATABASE_URL\"";
    run_documented_command(
        dump_command,
        &source.directory,
        &from_embedded_dump.libpq_url(),
    )
    .await;
    let from_external_dump = restore_dump(&source.directory).await;

    for database in [&from_embedded_dump, &from_external_dump] {
        source
            .assert_restored(&[("DATABASE_URL", &database.url())])
            .await;
    }
}
