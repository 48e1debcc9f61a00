//! `hookyard dev`.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use reqwest::Method;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::listen::{Listener, parse_trailing_url};
use crate::support::{
    Client, OutputCapture, assert_contains, build_command, create_temp_dir, get_path_str, run_cli,
    run_command, send_request, with_timeout,
};

/// Returns the environment variables that put the data directory inside `home`.
fn build_home_env(home: &TempDir) -> [(&str, &str); 2] {
    [
        ("HOME", get_path_str(home)),
        ("XDG_DATA_HOME", get_path_str(home)),
    ]
}

/// A running `hookyard dev` process with its own home directory.
struct DevServer {
    process: Child,
    stdout: OutputCapture,
    home: TempDir,
}

impl DevServer {
    /// Starts the process and waits until it has printed its example commands.
    async fn start() -> Self {
        let home = create_temp_dir();
        let mut command =
            build_command(&["dev", "--listen", "127.0.0.1:0"], &build_home_env(&home));
        let mut process = command.spawn().unwrap();
        let stdout = OutputCapture::start(process.stdout.take().unwrap());
        stdout.wait_for_line("\"payload\"").await;
        Self {
            process,
            stdout,
            home,
        }
    }

    /// Sends `SIGINT` and asserts that the process exits successfully.
    async fn stop(mut self) {
        let pid = Pid::from_raw(self.process.id().unwrap() as i32);
        kill(pid, Signal::SIGINT).unwrap();
        let status = with_timeout("`hookyard dev` to exit", self.process.wait())
            .await
            .unwrap();
        assert!(status.success(), "exit status: {status}");
    }
}

#[tokio::test]
async fn dev_example_commands_produce_verified_delivery() {
    let dev = DevServer::start().await;
    let listen_command = dev.stdout.wait_for_line(" listen ").await;
    let quoted_secret = listen_command
        .split(' ')
        .find(|word| word.contains("whsec_"))
        .unwrap();
    let listener = Listener::start(&["--secret", quoted_secret.trim_matches('\'')]).await;

    // The commands run unchanged, except that the listener has a free port instead of 9000.
    for paragraph in dev.stdout.get_text().split("\n\n") {
        if paragraph.starts_with("curl") {
            let script = paragraph.replace("http://127.0.0.1:9000", &listener.url);
            let mut shell = Command::new("sh");
            shell.env("no_proxy", "*").args(["-c", &script]);
            assert_contains(&run_command(&mut shell).await.stdout, "\"id\"");
        }
    }

    listener.stdout.wait_for_line("verified msg_").await;
    listener
        .stdout
        .wait_for_line("\"workspaceId\":\"demo\"")
        .await;
    dev.stop().await;
}

#[tokio::test]
async fn dev_serves_graphiql() {
    let dev = DevServer::start().await;
    let url = parse_trailing_url(&dev.stdout.wait_for_line("GraphiQL").await);

    let request = Client::new(url)
        .build_request(Method::GET, "")
        .header("accept", "text/html");
    assert_contains(&send_request(request).await.body, "GraphiQL");
    dev.stop().await;
}

#[tokio::test]
async fn command_without_url_connects_to_dev_server() {
    let dev = DevServer::start().await;

    let output = run_cli("workspace list", &build_home_env(&dev.home)).await;
    assert_contains(&output.stdout, "demo");
    dev.stop().await;
}

#[tokio::test]
async fn dev_with_non_loopback_address_is_rejected() {
    let home = create_temp_dir();
    let output = run_cli("dev --listen 0.0.0.0:0", &build_home_env(&home)).await;
    assert_contains(&output.stderr, "loopback only");
}
