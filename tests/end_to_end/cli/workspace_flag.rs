//! `--workspace`, which the operator token requires for a command that acts in one workspace.

use crate::support::{TestApp, assert_contains, run_cli_as};

#[tokio::test]
async fn operator_token_without_workspace_names_flag() {
    let app = TestApp::start().await;

    for arguments in [
        "portal",
        "endpoint list",
        "endpoint create https://acme.example/hooks",
    ] {
        let output = run_cli_as(&app.operator, arguments).await;
        assert_eq!(output.exit_code, 1, "arguments: {arguments}");
        assert_contains(&output.stderr, "--workspace");
    }
}
