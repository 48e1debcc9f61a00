//! Runs the installed Postgres as a child process, on the data directory and a Unix socket.

mod binaries;
mod cluster;
mod os_user;

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tempfile::TempDir;
use tokio::process::{Child, ChildStdin};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::cluster::{Cluster, SUPERUSER};
use self::os_user::OsUser;
use crate::data_directory::DataDirectory;

/// Executes Postgres, and leaves a subshell that stops it when standard input closes. That pipe
/// closes however Hookyard exits, including by `kill -9`.
const WATCHDOG_SCRIPT: &str =
    r#"exec 3<&0; { read -r _ <&3; kill -INT $$; } & exec "$@" 3<&- </dev/null"#;

const PORT: u16 = 5432;
/// A socket path must fit in 104 bytes on macOS, and the file name takes 15 of them.
const MAX_SOCKET_DIRECTORY_BYTES: usize = 85;
/// How long to wait for the Postgres of a killed Hookyard process to finish shutting down.
const PREVIOUS_SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(60);
const RESPAWN_DELAY: Duration = Duration::from_millis(200);
const READINESS_POLL_INTERVAL: Duration = Duration::from_millis(10);
const RESTART_DELAY: Duration = Duration::from_secs(1);
const LOG_TAIL_LINES: usize = 5;

/// A Postgres cluster in the data directory, which can be started.
pub struct EmbeddedPostgres {
    cluster: Cluster,
    socket_directory: PathBuf,
    log_path: PathBuf,
    _temporary_socket_directory: Option<TempDir>,
}

/// A running Postgres. Dropping it stops Postgres.
pub struct PostgresProcess {
    child: Child,
    /// Closing this pipe triggers [`WATCHDOG_SCRIPT`].
    watchdog_pipe: Option<ChildStdin>,
}

impl EmbeddedPostgres {
    /// Returns whether the data directory already has a cluster.
    pub fn exists_in(data_directory: &DataDirectory) -> bool {
        Cluster::path_in(data_directory.path()).exists()
    }

    /// Opens the cluster, and creates it on first use.
    pub fn open(data_directory: &DataDirectory) -> Result<Self> {
        let os_user = OsUser::select()?;
        os_user.grant_traversal(data_directory.path())?;
        let cluster = Cluster::open(data_directory.path(), os_user)?;

        let mut socket_directory = data_directory.path().join("socket");
        let mut temporary_socket_directory = None;
        if !is_valid_socket_directory(&socket_directory) {
            let directory = TempDir::with_prefix_in("hookyard-", "/tmp")?;
            socket_directory = directory.path().into();
            temporary_socket_directory = Some(directory);
        }
        cluster
            .os_user
            .create_private_directory(&socket_directory)?;

        Ok(Self {
            cluster,
            socket_directory,
            log_path: data_directory.path().join("postgres.log"),
            _temporary_socket_directory: temporary_socket_directory,
        })
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .ssl_mode(PgSslMode::Disable)
            .socket(&self.socket_directory)
            .port(PORT)
            .username(SUPERUSER)
            .database("postgres")
    }

    /// Starts Postgres and waits until it accepts connections. Crash recovery has no timeout.
    pub async fn start(&self) -> Result<PostgresProcess> {
        let started_at = Instant::now();
        // The lock is checked before each spawn, because the previous Postgres can release it
        // between the new one's exit and any later check.
        let mut was_locked = self.cluster.is_locked();
        let mut process = self.spawn()?;
        while !self.is_ready(&process) {
            let has_exited = process.child.try_wait()?.is_some();
            if has_exited {
                if !was_locked || started_at.elapsed() > PREVIOUS_SHUTDOWN_TIMEOUT {
                    bail!(
                        "the embedded Postgres did not start. The last lines of {} are:\n{}",
                        self.log_path.display(),
                        self.read_log_tail()
                    );
                }
                sleep(RESPAWN_DELAY).await;
                was_locked = self.cluster.is_locked();
                process = self.spawn()?;
            }
            sleep(READINESS_POLL_INTERVAL).await;
        }
        Ok(process)
    }

    /// Restarts Postgres whenever it exits. When `shutdown` is cancelled, stops it cleanly.
    pub async fn supervise(self, mut process: PostgresProcess, shutdown: CancellationToken) {
        while let Some(status) = shutdown.run_until_cancelled(process.child.wait()).await {
            process.watchdog_pipe = None;
            tracing::error!(
                ?status,
                log = %self.log_path.display(),
                "the embedded Postgres exited; restarting it"
            );
            match shutdown
                .run_until_cancelled(self.start_with_retries())
                .await
            {
                Some(restarted) => process = restarted,
                None => return,
            }
        }
        process.stop().await;
    }

    async fn start_with_retries(&self) -> PostgresProcess {
        loop {
            match self.start().await {
                Ok(process) => return process,
                Err(error) => tracing::error!("{error:#}"),
            }
            sleep(RESTART_DELAY).await;
        }
    }

    fn is_ready(&self, process: &PostgresProcess) -> bool {
        let pid = process.child.id();
        pid.is_some_and(|pid| self.cluster.is_served_by(pid))
    }

    fn spawn(&self) -> Result<PostgresProcess> {
        let log_file = fs::File::options()
            .create(true)
            .append(true)
            .open(&self.log_path)?;
        let mut command = self.cluster.os_user.build_command("/bin/sh");
        command
            .args(["-c", WATCHDOG_SCRIPT, "sh"])
            .arg(self.cluster.binary_path("postgres"))
            .arg("-D")
            .arg(&self.cluster.path)
            .args(["-h", "", "-p", &PORT.to_string(), "-k"])
            .arg(&self.socket_directory)
            // Ctrl-C must not reach Postgres while Hookyard still has attempts to record.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(log_file.try_clone()?)
            .stderr(log_file);
        let mut child = tokio::process::Command::from(command)
            .spawn()
            .context("cannot run the embedded Postgres")?;
        Ok(PostgresProcess {
            watchdog_pipe: child.stdin.take(),
            child,
        })
    }

    fn read_log_tail(&self) -> String {
        let log = String::from_utf8_lossy_owned(fs::read(&self.log_path).unwrap_or_default());
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_TAIL_LINES)..].join("\n")
    }
}

impl PostgresProcess {
    /// Stops Postgres and waits for it to exit.
    pub async fn stop(mut self) {
        self.watchdog_pipe = None;
        if let Err(error) = self.child.wait().await {
            tracing::warn!(%error, "cannot wait for the embedded Postgres to exit");
        }
    }
}

/// Checks the length, and for commas and quotes, because Postgres parses the setting as a list.
fn is_valid_socket_directory(directory: &Path) -> bool {
    directory
        .to_str()
        .is_some_and(|path| path.len() <= MAX_SOCKET_DIRECTORY_BYTES && !path.contains([',', '"']))
}
