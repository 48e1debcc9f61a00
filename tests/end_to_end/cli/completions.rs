//! `hookyard completions`.

use crate::support::{assert_contains, run_cli};

#[tokio::test]
async fn completions_for_zsh_include_subcommand_flags() {
    let output = run_cli("completions zsh", &[]).await;
    assert_contains(&output.stdout, "--from-line");
}
