//! Usage errors, which all subcommands report in the same way.

use crate::support::{assert_contains, run_cli};

#[tokio::test]
async fn invalid_value_from_environment_names_variable() {
    let output = run_cli("workspace list", &[("HOOKYARD_URL", "invalid")]).await;

    assert_eq!(output.exit_code, 2);
    assert_contains(&output.stderr, "HOOKYARD_URL is set in the environment");
}
