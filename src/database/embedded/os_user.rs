//! The operating system user that runs the embedded Postgres.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::{User, geteuid};

/// The user for Postgres processes and files.
pub enum OsUser {
    /// The user that runs Hookyard.
    Current,
    /// Another user, because Hookyard runs as root and Postgres refuses to.
    Unprivileged(User),
}

impl OsUser {
    /// Selects the current user, or an unprivileged one if that is root.
    pub fn select() -> Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self::Current);
        }
        for name in ["postgres", "nobody"] {
            if let Ok(Some(user)) = User::from_name(name) {
                return Ok(Self::Unprivileged(user));
            }
        }
        bail!("Postgres cannot run as root, and there is no user named postgres or nobody")
    }

    /// Builds a command that runs as this user. The environment is cleared, because Hookyard's
    /// contains secrets, and `PG…` variables that are meant for another database.
    pub fn build_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("LC_ALL", "C").current_dir("/");
        for name in ["PATH", "LD_LIBRARY_PATH"] {
            if let Some(value) = std::env::var_os(name) {
                command.env(name, value);
            }
        }
        if let Self::Unprivileged(user) = self {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }

    /// Allows this user to traverse `directory`, but not to list it.
    pub fn grant_traversal(&self, directory: &Path) -> Result<()> {
        let Self::Unprivileged(user) = self else {
            return Ok(());
        };
        let mode = fs::metadata(directory)?.mode() | 0o011;
        fs::set_permissions(directory, Permissions::from_mode(mode))?;

        // A parent directory can still deny access.
        let status = self
            .build_command("/bin/sh")
            .args(["-c", r#"test -x "$0""#])
            .arg(directory)
            .status()?;
        ensure!(
            status.success(),
            "Postgres cannot run as root, and the user {} cannot access {}. \
             Set HOOKYARD_DATA_DIR to a directory outside root's home, such as /var/lib/hookyard",
            user.name,
            directory.display(),
        );
        Ok(())
    }

    /// Creates `directory` if it is missing, and makes it accessible to this user only.
    pub fn create_private_directory(&self, directory: &Path) -> Result<()> {
        fs::create_dir_all(directory)
            .and_then(|()| self.restrict_access(directory))
            .with_context(|| format!("cannot prepare {}", directory.display()))
    }

    fn restrict_access(&self, directory: &Path) -> io::Result<()> {
        fs::set_permissions(directory, Permissions::from_mode(0o700))?;
        if let Self::Unprivileged(user) = self {
            std::os::unix::fs::chown(directory, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
        }
        Ok(())
    }
}
