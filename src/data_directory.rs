//! The directory that holds the embedded Postgres and the secrets generated for it.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use secrecy::{ExposeSecret, SecretString};

pub const MASTER_KEY_FILE: &str = "master-key";
pub const DEMO_TOKEN_FILE: &str = "demo-token";
pub const OPERATOR_TOKEN_FILE: &str = "operator-token";
/// Holds the URL of the server that last used the directory, for the command line.
pub const URL_FILE: &str = "url";

/// A data directory that this process has locked for its exclusive use.
pub struct DataDirectory {
    path: PathBuf,
    _lock_file: File,
}

impl DataDirectory {
    /// Creates the directory if it is missing, and locks it until the value is dropped.
    pub fn lock(path: &Path) -> Result<Self> {
        let describe_failure = || format!("cannot use {} as the data directory", path.display());
        let canonical_path = create_private_directory(path).with_context(describe_failure)?;
        let lock_file = File::create(canonical_path.join("lock")).with_context(describe_failure)?;
        match lock_file.try_lock() {
            Ok(()) => Ok(Self {
                path: canonical_path,
                _lock_file: lock_file,
            }),
            Err(TryLockError::WouldBlock) => bail!(
                "another Hookyard process is using the data directory {}",
                canonical_path.display()
            ),
            Err(TryLockError::Error(error)) => Err(error).with_context(describe_failure),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces a file atomically and durably. Only its owner can read it.
    pub fn write(&self, file_name: &str, line: &str) -> Result<()> {
        let path = self.path.join(file_name);
        self.replace_file(&path, line)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Returns the secret stored in `file_name`. If the file is missing, stores a generated one.
    pub fn get_or_create_secret(
        &self,
        file_name: &str,
        generate: impl FnOnce() -> Result<SecretString>,
    ) -> Result<SecretString> {
        if let Some(secret) = read_secret(&self.path, file_name)? {
            return Ok(secret);
        }
        let secret = generate()?;
        self.write(file_name, secret.expose_secret())?;
        Ok(secret)
    }

    fn replace_file(&self, path: &Path, line: &str) -> io::Result<()> {
        let mut temporary_file = tempfile::NamedTempFile::new_in(&self.path)?;
        writeln!(temporary_file, "{line}")?;
        temporary_file.as_file().sync_all()?;
        temporary_file.persist(path)?;
        File::open(&self.path)?.sync_all()
    }
}

/// Reads a file of a data directory without locking it. Returns `None` if the file is missing.
pub fn read_secret(directory: &Path, file_name: &str) -> Result<Option<SecretString>> {
    let path = directory.join(file_name);
    match fs::read_to_string(&path) {
        Ok(contents) => Ok(Some(contents.trim().into())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Returns the data directory that `hookyard dev` uses when `HOOKYARD_DATA_DIR` is not set.
pub fn get_dev_default() -> Result<PathBuf> {
    // Postgres does not run as root, and the user that it runs as cannot access root's home.
    if nix::unistd::geteuid().is_root() && std::env::var_os("XDG_DATA_HOME").is_none() {
        return Ok("/var/lib/hookyard-dev".into());
    }
    let platform = etcetera::base_strategy::choose_native_strategy()
        .context("cannot find the home directory: set HOOKYARD_DATA_DIR")?;
    Ok(platform.data_dir().join("hookyard"))
}

/// Creates `path` with mode 0700 and its parents with the default mode. Returns the canonical path.
fn create_private_directory(path: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    path.canonicalize()
}
