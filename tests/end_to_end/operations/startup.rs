//! Configuration errors, the data directory, and requirements on an external database.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::support::{
    Database, MockReceiver, Server, TestApp, Workspace, assert_contains, assert_not_contains,
    create_temp_dir, get_path_str,
};

#[tokio::test]
async fn invalid_setting_is_named_without_revealing_secret() {
    let app = TestApp::start().await;
    let database_url = app.database.url();
    let server_url = app.operator.base_url();
    let address_in_use = server_url.trim_start_matches("http://");

    for (name, value, expected_message) in [
        ("DATABASE_URL", "", "HOOKYARD_DATA_DIR"),
        (
            "DATABASE_URL",
            "mysql://user:s3cr3t@host/name",
            "postgres://",
        ),
        ("HOOKYARD_MASTER_KEY", "", "required"),
        ("HOOKYARD_MASTER_KEY", "s3cr3t", "32 characters"),
        (
            "HOOKYARD_MASTER_KEY",
            "s3cr3t-this-is-another-master-key-entirely",
            "not the key",
        ),
        ("HOOKYARD_OPERATOR_TOKEN", "s3cr3t", "32 characters"),
        ("HOOKYARD_LISTEN", address_in_use, "in use"),
        ("HOOKYARD_CATALOG", "fled", "filed"),
        ("HOOKYARD_CA_FILE", "Cargo.toml", "no PEM certificate"),
        ("HOOKYARD_ALLOW_NETWORKS", "10.0.0.0/33", "not a range"),
        ("HOOKYARD_RETRY_SCHEDULE", "5s,10", "not a duration"),
        ("HOOKYARD_TIMEOUT", "0s", "more than zero"),
    ] {
        let env_vars = [("DATABASE_URL", database_url.as_str()), (name, value)];
        let stderr = Server::expect_startup_error(&env_vars).await;
        assert_contains(&stderr, name);
        assert_contains(&stderr, expected_message);
        assert_not_contains(&stderr, "s3cr3t");
    }
}

/// Returns the environment of a server that generates its secrets in `directory`.
fn build_data_directory_env(directory: &TempDir) -> [(&str, &str); 3] {
    [
        ("HOOKYARD_DATA_DIR", get_path_str(directory)),
        ("HOOKYARD_MASTER_KEY", ""),
        ("HOOKYARD_OPERATOR_TOKEN", ""),
    ]
}

#[tokio::test]
async fn generated_secrets_are_stored_in_owner_only_files() {
    let directory = create_temp_dir();
    let server = Server::start(&build_data_directory_env(&directory)).await;

    for file_name in ["master-key", "operator-token"] {
        let metadata = directory.path().join(file_name).metadata().unwrap();
        assert_eq!(
            metadata.permissions().mode() & 0o777,
            0o600,
            "file: {file_name}"
        );
    }
    let token = fs::read_to_string(directory.path().join("operator-token")).unwrap();
    Workspace::create(&server.anonymous.with_token(token.trim()), "acme").await;
}

#[tokio::test]
async fn startup_with_locked_data_directory_fails() {
    let directory = create_temp_dir();
    let env_vars = build_data_directory_env(&directory);
    let _server = Server::start(&env_vars).await;

    assert_contains(
        &Server::expect_startup_error(&env_vars).await,
        "another Hookyard",
    );
}

#[tokio::test]
async fn startup_with_deleted_master_key_file_fails() {
    let directory = create_temp_dir();
    let env_vars = build_data_directory_env(&directory);
    let mut server = Server::start(&env_vars).await;
    server.stop(Signal::SIGINT).await;
    let key_path = directory.path().join("master-key");
    fs::remove_file(&key_path).unwrap();

    assert_contains(
        &Server::expect_startup_error(&env_vars).await,
        "no master-key file",
    );
    assert!(
        !key_path.exists(),
        "the server must not generate a new master key"
    );
}

/// The database has non-default settings, and another application's table named `events`.
#[tokio::test]
async fn server_on_shared_database_requires_only_its_own_schema() {
    let database = Database::create().await;
    let name = database
        .query_strings("SELECT current_database()")
        .await
        .remove(0);
    let setup_sql = format!(
        "ALTER DATABASE {name} SET search_path = '';
         ALTER DATABASE {name} SET default_transaction_isolation = serializable;
         ALTER DATABASE {name} SET timezone = 'Asia/Kathmandu';
         CREATE ROLE {name} LOGIN;
         CREATE SCHEMA hookyard AUTHORIZATION {name};
         CREATE TABLE public.events (application_column int)"
    );
    database.execute_sql(&setup_sql).await;
    let url = database
        .libpq_url()
        .replace("user=hookyard", &format!("user={name}"));
    let env_vars = [("DATABASE_URL", url.as_str())];

    // Both servers run the migrations concurrently.
    let servers = tokio::join!(Server::start(&env_vars), Server::start(&env_vars));

    let workspace = servers.0.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;
    let response = servers
        .1
        .operator
        .post_events(&workspace.build_event())
        .await;
    assert_eq!(response.status, 202);
    assert!(
        receiver
            .wait_for_next_request()
            .await
            .is_signed_with(&endpoint.secret)
    );
    let other_tables = "SELECT relname FROM pg_stat_user_tables WHERE schemaname <> 'hookyard'";
    assert_eq!(database.query_strings(other_tables).await, ["events"]);
}

#[tokio::test]
async fn startup_with_newer_database_schema_fails() {
    let app = TestApp::start().await;
    let sql = "INSERT INTO hookyard.migrations VALUES (9999, 'later', now(), true, '', 0)";
    app.database.execute_sql(sql).await;

    let stderr = Server::expect_startup_error(&[("DATABASE_URL", &app.database.url())]).await;
    assert_contains(&stderr, "newer than this Hookyard");
}

#[tokio::test]
async fn brand_with_a_space_is_the_title_and_is_hyphenated_in_headers() {
    let app = TestApp::start_with_env(&[("HOOKYARD_BRAND", "Acme Billing")]).await;
    let workspace = app.create_workspace().await;
    let mut receiver = MockReceiver::start().await;
    let endpoint = workspace.create_endpoint(&receiver.url).await;

    workspace.send_test_event(&endpoint).await;

    let request = receiver.wait_for_next_request().await;
    assert_eq!(request.get_header("x-acme-billing-test"), "true");
    assert!(
        request
            .get_header("user-agent")
            .starts_with("Acme-Billing/")
    );
    assert_contains(&app.anonymous.get("/portal").await.body, "Acme Billing");
}

#[tokio::test]
async fn ignored_initial_catalog_is_logged() {
    let mut app = TestApp::start().await;
    app.stop(nix::sys::signal::Signal::SIGTERM).await;

    app.restart(&[("HOOKYARD_CATALOG", "fillo")]).await;

    assert_contains(&app.log.get_text(), "HOOKYARD_CATALOG is ignored");
}
