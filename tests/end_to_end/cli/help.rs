//! The layout of `--help`.

use crate::support::{assert_contains, run_cli};

#[tokio::test]
async fn help_lists_global_flags_under_own_heading() {
    for (command, own_flag, has_workspace_flag) in [
        ("endpoint create", "--event", true),
        ("portal", "--help", true),
        ("publish", "--from-line", false),
        ("token create", "--role", false),
    ] {
        let output = run_cli(&format!("{command} --help"), &[]).await;
        let (own_section, remainder) = output.stdout.split_once("Global options:").unwrap();
        let global_section = remainder.split("Example").next().unwrap();

        assert_contains(own_section, own_flag);
        for flag in ["--url", "--token", "--data-dir", "--json"] {
            assert_contains(global_section, flag);
        }
        assert_eq!(global_section.contains("--workspace"), has_workspace_flag);
    }
}
