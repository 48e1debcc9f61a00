//! Postgres instances for tests, built on Hookyard's embedded Postgres.

use std::fs;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use hookyard::data_directory::DataDirectory;
use hookyard::database::embedded::{EmbeddedPostgres, PostgresProcess};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions};

use super::{build_citus_settings, create_temp_dir, is_citus_enabled};

/// Deletes the directory `$0` after stdin closes and Postgres has stopped.
///
/// It runs as a separate process because the shared instance, a static, is never dropped.
const CLEANUP_SCRIPT: &str = r#"
    read -r _
    while [ -S "$0/socket/.s.PGSQL.5432" ] && [ $((seconds += 1)) -lt 30 ]; do
        sleep 1
    done
    rm -rf "$0"
"#;

/// A Postgres instance in a temporary directory.
pub struct Postgres {
    data_directory: DataDirectory,
    embedded: EmbeddedPostgres,
    process: Option<PostgresProcess>,
    _cleanup_process: Child,
}

impl Postgres {
    /// Initializes and starts a new instance, for a test that must not affect the shared one.
    pub async fn start_dedicated() -> Self {
        let mut postgres = Self::open(&create_temp_dir().keep());
        postgres.start().await;
        postgres
    }

    /// Opens the instance in `directory`, and initializes it if there is none.
    fn open(directory: &Path) -> Self {
        let data_directory = DataDirectory::lock(directory).unwrap();
        let embedded = EmbeddedPostgres::open(&data_directory).unwrap();

        let config_path = data_directory.path().join("postgres/postgresql.conf");
        let mut config_file = File::options().append(true).open(config_path).unwrap();
        writeln!(config_file, "max_connections = 400").unwrap();
        if is_citus_enabled() {
            let options = embedded.connect_options();
            let settings = build_citus_settings(options.get_socket().unwrap());
            writeln!(config_file, "{settings}").unwrap();
        }

        let mut cleanup_command = Command::new("sh");
        cleanup_command
            .args(["-c", CLEANUP_SCRIPT])
            .arg(data_directory.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());

        Self {
            data_directory,
            embedded,
            process: None,
            _cleanup_process: cleanup_command.spawn().unwrap(),
        }
    }

    /// Returns the directory that holds the instance's files and settings.
    pub fn cluster_path(&self) -> PathBuf {
        self.data_directory.path().join("postgres")
    }

    pub fn socket_path(&self) -> PathBuf {
        let options = self.embedded.connect_options();
        options.get_socket().unwrap().join(".s.PGSQL.5432")
    }

    /// Stops the instance cleanly.
    pub async fn stop(&mut self) {
        self.process.take().unwrap().stop().await;
    }

    /// Stops the instance, and returns a stopped copy of it.
    pub async fn stop_and_copy(&mut self) -> Self {
        self.stop().await;
        let directory = create_temp_dir().keep();
        let mut copy = tokio::process::Command::new("cp");
        copy.arg("-a").arg(self.cluster_path()).arg(&directory);
        assert!(copy.status().await.unwrap().success());
        Self::open(&directory)
    }

    /// Returns a new primary that has every commit, and restarts this instance as a standby.
    pub async fn fail_over(&mut self) -> Self {
        let mut new_primary = self.stop_and_copy().await;
        fs::write(self.cluster_path().join("standby.signal"), "").unwrap();
        tokio::join!(self.start(), new_primary.start());
        new_primary
    }

    /// Starts the stopped instance.
    pub async fn start(&mut self) {
        self.process = Some(self.embedded.start().await.unwrap());
    }

    /// Stops the instance without a checkpoint and waits for it to exit.
    pub async fn crash(&mut self) {
        crash_postgres(self.data_directory.path());
        self.process.take().unwrap().stop().await;
    }

    pub fn get_connect_options(&self) -> PgConnectOptions {
        self.embedded.connect_options()
    }

    /// Executes `sql` in the database `name`.
    pub async fn execute_sql(&self, name: &str, sql: &str) {
        self.try_execute_sql(name, sql).await.unwrap();
    }

    pub async fn try_execute_sql(&self, name: &str, sql: &str) -> sqlx::Result<()> {
        let mut connection = self.get_connect_options().database(name).connect().await?;
        sqlx::raw_sql(AssertSqlSafe(sql))
            .execute(&mut connection)
            .await?;
        Ok(())
    }
}

/// Sends `SIGQUIT` to the Postgres in `data_directory`, which forces crash recovery at next start.
pub fn crash_postgres(data_directory: &Path) {
    let pid_file = fs::read_to_string(data_directory.join("postgres/postmaster.pid")).unwrap();
    let pid = pid_file.lines().next().unwrap().parse().unwrap();
    kill(Pid::from_raw(pid), Signal::SIGQUIT).unwrap();
}
