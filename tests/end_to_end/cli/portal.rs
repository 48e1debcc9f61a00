//! `hookyard portal`.

use crate::support::{TestApp, assert_contains, run_cli_as};

#[tokio::test]
async fn portal_as_operator_prints_link() {
    let app = TestApp::start().await;
    let workspace = app.create_workspace().await;

    let output = run_cli_as(&app.operator, &format!("portal -w {}", workspace.id)).await;
    assert_contains(&output.stdout, "/portal/enter?link=");
}
