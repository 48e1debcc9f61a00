//! Creates and inspects the files of the embedded Postgres.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::binaries;
use super::os_user::OsUser;

pub const SUPERUSER: &str = "hookyard";

/// Appended to `postgresql.conf` once, at creation, so that the operator's later edits persist.
const INITIAL_SETTINGS: &str = "
# Hookyard's settings
shared_buffers = 256MB
max_wal_size = 2GB
log_checkpoints = off
# The detail of an error can quote a row.
log_error_verbosity = terse
";

/// A Postgres data directory, with the binaries of its major version.
pub struct Cluster {
    pub path: PathBuf,
    pub os_user: OsUser,
    bin_directory: PathBuf,
}

impl Cluster {
    /// Returns the cluster's path within Hookyard's data directory.
    pub fn path_in(data_directory: &Path) -> PathBuf {
        data_directory.join("postgres")
    }

    /// Opens the cluster, and creates it if it is missing.
    pub fn open(data_directory: &Path, os_user: OsUser) -> Result<Self> {
        let path = Self::path_in(data_directory);
        let mut existing_version = None;
        if path.exists() {
            let version_path = path.join("PG_VERSION");
            let version = read_version_file(&version_path)
                .with_context(|| format!("cannot read {}", version_path.display()))?;
            existing_version = Some(version);
        }

        let cluster = Self {
            bin_directory: binaries::find_bin_directory(existing_version, &os_user)?,
            path,
            os_user,
        };
        if existing_version.is_none() {
            cluster.create(data_directory)?;
        }
        Ok(cluster)
    }

    /// Returns the path of a Postgres binary, such as `initdb`.
    pub fn binary_path(&self, name: &str) -> PathBuf {
        self.bin_directory.join(name)
    }

    /// Returns whether the lock file of a Postgres process exists.
    pub fn is_locked(&self) -> bool {
        self.lock_file_path().exists()
    }

    /// Returns whether process `pid` holds the lock file and accepts connections.
    pub fn is_served_by(&self, pid: u32) -> bool {
        let contents = fs::read_to_string(self.lock_file_path()).unwrap_or_default();
        let lines: Vec<_> = contents.lines().map(str::trim).collect();
        // The first line is the process id, and the eighth is the process's status.
        lines.first() == Some(&pid.to_string().as_str()) && lines.get(7) == Some(&"ready")
    }

    /// Runs `initdb` in a temporary directory and renames it, so that a crash cannot leave an
    /// incomplete cluster.
    fn create(&self, data_directory: &Path) -> Result<()> {
        tracing::info!(directory = %self.path.display(), "creating the embedded Postgres");
        let staging = tempfile::TempDir::with_prefix_in("postgres-staging-", data_directory)?;
        self.os_user.create_private_directory(staging.path())?;

        let output = self
            .os_user
            .build_command(self.binary_path("initdb"))
            // Only the owner can access the socket, so no password is needed.
            .args(["--auth-local=trust", "--auth-host=reject"])
            .args(["--encoding=UTF8", "--locale=C", "-U", SUPERUSER])
            .arg(staging.path())
            .output()
            .context("cannot run initdb")?;
        ensure!(
            output.status.success(),
            "initdb failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );

        let mut settings_file = File::options()
            .append(true)
            .open(staging.path().join("postgresql.conf"))?;
        settings_file.write_all(INITIAL_SETTINGS.as_bytes())?;
        settings_file.sync_all()?;

        fs::rename(staging.keep(), &self.path)?;
        File::open(data_directory)?.sync_all()?;
        Ok(())
    }

    fn lock_file_path(&self) -> PathBuf {
        self.path.join("postmaster.pid")
    }
}

fn read_version_file(path: &Path) -> Result<u32> {
    Ok(fs::read_to_string(path)?.trim().parse()?)
}
