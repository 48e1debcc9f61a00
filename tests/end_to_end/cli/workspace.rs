//! `hookyard workspace`.

use super::token::create_provisioner;
use crate::support::{TestApp, Workspace, run_cli_as};

#[tokio::test]
async fn create_prints_workspace_id() {
    let app = TestApp::start().await;
    let provisioner = create_provisioner(&app).await;

    let output = run_cli_as(&provisioner, "workspace create acme --name Acme").await;
    assert_eq!(output.stdout, "acme\n");
}

#[tokio::test]
async fn delete_removes_workspace() {
    let app = TestApp::start().await;
    let provisioner = create_provisioner(&app).await;
    Workspace::create(&app.operator, "acme").await;

    run_cli_as(&provisioner, "workspace delete acme")
        .await
        .assert_success();

    for arguments in ["workspace delete acme", "token list acme"] {
        run_cli_as(&provisioner, arguments)
            .await
            .assert_failure("not found");
    }
}

#[tokio::test]
async fn list_prints_every_page_of_existing_workspaces() {
    let app = TestApp::start().await;
    let provisioner = create_provisioner(&app).await;
    Workspace::create(&app.operator, "acme").await;
    let sql = "
        INSERT INTO hookyard.workspaces (id, name)
        SELECT number, number FROM generate_series(1, 150) number";
    app.database.execute_sql(sql).await;
    run_cli_as(&provisioner, "workspace delete acme")
        .await
        .assert_success();

    let output = run_cli_as(&provisioner, "workspace list").await;
    // The header row, `@operator` and the inserted workspaces.
    assert_eq!(output.stdout.lines().count(), 152);
}
