//! Running the `hookyard` binary and capturing its output.

use std::collections::BTreeMap;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::process::Command;
use tokio::sync::watch;

use super::{Client, assert_contains, with_timeout};

/// Environment variables. A later entry overrides an earlier one, and an empty value unsets it.
pub type EnvVars<'a> = &'a [(&'a str, &'a str)];

/// Builds a `hookyard` command whose environment contains only `PATH` and `env_vars`.
pub fn build_command(arguments: &[&str], env_vars: EnvVars) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hookyard"));
    command
        .args(arguments)
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    if let Some(path) = std::env::var_os("PATH") {
        command.env("PATH", path);
    }
    let effective_vars: BTreeMap<_, _> = env_vars.iter().copied().collect();
    for (name, value) in effective_vars {
        if !value.is_empty() {
            command.env(name, value);
        }
    }
    command
}

/// The exit code and output of a process that has exited.
pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    /// Asserts that the exit code is 0.
    #[track_caller]
    pub fn assert_success(&self) {
        assert_eq!(self.exit_code, 0, "stderr: {}", self.stderr);
    }

    /// Asserts exit code 1, an empty stdout, and `expected_message` in stderr.
    #[track_caller]
    pub fn assert_failure(&self, expected_message: &str) {
        assert_eq!(self.exit_code, 1, "stderr: {}", self.stderr);
        assert_eq!(self.stdout, "");
        assert_contains(&self.stderr, expected_message);
    }
}

/// Runs `command` to completion.
pub async fn run_command(command: &mut Command) -> CommandOutput {
    let output = with_timeout("the command to exit", command.output())
        .await
        .unwrap();
    CommandOutput {
        exit_code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Runs `hookyard` to completion with the space-separated `arguments`.
pub async fn run_cli(arguments: &str, env_vars: EnvVars<'_>) -> CommandOutput {
    let arguments: Vec<_> = arguments.split(' ').collect();
    run_command(&mut build_command(&arguments, env_vars)).await
}

/// Runs `hookyard` to completion with the server URL and token of `client`.
pub async fn run_cli_as(client: &Client, arguments: &str) -> CommandOutput {
    let url = client.base_url();
    run_cli(
        arguments,
        &[("HOOKYARD_URL", &url), ("HOOKYARD_TOKEN", &client.token)],
    )
    .await
}

/// The lines that a running process has written to one output stream.
pub struct OutputCapture(watch::Receiver<String>);

impl OutputCapture {
    /// Starts reading `stream` in a background task.
    pub fn start(stream: impl AsyncRead + Unpin + Send + 'static) -> Self {
        let sender = watch::Sender::new(String::new());
        let capture = Self(sender.subscribe());
        tokio::spawn(async move {
            let mut lines = BufReader::new(stream).lines();
            while let Ok(Some(line)) = lines.next_line().await {
                sender.send_modify(|output| output.extend([&line, "\n"]));
            }
        });
        capture
    }

    /// Waits for a line that contains `substring` and returns the first such line.
    pub async fn wait_for_line(&self, substring: &str) -> String {
        let mut receiver = self.0.clone();
        // An error means that the stream has closed, which the panic below reports.
        let _ = with_timeout(
            substring,
            receiver.wait_for(|text| text.contains(substring)),
        )
        .await;
        let output = self.get_text();
        let Some(line) = output.lines().find(|line| line.contains(substring)) else {
            panic!("the stream closed without {substring:?} in:\n{output}");
        };
        line.to_owned()
    }

    /// Returns all the output captured so far.
    pub fn get_text(&self) -> String {
        self.0.borrow().clone()
    }
}
