//! A running `hookyard serve` process.

use std::ops::{Deref, DerefMut};
use std::process::{ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tokio::process::{Child, Command};

use super::{
    Client, Database, EnvVars, OutputCapture, Workspace, as_str, build_command,
    get_certificate_path, run_command, with_timeout,
};

pub const OPERATOR_TOKEN: &str = "the-operator-token-that-the-tests-use";
pub const MASTER_KEY: &str = "the-master-key-that-the-tests-all-use";

/// How much of the server's log is printed when a test fails.
const LOG_TAIL_BYTES: usize = 4000;

/// A server process, which is killed on drop.
pub struct Server {
    command: Command,
    process: Child,
    pub log: OutputCapture,
    /// A client with the operator token.
    pub operator: Client,
    /// A client without a token.
    pub anonymous: Client,
}

impl Server {
    /// Builds the `serve` command with the test defaults, overridden by `env_vars`.
    ///
    /// The default retry schedule allows three attempts for each delivery.
    pub fn build_command(env_vars: EnvVars) -> Command {
        let defaults = [
            ("HOOKYARD_LISTEN", "127.0.0.1:0"),
            ("HOOKYARD_MASTER_KEY", MASTER_KEY),
            ("HOOKYARD_OPERATOR_TOKEN", OPERATOR_TOKEN),
            ("HOOKYARD_CATALOG", "filed"),
            ("HOOKYARD_ALLOW_NETWORKS", "127.0.0.1/32"),
            ("HOOKYARD_CA_FILE", get_certificate_path()),
            ("HOOKYARD_RETRY_SCHEDULE", "50ms,50ms"),
        ];
        build_command(&["serve"], &[&defaults, env_vars].concat())
    }

    /// Starts a server and waits until it is listening.
    pub async fn start(env_vars: EnvVars<'_>) -> Self {
        Self::spawn(Self::build_command(env_vars)).await
    }

    /// Starts a server that uses `database`, and can open only `file_limit` files.
    pub async fn start_with_file_limit(database: &Database, file_limit: usize) -> Self {
        let server_command = Self::build_command(&[("DATABASE_URL", &database.url())]);
        let server_command = server_command.as_std();
        let env_vars = server_command.get_envs();
        let mut command = Command::new("sh");
        command
            .args([
                "-c",
                &format!("ulimit -n {file_limit} && exec \"$0\" serve"),
            ])
            .arg(server_command.get_program())
            .envs(env_vars.filter_map(|(name, value)| Some((name, value?))))
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        Self::spawn(command).await
    }

    async fn spawn(mut command: Command) -> Self {
        let mut process = command.spawn().unwrap();
        let log = OutputCapture::start(process.stderr.take().unwrap());
        let anonymous = Client::new(wait_for_base_url(&log).await);
        Self {
            command,
            process,
            log,
            operator: anonymous.with_token(OPERATOR_TOKEN),
            anonymous,
        }
    }

    /// Starts a server that uses `database`.
    pub async fn start_with_database(database: &Database, env_vars: EnvVars<'_>) -> Self {
        let url = database.url();
        Self::start(&[&[("DATABASE_URL", url.as_str())], env_vars].concat()).await
    }

    /// Runs a server that must fail at startup and returns its stderr.
    pub async fn expect_startup_error(env_vars: EnvVars<'_>) -> String {
        let output = run_command(&mut Self::build_command(env_vars)).await;
        assert_ne!(output.exit_code, 0, "stderr: {}", output.stderr);
        output.stderr
    }

    /// Returns the process id.
    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.process.id().unwrap() as i32)
    }

    /// Sends `signal` to the process.
    pub fn send_signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    /// Waits for the process to exit.
    pub async fn wait_for_exit(&mut self) -> ExitStatus {
        with_timeout("the server to exit", self.process.wait())
            .await
            .unwrap()
    }

    /// Sends `signal` and waits for the process to exit.
    pub async fn stop(&mut self, signal: Signal) -> ExitStatus {
        self.send_signal(signal);
        self.wait_for_exit().await
    }

    /// Starts a stopped server again with `overrides`. Existing clients switch to its new port.
    pub async fn restart(&mut self, overrides: EnvVars<'_>) {
        self.process = self
            .command
            .envs(overrides.iter().copied())
            .spawn()
            .unwrap();
        self.log = OutputCapture::start(self.process.stderr.take().unwrap());
        self.operator
            .set_base_url(wait_for_base_url(&self.log).await);
    }

    /// Creates a workspace with a random id.
    pub async fn create_workspace(&self) -> Workspace {
        let id = format!("w{}", rand::random::<u64>());
        Workspace::create(&self.operator, &id).await
    }
}

/// Waits for the `listening` log entry and returns the URL of the address in it.
async fn wait_for_base_url(log: &OutputCapture) -> String {
    let line = log.wait_for_line("\"listening\"").await;
    let entry: Value = serde_json::from_str(&line).unwrap();
    format!("http://{}", as_str(&entry["address"]))
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log.get_text();
            let start = log.floor_char_boundary(log.len().saturating_sub(LOG_TAIL_BYTES));
            eprintln!("Tail of the server log:\n{}", &log[start..]);
        }
    }
}

/// A [`Server`] with its own database.
pub struct TestApp {
    server: Server,
    pub database: Database,
}

impl TestApp {
    /// Creates a database and starts a server with the test defaults.
    pub async fn start() -> Self {
        Self::start_with_env(&[]).await
    }

    /// Creates a database and starts a server with `env_vars`.
    pub async fn start_with_env(env_vars: EnvVars<'_>) -> Self {
        let database = Database::create().await;
        database.distribute_if_citus().await;
        let server = Server::start_with_database(&database, env_vars).await;
        Self { server, database }
    }

    /// Waits until no delivery is pending, after which receivers get no further requests.
    pub async fn wait_for_empty_queue(&self) {
        self.database.wait_for_row_count("queue", 0).await;
    }
}

impl Deref for TestApp {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl DerefMut for TestApp {
    fn deref_mut(&mut self) -> &mut Server {
        &mut self.server
    }
}
